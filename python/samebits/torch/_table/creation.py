"""Casts, ranges and random numbers."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

import samebits
from samebits.torch._chain import Chain
from samebits.torch._scope import thread, unseen
from samebits.torch._table.entries import always, first_is_dense, is_dense, ours
from samebits.torch._table.guards import refuse_draw_in_forward
from samebits.torch._table.passed import apart_from


def _castable(x: Any, dtype: torch.dtype) -> Any:
    """CPUs disagree on the integer for a NaN or a large float. Ours is an int64, which a narrower type wraps."""
    if not is_dense(x) or x.dtype is dtype:
        return x
    if x.dtype is torch.int64 and dtype is torch.float32:
        return samebits.to_float32(x)
    if not x.is_floating_point() or dtype.is_floating_point or dtype.is_complex or dtype is torch.bool:
        return x
    if x.dtype is not torch.float64:
        return samebits.to_int64(x.float())
    inside = x.nan_to_num(0).clamp(-(2.0**63), 2.0**63 - 1024).long()
    return torch.where(x >= 2.0**63, 2**63 - 1, inside)


@ours("copy_", takes=first_is_dense)
def copy_(target: Tensor, source: Any, non_blocking: bool = False) -> Tensor:
    with unseen():
        return target.copy_(apart_from(target, _castable(source, target.dtype)))


@ours("_to_copy", takes=first_is_dense)
def to_copy(x: Tensor, **options: Any) -> Any:
    with unseen():
        cast = _castable(x, options.get("dtype") or x.dtype)
        if cast is x:
            return torch.ops.aten._to_copy(x, **options)
        options.pop("non_blocking", None)
        return torch.empty_like(x, **options).copy_(cast)


def _is_for_floats(dtype: torch.dtype | None, options: dict[str, Any]) -> bool:
    return (dtype or torch.get_default_dtype()).is_floating_point and str(options.get("device") or "cpu") == "cpu"


@ours("arange", takes=always)
def arange(*bounds: float, dtype: torch.dtype | None = None, **options: Any) -> Any:
    """Each value is `start + step * i` in float64. PyTorch's depend on where its vectors and threads begin."""
    if (dtype is None and not any(isinstance(bound, float) for bound in bounds)) or not _is_for_floats(dtype, options):
        return NotImplemented
    start, end, step = (0, *bounds, 1) if len(bounds) == 1 else (*bounds, 1)[:3]
    with unseen():
        count = len(torch.arange(start, end, step, dtype=torch.float64))
        return (torch.arange(count).double() * step + start).to(dtype or torch.get_default_dtype())


@ours("linspace", takes=always)
def linspace(start: Any, end: Any, steps: int, *, dtype: torch.dtype | None = None, **options: Any) -> Any:
    """In float64, each half counted from its own end."""
    if (
        str(options.get("device") or "cpu") != "cpu"
        or complex in (type(start), type(end))
        or (dtype and dtype.is_complex)
    ):
        return NotImplemented
    if dtype and not dtype.is_floating_point:
        start, end = int(start), int(end)
    with unseen():
        places, step = torch.arange(steps).double(), (float(end) - float(start)) / max(steps - 1, 1)
        values = torch.where(2 * places < steps, places * step + float(start), float(end) - (steps - 1 - places) * step)
    return values.to(dtype or torch.get_default_dtype())


def _uniform(shape: torch.Size, generator: torch.Generator | None, low: float = 0, high: float = 1) -> Tensor:
    """The cells in row-major order, from our generator under a key that PyTorch's gives."""
    with unseen():
        if thread.draw is not None and generator is None:
            return thread.draw(shape, low, high)
        seed = int(torch.empty((), dtype=torch.int64, device="cpu").random_(generator=generator))
        return torch.from_numpy(samebits.random_uniform(shape, low, high, seed=seed))


def _gaussian(shape: torch.Size, generator: torch.Generator | None) -> Tensor:
    """Box and Muller's method."""
    radius = (-2 * (1 - _uniform(shape, generator)).log()).sqrt()
    return radius * (_uniform(shape, generator) * (2 * math.pi)).cos()


@ours("uniform")
def uniform(x: Tensor, low: float = 0, high: float = 1, *, generator: torch.Generator | None = None) -> Tensor:
    refuse_draw_in_forward("rand")
    return _uniform(x.shape, generator, low, high)


@ours("normal_")
def normal_(x: Tensor, mean: float = 0, std: float = 1, *, generator: torch.Generator | None = None) -> Tensor:
    refuse_draw_in_forward("randn")
    return _gaussian(x.shape, generator).mul_(std).add_(mean)


@ours("normal.Tensor_float", "normal.float_Tensor", "normal.Tensor_Tensor", takes=always)
def normal(mean: Any, std: Any = 1.0, *, generator: torch.Generator | None = None) -> Any:
    tensors = [each for each in (mean, std) if isinstance(each, Tensor)]
    if not all(is_dense(each) and each.dtype is torch.float32 for each in tensors):
        return NotImplemented
    refuse_draw_in_forward("normal")
    return _gaussian(torch.broadcast_shapes(*(each.shape for each in tensors)), generator) * std + mean


@ours("normal.float_float", takes=always)
def new_normal(
    mean: float, std: float, size: list[int], *, generator: Any = None, dtype: Any = None, **options: Any
) -> Tensor:
    return torch.empty(size, dtype=dtype, **options).normal_(mean, std, generator=generator)


@ours("exponential")
def exponential(x: Tensor, rate: float = 1, *, generator: torch.Generator | None = None) -> Tensor:
    refuse_draw_in_forward("exponential")
    return (-_uniform(x.shape, generator).clamp(min=2**-25)).log1p() / -rate


@ours("geometric")
def geometric(x: Tensor, chance: float, *, generator: torch.Generator | None = None) -> Tensor:
    if not 0 < chance < 1:
        raise ValueError(f"the probability is {chance}; it must be between 0 and 1")
    return (exponential(x, generator=generator) / -x.new_full((), -chance).log1p()).ceil()


@ours("log_normal")
def log_normal(x: Tensor, mean: float = 1, std: float = 2, *, generator: torch.Generator | None = None) -> Tensor:
    return normal_(x, mean, std, generator=generator).exp()


@ours("cauchy")
def cauchy(x: Tensor, median: float = 0, sigma: float = 1, *, generator: torch.Generator | None = None) -> Tensor:
    return (uniform(x, -0.5, 0.5, generator=generator) * math.pi).tan() * sigma + median


@ours("random_", takes=first_is_dense)
def random_(x: Tensor, *bounds: int | None, generator: torch.Generator | None = None) -> Tensor:
    """PyTorch's own integers, which are the same everywhere, in row-major order."""
    refuse_draw_in_forward("randint")
    with unseen():
        return x.new_empty(x.shape).random_(*bounds, generator=generator)


def _by_chance(shape: torch.Size, chance: Tensor | float, value: float, generator: torch.Generator | None) -> Tensor:
    """`value` or zero. The difference of two floats is above zero exactly where the first is the greater."""
    return Chain(_uniform(shape, generator)).sub_from(chance).keep().take(value).gate(None, 0).run(in_place=True)


def _bernoulli(x: Tensor, chance: Any, generator: torch.Generator | None) -> Any:
    refuse_draw_in_forward("bernoulli")
    if not (((chance >= 0) & (chance <= 1)).all() if isinstance(chance, Tensor) else 0 <= chance <= 1):
        raise ValueError(f"the probability is {chance}; it must be from 0 to 1")
    return _by_chance(x.shape, torch.as_tensor(chance, dtype=torch.float32), 1, generator).to(x.dtype)


def dropout_factors(shape: Sequence[int], rate: float) -> Tensor:
    """Zero where a cell is dropped, and elsewhere `1 / (1 - rate)`."""
    if not 0 <= rate <= 1:
        raise RuntimeError(f"the dropout probability is {rate}; it must be from 0 to 1")
    refuse_draw_in_forward("dropout")
    return _by_chance(torch.Size(shape), 1 - rate, 1 / (1 - rate) if rate < 1 else 0, None)


@ours("dropout", above_autograd=True)
def dropout(x: Tensor, rate: float, train: bool) -> Any:
    return x * dropout_factors(x.shape, rate) if train and rate != 0 else NotImplemented


@ours("dropout_", above_autograd=True)
def dropout_(x: Tensor, rate: float, train: bool) -> Any:
    return x.mul_(dropout_factors(x.shape, rate)) if train and rate != 0 else NotImplemented


@ours("native_dropout")
def native_dropout(x: Tensor, rate: float, train: bool | None) -> tuple[Tensor, Tensor]:
    factors = torch.ones_like(x) if train is False else dropout_factors(x.shape, rate)
    return x * factors, factors != 0


ours("native_dropout_backward")(lambda dy, kept, scale: dy * (kept * scale))


ours("bernoulli.default", takes=first_is_dense)(lambda x, *, generator=None: _bernoulli(x, x, generator))
ours("bernoulli_", "bernoulli.p", "bernoulli.Tensor", takes=first_is_dense)(
    lambda x, chance=0.5, *, generator=None: _bernoulli(x, chance, generator)
)


@ours("multinomial", takes=first_is_dense)
def multinomial(weights: Tensor, count: int, replacement: bool = False, *, generator: Any = None) -> Tensor:
    """Each draw is the greatest weight over an exponential time; with replacement, a point in the running sum."""
    refuse_draw_in_forward("multinomial")
    weights = weights.float()  # A weighted sampler's are float64.
    if not ((weights >= 0) & (weights < math.inf)).all() or not (weights > 0).any(-1).all():
        raise ValueError("the weights of multinomial must be finite and not negative, and each row's must not all be 0")
    if not replacement:
        return (weights / exponential(weights, generator=generator)).topk(count).indices
    totals = weights.cumsum(-1)
    points = _uniform(torch.Size((*weights.shape[:-1], count)), generator) * totals[..., -1:]
    return torch.searchsorted(totals, points, right=True).minimum(totals.argmax(-1, keepdim=True))
