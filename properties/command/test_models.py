"""`samebits run`: its reports, its files, its audits, and what it does with a bad model."""

import json
import os
from pathlib import Path

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from support import MEGABYTE, CommandTest, measures_resources, noise, sha256, small_integers

node = helper.make_node
CODES = {"float32": TensorProto.FLOAT, "int32": TensorProto.INT32, "int64": TensorProto.INT64}
RUN = "run m.onnx x=x.npy -o out"


def save_model(nodes, weights=(), inputs=(("x", "float32", ["n", 3]),), outputs=("y",), opset=17, path="m.onnx"):
    graph = helper.make_graph(
        nodes,
        "g",
        [helper.make_tensor_value_info(name, CODES[dtype], shape) for name, dtype, shape in inputs],
        [helper.make_empty_tensor_value_info(name) for name in outputs],
        weights,
    )
    Path(path).write_bytes(helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)]).SerializeToString())


def weight(name, values):
    return numpy_helper.from_array(np.asarray(values), name)


def external(location, **fields):
    tensor = TensorProto(name="w", data_type=TensorProto.FLOAT, dims=[3], data_location=TensorProto.EXTERNAL)
    for key, value in {"location": location, **fields}.items():
        tensor.external_data.add(key=key, value=str(value))
    return tensor


ADD = [node("Add", ["x", "w"], ["y"])]


class ModelTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.x = small_integers(2, 3)
        self.save(x=self.x)


class Runs(ModelTest):
    def test_the_report_the_files_and_digest_agree(self):
        w = small_integers(3, 4)
        nodes = [node("MatMul", ["x", "w"], ["y"]), node("Cast", ["y"], ["whole"], to=TensorProto.INT32)]
        save_model(nodes, [weight("w", w)], outputs=("y", "whole"))
        report = self.report("run m.onnx x=x.npy -o new/out --check")
        self.assertIs(report["check"]["same"], True)
        for name, expected in (("y", self.x @ w + np.float32(0)), ("whole", (self.x @ w).astype(np.int32))):
            np.testing.assert_array_equal(np.load(f"new/out/{name}.npy"), expected, strict=True)
            self.assertEqual(
                (report["outputs"][name]["shape"], report["outputs"][name]["sha256"]), ([2, 4], sha256(expected))
            )
            self.assertIn(sha256(expected), self.text(f"digest new/out/{name}.npy"))
            self.assertIn(sha256(expected), self.text("run m.onnx x=x.npy"))

    def test_a_sample_has_one_digest_for_each_order(self):
        self.save_samples()
        line = "run transformer_model.onnx tokens=tokens.npy"
        ways = ("", "--threads 3 --repeat 2", "--isa portable", "--fused", "--fused --isa portable")
        digests = [self.report(f"{line} {way}")["outputs"]["states"]["sha256"] for way in ways]
        self.assertEqual([digests.index(each) for each in digests], [0, 0, 0, 3, 3])
        steps = self.report(f"{line} --profile")["profile"]
        self.assertIn(["MatMul", "Add", "Div", "Erf", "Add", "Mul", "Mul"], [step["operators"] for step in steps])
        self.assertRegex(self.text(f"{line} --profile"), r"% +Softmax_\d+: Softmax\n")

    def test_an_outputs_name_never_leaves_the_directory(self):
        names = ["../up", "/abs", "..", "a/b", "a%2Fb", "-", "two\nlines", "long" * 200, "long" * 200 + "er"]
        save_model([node("Identity", ["x"], [name]) for name in names], outputs=[*names, names[0]])
        outputs = self.report(RUN)["outputs"]
        self.assertEqual(list(outputs), names)
        self.assertCountEqual(
            [each["file"] for each in outputs.values()], [f"out/{name}" for name in os.listdir("out")]
        )
        self.assertCountEqual(os.listdir(), ["m.onnx", "x.npy", "out"])
        self.assertIn("two\\nlines", self.text(RUN))

    def test_inputs_come_by_any_name_from_pipes_and_with_a_cast(self):
        save_model([node("Neg", ["a=b"], ["y"])], inputs=[("a=b", "int32", None)])
        self.save(wide=np.int64([5]), huge=np.int64([2**31]))
        report = self.report("run m.onnx a=b=- --cast", input=Path("wide.npy").read_bytes())
        self.assertEqual(report["outputs"]["y"]["sha256"], sha256(np.int32([-5])))
        self.assert_refused("run m.onnx a=b=huge.npy --cast", "2147483648, which is no int32")

    def test_a_weight_that_is_also_an_input_may_be_replaced(self):
        save_model(ADD, [weight("w", np.float32([1]))], [("x", "float32", None), ("w", "float32", None)])
        for feeds, expected in (("x=x.npy", self.x + 1), ("x=x.npy w=x.npy", self.x + self.x)):
            self.assertEqual(self.report(f"run m.onnx {feeds}")["outputs"]["y"]["sha256"], sha256(expected))

    def test_nodes_may_come_in_any_order(self):
        save_model([node("Neg", ["h"], ["y"]), node("Abs", ["x"], ["h"])])
        self.assertEqual(self.report(RUN)["outputs"]["y"]["sha256"], sha256(-abs(self.x)))


class Traces(ModelTest):
    def setUp(self):
        super().setUp()
        nodes = [node("Relu", ["x"], ["h"]), node("MatMul", ["h", "w"], ["z"], "dense"), node("Tanh", ["z"], ["y"])]
        save_model(nodes, [weight("w", noise(3, 3))])
        self.text("run m.onnx x=x.npy --trace t.json")

    def first_difference(self, flags="x=x.npy"):
        return self.report(f"run m.onnx {flags} --expect t.json", 1)["expect"]["at"]

    def test_another_instruction_set_meets_the_trace(self):
        self.assertIn("same bits as the trace", self.text("run m.onnx x=x.npy --expect t.json --isa portable"))

    def test_the_first_node_that_differs_is_named(self):
        trace = json.loads(Path("t.json").read_text())
        kinds = [entry["kind"] for entry in trace["entries"]]
        self.assertEqual(kinds, ["order", "model", "weights", "input", "node", "node", "node", "output"])
        for entry in trace["entries"][5:]:
            entry["sha256"] = "0" * 64
        Path("t.json").write_text(json.dumps(trace))
        self.assertEqual(self.first_difference()["name"], "dense")
        self.assertIn("first at node 'dense' (MatMul)", self.text("run m.onnx x=x.npy --expect t.json", 1))

    def test_another_cause_is_named_before_any_node(self):
        self.save(other=self.x + 1)
        self.assertEqual(self.first_difference("x=other.npy")["kind"], "input")
        self.assertEqual(self.first_difference("x=x.npy --fused")["kind"], "order")
        save_model([node("Relu", ["x"], ["y"])])
        self.assertEqual(self.first_difference()["kind"], "model")

    def test_a_damaged_trace_is_refused(self):
        for text in ("", "[]", Path("t.json").read_text()[:-9], '{"samebits_trace":1,"entries":[3]}', "[" * 10**6):
            Path("bad.json").write_text(text)
            self.assert_refused(f"{RUN} --expect bad.json", "'bad.json' is not a trace")


class ExternalWeights(ModelTest):
    def setUp(self):
        super().setUp()
        os.mkdir("folder")
        for path in ("folder/w.bin", "secret.bin"):
            np.float32([9, 1, 2, 3]).tofile(path)

    def test_they_are_read_from_the_models_folder_or_a_caches(self):
        save_model(ADD, [external("w.bin", offset=4, length=12)], path="folder/m.onnx")
        os.mkdir("links")
        for name in ("m.onnx", "w.bin"):
            os.symlink(f"../folder/{name}", f"links/{name}")
        for folder in ("folder", "links"):
            report = self.report(f"run {folder}/m.onnx x=x.npy --trace t.json")
            self.assertEqual(report["outputs"]["y"]["sha256"], sha256(self.x + np.float32([1, 2, 3])))
        np.float32([9, 1, 2, 4]).tofile("folder/w.bin")
        self.assertIn("first at the weights", self.text("run folder/m.onnx x=x.npy --expect t.json", 1))

    def test_any_other_place_or_size_is_refused(self):
        os.symlink("../secret.bin", "folder/link.bin")
        os.mkfifo("folder/pipe")
        for tensor, phrase in (
            (external("../secret.bin"), "outside the model's folder"),
            (external("a/../../secret.bin"), "outside the model's folder"),
            (external(os.path.abspath("secret.bin")), "outside the model's folder"),
            (external("link.bin"), "outside the model's folder"),
            (external("pipe"), "not a regular file"),
            (external("w.bin\0"), "no file name"),
            (external("absent.bin"), "No such file"),
            (external("w.bin", offset=8), "needs 12 bytes from byte 8"),
            (external("w.bin", length=16), "has 16 bytes; float32 [3] needs 12"),
            (external("w.bin", offset=-4), "must be a number of bytes"),
        ):
            save_model(ADD, [tensor], path="folder/m.onnx")
            self.assert_refused("run folder/m.onnx x=x.npy -o out", "the weight 'w'", phrase)


class BadModels(ModelTest):
    def test_every_truncation_is_refused(self):
        save_model(ADD, [weight("w", noise(3))])
        whole = Path("m.onnx").read_bytes()
        for length in range(0, len(whole) - 1, 7):
            Path("m.onnx").write_bytes(whole[:length])
            self.assert_refused(RUN)

    def test_a_broken_graph_names_its_fault(self):
        short = weight("w", noise(3))
        short.dims[0] = 4
        for nodes, weights, phrase in (
            ([node("Add", ["x", "z"], ["y"]), node("Relu", ["y"], ["z"])], [], "no cycle"),
            (ADD, [], "reads 'w', which is no input"),
            (ADD, [short], "has 12 bytes; float32 [4] needs 16"),
            (ADD, [weight("w", np.int64([1]))], "float32 and int64"),
            (ADD, [weight("w", noise(2))], "node 'y' (Add): "),
            ([node("Relu", ["x"], ["y"])] * 2, [], "two tensors are called 'y'"),
            ([node("Relu", ["x"], ["z"])], [], "returns 'y'"),
            ([node("Concat", ["x"], ["y"])], [], "lacks the attribute axis"),
            ([node("Softmax", ["x"], ["y"], axis=1.0)], [], "must be an integer"),
            ([node("Gather", ["x", "w"], ["y"])], [weight("w", np.int64([2]))], "an index is 2"),
        ):
            save_model(nodes, weights)
            self.assert_refused(RUN, phrase)

    def test_all_that_is_unsupported_is_listed_at_once(self):
        nodes = [
            node("Einsum", ["x"], ["a"], equation="ij->ji"),
            node("Mystery\n", ["a"], ["b"], domain="org.example"),
            node("Relu", ["x"], ["c"], slope=1.0),
            node("Cast", ["x"], ["d"], to=TensorProto.FLOAT16),
            node("Resize", ["x", "", "x"], ["y"], mode="area"),
        ]
        save_model(nodes, [weight("w", np.float64([1]))])
        phrases = ("'Einsum'", "'org.example.Mystery\\n'", "attribute 'slope'", "float16", "float64", "mode 'area'")
        self.assert_refused(RUN, *phrases)
        for opset in (10, 1000):
            save_model(nodes, opset=opset)
            self.assert_refused(RUN, f"opset {opset}", "'Einsum'")

    def test_wrong_inputs_are_refused(self):
        save_model([node("Relu", ["x"], ["y"])])
        self.save(wide=np.float64(self.x), long=noise(2, 4))
        self.assert_refused("run m.onnx -o out", "'x' is missing")
        self.assert_refused("run m.onnx z=x.npy -o out", "'z' is not an input; the model takes 'x'")
        self.assert_refused("run m.onnx x=wide.npy -o out", "float64", "'x' needs float32")
        self.assert_refused("run m.onnx x=long.npy -o out", "has shape [2, 4]; the model needs ['n', 3]")
        self.assert_refused("run m.onnx x=x.npy x=x.npy", "given twice")
        self.assert_refused("run m.onnx x.npy", "NAME=FILE.npy")
        self.assert_refused("run m.onnx x=x.npy -o x.npy", "cannot be a directory")

    def test_a_failure_during_the_run_leaves_old_files_alone(self):
        save_model([node("Div", ["x", "x"], ["y"])], inputs=[("x", "int64", None)])
        self.save(x=np.int64([1, 0]))
        os.mkdir("out")
        for path in ("out/y.npy", "t.json"):
            Path(path).write_text("old")
        self.assert_refused(f"{RUN} --trace t.json", "node 'y' (Div): 0 is divided by 0")
        self.assertEqual([Path(path).read_text() for path in ("out/y.npy", "t.json")], ["old", "old"])

    def test_terabytes_are_refused_before_any_is_taken(self):
        for nodes, values in (
            ([node("Expand", ["x", "w"], ["y"])], np.int64([10**11, 1, 1])),
            ([node("ConstantOfShape", ["w"], ["y"])], np.int64([10**6, 10**6])),
            ([node("Tile", ["x", "w"], ["y"])], np.int64([10**5, 10**6])),
            ([node("Pad", ["x", "w"], ["y"], mode="reflect")], np.int64([0, 0, 0, 10**11])),
            ([node("Resize", ["x", "", "w"], ["y"])], np.float32([10**5, 10**6])),
            (
                [node("Neg", ["w"], ["z"]), node("Div", ["w", "w"], ["u"]), node("Range", ["z", "w", "u"], ["y"])],
                10**11,
            ),
            ([node("Expand", ["x", "w"], ["y"])], np.int64([2**62, 2**62, 1, 1])),
        ):
            save_model(nodes, [weight("w", values)])
            self.assert_refused(RUN, "node 'y'", timeout=20)

    @measures_resources
    def test_time_and_memory_follow_the_number_of_nodes(self):
        costs = []
        for count in (10_000, 100_000):
            kinds = ("Neg", "Relu", "Tanh", "Transpose")
            nodes = [node(kinds[i % 4], [f"v{i}" if i else "x"], [f"v{i + 1}"]) for i in range(count)]
            save_model(nodes[::-1], outputs=[f"v{count}"])
            costs.append(self.measure("run m.onnx x=x.npy"))
        self.assertLess(costs[1][0], 250 * MEGABYTE)
        self.assertLess(costs[1][1], 40 * costs[0][1])
