"""Holes: operations that are not ours, and have more than one possible result."""

import functools
import inspect
import os
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import FrameType
from typing import Any, NamedTuple, TypeAlias

import torch
from torch import nn

#: An operation by name or function, or every operation inside a module, by its name in the model or by its class.
Allowance: TypeAlias = str | Callable[..., Any]

_TORCH_DIRECTORY, _OUR_DIRECTORY = (os.path.dirname(file) + os.sep for file in (torch.__file__, __file__))
_FUNCTION_FILES = tuple(_TORCH_DIRECTORY + file for file in ("functional.py", "nn/functional.py", "nn/init.py"))
_OPERATORS = {"truediv": "div", "float": "item", "get": "getattr"} | {
    side + name: name.removeprefix("true") for side in "ir" for name in ("add", "sub", "mul", "div", "truediv", "pow")
}


class Hole(NamedTuple):
    """An operation whose bits may depend on the machine, the threads or the batch."""

    operation: str  #: Its name, as `allow` takes it.
    module: str  #: The name in the model of the innermost module that ran it; empty for the model itself.
    module_class: str
    source: str  #: The file and line of the call, if it is in the model's own code.
    advice: str

    def __str__(self) -> str:
        place = f" in {self.module or 'the model'} ({self.module_class})" if self.module_class else ""
        return self.operation + place + (self.source and f" at {self.source}") + (self.advice and f": {self.advice}")


class HoleError(ValueError):
    """Some operations are not ours, and have more than one possible result. `holes` lists each place."""

    def __init__(self, holes: Iterable[Hole]) -> None:
        self.holes = list(holes)
        super().__init__(self.holes)

    def __str__(self) -> str:
        places: dict[str, list[Hole]] = {}
        for hole in self.holes:
            places.setdefault(hole.operation, []).append(hole)
        lines = (
            f"  {first}" + (f" (and in {len(others)} more place{'s' * (len(others) > 1)})" if others else "") + "\n"
            for first, *others in places.values()
        )
        return (
            "these operations are not samebits', so their bits may differ between machines:\n"
            + "".join(lines)
            + f"Replace them, or accept that by giving allow={sorted(places)} to convert or mode."
        )


@functools.lru_cache(maxsize=1024)
def name_of(operation: Any) -> str:
    """One name for an operation as a function, a method, an operator, or in place."""
    if isinstance(operation, str):
        name = operation
    elif type(operation).__module__ == "torch._ops":
        name = str(getattr(operation, "overloadpacket", operation)).removeprefix("aten.")
    else:
        name = getattr(operation, "__name__", type(operation).__name__)
    return name if name == "float" else _OPERATORS.get(name.strip("_"), name.strip("_"))


class Place:
    """Where the running code stands in the user's program."""

    def __init__(self) -> None:
        self.modules: list[nn.Module] = []  # Innermost first.
        self.functions: list[str] = []  # Of PyTorch's, inside the innermost module. The user called the last.
        self.source = ""
        self.is_printing = False  # PyTorch does some arithmetic to choose a tensor's number format.
        for frame, line in traceback.walk_stack(inspect.currentframe()):
            file, name = frame.f_code.co_filename, frame.f_code.co_name
            owner = owner_of(frame)
            in_innermost = not self.modules or owner is self.modules[0]
            if in_innermost and not self.source and not file.startswith((_TORCH_DIRECTORY, _OUR_DIRECTORY)):
                self.source = f"{os.path.basename(file)}:{line}"
            if not self.modules and not self.source and file in _FUNCTION_FILES and not name.startswith("_"):
                self.functions.append(name_of(name))
            self.is_printing |= file == _TORCH_DIRECTORY + "_tensor_str.py"
            if isinstance(owner, nn.Module):
                self.modules.append(owner)


def owner_of(frame: FrameType) -> object:
    return frame.f_locals.get("self") if "self" in frame.f_code.co_varnames[:1] else None


def leaves(value: Any) -> Iterator[Any]:
    """What nested lists, tuples and dictionaries hold."""
    if isinstance(value, list | tuple | Mapping):
        for part in value.values() if isinstance(value, Mapping) else value:
            yield from leaves(part)
    else:
        yield value
