"""Functions of each element alone. docs/orders.md gives the steps of each."""

from __future__ import annotations

from samebits._arrays import Kind
from samebits._native import operations

__all__ = ["exp", "log", "relu"]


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


def relu(input: Kind, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None) -> Kind:
    """+0.0 for each element below zero, and otherwise the element itself, on every CPU and at every length.

    >>> samebits.relu(np.float32([-1, -0.0, 2, np.nan])).tolist()
    [0.0, -0.0, 2.0, nan]
    """
    return operations.relu(input, out, threads, isa)
