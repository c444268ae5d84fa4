"""The losses. Each is a value for every cell or example, and then a grouped sum and, for a mean, one division."""

from collections.abc import Callable
from typing import Any, cast

import torch
from torch import Tensor
from torch.nn import functional

from samebits.torch._norms import by_channel
from samebits.torch._table.entries import ours

NONE, MEAN = 0, 1  # PyTorch's numbers for the reductions. The third is the sum.


def _reduced(losses: Tensor, reduction: int, count: Any = None) -> Tensor:
    if reduction == NONE:
        return losses
    return losses.sum() / (losses.numel() if count is None else count) if reduction == MEAN else losses.sum()


def _shared_out(dy: Tensor, slopes: Tensor, reduction: int) -> Tensor:
    return slopes * (dy / slopes.numel() if reduction == MEAN else dy)


def _weighted(values: Tensor, weight: Tensor | None) -> Tensor:
    return values if weight is None else values * weight


def _pairwise(name: str, loss: Callable[..., Tensor], slope: Callable[..., Tensor]) -> None:
    """Both functions take the input, the target and the loss's own settings."""
    ours(name)(lambda x, target, reduction=MEAN, *own: _reduced(loss(x, target, *own), reduction))
    ours(f"{name}_backward")(lambda dy, x, target, reduction, *own: _shared_out(dy, slope(x, target, *own), reduction))


def _huber(x: Tensor, target: Tensor, delta: float = 1.0) -> Tensor:
    gap = (x - target).abs()
    return torch.where(gap < delta, gap * gap * 0.5, (gap - 0.5 * delta) * delta)


def _smooth_l1(x: Tensor, target: Tensor, beta: float = 1.0) -> Tensor:
    gap = (x - target).abs()
    return torch.where(gap < beta, gap * gap * 0.5 / beta, gap - 0.5 * beta)


def _smooth_l1_slope(x: Tensor, target: Tensor, beta: float) -> Tensor:
    return ((x - target) / beta).clamp(-1, 1) if beta else (x - target).sign()


_pairwise("mse_loss", lambda x, target: (x - target).square(), lambda x, target: (x - target) * 2)
_pairwise("huber_loss", _huber, lambda x, target, delta: (x - target).clamp(-delta, delta))
_pairwise("smooth_l1_loss", _smooth_l1, _smooth_l1_slope)
_pairwise(
    "soft_margin_loss",
    lambda x, target: -functional.logsigmoid(x * target),
    lambda x, target: -target * (-x * target).sigmoid(),
)


@ours("binary_cross_entropy")
def binary_cross_entropy(x: Tensor, target: Tensor, weight: Tensor | None = None, reduction: int = MEAN) -> Tensor:
    for name, values in (("input", x), ("target", target)):
        if not (inside := (values >= 0) & (values <= 1)).all():
            raise RuntimeError(f"{name} holds {values[~inside][0]}; all its elements must be between 0 and 1")
    losses = (target - 1) * (-x).log1p().clamp(min=-100) - target * x.log().clamp(min=-100)
    return _reduced(_weighted(losses, weight), reduction)


@ours("binary_cross_entropy_backward")
def binary_cross_entropy_gradient(
    dy: Tensor, x: Tensor, target: Tensor, weight: Any = None, reduction: int = MEAN
) -> Tensor:
    return _shared_out(dy, _weighted((x - target) / ((1 - x) * x).clamp(min=1e-12), weight), reduction)


@ours("binary_cross_entropy_with_logits")
def with_logits(
    x: Tensor, target: Tensor, weight: Any = None, of_positives: Any = None, reduction: int = MEAN
) -> Tensor:
    """Both terms are positive, so nothing cancels where the answer is sure and right."""
    hits, misses = _weighted(target, of_positives) * functional.logsigmoid(x), (target - 1) * functional.logsigmoid(-x)
    return _reduced(_weighted(misses - hits, weight), reduction)


def _picked(x: Tensor, target: Tensor, weight: Tensor | None, ignored: int) -> tuple[Tensor, Tensor, Tensor]:
    """Each example's negative log-likelihood, whether it counts, and its weight in a mean."""
    axis = min(x.dim() - 1, 1)
    if x.dim() == 1 and target.shape == (1,):
        target = target[0]
    if x.dim() == 0 or target.shape != x.shape[:axis] + x.shape[axis + 1 :]:
        raise ValueError(
            f"target has shape {list(target.shape)}; it must be the input's, {list(x.shape)}, without the classes"
        )
    if target.dtype not in (torch.int64, torch.uint8):
        raise RuntimeError(f"target has dtype {target.dtype}; labels must be int64")
    counts = target != ignored
    labels = torch.where(counts, target, 0).long()
    if (outside := (labels < 0) | (labels >= x.shape[axis])).any():
        raise IndexError(f"Target {labels[outside][0]} is out of bounds; there are {x.shape[axis]} classes")
    losses = -x.gather(axis, labels.unsqueeze(axis)).squeeze(axis)
    if weight is None:
        return torch.where(counts, losses, 0.0), counts, counts
    shares = torch.where(counts, functional.embedding(labels, weight.unsqueeze(1)).squeeze(-1), 0.0)
    return torch.where(counts, losses * shares, 0.0), counts, shares


def _by_class(weight: Tensor | None, x: Tensor) -> Tensor | None:
    classes = x.shape[min(x.dim() - 1, 1)]
    if weight is not None and weight.shape != (classes,):
        raise RuntimeError(
            f"weight has shape {list(weight.shape)}; it must have one value for each of {classes} classes"
        )
    return cast(Tensor | None, by_channel(weight, x))


@ours("nll_loss_nd", "nll_loss", "nll_loss2d", above_autograd=True)
def nll_loss(x: Tensor, target: Tensor, weight: Any = None, reduction: int = MEAN, ignored: int = -100) -> Tensor:
    _by_class(weight, x)
    losses, _, shares = _picked(x, target, weight, ignored)
    return _reduced(losses, reduction, shares.sum() if reduction == MEAN else None)


@ours("cross_entropy_loss", above_autograd=True)
def cross_entropy(
    x: Tensor, target: Tensor, weight: Any = None, reduction: int = MEAN, ignored: int = -100, smoothing: float = 0.0
) -> Tensor:
    if not 0 <= smoothing <= 1:
        raise RuntimeError(f"label_smoothing is {smoothing}; it must be between 0 and 1")
    axis = min(x.dim() - 1, 1)
    logarithms, classes, by_class = x.log_softmax(axis), x.shape[axis], _by_class(weight, x)
    if target.shape == x.shape and target.is_floating_point():
        soft = target * (1 - smoothing) + smoothing / classes if smoothing else target
        return _reduced(-_weighted(logarithms * soft, by_class).sum(axis), reduction)
    losses, counts, shares = _picked(logarithms, target, weight, ignored)
    if smoothing:
        even = torch.where(counts, -_weighted(logarithms, by_class).sum(axis), 0.0)
        losses = losses * (1 - smoothing) + even * (smoothing / classes)
    return _reduced(losses, reduction, shares.sum() if reduction == MEAN else None)
