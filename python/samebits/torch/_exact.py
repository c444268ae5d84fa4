"""Which of PyTorch's operations are exact by nature. Whatever is not named here is a hole.

An operation is exact if it only moves, selects or compares values, or makes each result by one correctly rounded IEEE
step. Some that look so are not: `maximum` and `amax` pick between +0.0 and -0.0 by instruction set, `add` with `alpha`
may fuse, and `sqrt` may come from a vector library that does not round correctly.
"""

import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from torch import Tensor

#: These give facts about a tensor, not its values.
DESCRIBING = frozenset(
    """device dim dtype element_size get_device is_complex is_contiguous is_floating_point is_neg layout len ndim
    ndimension nelement numel shape size storage_offset stride""".split()  # noqa: SIM905
)

_EXACT = DESCRIBING | frozenset(
    """
    alias as_strided as_tensor broadcast_tensors broadcast_to cat channel_shuffle chunk clone concat concatenate
    contiguous copy cpu deepcopy detach diagonal expand expand_as flatten flip fliplr flipud gather getattr getitem
    hstack index_select iter lift_fresh masked_fill masked_select moveaxis movedim narrow pad permute pixel_shuffle
    pixel_unshuffle repeat repeat_interleave reshape reshape_as roll rot90 select slice split split_with_sizes squeeze
    stack swapaxes swapdims t tensor tensor_split tile to_copy transpose tril triu unbind unflatten unfold unsafe_view
    unsqueeze view view_as vstack where

    empty empty_like eye fill full full_like new_empty new_full new_ones new_tensor new_zeros ones ones_like zero zeros
    zeros_like

    bfloat16 bool double float half int long to type type_as

    argmax argmin eq equal ge gt isfinite isinf isnan le lt ne

    hardtanh neg negative pos relu relu6 threshold

    assert format hash register_hook repr requires_grad retain_grad setattr
    """.split()  # noqa: SIM905
)

#: One rounding in float32 or float64. Complex numbers take several, and the 16-bit types round twice on some paths.
_ONE_STEP = frozenset(
    ["abs", "add", "div", "divide", "leaky_relu", "mul", "multiply", "square", "sub", "subtract", "true_divide"]
)
_CLAMPS = frozenset(["clamp", "clamp_max", "clamp_min", "clip"])
_DROPOUTS = frozenset(["alpha_dropout", "dropout", "dropout1d", "dropout2d", "dropout3d", "feature_alpha_dropout"])
_RANDOM_INTEGERS = frozenset(["bernoulli", "geometric", "randint", "randint_like", "random", "randperm"])
_OPERATORS = {"truediv": "div", "get": "getattr", "set": "setattr", "float": "item"} | {
    side + operator: name
    for side in "ir"
    for operator, name in {
        "add": "add",
        "sub": "sub",
        "mul": "mul",
        "div": "div",
        "truediv": "div",
        "pow": "pow",
    }.items()
}


@functools.lru_cache(maxsize=1024)
def name_of(operation: Any) -> str:
    """One name for an operation as a function, a method, an operator, or in place."""
    if isinstance(operation, str):
        name = operation
    elif type(operation).__module__ == "torch._ops":
        name = str(getattr(operation, "overloadpacket", operation)).removeprefix("aten.")
    else:
        name = getattr(operation, "__name__", type(operation).__name__)
    if name == "float":
        return name
    name = name.strip("_")
    return _OPERATORS.get(name, name)


def is_exact(name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> bool:
    if name in _EXACT:
        return True
    operands = (*args, *kwargs.values())
    if name in _ONE_STEP:
        has_alpha = name in ("add", "sub", "subtract") and (len(args) > 2 or not _is_number(kwargs.get("alpha", 1), 1))
        return not has_alpha and kwargs.get("rounding_mode") is None and all(map(_rounds_once, operands))
    if name in _CLAMPS:  # A bound that is a tensor makes it a `maximum`.
        return not any(isinstance(bound, Tensor) for bound in operands[1:])
    if name in _DROPOUTS:
        given = dict(zip(("p", "train"), args[1:], strict=False)) | dict(kwargs)
        return _is_number(given.get("training", given.get("train")), 0) or _is_number(given.get("p"), 0)
    if name == "interpolate":
        return kwargs.get("mode") in ("nearest", "nearest-exact")
    if name == "setitem":  # Which of two values for one cell stays is not defined.
        return not any(isinstance(part, Tensor) and part.dtype.itemsize > 1 for part in leaves(args[1]))
    return False


def is_integer_work(name: str, *values: Any) -> bool:
    """Whether no floating-point tensor goes in or comes out, and nothing is drawn at random."""
    tensors = [leaf for leaf in leaves(values) if isinstance(leaf, Tensor)]
    return name not in _RANDOM_INTEGERS and not any(leaf.is_floating_point() or leaf.is_complex() for leaf in tensors)


def leaves(value: Any) -> Iterator[Any]:
    """What nested lists, tuples and dictionaries hold."""
    if isinstance(value, list | tuple | Mapping):
        for part in value.values() if isinstance(value, Mapping) else value:
            yield from leaves(part)
    else:
        yield value


def _rounds_once(operand: object) -> bool:
    if isinstance(operand, Tensor):
        dtype = operand.dtype
        return not dtype.is_complex and (not dtype.is_floating_point or dtype.itemsize >= 4)
    return not isinstance(operand, complex)


def _is_number(value: object, number: int) -> bool:
    return isinstance(value, int | float) and value == number
