"""Refuses what cannot keep the promise while training: by its layers, and by the graph of its backward pass."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import torch
from torch import Tensor, nn

from samebits.torch._convert import settings_of


def refuse(faults: Iterable[str]) -> None:
    if listed := "".join(f"\n  {fault}" for fault in dict.fromkeys(faults)):
        raise ValueError(f"these would train to other bits on another machine or number of processes:{listed}")


def check_layers(model: nn.Module) -> None:
    refuse(
        f"{name or 'the model'} ({type(module).__name__}): {fault}"
        for name, module in model.named_modules()
        for fault in _layer_faults(module)
    )


def _layer_faults(module: nn.Module) -> Iterator[str]:
    if (settings := settings_of(module)) is not None and settings.model is module and settings.allow:
        yield f"it was converted with the holes {list(settings.allow)} allowed"
    if getattr(module, "max_norm", None) is not None and isinstance(module, nn.Embedding):
        yield "max_norm changes the rows that one rank looks up"
    if isinstance(module, nn.modules.instancenorm._InstanceNorm) and module.training and module.track_running_stats:
        yield "its running statistics would be those of one rank"
    for name, parameter in module._parameters.items():
        if (
            parameter is not None
            and parameter.requires_grad
            and (parameter.dtype != torch.float32 or not parameter.is_cpu)
        ):
            yield f"its {name} is {parameter.dtype} on {parameter.device}; it must be float32 on the CPU"


def nodes_behind(tensor: Tensor) -> Iterator[Any]:
    """Those that a backward pass from it would run, in an order that depends only on the graph."""
    pending: list[Any] = [torch.autograd.graph.get_gradient_edge(tensor).node]
    seen = set(pending)
    while pending:
        yield (node := pending.pop())
        fresh = dict.fromkeys(source for source, _ in node.next_functions if source is not None and source not in seen)
        seen.update(fresh)
        pending.extend(fresh)


def graph_faults(root: Tensor, names: Mapping[Tensor, str]) -> Iterator[str]:
    """Gradients that bypass the pair tree, and backward passes of the user's own."""
    for node in nodes_behind(root):
        if isinstance(variable := getattr(node, "variable", None), nn.Parameter):
            yield f"{names.get(variable, 'a parameter of another model')}: it is used outside a forward pass"
        function = getattr(node, "_forward_cls", None)
        if function is not None and not function.__module__.startswith("samebits."):
            yield f"{node.name()}: whether its gradient keeps the examples apart is not known"
