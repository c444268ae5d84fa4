"""Each subcommand and flag reaches the right argument of the right operation."""

import os
import pty
import signal
import subprocess

import numpy as np
from support import COMMAND, CommandTest, floats, noise, sha256, small_integers

WINDOW = "--stride 2,1 --padding 1,0,2,3 --dilation 1,2"
PADDING = ((0, 0), (0, 0), (1, 2), (0, 3))


def windows(x, kernel, pad):
    """[N, C, rows, columns, KH, KW] under WINDOW."""
    padded = np.pad(x, PADDING, constant_values=pad)
    spans = np.lib.stride_tricks.sliding_window_view(padded, (kernel[0], 2 * kernel[1] - 1), (2, 3))
    return spans[:, :, ::2, :, :, ::2]


def convolved(x, w):
    """Under WINDOW, in two groups."""
    halves = zip(np.split(windows(x, w.shape[2:], 0), 2, 1), np.split(w, 2), strict=True)
    return np.concatenate([np.einsum("ncyxij,ocij->noyx", *half) for half in halves], 1) + 0


def gradient(function, shape, dy):
    """Of a linear function, one unit input at a time."""
    units = np.eye(np.prod(shape), dtype=np.float32).reshape(-1, *shape)
    return floats([(function(unit) * dy).sum() + 0 for unit in units]).reshape(shape)


class Operations(CommandTest):
    def test_permute(self):
        x = noise(2, 3, 4, 5)
        x.view(np.uint32)[0, 0, 0, :2] = 0x7F800001, 0xFFC12345
        self.save(x=x)
        self.assert_bits(self.result("permute x.npy"), x.T)
        self.assert_bits(self.result("permute x.npy --axes 0,2,3,1"), x.transpose(0, 2, 3, 1))
        self.assert_bits(self.result("permute x.npy --axes -1,0,-2,1"), x.transpose(3, 0, 2, 1))

    def test_sum(self):
        x, exact = noise(700), small_integers(3, 4, 5)
        self.save(x=x, exact=exact)
        self.assert_bits(self.result("sum x.npy"), x.cumsum()[-1])
        first, second, third = (x[start : start + 300].cumsum()[-1] for start in (0, 300, 600))
        self.assert_bits(self.result("sum x.npy --order grouped --group 300"), first + second + third)
        self.assert_bits(self.result("sum exact.npy --axes -1"), exact.sum(-1))
        self.assert_bits(self.result("sum exact.npy --axes 0,2 --keepdims"), exact.sum((0, 2), keepdims=True))

    def test_max_pool(self):
        x = noise(2, 3, 9, 11)
        self.save(x=x)
        y = self.result(f"max-pool x.npy --kernel 3,4 {WINDOW} --indices i.npy")
        self.assert_bits(y, windows(x, (3, 4), -np.inf).max((4, 5)))
        indices = np.load("i.npy")
        self.assertEqual(indices.dtype, np.int64)
        self.assert_bits(np.take_along_axis(x.reshape(2, 3, -1), indices.reshape(2, 3, -1), 2).reshape(y.shape), y)
        report = self.report(f"max-pool x.npy --kernel 3,4 {WINDOW} --indices i.npy")
        self.assertEqual(report["indices_sha256"], sha256(indices))

    def test_avg_pool(self):
        x = small_integers(2, 3, 9, 11)
        self.save(x=x)
        sums, cells = (windows(values, (3, 4), 0).sum((4, 5)) + 0 for values in (x, np.ones_like(x)))
        self.assert_bits(self.result(f"avg-pool x.npy --kernel 3,4 {WINDOW}"), sums / np.float32(12))
        self.assert_bits(self.result(f"avg-pool x.npy --kernel 3,4 {WINDOW} --exclude-padding"), sums / cells)

    def test_conv_and_its_gradients(self):
        x, w, b = small_integers(2, 4, 5, 6), small_integers(6, 2, 3, 2), small_integers(6)
        dy = small_integers(*convolved(x, w).shape)
        self.save(x=x, w=w, b=b, dy=dy)
        layer = f"{WINDOW} --groups 2"
        self.assert_bits(self.result(f"conv x.npy w.npy {layer}"), convolved(x, w))
        self.assert_bits(self.result(f"conv --bias b.npy x.npy w.npy {layer}"), convolved(x, w) + b[:, None, None])
        self.assert_bits(self.result("bias-grad dy.npy"), dy.sum((0, 2, 3)))
        dw, dx = gradient(lambda w: convolved(x, w), w.shape, dy), gradient(lambda x: convolved(x, w), x.shape, dy)
        self.assert_bits(self.result(f"weight-grad x.npy dy.npy --kernel 3,2 {layer}"), dw)
        self.assert_bits(self.result(f"input-grad dy.npy w.npy --size 5,6 {layer}"), dx)

    def test_same_padding(self):
        self.save(x=noise(2, 5, 6), w=noise(3, 2, 2, 3), dy=noise(3, 5, 6))
        for line in ("conv x.npy w.npy", "input-grad dy.npy w.npy --size 5,6", "weight-grad x.npy dy.npy --kernel 2,3"):
            self.assert_bits(self.result(f"{line} --padding same"), self.result(f"{line} --padding 0,1,1,1"))
        self.assert_bits(self.result("conv x.npy w.npy --padding valid"), self.result("conv x.npy w.npy"))

    def test_linear_and_its_gradients(self):
        x, w, b, dy = small_integers(2, 3, 4), small_integers(5, 4), small_integers(5), small_integers(2, 3, 5)
        self.save(x=x, w=w, b=b, dy=dy)
        self.assert_bits(self.result("linear x.npy w.npy --bias b.npy"), x @ w.T + b + 0)
        self.assert_bits(self.result("linear-input-grad dy.npy w.npy"), dy @ w + 0)
        self.assert_bits(self.result("linear-weight-grad x.npy dy.npy"), np.einsum("nto,ntc->oc", dy, x) + 0)
        self.assert_bits(self.result("linear-bias-grad dy.npy"), dy.sum((0, 1)))

    def test_matmul(self):
        x, y = small_integers(2, 1, 3, 4), small_integers(5, 4, 6)
        self.save(x=x, y=y)
        self.assert_bits(self.result("matmul x.npy y.npy"), x @ y + 0)

    def test_fused(self):
        x, w = floats([-1, 1 + 2**-12]), floats([1, 1 + 2**-12])
        self.save(x=x, w=w, row=w[None], image=x.reshape(1, 1, 2), kernel=w.reshape(1, 1, 1, 2))
        for line in ("matmul x.npy w.npy", "linear x.npy row.npy", "conv image.npy kernel.npy"):
            self.assert_bits(self.result(line).ravel(), [2**-11])
            self.assert_bits(self.result(f"{line} --fused --check").ravel(), [2**-11 + 2**-24])

    def test_adaptive_pooling(self):
        self.save(x=floats([[1, 2, 4, 8, 16]]), dy=floats([[2, 6, 8]]))
        self.assert_bits(self.result("adaptive-avg-pool2d x.npy --output-size 1,3"), [[1.5, 14 / 3, 12]])
        self.assert_bits(self.result("adaptive-avg-pool2d-grad dy.npy --input-size 1,5"), [[1, 3, 2, 6, 4]])

    def test_batch_norm_and_its_gradients(self):
        x, dy, mean, w, b = noise(1, 3), floats([[2, 3, 5]]), floats([1, 2, 3]), floats([7, 6, 5]), noise(3)
        self.save(x=x, dy=dy, mean=mean, var=floats([3, 15, 63]), w=w, b=b)
        deviation = floats([2, 4, 8])
        y = self.result("batch-norm x.npy mean.npy var.npy --weight w.npy --bias b.npy --eps 1")
        self.assert_bits(y, (x - mean) * (w / deviation) + b)
        self.assert_bits(self.result("batch-norm-input-grad dy.npy var.npy --weight w.npy --eps 1"), dy * w / deviation)
        dw = self.result("batch-norm-weight-grad x.npy dy.npy mean.npy var.npy --eps 1")
        self.assert_bits(dw, (dy * ((x - mean) / deviation))[0])

    def test_pooling_gradients(self):
        self.save(x=floats([[1, 9, 2]]), dy=floats([[2, 4]]))
        self.text("max-pool x.npy --kernel 1,2 --stride 1 --indices i.npy")
        self.assert_bits(self.result("max-pool2d-grad dy.npy i.npy --input-size 1,3"), [[0, 6, 0]])
        self.assert_bits(self.result("avg-pool2d-grad dy.npy --input-size 1,3 --kernel 1,2 --stride 1"), [[1, 3, 2]])

    def test_a_loss_has_two_outputs(self):
        self.save(logits=floats([[0, 0]]), labels=np.int32([1]))
        report = self.report("cross-entropy-with-grad logits.npy labels.npy --batch 4 --gradient g.npy --check")
        self.assert_bits(np.load("g.npy"), [[0.125, -0.125]])
        self.assertEqual((report["shape"], report["gradient_sha256"]), ([1], sha256(np.load("g.npy"))))

    def test_an_update_is_made_once_however_often_it_is_timed(self):
        self.save(p=floats([1]), g=floats([1]), v=floats([4]))
        line = "sgd-step p.npy g.npy --lr 0.25 --momentum 0.5 --velocity v.npy --new-velocity v.npy --repeat 3"
        self.assert_bits(self.result(line), [0.25])
        self.assert_bits(np.load("v.npy"), [3])

    def test_random_numbers(self):
        x = self.result(f"random-uniform --size 10x20 --low -3 --high -2 --seed {2**64 - 1}")
        self.assertTrue(x.shape == (10, 20) and -3 <= x.min() < -2.9 and -2.1 < x.max() <= -2)
        order = self.result("random-permutation --count 50 --seed 1")
        self.assertEqual((order.dtype, sorted(order)), (np.int64, list(range(50))))
        self.assertNotEqual(list(order), list(self.result("random-permutation --count 50 --seed 1 --stream 1")))

    def test_group_reaches_the_gradients(self):
        self.save(dy=floats([[[2**24, 1, 1, 1]]]), x=np.ones((1, 1, 4), np.float32))
        for line in ("bias-grad dy.npy", "weight-grad x.npy dy.npy --kernel 1"):
            self.assertEqual(self.result(line).item(), 2**24)
            self.assertEqual(self.result(f"{line} --group 2").item(), 2**24 + 2)

    def test_a_real_layer_runs_on_the_fastest_kernels(self):
        self.save(x=noise(8, 64, 112, 112))
        report = self.report("max-pool x.npy --kernel 3 --stride 2 --padding 1 --check -o y.npy")
        self.assertTrue(report["check"]["same"])
        self.assertLessEqual(report["kernels"].items(), self.report("info")["kernels"].items())
        self.assertEqual(list(report["kernels"]), ["pool_strips"])
        self.assertEqual((report["shape"], report["sha256"]), ([8, 64, 56, 56], sha256(np.load("y.npy"))))


class KnownResults(CommandTest):
    def expect(self, line, x, expected):
        self.save(x=floats(x))
        self.assert_bits(self.result([line.split()[0], "x.npy", *line.split()[1:]]), expected)

    def test_sums(self):
        self.expect("sum", [2**24, 1, 1, 1, 1], 16777216)
        self.expect("sum", [1, 1, 1, 1, 2**24], 16777220)
        self.expect("sum", [-0.0], 0.0)
        self.expect("sum", [], 0.0)
        self.expect("sum", np.ones(1024, np.uint32).view(np.float32), np.uint32(0x400).view(np.float32))

    def test_drift_is_as_the_help_says(self):
        self.save(x=np.full((512, 512), 0.1, np.float32))
        self.assertIn("values   26149.62", self.text("sum x.npy"))
        self.assertAlmostEqual(self.result("sum x.npy --order grouped").item(), 26214.4, delta=0.1)
        self.assertRegex(self.text("sum --help"), r"(?s)strict.*26149\.62.*grouped.*26214\.4.*Pick")

    def test_averages(self):
        self.expect("avg-pool --kernel 2", [[1e8, 1], [-1e8, 1]], [[0]])
        self.expect("avg-pool --kernel 3", [[9, 1, 1], [1, 1, 1], [1, 1, 1]], [[np.float32(17) / np.float32(9)]])
        expected = [[1.5555556, 3.3333333, 2], [6.3333335, 11, 6], [4.5, 7.5, 4]]
        self.expect("avg-pool --kernel 3 --stride 2 --padding 1 --ceil", np.arange(1, 17).reshape(4, 4), expected)

    def test_maxima(self):
        row = [np.concatenate([np.roll([np.nan, 1, 2, 3], turn) for turn in range(19)])]
        self.expect("max-pool --kernel 1,4", row, [[np.nan] * 19])
        self.expect("max-pool --kernel 1,4 --ignore-nan", row, [[3] * 19])
        self.expect("max-pool --kernel 1,2", [[-0.0, 0.0, 0.0, -0.0]], [[-0.0, 0.0]])
        self.expect("max-pool --kernel 2 --stride 2 --padding 1", [[-1, -2], [-3, -4]], [[-1, -2], [-3, -4]])

    def test_indices_where_nothing_exceeds_the_start(self):
        self.expect("max-pool --kernel 2 --indices i.npy", np.full((2, 2), -np.inf), [[-np.inf]])
        self.assertEqual(np.load("i.npy").tolist(), [[0]])
        only_padding = "max-pool --kernel 3 --stride 6 --padding 1 --dilation 2 --ceil --indices i.npy"
        self.expect(only_padding, np.ones((1, 5)), [[-np.inf]])
        self.assertEqual(np.load("i.npy").tolist(), [[-1]])

    def test_a_window_that_does_not_fit(self):
        self.save(x=noise(4, 4))
        self.assert_refused("max-pool x.npy --kernel 3 --dilation 2 --stride 2 -o y.npy", "span", "5")

    def test_convolutions(self):
        a = 1 + 2**-12
        infinite = np.ones((1, 1, 3, 3), np.float32)
        infinite[0, 0, 0, 0] = np.inf
        self.save(w=floats([1, a]).reshape(1, 2, 1, 1), infinite=infinite, ones=np.ones_like(infinite))
        self.expect("conv w.npy", [[[-1]], [[a]]], [[[2**-11]]])
        plane = [[np.nan] * 3, [np.nan, np.inf, np.inf], [np.nan, np.inf, np.inf]]
        for batch in (1, 9):
            self.expect("conv infinite.npy --padding 1", np.ones((batch, 1, 3, 3)), [[plane]] * batch)
        self.save(x=floats(range(1, 17)).reshape(1, 4, 4))
        piped = self.call("conv x.npy ones.npy --padding 1 -o -").stdout
        self.assert_bits(self.result("max-pool - --kernel 2", input=piped), [[[54, 63], [90, 99]]])

    def test_an_image_alone_has_its_bits_in_a_batch(self):
        x = noise(5, 3, 9, 9)
        self.save(x=x, one=x[3], w=noise(4, 3, 3, 3))
        self.assert_bits(self.result("conv one.npy w.npy"), self.result("conv x.npy w.npy")[3])


class CommonFlags(CommandTest):
    def test_no_flag_changes_the_bits(self):
        x = noise(1024, 1024)
        self.save(x=x)
        for isa in self.report("info")["supported"]:
            chosen = self.report(f"info --isa {isa}")["kernels"]
            for threads in (1, 2):
                report = self.report(f"permute x.npy --isa {isa} --threads {threads} --repeat 3")
                self.assertEqual((report["threads"], report["runs"]), (threads, 3))
                self.assertTrue(report["kernels"] and report["kernels"].items() <= chosen.items())
                self.assertEqual(report["sha256"], sha256(x.T))
                self.assertGreater(report["seconds"], 0)

    def test_the_other_engines_run_no_kernel(self):
        self.save(x=noise(5, 6))
        fast = self.report("sum x.npy --engine fast")
        for engine in ("reference", "spec"):
            other = self.report(f"sum x.npy --engine {engine}")
            self.assertEqual((other["engine"], other["sha256"]), (engine, fast["sha256"]))
            self.assertNotIn("kernels", other)

    def test_plan(self):
        self.save(x=noise(40, 50))
        (plan,) = self.report("permute x.npy --plan --repeat 3")["plans"]
        self.assertIn(f"\nplan     {plan}\n", self.text("permute x.npy --plan"))
        self.assertNotIn("plans", self.report("permute x.npy"))

    def test_expect(self):
        x = floats([[1, 0.0], [np.nan, 4]])
        self.save(x=x, right=x.T, zero=floats([[1, np.nan], [-0.0, 4]]), flat=x.T.ravel())
        self.assertIn("expect   same bits", self.text("permute x.npy --expect right.npy"))
        self.assertIn("[2, 2] and [4]", self.text("permute x.npy --expect flat.npy", 1))
        expect = self.report("permute x.npy --expect zero.npy -o zero.npy", 1)["expect"]
        self.assertEqual((expect["same"], expect["differing"], expect["first"]), (False, 1, [1, 0]))
        self.assert_bits(np.load("zero.npy"), x.T)
        self.assert_refused("permute x.npy --expect missing.npy -o y.npy", "missing.npy")

    def test_expect_for_each_of_several_outputs(self):
        self.save(x=floats([[1, 5], [3, 4]]), y=floats([[5]]), right=np.int64([[1]]), wrong=np.int64([[3]]))
        line = "max-pool x.npy --kernel 2"
        self.assertEqual(self.report(f"{line} --expect-indices right.npy")["expect"]["same"], True)
        expect = self.report(f"{line} --expect y.npy --expect-indices wrong.npy", 1)["expect"]
        self.assertEqual((expect["same"], expect["differing"], expect["indices"]["first_bits"]), (False, 0, [1, 3]))
        self.text(f"{line} --expect x.npy --expect-indices right.npy", 1)

    def test_the_environment_sets_defaults_and_flags_beat_it(self):
        environment = os.environ | {"SAMEBITS_ISA": "portable", "SAMEBITS_THREADS": "5"}
        info = self.report("info", env=environment)
        self.assertEqual((info["isa"], info["threads"]), ("portable", 5))
        self.assertEqual(self.report("info --threads 3", env=environment)["threads"], 3)
        self.assert_refused("info", "SAMEBITS_THREADS", env=os.environ | {"SAMEBITS_THREADS": "many\n"})

    def test_the_text_report(self):
        x = floats([[0.1, -0.0, np.inf], [4, 5, 6]])
        self.save(x=x, many=noise(65))
        text = self.text("permute x.npy --check --isa portable")
        self.assertIn(f"shape    [3, 2]\nsha256   {sha256(x.T)}\n", text)
        self.assertRegex(text, r"kernel   permute_\w+ \(portable\) on 1 thread\ntime     \d.*s\ncheck    same bits")
        self.assertIn("values   [[0.1, 4],\n          [-0, 5],\n          [inf, 6]]\n", text)
        self.assertNotIn("values", self.text("permute many.npy"))

    def test_a_long_run_of_the_mirror_shows_progress_on_a_terminal(self):
        self.save(x=noise(256, 512))
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        line = [COMMAND, "sum", "x.npy", "--engine", "spec", "--repeat", "200"]
        with subprocess.Popen(line, stderr=terminal) as process:
            os.close(terminal)
            shown = os.read(screen, 100)
            process.send_signal(signal.SIGTERM)
        self.assertRegex(shown, rb"\rspec: +\d+%")


class Questions(CommandTest):
    def test_shape(self):
        line = "shape --input 3,224,200 --outputs 64 --kernel 7 --stride 2 --padding 3"
        expected = {"output": [64, 112, 100], "valid": True, "direct": True, "packed": True, "failed_rule": None}
        self.assertEqual(self.report(line), expected)
        self.assertEqual(self.report(f"{line} --engine reference --check"), expected | {"check": {"same": True}})
        self.assertEqual(self.text(line), "output   [64, 112, 100]\nvalid    yes\ndirect   yes\npacked   yes\n")

    def test_a_rejected_shape_is_an_answer(self):
        self.assertRegex(
            self.text("shape --input 3,4,4 --outputs 8 --kernel 5 --check"), r"(?s)valid    no.*fails.*kernel"
        )
        self.assertFalse(self.report("shape --input 3,4,4 --outputs 8 --kernel 1 --stride 0 --check")["valid"])
        wide = self.report("shape --input 1,1,70000 --outputs 1 --kernel 1 --check")
        self.assertEqual((wide["valid"], wide["direct"]), (True, False))
        self.assertIn("70000", wide["failed_rule"])

    def test_digest(self):
        x, indices = noise(3, 4), np.arange(5)
        self.save(**{"x": np.asfortranarray(x), "two\nlines": indices})
        expected = f"{sha256(x)}  x.npy\n{sha256(indices)}  two\\nlines.npy\n"
        self.assertEqual(self.text(["digest", "x.npy", "two\nlines.npy"]), expected)
        (file,) = self.report(["digest", "two\nlines.npy"])["files"]
        self.assertEqual(file, {"path": "two\nlines.npy", "type": "int64", "shape": [5], "sha256": sha256(indices)})
        self.save(short=np.int16(indices), mask=indices > 2)
        for line, array in (("short.npy", indices), ("mask.npy", indices > 2), ("short.npy --cast", floats(indices))):
            self.assertEqual(self.report(f"digest {line}")["files"][0]["sha256"], sha256(array))

    def test_operations(self):
        rows = {row["name"]: row for row in self.report("operations")["operations"]}
        listed = [line.split()[0] for line in self.text("operations").splitlines()]
        self.assertEqual(listed, [name.replace("_", "-") for name in rows])
        pool, norm = rows["max_pool2d"], rows["batch_norm"]
        self.assertEqual([(each["type"], each["optional"]) for each in pool["outputs"]], [("float32", 0), ("int64", 1)])
        self.assertEqual([each["name"] for each in pool["attributes"] if each["required"]], ["kernel_size"])
        self.assertEqual((pool["engines"], norm["engines"]), (["fast", "reference", "spec"], ["fast", "reference"]))
        self.assertEqual([each["default"] for each in rows["sum"]["attributes"]], [None, False, "strict", 256])
        self.assertEqual(norm["attributes"][0]["default"], 1e-5)

    def test_info(self):
        info, text = self.report("info"), self.text("info")
        self.assertEqual(self.text("--version"), f"samebits {info['version']}\n")
        for fact in (info["version"], info["cpu"], info["isa"], f"threads  {info['threads']}", *info["kernels"]):
            self.assertIn(fact, text)
