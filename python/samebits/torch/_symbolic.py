"""Looks for holes with no input at hand, by running the forward pass on `torch.fx` proxies."""

import contextlib
import inspect
import traceback
from collections import Counter
from collections.abc import Callable
from typing import Any

from torch import fx, nn
from torch.fx.proxy import GraphAppendingTracer, TraceError

from samebits.torch import _exact, _holes

_MOST_PASSES = 32
_MOST_TURNS_OF_A_LOOP = 2

_Site = tuple[tuple[str, int], ...]


class _Explorer(GraphAppendingTracer):
    """Judges each operation on a proxy, and takes each branch on one first one way and then the other."""

    def __init__(self, watch: _holes.Watch) -> None:
        super().__init__(fx.Graph())
        self._watch = watch
        self._numbers: set[fx.Node] = set()  # Proxies for extents and the like, whose arithmetic is Python's.
        self._seen: set[_Site] = set()
        self._choices: dict[_Site, bool] = {}
        self._visits: Counter[_Site] = Counter()
        self._pending: list[dict[_Site, bool]] = [{}]

    def explore(self, module: nn.Module) -> None:
        for _ in range(_MOST_PASSES):
            if not self._pending:
                break
            self._choices, self._visits = self._pending.pop(0), Counter()
            self.call(module)

    def call(self, module: nn.Module) -> None:
        parameters = inspect.signature(type(module).forward).parameters.values()
        required = [each for each in parameters if each.default is each.empty and each.kind <= each.VAR_POSITIONAL]
        # A hook may fail on a proxy as a forward method may.
        with contextlib.suppress(Exception):
            module(*(self.unknown() for _ in range(max(len(required) - 1, 1))))

    def unknown(self) -> fx.Proxy:
        return self.proxy(self.graph.placeholder("unknown"))

    def create_proxy(self, kind: str, target: Any, args: Any, kwargs: Any, *_: Any, **__: Any) -> fx.Proxy:
        result = self.unknown()
        name = args[1] if target is getattr else _exact.name_of(target)
        inputs = [leaf.node for leaf in _exact.leaves((args, kwargs)) if isinstance(leaf, fx.Proxy)]
        is_python = getattr(target, "__module__", None) in ("_operator", "builtins")
        if name in _exact.DESCRIBING or (is_python and self._numbers.issuperset(inputs)):
            self._numbers.add(result.node)
        elif target is not getattr and not _holes.is_ours(target) and not _exact.is_exact(name, args, kwargs):
            self._watch.report(name)
        return result

    def to_bool(self, obj: fx.Proxy) -> bool:
        frames = [frame for frame, _ in traceback.walk_stack(inspect.currentframe())]
        site = tuple((frame.f_code.co_filename, frame.f_lasti) for frame in frames[:3])
        if site not in self._seen:
            self._seen.add(site)
            self._pending.append(self._choices | {site: True})
        choice = self._choices.get(site, False)
        self._visits[site] += 1
        return choice if self._visits[site] % (_MOST_TURNS_OF_A_LOOP + 1) else not choice


def _carry_on(explorer: _Explorer, module: nn.Module, called: set[nn.Module]) -> Callable[..., Any]:
    """A `forward` for `module` whose failure does not hide the rest of the model."""
    forward = module.forward

    def tolerant_forward(*args: Any, **kwargs: Any) -> Any:
        called.add(module)
        try:
            return forward(*args, **kwargs)
        except (TraceError, TypeError, NotImplementedError, RuntimeError):
            # A proxy cannot follow this code, which may go on to call any of its modules.
            for child in module.children():
                if child not in called:
                    explorer.call(child)
        except Exception:
            pass  # The model refuses the branch that was taken.
        return explorer.unknown()

    return tolerant_forward


def explore(model: nn.Module, watch: _holes.Watch) -> None:
    """Reports to `watch` the holes that proxies can reach. It leaves `model` unfit for use."""
    explorer = _Explorer(watch)
    called: set[nn.Module] = set()
    for module in model.modules():
        vars(module)["forward"] = _carry_on(explorer, module, called)
    explorer.explore(model)
