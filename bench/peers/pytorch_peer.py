"""PyTorch, in each layout and form that could be its quickest. Conversions and packing are done beforehand."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import torch
from torch.nn import functional

from bench.peers.problem import Call, Floats, Problem

NAME = "pytorch"
THREADED = True

aten = torch.ops.aten
torch.set_grad_enabled(False)


def version() -> str:
    return f"{torch.__version__}, {torch.backends.cpu.get_cpu_capability().replace('AVX512', 'AVX-512')}"


def set_threads(threads: int) -> None:
    torch.set_num_threads(threads)


def pooling(problem: Problem, x: torch.Tensor, output: torch.Tensor) -> Iterator[tuple[str, Call]]:
    window = [problem.kernel] * 2, [problem.stride] * 2, [problem.padding] * 2
    is_max = problem.operation == "max-pool"
    if 2 * problem.padding > problem.kernel:
        return  # PyTorch refuses it.
    last = [tensor.clone(memory_format=torch.channels_last) for tensor in (x, output)]
    for layout, (source, result) in (("nchw", (x, output)), ("channels-last", last)):
        if is_max:
            indices = torch.empty_like(result, dtype=torch.int64)
            pool = partial(aten.max_pool2d_with_indices.out, source, *window, out=result, indices=indices)
            yield layout, pool
        else:
            yield layout, partial(aten.avg_pool2d.out, source, *window, out=result)
        if problem.is_global_pooling:
            yield (f"{layout}-reduce", partial(torch.amax if is_max else torch.mean, source, (2, 3), True, out=result))
    if torch.backends.mkldnn.is_available():
        yield ("mkldnn", partial(torch.max_pool2d if is_max else functional.avg_pool2d, x.to_mkldnn(), *window))


def linear(problem: Problem, x: torch.Tensor, output: torch.Tensor) -> Iterator[tuple[str, Call]]:
    weight, dy = torch.from_numpy(problem.weight), torch.from_numpy(problem.dy)
    left, right = {"conv": (x, weight.T), "weight-grad": (dy.T, x), "input-grad": (dy, weight)}[problem.operation]
    yield "mm", partial(torch.mm, left, right, out=output)
    if problem.operation == "conv" and torch.backends.mkldnn.is_available():
        packed = torch.ops.mkldnn._reorder_linear_weight(weight, len(x))
        yield ("packed", partial(torch.ops.mkldnn._linear_pointwise, x, packed, None, "none", [], ""))


def convolution(problem: Problem, x: torch.Tensor) -> Iterator[tuple[str, Call]]:
    """On NCHW, as the targets say. These calls take no output, but the allocator hands back the last one's memory."""
    weight, dy = torch.from_numpy(problem.weight), torch.from_numpy(problem.dy)
    stride, padding, dilation, groups = ([problem.stride] * 2, [problem.padding] * 2, [1, 1], problem.groups)
    if problem.operation != "conv":
        wanted = [problem.operation == "input-grad", problem.operation == "weight-grad", False]
        arguments = (dy, x, weight, None, stride, padding, dilation, False, [0, 0], groups, wanted)
        yield ("nchw", lambda: aten.convolution_backward.default(*arguments)[wanted.index(True)])
        return
    yield ("nchw", partial(torch.conv2d, x, weight, None, stride, padding, dilation, groups))
    if torch.backends.mkldnn.is_available():
        packed = aten.mkldnn_reorder_conv2d_weight(weight.to_mkldnn(), padding, stride, dilation, groups)
        yield ("packed", partial(torch.mkldnn_convolution, x, packed, None, padding, stride, dilation, groups))


def variants(problem: Problem) -> Iterator[tuple[str, Call]]:
    x, output = torch.from_numpy(problem.x), torch.from_numpy(problem.output)
    if problem.operation == "permute":
        yield "copy", partial(output.copy_, x.permute(problem.axes))
    elif problem.operation in ("sum", "bias-grad"):
        yield "sum", partial(torch.sum, x, problem.summed_axes, out=output)
    elif problem.is_pooling:
        yield from pooling(problem, x, output)
    else:
        yield from (linear(problem, x, output) if x.dim() == 2 else convolution(problem, x))


def to_array(result: torch.Tensor | tuple[torch.Tensor, ...]) -> Floats:
    values = result[0] if isinstance(result, tuple) else result
    return values.to_dense().numpy()
