"""A digest for each layer, to find where two runs part."""

import functools
import hashlib
import itertools
from collections import Counter
from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

import torch
from torch import Tensor, nn

from samebits.torch._holes import leaves
from samebits.torch._scope import unseen


def _digest_of(value: Any) -> str:
    """The SHA-256 of the tensors in `value`, one after another. For one tensor it is `samebits.digest`."""
    hasher = hashlib.sha256()
    with torch._C.DisableTorchFunction(), unseen():
        for leaf in leaves(value):
            if isinstance(leaf, Tensor):
                cells = leaf.detach().cpu().flatten().clone(memory_format=torch.contiguous_format)
                hasher.update(cells.view(torch.uint8).numpy().data)
    return hasher.hexdigest()


def layer_digests(model: nn.Module, *inputs: Any, **keywords: Any) -> dict[str, str]:
    """Runs `model`, converted or not, and gives the digest of each module's output, in the order they finish.

    The first entries are "<input>" and "<state>", for the parameters and buffers, and the last is "<output>". The
    second call of a module is "name#2". The result can be saved as JSON.

    >>> list(samebits.torch.layer_digests(nn.Sequential(nn.Linear(2, 2), nn.ReLU()), torch.ones(1, 2)))
    ['<input>', '<state>', '0', '1', '<output>']
    """
    digests = {"<input>": _digest_of((inputs, keywords)), "<state>": _digest_of(model.state_dict())}
    calls: Counter[str] = Counter()

    def record(name: str, _module: nn.Module, _inputs: Any, output: Any) -> None:
        calls[name] += 1
        digests[name if calls[name] == 1 else f"{name}#{calls[name]}"] = _digest_of(output)

    with ExitStack() as hooks, torch.no_grad():
        for name, module in model.named_modules():
            hooks.enter_context(module.register_forward_hook(functools.partial(record, name or "<output>")))
        model(*inputs, **keywords)
    return digests


def first_difference(left: Mapping[str, str], right: Mapping[str, str]) -> str | None:
    """The first layer at which two results of `layer_digests` part, or None if they agree.

    >>> samebits.torch.first_difference({"conv": "1f", "fc": "2a"}, {"conv": "1f", "fc": "3b"})
    'fc'
    """
    return next((name for name in itertools.chain(left, right) if left.get(name) != right.get(name)), None)
