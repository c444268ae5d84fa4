"""Watches a forward pass for holes: operations that are neither ours nor exact by nature."""

import functools
import inspect
import os
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple, ParamSpec, TypeAlias, TypeVar, cast

import torch
from torch import nn
from torch.overrides import TorchFunctionMode, handle_torch_function, has_torch_function
from torch.utils._python_dispatch import TorchDispatchMode, _get_current_dispatch_mode

from samebits.torch import _exact

#: An operation by name or function, or every operation inside a module, by its name in the model or by its class.
Allowance: TypeAlias = str | Callable[..., Any]

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

_LIBRARY_DIRECTORIES = tuple(os.path.dirname(file) + os.sep for file in (torch.__file__, __file__))
_ADVICE = {
    **{
        name: f"use samebits.torch.{name}"
        for name in ("adaptive_avg_pool2d", "avg_pool2d", "batch_norm", "conv2d", "linear", "max_pool2d", "sum")
    },
    "mean": "use samebits.torch.global_avg_pool2d, or samebits.torch.sum and a division",
    "matmul": "use samebits.torch.linear",
    "add": "multiply by alpha first",
    "sub": "multiply by alpha first",
    "dropout": "call .eval()",
    "dropout2d": "call .eval()",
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
    """The forward pass has operations that are neither ours nor exact by nature. `holes` lists them."""

    def __init__(self, holes: Iterable[Hole]) -> None:
        self.holes = list(holes)
        super().__init__(self.holes)

    def __str__(self) -> str:
        names = sorted({hole.operation for hole in self.holes})
        return (
            "these operations are neither samebits' nor exact, so their bits may differ between machines:\n"
            + "".join(f"  {hole}\n" for hole in self.holes)
            + f"Replace them, or accept that with convert(model, allow={names})."
        )


_our_functions: set[Callable[..., Any]] = set()


def ours(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Makes `function` one operation, which keeps the promise, to whatever watches or traces a forward pass."""

    @functools.wraps(function)
    def operation(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        arguments = (*args, *kwargs.values())
        if has_torch_function(arguments):
            return handle_torch_function(operation, arguments, *args, **kwargs)
        return function(*args, **kwargs)

    _our_functions.add(operation)
    return operation


def is_ours(function: object) -> bool:
    return function in _our_functions


class Watch(TorchFunctionMode):
    """Sees each call into PyTorch on this thread, and collects those that are holes and are not allowed."""

    def __init__(self, model: nn.Module, allow: Iterable[Allowance]) -> None:
        self.holes: dict[Hole, None] = {}  # A set that keeps its order.
        self.compiled_calls = _CompiledCalls(self)
        self._model = model
        self._classes = tuple(entry for entry in allow if isinstance(entry, type))
        self._names = {entry for entry in allow if isinstance(entry, str)}
        self._operations = {_exact.name_of(entry) for entry in allow if not isinstance(entry, type)}

    def __torch_function__(
        self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        kwargs = kwargs or {}
        result = self.compiled_calls.run_unseen(func, args, kwargs)
        if func not in _our_functions:
            self.judge(_exact.name_of(func), args, kwargs, result)
        return result

    def judge(self, name: str, args: Sequence[Any], kwargs: dict[str, Any], result: Any) -> None:
        if _exact.is_exact(name, args, kwargs) or _exact.is_integer_work(name, args, kwargs, result):
            return
        # A converted model inside a watched one answers for itself.
        if _innermost.get() is self:
            self.report(name)

    def report(self, operation: str, advice: str | None = None) -> bool:
        """Records a hole at the caller's place, unless it is allowed. Returns whether it is."""
        if operation in self._operations:
            return True
        modules, source = self._callers()
        if any(self._allows(name, module) for name, module in modules):
            return True
        name, module = modules[0] if modules else ("", self._model)
        advice = _ADVICE.get(operation, "") if advice is None else advice
        if not any(hole[:2] == (operation, name) and hole.source == source for hole in self.holes):
            self.holes[Hole(operation, name, type(module).__name__, source, advice)] = None
        return False

    def _allows(self, name: str, module: nn.Module) -> bool:
        inside_named = any(name == entry or name.startswith(entry + ".") for entry in self._names)
        return inside_named or isinstance(module, self._classes)

    @functools.cached_property
    def _module_names(self) -> dict[int, str]:
        return {id(module): name for name, module in self._model.named_modules()}

    def _callers(self) -> tuple[list[tuple[str, nn.Module]], str]:
        """The model's modules on the call stack, innermost first, and the line in the innermost that is running."""
        modules: list[tuple[str, nn.Module]] = []
        source = ""
        for frame, line in traceback.walk_stack(inspect.currentframe()):
            file = frame.f_code.co_filename
            owner = frame.f_locals.get("self") if "self" in frame.f_code.co_varnames[:1] else None
            in_innermost = not modules or owner is modules[0][1]
            if in_innermost and not source and not file.startswith(_LIBRARY_DIRECTORIES):
                source = f"{os.path.basename(file)}:{line}"
            if id(owner) in self._module_names:
                modules.append((self._module_names[id(owner)], cast(nn.Module, owner)))
        return modules, source


class _CompiledCalls(TorchDispatchMode):
    """Sees the operations that never pass through Python: those of TorchScript functions and C++ extensions."""

    def __init__(self, watch: Watch) -> None:
        super().__init__()
        self._watch = watch
        self._looking = True

    def __torch_dispatch__(
        self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        with torch._C.DisableTorchFunction():
            result = func(*args, **(kwargs or {}))
            if self._looking:
                self._watch.judge(_exact.name_of(func), args, kwargs or {}, result)
        return result

    def run_unseen(self, func: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        """Runs a call that is judged as a whole. Leaving the stack meanwhile spares each of its steps a detour."""
        on_top = _get_current_dispatch_mode() is self
        if on_top:
            torch._C._pop_torch_dispatch_stack(None)
        was_looking, self._looking = self._looking, False
        try:
            return func(*args, **kwargs)
        finally:
            self._looking = was_looking
            if on_top:
                torch._C._push_on_torch_dispatch_stack(self)


_innermost: ContextVar[Watch | None] = ContextVar("watch", default=None)


@contextmanager
def watch(model: nn.Module, allow: Iterable[Allowance] = ()) -> Iterator[Watch]:
    """Raises HoleError at the end of the block if what ran in it has holes."""
    mode = Watch(model, tuple(allow))
    token = _innermost.set(mode)
    try:
        with mode.compiled_calls, mode:
            yield mode
    finally:
        _innermost.reset(token)
    if mode.holes:
        raise HoleError(mode.holes)


def report(operation: str, advice: str) -> bool:
    """For a module that cannot keep the promise. Returns whether the watch allows that; with no watch, raises."""
    mode = _innermost.get()
    if mode is None:
        raise HoleError([Hole(operation, "", "", "", advice)])
    return mode.report(operation, advice)
