"""The differentiable operations, with the arguments of their namesakes in `torch.nn.functional`."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, Literal, ParamSpec, TypeVar, cast

import torch
from torch import Tensor
from torch.overrides import handle_torch_function, has_torch_function

import samebits
from samebits import DEFAULT_GROUP, _native
from samebits._arrays import Ints
from samebits.torch import _autograd
from samebits.torch._autograd import ConvWindow
from samebits.torch._scope import report, thread

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def overridable(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Makes `function` one operation to `torch.fx`, and to whatever else overrides PyTorch's functions."""

    @functools.wraps(function)
    def operation(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        arguments = (*args, *kwargs.values())
        if has_torch_function(arguments):
            return handle_torch_function(operation, arguments, *args, **kwargs)
        if (tracker := thread.tracker) is not None and tracker.is_watching():
            return cast(_Result, tracker.call_layer(function, args, kwargs))
        return function(*args, **kwargs)

    return operation


def is_recorded(*tensors: Tensor | None) -> bool:
    """Whether the call must go through autograd, which costs more than a tiny operation does."""
    if torch.is_grad_enabled():
        for tensor in tensors:
            if getattr(tensor, "requires_grad", False):
                return True
    # Otherwise a trace would keep the result as a constant, and forward mode would lose the tangent without a word.
    return torch._C._is_tracing() or torch.autograd.forward_ad._current_level >= 0


@overridable
def conv2d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Ints = 1,
    padding: Ints | str = 0,
    dilation: Ints = 1,
    groups: int = 1,
    *,
    group: int = DEFAULT_GROUP,
    fused: bool = False,
) -> Tensor:
    """`samebits.conv2d` with gradients. `group` is the run length in those of the weight and the bias.

    >>> weight = torch.ones(1, 1, 2, 2, requires_grad=True)
    >>> samebits.torch.conv2d(torch.arange(4.0).view(1, 2, 2), weight).backward()
    >>> weight.grad.flatten().tolist()
    [0.0, 1.0, 2.0, 3.0]
    """
    if not is_recorded(input, weight, bias):
        return samebits.conv2d(input, weight, bias, stride, padding, dilation, groups, fused=fused)
    window = ConvWindow(*_native.conv_window(weight.shape, stride, padding, dilation), groups, group, fused)
    return cast(Tensor, _autograd.Conv2d.apply(input, weight, bias, window, None))


@overridable
def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None, *, fused: bool = False) -> Tensor:
    """`samebits.linear` with gradients.

    >>> samebits.torch.linear(torch.tensor([1.0, 2.0]), torch.tensor([[3.0, 4.0]]))
    tensor([11.])
    """
    if not is_recorded(input, weight, bias):
        return samebits.linear(input, weight, bias, fused=fused)
    return cast(Tensor, _autograd.Linear.apply(input, weight, bias, fused, None))


@overridable
def max_pool2d(
    input: Tensor,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Ints = 0,
    dilation: Ints = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Any:
    """`samebits.max_pool2d` with a gradient. With `return_indices` the result is a pair of tensors.

    >>> samebits.torch.max_pool2d(torch.arange(4.0).view(1, 2, 2), 2)
    tensor([[[3.]]])
    """
    window = (kernel_size, stride, padding, dilation, ceil_mode)
    if not return_indices and not is_recorded(input):
        return samebits.max_pool2d(input, *window)
    values, indices = _autograd.MaxPool2d.apply(input, window)
    return (values, indices) if return_indices else values


@overridable
def avg_pool2d(
    input: Tensor,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Ints = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
) -> Tensor:
    """`samebits.avg_pool2d` with a gradient.

    >>> samebits.torch.avg_pool2d(torch.arange(4.0).view(1, 2, 2), 2)
    tensor([[[1.5000]]])
    """
    window = (kernel_size, stride, padding, ceil_mode, count_include_pad)
    if not is_recorded(input):
        return samebits.avg_pool2d(input, *window)
    return cast(Tensor, _autograd.AvgPool2d.apply(input, window))


@overridable
def global_avg_pool2d(input: Tensor) -> Tensor:
    """The average of each plane, as a plane of one cell.

    >>> samebits.torch.global_avg_pool2d(torch.ones(2, 3, 7, 7)).shape
    torch.Size([2, 3, 1, 1])
    """
    return avg_pool2d(input, input.shape[-2:])


@overridable
def adaptive_avg_pool2d(input: Tensor, output_size: int | Sequence[int | None] | None) -> Tensor:
    """Averages over PyTorch's adaptive windows, each in the order of `avg_pool2d`.

    >>> samebits.torch.adaptive_avg_pool2d(torch.arange(3.0).view(1, 1, 3), (None, 2))
    tensor([[[0.5000, 1.5000]]])
    """
    if input.dim() < 2:
        raise ValueError(f"input has shape {list(input.shape)}; it must have at least two axes")
    height, width = input.shape[-2:]
    wanted = output_size if isinstance(output_size, Sequence) else (output_size, output_size)
    if len(wanted) != 2 or any(extent is not None and extent < 1 for extent in wanted):
        raise ValueError(f"output_size is {output_size}; it must be one positive integer or (height, width)")
    rows, columns = wanted[0] or height, wanted[1] or width
    if height % rows == 0 and width % columns == 0:
        return avg_pool2d(input, (height // rows, width // columns))
    if not is_recorded(input):
        return samebits.adaptive_avg_pool2d(input, (rows, columns))
    pooling = _autograd.AdaptiveAvgPool2d
    return cast(Tensor, pooling.apply((rows, columns), *pooling.copies(input, (rows, columns))))


@overridable
def batch_norm(
    input: Tensor,
    running_mean: Tensor,
    running_var: Tensor,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    *,
    eps: float = 1e-5,
) -> Tensor:
    """`samebits.batch_norm`, by stored statistics, with gradients.

    >>> samebits.torch.batch_norm(torch.tensor([[5.0]]), torch.tensor([1.0]), torch.tensor([4.0]), eps=0)
    tensor([[2.]])
    """
    if not is_recorded(input, running_mean, running_var, weight, bias):
        return samebits.batch_norm(input, running_mean, running_var, weight, bias, eps=eps)
    return cast(Tensor, _autograd.BatchNorm.apply(input, running_mean, running_var, weight, bias, eps))


def may_use_batch_statistics(has_stored: bool) -> bool:
    """They are for training. Elsewhere they mean that `.eval()` was forgotten, and are a hole."""
    if thread.scope is not None and thread.scope.trains:
        return True
    remedy = "call .eval(), or train in the mode" if has_stored else "it needs track_running_stats"
    return report("batch_norm", f"the statistics of a batch depend on its other images; {remedy}")


@overridable
def sum(
    input: Tensor,
    dim: Ints | None = None,
    keepdim: bool = False,
    *,
    order: Literal["strict", "grouped"] = "strict",
    group: int = DEFAULT_GROUP,
) -> Tensor:
    """`samebits.sum` with a gradient.

    >>> samebits.torch.sum(torch.ones(2, 3), 1)
    tensor([3., 3.])
    """
    if not is_recorded(input):
        return samebits.sum(input, dim, keepdim, order=order, group=group)
    return cast(Tensor, _autograd.Sum.apply(input, dim, keepdim, order, group))
