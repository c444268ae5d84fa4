"""Lets a data-parallel wrapper take over the gradients of the parameters of `conv2d` and `linear`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple, TypeAlias

from torch import Tensor


class ConvWindow(NamedTuple):
    """The arguments of a convolution besides its tensors."""

    stride: tuple[int, int]
    padding: tuple[int, int, int, int]  # Top, left, bottom, right.
    dilation: tuple[int, int]
    groups: int
    group: int
    fused: bool


class LayerCall(NamedTuple):
    """One call whose weight or bias needs a gradient. A linear layer has no window."""

    weight: Tensor
    bias: Tensor | None
    window: ConvWindow | None
    input_shape: tuple[int, ...]


#: Called in the backward pass with the call's input and the gradient of its output.
Receiver: TypeAlias = Callable[[Tensor, Tensor], None]
#: Called in the forward pass, and so in call order.
Sink: TypeAlias = Callable[[LayerCall], Receiver]

_sink: ContextVar[Sink | None] = ContextVar("sink", default=None)


@contextmanager
def divert_parameter_gradients(sink: Sink) -> Iterator[None]:
    """Layers called inside this block give autograd no gradient for their parameters; `sink` gets what makes them."""
    token = _sink.set(sink)
    try:
        yield
    finally:
        _sink.reset(token)


def receiver_for(input: Tensor, weight: Tensor, bias: Tensor | None, window: ConvWindow | None) -> Receiver | None:
    sink = _sink.get()
    if sink is None or not (weight.requires_grad or (bias is not None and bias.requires_grad)):
        return None
    return sink(LayerCall(weight, bias, window, tuple(input.shape)))
