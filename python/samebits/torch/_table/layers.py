"""Products, convolutions, norms, pooling and resizing.

The entries above autograd are those that have a gradient of ours, so that a layer trains to the same bits in the mode
as in a converted model.
"""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

import samebits
from samebits._native import operations
from samebits.torch import _functional
from samebits.torch._norms import by_channel, normalised, update_running
from samebits.torch._scope import current
from samebits.torch._table.entries import USUAL, always, first_is_dense, ours

Ints = Sequence[int]

layer = functools.partial(ours, above_autograd=True)


@ours("mm.default", "bmm.default", "mv", "dot", "vdot")
def matmul(x: Tensor, y: Tensor) -> Tensor:
    return operations.matmul(x, y, current().fused, *USUAL)


def _added(start: Tensor, products: Tensor, beta: float, alpha: float) -> Tensor:
    """The products come first, as in `linear`."""
    products = products if alpha == 1 else products.mul_(alpha)
    return products if beta == 0 else products.add_(start, alpha=beta)


@ours("addmm.default", "baddbmm.default", "addmv")
def addmm(start: Tensor, x: Tensor, y: Tensor, *, beta: float = 1, alpha: float = 1) -> Tensor:
    return _added(start, matmul(x, y), beta, alpha)


ours("addbmm")(lambda start, x, y, *, beta=1, alpha=1: _added(start, matmul(x, y).sum(0), beta, alpha))
ours("addr")(lambda start, x, y, *, beta=1, alpha=1: _added(start, x[:, None] * y, beta, alpha))


@layer("einsum", takes=always)
def einsum(equation: str, operands: Sequence[Tensor], *, path: Ints | None = None) -> Any:
    """Products go from left to right. The path that PyTorch would choose depends on the size of the batch."""
    return NotImplemented if path is None else torch.ops.aten.einsum(equation, operands)


layer("linalg_multi_dot", "chain_matmul", takes=always)(
    lambda operands: functools.reduce(torch.matmul, operands) if len(operands) > 2 else NotImplemented
)


@layer("linear")
def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Any:
    if weight.dim() != 2 or weight.numel() == 0 or (bias is not None and bias.shape != weight.shape[:1]):
        return NotImplemented
    return _functional.linear(x, weight, bias, fused=current().fused)


@layer("conv2d")
def conv2d(x: Tensor, weight: Tensor, *args: Any) -> Tensor:
    return _functional.conv2d(x, weight, *args, fused=current().fused)


@ours("convolution", "_convolution.default")
def convolution(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: Ints,
    padding: Ints,
    dilation: Ints,
    transposed: bool,
    output_padding: Ints,
    groups: int,
    *hints: bool,
) -> Any:
    rank, fused = weight.dim() - 2, current().fused
    if not transposed:
        return getattr(samebits, f"conv{rank}d")(x, weight, bias, stride, padding, dilation, groups, fused=fused)
    # A whole stride of output padding is one more cell of zeros in the input.
    stride, output_padding = ((list(each) * rank)[:rank] for each in (stride, output_padding))
    cells, rest = zip(*map(divmod, output_padding, stride), strict=True)
    if any(cells):
        x = torch.constant_pad_nd(x, [side for count in reversed(cells) for side in (0, count)])
    return getattr(samebits, f"conv_transpose{rank}d")(
        x, weight, bias, stride, padding, rest, groups, dilation, fused=fused
    )


@layer("batch_norm")
def batch_norm(
    x: Tensor, weight: Any, bias: Any, mean: Any, var: Any, training: bool, momentum: float, eps: float, _: bool
) -> Any:
    if not training:
        return _functional.batch_norm(x, mean, var, weight, bias, eps=eps) if x.numel() > 0 else NotImplemented
    # A pass that is going to be refused must leave the running statistics alone.
    return NotImplemented if _functional.may_use_batch_statistics(mean is not None) else x.clone()


@ours("native_batch_norm")
def native_batch_norm(
    x: Tensor, weight: Any, bias: Any, mean: Any, var: Any, training: bool, momentum: float, eps: float
) -> Any:
    if not training:
        return samebits.batch_norm(x, mean, var, weight, bias, eps=eps), x.new_empty(0), x.new_empty(0)
    axes = [0, *range(2, x.dim())]
    own_mean, variance = samebits.mean(x, axes), samebits.var(x, axes, correction=0)
    rstd = (variance + eps).rsqrt()
    update_running((mean, var), own_mean, variance, x.numel() // len(variance), momentum)
    y = normalised(x, by_channel(own_mean, x), by_channel(rstd, x)).affine(by_channel(weight, x), by_channel(bias, x))
    return y.run(), own_mean, rstd


@layer("instance_norm")
def instance_norm(
    x: Tensor, weight: Any, bias: Any, mean: Any, var: Any, own_statistics: bool, momentum: float, eps: float, _: bool
) -> Any:
    if not own_statistics:
        return torch.batch_norm(x, weight, bias, mean, var, False, momentum, eps, False)
    if mean is not None and _functional.may_use_batch_statistics(True):
        planes = x.detach().flatten(2)
        update_running(
            (mean, var), planes.mean(2).mean(0), planes.var(2, correction=0).mean(0), planes.shape[2], momentum
        )
    return torch.group_norm(x, x.shape[1], weight, bias, eps)


@layer("rms_norm")
def rms_norm(x: Tensor, shape: Ints, weight: Tensor | None = None, eps: float | None = None) -> Tensor:
    if not _functional.is_recorded(x, weight):
        return samebits.rms_norm(x, shape, weight, eps)
    # The same steps, one at a time.
    y = x * ((x * x).mean(tuple(range(-len(shape), 0)), keepdim=True) + (2**-23 if eps is None else eps)).rsqrt()
    return y if weight is None else y * weight


@ours("native_layer_norm")
def layer_norm(x: Tensor, shape: Ints, weight: Tensor | None, bias: Tensor | None, eps: float) -> tuple[Tensor, ...]:
    y, mean, rstd = operations.layer_norm(x, weight, bias, shape, eps, True, True, *USUAL)
    kept = (*mean.shape, *[1] * len(shape))
    return y, mean.view(kept), rstd.view(kept)


@ours("native_group_norm")
def group_norm(
    x: Tensor, weight: Any, bias: Any, images: int, channels: int, cells: int, groups: int, eps: float
) -> Any:
    return operations.group_norm(x, weight, bias, groups, eps, True, True, *USUAL)


@ours("_weight_norm_interface")
def weight_norm(direction: Tensor, length: Tensor, dim: int = 0) -> tuple[Tensor, Tensor]:
    others = [axis for axis in range(direction.dim()) if axis != dim]
    norms = (samebits.vector_norm(direction, 2, others) if others else direction.abs()).view(length.shape)
    return direction * (length / norms), norms


layer("max_pool2d")(_functional.max_pool2d)
layer("adaptive_avg_pool2d")(lambda x, size: NotImplemented if 0 in size else _functional.adaptive_avg_pool2d(x, size))
ours("_adaptive_avg_pool2d")(samebits.adaptive_avg_pool2d)
ours("_adaptive_avg_pool3d")(samebits.adaptive_avg_pool3d)
for _rank in (2, 3):
    _sliding, _adaptive = (getattr(samebits, f"{kind}max_pool{_rank}d") for kind in ("", "adaptive_"))
    ours(f"max_pool{_rank}d_with_indices")(functools.partial(_sliding, return_indices=True))
    ours(f"adaptive_max_pool{_rank}d")(functools.partial(_adaptive, return_indices=True))


@layer("max_pool1d")
def max_pool1d(
    x: Tensor, kernel: Ints, stride: Ints = (), padding: Ints = (0,), dilation: Ints = (1,), ceil_mode: bool = False
) -> Any:
    window = ((1, *kernel), (1, *(stride or kernel)), (0, *padding), (1, *dilation))
    return _functional.max_pool2d(x.unsqueeze(-2), *window, ceil_mode).squeeze(-2)


def _avg_pool(pool: Callable[..., Tensor], x: Tensor, *window: Any) -> Any:
    """The sixth setting is `divisor_override`, which our kernels lack."""
    return NotImplemented if len(window) > 5 else pool(x, *window)


ours("avg_pool3d")(functools.partial(_avg_pool, samebits.avg_pool3d))


@layer("avg_pool2d")
def avg_pool2d(x: Tensor, *window: Any) -> Any:
    return _avg_pool(_functional.avg_pool2d, x, *window)


def _resize(x: Tensor, size: Ints, factors: Sequence[Any], mode: str, **options: Any) -> Any:
    """Positions follow the factors where there are any, and otherwise the two extents."""
    if not any(factors):
        return samebits.interpolate(x, size, None, mode, **options)
    if [factor and math.floor(extent * factor) for extent, factor in zip(x.shape[2:], factors, strict=False)] != size:
        return NotImplemented
    return samebits.interpolate(x, None, factors, mode, **options)


def _nearest(mode: str, x: Tensor, size: Ints, *factors: float | None) -> Any:
    if mode == "nearest" and len(size) == 2 and sum(size) <= 128:
        # On such small planes PyTorch has one result, in which an axis that stays or doubles does so exactly.
        factors = tuple(
            factor and (count / extent if count in (extent, 2 * extent) else factor)
            for extent, count, factor in zip(x.shape[2:], size, factors, strict=False)
        )
    if x.dtype is torch.float32:
        return _resize(x, size, factors, mode)
    for axis, count in enumerate(size, 2):
        places = _resize(
            torch.arange(x.shape[axis]).float().view(1, 1, -1), [count], factors[axis - 2 : axis - 1], mode
        )
        if places is NotImplemented:
            return places
        x = x.index_select(axis, places.long().flatten())
    return x


def _interpolated(
    mode: str, antialias: bool, x: Tensor, size: Ints, align_corners: bool, *factors: float | None
) -> Any:
    return _resize(x, size, factors, mode, align_corners=align_corners, antialias=antialias)


for _rank in (1, 2, 3):
    ours(f"upsample_nearest{_rank}d.default", takes=first_is_dense)(functools.partial(_nearest, "nearest"))
    ours(f"_upsample_nearest_exact{_rank}d.default", takes=first_is_dense)(functools.partial(_nearest, "nearest-exact"))
for _name in ("linear1d", "bilinear2d", "trilinear3d", "bicubic2d"):
    ours(f"upsample_{_name}.default")(functools.partial(_interpolated, _name[:-2], False))
    ours(f"_upsample_{_name}_aa.default")(functools.partial(_interpolated, _name[:-2], True))
