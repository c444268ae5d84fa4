"""The gradients of softmax, the norms and the convolutions. docs/training.md gives their orders."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

import samebits
from samebits.torch._chain import Chain
from samebits.torch._norms import by_channel, input_gradient, normalised
from samebits.torch._scope import current
from samebits.torch._table.entries import ours
from samebits.torch._table.layers import convolution
from samebits.torch._table.reductions import mean as mean_of
from samebits.torch._table.reductions import total

Ints = Sequence[int]
Wanted = Sequence[bool]

ours("_softmax_backward_data")(lambda dy, y, dim, _: Chain(dy).sub(total(dy * y, dim, True)).mul(y).run())
ours("_log_softmax_backward_data")(lambda dy, y, dim, _: Chain(y).exp().mul(total(dy, dim, True)).sub_from(dy).run())


def _row_gradient(standard: Tensor, dy: Tensor, rstd: Tensor) -> Tensor:
    """Each row of these matrices was normalised by itself."""
    return input_gradient(Chain(standard), dy, mean_of(dy, 1, True), mean_of(dy * standard, 1, True), rstd)


@ours("native_layer_norm_backward")
def layer_norm(
    dy: Tensor, x: Tensor, shape: Ints, mean: Tensor, rstd: Tensor, weight: Any, bias: Any, wanted: Wanted
) -> Any:
    rows = (mean.numel(), torch.Size(shape).numel())
    dy, rstd = dy.reshape(rows), rstd.view(-1, 1)
    standard = normalised(x.reshape(rows), mean.view(-1, 1), rstd).run()
    scaled = dy if weight is None else dy * weight.flatten()
    return (
        _row_gradient(standard, scaled, rstd).view(x.shape) if wanted[0] else None,
        samebits.linear_bias_grad(dy * standard).view(shape) if wanted[1] else None,
        samebits.linear_bias_grad(dy).view(shape) if wanted[2] else None,
    )


@ours("native_group_norm_backward")
def group_norm(dy: Tensor, x: Tensor, mean: Tensor, rstd: Tensor, weight: Any, *others: Any) -> Any:
    images, channels, cells, groups, wanted = others
    rows, rstd = (images * groups, channels // groups * cells), rstd.view(-1, 1)
    standard = normalised(x.reshape(rows), mean.view(-1, 1), rstd).run()
    scaled = dy if weight is None else dy * by_channel(weight, x)
    return (
        _row_gradient(standard, scaled.reshape(rows), rstd).view(x.shape) if wanted[0] else None,
        samebits.batch_norm_bias_grad(dy * standard.view(x.shape)) if wanted[1] else None,
        samebits.batch_norm_bias_grad(dy) if wanted[2] else None,
    )


@ours("native_batch_norm_backward")
def batch_norm(dy: Tensor, x: Tensor, weight: Any, *others: Any) -> Any:
    stored_mean, stored_variance, mean, rstd, training, eps, wanted = others
    db, dx = samebits.batch_norm_bias_grad(dy), None
    if not training:
        dw = samebits.batch_norm_weight_grad(x, dy, stored_mean, stored_variance, eps=eps)
        return samebits.batch_norm_input_grad(dy, stored_variance, weight, eps=eps), dw, db
    statistics, count = (by_channel(mean, x), by_channel(rstd, x)), x.numel() // len(mean)
    dw = samebits.batch_norm_bias_grad(normalised(x, *statistics).mul(dy).run())
    if wanted[0]:
        factors = (db / count, dw / count, rstd if weight is None else rstd * weight)
        dx = input_gradient(normalised(x, *statistics), dy, *(by_channel(each, x) for each in factors))
    return dx, dw if wanted[1] else None, db if wanted[2] else None


@ours("_weight_norm_interface_backward")
def weight_norm(dy: Tensor, direction: Tensor, length: Tensor, norms: Tensor, dim: int) -> tuple[Tensor, Tensor]:
    others = [axis for axis in range(direction.dim()) if axis != dim]
    along = (total(dy * direction, others) if others else dy * direction).view(length.shape) / norms
    return (dy - direction * (along / norms)) * (length / norms), along


def _weight_gradient(
    x: Tensor, shape: Ints, dy: Tensor, stride: Ints, padding: Ints, dilation: Ints, groups: int
) -> Tensor:
    """With three axes, each plane of the kernel is a 2-D gradient whose images are the planes of `dy`."""
    if len(shape) == 3:
        window = ((1, *stride), (0, *padding), (1, *dilation))
        return _weight_gradient(x[:, :, None], (*shape[:2], 1, shape[2]), dy[:, :, None], *window, groups)[:, :, 0]
    if len(shape) == 4:
        return samebits.conv2d_weight_grad(x, shape, dy, stride, padding, dilation, groups, fused=current().fused)
    planes = torch.constant_pad_nd(x, [0, 0, 0, 0, padding[0], padding[0]]).transpose(1, 2)
    depth, dy = dy.shape[2], dy.transpose(1, 2).flatten(0, 1)
    others = ((*shape[:2], *shape[3:]), dy, stride[1:], padding[1:], dilation[1:], groups)
    met = (planes[:, tap * dilation[0] :: stride[0]][:, :depth].flatten(0, 1) for tap in range(shape[2]))
    return torch.stack([_weight_gradient(each, *others) for each in met], 2)


def _resized(x: Tensor, shape: Ints) -> Tensor:
    """Cuts each axis at its end, or adds zeros there."""
    sides = [side for own, other in zip(x.shape[:1:-1], shape[:1:-1], strict=True) for side in (0, other - own)]
    return torch.constant_pad_nd(x, sides) if any(sides) else x


@ours("convolution_backward")
def convolution_gradients(dy: Tensor, x: Tensor, weight: Tensor, _: Any, *others: Any) -> Any:
    *window, transposed, _, groups, wanted = others
    rank, dx, dw = weight.dim() - 2, None, None
    stride, padding, dilation = ((list(each) * rank)[:rank] for each in window)
    large, small = (dy, x) if transposed else (x, dy)
    # The cells at the end of each axis that no window reaches.
    axes = zip(large.shape[2:], small.shape[2:], weight.shape[2:], stride, padding, dilation, strict=True)
    rest = [cells + 2 * pad - (count - 1) * step - (taps - 1) * gap - 1 for cells, count, taps, step, pad, gap in axes]
    if wanted[0]:
        dx = _resized(convolution(dy, weight, None, stride, padding, dilation, not transposed, rest, groups), x.shape)
    if wanted[1]:
        counts = [count + more // step for count, more, step in zip(small.shape[2:], rest, stride, strict=True)]
        small = _resized(small, (*small.shape[:2], *counts))
        dw = _weight_gradient(large, weight.shape, small, stride, padding, dilation, groups)
    return dx, dw, samebits.batch_norm_bias_grad(dy) if wanted[2] else None
