"""Writes at given places. A cell takes its values in their order in the source, so of plain writes the last wins."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

import samebits
from samebits.torch._scope import unseen
from samebits.torch._table.entries import first_is_dense, ours
from samebits.torch._table.passed import apart_from

_STARTS = {"sum": 0.0, "mean": 0.0, "prod": 1.0, "amax": -math.inf, "amin": math.inf}


def _scatter(x: Tensor, dim: int, index: Tensor, source: Tensor, fold: Any) -> Any:
    """PyTorch lets the index be smaller than the other two on every axis. Without a fold, any type will do."""
    if index.numel() == 0:
        return x.clone()
    if 0 in (x.dim(), index.dim(), source.dim()):
        return _scatter(torch.atleast_1d(x), dim, torch.atleast_1d(index), torch.atleast_1d(source), fold).view(x.shape)
    dim = range(x.dim())[dim]
    corner = [slice(extent) for extent in index.shape]
    source, index = source[tuple(corner)], index.long()
    corner[dim] = slice(None)
    part = x[tuple(corner)]
    if x.dtype is not torch.float32:
        with unseen():
            places = torch.arange(index.shape[dim]).view(-1, *[1] * (x.dim() - dim - 1)).expand(index.shape)
            last = torch.full(part.shape, -1).scatter_reduce_(dim, index, places, "amax")
            return x.scatter(dim, index, source.gather(dim, last.gather(dim, index)))
    written = (
        samebits.scatter(part, dim, index, source)
        if fold is None
        else samebits.scatter_reduce(part, dim, index, source, fold)
    )
    if part.shape == x.shape:
        return written
    result = x.clone()
    result[tuple(corner)] = written
    return result


@ours("scatter", takes=first_is_dense)
def scatter(x: Tensor, dim: int, index: Tensor, source: Any, *, reduce: str | None = None) -> Any:
    if reduce is not None and x.dtype is not torch.float32:
        return NotImplemented
    source = source if isinstance(source, Tensor) else x.new_full((), source).expand(index.shape)
    return _scatter(x, dim, index, source, reduce and {"add": "sum", "multiply": "prod"}[reduce])


@ours("scatter_reduce")
def scatter_reduce(
    x: Tensor, dim: int, index: Tensor, source: Tensor, reduce: str, *, include_self: bool = True
) -> Any:
    start = x if include_self else scatter(x, dim, index, _STARTS[reduce])
    if reduce != "mean":
        return _scatter(start, dim, index, source, reduce)
    counts = _scatter(torch.full_like(x, int(include_self)), dim, index, torch.ones_like(source), "sum")
    return _scatter(start, dim, index, source, "sum") / counts.clamp(min=1)


def _spread(index: Tensor, dim: int, source: Tensor) -> tuple[Tensor, Tensor]:
    """A list of places along `dim` as an index of the source's shape."""
    source = torch.atleast_1d(source)
    return index.view(-1, *[1] * (source.dim() - range(source.dim())[dim] - 1)).expand(source.shape), source


def _add_one_to_each_line(x: Tensor, dim: int, index: Tensor, source: Tensor) -> bool:
    """The gradient of a label's logit. No cell has two terms, and the rest of `x` need not be read."""
    if x.dtype is not torch.float32 or x.dim() == 0 or index.shape != source.shape or index.shape[dim] != 1:
        return False
    sums = x.gather(dim, index) + source
    with unseen():
        x.scatter_(dim, index, sums)
    return True


@ours("put", takes=first_is_dense)
def put(x: Tensor, index: Tensor, source: Tensor, accumulate: bool = False) -> Any:
    flat = _put(x.flatten().clone(), [index.flatten()], source.flatten(), accumulate)
    return flat if flat is NotImplemented else flat.view(x.shape)


ours("scatter_add", run_in_place=_add_one_to_each_line)(
    lambda x, dim, index, source: _scatter(x, dim, index, source, "sum")
)
ours("index_copy", takes=first_is_dense)(
    lambda x, dim, index, source: _scatter(x, dim, *_spread(index, dim, source), None)
)


@ours("index_add")
def index_add(x: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: float = 1) -> Any:
    return _scatter(x, dim, *_spread(index, dim, source if alpha == 1 else source * alpha), "sum")


@ours("index_reduce")
def index_reduce(x: Tensor, dim: int, index: Tensor, source: Tensor, reduce: str, **options: Any) -> Any:
    return scatter_reduce(x, dim, *_spread(index, dim, source), reduce, **options)


def _names_a_cell_twice(x: Tensor, indices: Sequence[Tensor | None]) -> bool:
    axis, place = 0, None
    for index in indices:
        is_mask = index is not None and index.dtype.itemsize == 1
        for each in () if index is None else index.nonzero().unbind(1) if is_mask else (index,):
            extent = max(x.shape[axis], 1)
            place = (0 if place is None else place * extent) + each.long() % extent
            axis += 1
        axis += index is None
    return place is not None and place.unique().numel() < place.numel()


def _put(
    x: Tensor, indices: Sequence[Tensor | None], values: Tensor, accumulate: bool = False, unsafe: bool = False
) -> Any:
    """Works in place."""
    with unseen():
        is_exact = not (x.is_floating_point() or x.is_complex())
        if (is_exact and accumulate) or (not accumulate and not _names_a_cell_twice(x, indices)):
            return torch.ops.aten.index_put_(x, indices, apart_from(x, values), accumulate)
        if accumulate and x.dtype is not torch.float32:
            return NotImplemented
        cells = torch.ops.aten.index(torch.arange(x.numel()).view(x.shape), indices)
        values = values.reshape(values.shape[max(values.dim() - cells.dim(), 0) :]).expand(cells.shape)
    return x.copy_(
        _scatter(x.flatten(), 0, cells.flatten(), values.flatten(), "sum" if accumulate else None).view(x.shape)
    )


ours("index_put_", "_index_put_impl_", takes=first_is_dense)(_put)
ours("index_put.default", "_unsafe_index_put", takes=first_is_dense)(lambda x, *args: _put(x.clone(), *args))
