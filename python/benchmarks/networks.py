"""Times whole models, their operations and the smallest calls, on samebits and on eager PyTorch in one run.

The two take turns, so that both meet the same state of the machine. Each figure is the best of its repetitions.
The weights are random, which changes no time.
"""

import argparse
import contextlib
import functools
import multiprocessing
import re
import resource
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

import timm
import torch
import transformers
from timing import take_turns
from torch import Tensor, nn
from torch.nn import functional

import samebits
import samebits.torch

CALLS_PER_TIMING, TINY_CALLS_PER_TIMING = 3, 200


class Workload(NamedTuple):
    model: nn.Module
    run: Callable[[Any], Any]  # Takes the model or a converted copy.
    repetitions: int


def vision(name: str, batch: int) -> Workload:
    images = torch.randn(batch, 3, 224, 224)
    return Workload(timm.create_model(name), lambda model: model(images), max(20 // batch, 4))


def pretrained(name: str, kind: Any, repetitions: int, run: Callable[[Any], Any]) -> Workload:
    model = kind.from_config(transformers.AutoConfig.from_pretrained(name), dtype=torch.float32)
    return Workload(model, run, repetitions)


def language(name: str, new_tokens: int) -> Workload:
    prompt = torch.randint(1000, (1, 8 if new_tokens else 128))
    lengths = {"min_new_tokens": new_tokens, "max_new_tokens": new_tokens, "pad_token_id": 0}
    if new_tokens:
        return pretrained(name, transformers.AutoModelForCausalLM, 3, lambda model: model.generate(prompt, **lengths))
    return pretrained(name, transformers.AutoModelForCausalLM, 5, lambda model: model(prompt))


GPT2, SMOLLM = "openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"
WORKLOADS: dict[str, Callable[[], Workload]] = {
    **{
        f"{name}, batch {batch}": functools.partial(vision, name, batch)
        for name in ("resnet18", "resnet50", "mobilenetv2_100")
        for batch in (1, 8)
    },
    "MiniLM, 8 x 128 tokens": lambda: pretrained(
        "sentence-transformers/all-MiniLM-L6-v2",
        transformers.AutoModel,
        5,
        lambda model: model(torch.ones(8, 128, dtype=torch.int64)),
    ),
    "ViT-Base, batch 1": lambda: pretrained(
        "google/vit-base-patch16-224", transformers.AutoModel, 5, lambda model: model(torch.ones(1, 3, 224, 224))
    ),
    "GPT-2, a prompt of 128": functools.partial(language, GPT2, 0),
    "SmolLM2, a prompt of 128": functools.partial(language, SMOLLM, 0),
    "GPT-2, 32 new tokens": functools.partial(language, GPT2, 32),
    "SmolLM2, 32 new tokens": functools.partial(language, SMOLLM, 32),
}


def time_networks(arguments: argparse.Namespace) -> None:
    print("| Model | Threads | PyTorch, ms | Speed-up, fused | Speed-up, rounded |\n|---|---|---|---|---|")
    named = {
        f"{name}, batch {batch}": functools.partial(vision, name, batch)
        for name in arguments.models or ()
        for batch in arguments.batches
    }
    for name, make in (WORKLOADS if arguments.models is None else named).items():
        if not re.search(arguments.filter, name):
            continue
        model, run, repetitions = make()
        models = [model.eval(), samebits.torch.convert(model, fused=True), samebits.torch.convert(model)]
        calls = [functools.partial(run, each) for each in models]
        with torch.inference_mode():
            for threads in arguments.threads:
                torch.set_num_threads(threads)
                theirs, *ours = map(min, take_turns(calls, arguments.repetitions or repetitions))
                print(
                    f"| {name} | {threads} | {theirs * 1e3:.0f} |",
                    *(f"{theirs / each:.2f} |" for each in ours),
                    flush=True,
                )
                if arguments.layers:
                    show_layers(models[1], model, run)


def peak_megabytes(name: str, in_mode: bool) -> float:
    """Of a whole process that builds the model and runs it twice."""
    model, run, _ = WORKLOADS[name]()
    with torch.inference_mode(), samebits.torch.mode(fused=True) if in_mode else contextlib.nullcontext():
        for _ in range(2):
            run(model.eval())
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def measure_memory(pattern: str) -> None:
    print("| Model | PyTorch's peak, MiB | Ours over that |\n|---|---|---|")
    with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as fresh_processes:
        for name in filter(re.compile(pattern).search, WORKLOADS):
            theirs, ours = (fresh_processes.apply(peak_megabytes, (name, in_mode)) for in_mode in (False, True))
            print(f"| {name} | {theirs:.0f} | {ours / theirs:.2f} |", flush=True)


def time_operations(arguments: argparse.Namespace) -> None:
    """Each side allocates its result, as in a model."""
    wide, rows, logits, hidden = (torch.randn(shape) for shape in ((1024, 3072), (12288, 128), (8, 50257), (1024, 768)))

    def attention(queries: int, keys: int, is_causal: bool) -> Callable[[], Tensor]:
        q, k, v = (torch.randn(1, 12, count, 64) for count in (queries, keys, keys))
        return functools.partial(functional.scaled_dot_product_attention, q, k, v, is_causal=is_causal)

    calls: dict[str, Callable[[], Tensor]] = {
        "gelu, 1024 x 3072": functools.partial(functional.gelu, wide),
        "tanh, 1024 x 3072": wide.tanh,
        "sigmoid, 1024 x 3072": wide.sigmoid,
        "add of a row, 1024 x 3072": functools.partial(torch.add, wide, wide[0]),
        "softmax, 12288 x 128": functools.partial(rows.softmax, -1),
        "softmax, 8 x 50257": functools.partial(logits.softmax, -1),
        "layer norm, 1024 x 768": functools.partial(functional.layer_norm, hidden, [768], hidden[0], hidden[1]),
        **{
            f"attention, {count} tokens{', causal' * is_causal}": attention(count, count, is_causal)
            for count in (128, 1024)
            for is_causal in (False, True)
        },
        "attention, 1 query and 1024 keys": attention(1, 1024, False),
    }
    print("\n| Operation, fused | Threads | PyTorch, us | Speed-up |\n|---|---|---|---|")
    for name, call in calls.items():
        for threads in arguments.threads if re.search(arguments.filter, name) else ():
            torch.set_num_threads(threads)
            in_turn = [
                functools.partial(repeat, call),
                samebits.torch.mode(fused=True)(functools.partial(repeat, call)),
            ]
            theirs, ours = map(min, take_turns(in_turn, 8))
            print(f"| {name} | {threads} | {theirs / CALLS_PER_TIMING * 1e6:.0f} | {theirs / ours:.2f} |")


def repeat(call: Callable[[], object]) -> None:
    for _ in range(CALLS_PER_TIMING):
        call()


def time_layers(model: nn.Module, run: Callable[[Any], Any]) -> dict[str, float]:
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
        run(model)
    for hook in hooks:
        hook.remove()
    totals: dict[str, float] = defaultdict(float)
    for (description, _), seconds in best.items():
        totals[description] += seconds
    return totals


def show_layers(converted: nn.Module, model: nn.Module, run: Callable[[Any], Any]) -> None:
    ours, theirs = time_layers(converted, run), time_layers(model, run)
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
    parser.add_argument("--filter", default="", help="a regular expression that picks models and operations")
    parser.add_argument("--models", nargs="*", help="timm's names, in place of the usual models")
    parser.add_argument("--batches", nargs="+", type=int, default=[1, 8], help="for those")
    parser.add_argument("--threads", nargs="+", type=int, default=sorted({1, torch.get_num_threads()}))
    parser.add_argument("--repetitions", type=int, help="of each model; by default fewer for the slow ones")
    parser.add_argument("--layers", action="store_true", help="also print each kind of layer's time, ours first")
    parser.add_argument("--memory", action="store_true", help="measure the usual models' peak memory, and no time")
    arguments = parser.parse_args()
    if arguments.memory:
        measure_memory(arguments.filter)
        return
    print(f"samebits on {samebits.default_isa()}; PyTorch {torch.__version__} on", end=" ")
    print(torch.backends.cpu.get_cpu_capability(), end="\n\n")
    time_networks(arguments)
    time_operations(arguments)
    if not arguments.filter:
        time_tiny_calls(repetitions=200)


if __name__ == "__main__":
    main()
