"""Drawn calls of every operation, with the PyTorch call that each stands for."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from hypothesis import strategies as st
from torch.nn import functional as F
from torch.nn import grad

import samebits

SPECIALS = np.float32([0.0, -0.0, np.inf, -np.inf, np.nan, 1e-45, -1e-40, 3e38, -3e38, 1, -1])


class Call(NamedTuple):
    name: str
    arguments: dict
    pytorch: Callable  # Takes the same arguments.

    def with_arrays(self, change):
        return {key: change(value) if isinstance(value, np.ndarray) else value for key, value in self.arguments.items()}

    def run(self, module=samebits, change=lambda array: array, **options):
        return getattr(module, self.name)(**self.with_arrays(change), **options)


def assert_same_bits(actual, expected):
    actual, expected = (np.asarray(x.detach() if torch.is_tensor(x) else x) for x in (actual, expected))
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    word = f"u{actual.itemsize}"
    np.testing.assert_array_equal(actual.view(word), expected.view(word))


def normal(rng, shape):
    return rng.standard_normal(shape).astype(np.float32)


def awkward(rng, shape):
    """Many binades, so that any other order shows, and sometimes special values."""
    values = np.ldexp(normal(rng, shape), rng.integers(-12, 12, shape)).astype(np.float32)
    return np.where(rng.random(shape) < rng.choice([0, 0, 0.02, 0.5]), rng.choice(SPECIALS, shape), values)


def pairs(lowest, highest):
    return st.tuples(st.integers(lowest, highest), st.integers(lowest, highest))


def gradient_of(function, input, grad_output):
    input = input.clone().requires_grad_()
    return torch.autograd.grad(function(input), input, grad_output)[0]


def permute_calls(draw, values):
    shape = draw(st.lists(st.integers(1, 6), max_size=5))
    dims = [axis - len(shape) * draw(st.booleans()) for axis in draw(st.permutations(range(len(shape))))]
    yield Call("permute", {"input": values(shape), "dims": dims}, torch.permute)


def sum_calls(draw, values):
    shape = draw(st.lists(st.integers(0, 9), min_size=1, max_size=4))
    axes = st.integers(0, len(shape) - 1)
    arguments = {
        "input": values(shape),
        "dim": draw(st.none() | axes | st.lists(axes, min_size=1, unique=True)),
        "keepdim": draw(st.booleans()),
        "order": draw(st.sampled_from(["strict", "grouped"])),
        "group": draw(st.sampled_from([1, 3, 256])),
    }
    yield Call("sum", arguments, lambda input, dim, keepdim, **_: torch.sum(input, dim, keepdim))


def pool_calls(draw, values):
    kernel, dilation = draw(pairs(1, 4)), draw(pairs(1, 2))
    window = {
        "kernel_size": kernel,
        "stride": draw(st.none() | pairs(1, 3)),
        "padding": tuple(draw(st.integers(0, taps // 2)) for taps in kernel),
        "ceil_mode": draw(st.booleans()),
    }
    plane = [gap * (taps - 1) + draw(st.integers(2, 12)) for taps, gap in zip(kernel, dilation, strict=True)]
    x = values([*draw(st.lists(st.integers(1, 3), min_size=1, max_size=2)), *plane])

    maximum = window | {"dilation": dilation}
    yield Call("max_pool2d", {"input": x, **maximum}, F.max_pool2d)
    indices = samebits.reference.max_pool2d(x, **maximum, return_indices=True)[1]
    yield Call(
        "max_pool2d_grad",
        {"input_size": x.shape, "indices": indices, "grad_output": values(indices.shape)},
        lambda grad_output, **_: gradient_of(
            functools.partial(F.max_pool2d, **maximum), torch.from_numpy(x).to(grad_output.dtype), grad_output
        ),
    )

    average = window | {"count_include_pad": draw(st.booleans())}
    yield Call("avg_pool2d", {"input": x, **average}, F.avg_pool2d)
    yield Call(
        "avg_pool2d_grad",
        {"input_size": x.shape, "grad_output": values(samebits.reference.avg_pool2d(x, **average).shape), **average},
        lambda input_size, grad_output, **_: gradient_of(
            functools.partial(F.avg_pool2d, **average), grad_output.new_zeros(input_size), grad_output
        ),
    )

    size = draw(pairs(1, 9))
    yield Call("adaptive_avg_pool2d", {"input": x, "output_size": size}, F.adaptive_avg_pool2d)
    yield Call(
        "adaptive_avg_pool2d_grad",
        {"input_size": x.shape, "grad_output": values([*x.shape[:-2], *size])},
        lambda input_size, grad_output: gradient_of(
            lambda input: F.adaptive_avg_pool2d(input, size), grad_output.new_zeros(input_size), grad_output
        ),
    )


def in_either_order(family):
    @functools.wraps(family)
    def calls(draw, values):
        fused = draw(st.booleans())
        for name, arguments, pytorch in family(draw, values):
            if "bias" in name:
                yield Call(name, arguments, pytorch)
            else:
                yield Call(name, arguments | {"fused": fused}, lambda fused, f=pytorch, **others: f(**others))

    return calls


@in_either_order
def matmul_calls(draw, values):
    batch, (rows, depth), columns = (
        draw(st.lists(st.integers(0, 3), max_size=2)),
        draw(pairs(0, 20)),
        draw(st.integers(1, 40)),
    )

    def operand(matrix):
        leading = [draw(st.sampled_from([extent, 1])) for extent in batch[draw(st.integers(0, 2)) :]]
        if draw(st.booleans()):
            return values([*leading, *reversed(matrix)]).swapaxes(-1, -2)
        return values([*leading, *matrix] if leading or draw(st.booleans()) else [depth])

    yield Call("matmul", {"input": operand([rows, depth]), "other": operand([depth, columns])}, torch.matmul)


@in_either_order
def conv_calls(draw, values):
    groups, kernel, dilation = draw(st.integers(1, 3)), draw(pairs(1, 3)), draw(pairs(1, 2))
    channels, outputs = draw(st.integers(1, 4)), draw(st.integers(1, 9)) * groups
    plane = [gap * (taps - 1) + draw(st.integers(1, 9)) for taps, gap in zip(kernel, dilation, strict=True)]
    x, w = values([draw(st.integers(1, 3)), channels * groups, *plane]), values([outputs, channels, *kernel])
    window = {"stride": draw(pairs(1, 3)), "padding": draw(pairs(0, 2)), "dilation": dilation, "groups": groups}
    dy = values(samebits.reference.conv2d(x, w, **window).shape)
    group = draw(st.sampled_from([1, 5, 256]))
    bias = values([outputs]) if draw(st.booleans()) else None
    yield Call("conv2d", {"input": x, "weight": w, "bias": bias, **window}, F.conv2d)
    yield Call(
        "conv2d_input_grad", {"input_size": x.shape, "weight": w, "grad_output": dy, **window}, grad.conv2d_input
    )
    yield Call(
        "conv2d_weight_grad",
        {"input": x, "weight_size": w.shape, "grad_output": dy, "group": group, **window},
        lambda group, **others: grad.conv2d_weight(**others),
    )
    yield Call(
        "conv2d_bias_grad", {"grad_output": dy, "group": group}, lambda grad_output, group: grad_output.sum((0, 2, 3))
    )


@in_either_order
def linear_calls(draw, values):
    leading, (channels, outputs) = draw(st.lists(st.integers(0, 5), max_size=3)), draw(pairs(1, 20))
    x, w, dy = values([*leading, channels]), values([outputs, channels]), values([*leading, outputs])
    yield Call(
        "linear", {"input": x, "weight": w, "bias": values([outputs]) if draw(st.booleans()) else None}, F.linear
    )
    yield Call("linear_input_grad", {"weight": w, "grad_output": dy}, lambda weight, grad_output: grad_output @ weight)
    yield Call(
        "linear_weight_grad",
        {"input": x, "grad_output": dy},
        lambda input, grad_output: grad_output.reshape(-1, outputs).T @ input.reshape(-1, channels),
    )
    yield Call("linear_bias_grad", {"grad_output": dy}, lambda grad_output: grad_output.reshape(-1, outputs).sum(0))


def norm_calls(draw, values):
    shape = draw(st.lists(st.integers(1, 9), min_size=2, max_size=4))
    arguments = {
        "input": values(shape),
        "running_mean": values([shape[1]]),
        "running_var": np.abs(values([shape[1]])) + np.float32(0.5),
        "weight": values([shape[1]]) if draw(st.booleans()) else None,
        "bias": values([shape[1]]) if draw(st.booleans()) else None,
        "eps": draw(st.sampled_from([1e-5, 0.1])),
    }
    yield Call("batch_norm", arguments, F.batch_norm)

    dy = values(shape)

    def gradient_for(name):
        def pytorch(grad_output, **_):
            given = {
                key: torch.from_numpy(value).to(grad_output.dtype)
                for key, value in arguments.items()
                if isinstance(value, np.ndarray)
            }
            given.setdefault(name, torch.ones_like(given["running_mean"]))
            return gradient_of(
                lambda value: F.batch_norm(**given | {name: value}, eps=arguments["eps"]), given[name], grad_output
            )

        return pytorch

    for name, keys in (
        ("input", "running_var weight eps"),
        ("weight", "input running_mean running_var eps"),
        ("bias", ""),
    ):
        yield Call(
            f"batch_norm_{name}_grad",
            {"grad_output": dy} | {key: arguments[key] for key in keys.split()},
            gradient_for(name),
        )


FAMILIES = [permute_calls, sum_calls, pool_calls, conv_calls, linear_calls, matmul_calls, norm_calls]


def draw_calls(data, family, kind):
    rng = np.random.default_rng(data.draw(st.integers(0, 2**32)))
    return list(family(data.draw, lambda shape: np.asarray(kind(rng, tuple(shape)))))
