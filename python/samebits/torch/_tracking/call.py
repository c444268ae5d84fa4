"""One operation on examples, as its rule sees it."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import torch
from torch import Tensor
from torch._ops import OpOverload

from samebits.torch._holes import leaves, name_of
from samebits.torch._scope import untracked
from samebits.torch._tracking.examples import ANYWHERE, Basis, Examples

if TYPE_CHECKING:
    from samebits.torch._tracking.tracker import Tracker

#: Runs the call and says where its result holds the examples, or raises FaultError before running it.
Rule: TypeAlias = Callable[["Call"], Any]
_Rule = TypeVar("_Rule", bound=Rule)

RULES: dict[str, Rule] = {}
#: Operations that PyTorch makes of others, but whose rules take them whole.
WHOLE: set[str] = set()
MIXES = "it mixes the examples of the batch, of which a forward pass holds only some"


class FaultError(Exception):
    """The result of a call would not be the same however the batch is cut."""


def rule(names: str, whole: bool = False) -> Callable[[_Rule], _Rule]:
    def enter(function: _Rule) -> _Rule:
        RULES.update(dict.fromkeys(names.split(), function))
        WHOLE.update(names.split() if whole else ())
        return function

    return enter


@functools.cache
def _defaults(function: Callable[..., Any]) -> dict[str, Any]:
    if isinstance(function, OpOverload):
        return {each.name: each.default_value for each in function._schema.arguments}
    return {name: each.default for name, each in inspect.signature(function).parameters.items()}


def needs_gradient(value: Any) -> bool:
    return isinstance(value, Tensor) and value.requires_grad and torch.is_grad_enabled()


class Call:
    def __init__(
        self, tracker: "Tracker", function: Callable[..., Any], args: Sequence[Any], kwargs: dict[str, Any]
    ) -> None:
        self.tracker, self.function, self.name = tracker, function, name_of(function)
        self._defaults, self._positional = _defaults(function), len(args)
        self.given = dict(zip(self._defaults, args, strict=False)) | kwargs
        self.tensors = [leaf for leaf in leaves(self.given) if isinstance(leaf, Tensor)]
        self._held = {id(each): tracker.examples_of(each) for each in self.tensors}
        self.basis = max((held.basis for held in self._held.values() if held), default=None)

    def __getitem__(self, name: str) -> Any:
        return self.given.get(name, self._defaults.get(name))

    @property
    def x(self) -> Tensor:
        return self.tensors[0]

    @property
    def is_factory(self) -> bool:
        return "pin_memory" in self._defaults and not self.name.startswith(("new_", "to"))

    def held(self, value: Any) -> Examples | None:
        return self._held.get(id(value))

    def require(self, condition: object, reason: str = MIXES) -> None:
        if not condition and self.basis is not Basis.LOST:
            raise FaultError(reason)

    def of_first(self) -> Examples:
        """Where the first operand holds the examples. The others, such as weights, must be shared."""
        held = self.held(self.x)
        if held is None or any(self.held(each) for each in self.tensors[1:] if each is not self.x):
            raise FaultError(MIXES)
        return held

    def agreed(self, operands: Sequence[Any], shape: Sequence[int]) -> Examples:
        """Where the operands hold the examples, once they are broadcast to `shape`."""
        aligned = [
            (held.on(held.axis + len(shape) - each.dim()), each) for each in operands if (held := self.held(each))
        ]
        if not aligned:
            raise FaultError(MIXES)
        found, leader = max(aligned, key=lambda pair: pair[0].basis)
        for other, operand in aligned if found.basis is not Basis.LOST else ():
            # A guess was wrong if it names an axis on which a surer operand has cells of its own.
            from_end = other.axis - len(shape)
            is_wrong = (
                other.basis < found.basis and -from_end <= leader.dim() and leader.shape[from_end] == shape[from_end]
            )
            self.require(other.axis == found.axis or (is_wrong and not needs_gradient(operand)))
            self.require(other.axis != found.axis or other.inner == found.inner or self.tracker.count == 1)
        return found

    def spread(self, value: Any, shape: Sequence[int], examples: Examples) -> Any:
        """An operand as it is, or broadcast to `shape` if it is shared and needs a gradient."""
        return self.tracker.spread(value, shape, examples) if needs_gradient(value) and not self.held(value) else value

    def run(self, examples: Examples | None = None, /, **changes: Any) -> Any:
        """Runs it with some arguments changed. Its random numbers and its result hold the examples as given."""
        arguments = list((self.given | changes).items())
        with untracked(), self.tracker.drawing(examples):
            result = self.function(
                *(value for _, value in arguments[: self._positional]), **dict(arguments[self._positional :])
            )
        return result if examples is None else self.holding(result, examples)

    def holding(self, result: Any, examples: Examples) -> Any:
        for each in leaves(result):
            if isinstance(each, Tensor):
                self.tracker.mark(each, ANYWHERE if self.basis is Basis.LOST else examples)
        return result
