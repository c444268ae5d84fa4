"""The steps that the norms share, whether their statistics are those of a row, a group or a whole batch."""

from typing import Any

import torch
from torch import Tensor

from samebits.torch._chain import Chain


def by_channel(values: Any, x: Tensor) -> Any:
    """One value for each channel, or None, in a shape that broadcasts to `x`."""
    return None if values is None else values.view(-1, *[1] * (x.dim() - 2))


def normalised(x: Tensor, mean: Tensor, rstd: Tensor) -> Chain:
    return Chain(x).sub(mean).mul(rstd)


def input_gradient(standard: Chain, dy: Tensor, mean_dy: Tensor, mean_product: Tensor, scale: Tensor) -> Tensor:
    """`standard` is the normalised input, and `mean_product` the mean of its product with `dy`."""
    return standard.mul(mean_product).add(mean_dy).sub_from(dy).mul(scale).run()


def update_running(running: tuple[Any, Any], mean: Tensor, variance: Tensor, count: int, momentum: float) -> None:
    """The stored variance is the unbiased one. As in PyTorch, autograd is not told."""
    for stored, new in zip(running, (mean, variance * (count / max(count - 1, 1))), strict=True):
        if stored is not None:
            with torch.no_grad():
                stored.data.copy_(Chain(stored).mul(1 - momentum).keep().take(new).mul(momentum).add().run())
