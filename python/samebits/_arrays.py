"""What the extension asks of Python: the unusual arrays, and the errors for those it cannot take."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Sequence
from contextvars import ContextVar
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from torch import Tensor

Array: TypeAlias = "NDArray[Any] | Tensor"
#: A result is of the kind of the first array that was given.
Kind = TypeVar("Kind", NDArray[Any], "Tensor")
Ints: TypeAlias = int | Sequence[int]

_FORKED_WITHOUT_EXEC = 0x40  # Linux's PF_FORKNOEXEC.

#: True in the forward pass of a training step.
refuses_cut_gradients = ContextVar("refuses_cut_gradients", default=False)


def torch_if_tensor(value: object) -> ModuleType | None:
    """PyTorch, if `value` is one of its tensors. It is never imported here."""
    torch = sys.modules.get("torch")
    return torch if isinstance(value, getattr(torch, "Tensor", ())) else None


def is_forked_child() -> bool:
    """Whether this process is a fork, which may have happened before samebits was imported."""
    try:
        flags = Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[6]
    except OSError:
        return False
    return bool(int(flags) & _FORKED_WITHOUT_EXEC)


def report_cut_gradient(operation: str, argument: str) -> None:
    message = (
        f"samebits.{operation} has no gradient, but its {argument} needs one, so nothing before it would train. "
        "Use PyTorch's function in the mode or the one in samebits.torch, or call .detach() on the tensor"
    )
    if refuses_cut_gradients.get():
        raise ValueError(message)
    warnings.warn(message, stacklevel=3)


def empty_tensor(shape: tuple[int, ...], dtype: str) -> Tensor:
    import torch

    return torch.empty(shape, dtype=getattr(torch, dtype), device="cpu")


def as_numpy(name: str, value: Any, dtype: str, for_writing: bool) -> NDArray[Any]:
    """`value` as a plain NumPy array that shares its memory, or a TypeError that says what to do."""
    torch = torch_if_tensor(value)
    if torch is not None:
        with torch._C.DisableTorchFunction():
            return _tensor_as_numpy(torch, name, value, dtype, for_writing)
    if not isinstance(value, np.ndarray | np.generic):
        raise TypeError(
            f"{name} is of type {type(value).__name__}; it must be a NumPy array or a PyTorch tensor. "
            f"Convert it with numpy.asarray({name}, dtype=numpy.{dtype})"
        )
    if isinstance(value, np.ma.MaskedArray):
        raise TypeError(f"{name} is a masked array, and its mask would be ignored. Pass {name}.filled(value)")
    if value.dtype != np.dtype(dtype):
        raise TypeError(
            f"{name} has dtype {value.dtype}; it must be {dtype}. Convert it with {name}.astype(numpy.{dtype})"
        )
    if for_writing and isinstance(value, np.generic):
        raise TypeError(f"{name} is a NumPy scalar, which cannot be written. Pass numpy.empty((), numpy.{dtype})")
    return np.asarray(value).view(dtype)


def _tensor_as_numpy(torch: ModuleType, name: str, tensor: Tensor, dtype: str, for_writing: bool) -> NDArray[Any]:
    if tensor.device.type != "cpu":
        raise TypeError(f"{name} is on device {tensor.device}; it must be on the CPU. Move it with {name}.cpu()")
    if tensor.dtype != getattr(torch, dtype):
        raise TypeError(
            f"{name} has dtype {tensor.dtype}; it must be {dtype}. Convert it with {name}.to(torch.{dtype})"
        )
    if torch._C._functorch.is_functorch_wrapped_tensor(tensor) or torch._is_functional_tensor(tensor):
        raise TypeError(f"{name} belongs to a torch.func transform and has no values. Call samebits outside it")
    if tensor.is_nested:
        raise TypeError(f"{name} is a nested tensor; it must be dense. Pass each of {name}.unbind()")
    if tensor.layout != torch.strided:
        raise TypeError(f"{name} has layout {tensor.layout}; it must be dense. Convert it with {name}.to_dense()")
    if for_writing and tensor.is_neg():
        raise TypeError(f"{name} is a negated view, which cannot be written. Pass {name}.resolve_neg()")
    if tensor._is_zerotensor():  # Autograd makes these zeros, which have no memory.
        tensor = tensor.clone()
    _require_storage(name, tensor)
    return tensor.detach().resolve_neg().numpy()


def _require_storage(name: str, tensor: Tensor) -> None:
    """A storage can be shrunk under its tensors, as sharded training does to free a parameter."""
    last = sum((extent - 1) * stride for extent, stride in zip(tensor.shape, tensor.stride(), strict=True))
    needed, stored = (tensor.storage_offset() + last + 1) * tensor.element_size(), tensor.untyped_storage().nbytes()
    if tensor.numel() > 0 and stored < needed:
        raise ValueError(f"{name} has a storage of {stored} bytes; its shape {list(tensor.shape)} needs {needed}")
