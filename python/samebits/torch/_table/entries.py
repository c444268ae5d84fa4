"""How a family says which of PyTorch's operations it takes.

A function of the table has the arguments and defaults of the operation's schema. It returns NotImplemented for a call
that it leaves to PyTorch, which is then a hole unless it has one possible result. Its own calls of PyTorch are in the
mode too, so a composition is written as usual.
"""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import torch
from torch import Tensor

_Function = TypeVar("_Function", bound=Callable[..., Any])

#: A native operation's `out`, `threads` and `isa`.
USUAL = (None, None, None)


def is_dense(value: object) -> bool:
    return isinstance(value, Tensor) and value.is_cpu and value.layout is torch.strided and not value.is_nested


def first_is_float32(args: Sequence[Any]) -> bool:
    return is_dense(args[0]) and args[0].dtype is torch.float32


def first_is_dense(args: Sequence[Any]) -> bool:
    return is_dense(args[0]) and not args[0].is_quantized


def always(args: Sequence[Any]) -> bool:
    return True


@dataclass(frozen=True)
class Entry:
    run: Callable[..., Any]
    takes: Callable[[Sequence[Any]], bool] = first_is_float32
    #: Whether it stands before autograd, and so must give its result a gradient. Others leave that to PyTorch's rules.
    above_autograd: bool = False
    #: Takes the kernel that would be registered, and gives one that spares the commonest calls some Python.
    hurried: Callable[[Callable[..., Any]], Callable[..., Any]] = lambda kernel: kernel
    #: A quicker way for the form that works in place. It says whether it has done the work.
    run_in_place: Callable[..., bool] | None = None

    @property
    def has_dtype(self) -> bool:
        return "dtype" in inspect.signature(self.run).parameters


ENTRIES: list[tuple[str, Entry]] = []


def ours(*names: str, **options: Any) -> Callable[[_Function], _Function]:
    """Enters a function for these operations, such as "sum" or "sum.dim_IntList", and for their other forms."""

    def enter(function: _Function) -> _Function:
        ENTRIES.extend((name, Entry(function, **options)) for name in names)
        return function

    return enter
