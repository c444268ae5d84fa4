"""Python's `**` and `math` call the C library, whose last bit differs between platforms. These do not.

Each result is worked out in integers to 160 bits and rounded once.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import mpmath
import torch
from torch.optim.optimizer import register_optimizer_step_post_hook, register_optimizer_step_pre_hook

from samebits.torch._scope import thread

_WIDE = mpmath.MPContext()
_WIDE.prec = 160


def _fixed(own: Callable[..., float], wide: Callable[..., Any]) -> Callable[..., float]:
    """The C library still settles errors, zeros and infinities, which are the same everywhere."""

    def function(*args: Any) -> float:
        result = own(*args)
        if result == 0 or not all(map(math.isfinite, (result, *args))):
            return result
        return float(wide(*map(float, args)))

    return function


_FUNCTIONS = {name: _fixed(getattr(math, name), getattr(_WIDE, name)) for name in ("cos", "sin", "tanh", "exp")} | {
    "pow": _fixed(math.pow, _WIDE.power)
}
_power = functools.lru_cache(maxsize=64)(_FUNCTIONS["pow"])


def replace_math() -> None:
    """For a process that is ours."""
    vars(math).update(_FUNCTIONS)


class _MathOfSchedules:
    """Stands for `math` in PyTorch's schedules. Outside the mode it changes nothing."""

    def __getattr__(self, name: str) -> Any:
        return _FUNCTIONS[name] if thread.scope is not None and name in _FUNCTIONS else getattr(math, name)


class _Rate(float):
    """One of Adam's betas during a step. Its bias correction is `(1 - beta**step) ** 0.5`."""

    def __pow__(self, exponent: Any, modulus: None = None) -> Any:
        if not isinstance(exponent, int | float):
            return NotImplemented
        return _Rate(_power(float(self), exponent))

    def __rsub__(self, other: Any) -> Any:
        return _Rate(other - float(self)) if isinstance(other, int | float) else NotImplemented


def _retype_betas(kind: type[float], optimizer: torch.optim.Optimizer, *_: Any) -> None:
    for group in optimizer.param_groups if thread.scope is not None else ():
        if isinstance(betas := group.get("betas"), tuple | list):
            group["betas"] = type(betas)(kind(each) if isinstance(each, float) else each for each in betas)


def register() -> None:
    vars(torch.optim.lr_scheduler)["math"] = _MathOfSchedules()
    register_optimizer_step_pre_hook(functools.partial(_retype_betas, _Rate))
    register_optimizer_step_post_hook(functools.partial(_retype_betas, float))
