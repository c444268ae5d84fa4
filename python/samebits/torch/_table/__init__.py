"""The table that leads from PyTorch's operations to ours. Each module here adds a family to `ENTRIES`."""

from samebits.torch._table import (  # noqa: F401
    attention,
    creation,
    elementwise,
    elementwise_gradients,
    gathering_gradients,
    guards,
    indexing,
    layer_gradients,
    layers,
    losses,
    passed,
    recurrent,
    reductions,
)
from samebits.torch._table.entries import ENTRIES, Entry

__all__ = ["ENTRIES", "Entry", "passed"]
