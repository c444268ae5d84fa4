"""The partial gradients of one forward and backward pass, and their sum over the passes of one rank."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import torch
from torch import Tensor

from samebits._native import partials
from samebits.torch._exchange import Images, first_unequal
from samebits.torch._table.gathering_gradients import added_rows
from samebits.torch._trainable import nodes_behind, refuse

Receiver: TypeAlias = Callable[[Tensor], None]


class Use(NamedTuple):
    """One meeting of examples with a parameter, or with a function of parameters.

    All passes of a step must have the same uses, in the same order.
    """

    parameter: str
    image_shape: list[int]
    group: int = 1
    rows: int = 1  # The leaves that each image gives the pair tree: more than one for a Linear on `[N, T, C]`.
    fused: bool = False
    size: int = 0
    sources: Sequence[str] = ()  # For a function, its parameters.

    def __str__(self) -> str:
        return (
            f"{self.parameter} on images of shape {self.image_shape} with group {self.group}" + ", fused" * self.fused
        )


def checksum(values: Tensor) -> str:
    return f"{zlib.crc32(values.detach().contiguous().flatten().view(torch.uint8).numpy().tobytes()):08x}"


class Pass:
    """Stands in for autograd's parameter gradients during one forward and backward pass."""

    def __init__(self, images: Images, names: Mapping[Tensor, str]) -> None:
        self.images = images
        self._names = names
        self._calls: list[tuple[Use, Tensor, list[Tensor]]] = []

    def enrol(self, shared: Tensor, *described: Any) -> Receiver:
        """Notes a use in the forward pass. The backward pass gives its subtrees to what this returns."""
        name, sources = self._names.get(shared), []
        if name is None:
            variables = [node.variable for node in nodes_behind(shared) if hasattr(node, "variable")]
            refuse(
                f"a parameter of another model, or another tensor of shape {list(each.shape)}: it needs a gradient"
                for each in variables
                if each not in self._names
            )
            sources = sorted(self._names[each] for each in variables)
            # Its values must be the same in every pass. Those of a view are.
            is_view = shared._base is not None and shared._base in self._names
            name = f"a function of {' and '.join(sources)}" + ("" if is_view else f" with checksum {checksum(shared)}")
        subtrees: list[Tensor] = []
        self._calls.append((Use(name, *described)._replace(size=shared.numel(), sources=sources), shared, subtrees))
        return subtrees.append

    def results(self) -> list[tuple[Use, Tensor, Tensor]]:
        """Each use with its tensor and subtrees, in call order. One that the loss does not depend on is left out."""
        return [(use, shared, subtrees[0]) for use, shared, subtrees in self._calls if subtrees]


def embedding_partial(ids: Tensor, dy: Tensor, entries: int, padding: int, images: Images) -> Tensor:
    """`image_sum` of each image's gradient for the table, from `[N, T]` and `[N, T, C]`, without forming those.

    Only the rows that are looked up go through the tree. The others are +0.0, which changes no sum.
    """
    sizes = partials.image_sum(torch.ones(images.size, dtype=torch.float32), images).flatten().long().tolist()
    subtrees = dy.new_zeros(len(sizes), entries, dy.shape[2])
    for subtree, own_ids, rows in zip(subtrees, ids.split(sizes), dy.split(sizes), strict=True):
        nodes, places = torch.arange(len(own_ids)).repeat_interleave(own_ids.shape[1]), own_ids.flatten()
        rows = rows.flatten(0, 1)
        for _ in range((len(own_ids) - 1).bit_length() + 1):
            keys, targets = (nodes * entries + places).unique(return_inverse=True)
            nodes, places, rows = keys // entries // 2, keys % entries, added_rows(targets, rows, len(keys))
        subtree[places] = rows
        if padding >= 0:
            subtree[padding] = 0
    return subtrees.flatten(1)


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
        self.shared: list[Tensor] = []  # For each use, its tensor in the last pass.
        self.blocks: dict[int, Tensor] = {}

    def add(self, finished: Pass, losses: Tensor) -> None:
        """Takes in the pass over the images that come next."""
        results = finished.results()
        uses = [use for use, _, _ in results]
        if self.blocks and uses != self.uses:
            earlier, now = first_unequal(self.uses, uses)
            raise ValueError(f"the micro-batches of a step must run alike: one has {earlier}, and the next has {now}")
        of_loss = partials.image_sum(losses, finished.images)
        blocks = {}
        for rows, columns in into_blocks(uses, [subtrees for _, _, subtrees in results], of_loss).items():
            blocks[rows] = torch.cat(columns, dim=1)
            if self.blocks:
                parts = [(self.images.as_rows(rows), self.blocks[rows]), (finished.images.as_rows(rows), blocks[rows])]
                blocks[rows] = partials.merge(parts)
        self.shared = [shared for _, shared, _ in results]
        self.images, self.uses, self.blocks = self.images._replace(end=finished.images.end), uses, blocks
