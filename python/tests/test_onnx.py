"""The session's interface, and inputs on which runtimes are known to go wrong."""

import runpy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx_graphs import one_node, run_node

import samebits
from samebits._native import models
from samebits.onnx import InferenceSession, NodeArg, UnsupportedError

ROOT = Path(__file__).resolve().parents[2]
LEAST, MOST = np.iinfo(np.int64).min, np.iinfo(np.int64).max
f32 = np.float32
noise = np.random.default_rng(0).standard_normal


@pytest.mark.parametrize(("opset", "expected"), [(11, 1 / 6), (12, 1 / 6), (13, 1 / 2)])
def test_softmax_has_the_meaning_of_its_opset(opset, expected):
    assert set(run_node("Softmax", np.zeros((1, 2, 3), f32), axis=1, opset=opset).flat) == {f32(expected)}


@pytest.mark.parametrize(
    ("start", "end", "step", "expected"),
    [
        (4, 0, -2, [4, 2]),
        (-1, LEAST, -1, [4, 3, 2, 1, 0]),
        (-1, MOST, -1, []),
        (MOST, LEAST, LEAST, [4]),
        (LEAST, MOST, MOST, [0]),
    ],
)
def test_slices_at_the_ends_of_the_range(start, end, step, expected):
    assert run_node("Slice", np.arange(5), [start], [end], [0], [step]).tolist() == expected


def test_integers_stay_exact_and_wrap_at_their_width():
    assert run_node("Div", [-9, 9, 2**53 + 1], [4, -4, 1]).tolist() == [-2, -2, 2**53 + 1]
    assert run_node("Mod", [LEAST, -7], [-1, 3]).tolist() == [0, 2]
    assert run_node("Pow", [3, -1, 2], [39, -3, -1]).tolist() == [3**39, -1, 0]
    assert run_node("Pow", [3, 4], f32([30, 0.5])).tolist() == [3**30, 2]
    assert run_node("Add", np.int32([2**31 - 1]), np.int32([1])).tolist() == [-(2**31)]
    assert run_node("Range", MOST - 2, MOST, 1).tolist() == [MOST - 2, MOST - 1]
    assert run_node("Range", LEAST, MOST, MOST).tolist() == [LEAST, -1, MOST - 1]
    assert run_node("MatMul", [[2**53, 1]], [1, 1]).tolist() == [2**53 + 1]
    assert run_node("Cast", f32([np.nan, 3e9, -2.9]), to=onnx.TensorProto.INT32).tolist() == [0, 2**31 - 1, -2]


@pytest.mark.parametrize(
    ("op_type", "x", "y"),
    [
        ("Div", [1], [0]),
        ("Div", [LEAST], [-1]),
        ("Div", np.int32([-(2**31)]), np.int32([-1])),
        ("Mod", [1], [0]),
        ("Pow", [0], [-1]),
    ],
)
def test_integer_work_without_a_result_is_an_error(op_type, x, y):
    model, feeds = one_node(op_type, [x, y])
    with pytest.raises(ValueError, match=rf"node 'out0' \({op_type}\): .*(divided|raised)"):
        InferenceSession(model).run(None, feeds)


def test_a_resize_breaks_exact_ties():
    x = np.arange(20, dtype=f32)
    assert run_node("Resize", x, None, None, [6], nearest_mode="round_prefer_ceil").tolist() == [1, 5, 8, 11, 15, 18]
    assert run_node("Resize", x, None, None, [6], nearest_mode="round_prefer_floor").tolist() == [1, 4, 8, 11, 14, 18]


@pytest.mark.parametrize(("is_noop", "expected"), [(1, [1, 2]), (0, [3])])
def test_a_reduction_without_axes(is_noop, expected):
    assert run_node("ReduceSum", f32([1, 2]), noop_with_empty_axes=is_noop).tolist() == expected


def test_nodes_have_the_bits_of_the_operations():
    x, w, bias = noise((2, 8, 9, 300), f32), noise((8, 8, 3, 3), f32), noise(8, f32)
    for found, expected in [
        (run_node("Conv", x, w, bias, pads=[1] * 4), samebits.conv2d(x, w, bias, padding=1)),
        (
            run_node("ConvTranspose", x, w, bias, pads=[1] * 4, strides=[2, 2]),
            samebits.conv_transpose2d(x, w, bias, 2, 1),
        ),
        (run_node("Gemm", x[0, 0], x[0, 1, :8], bias, transB=1), samebits.linear(x[0, 0], x[0, 1, :8], bias)),
        (run_node("ReduceSum", x, [3], keepdims=0), samebits.sum(x, 3, order="grouped")),
        (
            run_node("AveragePool", x[None], kernel_shape=[2, 3, 4], strides=[2, 3, 4]),
            samebits.avg_pool3d(x[None], (2, 3, 4)),
        ),
        (run_node("Pow", x, f32(2)), x * x),
    ]:
        assert samebits.digest(found) == samebits.digest(expected)


def test_a_session_follows_onnx_runtimes_interface(tmp_path):
    model, feeds = one_node("TopK", [f32([[1, 3, 2]]), [2]], outputs=2)
    (tmp_path / "m.onnx").write_bytes(model)
    for source in (model, tmp_path / "m.onnx", str(tmp_path / "m.onnx")):
        session = InferenceSession(source, fused=True, threads=2)
        assert [each.tolist() for each in session.run(["out1", "out0"], feeds)] == [[[1, 2]], [[3, 2]]]
    assert session.get_inputs() == [NodeArg("in0", "tensor(float)", [1, 3])]
    assert [each.type for each in session.get_outputs()] == ["tensor(float)", "tensor(int64)"]
    for feed in (f32([[2, 3, 1]])[:, ::-1], np.array([[1, 3, 2]], ">f4"), [[1, 3, 2]]):
        assert session.run(None, {"in0": feed})[0].tolist() == [[3, 2]]
    with ThreadPoolExecutor(4) as threads:
        firsts = threads.map(lambda n: session.run(None, {"in0": feeds["in0"] * n})[0][0, 0], range(200))
    assert list(firsts) == list(range(0, 600, 3))


def test_bad_calls_name_their_fault():
    model, feeds = one_node("Relu", [f32([1, 2])])
    session = InferenceSession(model)
    for call, error, phrase in [
        (lambda: session.run(["y"], feeds), ValueError, "'y' is not an output"),
        (lambda: session.run(None, {}), ValueError, "'in0' is missing"),
        (lambda: session.run(None, feeds | {"z": f32(1)}), ValueError, "'z' is not an input"),
        (lambda: session.run(None, {"in0": np.ones(2)}), ValueError, "is float64; the model needs float32"),
        (lambda: session.run(None, {"in0": np.int32([1, 2])}), ValueError, "is int32; the model needs float32"),
        (lambda: session.run(None, {"in0": f32([1])}), ValueError, r"has shape \[1\]"),
        (lambda: InferenceSession(model[:-9]), ValueError, "truncated"),
        (lambda: InferenceSession(model, threads=-1), ValueError, "threads"),
        (lambda: InferenceSession(3), TypeError, "path_or_bytes"),
        (lambda: InferenceSession("absent.onnx"), FileNotFoundError, "absent"),
        (lambda: InferenceSession(one_node("Tan", [np.ones(1)])[0]), UnsupportedError, "'Tan'; the type float64"),
    ]:
        with pytest.raises(error, match=phrase):
            call()


def test_external_weights_need_the_models_path(tmp_path):
    model, feeds = one_node("Add", [f32([1]), f32([2, 3])])
    onnx.save(onnx.load_from_string(model), tmp_path / "m.onnx", save_as_external_data=True, size_threshold=0)
    assert InferenceSession(tmp_path / "m.onnx").run(None, feeds)[0].tolist() == [3, 4]
    with pytest.raises(ValueError, match="load such a model by its path"):
        InferenceSession((tmp_path / "m.onnx").read_bytes())


def test_it_needs_no_pytorch():
    subprocess.run([sys.executable, "-c", "import samebits.onnx, sys; assert 'torch' not in sys.modules"], check=True)


def test_the_table_has_onnxs_attributes_at_every_opset():
    rows = models.supported()
    for opset in range(models.OPSETS[0], min(models.OPSETS[1], onnx.defs.onnx_opset_version()) + 1):
        for name, attributes in {row[0]: row[3] for row in rows if row[1] <= opset}.items():
            theirs = set(onnx.defs.get_schema(name, opset).attributes) - {
                "sparse_value",
                "value_string",
                "value_strings",
            }
            assert {each[0] for each in attributes if each[1] <= opset} == theirs, (name, opset)


def test_the_manuals_table_is_current():
    page = runpy.run_path(str(ROOT / "tools/onnx_support.py"))["page"]()
    assert (ROOT / "docs/onnx-operators.md").read_text() == page + "\n", "run `make onnx-docs`"
