"""The rules of products, convolutions, embeddings, norms and attention, in which examples meet parameters."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from samebits import _native
from samebits._native import partials
from samebits.torch import _autograd, _functional
from samebits.torch._meetings import GlobalBatchNorm
from samebits.torch._norms import by_channel
from samebits.torch._partials import Receiver, embedding_partial
from samebits.torch._scope import current, untracked
from samebits.torch._tracking.call import MIXES, Call, FaultError, needs_gradient, rule
from samebits.torch._tracking.examples import Examples
from samebits.torch._tracking.moves import on_last_axes
from samebits.torch._tracking.tracker import Diverted, stand_in


def _receiver(call: Call, partial: Callable[[bool, Tensor, Tensor], Tensor], *described: Any) -> _autograd.Receiver:
    """Enrols the weight and the bias of a layer. `partial` is told which is wanted, the input and the gradient."""
    trained = [name for name in ("weight", "bias") if needs_gradient(call[name])]
    takers = [(name == "weight", call.tracker.enrol(call[name], *described)) for name in trained]

    def receive(input: Tensor, dy: Tensor) -> None:
        for of_weight, take in takers:
            take(partial(of_weight, input, dy))

    return receive


def _trains(call: Call) -> bool:
    return needs_gradient(call["weight"]) or needs_gradient(call["bias"])


@rule("linear")
def linear(call: Call) -> Any:
    x, count, images = call.x, call.tracker.count, call.tracker.images
    examples = call.of_first()
    call.require(examples.axis < x.dim() - 1)
    if not _trains(call):
        return call.run(examples)
    rows = math.prod(x.shape[:-1]) // count

    def partial(of_weight: bool, *both: Tensor) -> Tensor:
        input, dy = (examples.apart(count, each).reshape(count, rows, each.shape[-1]) for each in both)
        return (
            partials.linear_weight_grad(input, dy, False, images)
            if of_weight
            else partials.linear_bias_grad(dy, images)
        )

    receive = _receiver(call, partial, [rows, x.shape[-1]], 1, rows)
    with untracked():
        result = _autograd.Linear.apply(x, stand_in(call["weight"]), stand_in(call["bias"]), call["fused"], receive)
    return call.holding(result, examples)


@rule("conv2d")
def conv2d(call: Call) -> Any:
    x, weight, images = call.x, call["weight"], call.tracker.images
    if not _trains(call) or x.dim() != 4 or len(x) != images.size:
        return convolution(call)
    examples = call.of_first()
    call.require(examples.axis == 0)
    sizes = _native.conv_window(weight.shape, call["stride"], call["padding"], call["dilation"])
    window = _autograd.ConvWindow(*sizes, call["groups"], call["group"], call["fused"])

    def partial(of_weight: bool, input: Tensor, dy: Tensor) -> Tensor:
        if of_weight:
            return partials.conv2d_weight_grad(input, dy, weight.shape, *window, images)
        return partials.conv2d_bias_grad(dy, window.group, images)

    receive = _receiver(call, partial, list(x.shape[1:]), window.group, 1, window.fused)
    with untracked():
        result = _autograd.Conv2d.apply(x, stand_in(weight), stand_in(call["bias"]), window, receive)
    return call.holding(result, examples)


def _for_each_example(call: Call, shared: Any) -> Any:
    """A shared tensor with a new first axis, so that each example has a gradient of its own for it."""
    count = call.tracker.count
    if shared is None:
        return [None] * count
    return call.spread(shared, (count, *shared.shape), Examples(0)).expand(count, *shared.shape)


@rule("convolution")
def convolution(call: Call) -> Any:
    if not _trains(call):
        return on_last_axes(call["weight"].dim() - 1, call)
    examples = call.of_first()
    call.require(examples.axis == 0 and call.x.dim() == call["weight"].dim())
    with untracked():
        operands = (
            examples.apart(call.tracker.count, call.x),
            *(_for_each_example(call, call[name]) for name in ("weight", "bias")),
        )
        parts = [
            call.run(input=x, weight=weight, **{"bias": bias} if bias is not None else {})
            for x, weight, bias in zip(*operands, strict=True)
        ]
        return call.holding(examples.together(torch.stack(parts)), examples)


@rule("matmul", whole=True)
@rule("mm bmm mv")
def matmul(call: Call) -> Any:
    x, y = call.tensors
    held = call.held(x)
    if held is None:
        if y.dim() == 1:
            raise FaultError(MIXES)
        return torch.matmul(y.mT, x) if x.dim() == 1 else torch.matmul(y.mT, x.mT).mT
    if call.held(y):
        call.require(min(x.dim(), y.dim()) > 2)
        rank = max(x.dim(), y.dim())
        examples = call.agreed((x, y), [1] * rank)
        call.require(examples.axis < rank - 2)
        return call.run(examples)
    if y.dim() == 1:
        return torch.matmul(x, y[:, None]).squeeze(-1)
    own_axis = held.axis + y.dim() - x.dim()
    if 0 <= own_axis < y.dim() - 2 and y.shape[own_axis] > 1:
        with untracked():
            y = call.tracker.shared(call.tracker.of_one_example(y, held.on(own_axis)))
    if y.dim() <= x.dim() and math.prod(y.shape[:-2]) == 1 and y.dtype is torch.float32 and y.numel() > 0:
        return _functional.linear(x, y.view(y.shape[-2:]).mT, fused=current().fused)
    call.require(held.axis < x.dim() - 1)
    rank, count = max(x.dim(), y.dim()), call.tracker.count
    examples = held.on(held.axis + rank - x.dim())
    with untracked():
        parts, matrices = examples.apart(count, x[(None,) * (rank - x.dim())]), y[(None,) * (rank - y.dim())]
        return call.holding(examples.together(parts @ _for_each_example(call, matrices)), examples)


@rule("addmm baddbmm addmv")
def addmm(call: Call) -> Any:
    start, x, y = call.tensors
    products = x @ y if call["alpha"] == 1 else x @ y * call["alpha"]
    return products if call["beta"] == 0 else products.add(start, alpha=call["beta"])


@rule("embedding")
def embedding(call: Call) -> Any:
    table, ids, examples = call["weight"], call["indices"], call.held(call["indices"])
    if examples is None or (call.held(table) or examples).basis > examples.basis:
        raise FaultError(MIXES)
    if not needs_gradient(table):
        return call.run(examples)
    if call["scale_grad_by_freq"] or call["sparse"]:
        raise FaultError("scale_grad_by_freq and sparse would see only the examples of one forward pass")
    count, images = call.tracker.count, call.tracker.images
    take: Receiver = call.tracker.enrol(table, [ids.numel() // count])

    def receive(dy: Tensor) -> None:
        places, rows = examples.apart(count, ids).reshape(count, -1), examples.apart(count, dy)
        take(embedding_partial(places.long(), rows.reshape(*places.shape, -1), len(table), call["padding_idx"], images))

    with untracked():
        return call.holding(Diverted.apply(stand_in(table), lambda own: torch.embedding(own, ids), receive), examples)


def _affine(x: Tensor, weight: Tensor | None, bias: Tensor | None) -> Tensor:
    """The last two steps of a norm, with its bits."""
    scaled = x if weight is None else x * weight
    return scaled if bias is None else scaled + bias


@rule("native_layer_norm native_group_norm")
def row_norm(call: Call) -> Any:
    examples, is_of_groups = call.of_first(), call.name == "native_group_norm"
    call.require(examples.axis < (1 if is_of_groups else call.x.dim() - len(call["normalized_shape"])))
    if not _trains(call):
        return call.run(examples)
    y, *statistics = call.run(examples, weight=None, bias=None)
    return _affine(
        y, *(by_channel(call[name], y) if is_of_groups else call[name] for name in ("weight", "bias"))
    ), *statistics


@rule("batch_norm", whole=True)
def batch_norm(call: Call) -> Any:
    x, examples, running = call.x, call.of_first(), (call["running_mean"], call["running_var"])
    weight, bias = (by_channel(call[name], x) for name in ("weight", "bias"))
    call.require(examples.axis != 1)
    if call["training"]:
        count = call.tracker.count
        if count > 1 and (examples.axis != 0 or len(x) != count * examples.inner):
            raise ValueError(
                f"batch norm's input has shape {list(x.shape)}; its first axis must hold the examples in order"
            )
        meetings = call.tracker.meetings
        meetings.require_whole_share(call.tracker.images)
        with untracked():
            y = GlobalBatchNorm.apply(x, meetings, running, call["momentum"], call["eps"])
        return _affine(call.holding(y, examples), weight, bias)
    if not _trains(call):
        return call.run(examples)
    mean, variance = (by_channel(each, x) for each in running)
    return _affine(x - mean, (1 if weight is None else weight) / (variance + call["eps"]).sqrt(), bias)


@rule("scaled_dot_product_attention", whole=True)
def attention(call: Call) -> Any:
    named = {name: x for name, x in call.given.items() if isinstance(x, Tensor)}
    rank = max(x.dim() for x in named.values())
    extents = [max(x.shape[axis] for x in named.values() if x.dim() >= -axis) for axis in range(-rank, -2)]
    examples = call.agreed(call.tensors, (*extents, call.x.shape[-2], call["key"].shape[-2]))
    call.require(examples.axis < rank - 2)
    return call.run(
        examples, **{name: call.spread(x, (*extents, *x.shape[-2:]), examples) for name, x in named.items()}
    )
