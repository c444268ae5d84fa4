"""Sees each operation of a step before autograd does, and keeps what is known of each tensor."""

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch._ops import OpOverload
from torch.autograd.function import Function, once_differentiable
from torch.utils.weak import WeakIdKeyDictionary

import samebits
from samebits._native import partials
from samebits.torch import _dispatch
from samebits.torch._exchange import Images
from samebits.torch._holes import Place, leaves
from samebits.torch._meetings import Meetings
from samebits.torch._partials import Pass, Receiver
from samebits.torch._scope import TRACKING, TRACKING_KEY, Scope, Settings, is_decomposed, thread, unseen, untracked
from samebits.torch._tracking.call import RULES, WHOLE, Call, FaultError, needs_gradient
from samebits.torch._tracking.examples import Basis, Examples

# A stream is the number of a draw, and below that the place of an example in the global batch.
_STREAMS_OF_A_DRAW = 2**40
_INTEGER_DRAWS = ("randint", "randint_like", "random", "randperm")


def stand_in(shared: Tensor | None) -> Any:
    """The same values, from which autograd finds no way to the parameters."""
    return None if shared is None else shared.detach().requires_grad_(shared.requires_grad)


class Diverted(Function):
    """`function(shared)`, whose gradient goes to `receive` and no further."""

    @staticmethod
    def forward(ctx: Any, shared: Tensor, function: Callable[[Tensor], Tensor], receive: Receiver) -> Tensor:
        ctx.receive = receive
        return function(shared.detach())

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, dy: Tensor) -> tuple[None, None, None]:
        ctx.receive(dy)
        return None, None, None


class _StepScope(Scope):
    """The mode around a step. A hole there may serve only a log, so it is just a fault of its result."""

    def __init__(self, fused: bool) -> None:
        super().__init__(Settings(fused))
        self.trains = self.is_in_users_mode = self._outer is not None
        self.has_met_hole = False

    def report(self, operation: str, advice: str = "") -> bool:
        self.has_met_hole = True
        return self._outer is None or self._outer.report(operation, advice)


class Tracker:
    def __init__(self, module: nn.Module, meetings: Meetings, fused: bool) -> None:
        self.meetings, self.scope = meetings, _StepScope(fused)
        self._own = list(itertools.chain(module.parameters(), module.buffers()))
        self._faults = WeakIdKeyDictionary()
        self._examples = WeakIdKeyDictionary()  # None for a shared tensor.
        self._made: dict[int, Tensor] = {}  # By their memory: what factories have made, and no call has yet used.
        self._pass: Pass | None = None
        self._draws = 0
        self.images = Images(0, 0, 0)

    @property
    def count(self) -> int:
        return self.images.size

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        outer, thread.tracker = thread.tracker, self
        try:
            with self.scope, torch._C._IncludeDispatchKeyGuard(TRACKING_KEY):
                yield
        finally:
            thread.tracker = outer

    def is_watching(self) -> bool:
        return not torch._C._dispatch_tls_is_dispatch_key_excluded(TRACKING_KEY)

    def begin_pass(self, opened: Pass, inputs: Sequence[Tensor]) -> None:
        """How the inputs were made is the user's to answer for."""
        self._pass, self.images, self._draws, self.scope.trains = opened, opened.images, 0, True
        self._examples = WeakIdKeyDictionary(dict.fromkeys(self._own))
        self.mark(inputs[0], Examples(0))
        for each in inputs:
            self._faults.pop(each, None)

    def end_pass(self) -> None:
        self._pass, self.images, self.scope.trains = None, Images(0, 0, 0), self.scope.is_in_users_mode
        self._examples = WeakIdKeyDictionary()
        self._made.clear()

    def faults_of(self, root: Tensor, *others: Tensor) -> Iterator[str]:
        yield from (fault for each in (root, *others) if (fault := self.fault_of(each)))
        if not self.fault_of(root) and (examples := self.examples_of(root)) and examples.axis != 0:
            yield "the loss: its first axis must be that of the examples"

    def examples_of(self, tensor: Tensor) -> Examples | None:
        try:
            return self._examples[tensor]  # type: ignore[no-any-return]
        except KeyError:
            # PyTorch hands a factory's result on as another tensor with the same memory.
            if self._made and (made := self._made.pop(_memory_of(tensor), None)) is not None:
                if fault := self.fault_of(made):
                    self._faults[tensor] = fault
                if made in self._examples:
                    self.mark(tensor, self._examples[made])
                return self.examples_of(tensor)
            fits = self.count > 0 and tensor.shape[:1] == (self.count,) and not isinstance(tensor, nn.Parameter)
            return Examples(0, 1, Basis.GUESSED) if fits else None

    def mark(self, tensor: Tensor, examples: Examples | None) -> None:
        self._examples[tensor] = examples if self.count > 0 else None

    def shared(self, result: Any) -> Any:
        for each in _tensors(result):
            self.mark(each, None)
        return result

    def faulty(self, call: Call, result: Any, reason: str) -> Any:
        place = Place()
        fault = f"{next(reversed(place.functions), call.name)}{place.source and ' at '}{place.source}: {reason}"
        return self._with_fault(call, result, fault)

    def without_rule(self, call: Call) -> Any:
        """Where no gradient flows, keeping the examples apart is left to the user."""
        result = call.run()
        if any(map(needs_gradient, _tensors(result))):
            return self.faulty(call, result, "how it treats the examples of a batch is not known")
        for each in _tensors(result):
            if not self.examples_of(each):
                self._examples.pop(each, None)  # It was shared, and has been written to.
        return result

    def enrol(self, shared: Tensor, *described: Any) -> Receiver:
        assert self._pass is not None
        with untracked():
            return self._pass.enrol(shared, *described)

    def of_one_example(self, shared: Tensor, examples: Examples) -> Tensor:
        """A shared tensor that was expanded to the size of the pass stands for the part of any one example."""
        if self.count == 1:
            return shared
        parts = examples.apart(self.count, shared)
        if not torch.equal(parts.detach().view(torch.int32), parts.detach()[:1].expand_as(parts).view(torch.int32)):
            raise FaultError("a function of the parameters differs by an example's place in the forward pass")
        return parts[0]

    def spread(self, shared: Tensor, shape: Sequence[int], examples: Examples) -> Any:
        """Broadcasts it. An example's gradient is a grouped sum over the other axes, and the examples add in pairs."""
        if shared.dtype is not torch.float32:
            raise FaultError(f"a function of the parameters is {shared.dtype}; it must be float32")
        count, images, missing = self.count, self.images, len(shape) - shared.dim()
        with untracked():
            part = shared
            if examples.axis >= missing and shared.dim() > 0 and shared.shape[examples.axis - missing] > 1:
                part = self.of_one_example(shared, examples.on(examples.axis - missing))
            one, kept = examples.shape_of_one(count, shape), (*[1] * missing, *part.shape)
            added = [axis for axis, extents in enumerate(zip(kept, one, strict=True), 1) if extents[0] != extents[1]]
            take = self.enrol(part, [extent for extent in one if extent != 1])

            def receive(dy: Tensor) -> None:
                parts = examples.apart(count, dy)
                totals = samebits.sum(parts, added, order="grouped") if added else parts
                take(partials.image_sum(totals.reshape(count, part.numel()), images))

            return Diverted.apply(stand_in(shared), lambda values: values.expand(shape), receive)

    @contextlib.contextmanager
    def drawing(self, examples: Examples | None) -> Iterator[None]:
        """Random numbers meanwhile are keyed by each example's place in the global batch."""
        outer = thread.draw
        thread.draw = outer if self._pass is None else functools.partial(self._draw, examples)
        try:
            yield
        finally:
            thread.draw = outer

    def _draw(self, examples: Examples | None, shape: torch.Size, low: float, high: float) -> Tensor:
        if self.count == 0:
            return torch.zeros(shape)
        if examples is None and shape and shape[0] != self.count:
            raise FaultError(
                f"a random tensor has shape {list(shape)}; in a forward pass its first axis must be that of the "
                f"{self.count} examples, so that each has numbers of its own"
            )
        self._draws += 1
        examples, first = examples or Examples(0), self._draws * _STREAMS_OF_A_DRAW
        places = range(self.images.begin, self.images.end) if shape else [0]
        one = examples.shape_of_one(self.count, shape)
        parts = torch.empty(len(places), *one, dtype=torch.float32)
        for place, part in zip(places, parts, strict=True):
            samebits.random_uniform(one, low, high, seed=self.meetings.key, stream=first + place, out=part)
        return examples.together(parts).contiguous()

    def call_layer(self, function: Callable[..., Any], args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        """For our own differentiable functions, which do not pass the dispatcher."""
        return self._judge(Call(self, function, args, kwargs))

    def dispatch(self, op: OpOverload, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        result = self._dispatch(call := Call(self, op, args, kwargs), op, args, kwargs)
        if isinstance(result, Tensor) and call.is_factory:
            self._made[_memory_of(result)] = result
        return result

    def _dispatch(self, call: Call, op: OpOverload, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        if call.basis is not None and call.name not in WHOLE and call.name != "as_strided":
            entry = None if is_decomposed() else _dispatch.ABOVE.get(op)
            if entry is not None and entry.takes(args) and (result := entry.run(*args, **kwargs)) is not NotImplemented:
                return result
            if _dispatch.is_composite(op.name()):
                return op._op_dk(_dispatch.COMPOSITE, *args, **kwargs)
        if torch.Tag.nondeterministic_seeded not in op.tags:
            return self._judge(call)
        is_keyed = self._pass is not None and call["generator"] is None
        # The user's own draws around the model stay PyTorch's, unless the user has entered the mode.
        if not is_keyed and thread.scope is self.scope and not self.scope.is_in_users_mode and call.name not in WHOLE:
            with unseen():
                return op(*args, **kwargs)
        if self._pass is not None and (not is_keyed or call.name in _INTEGER_DRAWS):
            return self.faulty(call, call.run(), "its random numbers are not keyed by example. Use torch.rand")
        return self._judge(call)

    def _judge(self, call: Call) -> Any:
        if fault := next(filter(None, map(self.fault_of, call.tensors)), None):
            return self._with_fault(call, self._plainly(call), fault)
        draws, self.scope.has_met_hole = self._draws, False
        was_shared = bool(call.tensors) and not call.held(call.x)
        try:
            result = self._on_shared(call) if call.basis is None else self._rule_of(call)(call)
        except FaultError as error:
            return self.faulty(call, self._plainly(call), str(error))
        if self.scope.has_met_hole:
            self.scope.has_met_hole = False
            return self.faulty(call, result, "it is not samebits', so its bits may differ between machines")
        if call.basis is None and self._draws > draws:
            return self._drawn(call, result)
        if was_shared and result is call.x and call.basis is not None:
            self._mark_base(call)
        return result

    def _plainly(self, call: Call) -> Any:
        """Its result is unfit for a loss, so any random numbers will do."""
        opened, self._pass = self._pass, None
        try:
            return call.run()
        finally:
            self._pass = opened

    def _rule_of(self, call: Call) -> Callable[[Call], Any]:
        if call.name in RULES:
            return RULES[call.name]
        return RULES["clone"] if _is_pointwise(call.name) else self.without_rule

    def _on_shared(self, call: Call) -> Any:
        """What is made of tensors from outside, such as a slice of the labels, is itself from outside."""
        result = call.run()
        is_shared = all(each in self._examples for each in call.tensors) or any(map(needs_gradient, call.tensors))
        return self.shared(result) if is_shared and self._pass is not None else result

    def _drawn(self, call: Call, result: Any) -> Any:
        for each in _tensors(result):
            if each.dim() > 0 and each.requires_grad:
                return self.faulty(call, result, "it draws random numbers for a function of the parameters alone")
            self.mark(each, Examples(0) if each.dim() > 0 else None)
        return result

    def _mark_base(self, call: Call) -> None:
        """Examples were written through a view, so the tensor behind it holds them too."""
        view, examples = call.x, self.examples_of(call.x)
        if (base := view._base) is None or examples is None:
            return
        axes = list(zip(base.shape, base.stride(), strict=True))
        own = (view.shape[examples.axis], view.stride(examples.axis)) if examples.basis is not Basis.LOST else None
        if own is None or own in axes:
            self.mark(base, examples if own is None else examples.on(axes.index(own)))
        else:
            self.faulty(call, base, "it writes examples through a view that hides their axis")

    def fault_of(self, tensor: Tensor) -> str | None:
        return self._faults.get(tensor) if self._faults else None

    def _with_fault(self, call: Call, result: Any, fault: str) -> Any:
        is_written = isinstance(call.function, OpOverload) and call.function._schema.is_mutable
        for each in _tensors(result):
            if is_written or not any(each is operand for operand in call.tensors):
                self._faults[each] = fault
            if is_written and each._base is not None:
                self._faults[each._base] = fault
        return result


def _memory_of(tensor: Tensor) -> int:
    return torch._C._storage_address(tensor) if torch._C._has_storage(tensor) else 0  # type: ignore[attr-defined]


def _tensors(result: Any) -> list[Tensor]:
    return [leaf for leaf in leaves(result) if isinstance(leaf, Tensor)]


@functools.cache
def _is_pointwise(name: str) -> bool:
    packet = getattr(torch.ops.aten, name, None)
    return packet is not None and any(torch.Tag.pointwise in getattr(packet, form).tags for form in packet.overloads())


def _fallback(op: OpOverload, /, *args: Any, **kwargs: Any) -> Any:
    if thread.tracker is not None:
        return thread.tracker.dispatch(op, args, kwargs)
    with untracked():
        return op(*args, **kwargs)


_library = torch.library.Library("_", "IMPL")
_library.fallback(_fallback, TRACKING)
