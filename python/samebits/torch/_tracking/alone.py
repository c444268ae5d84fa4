"""Gives a pass of one example the graph that a longer pass has, since autograd adds gradients in the graph's order."""

import math
from collections.abc import Sequence
from typing import Any

from torch import Tensor
from torch.overrides import TorchFunctionMode

from samebits.torch._tracking.call import needs_gradient
from samebits.torch._tracking.examples import Basis
from samebits.torch._tracking.tracker import Tracker


class CopiesAsInABatch(TorchFunctionMode):
    """`contiguous()` overlooks the stride of an axis of one cell, and returns before the dispatcher sees the call."""

    def __init__(self, tracker: Tracker) -> None:
        self._tracker = tracker

    def __torch_function__(self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        if func is not Tensor.contiguous or kwargs or result is not args[0] or not needs_gradient(result):
            return result
        examples = self._tracker.examples_of(result)
        if examples is None or examples.basis is Basis.LOST:
            return result
        is_dense = result.stride(examples.axis) == math.prod(result.shape[examples.axis + 1 :])
        return result if is_dense else result.clone()
