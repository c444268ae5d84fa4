"""Reductions, running totals, softmax and sorting. Sums are grouped."""

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import torch
from torch import Tensor

from samebits import DEFAULT_GROUP
from samebits._native import operations
from samebits.torch._scope import unseen
from samebits.torch._table.entries import USUAL, first_is_dense, ours

Dims: TypeAlias = Sequence[int] | int | None


def _axes(x: Tensor, dim: Dims) -> Dims:
    """PyTorch takes no axes for all, and lets a tensor without any be reduced along axis 0."""
    return None if x.dim() == 0 or dim == [] else dim


def _typed(*names: str) -> Callable[[Callable[..., Any]], None]:
    """Enters a function of a float32 tensor, for operations that take the type to convert theirs to."""

    def enter(function: Callable[..., Any]) -> None:
        def run(x: Tensor, *args: Any, dtype: torch.dtype | None = None, **kwargs: Any) -> Any:
            if (dtype or x.dtype) is not torch.float32 or x.is_complex():
                return NotImplemented
            return function(x if x.dtype is torch.float32 else x.float(), *args, **kwargs)

        ours(*names, takes=first_is_dense)(run)

    return enter


def _along(x: Tensor, dim: int, native: Callable[..., Any]) -> Any:
    """A tensor without axes counts as a line of one element."""
    if x.dim() > 0:
        return native(x, dim, *USUAL)
    return native(x.view(1), dim, *USUAL).view(())


def total(x: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
    return operations.sum(x, _axes(x, dim), keepdim, "grouped", DEFAULT_GROUP, *USUAL)


def mean(x: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
    return operations.mean(x, _axes(x, dim), keepdim, DEFAULT_GROUP, *USUAL)


def norm(x: Tensor, ord: float | None = 2, dim: Dims = None, keepdim: bool = False) -> Tensor:
    return operations.vector_norm(x, _axes(x, dim), keepdim, 2 if ord is None else ord, *USUAL)


def _plain(name: str) -> Callable[..., Tensor]:
    native = getattr(operations, name)
    return lambda x, dim=None, keepdim=False: native(x, _axes(x, dim), keepdim, *USUAL)


amax, amin, argmax, argmin = map(_plain, ("amax", "amin", "argmax", "argmin"))

_typed("sum")(total)
_typed("mean")(mean)
_typed("prod")(_plain("prod"))
_typed("nansum")(lambda x, *args: total(torch.where(x != x, 0.0, x), *args))
_typed("linalg_vector_norm", "norm.Scalar", "norm.ScalarOpt_dim", "norm.ScalarOpt_dtype", "norm.ScalarOpt_dim_dtype")(
    norm
)
_typed("cumsum")(lambda x, dim: _along(x, dim, operations.cumsum))
_typed("cumprod")(lambda x, dim: _along(x, dim, operations.cumprod))
ours("amax", "max.default")(amax)
ours("amin", "min.default")(amin)
ours("argmax")(argmax)
ours("argmin")(argmin)
ours("max.dim")(lambda *args: (amax(*args), argmax(*args)))
ours("min.dim")(lambda *args: (amin(*args), argmin(*args)))
ours("aminmax")(lambda x, **kwargs: (amin(x, **kwargs), amax(x, **kwargs)))
ours("trace")(lambda x: total(x.diagonal()))
ours("_softmax")(lambda x, dim, widen: _along(x, dim, operations.softmax))
ours("_log_softmax")(lambda x, dim, widen: _along(x, dim, operations.log_softmax))


@ours("var.correction")
def var(x: Tensor, dim: Dims = None, *, correction: float | None = None, keepdim: bool = False) -> Tensor:
    return operations.var(x, _axes(x, dim), keepdim, 1 if correction is None else correction, *USUAL)


@ours("var_mean.correction")
def var_mean(x: Tensor, dim: Dims = None, *, correction: Any = None, keepdim: bool = False) -> tuple[Tensor, Tensor]:
    return var(x, dim, correction=correction, keepdim=keepdim), mean(x, dim, keepdim)


@ours("std_mean.correction")
def std_mean(*args: Any, **kwargs: Any) -> tuple[Tensor, Tensor]:
    variance, average = var_mean(*args, **kwargs)
    return variance.sqrt(), average


ours("std.correction")(lambda *args, **kwargs: var(*args, **kwargs).sqrt())


@ours("logsumexp")
def logsumexp(x: Tensor, dim: Dims, keepdim: bool = False) -> Tensor:
    if x.numel() == 0:
        return total(x, dim, keepdim).log()
    shift = amax(x, dim, True)
    shift = torch.where(shift.abs() == math.inf, 0.0, shift)
    logarithm = total((x - shift).exp(), dim, keepdim).log()
    return logarithm + shift.view(logarithm.shape)


@ours("sort", takes=first_is_dense)
def sort(x: Tensor, dim: int = -1, descending: bool = False, *, stable: bool | None = None) -> tuple[Tensor, Tensor]:
    """Of any type, since the order of ties is otherwise open."""
    if x.dtype is torch.float32 and x.dim() > 0:
        return operations.sort(x, dim, descending, *USUAL)
    with unseen():
        return torch.sort(x, dim=dim, descending=descending, stable=True)


@ours("topk", takes=first_is_dense)
def topk(x: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> tuple[Tensor, ...]:
    if x.dtype is torch.float32 and x.dim() > 0:
        return operations.topk(x, k, dim, largest, *USUAL)
    return tuple(part.narrow(dim, 0, k).clone() if x.dim() > 0 else part for part in sort(x, dim, largest))


@ours("kthvalue", takes=first_is_dense)
def kthvalue(x: Tensor, k: int, dim: int = -1, keepdim: bool = False) -> tuple[Tensor, ...]:
    parts = (part.narrow(dim, k - 1, 1) if x.dim() > 0 else part for part in topk(x, k, dim, largest=False))
    return tuple((part if keepdim else part.squeeze(dim)).clone() for part in parts)
