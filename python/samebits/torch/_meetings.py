"""What ranks need of each other in the middle of a step: a key for dropout, and the statistics of the global batch."""

from collections.abc import Sequence
from typing import Any, cast

import torch
from torch import Tensor
from torch.autograd.function import Function, once_differentiable

from samebits import DEFAULT_GROUP
from samebits._native import partials
from samebits.torch._chain import Chain
from samebits.torch._exchange import Images, Ranks, require_no_failure, require_partition, require_same
from samebits.torch._norms import by_channel, input_gradient, normalised, update_running
from samebits.torch._scope import unseen

STAGE, END_OF_STEP = "what comes next", "a step"
_KEY, _STATISTICS = "a random key", "batch statistics"

Announced = Sequence[tuple[int, int, Any]]


def is_meeting(announced: Announced) -> bool:
    return any(said.get(STAGE) in (_KEY, _STATISTICS) for _, _, said in announced)


class Meetings:
    """Those of one step. A rank without images is at the end of the step by then, and takes part from there."""

    def __init__(self, ranks: Ranks, share: Images) -> None:
        self._ranks, self.share = ranks, share
        self._first_state = torch.get_rng_state()
        self._key: int | None = None
        self.has_failed = self.has_statistics = False

    @property
    def key(self) -> int:
        """What rank 0's generator would have drawn when the step began. Each rank's generator moves on by one draw."""
        if self._key is None:
            self._attend(self._announce(_KEY, []))
        assert self._key is not None
        return self._key

    def require_whole_share(self, images: Images) -> None:
        if images != self.share:
            raise ValueError(
                f"a forward pass has {images.size} of this rank's {self.share.size} images; batch statistics need all "
                "at once. Use no micro-batches, or call .eval() on the batch norm"
            )

    def total(self, terms: Tensor) -> Tensor:
        """For each channel, `batch_norm_bias_grad` of the terms of the global batch."""
        rows = len(terms) // self.share.size
        subtrees = partials.batch_norm_bias_grad(terms, DEFAULT_GROUP, self.share.as_rows(rows))
        return cast(Tensor, self._attend(self._announce(_STATISTICS, [rows, *terms.shape[1:]]), subtrees))

    def serve(self, announced: Announced) -> None:
        self._attend(announced)

    def _announce(self, stage: str, shape: list[int]) -> Announced:
        with unseen():
            statement = {STAGE: stage, "the size of the batch": self.share.batch, "the shape of an image": shape}
            return self._ranks.announce(statement, *self.share[1:])

    def _attend(self, announced: Announced, subtrees: Tensor | None = None) -> Any:
        self.has_failed = True  # All ranks raise alike below, so none must announce it.
        require_no_failure([said for _, _, said in announced])
        present = {
            rank: said for rank, (begin, end, said) in enumerate(announced) if begin < end or said[STAGE] != END_OF_STEP
        }
        for subject in (STAGE, "the size of the batch", "the shape of an image"):
            require_same(subject, {rank: said[subject] for rank, said in present.items()})
        said = next(iter(present.values()))
        ranges = [Images(said["the size of the batch"], begin, end) for begin, end, _ in announced]
        require_partition(ranges)
        self.has_failed = False
        with unseen():
            if said[STAGE] == _KEY:
                key = torch.empty(1, dtype=torch.int64).random_()
                self._ranks.copy_from(0, key.random_(generator=torch.Generator().set_state(self._first_state)))
                self._key = int(key)
                return None
            self.has_statistics = True
            rows, channels = said["the shape of an image"][:2]
            own = torch.empty(0, channels, dtype=torch.float32) if subtrees is None else subtrees
            return self._ranks.finish(own, [images.as_rows(rows) for images in ranges])


class GlobalBatchNorm(Function):
    """Batch norm without weight and bias. Each of its sums is by the pair tree over the global batch."""

    @staticmethod
    def forward(
        ctx: Any, x: Tensor, meetings: Meetings, running: tuple[Any, Any], momentum: float, eps: float
    ) -> Tensor:
        count = x.numel() // (x.shape[1] * meetings.share.size) * meetings.share.batch
        mean = meetings.total(x) / count
        variance = meetings.total(Chain(x).sub(by_channel(mean, x)).square().run()) / count
        update_running(running, mean, variance, count, momentum)
        ctx.meetings, ctx.count, ctx.statistics = (
            meetings,
            count,
            (by_channel(mean, x), by_channel((variance + eps).rsqrt(), x)),
        )
        ctx.save_for_backward(x)
        return normalised(x, *ctx.statistics).run()

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor | None, ...]:
        (x,), (mean, rstd) = ctx.saved_tensors, ctx.statistics
        terms = (dy, normalised(x, mean, rstd).mul(dy).run())
        mean_dy, mean_product = (by_channel(ctx.meetings.total(each) / ctx.count, x) for each in terms)
        return input_gradient(normalised(x, mean, rstd), dy, mean_dy, mean_product, rstd), None, None, None, None
