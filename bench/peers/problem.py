"""A problem as the harness sends it, and a way to solve it."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Call = Callable[[], Any]  # Returns the result, in the problem's shape and any layout.


def allocate(shape: list[int]) -> Floats:
    """On a cache line's edge, like the other contenders' memory."""
    size = math.prod(shape)
    memory = np.full(size + 16, np.nan, np.float32)
    start = -memory.ctypes.data % 64 // 4
    return memory[start : start + size].reshape(shape)


@dataclass(frozen=True)
class Problem:
    operation: str
    x: Floats
    weight: Floats
    dy: Floats
    output: Floats
    axes: list[int]
    kernel: int
    stride: int
    padding: int
    groups: int
    fused: bool
    transposed: list[bool]  # For each side of a product, whether its last two axes lie the other way round.

    @property
    def factors(self) -> list[Floats]:
        return [
            side.reshape(*side.shape[:-2], side.shape[-1], side.shape[-2]).swapaxes(-1, -2) if turned else side
            for side, turned in zip((self.x, self.weight), self.transposed, strict=True)
        ]

    @property
    def is_pooling(self) -> bool:
        return self.operation in ("max-pool", "avg-pool")

    @property
    def is_global_pooling(self) -> bool:
        return self.is_pooling and self.padding == 0 and self.x.shape[2:] == (self.kernel, self.kernel)

    @property
    def summed_axes(self) -> tuple[int, ...]:
        return (0, 2, 3) if self.operation == "bias-grad" else tuple(self.axes)
