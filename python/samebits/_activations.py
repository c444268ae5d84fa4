"""The activations besides `relu` and `tanh`. docs/functions.md gives their steps."""

from __future__ import annotations

from typing import Literal

from samebits._arrays import Kind
from samebits._native import operations

__all__ = ["clamp", "elu", "gelu", "hardsigmoid", "hardswish", "leaky_relu", "sigmoid", "silu", "softplus"]


def sigmoid(input: Kind, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None) -> Kind:
    """1 / (1 + e^-x) for each element.

    >>> samebits.sigmoid(np.float32([0, 30])).tolist()
    [0.5, 1.0]
    """
    return operations.sigmoid(input, out, threads, isa)


def silu(input: Kind, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None) -> Kind:
    """Each element times its sigmoid.

    >>> samebits.silu(np.float32([0, 30])).tolist()
    [0.0, 30.0]
    """
    return operations.silu(input, out, threads, isa)


def hardsigmoid(input: Kind, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None) -> Kind:
    """x + 3, held between 0 and 6, over 6.

    >>> samebits.hardsigmoid(np.float32([0, 3])).tolist()
    [0.5, 1.0]
    """
    return operations.hardsigmoid(input, out, threads, isa)


def hardswish(input: Kind, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None) -> Kind:
    """Each element times x + 3 held between 0 and 6, over 6.

    >>> samebits.hardswish(np.float32([1.5, 4])).tolist()
    [1.125, 4.0]
    """
    return operations.hardswish(input, out, threads, isa)


def gelu(
    input: Kind,
    approximate: Literal["none", "tanh"] = "none",
    *,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Kind:
    """The Gaussian error linear unit of each element, accurate far into its tail.

    >>> f"{samebits.gelu(np.float32([-10]))[0]:.4e}"
    '-7.6199e-23'
    """
    return operations.gelu(input, approximate, out, threads, isa)


def softplus(
    input: Kind,
    beta: float = 1.0,
    threshold: float = 20.0,
    *,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Kind:
    """`log(1 + exp(beta * x)) / beta`, or `x` where `beta * x` is above `threshold`.

    >>> samebits.softplus(np.float32([-200, 21])).tolist()
    [0.0, 21.0]
    """
    return operations.softplus(input, beta, threshold, out, threads, isa)


def leaky_relu(
    input: Kind,
    negative_slope: float = 0.01,
    *,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Kind:
    """Each element, times `negative_slope` unless it is above zero.

    >>> samebits.leaky_relu(np.float32([-2, 2]), 0.5).tolist()
    [-1.0, 2.0]
    """
    return operations.leaky_relu(input, negative_slope, out, threads, isa)


def elu(
    input: Kind, alpha: float = 1.0, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None
) -> Kind:
    """Each element that is above zero, and `alpha * expm1(x)` for the others.

    >>> samebits.elu(np.float32([-99, 2])).tolist()
    [-1.0, 2.0]
    """
    return operations.elu(input, alpha, out, threads, isa)


def clamp(
    input: Kind,
    min: float | None = None,
    max: float | None = None,
    *,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Kind:
    """Each element, raised to `min` if it is below, and then lowered to `max` if it is above.

    >>> samebits.clamp(np.float32([-1, -0.0, 7]), 0, 6).tolist()
    [0.0, -0.0, 6.0]
    """
    return operations.clamp(input, min, max, out, threads, isa)
