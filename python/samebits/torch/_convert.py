"""A copy of a model whose every call enters the mode. Pickles name the classes here."""

import copy
import functools
import inspect
import itertools
from collections.abc import Generator, Iterable, Mapping
from typing import Any, TypeVar

import torch
from torch import Tensor, nn
from torch.utils._contextlib import context_decorator

from samebits.torch import _modules
from samebits.torch._holes import Allowance
from samebits.torch._scope import Scope, Settings, thread

_Model = TypeVar("_Model", bound=nn.Module)

# The mode gives PyTorch's layers the same bits. Ours have `group` and `fused`, and are what `DataParallel` trains.
_OUR_CLASSES = {
    getattr(nn, name): getattr(_modules, name)
    for name in ("AdaptiveAvgPool2d", "AvgPool2d", "BatchNorm2d", "Conv2d", "Linear", "MaxPool2d")
}


def _call_in_mode(settings: Settings, function: Any, args: Any, kwargs: Any) -> Any:
    if torch.compiler.is_dynamo_compiling():
        return torch._compile._disable_dynamo(_call_in_mode)(settings, function, args, kwargs)
    if (scope := thread.scope) is not None and scope.settings is settings:
        return function(*args, **kwargs)
    if torch._C._is_tracing() or torch.fx._symbolic_trace._is_fx_tracing_flag or torch._guards.active_fake_mode():
        raise RuntimeError(
            "a converted model cannot be traced or exported, because the result would not run on samebits' kernels. "
            "Trace or export the original model"
        )
    with Scope(settings):
        result = function(*args, **kwargs)
    if not isinstance(result, Generator):
        return result

    def resume() -> Any:
        return (yield from result)

    return context_decorator(lambda: Scope(settings), resume)()


class _InMode:
    """Stands for one method of a module. An object and not a closure, so that copying and pickling work."""

    def __init__(self, module: nn.Module, name: str, settings: Settings) -> None:
        self.module, self.name, self.settings = module, name, settings
        self.own = vars(module).get(name)

    @property
    def __wrapped__(self) -> Any:
        return self.own or getattr(type(self.module), self.name).__get__(self.module)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if (scope := thread.scope) is not None and scope.settings is self.settings:
            return self.__wrapped__(*args, **kwargs)
        return _call_in_mode(self.settings, self._call_wrapped, args, kwargs)

    def _call_wrapped(self, /, *args: Any, **kwargs: Any) -> Any:
        """Looks the method up late, because the compiler of PyTorch 2.5 fails on that step."""
        return self.__wrapped__(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        if name not in ("__name__", "__qualname__", "__self__", "__func__", "__code__", "__annotations__"):
            raise AttributeError(name)
        return getattr(self.__wrapped__, name)


class _WatchedForward(_InMode):
    """The `forward` of a model that was pickled in format version 1."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "model" not in state:
            vars(self).update(state)
            return
        # The model's own state arrives after this, and joins what is set here.
        self.module, self.name, self.own = state["model"], "forward", state["own_forward"]
        self.settings = Settings(False, state["allow"], self.module)
        vars(self.module).update(_call_impl=_InMode(self.module, "_call_impl", self.settings))
        _show_in_repr(self.settings)


def _name_in_repr(settings: Settings) -> str:
    allowed = [getattr(entry, "__name__", entry) for entry in settings.allow]
    details = ", fused" * settings.fused + f", allow={allowed}" * bool(allowed)
    return f"{type(settings.model).__name__}[samebits{details}]"


def _show_in_repr(settings: Settings) -> None:
    vars(settings.model)["_get_name"] = functools.partial(_name_in_repr, settings)


def settings_of(module: nn.Module) -> Settings | None:
    call = vars(module).get("_call_impl")
    return call.settings if isinstance(call, _InMode) else None


@functools.cache
def _with_call_in_mode(base: Any) -> Any:
    """Python looks for `__call__` on the class alone, so a class that has its own needs a subclass."""

    def call(self: nn.Module, /, *args: Any, **kwargs: Any) -> Any:
        settings = settings_of(self)
        if settings is None:
            return base.__call__(self, *args, **kwargs)
        return _call_in_mode(settings, base.__call__, (self, *args), kwargs)

    def reduce(self: nn.Module, protocol: int) -> Any:
        return _new_with_call_in_mode, (base,), self.__getstate__()

    members = {"__call__": call, "__reduce_ex__": reduce, "_calls_in_mode": True}
    return type(base)(
        base.__name__, (base,), members | {"__module__": base.__module__, "__qualname__": base.__qualname__}
    )


def _new_with_call_in_mode(base: Any) -> Any:
    return object.__new__(_with_call_in_mode(base))


@functools.lru_cache(maxsize=256)
def _own_methods(kind: Any) -> list[str]:
    """Those that can compute: `_call_impl`, which runs the hooks, and the public ones that not every module has."""
    names = (name for name in dir(kind) if not name.startswith("_") and not hasattr(nn.Module, name))
    return [
        "_call_impl",
        "forward",
        *(name for name in names if inspect.isfunction(inspect.getattr_static(kind, name))),
    ]


def _enter_mode_in_calls(module: nn.Module, settings: Settings) -> None:
    members = vars(module)
    for name, member in list(members.items()):
        if isinstance(member, _InMode) and member.own is not None:
            members[name] = member.own
        elif isinstance(member, _InMode) or name in ("_get_name", "_compiled_call_impl"):
            del members[name]
    kind = _OUR_CLASSES.get(type(module), type(module))
    if kind.__call__ is not nn.Module.__call__ and not hasattr(kind, "_calls_in_mode"):
        kind = _with_call_in_mode(kind)
    module.__class__ = kind
    if settings.fused and isinstance(module, _modules.Conv2d | _modules.Linear):
        module.fused = True
    for name in _own_methods(kind):
        if callable(members.get(name, callable)):
            members[name] = _InMode(module, name, settings)


def _copy_of(model: _Model) -> _Model:
    """Pruning and weight norm keep a computed weight in the module, which PyTorch refuses to copy."""
    members = (member for module in model.modules() for member in vars(module).values())
    computed = {id(each): each.detach().clone() for each in members if isinstance(each, Tensor) and not each.is_leaf}
    return copy.deepcopy(model, computed)


def convert(
    model: _Model,
    example_inputs: Tensor | tuple[Any, ...] | Mapping[str, Any] | None = None,
    *,
    allow: Iterable[Allowance] = (),
    fused: bool = False,
) -> _Model:
    """Returns a copy of `model` whose calls run in `mode(fused=fused, allow=allow)`. It has the same `state_dict`.

    That holds for its hooks, its submodules and its other methods, such as `generate`. A call that meets holes raises
    HoleError at its end, and lists them all. `example_inputs` are one argument, a tuple of them or a dictionary of
    keywords. They are run once here, so that such an error comes early.

    >>> model = samebits.torch.convert(nn.Sequential(nn.Linear(4, 3), nn.Softmax(1)))
    >>> batch = torch.rand(5, 4)
    >>> samebits.digest(model(batch)[:1]) == samebits.digest(model(batch[:1]))
    True
    """
    _require_convertible(model)
    settings = Settings.checked(fused, allow)
    settings.model = converted = _copy_of(model)
    for module in converted.modules():
        _enter_mode_in_calls(module, settings)
    _show_in_repr(settings)
    if example_inputs is not None:
        _try_on_a_copy(converted, example_inputs)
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


def _try_on_a_copy(converted: nn.Module, inputs: Any) -> None:
    """A call may change a model's state."""
    with torch.no_grad(), torch.random.fork_rng(devices=[]):
        spare = _copy_of(converted)
        if isinstance(inputs, Mapping) and _takes_keywords(spare, inputs):
            spare(**inputs)
        else:
            spare(*(inputs if isinstance(inputs, tuple) else (inputs,)))


def _takes_keywords(model: nn.Module, keywords: Mapping[str, Any]) -> bool:
    """If not, the dictionary is the model's one argument."""
    try:
        inspect.signature(model.forward).bind(**keywords)
    except TypeError:
        return False
    return True
