"""Operations that are passed on, but not everywhere."""

import dis
import inspect
import sys
import traceback
from collections.abc import Sequence
from types import FrameType
from typing import Any

import torch
from torch import Tensor

from samebits.torch._holes import owner_of
from samebits.torch._scope import current, decomposed, unseen
from samebits.torch._table.entries import always, ours

_AUTOGRAD = torch._C.DispatchKey.AutogradFunctionality
_is_excluded, _is_inference = torch._C._dispatch_tls_is_dispatch_key_excluded, torch.is_inference_mode_enabled
_IN_BETWEEN = ("torch._ops", "samebits.torch._tracking.")
_LAYOUT_ADVICE = "its result depends on the layout; use it within a contiguous tensor"


def _in_converted_forward() -> bool:
    """There a result must follow from the inputs alone, and all arithmetic must stay in sight."""
    if current().settings.model is None:
        return False
    return any(
        frame.f_code.co_name == "forward" and isinstance(owner_of(frame), torch.nn.Module)
        for frame, _ in traceback.walk_stack(inspect.currentframe())
    )


def _caller() -> FrameType:
    """The Python code whose call came to the function that asks."""
    frame = sys._getframe(3)
    while frame.f_globals.get("__name__", "").startswith(_IN_BETWEEN) and frame.f_back is not None:
        frame = frame.f_back
    return frame


def refuse_draw_in_forward(name: str) -> None:
    if not current().trains and _in_converted_forward():
        current().report(name, "it draws random numbers; for dropout, call .eval(), or train in the mode")


def _refuse_read_in_forward(name: str, tensor: Tensor, caller: FrameType, spellings: set[tuple[str, str]]) -> Any:
    """PyTorch reads some arguments in the same way, and only the calling code tells the two apart."""
    if (
        tensor.is_floating_point()
        and _in_converted_forward()
        and not caller.f_globals.get("__name__", "").startswith("samebits.")
    ):
        loads = {
            (step.opname.replace("METHOD", "ATTR"), step.argval)
            for step in dis.get_instructions(caller.f_code)
            if isinstance(step.argval, str)
        }
        if loads & spellings:
            current().report(name, "arithmetic on the values that it takes out is not seen")
    return NotImplemented


@ours("resolve_conj", takes=always, above_autograd=True)
def before_numpy(tensor: Tensor) -> Any:
    name = "tolist" if "tolist" in _caller().f_code.co_names else "numpy"
    return _refuse_read_in_forward(name, tensor, _caller(), {("LOAD_ATTR", name)})


@ours("item", takes=always, above_autograd=True)
def item(tensor: Tensor) -> Any:
    return _refuse_read_in_forward("item", tensor, _caller(), {("LOAD_ATTR", "item"), ("LOAD_GLOBAL", "float")})


@ours("is_nonzero", takes=always, above_autograd=True)
def is_nonzero(tensor: Tensor) -> bool:
    with decomposed():
        return tensor.is_nonzero()


def _stays_inside(tensor: Tensor, size: Sequence[int], stride: Sequence[int], offset: int | None) -> bool:
    first = 0 if offset is None else offset - int(tensor.storage_offset())
    last = first + sum((extent - 1) * step for extent, step in zip(size, stride, strict=True))
    return tensor.is_contiguous() and (0 in size or (first >= 0 and last < tensor.numel()))


def as_strided(tensor: Tensor, size: Sequence[int], stride: Sequence[int], offset: int | None = None) -> Tensor:
    """PyTorch makes most views with this, from below autograd. Only the user's own calls can depend on the layout."""
    if _is_excluded(_AUTOGRAD):
        is_users = _is_inference() and "as_strided" in sys._getframe(1).f_code.co_names
    else:
        is_users = torch._C._current_graph_task_id() < 0
    if is_users and not _stays_inside(tensor, size, stride, offset):
        current().report("as_strided", _LAYOUT_ADVICE)
    with unseen():
        return tensor.as_strided(size, stride, offset)


ours("as_strided.default", above_autograd=True, hurried=lambda _: as_strided)(as_strided)


@ours("cat.default", takes=always)
def cat(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    """It only moves, but would come here with a view and a copy of each piece."""
    with unseen():
        return torch.cat(list(tensors), dim)


@ours("as_strided_", takes=always)
def as_strided_(tensor: Tensor, size: Sequence[int], stride: Sequence[int], offset: int | None = None) -> Tensor:
    if "as_strided_" in _caller().f_code.co_names and not _stays_inside(tensor, size, stride, offset):
        current().report("as_strided", _LAYOUT_ADVICE)
    with unseen():
        return tensor.as_strided_(size, stride, offset)
