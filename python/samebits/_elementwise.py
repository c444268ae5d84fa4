"""Functions of each element alone. docs/orders.md gives the steps of each."""

from __future__ import annotations

from samebits._arrays import Kind
from samebits._native import operations

__all__ = ["exp", "log"]


def exp(input: Kind, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None) -> Kind:
    """e to the power of each element, within one unit in the last place, and without the C library.

    >>> samebits.exp(np.float32([0, -np.inf])).tolist()
    [1.0, 0.0]
    """
    return operations.exp(input, out, threads, isa)


def log(input: Kind, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None) -> Kind:
    """The natural logarithm of each element, within one unit in the last place, and without the C library.

    >>> samebits.log(np.float32([1, 0, -1])).tolist()
    [0.0, -inf, nan]
    """
    return operations.log(input, out, threads, isa)
