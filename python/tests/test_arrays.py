import gc
import pickle
import re
import subprocess
import sys

import numpy as np
import pytest
import torch
from cases import FAMILIES, assert_same_bits, awkward, draw_calls, normal
from hypothesis import given, settings
from hypothesis import strategies as st

import samebits
from samebits import reference

X = normal(np.random.default_rng(0), (2, 3, 4, 4))
W = normal(np.random.default_rng(1), (5, 3, 3, 3))


class ArraySubclass(np.ndarray):
    pass


class TensorSubclass(torch.Tensor):
    pass


def strided(array):
    return np.stack([array, array], -1)[..., 0]


def negatively_strided(array):
    return np.flip(np.flip(array).copy()) if array.ndim else array


def channels_last(array):
    return np.moveaxis(np.moveaxis(array, 1, -1).copy(), -1, 1) if array.ndim > 1 else array


def read_only(array):
    return np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape)


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


def parameter(array):
    return torch.nn.Parameter(torch.from_numpy(array), requires_grad=array.dtype == np.float32)


ARRAY_LAYOUTS = [
    strided,
    negatively_strided,
    channels_last,
    read_only,
    unaligned,
    lambda array: array.copy(order="F"),
    lambda array: array.view(ArraySubclass),
]
TENSOR_LAYOUTS = [
    torch.from_numpy,
    parameter,
    lambda array: torch.from_numpy(strided(array)),
    lambda array: torch.from_numpy(channels_last(array)),
    lambda array: torch.from_numpy(np.stack([array, array]))[1],
    lambda array: torch.from_numpy(array).as_subclass(TensorSubclass),
]


@pytest.mark.parametrize("family", FAMILIES)
@settings(max_examples=10)
@given(data=st.data())
def test_any_layout_gives_the_same_bits_in_the_kind_that_was_given(family, data):
    for call in draw_calls(data, family, awkward):
        expected = call.run()
        for kind, layouts in ((np.ndarray, ARRAY_LAYOUTS), (torch.Tensor, TENSOR_LAYOUTS)):
            for layout in layouts:
                for engine in (samebits, reference):
                    result = call.run(engine, layout)
                    assert type(result) is kind
                    assert_same_bits(result, expected)


@pytest.mark.parametrize("family", FAMILIES)
@settings(max_examples=5)
@given(data=st.data())
def test_out_is_filled_and_returned(family, data):
    for call in draw_calls(data, family, awkward):
        expected = call.run()
        for engine in (samebits, reference):
            for out in (np.full_like(expected, 7), torch.full(expected.shape, 7.0)):
                assert call.run(engine, out=out) is out
                assert_same_bits(out, expected)


def test_broadcast_lazily_negated_and_scalar_inputs():
    assert samebits.sum(np.broadcast_to(np.float32([1, 2]), (5, 2)), 0).tolist() == [5, 10]
    assert samebits.sum(torch.tensor([1.0, 2]).expand(5, 2), 0).tolist() == [5, 10]
    assert samebits.sum(torch.tensor([1 + 2j, 3 + 4j]).conj().imag).item() == -6
    assert samebits.sum(np.float32(3)).item() == 3


@pytest.mark.parametrize("wrap", [np.asarray, torch.from_numpy])
def test_a_contiguous_input_is_not_copied(wrap):
    # The library could not see this overlap in a copy.
    x = wrap(X.copy())
    with pytest.raises(ValueError, match="overlaps input"):
        samebits.permute(x, (0, 1, 3, 2), out=x)
    assert_same_bits(x, X)


@pytest.mark.parametrize("wrap", [np.asarray, torch.from_numpy])
def test_a_strided_input_may_share_its_memory_with_an_output(wrap):
    square = normal(np.random.default_rng(2), (40, 40))
    x = wrap(square.copy())
    assert_same_bits(samebits.exp(x.T, out=x), samebits.exp(square.T.copy()))
    x = wrap(square.copy())
    samebits.sgd_step(x, x.T, lr=0.5)
    assert_same_bits(x, square - np.float32(0.5) * square.T)


def test_a_broadcast_input_is_not_copied():
    script = """
import resource, numpy as np, samebits
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
rows = np.broadcast_to(np.ones(1024, np.float32), (2**19, 1024))
print(samebits.sum(rows, 0, threads=1)[0])
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert done.stdout == f"{2**19}.0\n", done.stderr


@pytest.mark.parametrize("kind", [torch.Tensor, TensorSubclass])
@pytest.mark.parametrize("kept", [0, 4, 4 * 999])
def test_a_tensor_whose_storage_has_shrunk_is_refused(kind, kept):
    whole = torch.ones(1000).as_subclass(kind)
    views = [whole, whole[900:], whole.view(10, 100).T]
    whole.untyped_storage().resize_(kept)
    for view in views:
        message = f"has a storage of {kept} bytes; its shape {list(view.shape)} needs 4000"
        for call in (samebits.sum, reference.sum, samebits.digest):
            with pytest.raises(ValueError, match=re.escape(f"input {message}")):
                call(view)
    with pytest.raises(ValueError, match="out has a storage"):
        samebits.exp(torch.ones(1000), out=whole)


def test_a_view_of_what_is_left_of_a_storage_is_read():
    whole = torch.ones(1000)
    head = whole[5:10]
    whole.untyped_storage().resize_(40)
    assert samebits.sum(head) == 5


@pytest.mark.parametrize("engine", [samebits, reference])
@pytest.mark.parametrize(
    ("name", "shapes", "message"),
    [
        ("linear", [(2, 0), (3, 0)], "[3, 0]"),
        ("linear", [(2, 3), (0, 3)], "[0, 3]"),
        ("linear", [(), (3, 1)], "input has shape []; a linear layer needs at least one axis"),
        ("linear", [(5, 2, 4), (3, 2)], "input has shape [5, 2, 4]; weight of shape [3, 2] needs 2 columns"),
        ("linear_input_grad", [(3, 2), (5, 2, 4)], "[5, 2, 4]; weight of shape [3, 2] needs 3 columns"),
        ("linear_weight_grad", [(2, 0), (2, 3)], "input has shape [2, 0] and dy [2, 3]"),
        ("linear_weight_grad", [(2, 3, 4), (3, 2, 4)], "the leading axes of input of shape [2, 3, 4]"),
        ("linear_bias_grad", [()], "has shape []; a linear layer needs at least one axis"),
    ],
)
def test_a_linear_layers_errors_speak_of_its_own_shapes(engine, name, shapes, message):
    with pytest.raises(ValueError, match=re.escape(message)) as refusal:
        getattr(engine, name)(*(np.zeros(shape, np.float32) for shape in shapes))
    assert ", 1, 1]" not in str(refusal.value)


def test_a_tensor_result_is_an_ordinary_tensor():
    y = samebits.conv2d(torch.from_numpy(X), W)
    tail = y[1]
    del y
    gc.collect()
    assert tail.is_contiguous()
    assert_same_bits(pickle.loads(pickle.dumps(tail)), samebits.conv2d(X[1], W))
    assert_same_bits(tail.relu_().share_memory_(), np.maximum(samebits.conv2d(X[1], W), 0))


def test_autograd_notices_a_write_through_out():
    x, saved = torch.ones(2, requires_grad=True), torch.ones(2)
    y = (x * saved).sum()
    samebits.permute(torch.zeros(2), 0, out=saved)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.backward()


@pytest.mark.parametrize("transform", [torch.vmap, torch.func.functionalize])
@pytest.mark.parametrize("start", [0, 1])
def test_a_tensor_without_values_is_refused(transform, start):
    with pytest.raises(TypeError, match="has no values"):
        transform(lambda x: samebits.sum(x[start:]))(torch.ones(3, 3))


def test_calls_keep_no_references():
    arrays = [X.copy(), torch.from_numpy(X), strided(X), X.astype(np.float64)]
    before = [sys.getrefcount(array) for array in arrays]
    for index in range(3):
        assert sys.getrefcount(samebits.conv2d(arrays[index], W)) <= 2
        with pytest.raises(TypeError):
            samebits.conv2d(arrays[index], arrays[3])
    assert [sys.getrefcount(array) for array in arrays] == before


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (X.astype(np.float64), "weight has dtype float64; it must be float32. Convert it with weight.astype("),
        (X.astype(np.int16), "weight has dtype int16"),
        (X.astype(">f4"), "weight has dtype >f4"),
        (X.astype("M8[s]"), "weight has dtype datetime64"),
        (np.ma.masked_array(X), "weight.filled("),
        (torch.zeros(2).double(), "weight has dtype torch.float64; it must be float32. Convert it with weight.to("),
        (torch.zeros(2).bfloat16(), "weight has dtype torch.bfloat16"),
        (torch.zeros(2, device="meta"), "weight is on device meta; it must be on the CPU. Move it with weight.cpu()"),
        (torch.zeros(2).to_sparse(), "weight.to_dense()"),
        ([1.0], "weight is of type list; it must be a NumPy array or a PyTorch tensor. Convert it with numpy.asarray("),
        (None, "weight is of type NoneType"),
    ],
)
def test_another_dtype_or_device_is_a_type_error_that_says_what_to_do(value, message):
    with pytest.raises(TypeError, match=re.escape(message)):
        samebits.conv2d(X, value)
    with pytest.raises(TypeError, match=re.escape(message.replace("weight", "input"))):
        samebits.digest(value)


@pytest.mark.parametrize(
    ("error", "arguments", "message"),
    [
        (ValueError, {"weight": W[:, :2]}, "[5, 2, 3, 3]"),
        (ValueError, {"bias": np.zeros(4, np.float32)}, "bias has shape [4]"),
        (ValueError, {"dilation": 2}, "span"),
        (ValueError, {"stride": 0}, "is 0"),
        (ValueError, {"stride": (1, 1, 1)}, "stride is (1, 1, 1); it must be one integer or (height, width)"),
        (ValueError, {"padding": 2**31 - 1}, "2147483647"),
        (ValueError, {"padding": 2**70}, "64 bits"),
        (ValueError, {"padding": "full"}, "padding is 'full'"),
        (ValueError, {"padding": "same", "stride": 2}, "stride is [2, 2]; it must be 1 when padding is 'same'"),
        (ValueError, {"threads": -1}, "threads is -1"),
        (ValueError, {"isa": "neon"}, "isa is 'neon'"),
        (TypeError, {"isa": 2}, "isa is 2; it must be a string"),
        (TypeError, {"stride": 1.5}, "stride is 1.5; it must be an integer"),
        (TypeError, {"groups": None}, "groups is None"),
        (
            ValueError,
            {"out": np.zeros((2, 5, 4), np.float32)},
            "out has shape [2, 5, 4]; the result has shape [2, 5, 2, 2]",
        ),
        (ValueError, {"out": read_only(np.zeros((2, 5, 2, 2), np.float32))}, "out is read-only"),
        (ValueError, {"out": strided(np.zeros((2, 5, 2, 2), np.float32))}, "it must be contiguous"),
        (TypeError, {"out": np.zeros((2, 5, 2, 2))}, "out has dtype float64"),
    ],
)
def test_a_bad_argument_is_named_and_nothing_is_written(error, arguments, message):
    arguments = {"input": X, "weight": W, "out": np.zeros((2, 5, 2, 2), np.float32)} | arguments
    with pytest.raises(error, match=re.escape(message)):
        samebits.conv2d(**arguments)
    assert not arguments["out"].any()


@pytest.mark.parametrize("engine", [samebits, reference])
def test_sizes_that_contradict_the_arrays_are_refused(engine):
    dy = samebits.conv2d(X, W)
    for call in (
        lambda: engine.conv2d_input_grad((2, 4, 4, 4), W, dy),
        lambda: engine.conv2d_input_grad((5,), W, dy),
        lambda: engine.conv2d_weight_grad(X, (5, 2, 3, 3), dy),
        lambda: engine.linear_weight_grad(X, X.reshape(3, 2, 4, 4)),
        lambda: engine.linear(np.float32(1), W[0, 0]),
        lambda: engine.avg_pool2d_grad((2, 5, -4, 4), dy, 2),
        lambda: engine.max_pool2d_grad((1, 2), np.int64([[2]]), np.float32([[1]])),
        lambda: engine.sum(X, ()),
        lambda: engine.permute(X, range(100)),
        lambda: engine.batch_norm(X, X[0, 0, 0], X[0, 0, 0]),
    ):
        with pytest.raises(ValueError, match=r"\d|\[\]"):
            call()
