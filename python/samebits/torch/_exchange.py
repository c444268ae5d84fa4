"""What ranks say to each other: first whether they agree, then their partial gradients."""

import hashlib
import itertools
import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import torch
import torch.distributed as dist
from torch import Tensor

from samebits._native import partials
from samebits.torch._scope import unseen


class DisagreementError(RuntimeError):
    """The ranks are not doing the same step, or one of them has failed. Every rank raises at the same point."""


class Images(NamedTuple):
    """The images from `begin` up to `end` of a global batch."""

    batch: int
    begin: int
    end: int

    @property
    def size(self) -> int:
        return self.end - self.begin

    def as_rows(self, per_image: int) -> "Images":
        return Images(*(number * per_image for number in self))


class Ranks:
    """A process group. Without torch.distributed it is this process alone, and nothing is sent."""

    def __init__(self, group: dist.ProcessGroup | None) -> None:
        self._group = group
        self.rank, self.count = 0, 1
        if group is not None or (dist.is_available() and dist.is_initialized()):
            self.rank, self.count = dist.get_rank(group), dist.get_world_size(group)
        if self.rank < 0:
            raise ValueError("this process is not a member of process_group")

    def announce(self, statement: Mapping[str, Any], begin: int = 0, end: int = 0) -> list[tuple[int, int, Any]]:
        """Each rank's range and statement. The statements themselves travel only if their hashes differ."""
        text = json.dumps(statement).encode()
        if self.count == 1:
            return [(begin, end, json.loads(text))]
        fingerprint = int.from_bytes(hashlib.sha256(text).digest()[:8], "little", signed=True)
        headers = self._gather(torch.tensor([begin, end, len(text), fingerprint])).tolist()
        statements = [json.loads(text)] * self.count
        if any(header[3] != fingerprint for header in headers):
            padded = bytearray(text.ljust(max(header[2] for header in headers)))
            texts = self._gather(torch.frombuffer(padded, dtype=torch.uint8))
            statements = [json.loads(row.numpy().tobytes()) for row in texts]
        return [(header[0], header[1], said) for header, said in zip(headers, statements, strict=True)]

    def copy_from(self, rank: int, tensor: Tensor) -> None:
        """It travels as bytes, since gloo knows few types. An expanded axis has one cell to write."""
        if self.count == 1 or tensor.numel() == 0:
            return
        cells = tensor.detach()[tuple(slice(None if stride else 1) for stride in tensor.stride())]
        received = tensor.detach().flatten().clone(memory_format=torch.contiguous_format)
        source = rank if self._group is None else dist.get_global_rank(self._group, rank)
        with unseen():
            dist.broadcast(received.view(torch.uint8), source, self._group)
        cells.copy_(received.view(tensor.shape)[tuple(map(slice, cells.shape))])

    def finish(self, subtrees: Tensor, ranges: Sequence[Images]) -> Tensor:
        """The whole batch's `[elements]`, from each rank's `[subtrees, elements]` for its entry of `ranges`.

        Each rank merges one slice of the elements, and then all gather the slices.
        """
        elements = subtrees.shape[1]
        if ranges[0].batch == 0:
            return subtrees.new_zeros(elements)
        if self.count == 1:
            return subtrees[0]
        width = -(-elements // self.count)
        heights = [partials.subtree_count(images) for images in ranges]
        height = heights[self.rank]
        padded = torch.nn.functional.pad(subtrees, (0, width * self.count - elements))
        outgoing = padded.view(height, self.count, width).transpose(0, 1).reshape(self.count * height, width)
        incoming = subtrees.new_empty(sum(heights), width)
        with unseen():
            dist.all_to_all_single(incoming, outgoing.contiguous(), heights, [height] * self.count, self._group)
        merged = partials.merge(list(zip(ranges, incoming.split(heights), strict=True)))
        return self._gather(merged[0]).view(-1)[:elements]

    def _gather(self, row: Tensor) -> Tensor:
        rows = row.new_empty(self.count, len(row))
        with unseen():
            dist.all_gather(list(rows), row, self._group)
        return rows


def require_no_failure(statements: Sequence[Mapping[str, Any]]) -> None:
    for rank, statement in enumerate(statements):
        if "failure" in statement:
            raise DisagreementError(f"rank {rank} failed with {statement['failure']}")


def require_same(subject: str, values: Mapping[int, Any]) -> None:
    """`values` holds what some ranks said. Of two lists, the error names the first entries that differ."""
    for (rank, value), (other_rank, other) in itertools.pairwise(values.items()):
        if value != other:
            said, other_said = first_unequal(value, other) if isinstance(value, list) else (value, other)
            raise DisagreementError(
                f"the ranks disagree on {subject}: rank {rank} has {said}, and rank {other_rank} has {other_said}"
            )


def first_unequal(left: Sequence[Any], right: Sequence[Any]) -> tuple[Any, Any]:
    return next(pair for pair in itertools.zip_longest(left, right, fillvalue="nothing more") if pair[0] != pair[1])


def require_partition(ranges: Sequence[Images]) -> None:
    held = sorted((images.begin, images.end) for images in ranges if images.size > 0)
    if [0, *(end for _, end in held)] != [*(begin for begin, _ in held), ranges[0].batch]:
        shares = ", ".join(f"rank {rank} has [{images.begin}, {images.end})" for rank, images in enumerate(ranges))
        raise DisagreementError(f"each image of the batch of {ranges[0].batch} must be on exactly one rank: {shares}")
