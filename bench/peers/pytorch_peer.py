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


def pooling_gradient(problem: Problem, x: torch.Tensor, output: torch.Tensor) -> Iterator[tuple[str, Call]]:
    window = [problem.kernel] * 2, [problem.stride] * 2, [problem.padding] * 2
    if 2 * problem.padding > problem.kernel:
        return
    for layout, form in (("nchw", torch.contiguous_format), ("channels-last", torch.channels_last)):
        source, dy, dx = (each.clone(memory_format=form) for each in (x, torch.from_numpy(problem.dy), output))
        if problem.operation == "max-pool-grad":
            indices = aten.max_pool2d_with_indices(source, *window)[1]
            backward, more = aten.max_pool2d_with_indices_backward, ([1, 1], False, indices)
        else:
            backward, more = aten.avg_pool2d_backward, (False, True, None)  # type: ignore[assignment]
        yield layout, partial(backward.grad_input, dy, source, *window, *more, grad_input=dx)


def linear(problem: Problem, x: torch.Tensor, output: torch.Tensor) -> Iterator[tuple[str, Call]]:
    weight, dy = torch.from_numpy(problem.weight), torch.from_numpy(problem.dy)
    left, right = {"conv": (x, weight.T), "weight-grad": (dy.T, x), "input-grad": (dy, weight)}[problem.operation]
    yield "mm", partial(torch.mm, left, right, out=output)
    if problem.operation == "conv" and torch.backends.mkldnn.is_available():
        packed = torch.ops.mkldnn._reorder_linear_weight(weight, len(x))
        yield ("packed", partial(torch.ops.mkldnn._linear_pointwise, x, packed, None, "none", [], ""))


def convolution(problem: Problem, x: torch.Tensor, layout: str) -> Iterator[tuple[str, Call]]:
    """These calls take no output, but the allocator hands back the last one's memory."""
    form = torch.contiguous_format if layout == "nchw" else torch.channels_last
    x, weight, dy = (
        each.contiguous(memory_format=form)
        for each in (x, torch.from_numpy(problem.weight), torch.from_numpy(problem.dy))
    )
    stride, padding, dilation, groups = ([problem.stride] * 2, [problem.padding] * 2, [1, 1], problem.groups)
    if problem.operation != "conv":
        wanted = [problem.operation == "input-grad", problem.operation == "weight-grad", False]
        arguments = (dy, x, weight, None, stride, padding, dilation, False, [0, 0], groups, wanted)
        yield (layout, lambda: aten.convolution_backward.default(*arguments)[wanted.index(True)])
        return
    yield (layout, partial(torch.conv2d, x, weight, None, stride, padding, dilation, groups))
    if torch.backends.mkldnn.is_available():
        packed = aten.mkldnn_reorder_conv2d_weight(weight.contiguous().to_mkldnn(), padding, stride, dilation, groups)
        yield (
            f"{layout}-packed",
            partial(torch.mkldnn_convolution, x, packed, None, padding, stride, dilation, groups),
        )


def variants(problem: Problem) -> Iterator[tuple[str, Call]]:
    x, output = torch.from_numpy(problem.x), torch.from_numpy(problem.output)
    if problem.operation == "permute":
        yield "copy", partial(output.copy_, x.permute(problem.axes))
    elif problem.operation in ("sum", "bias-grad"):
        yield "sum", partial(torch.sum, x, problem.summed_axes, out=output)
    elif problem.is_pooling:
        yield from pooling(problem, x, output)
    elif problem.operation in ("max-pool-grad", "avg-pool-grad"):
        yield from pooling_gradient(problem, x, output)
    elif problem.operation == "matmul":
        yield "matmul", partial(torch.matmul, *map(torch.from_numpy, problem.factors), out=output)
    elif x.dim() == 2:
        yield from linear(problem, x, output)
    else:
        # The rounded order's targets are for NCHW, and the fused order's for the better layout.
        for layout in ("nchw", "channels-last")[: 1 + problem.fused]:
            yield from convolution(problem, x, layout)


def to_array(result: torch.Tensor | tuple[torch.Tensor, ...]) -> Floats:
    values = result[0] if isinstance(result, tuple) else result
    return values.to_dense().numpy()
