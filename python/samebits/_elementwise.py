"""Functions of each element alone. docs/functions.md gives the steps and the error of each."""

from __future__ import annotations

from samebits._arrays import Kind
from samebits._native import operations

__all__ = [
    "abs",
    "ceil",
    "cos",
    "erf",
    "erfc",
    "erfinv",
    "exp",
    "exp2",
    "expm1",
    "floor",
    "log",
    "log1p",
    "log2",
    "log10",
    "neg",
    "reciprocal",
    "relu",
    "round",
    "rsqrt",
    "sign",
    "sin",
    "sqrt",
    "tan",
    "tanh",
    "to_float32",
    "to_int64",
    "trunc",
]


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


def abs(input: Kind, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None) -> Kind:
    """The magnitude of each element.

    >>> samebits.abs(np.float32([-2, 3])).tolist()
    [2.0, 3.0]
    """
    return operations.abs(input, out, threads, isa)


def neg(input: Kind, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None) -> Kind:
    """Each element with the other sign.

    >>> samebits.neg(np.float32([-2, 3])).tolist()
    [2.0, -3.0]
    """
    return operations.neg(input, out, threads, isa)


def sign(input: Kind, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None) -> Kind:
    """1 for each element above zero, -1 for each below, and otherwise +0.0.

    >>> samebits.sign(np.float32([-2, 0])).tolist()
    [-1.0, 0.0]
    """
    return operations.sign(input, out, threads, isa)


def floor(input: Kind, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None) -> Kind:
    """Each element rounded down to a whole number.

    >>> samebits.floor(np.float32([-1.5, 1.5])).tolist()
    [-2.0, 1.0]
    """
    return operations.floor(input, out, threads, isa)


def ceil(input: Kind, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None) -> Kind:
    """Each element rounded up to a whole number.

    >>> samebits.ceil(np.float32([-1.5, 1.5])).tolist()
    [-1.0, 2.0]
    """
    return operations.ceil(input, out, threads, isa)


def round(input: Kind, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None) -> Kind:
    """Each element rounded to the nearest whole number, with a half going to the even one.

    >>> samebits.round(np.float32([1.5, 2.5])).tolist()
    [2.0, 2.0]
    """
    return operations.round(input, out, threads, isa)


def trunc(input: Kind, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None) -> Kind:
    """Each element rounded toward zero to a whole number.

    >>> samebits.trunc(np.float32([-1.5, 1.5])).tolist()
    [-1.0, 1.0]
    """
    return operations.trunc(input, out, threads, isa)


def sqrt(input: Kind, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None) -> Kind:
    """The square root of each element.

    >>> samebits.sqrt(np.float32([4, 9])).tolist()
    [2.0, 3.0]
    """
    return operations.sqrt(input, out, threads, isa)


def rsqrt(input: Kind, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None) -> Kind:
    """One over the square root of each element, in two rounded steps.

    >>> samebits.rsqrt(np.float32([4, 16])).tolist()
    [0.5, 0.25]
    """
    return operations.rsqrt(input, out, threads, isa)


def reciprocal(input: Kind, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None) -> Kind:
    """One over each element.

    >>> samebits.reciprocal(np.float32([2, -4])).tolist()
    [0.5, -0.25]
    """
    return operations.reciprocal(input, out, threads, isa)


def exp2(input: Kind, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None) -> Kind:
    """2 to the power of each element.

    >>> samebits.exp2(np.float32([3, -1])).tolist()
    [8.0, 0.5]
    """
    return operations.exp2(input, out, threads, isa)


def expm1(input: Kind, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None) -> Kind:
    """e to the power of each element, less 1.

    >>> samebits.expm1(np.float32([0, -100])).tolist()
    [0.0, -1.0]
    """
    return operations.expm1(input, out, threads, isa)


def log2(input: Kind, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None) -> Kind:
    """The logarithm of each element to base 2.

    >>> samebits.log2(np.float32([8, 0.5])).tolist()
    [3.0, -1.0]
    """
    return operations.log2(input, out, threads, isa)


def log10(input: Kind, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None) -> Kind:
    """The logarithm of each element to base 10.

    >>> samebits.log10(np.float32([1, 1000])).tolist()
    [0.0, 3.0]
    """
    return operations.log10(input, out, threads, isa)


def log1p(input: Kind, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None) -> Kind:
    """The natural logarithm of 1 plus each element.

    >>> samebits.log1p(np.float32([0, -1])).tolist()
    [0.0, -inf]
    """
    return operations.log1p(input, out, threads, isa)


def sin(input: Kind, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None) -> Kind:
    """The sine of each element.

    >>> samebits.sin(np.float32([0])).tolist()
    [0.0]
    """
    return operations.sin(input, out, threads, isa)


def cos(input: Kind, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None) -> Kind:
    """The cosine of each element.

    >>> samebits.cos(np.float32([0])).tolist()
    [1.0]
    """
    return operations.cos(input, out, threads, isa)


def tan(input: Kind, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None) -> Kind:
    """The tangent of each element.

    >>> samebits.tan(np.float32([0])).tolist()
    [0.0]
    """
    return operations.tan(input, out, threads, isa)


def tanh(input: Kind, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None) -> Kind:
    """The hyperbolic tangent of each element.

    >>> samebits.tanh(np.float32([0, 20])).tolist()
    [0.0, 1.0]
    """
    return operations.tanh(input, out, threads, isa)


def erf(input: Kind, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None) -> Kind:
    """The error function of each element.

    >>> samebits.erf(np.float32([0, 9])).tolist()
    [0.0, 1.0]
    """
    return operations.erf(input, out, threads, isa)


def erfc(input: Kind, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None) -> Kind:
    """1 less the error function of each element.

    >>> samebits.erfc(np.float32([0, -9])).tolist()
    [1.0, 2.0]
    """
    return operations.erfc(input, out, threads, isa)


def erfinv(input: Kind, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None) -> Kind:
    """The inverse error function of each element.

    >>> samebits.erfinv(np.float32([0, 1])).tolist()
    [0.0, inf]
    """
    return operations.erfinv(input, out, threads, isa)


def to_int64(input: Kind, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None) -> Kind:
    """Each element rounded toward zero. Past the range of int64 it gives the nearer end, and a NaN gives 0.

    >>> samebits.to_int64(np.float32([-1.9, np.nan])).tolist()
    [-1, 0]
    """
    return operations.to_int64(input, out, threads, isa)


def to_float32(input: Kind, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None) -> Kind:
    """The float32 nearest to each int64.

    >>> samebits.to_float32(np.int64([2**24 + 1])).tolist()
    [16777216.0]
    """
    return operations.to_float32(input, out, threads, isa)
