"""Puts a model on our kernels, and keeps it there."""

import copy
import inspect
import itertools
from collections.abc import Iterable
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

from samebits.torch import _holes, _modules, _symbolic
from samebits.torch._holes import Allowance

_Model = TypeVar("_Model", bound=nn.Module)

_REPLACEMENTS: dict[type[nn.Module], type[nn.Module]] = {
    nn.AdaptiveAvgPool2d: _modules.AdaptiveAvgPool2d,
    nn.AvgPool2d: _modules.AvgPool2d,
    nn.BatchNorm2d: _modules.BatchNorm2d,
    nn.Conv2d: _modules.Conv2d,
    nn.Linear: _modules.Linear,
    nn.MaxPool2d: _modules.MaxPool2d,
}


class _WatchedForward:
    """Takes the place of a model's `forward`. An object and not a closure, so that copying and pickling work."""

    def __init__(self, model: nn.Module, allow: tuple[Allowance, ...]) -> None:
        self.model, self.allow = model, allow
        self.own_forward = vars(model).get("forward")

    @property
    def _forward(self) -> Any:
        return self.own_forward or type(self.model).forward.__get__(self.model)

    @property
    def __signature__(self) -> inspect.Signature:
        return inspect.signature(self._forward)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        with _holes.watch(self.model, self.allow):
            return self._forward(*args, **kwargs)

    def remove(self) -> None:
        del self.model.forward
        if self.own_forward is not None:
            vars(self.model)["forward"] = self.own_forward


def convert(
    model: _Model,
    example_inputs: Tensor | tuple[Any, ...] | None = None,
    *,
    allow: Iterable[Allowance] = (),
    fused: bool = False,
) -> _Model:
    """Returns a copy of `model` on our kernels, with the same `state_dict`. `model` itself is left as it is.

    Raises HoleError, which lists them, if the forward pass has operations that are neither ours nor exact by nature.
    They are looked for by running `example_inputs`, or symbolically if there are none. Every later call of the copy
    is watched as well, so a branch that was not seen here raises the same error when it is taken.

    `allow` names the holes that you accept: operations ("softmax" or `torch.softmax`), and modules by name ("head")
    or class (`nn.GELU`). `fused` puts every convolution and linear layer in the fused order, with its gradients.

    >>> model = nn.Sequential(nn.Linear(4, 3), nn.Softmax(1))
    >>> try:
    ...     samebits.torch.convert(model)
    ... except samebits.torch.HoleError as error:
    ...     print(*error.holes)
    softmax in 1 (Softmax)
    >>> samebits.torch.convert(model, allow=["softmax"])(torch.ones(1, 4)).shape
    torch.Size([1, 3])
    """
    _require_convertible(model)
    if not isinstance(fused, bool):
        raise TypeError(f"fused is {fused!r}; it must be True or False")
    allow = (allow,) if isinstance(allow, str) else tuple(allow)
    for entry in allow:
        if not isinstance(entry, str) and (isinstance(entry, nn.Module) or not callable(entry)):
            raise TypeError(f"allow holds {entry!r}; each entry must be a name, a function or a module's class")

    converted = copy.deepcopy(model)
    for module in converted.modules():
        if isinstance(forward := vars(module).get("forward"), _WatchedForward):
            forward.remove()
        # The object stays, and with it its hooks, its mode and whatever it shares with others.
        module.__class__ = _REPLACEMENTS.get(type(module), type(module))
        if fused and isinstance(module, _modules.Conv2d | _modules.Linear):
            module.fused = True

    _look_for_holes(copy.deepcopy(converted), example_inputs, allow)
    vars(converted)["forward"] = _WatchedForward(converted, allow)
    return converted


def _require_convertible(model: nn.Module) -> None:
    if not isinstance(model, nn.Module):
        raise TypeError(f"model is of type {type(model).__name__}; it must be a torch.nn.Module")
    for name, module in model.named_modules():
        if isinstance(module, torch.jit.ScriptModule):
            raise TypeError(f"{name or 'model'} is TorchScript, which cannot be converted. Pass its Python module")
    for name, tensor in itertools.chain(model.named_parameters(), model.named_buffers()):
        if nn.parameter.is_lazy(tensor):
            raise ValueError(f"{name} has no shape yet. Run the model once before converting it")
        if tensor.device.type != "cpu":
            raise TypeError(f"{name} is on device {tensor.device}; it must be on the CPU. Call model.cpu()")
        if tensor.is_floating_point() and tensor.dtype != torch.float32:
            raise TypeError(f"{name} has dtype {tensor.dtype}; it must be float32. Call model.float()")


def _look_for_holes(
    spare: nn.Module, example_inputs: Tensor | tuple[Any, ...] | None, allow: tuple[Allowance, ...]
) -> None:
    with torch.no_grad(), torch.random.fork_rng(devices=[]), _holes.watch(spare, allow) as watch:
        if example_inputs is None:
            _symbolic.explore(spare, watch)
        else:
            spare(*(example_inputs if isinstance(example_inputs, tuple) else (example_inputs,)))
