"""Where a tensor holds the examples of a forward pass."""

import enum
import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor


class Basis(enum.IntEnum):
    """How that is known. A result has the highest basis among its operands."""

    GUESSED = 0  #: The tensor came from outside, and its first axis is as long as the pass.
    SURE = 1
    LOST = 2  #: The pass has one example, which a reshape has left no axis of its own. It can be mixed with none.


class Examples(NamedTuple):
    """In a pass of `count` examples, place `i` of the axis belongs to example `i // inner % count`."""

    axis: int
    inner: int = 1
    basis: Basis = Basis.SURE

    def on(self, axis: int) -> "Examples":
        return self._replace(axis=axis)

    def reshaped(self, count: int, old: Sequence[int], new: Sequence[int]) -> "Examples | None":
        """None if the examples are then spread over several axes."""
        if self.basis is Basis.LOST or old[: self.axis + 1] == new[: self.axis + 1]:
            return self
        period = self.inner * math.prod(old[self.axis + 1 :])
        fitting = [
            Examples(axis, period // after, self.basis)
            for axis in range(len(new))
            if (after := math.prod(new[axis + 1 :]))
            and period % after == 0
            and after * new[axis] % (period * count or 1) == 0
        ]
        if count == 1 and (self.axis > 0 or [each.axis for each in fitting] != [0]):
            return ANYWHERE
        return fitting[0] if fitting else None

    def apart(self, count: int, tensor: Tensor) -> Tensor:
        """The tensor with a new first axis for the examples. Each keeps its cells in their order."""
        if count == 1:
            return tensor.unsqueeze(0)
        axis, outer = self.axis, tensor.shape[self.axis] // (count * self.inner)
        return (
            torch.unflatten(tensor, axis, (outer, count, self.inner)).movedim(axis + 1, 0).flatten(axis + 1, axis + 2)
        )

    def together(self, parts: Tensor) -> Tensor:
        """The inverse of `apart`."""
        if len(parts) == 1:
            return parts[0]
        axis = self.axis
        return torch.unflatten(parts, axis + 1, (-1, self.inner)).movedim(0, axis + 1).flatten(axis, axis + 2)

    def shape_of_one(self, count: int, shape: Sequence[int]) -> list[int]:
        return [extent // count if axis == self.axis else extent for axis, extent in enumerate(shape)]


ANYWHERE = Examples(0, 1, Basis.LOST)
