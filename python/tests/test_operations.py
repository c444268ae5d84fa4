import hashlib
import inspect
import pickle

import numpy as np
import pytest
import torch
from cases import FAMILIES, assert_same_bits, awkward, draw_calls, normal
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional as F

import samebits
from samebits import _native, reference

each_family = pytest.mark.parametrize("family", FAMILIES)
each_engine = pytest.mark.parametrize("engine", [samebits, reference])
RNG = np.random.default_rng(0)


@each_family
@given(data=st.data())
def test_every_instruction_set_gives_the_bits_of_the_reference(family, data):
    for call in draw_calls(data, family, awkward):
        expected = call.run(reference)
        for isa in samebits.supported_isas():
            assert_same_bits(call.run(isa=isa), expected)


@each_family
@given(data=st.data())
def test_shapes_are_pytorchs_and_values_are_within_rounding_of_its_doubles(family, data):
    def widen(array):
        return torch.from_numpy(array.astype(np.float64) if array.dtype == np.float32 else array)

    for call in draw_calls(data, family, normal):
        expected = call.pytorch(**call.with_arrays(widen))
        actual = call.run(change=torch.from_numpy).double()
        # n terms of about 1 have partial sums of about sqrt(n), and each of n additions errs by 2^-24 of that.
        torch.testing.assert_close(actual, expected, rtol=1e-5, atol=5e-4 if call.name == "sum" else 5e-5)


@pytest.mark.parametrize("wrap", [np.asarray, torch.from_numpy])
@pytest.mark.parametrize("threads", [None, 1, 2, 3, 7])
def test_any_threads_and_any_batch_give_the_same_bits(wrap, threads):
    x, w = normal(RNG, (4, 8, 40, 40)), normal(RNG, (16, 8, 3, 3))
    alone = np.stack([samebits.conv2d(image, w, threads=1) for image in x])
    assert_same_bits(samebits.conv2d(wrap(x), w, threads=threads), alone)


@each_engine
def test_the_indices_of_maxima_are_pytorchs(engine):
    x = torch.from_numpy(RNG.integers(0, 3, (2, 3, 9, 9)).astype(np.float32))
    for actual, expected in zip(
        *(f(x, 3, 2, 1, return_indices=True) for f in (engine.max_pool2d, F.max_pool2d)), strict=True
    ):
        assert_same_bits(actual, expected)


@each_engine
def test_what_pytorch_has_no_argument_for(engine):
    row = np.float32([[np.nan, 1, 2, 8]])
    assert np.isnan(engine.max_pool2d(row, (1, 4))).all()
    assert engine.max_pool2d(row, (1, 4), ignore_nan=True).tolist() == [[8]]
    assert engine.avg_pool2d(row[:, 1:], (1, 2), dilation=2).tolist() == [[4.5]]
    padded = engine.conv2d(np.ones((1, 1, 1), np.float32), np.ones((1, 1, 1, 1), np.float32), padding=(1, 2, 3, 4))
    assert (padded.shape, np.argwhere(padded).tolist()) == ((1, 5, 7), [[0, 1, 2]])


@pytest.mark.filterwarnings("ignore:Using padding='same'")
@pytest.mark.parametrize("padding", ["same", "valid"])
def test_padding_by_name_is_pytorchs(padding):
    x, w = torch.randint(-3, 4, (2, 3, 8, 9)).float(), torch.randint(-3, 4, (4, 3, 2, 4)).float()
    assert torch.equal(*(f(x, w, padding=padding, dilation=(1, 2)) for f in (samebits.conv2d, F.conv2d)))
    y = F.conv2d(x.requires_grad_(), w.requires_grad_(), padding=padding, dilation=(1, 2))
    y.backward(dy := torch.randint(-3, 4, y.shape).float())
    assert torch.equal(samebits.conv2d_input_grad(x.shape, w, dy, padding=padding, dilation=(1, 2)), x.grad)
    assert torch.equal(samebits.conv2d_weight_grad(x, w.shape, dy, padding=padding, dilation=(1, 2)), w.grad)


@pytest.mark.parametrize("fused", [False, True])
def test_packed_weights_give_the_bits_of_plain_ones(fused):
    x, w, matrix = normal(RNG, (2, 6, 9, 9)), normal(RNG, (40, 3, 3, 3)), normal(RNG, (9, 21))
    packed = samebits.PackedWeights(torch.from_numpy(w), groups=2)
    assert (packed.shape, packed.groups) == (w.shape, 2)
    assert_same_bits(samebits.conv2d(x, packed, groups=2, fused=fused), reference.conv2d(x, w, groups=2, fused=fused))
    for function in (samebits.linear, samebits.matmul):
        assert_same_bits(
            function(x, samebits.PackedWeights(matrix.T), fused=fused), reference.matmul(x, matrix, fused=fused)
        )


def test_packed_weights_are_refused_where_they_cannot_serve():
    x, packed = normal(RNG, (2, 3)), samebits.PackedWeights(normal(RNG, (4, 3)))
    with pytest.raises(TypeError, match="reference needs them as an array"):
        reference.linear(x, packed)
    with pytest.raises(TypeError, match="PackedWeights"):
        samebits.linear_input_grad(packed, x)
    with pytest.raises(ValueError, match=r"\[3, 2\]"):
        samebits.linear(x.T, packed)
    with pytest.raises(ValueError, match="groups"):
        samebits.PackedWeights(normal(RNG, (4, 3, 1, 1)), groups=3)


def test_batch_norm_takes_its_documented_steps():
    x, (mean, variance, weight, bias) = normal(RNG, (50, 9)), np.abs(normal(RNG, (4, 9)))
    expected = (x - mean) * (weight / np.sqrt(variance + np.float32(1e-5))) + bias
    assert_same_bits(samebits.batch_norm(x, mean, variance, weight, bias), expected)


def test_subnormals_survive_the_callers_flush_to_zero():
    x = np.ones(1024, np.uint32).view(np.float32)
    torch.set_flush_denormal(True)
    try:
        total = samebits.sum(x)
    finally:
        torch.set_flush_denormal(False)
    assert total.view(np.uint32) == 1024


def test_each_row_of_the_table_is_a_function_with_one_signature_on_both_engines():
    operations = [name for name in vars(_native.operations) if not name.startswith("_")]
    assert set(samebits.__all__) >= set(operations) >= {"conv2d", "sgd_step"}
    for name in operations:
        assert inspect.signature(getattr(reference, name)) == inspect.signature(getattr(samebits, name))
        assert pickle.loads(pickle.dumps(getattr(reference, name))) is getattr(reference, name)


def test_the_reference_is_other_code():
    # It works on copies, so it has no objection to an output over its input.
    x = np.zeros(3, np.float32)
    with pytest.raises(ValueError, match="overlaps"):
        samebits.exp(x, out=x)
    assert reference.exp(x, out=x).tolist() == [1, 1, 1]


def test_a_digest_is_of_the_row_major_bytes():
    x = normal(RNG, (3, 4)).T
    expected = hashlib.sha256(x.astype("<f4").tobytes()).hexdigest()
    assert samebits.digest(x) == samebits.digest(torch.from_numpy(x).requires_grad_()) == expected
    assert samebits.digest(x[:0]) == hashlib.sha256().hexdigest()
    assert samebits.digest(torch.tensor([1])) == hashlib.sha256(b"\1" + bytes(7)).hexdigest()
    assert samebits.digest(np.float32(0.0)) != samebits.digest(np.float32(-0.0))
