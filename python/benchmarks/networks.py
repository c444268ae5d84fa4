"""Times whole networks, and the smallest calls, on samebits and on eager PyTorch in one run.

The two take turns, so that both meet the same state of the machine. Each figure is the best of its repetitions, with
the median beside it. The weights are random, which changes no time.
"""

import argparse
import functools
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

import samebits
import samebits.torch

TINY_CALLS_PER_TIMING = 200


def take_turns(calls: Sequence[Callable[[], object]], repetitions: int, loops: int = 1) -> list[list[float]]:
    """The seconds that each call took in each repetition, after one to warm up."""
    seconds: list[list[float]] = [[] for _ in calls]
    for _ in range(repetitions + 1):
        for times, call in zip(seconds, calls, strict=True):
            start = time.perf_counter()
            for _ in range(loops):
                call()
            times.append((time.perf_counter() - start) / loops)
    return [times[1:] for times in seconds]


def time_networks(arguments: argparse.Namespace) -> None:
    print("| Network | Batch | Threads | samebits, ms (median) | PyTorch, ms (median) | Speed-up |")
    print("|---|---|---|---|---|---|")
    for name in arguments.models:
        model = timm.create_model(name).eval()
        converted = samebits.torch.convert(model)
        for batch in arguments.batches:
            images = torch.randn(batch, 3, 224, 224)
            torch.testing.assert_close(converted(images), model(images), rtol=1e-3, atol=1e-3)
            for threads in arguments.threads:
                torch.set_num_threads(threads)
                calls = [functools.partial(network, images) for network in (converted, model)]
                ours, theirs = take_turns(calls, max(arguments.repetitions // batch, 5))
                cells = [f"{min(times) * 1e3:.1f} ({statistics.median(times) * 1e3:.1f})" for times in (ours, theirs)]
                print(f"| {name} | {batch} | {threads} | {' | '.join(cells)} | {min(theirs) / min(ours):.2f} |")
                if arguments.layers:
                    show_layers(converted, model, images)


def time_layers(model: nn.Module, images: Tensor) -> dict[str, float]:
    """The best seconds of five passes, added up over the layers that have one description and input shape."""
    best: dict[tuple[str, nn.Module], float] = {}
    start = 0.0

    def before(*_: Any) -> None:
        nonlocal start
        start = time.perf_counter()

    def after(module: nn.Module, inputs: tuple[Tensor, ...], _: Any) -> None:
        seconds = time.perf_counter() - start
        key = (f"{list(inputs[0].shape)} {module}", module)
        best[key] = min(seconds, best.get(key, seconds))

    layers = [module for module in model.modules() if not list(module.children())]
    hooks = [layer.register_forward_pre_hook(before) for layer in layers]
    hooks += [layer.register_forward_hook(after) for layer in layers]
    for _ in range(5):
        model(images)
    for hook in hooks:
        hook.remove()
    totals: dict[str, float] = defaultdict(float)
    for (description, _), seconds in best.items():
        totals[description] += seconds
    return totals


def show_layers(converted: nn.Module, model: nn.Module, images: Tensor) -> None:
    ours, theirs = time_layers(converted, images), time_layers(model, images)
    for description, seconds in ours.items():
        print(f"    {seconds * 1e6:8.0f} us  {theirs[description] * 1e6:8.0f} us  {description[:100]}")


def time_tiny_calls(repetitions: int) -> None:
    x, w, row, matrix = torch.randn(1, 2, 4, 4), torch.randn(2, 2, 3, 3), torch.randn(1, 4), torch.randn(4, 4)
    pairs: dict[str, tuple[Callable[..., object], Callable[..., object], tuple[Any, ...]]] = {
        "permute": (samebits.permute, lambda x, dims: x.permute(dims).contiguous(), (x, (0, 2, 3, 1))),
        "sum": (samebits.sum, torch.sum, (x,)),
        "max_pool2d": (samebits.max_pool2d, torch.max_pool2d, (x, 2)),
        "avg_pool2d": (samebits.avg_pool2d, functional.avg_pool2d, (x, 2)),
        "conv2d": (samebits.conv2d, functional.conv2d, (x, w)),
        "linear": (samebits.linear, functional.linear, (row, matrix)),
    }
    print("\n| Tiny call | samebits on arrays, us | samebits on tensors, us | PyTorch, us |\n|---|---|---|---|")
    for name, (ours, theirs, values) in pairs.items():
        arrays = [value.numpy() if isinstance(value, Tensor) else value for value in values]
        calls = [functools.partial(ours, *arrays), functools.partial(ours, *values), functools.partial(theirs, *values)]
        seconds = take_turns(calls, repetitions, TINY_CALLS_PER_TIMING)
        print(f"| {name} | {' | '.join(f'{min(times) * 1e6:.2f}' for times in seconds)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="*", default=["resnet18"], help="timm's names")
    parser.add_argument("--batches", nargs="+", type=int, default=[1, 8])
    parser.add_argument("--threads", nargs="+", type=int, default=sorted({1, torch.get_num_threads()}))
    parser.add_argument("--repetitions", type=int, default=40, help="at batch 1; larger batches take fewer")
    parser.add_argument("--layers", action="store_true", help="also print each kind of layer's time, ours first")
    arguments = parser.parse_args()
    print(f"samebits on {samebits.default_isa()}; PyTorch {torch.__version__} on", end=" ")
    print(torch.backends.cpu.get_cpu_capability(), end="\n\n")
    with torch.inference_mode():
        time_networks(arguments)
    time_tiny_calls(repetitions=200)


if __name__ == "__main__":
    main()
