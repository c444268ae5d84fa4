"""Refuses what cannot keep the promise while training: first by its layers, then by the graph of its backward pass.

An operation can be exact forwards and not backwards. Where it reads a cell more than once, as a broadcast or a gather
does, its gradient is a sum in PyTorch's order. An operation that moves values between images is exact, but sees only
the images of its own rank.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import torch
from torch import Tensor, nn

from samebits.torch import _autograd, _modules, _training
from samebits.torch._convert import settings_of

# Autograd's nodes, by their names without "Backward" and a number.
_CELL_BY_CELL = frozenset(
    """Abs Add Clamp ClampMax ClampMin Div Hardtanh LeakyRelu MaskedFill Mul Neg Pow Relu Rsub Sub Threshold
    Where""".split()  # noqa: SIM905
)
_ALONG_AXES = frozenset("Cat Flip Roll Select Slice Split SplitWithSizes Stack Transpose Unbind".split())  # noqa: SIM905
_OTHER_MOVES = frozenset(
    """Alias ChannelShuffle Clone ConstantPadNd Permute PixelShuffle PixelUnshuffle ReshapeAlias Squeeze ToCopy
    UnsafeView Unsqueeze View""".split()  # noqa: SIM905
)
_LAYERS = (_autograd.Conv2d, _autograd.Linear)
_OURS = (
    *_LAYERS,
    _autograd.AdaptiveAvgPool2d,
    _autograd.AvgPool2d,
    _autograd.BatchNorm,
    _autograd.MaxPool2d,
    _autograd.Sum,
    _training.CrossEntropy,
)
_MIXES_IMAGES = "it works across the first axis, which holds only this rank's images"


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
    if isinstance(module, nn.modules.batchnorm._BatchNorm) and (module.training or module.running_mean is None):
        yield "it uses the statistics of a batch. Give it stored statistics and call .eval() on it"
    if isinstance(module, nn.modules.dropout._DropoutNd) and module.training and module.p > 0:
        yield "dropout draws other numbers on each rank. Remove it, or call .eval() on it"
    if (settings := settings_of(module)) is not None and settings.model is module and settings.allow:
        yield f"it was converted with the holes {list(settings.allow)} allowed"
    is_our_layer = isinstance(module, _modules.Conv2d | _modules.Linear)
    for name, parameter in module._parameters.items():
        if parameter is None or not parameter.requires_grad:
            continue
        if not is_our_layer and type(module) in (nn.Conv2d, nn.Linear):
            yield "it is PyTorch's. Use samebits.torch.convert on the model"
        elif not is_our_layer or name not in ("weight", "bias"):
            yield f"its parameter {name} is trainable, and not that of our Conv2d or Linear. Freeze it"
        elif parameter.dtype != torch.float32 or parameter.device.type != "cpu":
            yield f"its {name} is {parameter.dtype} on {parameter.device}; it must be float32 on the CPU"


def check_graph(root: Tensor, images: int, names: Mapping[Tensor, str]) -> None:
    """Checks each node that the backward pass from `root`, which stands for this many images, would run."""
    faults = []
    pending: list[Any] = [root.grad_fn]
    seen = set(pending)
    while pending:
        node = pending.pop()
        edges = node.next_functions
        if getattr(node, "_forward_cls", None) in _LAYERS and node.receive is not None:
            edges = edges[:1]  # The parameters' gradients do not go through autograd.
        edges = [(source, output) for source, output in edges if source is not None]
        if (variable := getattr(node, "variable", None)) is not None:
            if variable in names or isinstance(variable, nn.Parameter):
                name = names.get(variable, "a parameter of another model")
                faults.append(f"{name}: it is used outside a call of our Conv2d or Linear within the wrapper")
        elif fault := _node_fault(node, [source._input_metadata[output].shape for source, output in edges], images):
            faults.append(f"{node.name()}: {fault}")
        for source, _ in edges:
            if source not in seen:
                seen.add(source)
                pending.append(source)
    refuse(faults)


def _node_fault(node: Any, operands: list[list[int]], images: int) -> str | None:
    results = [metadata.shape for metadata in node._input_metadata]
    kind = re.sub(r"Backward\d*$", "", node.name())
    if (function := getattr(node, "_forward_cls", None)) in _OURS:
        if function is _autograd.Sum and node.kept_size[:1] != list(node.input_size[:1]):
            return _MIXES_IMAGES
    elif kind in ("AsStrided", "torch::autograd::CopySlices"):
        return "it writes in place through a view, which hides the operation. Use the form that returns a new tensor"
    elif function is not None or not (kind in _CELL_BY_CELL or kind in _ALONG_AXES or kind in _OTHER_MOVES):
        return "its gradient is neither ours nor exact"
    elif kind in _CELL_BY_CELL:
        if any(torch.Size(shape).numel() != torch.Size(results[0]).numel() for shape in operands):
            return f"it broadcasts to {list(results[0])}, so its gradient is a sum in PyTorch's order"
        if getattr(node, "_saved_alpha", 1) != 1 or (kind == "Pow" and not _is_square(node)):
            return "only a square, and a sum or difference without alpha, are rounded alike everywhere"
    elif _moves_first_axis(node, kind, results[0], operands[0]):
        return _MIXES_IMAGES
    return _MIXES_IMAGES if not results[0] or results[0][0] % images else None


def _is_square(node: Any) -> bool:
    exponent = getattr(node, "_saved_exponent", None)
    return isinstance(exponent, int | float) and exponent == 2


def _moves_first_axis(node: Any, kind: str, result: list[int], operand: list[int]) -> bool:
    if kind == "Permute":
        return not _is_first(node._saved_dims[0], len(result))
    if kind not in _ALONG_AXES or (kind == "Slice" and result == operand):
        return False
    axes = [getattr(node, name) for name in ("_saved_dim", "_saved_dim0", "_saved_dim1") if hasattr(node, name)]
    axes += getattr(node, "_saved_dims", ())
    return not axes or any(_is_first(axis, max(len(result), len(operand))) for axis in axes)


def _is_first(axis: int, rank: int) -> bool:
    """Autograd may show a negative axis as its 64 bits without a sign."""
    return axis in (0, -rank, 2**64 - rank)
