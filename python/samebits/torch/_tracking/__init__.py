"""Follows the examples of a batch through a data-parallel step.

Each tensor of a forward pass either holds examples along one axis, or is shared by all of them, or has a fault that
makes it unfit for a loss. Where a shared tensor that needs a gradient meets examples, its gradient is taken from
autograd and added by the pair tree.
"""

from samebits.torch._tracking import layers, moves  # noqa: F401 - They fill the table of rules.
from samebits.torch._tracking.alone import CopiesAsInABatch
from samebits.torch._tracking.tracker import Tracker

__all__ = ["CopiesAsInABatch", "Tracker"]
