"""The partial gradients of one forward and backward pass, and their sum over the passes of one rank."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from samebits._native import partials
from samebits.torch._exchange import Images, first_unequal
from samebits.torch._sink import LayerCall, Receiver
from samebits.torch._trainable import refuse


class Use(NamedTuple):
    """One use of one parameter. All passes of a step must have the same uses, in the same order."""

    parameter: str
    image_shape: list[int]
    group: int
    rows: int  # The leaves that each image gives the pair tree: more than one for a Linear on `[N, T, C]`.
    fused: bool = False

    def __str__(self) -> str:
        return (
            f"{self.parameter} on images of shape {self.image_shape} with group {self.group}" + ", fused" * self.fused
        )


class Pass:
    """Stands in for autograd's parameter gradients during one forward and backward pass."""

    def __init__(self, images: Images, names: Mapping[Tensor, str]) -> None:
        self.images = images
        self._names = names
        self._calls: list[list[tuple[Use, Tensor]]] = []

    def enrol(self, call: LayerCall) -> Receiver:
        """The sink of the forward pass."""
        trained = [tensor for tensor in (call.weight, call.bias) if tensor is not None and tensor.requires_grad]
        refuse(
            f"a call with weights of shape {list(call.weight.shape)}: its weight or bias needs a gradient, but is "
            "computed, or belongs to another model"
            for tensor in trained
            if tensor not in self._names
        )
        shape = list(call.input_shape)
        if len(shape) < (4 if call.window else 2) or shape[0] != self.images.size:
            refuse(
                [f"{self._names[trained[0]]}: its input {shape} must have one entry for each image on its first axis"]
            )
        group, rows = (call.window.group, 1) if call.window else (1, math.prod(shape[1:-1]))
        fused = call.window is not None and call.window.fused
        results: list[tuple[Use, Tensor]] = []
        self._calls.append(results)

        def receive(input: Tensor, dy: Tensor) -> None:
            for tensor in trained:
                subtrees = _partial(call, tensor is call.weight, input, dy, self.images)
                results.append((Use(self._names[tensor], shape[1:], group, rows, fused), subtrees))

        return receive

    def results(self) -> list[tuple[Use, Tensor]]:
        """In call order. A call that the loss does not depend on has none."""
        return [result for results in self._calls for result in results]


def _partial(call: LayerCall, of_weight: bool, input: Tensor, dy: Tensor, images: Images) -> Tensor:
    if call.window is None:
        return (
            partials.linear_weight_grad(input, dy, False, images)
            if of_weight
            else partials.linear_bias_grad(dy, images)
        )
    if of_weight:
        return partials.conv2d_weight_grad(input, dy, call.weight.shape, *call.window, images)
    return partials.conv2d_bias_grad(dy, call.window.group, images)


def into_blocks(uses: Sequence[Use], values: Sequence[Any], of_loss: Any) -> dict[int, list[Any]]:
    """Uses with as many rows have the same tree, so they lie side by side in one block, and the loss before them."""
    blocks: dict[int, list[Any]] = defaultdict(list, {1: [of_loss]})
    for use, value in zip(uses, values, strict=True):
        blocks[use.rows].append(value)
    return blocks


class Accumulator:
    """The finished subtrees of all the images that a rank has run: a logarithm of their number, however they came."""

    def __init__(self, images: Images) -> None:
        self.images = images
        self.uses: list[Use] = []
        self.blocks: dict[int, Tensor] = {}

    def add(self, finished: Pass, losses: Tensor) -> None:
        """Takes in the pass over the images that come next."""
        results = finished.results()
        uses = [use for use, _ in results]
        if self.blocks and uses != self.uses:
            earlier, now = first_unequal(self.uses, uses)
            raise ValueError(f"the micro-batches of a step must run alike: one has {earlier}, and the next has {now}")
        of_loss = partials.image_sum(losses, finished.images)
        blocks = {}
        for rows, columns in into_blocks(uses, [subtrees for _, subtrees in results], of_loss).items():
            blocks[rows] = torch.cat(columns, dim=1)
            if self.blocks:
                parts = [(self.images.as_rows(rows), self.blocks[rows]), (finished.images.as_rows(rows), blocks[rows])]
                blocks[rows] = partials.merge(parts)
        self.images, self.uses, self.blocks = self.images._replace(end=finished.images.end), uses, blocks
