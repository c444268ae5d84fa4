"""Functions of each cell alone."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

import torch
from torch import Tensor

from samebits._native import IN_PLACE, operations
from samebits.torch._chain import Chain
from samebits.torch._scope import unseen
from samebits.torch._table.entries import ENTRIES, USUAL, Entry, always, is_dense

_Function = TypeVar("_Function", bound=Callable[..., Any])
Operand: TypeAlias = Any  # A float32 tensor, or a number.

_FLOAT32, _PLAIN = torch.float32, (Tensor, torch.nn.Parameter)


def _are_plain(args: Sequence[Any]) -> bool:
    """Whether there is a tensor, and all are contiguous float32."""
    found = False
    for each in args:
        if isinstance(each, Tensor):
            if (
                each.dtype is not _FLOAT32
                or not each.is_cpu
                or each.layout is not torch.strided
                or not each.is_contiguous()
            ):
                return False
            found = True
        elif type(each) is complex:
            return False
    return found


def _promoted(args: Sequence[Any], operands: int, takes_integers: bool) -> list[Any] | None:
    """The arguments with their tensors in float32, if PyTorch would compute in that type."""
    given = [each for each in args[:operands] if each is not None]
    tensors = [each for each in given if isinstance(each, Tensor)]
    if not all(is_dense(each) and not each.is_quantized for each in tensors):
        return None
    if not tensors or not all(each.dtype is _FLOAT32 for each in tensors) or complex in map(type, given):
        leader = next((each for each in tensors if each.dim() > 0), given[0])
        dtype = functools.reduce(torch.promote_types, (torch.result_type(leader, each) for each in given))
        if takes_integers and not dtype.is_floating_point and not dtype.is_complex:
            dtype = torch.get_default_dtype()
        if dtype is not _FLOAT32:
            return None
    promoted = [each.to(_FLOAT32) if isinstance(each, Tensor) else each for each in args]
    return promoted if tensors else [torch.scalar_tensor(args[0], dtype=_FLOAT32), *args[1:]]


def _fits(shape: torch.Size, whole: torch.Size) -> bool:
    return len(shape) <= len(whole) and all(
        own in (1, other) for own, other in zip(shape[::-1], whole[::-1], strict=False)
    )


def _hinders(target: Tensor, operand: Tensor) -> bool:
    """Whether the result cannot simply be written over `target`."""
    return torch._C._overlaps(target, operand) or (
        operand.shape != target.shape and not _fits(operand.shape, target.shape)
    )


def _in_their_layout(function: Callable[..., Any], args: list[Any], kwargs: dict[str, Any]) -> Any:
    """PyTorch lays a result out as its operands are, and code that goes on to `view` counts on that."""
    tensors = [each for each in args if isinstance(each, Tensor)]
    leader = max(tensors, key=lambda each: (each.numel(), each.dim()))
    strides, shape = leader.stride(), leader.shape
    steps = [stride for stride, extent in zip(strides, shape, strict=True) if extent > 1]
    if steps == sorted(steps, reverse=True) or 0 in steps or not all(_fits(each.shape, shape) for each in tensors):
        return function(*args, **kwargs)
    order = sorted(range(len(shape)), key=lambda axis: -strides[axis])
    with unseen():
        args = [
            each[(None,) * (len(shape) - each.dim())].permute(order) if isinstance(each, Tensor) else each
            for each in args
        ]
    if (result := function(*args, **kwargs)) is NotImplemented:
        return result
    with unseen():
        return result.permute(sorted(range(len(shape)), key=order.__getitem__))


def _hurried(native: Callable[..., Tensor] | None, operands: int, kernel: Callable[..., Any]) -> Callable[..., Any]:
    """Each layer's weights push Python out of the caches, so generating text pays for every line that a call runs."""

    def hurried(*args: Any, **kwargs: Any) -> Any:
        x, y = args[0], args[-1]
        if type(x) in _PLAIN and x.dtype is _FLOAT32 and len(args) == operands and not kwargs:
            try:
                if x.is_contiguous() and (y is x or type(y) is float or (y.dtype is _FLOAT32 and y.is_contiguous())):
                    return native(*args, None, None, None)  # type: ignore[misc]
            except (AttributeError, RuntimeError, TypeError):
                pass  # It is no dense tensor on the CPU.
        return kernel(*args, **kwargs)

    return kernel if native is None else hurried


def cellwise(
    *names: str, operands: int = 1, takes_integers: bool = False, is_native: bool = False
) -> Callable[[_Function], _Function]:
    """Enters a function whose first arguments broadcast. If it has an `out`, that can be IN_PLACE.

    `is_native` says that, given only its operands, it is our operation of the same name.
    """

    def enter(function: _Function) -> _Function:
        def run(*args: Any, **kwargs: Any) -> Any:
            if _are_plain(args):
                return function(*args, **kwargs)
            promoted = _promoted(args, operands, takes_integers)
            return NotImplemented if promoted is None else _in_their_layout(function, promoted, kwargs)

        def run_in_place(target: Tensor, *others: Any, **kwargs: Any) -> bool:
            return (
                _are_plain((target, *others))
                and target.data_ptr() % 4 == 0  # Weights that are mapped from a file may lie anywhere.
                and not any(isinstance(each, Tensor) and _hinders(target, each) for each in others)
                and function(target, *others, **kwargs, out=IN_PLACE) is not NotImplemented
            )

        in_place = run_in_place if "out" in (function.__kwdefaults__ or ()) else None
        for name in names:
            hurried = functools.partial(
                _hurried, getattr(operations, name.partition(".")[0]) if is_native else None, operands
            )
            ENTRIES.append((name, Entry(run, always, hurried=hurried, run_in_place=in_place)))
        return function

    return enter


def _unary(name: str) -> Callable[..., Tensor]:
    native = getattr(operations, name)
    return lambda x, *, out=None: native(x, out, None, None)


def _binary(name: str) -> Callable[..., Tensor]:
    native = getattr(operations, name)
    return lambda x, y, *, out=None: native(x, y, out, None, None)


def _comparison(name: str) -> Callable[..., Tensor]:
    native = getattr(operations, name)
    return lambda x, y: native(x, y, None, None, None)


for _name in "abs ceil floor hardsigmoid hardswish neg relu sign silu trunc".split():  # noqa: SIM905
    cellwise(_name, is_native=True)(_unary(_name))
for (
    _name
) in "cos erf erfc erfinv exp exp2 expm1 log log10 log1p log2 reciprocal rsqrt sigmoid sin sqrt tan tanh".split():  # noqa: SIM905
    cellwise(_name, takes_integers=True, is_native=True)(_unary(_name))
for _name in ("maximum", "minimum", "mul"):
    cellwise(_name, operands=2, is_native=True)(_binary(_name))
for _name in ("eq", "ge", "gt", "le", "lt", "ne"):
    cellwise(_name, operands=2, is_native=True)(_comparison(_name))
cellwise("sgn")(_unary("sign"))


def _scaled(y: Operand, alpha: float) -> Operand:
    return y if alpha == 1 else torch.as_tensor(y, dtype=_FLOAT32) * alpha


def chain_of(x: Operand, *others: Operand) -> Chain:
    """A chain from `x` in the shape of the result."""
    shapes = [each.shape for each in others if isinstance(each, Tensor) and each.shape != x.shape]
    return Chain(x.expand(torch.broadcast_shapes(x.shape, *shapes)) if shapes else x)


@cellwise("add", operands=2, is_native=True)
def add(x: Operand, y: Operand, alpha: float = 1, *, out: object = None) -> Any:
    if alpha != 1 and isinstance(x, Tensor):
        return chain_of(x, y).keep().take(y).mul(alpha).add().run(out)
    return operations.add(x, _scaled(y, alpha), out, None, None)


@cellwise("sub", operands=2, is_native=True)
def sub(x: Operand, y: Operand, alpha: float = 1, *, out: object = None) -> Any:
    return operations.sub(x, _scaled(y, alpha), out, None, None)


@cellwise("rsub", operands=2)
def rsub(x: Operand, y: Operand, alpha: float = 1) -> Any:
    return sub(y, x, alpha)


def _exactly(function: Callable[[Tensor, Tensor], Tensor], x: Operand, y: Operand) -> Tensor:
    """A remainder is exact, and in float64 no quotient of floats overflows on the way."""
    wide = [torch.as_tensor(each, dtype=_FLOAT32).double() for each in (x, y)]
    return operations.mul(function(*wide).float(), 1, *USUAL)


cellwise("fmod", operands=2)(lambda x, y: _exactly(torch.fmod, x, y))
cellwise("remainder", operands=2)(lambda x, y: _exactly(torch.remainder, x, y))


@cellwise("floor_divide", operands=2)
def floor_divide(x: Operand, y: Operand) -> Tensor:
    return _exactly(lambda a, b: (a / b).floor(), x, y)


@cellwise("div.Tensor", "div.Scalar", operands=2, takes_integers=True, is_native=True)
def div(x: Operand, y: Operand, *, out: object = None) -> Any:
    return operations.div(x, y, out, None, None)


def _div_in_mode(x: Operand, y: Operand, *, rounding_mode: str | None) -> Any:
    if rounding_mode is None:
        return torch.div(x, y)
    if (args := _promoted((x, y), 2, takes_integers=False)) is None:
        return NotImplemented
    return floor_divide(*args) if rounding_mode == "floor" else div(*args).trunc()


ENTRIES.extend((name, Entry(_div_in_mode, always)) for name in ("div.Tensor_mode", "div.Scalar_mode"))

_POWERS: dict[float, Callable[[Tensor], Tensor]] = {
    1: lambda x: operations.mul(x, 1, *USUAL),
    2: lambda x: operations.mul(x, x, *USUAL),
    3: lambda x: operations.mul(operations.mul(x, x, *USUAL), x, IN_PLACE, None, None),
    0.5: _unary("sqrt"),
    -0.5: _unary("rsqrt"),
    -1: _unary("reciprocal"),
}


@cellwise("pow", operands=2)
def power(x: Operand, y: Operand) -> Any:
    return _POWERS[y](x) if not isinstance(y, Tensor) and y in _POWERS else operations.pow(x, y, *USUAL)


@cellwise("clamp", operands=3)
def clamp(x: Tensor, min: Operand = None, max: Operand = None, *, out: object = None) -> Any:
    if all(bound is None or (not isinstance(bound, Tensor) and bound == bound) for bound in (min, max)):
        return operations.clamp(x, min, max, out, None, None)
    x = x if min is None else operations.maximum(x, min, out, None, None)
    return x if max is None else operations.minimum(x, max, out, None, None)


cellwise("clamp_min", operands=2)(lambda x, min, *, out=None: clamp(x, min, out=out))
cellwise("clamp_max", operands=2)(lambda x, max, *, out=None: clamp(x, None, max, out=out))
cellwise("hardtanh")(lambda x, min=-1, max=1, *, out=None: clamp(x, min, max, out=out))
cellwise("gelu")(lambda x, *, approximate="none", out=None: operations.gelu(x, approximate, out, None, None))
cellwise("softplus")(lambda x, beta=1, threshold=20: operations.softplus(x, beta, threshold, *USUAL))
cellwise("leaky_relu")(lambda x, slope=0.01, *, out=None: operations.leaky_relu(x, slope, out, None, None))


@cellwise("elu")
def elu(x: Tensor, alpha: float = 1, scale: float = 1, input_scale: float = 1) -> Tensor:
    if scale == input_scale == 1:
        return operations.elu(x, alpha, *USUAL)
    return torch.where(x > 0, x * scale, (x * input_scale).expm1() * (alpha * scale))


@cellwise("round")
def round_(x: Tensor, *, decimals: int = 0) -> Tensor:
    if decimals == 0:
        return operations.round(x, *USUAL)
    power = float(10 ** abs(decimals))
    return (x * power).round() / power if decimals > 0 else (x / power).round() * power


@cellwise("lerp", operands=3)
def lerp(start: Tensor, end: Tensor, weight: Operand, *, out: object = None) -> Tensor:
    if not isinstance(weight, Tensor) and abs(weight) < 0.499:  # Nearer to a half, its rounding decides.
        return chain_of(start, end).keep().sub_from(end).mul(weight).add().run(out)
    weight, gap = torch.as_tensor(weight, dtype=_FLOAT32), end - start
    result = torch.where(weight.abs() < 0.5, start + weight * gap, end - gap * (1 - weight))
    return start.copy_(result) if out else result


@cellwise("nan_to_num")
def nan_to_num(x: Tensor, nan: float | None = None, posinf: float | None = None, neginf: float | None = None) -> Tensor:
    largest = torch.finfo(_FLOAT32).max
    y = torch.where(x == math.inf, largest if posinf is None else posinf, x)
    y = torch.where(x == -math.inf, -largest if neginf is None else neginf, y)
    return torch.where(x != x, nan or 0.0, y)


@cellwise("logit", takes_integers=True)
def logit(x: Tensor, eps: float | None = None) -> Tensor:
    x = x if eps is None or eps < 0 else x.clamp(eps, 1 - eps)
    return (x / (1 - x)).log()


@cellwise("logaddexp", operands=2)
def logaddexp(x: Tensor, y: Tensor) -> Tensor:
    return torch.where(x.isinf() & (x == y), x, x.maximum(y) + (-(x - y).abs()).exp().log1p())


def _softplus(x: Tensor) -> Tensor:
    return operations.softplus(x, 1, math.inf, *USUAL)


@cellwise("xlogy.Tensor", operands=2, takes_integers=True)
def xlogy(x: Operand, y: Operand) -> Tensor:
    x, y = (torch.as_tensor(each, dtype=_FLOAT32) for each in (x, y))
    return torch.where((x == 0) & (y == y), 0.0, x * y.log())


cellwise("celu")(lambda x, alpha=1: elu(x, alpha, 1, 1 / alpha))
cellwise("mish")(lambda x: x * _softplus(x).tanh())
cellwise("frac")(lambda x: x - x.trunc())
cellwise("threshold")(lambda x, threshold, value: torch.where(x <= threshold, value, x * 1))
cellwise("hardshrink")(lambda x, bound=0.5: torch.where(x.abs() <= bound, 0.0, x * 1))
cellwise("softshrink")(lambda x, bound=0.5: x - x.clamp(-bound, bound))
cellwise("_prelu_kernel", operands=2)(lambda x, slope: torch.where(x > 0, x, x * slope))
cellwise("fmax", operands=2)(lambda x, y: torch.where(x != x, y, torch.where(y != y, x, x.maximum(y))))
cellwise("fmin", operands=2)(lambda x, y: torch.where(x != x, y, torch.where(y != y, x, x.minimum(y))))
cellwise("addcmul", operands=3)(
    lambda x, y, z, *, value=1, out=None: chain_of(x, y, z).keep().take(y).mul(value).mul(z).add().run(out)
)
cellwise("addcdiv", operands=3)(
    lambda x, y, z, *, value=1, out=None: chain_of(x, y, z).keep().take(y).mul(value).div(z).add().run(out)
)
cellwise("sinh", takes_integers=True)(lambda x: (x.expm1() - (-x).expm1()) * 0.5)
cellwise("cosh", takes_integers=True)(lambda x: (x.exp() + (-x).exp()) * 0.5)
cellwise("atanh", takes_integers=True)(lambda x: (x.log1p() - (-x).log1p()) * 0.5)
cellwise("deg2rad", takes_integers=True)(lambda x: x * (math.pi / 180))
cellwise("rad2deg", takes_integers=True)(lambda x: x * (180 / math.pi))
# PyTorch's gradient reads the second result.
ENTRIES.append(("log_sigmoid_forward", Entry(lambda x: (-_softplus(-x), (-x.abs()).exp()))))
ENTRIES.append(("glu", Entry(lambda x, dim=-1: x.chunk(2, dim)[0] * x.chunk(2, dim)[1].sigmoid())))
