"""The gradients of operations that read a cell more than once. It takes its terms in sequence, by their position."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

import samebits
from samebits.torch._table.entries import ours

Ints = Sequence[int]
aten = torch.ops.aten


def added_at(places: Tensor, terms: Tensor, count: int) -> Tensor:
    """Adds the last axis of `terms` into `count` cells."""
    return samebits.scatter_add(terms.new_zeros(*terms.shape[:-1], count), -1, places.expand(terms.shape), terms)


def added_rows(places: Tensor, rows: Tensor, count: int) -> Tensor:
    return samebits.scatter_add(rows.new_zeros(count, rows.shape[1]), 0, places[:, None].expand(rows.shape), rows)


def _moved_back(move: Callable[[Tensor], Tensor], dy: Tensor, shape: Ints, axes: int) -> Tensor:
    """`move` rearranges the last `axes` axes of a tensor of this shape. It is shown the number of each cell."""
    outer, plane = tuple(shape[: len(shape) - axes]), torch.Size(shape[len(shape) - axes :])
    places = move(torch.arange(plane.numel()).view([1] * len(outer) + list(plane))).flatten()
    return added_at(places, dy.reshape(*outer, len(places)), plane.numel()).view(shape)


def _pad(forward: Any, dy: Tensor, x: Tensor, sides: Ints) -> Tensor:
    return _moved_back(lambda cells: forward(cells, sides), dy, x.shape, len(sides) // 2)


def _nearest(forward: Any, dy: Tensor, size: Ints, shape: Ints, *factors: Any) -> Tensor:
    return _moved_back(lambda cells: forward(cells, size, *factors), dy, shape, len(size))


@ours("unfold_backward")
def unfold(dy: Tensor, shape: Ints, dim: int, size: int, step: int) -> Tensor:
    axes = len(shape) - dim % max(len(shape), 1)
    return _moved_back(lambda cells: cells.unfold(dim, size, step), dy, shape, axes)


@ours("col2im")
def fold(columns: Tensor, size: Ints, kernel: Ints, *window: Ints) -> Tensor:
    """Cell 0 takes the terms that fall on the padding. Float64 holds each cell's number exactly."""
    cells, taps = math.prod(size), math.prod(kernel)
    places = aten.im2col(torch.arange(1, cells + 1).double().view(1, *size), kernel, *window).long()
    if columns.dim() not in (2, 3) or columns.shape[-2] % taps or columns.shape[-1] != places.shape[1]:
        raise RuntimeError(
            f"the input has shape {list(columns.shape)}; it must end in a multiple of {taps} and {places.shape[1]}"
        )
    planes = columns.unflatten(-2, (columns.shape[-2] // taps, taps)).flatten(-2)
    return added_at(places.flatten(), planes, cells + 1)[..., 1:].contiguous().view(*planes.shape[:-1], *size)


@ours("embedding_dense_backward")
def embedding(dy: Tensor, ids: Tensor, count: int, padding: int, by_frequency: bool) -> Tensor:
    ids = ids.flatten().long()
    table = added_rows(ids, dy.reshape(len(ids), dy.shape[-1]), count)
    if padding >= 0:
        table[padding] = 0
    return table / ids.bincount(minlength=count).clamp(min=1)[:, None] if by_frequency else table


def _max_pool(rank: int, dy: Tensor, x: Tensor, *others: Any) -> Tensor:
    cells = x.shape[-rank:].numel()
    return added_at(others[-1].flatten(-rank), dy.flatten(-rank), cells).view(x.shape)


def _taps(forward: Callable[[Tensor], Tensor], extent: int, reach: int) -> tuple[Tensor, Tensor]:
    """For each output of a linear map on rows, the cells within `reach` of its middle and their weights.

    The map is shown combs whose teeth are so far apart that an output meets one at most. So the weights are exactly
    those of the forward pass, and the work is linear in the extent.
    """
    period, cells = min(2 * reach + 1, extent), torch.arange(extent)
    teeth = torch.arange(period)[:, None]
    weights = forward((cells % period == teeth).float())
    moment, mass = forward(torch.stack([cells.float(), torch.ones(extent)]))
    first = ((moment / mass).round().long() - reach).clamp(0, extent - period)
    return (first + (teeth - first) % period).T, weights.T


def _spread_back(dy: Tensor, shape: Ints, axis: int, forward: Callable[[Tensor], Tensor], reach: int) -> Tensor:
    """The gradient of a linear map along one axis. `forward` gets tensors whose other spatial axes have one cell."""
    line = [shape[axis] if each == axis else 1 for each in range(1, len(shape))]
    places, weights = _taps(lambda rows: forward(rows.view(len(rows), *line)).flatten(1), shape[axis], reach)
    outputs, taps = (weights != 0).nonzero().unbind(1)
    terms = dy.movedim(axis, -1).index_select(-1, outputs) * weights[outputs, taps]
    return added_at(places[outputs, taps], terms, shape[axis]).movedim(-1, axis)


def _only(axis: int, values: Sequence[Any], otherwise: Any) -> list[Any]:
    return [value if each == axis else otherwise for each, value in enumerate(values, 2)]


def _interpolation(forward: Any, dy: Tensor, size: Ints, shape: Ints, align_corners: bool, *factors: Any) -> Tensor:
    for axis, count in enumerate(size, 2):
        arguments = (_only(axis, size, 1), align_corners, *_only(axis, factors, 1.0 if any(factors) else None))
        step = max(shape[axis] / max(count - 1, 1), 1) if "_aa" in forward.name() else 1
        dy = _spread_back(dy, shape, axis, lambda x, rest=arguments: forward(x, *rest), math.ceil(4 * step) + 1)  # type: ignore[misc]
    return dy.contiguous()


def _average3d(dy: Tensor, x: Tensor, along: Callable[[int, Tensor], Tensor], widths: Ints) -> Tensor:
    shape, dy = (1, *x.shape)[-5:], dy.reshape((1, *dy.shape)[-5:])
    for axis, width in enumerate(widths, 2):
        dy = _spread_back(dy, shape, axis, functools.partial(along, axis), width)
    return dy.contiguous().view(x.shape)


@ours("avg_pool3d_backward")
def avg_pool3d(dy: Tensor, x: Tensor, kernel: Ints, stride: Ints, padding: Ints, *options: Any) -> Any:
    kernel, stride, padding = ((list(each) * 3)[:3] for each in (kernel, stride or kernel, padding))

    def along(axis: int, line: Tensor) -> Tensor:
        window = (_only(axis, kernel, 1), _only(axis, stride, 1), _only(axis, padding, 0))
        return samebits.avg_pool3d(line, *window, *options[:2])

    return _average3d(dy, x, along, kernel) if options[2] is None else NotImplemented


@ours("_adaptive_avg_pool3d_backward")
def adaptive_avg_pool3d(dy: Tensor, x: Tensor) -> Tensor:
    size = dy.shape[-3:]
    widths = [extent // count + 2 for extent, count in zip(x.shape[-3:], size, strict=True)]
    return _average3d(dy, x, lambda axis, line: samebits.adaptive_avg_pool3d(line, _only(axis, size, 1)), widths)


@ours("avg_pool2d_backward")
def avg_pool2d(dy: Tensor, x: Tensor, kernel: Ints, stride: Ints, *options: Any) -> Any:
    return (
        samebits.avg_pool2d_grad(x.shape, dy, kernel, stride or kernel, *options[:3])
        if options[3] is None
        else NotImplemented
    )


def _enter_gradient(name: str, function: Callable[..., Tensor]) -> None:
    if hasattr(aten, name):
        ours(f"{name}_backward")(functools.partial(function, getattr(aten, name).default))


ours("_adaptive_avg_pool2d_backward")(lambda dy, x: samebits.adaptive_avg_pool2d_grad(x.shape, dy))
for _rank in (2, 3):
    ours(f"max_pool{_rank}d_with_indices_backward", f"adaptive_max_pool{_rank}d_backward")(
        functools.partial(_max_pool, _rank)
    )
for _rank in (1, 2, 3):
    _enter_gradient(f"reflection_pad{_rank}d", _pad)
    _enter_gradient(f"replication_pad{_rank}d", _pad)
    _enter_gradient(f"upsample_nearest{_rank}d", _nearest)
    _enter_gradient(f"_upsample_nearest_exact{_rank}d", _nearest)
for _name in ("linear1d", "bilinear2d", "trilinear3d", "bicubic2d"):
    _enter_gradient(f"upsample_{_name}", _interpolation)
    _enter_gradient(f"_upsample_{_name}_aa", _interpolation)
