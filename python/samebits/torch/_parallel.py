"""Data-parallel training whose gradients do not depend on how the batch is cut."""

import contextlib
import functools
import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NoReturn

import torch
import torch.distributed as dist
from torch import Tensor, nn

import samebits
from samebits._arrays import refuses_cut_gradients
from samebits.torch import _outside, _trainable
from samebits.torch._convert import settings_of
from samebits.torch._exchange import Images, Ranks, require_no_failure, require_partition, require_same
from samebits.torch._holes import leaves
from samebits.torch._meetings import END_OF_STEP, STAGE, Meetings, is_meeting
from samebits.torch._partials import Accumulator, Pass, Use, checksum, into_blocks
from samebits.torch._scope import Scope, Settings, thread, untracked
from samebits.torch._tracking import CopiesAsInABatch, Tracker
from samebits.torch._training import require_integer

# Ranks compare this many weights of each parameter at every step. A checkpoint that only some loaded shows in any few.
_COMPARED_WEIGHTS = 64


def _refuse_draw(*_: Any) -> NoReturn:
    raise ValueError(
        "the backward pass draws random numbers, as checkpointing does; they would not be the forward pass's"
    )


@contextmanager
def _for_backward(fused: bool) -> Iterator[None]:
    outer, thread.draw = thread.draw, _refuse_draw
    try:
        with Scope(Settings(fused)):
            yield
    finally:
        thread.draw = outer


class Step:
    """One global batch, as `DataParallel.step` gives it. Each forward pass takes the rank's next images."""

    def __init__(self, images: Images, names: Mapping[Tensor, str], tracker: Tracker) -> None:
        self._images, self._names, self._tracker = images, names, tracker
        self._done = Accumulator(images._replace(end=images.begin))
        self._pass: Pass | None = None
        self._loss: Tensor | None = None

    @property
    def share(self) -> slice:
        """This rank's images, as a slice of the global batch."""
        return slice(self._images.begin, self._images.end)

    def slices(self, micro_batch: int | None = None) -> list[slice]:
        """`share` in pieces of at most `micro_batch` images, or in one. There are none if the rank has no images."""
        _, begin, end = self._images
        size = max(end - begin, 1) if micro_batch is None else require_integer("micro_batch", micro_batch, 1)
        return [slice(first, min(first + size, end)) for first in range(begin, end, size)]

    def backward_cross_entropy(self, logits: Tensor, labels: Tensor) -> None:
        """Runs the backward pass of the global batch's mean cross-entropy, for the images of the last forward pass."""
        with torch.no_grad():
            losses, gradient = samebits.cross_entropy_with_grad(logits, labels, self._images.batch)
        self._backward("logits", logits, gradient, losses, labels)

    def backward(self, losses: Tensor) -> None:
        """The same for a loss of your own, given for each image. Each starts with the gradient `1 / batch`."""
        if losses.dim() != 1:
            raise ValueError(f"losses has shape {list(losses.shape)}; it must hold one loss for each image")
        with untracked():
            self._backward("losses", losses, torch.ones_like(losses) / self._images.batch, losses.detach())

    @property
    def loss(self) -> Tensor:
        """The global batch's mean loss, once the step has ended."""
        if self._loss is None:
            raise RuntimeError("the loss is known only after the step's with block has ended without an error")
        return self._loss

    def _begin_pass(self, inputs: Sequence[Tensor]) -> None:
        self._require_no_open_pass()
        count = len(inputs[0])
        batch, _, done = self._done.images
        if done + count > self._images.end:
            raise ValueError(
                f"the input has {count} images, but this rank has only {self._images.end - done} left of its share of "
                f"{self._images.size}. Index the global batch with step.slices()"
            )
        self._pass = Pass(Images(batch, done, done + count), self._names)
        self._tracker.begin_pass(self._pass, inputs)

    def _backward(self, name: str, root: Tensor, gradient: Tensor, losses: Tensor, *targets: Any) -> None:
        if self._pass is None:
            raise RuntimeError("each backward pass needs its own forward pass through the wrapper, with gradients on")
        count = self._pass.images.size
        if len(root) != count:
            raise ValueError(f"{name} has shape {list(root.shape)}; the forward pass had {count} images")
        if count > 0:
            if root.grad_fn is None:
                raise ValueError(f"{name} has no gradient; it must be computed from a trainable parameter")
            with untracked(), _for_backward(self._tracker.scope.fused):
                _trainable.refuse(
                    self._tracker.faults_of(root, *(each for each in targets if isinstance(each, Tensor)))
                )
                _trainable.refuse(_trainable.graph_faults(root, self._names))
                root.backward(gradient)
                self._done.add(self._pass, losses)
        self._tracker.end_pass()
        self._pass = None

    def _require_no_open_pass(self) -> None:
        if self._pass is not None:
            raise RuntimeError("a forward pass must be followed by step.backward_cross_entropy or step.backward")

    def _require_complete(self) -> None:
        self._require_no_open_pass()
        if self._done.images != self._images:
            raise ValueError(f"this rank ran {self._done.images.size} of the {self._images.size} images of its share")


class DataParallel(nn.Module):
    """Trains `module` to the same bits on any number of processes, threads and micro-batches.

    It uses `process_group`, or else torch.distributed's default group, or else this process alone. Every rank must make
    it at the same point, and receives rank 0's parameters and buffers. A layer that cannot keep the promise is refused.

    >>> model = samebits.torch.DataParallel(samebits.torch.Linear(4, 3))
    >>> images, labels = torch.ones(5, 4), torch.tensor([0, 1, 2, 0, 1])
    >>> with model.step(len(images)) as step:
    ...     for part in step.slices(micro_batch=2):
    ...         step.backward_cross_entropy(model(images[part]), labels[part])
    >>> model.module.weight.grad.shape, step.loss.shape
    (torch.Size([3, 4]), torch.Size([]))
    """

    def __init__(self, module: nn.Module, process_group: dist.ProcessGroup | None = None) -> None:
        super().__init__()
        self.module = module
        self._ranks = Ranks(process_group)
        self._step: Step | None = None
        self._last_uses: list[Use] = []
        with self._failure_announced():
            if not isinstance(module, nn.Module):
                raise TypeError(f"module is of type {type(module).__name__}; it must be a torch.nn.Module")
            _trainable.check_layers(module)
        tensors = dict(itertools.chain(module.named_parameters(), module.named_buffers()))
        described = [
            f"{'trainable ' * tensor.requires_grad}{name}, {tensor.dtype} of shape {list(tensor.shape)}"
            for name, tensor in tensors.items()
        ]
        self._agree("a new wrapper", {"the model": described})
        for tensor in tensors.values():
            self._ranks.copy_from(0, tensor)

    def forward(self, *inputs: Any, **keywords: Any) -> Any:
        """Runs the module. In a step, the first axis of the first tensor counts the images."""
        scope = Scope(Settings(self._is_fused(), model=self.module))
        if not torch.is_grad_enabled():
            with scope:
                return self.module(*inputs, **keywords)
        if self._step is None:
            raise RuntimeError("call the wrapper inside `with model.step(batch)` to train, or under torch.no_grad()")
        tensors = [leaf for leaf in leaves((inputs, keywords)) if isinstance(leaf, Tensor)]
        if not tensors or tensors[0].dim() == 0:
            raise ValueError("the first tensor among the inputs must have the images on its first axis")
        self._step._begin_pass(tensors)
        scope.trains, token = True, refuses_cut_gradients.set(True)
        try:
            with scope, CopiesAsInABatch(self._step._tracker) if len(tensors[0]) == 1 else contextlib.nullcontext():
                return self.module(*inputs, **keywords)
        finally:
            refuses_cut_gradients.reset(token)

    def _is_fused(self) -> bool:
        return any(each is not None and each.fused for each in (thread.scope, settings_of(self.module)))

    @contextmanager
    def step(self, batch: int, share: slice | None = None) -> Iterator[Step]:
        """One step over a global batch of `batch` images. At the end of the block every rank has its whole gradient.

        `share` is this rank's consecutive images, of any number; by default the ranks take even shares in order. Each
        `.grad` is replaced, not added to. If the ranks disagree or one of them raises, all raise and none changes.
        """
        if self._step is not None:
            raise RuntimeError("a step is already open; steps do not nest")
        parameters = dict(self.module.named_parameters())
        _outside.forget(parameters.values())
        with self._statistics_kept_on_failure():
            with self._failure_announced():
                images = self._images_of(batch, share)
                _trainable.check_layers(self.module)
            meetings = Meetings(self._ranks, images)
            tracker = Tracker(self.module, meetings, self._is_fused())
            with self._failure_announced(meetings):
                self._step = step = Step(images, {tensor: name for name, tensor in parameters.items()}, tracker)
                try:
                    with tracker.watching():
                        yield step
                finally:
                    self._step = None
                step._require_complete()
            with untracked(), _for_backward(tracker.scope.fused):
                ranges, uses = self._agree_on_step(step._done, parameters, meetings)
                total_loss, totals = self._exchange(step._done, ranges, uses)
                gradients = self._gradients(step._done, ranges, uses, totals, parameters)
                if meetings.has_statistics:
                    self._copy_to_idle_ranks(ranges, list(self.module.buffers()))
                step._loss = total_loss / max(images.batch, 1)
        for name, parameter in parameters.items():
            parameter.grad = gradients.get(name)
        _outside.await_update(parameters.values())

    @contextmanager
    def _statistics_kept_on_failure(self) -> Iterator[None]:
        norms = (each for each in self.module.modules() if isinstance(each, nn.modules.batchnorm._NormBase))
        saved = [(buffer, buffer.clone()) for norm in norms if norm.training for buffer in norm.buffers()]
        try:
            yield
        except Exception:
            for buffer, values in saved:
                buffer.copy_(values)
            raise

    def _images_of(self, batch: int, share: slice | None) -> Images:
        batch = require_integer("batch", batch, 0)
        if share is None:
            rank, count = self._ranks.rank, self._ranks.count
            return Images(batch, batch * rank // count, batch * (rank + 1) // count)
        if not isinstance(share, slice) or share.step not in (None, 1):
            raise TypeError(f"share is {share!r}; it must be a slice of consecutive images")
        begin = require_integer("share.start", share.start or 0, 0, batch)
        end = require_integer("share.stop", batch if share.stop is None else share.stop, begin, batch)
        return Images(batch, begin, end)

    @contextmanager
    def _failure_announced(self, meetings: Meetings | None = None) -> Iterator[None]:
        """A rank that fails still comes to the next agreement, so that the others raise too and do not wait for it."""
        try:
            yield
        except Exception as error:
            if meetings is None or not meetings.has_failed:
                self._ranks.announce({"failure": f"{type(error).__name__}: {error}"})
            raise

    def _agree(
        self,
        stage: str,
        facts: dict[str, Any],
        share: tuple[int, int] = (0, 0),
        uses: Sequence[Use] = (),
        meetings: Meetings | None = None,
    ) -> list[tuple[int, int, Any]]:
        """Raises on every rank unless all are at this stage with these facts. Returns what each announced."""
        facts = {STAGE: stage} | facts
        while is_meeting(announced := self._ranks.announce(facts | {"uses": uses}, *share)) and meetings is not None:
            meetings.serve(announced)
        require_no_failure([said for _, _, said in announced])
        for subject in facts:
            require_same(subject, {rank: said[subject] for rank, (_, _, said) in enumerate(announced)})
        return announced

    def _agree_on_step(
        self, done: Accumulator, parameters: Mapping[str, Tensor], meetings: Meetings
    ) -> tuple[list[Images], list[Use]]:
        facts: dict[str, Any] = {"the size of the batch": done.images.batch}
        if self._ranks.count > 1:
            facts["the weights"] = [
                f"{name} with checksum {checksum(tensor.flatten()[:_COMPARED_WEIGHTS])}"
                for name, tensor in parameters.items()
            ]
        # A rank without images has seen no calls. It guesses the last step's, which usually saves sending them.
        own_uses = done.uses if done.images.size > 0 else self._last_uses
        announced = self._agree(END_OF_STEP, facts, done.images[1:], own_uses, meetings)
        ranges = [Images(done.images.batch, begin, end) for begin, end, _ in announced]
        require_partition(ranges)
        uses = {
            rank: [Use(*use) for use in said["uses"]]
            for rank, (begin, end, said) in enumerate(announced)
            if begin < end
        }
        require_same("the layers that ran", uses)
        self._last_uses = next(iter(uses.values()), [])
        return ranges, self._last_uses

    def _exchange(self, done: Accumulator, ranges: list[Images], uses: list[Use]) -> tuple[Tensor, list[Tensor]]:
        """The sum of the losses, and the whole batch's gradient for each use."""
        finished = {}
        for rows, widths in into_blocks(uses, [use.size for use in uses], 1).items():
            block = done.blocks.get(rows, torch.empty(0, sum(widths), dtype=torch.float32))
            whole = self._ranks.finish(block, [images.as_rows(rows) for images in ranges])
            # Each has a version of its own, so that one gradient's update does not look like a change of the others.
            finished[rows] = iter(whole.unsafe_split_with_sizes(widths))
        return next(finished[1])[0], [next(finished[use.rows]) for use in uses]

    def _gradients(
        self,
        done: Accumulator,
        ranges: list[Images],
        uses: list[Use],
        totals: list[Tensor],
        parameters: Mapping[str, Tensor],
    ) -> dict[str, Tensor]:
        """A parameter adds its uses in call order. The gradient of a function of parameters first goes back to them."""
        terms = defaultdict(list)
        computed = sorted({name for use in uses for name in use.sources})
        is_shared_out = bool(computed) and any(images.size == 0 for images in ranges)
        with self._failure_announced() if is_shared_out else contextlib.nullcontext():
            for number, (use, total) in enumerate(zip(uses, totals, strict=True)):
                if not use.sources:
                    terms[use.parameter].append(total.view(parameters[use.parameter].shape))
                    continue
                sources = [parameters[name] for name in use.sources]
                found = (
                    [torch.zeros_like(each) for each in sources]
                    if not done.shared
                    else torch.autograd.grad(
                        done.shared[number], sources, total.view(done.shared[number].shape), retain_graph=True
                    )
                )
                for name, term in zip(use.sources, found, strict=True):
                    terms[name].append(term.clone(memory_format=torch.contiguous_format))
        gradients = {name: functools.reduce(torch.add, own) for name, own in terms.items()}
        if is_shared_out:
            self._agree("the gradients of computed weights", {})
            self._copy_to_idle_ranks(ranges, [gradients[name] for name in computed])
        return gradients

    def _copy_to_idle_ranks(self, ranges: list[Images], tensors: list[Tensor]) -> None:
        """A rank without images has run no forward pass."""
        sizes = [images.size for images in ranges]
        for tensor in tensors if 0 in sizes else ():
            self._ranks.copy_from(sizes.index(max(sizes)), tensor)
