"""Reductions over axes, running totals, scatters and sorting. docs/orders.md gives their orders."""

from __future__ import annotations

from typing import Literal

from samebits._arrays import Array, Ints, Kind
from samebits._functions import DEFAULT_GROUP
from samebits._native import operations

__all__ = [
    "amax",
    "amin",
    "argmax",
    "argmin",
    "cumprod",
    "cumsum",
    "mean",
    "prod",
    "scatter",
    "scatter_add",
    "scatter_reduce",
    "sort",
    "topk",
    "var",
    "vector_norm",
]


def mean(
    input: Kind,
    dim: Ints | None = None,
    keepdim: bool = False,
    *,
    group: int = DEFAULT_GROUP,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Kind:
    """The grouped sum, divided once by the count.

    >>> samebits.mean(np.float32([[3, 4], [1, 1]]), 1).tolist()
    [3.5, 1.0]
    """
    return operations.mean(input, dim, keepdim, group, out, threads, isa)


def var(
    input: Kind,
    dim: Ints | None = None,
    *,
    correction: float = 1,
    keepdim: bool = False,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Kind:
    """The grouped sum of the squared differences from the mean, divided once by the count less `correction`.

    >>> samebits.var(np.float32([[3, 4], [1, 1]]), 1).tolist()
    [0.5, 0.0]
    """
    return operations.var(input, dim, keepdim, correction, out, threads, isa)


def vector_norm(
    input: Kind,
    ord: float = 2,
    dim: Ints | None = None,
    keepdim: bool = False,
    *,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Kind:
    """The `ord`-th root of the grouped sum of the magnitudes to that power, as `torch.linalg.vector_norm`.

    >>> samebits.vector_norm(np.float32([[3, 4], [1, 1]]), 1, dim=1).tolist()
    [7.0, 2.0]
    """
    return operations.vector_norm(input, dim, keepdim, ord, out, threads, isa)


def prod(
    input: Kind,
    dim: Ints | None = None,
    keepdim: bool = False,
    *,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Kind:
    """The product, in the grouped order.

    >>> samebits.prod(np.float32([[3, 4], [1, 1]]), 1).tolist()
    [12.0, 1.0]
    """
    return operations.prod(input, dim, keepdim, out, threads, isa)


def amax(
    input: Kind,
    dim: Ints | None = None,
    keepdim: bool = False,
    *,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Kind:
    """The greatest element, or NaN if there is one. Of equal ones the first stays.

    >>> samebits.amax(np.float32([[3, 4], [1, 1]]), 1).tolist()
    [4.0, 1.0]
    """
    return operations.amax(input, dim, keepdim, out, threads, isa)


def amin(
    input: Kind,
    dim: Ints | None = None,
    keepdim: bool = False,
    *,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Kind:
    """The least element, by the rules of `amax`.

    >>> samebits.amin(np.float32([[3, 4], [1, 1]]), 1).tolist()
    [3.0, 1.0]
    """
    return operations.amin(input, dim, keepdim, out, threads, isa)


def argmax(
    input: Kind,
    dim: Ints | None = None,
    keepdim: bool = False,
    *,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Kind:
    """The place of the first NaN, or else of the first element that is greatest.

    >>> samebits.argmax(np.float32([[3, 4], [1, 1]]), 1).tolist()
    [1, 0]
    """
    return operations.argmax(input, dim, keepdim, out, threads, isa)


def argmin(
    input: Kind,
    dim: Ints | None = None,
    keepdim: bool = False,
    *,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Kind:
    """The place of the first NaN, or else of the first element that is least.

    >>> samebits.argmin(np.float32([[3, 4], [1, 1]]), 1).tolist()
    [0, 0]
    """
    return operations.argmin(input, dim, keepdim, out, threads, isa)


def cumsum(
    input: Kind, dim: int = -1, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None
) -> Kind:
    """Each total so far of a sum in sequence.

    >>> samebits.cumsum(np.float32([[3, 4], [1, 1]]), 1).tolist()
    [[3.0, 7.0], [1.0, 2.0]]
    """
    return operations.cumsum(input, dim, out, threads, isa)


def cumprod(
    input: Kind, dim: int = -1, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None
) -> Kind:
    """Each total so far of a product in sequence.

    >>> samebits.cumprod(np.float32([[3, 4], [1, 1]]), 1).tolist()
    [[3.0, 12.0], [1.0, 1.0]]
    """
    return operations.cumprod(input, dim, out, threads, isa)


def scatter(
    input: Kind,
    dim: int,
    index: Array,
    src: Array,
    *,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Kind:
    """`input`, with each element of `src` written at its `index` along `dim`. The last write to a cell wins.

    `index` and `src` have one shape, which is that of `input` on every other axis.

    >>> samebits.scatter(np.float32([1, 1]), 0, np.int64([1, 1]), np.float32([2, 3])).tolist()
    [1.0, 3.0]
    """
    return operations.scatter(input, index, src, dim, out, threads, isa)


def scatter_add(
    input: Kind,
    dim: int,
    index: Array,
    src: Array,
    *,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Kind:
    """As `scatter`, but each cell adds its elements to its own value, in their order in `src`.

    >>> samebits.scatter_add(np.float32([1, 1]), 0, np.int64([1, 1]), np.float32([2, 3])).tolist()
    [1.0, 6.0]
    """
    return operations.scatter_add(input, index, src, dim, out, threads, isa)


def scatter_reduce(
    input: Kind,
    dim: int,
    index: Array,
    src: Array,
    reduce: Literal["sum", "prod", "amax", "amin"],
    *,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Kind:
    """As `scatter_add`, for any of these folds.

    >>> samebits.scatter_reduce(np.float32([1, 1]), 0, np.int64([1, 1]), np.float32([2, 3]), "amin").tolist()
    [1.0, 1.0]
    """
    return operations.scatter_reduce(input, index, src, dim, reduce, out, threads, isa)


def sort(
    input: Kind,
    dim: int = -1,
    descending: bool = False,
    *,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> tuple[Kind, Kind]:
    """The sorted elements and their places. Equal ones keep their order in either direction, and NaN is above all.

    >>> [part.tolist() for part in samebits.sort(np.float32([2, 1, 2]), descending=True)]
    [[2.0, 2.0, 1.0], [0, 2, 1]]
    """
    return operations.sort(input, dim, descending, out, threads, isa)


def topk(
    input: Kind,
    k: int,
    dim: int = -1,
    largest: bool = True,
    *,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> tuple[Kind, Kind]:
    """The first `k` of `sort`, and their places.

    >>> [part.tolist() for part in samebits.topk(np.float32([1, 5, 5]), 1)]
    [[5.0], [1]]
    """
    return operations.topk(input, k, dim, largest, out, threads, isa)
