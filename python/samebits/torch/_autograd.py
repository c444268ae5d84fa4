"""The backward pass of each operation, on our kernels."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import torch
from torch import Tensor
from torch.autograd.function import Function, once_differentiable

import samebits
from samebits._arrays import Ints

Gradients = tuple[Tensor | None, ...]
#: Takes over the gradients of a layer's parameters. It gets the layer's input and the gradient of its output.
Receiver: TypeAlias = Callable[[Tensor, Tensor], None]


class ConvWindow(NamedTuple):
    """The arguments of a convolution besides its tensors."""

    stride: tuple[int, int]
    padding: tuple[int, int, int, int]  # Top, left, bottom, right.
    dilation: tuple[int, int]
    groups: int
    group: int
    fused: bool


class Conv2d(Function):
    @staticmethod
    def forward(
        ctx: Any, input: Tensor, weight: Tensor, bias: Tensor | None, window: ConvWindow, receive: Receiver | None
    ) -> Tensor:
        ctx.save_for_backward(input, weight)
        ctx.window, ctx.receive = window, receive
        return samebits.conv2d(input, weight, bias, *window[:4], fused=window.fused)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, dy: Tensor) -> Gradients:
        input, weight = ctx.saved_tensors
        *window, group, fused = ctx.window
        dy = dy.contiguous()
        dx = dw = db = None
        if ctx.needs_input_grad[0]:
            dx = samebits.conv2d_input_grad(input.shape, weight, dy, *window, fused=fused)
        if ctx.receive is not None:
            ctx.receive(input, dy)
            return dx, None, None, None, None
        if ctx.needs_input_grad[1]:
            dw = samebits.conv2d_weight_grad(input, weight.shape, dy, *window, group=group, fused=fused)
        if ctx.needs_input_grad[2]:
            db = samebits.conv2d_bias_grad(dy, group=group)
        return dx, dw, db, None, None


class Linear(Function):
    @staticmethod
    def forward(
        ctx: Any, input: Tensor, weight: Tensor, bias: Tensor | None, fused: bool, receive: Receiver | None
    ) -> Tensor:
        ctx.save_for_backward(input, weight)
        ctx.fused, ctx.receive = fused, receive
        return samebits.linear(input, weight, bias, fused=fused)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, dy: Tensor) -> Gradients:
        input, weight = ctx.saved_tensors
        dx = samebits.linear_input_grad(weight, dy, fused=ctx.fused) if ctx.needs_input_grad[0] else None
        if ctx.receive is not None:
            ctx.receive(input, dy)
            return dx, None, None, None, None
        dw = samebits.linear_weight_grad(input, dy) if ctx.needs_input_grad[1] else None
        db = samebits.linear_bias_grad(dy) if ctx.needs_input_grad[2] else None
        return dx, dw, db, None, None


class MaxPool2d(Function):
    @staticmethod
    def forward(ctx: Any, input: Tensor, window: tuple[Ints, Ints | None, Ints, Ints, bool]) -> tuple[Tensor, Tensor]:
        values, indices = samebits.max_pool2d(input, *window, return_indices=True)
        ctx.save_for_backward(indices)
        ctx.mark_non_differentiable(indices)
        ctx.set_materialize_grads(False)
        ctx.input_size = input.shape
        return values, indices

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, dy: Tensor | None, _: None) -> Gradients:
        return None if dy is None else samebits.max_pool2d_grad(ctx.input_size, ctx.saved_tensors[0], dy), None


class AvgPool2d(Function):
    @staticmethod
    def forward(ctx: Any, input: Tensor, window: tuple[Ints, Ints | None, Ints, bool, bool]) -> Tensor:
        ctx.input_size, ctx.window = input.shape, window
        return samebits.avg_pool2d(input, *window)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, dy: Tensor) -> Gradients:
        return samebits.avg_pool2d_grad(ctx.input_size, dy, *ctx.window), None


class AdaptiveAvgPool2d(Function):
    """For uneven windows. It takes the input once for each window that can hold a cell, and gives each a share.

    Autograd then adds a cell's shares one by one to whatever other gradient the input has by then. Adding them up
    first would give other bits where a later operation reads the input too.
    """

    @staticmethod
    def copies(input: Tensor, size: tuple[int, int]) -> list[Tensor]:
        turns = [len(_windows_by_turn(extent, count)) for extent, count in zip(input.shape[-2:], size, strict=True)]
        return [input] * (turns[0] * turns[1])

    @staticmethod
    def forward(ctx: Any, size: tuple[int, int], *inputs: Tensor) -> Tensor:
        ctx.plane = inputs[0].shape[-2:]
        return samebits.adaptive_avg_pool2d(inputs[0], size)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, dy: Tensor) -> Gradients:
        axes = list(zip(ctx.plane, dy.shape[-2:], strict=True))
        heights, widths = (end - begin for begin, end in (_adaptive_windows(*axis) for axis in axes))
        # A pooling of single cells adds each share to +0.0. The padding is the share of no window.
        shares = samebits.avg_pool2d(dy / torch.outer(heights, widths).float(), 1, padding=(0, 0, 1, 1))
        across = [shares.index_select(-1, columns) for columns in _windows_by_turn(*axes[1])]
        return None, *(each.index_select(-2, rows) for rows in _windows_by_turn(*axes[0]) for each in across)


def _adaptive_windows(extent: int, count: int) -> tuple[Tensor, Tensor]:
    """Where each begins and ends. With the arguments exchanged, the windows that hold each cell."""
    edges = torch.arange(count + 1) * extent
    return edges[:-1] // count, -(-edges[1:] // count)


@functools.lru_cache(maxsize=64)
def _windows_by_turn(extent: int, count: int) -> list[Tensor]:
    """Each cell's last window, the one before, and so on; `count` where it has no more."""
    begin, end = _adaptive_windows(count, extent)
    return [torch.where(end - turn >= begin, end - turn, count) for turn in range(1, int((end - begin).max()) + 1)]


class BatchNorm(Function):
    @staticmethod
    def forward(
        ctx: Any, input: Tensor, mean: Tensor, variance: Tensor, weight: Tensor | None, bias: Tensor | None, eps: float
    ) -> Tensor:
        if ctx.needs_input_grad[1] or ctx.needs_input_grad[2]:
            raise ValueError("running_mean or running_var requires a gradient; batch_norm has none for them")
        ctx.save_for_backward(input if ctx.needs_input_grad[3] else None, mean, variance, weight)
        ctx.eps = eps
        return samebits.batch_norm(input, mean, variance, weight, bias, eps=eps)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, dy: Tensor) -> Gradients:
        input, mean, variance, weight = ctx.saved_tensors
        dx = dw = db = None
        if ctx.needs_input_grad[0]:
            dx = samebits.batch_norm_input_grad(dy, variance, weight, eps=ctx.eps)
        if ctx.needs_input_grad[3]:
            dw = samebits.batch_norm_weight_grad(input, dy, mean, variance, eps=ctx.eps)
        if ctx.needs_input_grad[4]:
            db = samebits.batch_norm_bias_grad(dy)
        return dx, None, None, dw, db, None


class Sum(Function):
    @staticmethod
    def forward(ctx: Any, input: Tensor, dim: Ints | None, keepdim: bool, order: Any, group: int) -> Tensor:
        result = samebits.sum(input, dim, keepdim, order=order, group=group)
        added = range(input.dim()) if dim is None else torch.tensor(dim).flatten().tolist()
        ctx.input_size, ctx.kept_size = input.shape, list(input.shape)
        for axis in added:
            ctx.kept_size[axis] = 1
        return result

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, dy: Tensor) -> Gradients:
        return dy.reshape(ctx.kept_size).expand(ctx.input_size), None, None, None, None
