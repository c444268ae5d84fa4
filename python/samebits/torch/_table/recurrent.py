"""Recurrent layers, step by step on linear layers. The steps are those of PyTorch's cells, which give the same bits."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import torch
from torch import Tensor
from torch.nn import functional

from samebits.torch._table.entries import ours

#: From the products of the input and of the last hidden state, and the last state, to the next state.
Cell: TypeAlias = Callable[[Tensor, Tensor, Sequence[Tensor]], list[Tensor]]


def _lstm(fresh: Tensor, recurring: Tensor, state: Sequence[Tensor]) -> list[Tensor]:
    admit, forget, candidate, show = (recurring + fresh).chunk(4, 1)
    memory = forget.sigmoid() * state[1] + admit.sigmoid() * candidate.tanh()
    return [show.sigmoid() * memory.tanh(), memory]


def _gru(fresh: Tensor, recurring: Tensor, state: Sequence[Tensor]) -> list[Tensor]:
    width = state[0].shape[1]
    reset, keep = (recurring[:, : 2 * width] + fresh[:, : 2 * width]).sigmoid().chunk(2, 1)
    candidate = (fresh[:, 2 * width :] + recurring[:, 2 * width :] * reset).tanh()
    return [(state[0] - candidate) * keep + candidate]


_CELLS: dict[str, Cell] = {
    "lstm": _lstm,
    "gru": _gru,
    "rnn_tanh": lambda fresh, recurring, state: [(recurring + fresh).tanh()],
    "rnn_relu": lambda fresh, recurring, state: [(recurring + fresh).relu()],
}


def _direction(
    cell: Cell, x: Tensor, sizes: list[int] | None, state: list[Tensor], weights: Sequence[Any], backward: bool
) -> tuple[Tensor, list[Tensor]]:
    """A step takes the first rows of the state, as many as there are sequences that reach it.

    Without `sizes` the input is `[T, N, C]`, and otherwise packed.
    """
    input_weight, hidden_weight, input_bias, hidden_bias, *projection = weights
    products, outputs = functional.linear(x, input_weight, input_bias), []
    steps = products.unbind() if sizes is None else products.split(sizes)
    for fresh in reversed(steps) if backward else steps:
        rows = len(fresh)
        active = [part if rows == len(part) else part[:rows] for part in state]
        active = cell(fresh, functional.linear(active[0], hidden_weight, hidden_bias), active)
        if projection:
            active[0] = functional.linear(active[0], projection[0])
        outputs.append(active[0])
        state = [
            new if rows == len(old) else torch.cat([new, old[rows:]]) for new, old in zip(active, state, strict=True)
        ]
    return (torch.stack if sizes is None else torch.cat)(outputs[::-1] if backward else outputs), state


def _layers(
    cell: Cell,
    x: Tensor,
    batch_sizes: Tensor | None,
    first: Any,
    weights: Sequence[Tensor],
    has_biases: bool,
    layers: int,
    dropout: float,
    train: bool,
    bidirectional: bool,
) -> tuple[Tensor, ...]:
    directions, states = 1 + bidirectional, []
    sizes = None if batch_sizes is None else batch_sizes.tolist()
    each = len(weights) // (layers * directions)
    for layer in range(layers):
        x = functional.dropout(x, dropout, train and layer > 0)
        outputs = []
        for number in range(layer * directions, (layer + 1) * directions):
            own: list[Any] = list(weights[number * each : (number + 1) * each])
            own[2:2] = [] if has_biases else [None, None]
            state = [part[number] for part in ([first] if isinstance(first, Tensor) else first)]
            output, state = _direction(cell, x, sizes, state, own, number % directions == 1)
            outputs.append(output)
            states.append(state)
        x = torch.cat(outputs, -1)
    return x, *map(torch.stack, zip(*states, strict=True))


def _padded(cell: Cell, x: Tensor, *args: Any) -> tuple[Tensor, ...]:
    *others, batch_first = args
    y, *state = _layers(cell, x.transpose(0, 1) if batch_first else x, None, *others)
    return y.transpose(0, 1) if batch_first else y, *state


for _name, _cell in _CELLS.items():
    ours(f"{_name}.data", above_autograd=True)(functools.partial(_layers, _cell))
    ours(f"{_name}.input", above_autograd=True)(functools.partial(_padded, _cell))
