"""The mode, as users enter it."""

import threading
from collections.abc import Callable, Iterable
from types import TracebackType
from typing import Any, TypeVar, cast

from torch.utils._contextlib import context_decorator

from samebits.torch import _dispatch, _host_math
from samebits.torch._holes import Allowance
from samebits.torch._scope import Scope, Settings

_Function = TypeVar("_Function", bound=Callable[..., Any])

_dispatch.register()
_host_math.register()


class _OpenScopes(threading.local):
    def __init__(self) -> None:
        self.stack: list[Scope] = []


_open = _OpenScopes()


class mode:
    """A context manager and a decorator, inside which this thread's PyTorch operations give the same bits everywhere.

    Each operation runs on our kernels, or is passed on because it has only one possible result, or raises HoleError.
    `fused` puts all products in the fused order. `allow` names the holes that you accept: operations ("lgamma" or
    `torch.lgamma`), and modules by name ("head") or by class.

    >>> x = torch.linspace(-3, 3, 1000)
    >>> with samebits.torch.mode():
    ...     y = x.softmax(0)
    >>> samebits.digest(y) == samebits.digest(samebits.reference.softmax(x))
    True
    """

    def __init__(self, *, fused: bool = False, allow: Iterable[Allowance] = ()) -> None:
        self._settings = Settings.checked(fused, allow)

    def __enter__(self) -> None:
        _open.stack.append(Scope(self._settings))
        _open.stack[-1].__enter__()

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        _open.stack.pop().__exit__(kind, error, trace)

    def __call__(self, function: _Function) -> _Function:
        return cast(_Function, context_decorator(lambda: Scope(self._settings), function))
