"""Several elementwise steps in one pass over memory. Each is rounded as it would be by itself."""

from collections.abc import Callable
from typing import Any, TypeAlias

from torch import Tensor

from samebits._native import LINKS, run_chain

#: It must broadcast to the chain's input. None stands for the value that was kept.
Operand: TypeAlias = Tensor | float | None


def _link(name: str) -> Callable[..., "Chain"]:
    number = LINKS[name]

    def append(self: "Chain", operand: Operand = None, *parameters: float) -> "Chain":
        self.links.append((number, operand, *parameters))
        return self

    return append


class Chain:
    """`Chain(x).sub(mean).mul(scale).run()` is `(x - mean) * scale`. Autograd does not see it."""

    __slots__ = ("input", "links")

    def __init__(self, input: Tensor) -> None:
        self.input = input
        self.links: list[tuple[Any, ...]] = []

    add, sub, mul, div = map(_link, ("add", "sub", "mul", "div"))
    square, sigmoid, erf, exp = map(_link, ("square", "sigmoid", "erf", "exp"))
    sub_from = _link("sub_from")  #: The operand less the value.
    keep = _link("keep")  #: Sets the value aside.
    take = _link("take")  #: Goes on with the operand.
    gate = _link("gate")  #: `gate(y, threshold)` gives +0.0 where `y <= threshold`.

    def affine(self, weight: Tensor | None, bias: Tensor | None) -> "Chain":
        scaled = self if weight is None else self.mul(weight)
        return scaled if bias is None else scaled.add(bias)

    def run(self, in_place: object = None) -> Tensor:
        """In place, the input must be contiguous, and no operand may share its memory."""
        return run_chain(self.input, self.links, bool(in_place))
