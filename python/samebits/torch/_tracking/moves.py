"""The rules of operations that work cell by cell, along given axes, or only move cells."""

import functools
import math
from typing import Any

import torch
from torch import Tensor

from samebits.torch._tracking.call import MIXES, Call, FaultError, needs_gradient, rule
from samebits.torch._tracking.examples import ANYWHERE, Basis, Examples


@rule("dropout", whole=True)
@rule(
    """alias bernoulli clone copy detach empty_like exponential fill floor_divide full_like hardswish lift_fresh
    log_sigmoid_forward masked_fill native_dropout normal ones_like prelu_kernel rand_like randn_like to_copy uniform
    where zero zeros_like elu celu gelu hardshrink hardsigmoid hardtanh leaky_relu mish softplus softshrink threshold
    rsub"""
)
def cell_by_cell(call: Call) -> Any:
    shape = torch.broadcast_shapes(*(each.shape for each in call.tensors))
    examples = call.agreed(call.tensors, shape)
    if call.function._schema.is_mutable and needs_gradient(call.x) and not call.held(call.x):  # type: ignore[attr-defined]
        raise FaultError("it writes examples into a function of parameters. Use the form that returns a new tensor")
    try:
        operands = {name: call.spread(value, shape, examples) for name, value in call.given.items()}
    except FaultError:
        if call.basis is not Basis.GUESSED or any(needs_gradient(each) for each in call.tensors if call.held(each)):
            raise
        return call.tracker.shared(call.run())  # A parameter differs along that axis, so the guess was wrong.
    return call.run(examples, **operands)


@rule("mse_loss huber_loss smooth_l1_loss soft_margin_loss binary_cross_entropy binary_cross_entropy_with_logits")
def loss(call: Call) -> Any:
    if call["reduction"] != 0:
        raise FaultError("its mean or sum is over the examples of one forward pass. Give it reduction='none'")
    return cell_by_cell(call)


@rule("new_empty new_empty_strided new_full new_ones new_zeros")
def new(call: Call) -> Any:
    return call.tracker.shared(call.run())


@rule("view unsafe_view reshape_alias squeeze")
def reshape(call: Call) -> Any:
    examples, old = call.of_first(), call.x.shape
    result = call.run()
    found = examples.reshaped(call.tracker.count, old, result.shape)
    return call.tracker.faulty(call, result, MIXES) if found is None else call.holding(result, found)


@rule("permute transpose t")
def permute(call: Call) -> Any:
    examples, order = call.of_first(), list(range(max(call.x.dim(), 1)))
    if call.name == "permute":
        order = [order[axis] for axis in call["dims"]] or order
    else:
        first, second = (0, -1) if call.name == "t" else (call["dim0"], call["dim1"])
        order[first], order[second] = order[second], order[first]
    return call.run(examples.on(order.index(examples.axis)))


@rule("expand repeat")
def expand(call: Call) -> Any:
    examples, result = call.of_first(), call.run()
    axis = examples.axis + result.dim() - call.x.dim()
    is_repeated = call.x.dim() > 0 and result.shape[axis] != call.x.shape[examples.axis]
    return call.holding(result, ANYWHERE if is_repeated and call.tracker.count == 1 else examples.on(axis))


@rule("unsqueeze")
def unsqueeze(call: Call) -> Any:
    examples = call.of_first()
    return call.run(examples.on(examples.axis + (call["dim"] % (call.x.dim() + 1) <= examples.axis)))


def _axes(call: Call) -> list[int]:
    """Those that it works along. None given means all."""
    given: Any = next((call[name] for name in ("dim", "dims", "dimension") if call[name] is not None), [])
    rank = max(call.x.dim(), 1)
    return [axis % rank for axis in ([given] if isinstance(given, int) else given)] or list(range(rank))


def _along(call: Call, examples: Examples) -> Any:
    axes, rank = _axes(call), call.x.dim()
    call.require(examples.axis not in axes)
    result = call.run()
    first = result if isinstance(result, Tensor) else next(iter(result), call.x)
    removed = sum(axis < examples.axis for axis in axes) if first.dim() < rank else 0
    return call.holding(result, examples.on(examples.axis - removed))


@rule(
    """all amax amin aminmax any argmax argmin count_nonzero cumprod cumsum glu kthvalue linalg_vector_norm log_softmax
    logsumexp max mean min nansum norm prod softmax sort std std_mean sum topk var var_mean"""
)
def reduction(call: Call) -> Any:
    return _along(call, call.of_first())


@rule("flip index_fill index_select roll select slice split split_with_sizes unbind unfold unsafe_split")
def move(call: Call) -> Any:
    if call.name == "index_select" and not call.held(call.x):
        return call.x[(slice(None),) * _axes(call)[0] + (call["index"],)]
    examples = call.of_first()
    if examples.axis in _axes(call) and call.name == "slice":
        extent = call.x.shape[examples.axis]
        if range(extent)[call["start"] : call["end"] : call["step"]] == range(extent):
            return call.run(examples)
    if examples.axis in _axes(call) and examples.basis is Basis.GUESSED and not needs_gradient(call.x):
        return call.run()
    return _along(call, examples)


@rule("gather scatter scatter_add scatter_reduce")
def by_index(call: Call) -> Any:
    examples = call.agreed(call.tensors, call.x.shape)
    call.require(len({each.shape[examples.axis : examples.axis + 1] for each in call.tensors}) == 1)
    call.given |= {name: call.spread(x, x.shape, examples) for name, x in call.given.items() if isinstance(x, Tensor)}
    return _along(call, examples)


@rule("cat stack")
def join(call: Call) -> Any:
    leader = next(each for each in call.tensors if call.held(each))
    examples, is_stack = call.agreed(call.tensors, leader.shape), call.name == "stack"
    axis = call["dim"] % (leader.dim() + is_stack)
    call.require(is_stack or axis != examples.axis or len(call["tensors"]) == 1)
    pieces = [call.spread(each, each.shape, examples) for each in call["tensors"]]
    return call.run(examples.on(examples.axis + (is_stack and axis <= examples.axis)), tensors=pieces)


@rule("constant_pad_nd")
def pad(call: Call) -> Any:
    examples = call.of_first()
    first = 2 * (call.x.dim() - 1 - examples.axis)
    call.require(not any(call["pad"][first : first + 2]))
    return call.run(examples)


def on_last_axes(count: int, call: Call) -> Any:
    examples = call.of_first()
    call.require(examples.axis < call.x.dim() - count)
    return call.run(examples)


for _rank in (1, 2, 3):
    _names = """adaptive_avg_pool# adaptive_max_pool# avg_pool# max_pool# max_pool#_with_indices reflection_pad#
    replication_pad# upsample_nearest# upsample_nearest_exact#"""
    rule(_names.replace("#", f"{_rank}d"))(functools.partial(on_last_axes, _rank))
rule("upsample_linear1d")(functools.partial(on_last_axes, 1))
rule(
    """col2im global_avg_pool2d tril triu upsample_bicubic2d upsample_bicubic2d_aa upsample_bilinear2d
    upsample_bilinear2d_aa"""
)(functools.partial(on_last_axes, 2))
rule("im2col pixel_shuffle pixel_unshuffle upsample_trilinear3d")(functools.partial(on_last_axes, 3))
rule("channel_shuffle cross_entropy")(lambda call: call.run(_on_first_axis(call)))


def _on_first_axis(call: Call) -> Examples:
    examples = call.held(call.x) or ANYWHERE
    call.require(call.held(call.x) and examples.axis == 0)
    return examples


def _counts_examples(call: Call, index: Tensor) -> Examples:
    """Where an index holds the examples, if it is their own numbers, as in `x[torch.arange(len(x)), labels]`."""
    count = call.tracker.count
    call.require(index.dim() > 0 and index.flatten().tolist() == list(range(count)))
    return Examples(index.shape.index(count) if count in index.shape else 0)


@rule("index")
def index(call: Call) -> Any:
    x, indices, examples = call.x, list(call["indices"]), call.held(call.x)
    used = [axis for axis, each in enumerate(indices) if each is not None]
    if any(indices[axis].dtype.itemsize == 1 for axis in used):
        call.require(
            len(used) == 1 and not call.held(indices[used[0]]), "the size of its result depends on the examples"
        )
        if len(used) > 1 or examples is None or examples.basis is Basis.LOST:
            return call.run(ANYWHERE)
        return x[(*[slice(None)] * used[0], *indices[used[0]].nonzero().unbind(1))]
    if examples is None and needs_gradient(x) and used == [0]:
        ids = indices[0]
        rows = torch.embedding(x.reshape(len(x), math.prod(x.shape[1:])), torch.where(ids < 0, ids + len(x), ids))
        return rows.view(*ids.shape, *x.shape[1:])
    shape = torch.broadcast_shapes(*(indices[axis].shape for axis in used))
    are_adjacent = used == list(range(used[0], used[-1] + 1))
    if examples is not None and examples.axis not in used:
        call.require(not any(held and held.basis for held in map(call.held, indices)))
        is_before = are_adjacent and examples.axis < used[0]
        return call.run(
            examples.on(examples.axis + (0 if is_before else len(shape)) - sum(axis < examples.axis for axis in used))
        )
    if examples is not None and (examples.basis or not any(map(call.held, indices))):
        call.require(x.shape[examples.axis] == call.tracker.count)
        own = _counts_examples(call, indices[examples.axis])
        found = Examples(own.axis + len(shape) - indices[examples.axis].dim(), 1, examples.basis)
    else:
        found = call.agreed(indices, shape)
    return call.run(found.on(found.axis + (used[0] if are_adjacent else 0)))


@rule("index_put index_put_impl")
def index_put(call: Call) -> Any:
    """One value, written where a mask says or at the same places of every example."""
    examples, indices = call.held(call.x), call["indices"]
    if examples is None or call["values"].dim() > 0 or call.held(call["values"]):
        return call.tracker.without_rule(call)
    if examples.axis < len(indices) and (own := indices[examples.axis]) is not None and own.dtype.itemsize > 1:
        _counts_examples(call, own)
    return call.run(examples)
