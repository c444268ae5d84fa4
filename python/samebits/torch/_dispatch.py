"""Registers the table with PyTorch's dispatcher, and decides about each call that the table does not take."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor
from torch._ops import OpOverload

from samebits.torch._holes import leaves, name_of
from samebits.torch._scope import ABOVE_AUTOGRAD, BELOW_AUTOGRAD, current, decomposed, unseen
from samebits.torch._table import ENTRIES, Entry, passed
from samebits.torch._table.guards import refuse_draw_in_forward

COMPOSITE = torch._C.DispatchKey.CompositeImplicitAutograd
#: The entries that stand before autograd.
ABOVE: dict[OpOverload, Entry] = {}
_libraries: list[torch.library.Library] = []  # A registration lasts as long as its library.


def register() -> None:
    everything, aten = torch.library.Library("_", "IMPL"), torch.library.Library("aten", "IMPL")
    _libraries.extend((everything, aten))
    everything.fallback(torch.library.fallthrough_kernel, ABOVE_AUTOGRAD)
    everything.fallback(_fallback, BELOW_AUTOGRAD)
    names = torch._C._dispatch_get_registrations_for_dispatch_key(COMPOSITE.name)
    below: dict[str, Callable[..., Any]] = {
        name: torch.library.fallthrough_kernel for name in names if name.startswith("aten::") and is_composite(name)
    }
    below |= {op.name(): torch.library.fallthrough_kernel for name in passed.MOVES for op in _overloads(name)}
    # On the CPU these are loops, whose steps come to the mode.
    loops = (name for name in torch._C._dispatch_get_all_op_names() if name.startswith("aten::_foreach_"))
    below |= dict.fromkeys(loops, torch.library.fallthrough_kernel)
    for name, entry in ENTRIES:
        for op in _overloads(name):
            if entry.above_autograd and (name.endswith("_") or not _written(op)):
                ABOVE[op] = entry
                aten.impl(op, _above_kernel(op, entry), ABOVE_AUTOGRAD)
            elif not entry.above_autograd and not is_composite(op.name()) and (name.endswith("_") or not _written(op)):
                below |= {variant.name(): _below_kernel(variant, entry) for variant in _variants(op)}
    for name, kernel in below.items():
        aten.impl(name.removeprefix("aten::"), kernel, BELOW_AUTOGRAD)


@functools.cache
def is_composite(name: str) -> bool:
    """Whether PyTorch makes the operation of others, each of which comes to the dispatcher."""
    has = functools.partial(torch._C._dispatch_has_kernel_for_dispatch_key, name)
    own_kernels = ("CPU", "CompositeExplicitAutograd", "CompositeExplicitAutogradNonFunctional")
    return has(COMPOSITE.name) and not any(map(has, own_kernels))


def _overloads(name: str) -> Iterator[OpOverload]:
    """Those of "sum", or the one of "sum.default". A version of PyTorch may lack them."""
    base, _, wanted = name.partition(".")
    packet = getattr(torch.ops.aten, base, None)
    for overload in packet.overloads() if packet is not None else ():
        op = getattr(packet, overload)
        if wanted in ("", overload) and torch._C._dispatch_has_kernel(op.name()):
            yield op


@functools.cache
def _written(op: OpOverload) -> list[str]:
    return [each.name for each in op._schema.arguments if each.alias_info is not None and each.alias_info.is_write]


def _variants(op: OpOverload) -> Iterator[OpOverload]:
    """The operation, and its forms that work in place or take `out`."""

    def inputs(form: OpOverload) -> list[tuple[str, str]]:
        arguments = (each for each in form._schema.arguments if not each.is_out and each.name not in _FACTORY_OPTIONS)
        return [(each.name, str(each.type)) for each in arguments]

    base = op._schema.name.removeprefix("aten::")
    for form in (*_overloads(base), *_overloads(base + "_")):
        if form is op or (_written(form) and inputs(form) == inputs(op) and not is_composite(form.name())):
            yield form


_FACTORY_OPTIONS = ("dtype", "layout", "device", "pin_memory")


def _above_kernel(op: OpOverload, entry: Entry) -> Callable[..., Any]:
    run, takes = entry.run, entry.takes

    def kernel(*args: Any, **kwargs: Any) -> Any:
        if takes(args) and (result := run(*args, **kwargs)) is not NotImplemented:
            return result
        with decomposed():
            return op(*args, **kwargs)

    return entry.hurried(kernel)


def _below_kernel(op: OpOverload, entry: Entry) -> Callable[..., Any]:
    run, takes = entry.run, entry.takes
    outs = [each.name for each in op._schema.arguments if each.is_out]

    def kernel(*args: Any, **kwargs: Any) -> Any:
        if takes(args) and (result := run(*args, **kwargs)) is not NotImplemented:
            return result
        return _fallback(op, *args, **kwargs)

    def in_place(*args: Any, **kwargs: Any) -> Any:
        if entry.run_in_place is not None and entry.run_in_place(*args, **kwargs):
            return args[0]
        if not takes(args) or (result := run(*args, **kwargs)) is NotImplemented:
            return _fallback(op, *args, **kwargs)
        return result if result is args[0] else _store(result, args[0], resizes=False)

    def with_out(*args: Any, **kwargs: Any) -> Any:
        others = {name: value for name, value in kwargs.items() if name not in outs}
        if entry.has_dtype and others.get("dtype") is None:
            others["dtype"] = kwargs[outs[0]].dtype
        if not takes(args) or (result := run(*args, **others)) is NotImplemented:
            return _fallback(op, *args, **kwargs)
        stored = [_store(value, kwargs[name], resizes=True) for name, value in zip(outs, leaves(result), strict=True)]
        return stored[0] if len(outs) == 1 else tuple(stored)

    return with_out if outs else in_place if _written(op) else entry.hurried(kernel)


def _store(result: Tensor, target: Tensor, resizes: bool) -> Tensor:
    if not torch.can_cast(result.dtype, target.dtype) or (result.shape != target.shape and not resizes):
        raise RuntimeError(
            f"a result of {result.dtype} and shape {list(result.shape)} cannot be written to a tensor of "
            f"{target.dtype} and shape {list(target.shape)}"
        )
    with unseen():
        return (target if result.shape == target.shape else target.resize_(result.shape)).copy_(result)


def _fallback(op: OpOverload, /, *args: Any, **kwargs: Any) -> Any:
    """Passes a call on to PyTorch, after reporting it as a hole unless it has one possible result."""
    if is_composite(op.name()):
        return op._op_dk(COMPOSITE, *args, **kwargs)
    name = name_of(op)
    tensors = [leaf for leaf in leaves((args, kwargs)) if isinstance(leaf, Tensor)]
    if any(tensor.is_meta for tensor in tensors) or str(kwargs.get("device")) == "meta":
        if torch._guards.TracingContext.try_get() is not None:
            raise RuntimeError(
                "torch.compile and torch.export cannot be used in the mode: their code would not be ours"
            )
    elif passed.has_one_result(name, args, kwargs, tensors):
        if torch.Tag.nondeterministic_seeded in op.tags:
            refuse_draw_in_forward(name)
    else:
        is_half = any(tensor.is_floating_point() and tensor.dtype.itemsize < 4 for tensor in tensors)
        current().report(name, "it works on 16-bit floats; call .float() on the model and its inputs" * is_half)
        name = ""
    with unseen():
        if args and _written(op)[:1] == ["self"]:
            args = (args[0], *(passed.apart_from(args[0], each) for each in args[1:]))
        result = op(*args, **kwargs)
    if name and not passed.may_give(name, tensors, result):
        current().report(name)
    return result
