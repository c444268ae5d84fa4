"""Warns when a step's gradients are changed, or its parameters updated, by PyTorch's own kernels."""

import warnings
import weakref
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor
from torch.optim.optimizer import register_optimizer_step_pre_hook
from torch.utils.weak import WeakIdKeyDictionary

from samebits.torch._scope import crossing_hooks, thread
from samebits.torch._training import SGD

_ADVICE = (
    "outside samebits.torch.mode(), so the weights will differ between machines. Put the training loop in the mode"
)
# For each parameter that awaits its update: its gradient, and that one's version when the mode last saw it.
_awaiting = WeakIdKeyDictionary()


def await_update(parameters: Iterable[Tensor]) -> None:
    for parameter in parameters:
        if parameter.grad is not None:
            _awaiting[parameter] = (weakref.ref(parameter.grad), parameter.grad._version)


def forget(parameters: Iterable[Tensor]) -> None:
    for parameter in parameters:
        _awaiting.pop(parameter, None)


def _check_gradients(warns: bool) -> None:
    changed = [
        parameter
        for parameter, (gradient, version) in _awaiting.items()
        if parameter.grad is not None and parameter.grad is gradient() and parameter.grad._version != version
    ]
    await_update(changed)
    if changed and warns:
        warnings.warn(f"the gradients of a DataParallel step were clipped or changed {_ADVICE}", stacklevel=4)


def _before_update(optimizer: torch.optim.Optimizer, *_: Any) -> None:
    ours = [parameter for group in optimizer.param_groups for parameter in group["params"] if parameter in _awaiting]
    if ours and thread.scope is None:
        _check_gradients(warns=True)
        if not isinstance(optimizer, SGD):
            warnings.warn(
                f"{type(optimizer).__name__} updates the parameters of a DataParallel {_ADVICE}", stacklevel=3
            )
    forget(ours)


register_optimizer_step_pre_hook(_before_update)
crossing_hooks.append(lambda enters: _check_gradients(enters) if _awaiting else None)
