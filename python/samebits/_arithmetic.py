"""Functions of several arrays, element by element. They broadcast, and a number is rounded to float32 first."""

from __future__ import annotations

from samebits._arrays import Array, Kind
from samebits._native import operations

__all__ = ["add", "div", "eq", "ge", "gt", "le", "lt", "maximum", "minimum", "mul", "ne", "pow", "sub", "where"]


def add(
    input: Kind, other: Array | float, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None
) -> Kind:
    """The sum of each pair of elements.

    >>> samebits.add(np.float32([3, 6]), 2).tolist()
    [5.0, 8.0]
    """
    return operations.add(input, other, out, threads, isa)


def sub(
    input: Kind, other: Array | float, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None
) -> Kind:
    """The difference of each pair of elements.

    >>> samebits.sub(np.float32([3, 6]), 2).tolist()
    [1.0, 4.0]
    """
    return operations.sub(input, other, out, threads, isa)


def mul(
    input: Kind, other: Array | float, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None
) -> Kind:
    """The product of each pair of elements.

    >>> samebits.mul(np.float32([3, 6]), 2).tolist()
    [6.0, 12.0]
    """
    return operations.mul(input, other, out, threads, isa)


def div(
    input: Kind, other: Array | float, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None
) -> Kind:
    """The quotient of each pair of elements.

    >>> samebits.div(np.float32([3, 6]), 2).tolist()
    [1.5, 3.0]
    """
    return operations.div(input, other, out, threads, isa)


def pow(
    input: Kind, other: Array | float, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None
) -> Kind:
    """The power of each pair of elements.

    >>> samebits.pow(np.float32([3, 6]), 2).tolist()
    [9.0, 36.0]
    """
    return operations.pow(input, other, out, threads, isa)


def maximum(
    input: Kind, other: Array | float, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None
) -> Kind:
    """The greater of each pair of elements. It is NaN if either is, and the first if they are equal.

    >>> samebits.maximum(np.float32([3, 6]), 2).tolist()
    [3.0, 6.0]
    """
    return operations.maximum(input, other, out, threads, isa)


def minimum(
    input: Kind, other: Array | float, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None
) -> Kind:
    """The lesser of each pair of elements. It is NaN if either is, and the first if they are equal.

    >>> samebits.minimum(np.float32([3, 6]), 2).tolist()
    [2.0, 2.0]
    """
    return operations.minimum(input, other, out, threads, isa)


def eq(
    input: Kind, other: Array | float, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None
) -> Kind:
    """Whether each element of `input` equals that of `other`.

    >>> samebits.eq(np.float32([1, 2, np.nan]), 2).tolist()
    [False, True, False]
    """
    return operations.eq(input, other, out, threads, isa)


def ne(
    input: Kind, other: Array | float, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None
) -> Kind:
    """Whether each element of `input` differs from that of `other`.

    >>> samebits.ne(np.float32([1, 2, np.nan]), 2).tolist()
    [True, False, True]
    """
    return operations.ne(input, other, out, threads, isa)


def lt(
    input: Kind, other: Array | float, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None
) -> Kind:
    """Whether each element of `input` is less than that of `other`.

    >>> samebits.lt(np.float32([1, 2, np.nan]), 2).tolist()
    [True, False, False]
    """
    return operations.lt(input, other, out, threads, isa)


def le(
    input: Kind, other: Array | float, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None
) -> Kind:
    """Whether each element of `input` is at most that of `other`.

    >>> samebits.le(np.float32([1, 2, np.nan]), 2).tolist()
    [True, True, False]
    """
    return operations.le(input, other, out, threads, isa)


def gt(
    input: Kind, other: Array | float, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None
) -> Kind:
    """Whether each element of `input` is greater than that of `other`.

    >>> samebits.gt(np.float32([1, 2, np.nan]), 2).tolist()
    [False, False, False]
    """
    return operations.gt(input, other, out, threads, isa)


def ge(
    input: Kind, other: Array | float, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None
) -> Kind:
    """Whether each element of `input` is at least that of `other`.

    >>> samebits.ge(np.float32([1, 2, np.nan]), 2).tolist()
    [False, True, False]
    """
    return operations.ge(input, other, out, threads, isa)


def where(
    condition: Kind,
    input: Array | float,
    other: Array | float,
    *,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Kind:
    """The element of `input` where `condition` holds, and that of `other` elsewhere.

    >>> samebits.where(np.array([True, False]), np.float32([1, 2]), 0).tolist()
    [1.0, 0.0]
    """
    return operations.where(condition, input, other, out, threads, isa)
