"""What it is for a thread to be in the mode: two keys of PyTorch's dispatcher, and the settings that kernels read.

PyTorch keeps these keys for outside libraries. A thread that includes them sends each operation to whatever is
registered under them, whether it comes from Python, TorchScript or the backward pass. No global state changes, and an
operation that is only passed on never enters Python.
"""

import functools
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from types import TracebackType
from typing import TYPE_CHECKING, Any, cast

import torch
from torch import nn
from torch.overrides import TorchFunctionMode

from samebits.torch._holes import Allowance, Hole, HoleError, Place, name_of

if TYPE_CHECKING:
    from samebits.torch._tracking.tracker import Tracker

#: Only a data-parallel step uses the third, which comes before the others.
ABOVE_AUTOGRAD, BELOW_AUTOGRAD, TRACKING = "DeferredInit", "Fake", "TESTING_ONLY_GenericMode"
_ABOVE, _BELOW, TRACKING_KEY = (
    cast(torch._C.DispatchKey, torch._C._parse_dispatch_key(name))
    for name in (ABOVE_AUTOGRAD, BELOW_AUTOGRAD, TRACKING)
)

#: Contexts in which an operation is PyTorch's own, or is PyTorch's composition of those below autograd.
unseen = functools.partial(
    torch._C._ExcludeDispatchKeyGuard, torch._C.DispatchKeySet(_ABOVE).add(_BELOW).add(TRACKING_KEY)
)
untracked = functools.partial(torch._C._ExcludeDispatchKeyGuard, torch._C.DispatchKeySet(TRACKING_KEY))
decomposed = functools.partial(torch._C._ExcludeDispatchKeyGuard, torch._C.DispatchKeySet(_ABOVE))
is_decomposed = functools.partial(torch._C._dispatch_tls_is_dispatch_key_excluded, _ABOVE)


@dataclass(eq=False)
class Settings:
    """Those of a mode, or of all the modules of one converted model. Pickles name this class."""

    fused: bool = False
    allow: tuple[Allowance, ...] = ()
    model: nn.Module | None = None

    @staticmethod
    def checked(fused: bool, allow: Iterable[Allowance]) -> "Settings":
        if not isinstance(fused, bool):
            raise TypeError(f"fused is {fused!r}; it must be True or False")
        allow = (allow,) if isinstance(allow, str) else tuple(allow)
        for entry in allow:
            if not isinstance(entry, str) and (isinstance(entry, nn.Module) or not callable(entry)):
                raise TypeError(f"allow holds {entry!r}; each entry must be a name, a function or a module's class")
        return Settings(fused, allow)


class _Thread(threading.local):
    scope: "Scope | None" = None
    tracker: "Tracker | None" = None
    #: Gives uniform numbers of a shape and a range, in place of those that PyTorch's generator would key.
    draw: Callable[[torch.Size, float, float], torch.Tensor] | None = None


thread = _Thread()
#: Each is told True just before a thread enters the mode, and False once it has left.
crossing_hooks: list[Callable[[bool], None]] = []


def current() -> "Scope":
    if thread.scope is None:
        raise RuntimeError("this runs on a thread that PyTorch started, as for torch.jit.fork, which the mode refuses")
    return thread.scope


class _AllowedCalls(TorchFunctionMode):
    """`allow` takes the functions that a user calls, such as `torch.svd`, and the dispatcher sees only their steps."""

    def __init__(self, names: set[str]) -> None:
        self.names = names
        self.depth = 0

    def __torch_function__(self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None) -> Any:
        is_allowed = name_of(func) in self.names
        self.depth += is_allowed
        try:
            return func(*args, **(kwargs or {}))
        finally:
            self.depth -= is_allowed


class Scope:
    """One stay in the mode. In a model's call it lists all holes and raises at the end; otherwise it raises at once.

    `trains` says whether dropout and batch statistics are expected. In a model's call they are only if the mode is
    around it, since otherwise its backward pass would not be ours.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings, self.fused = settings, settings.fused
        self._outer = thread.scope
        self.trains: bool = settings.model is None or (self._outer is not None and self._outer.trains)
        self._holes: dict[Hole, None] = {}  # A set that keeps its order.
        self._calls = _AllowedCalls({name_of(entry) for entry in settings.allow if not isinstance(entry, type)})

    def __enter__(self) -> None:
        self._cross(True)
        thread.scope = self
        self._set_keys(True)
        if self._calls.names:
            self._calls.__enter__()

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        if self._calls.names:
            self._calls.__exit__(kind, error, trace)
        thread.scope = self._outer
        self._set_keys(self._outer is not None)
        self._cross(False)
        if self._holes and kind is None:
            raise HoleError(self._holes)

    def _cross(self, enters: bool) -> None:
        for hook in crossing_hooks if self._outer is None else ():
            hook(enters)

    @staticmethod
    def _set_keys(included: bool) -> None:
        for key in (_ABOVE, _BELOW):
            torch._C._dispatch_tls_set_dispatch_key_included(key, included)

    def report(self, operation: str, advice: str = "") -> bool:
        """Records a hole at the caller's place, unless it is allowed. Returns whether it is."""
        place, allow, model = Place(), self.settings.allow, self.settings.model
        if place.is_printing or self._calls.depth > 0 or self._calls.names & {operation, *place.functions}:
            return True
        root = model if model is not None else next(reversed(place.modules), None)
        names = {} if root is None else {id(module): name for name, module in root.named_modules()}
        modules = [(names[id(module)], module) for module in place.modules if id(module) in names]
        for name, module in modules:
            for entry in allow:
                if isinstance(module, entry) if isinstance(entry, type) else f"{name}.".startswith(f"{entry}."):
                    return True
        name, innermost = modules[0] if modules else ("", root)
        kind = "" if innermost is None else type(innermost).__name__
        hole = Hole(next(reversed(place.functions), operation), name, kind, place.source, advice)
        if model is None:
            raise HoleError([hole])
        self._holes[hole] = None
        return False


def report(operation: str, advice: str = "") -> bool:
    """For code that cannot keep the promise. Returns whether the mode allows that; outside the mode, raises."""
    if thread.scope is None:
        raise HoleError([Hole(operation, "", "", "", advice)])
    return thread.scope.report(operation, advice)
