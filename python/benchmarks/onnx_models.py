"""Times ONNX models on samebits and on ONNX Runtime, fully optimised, in one run.

The two take turns, a few calls at a time, and each figure is the best turn. The vision models are exported with random
weights, which changes no time. Before timing, the results must agree up to rounding, and the planned run must give the
bits of the portable kernels on one thread.
"""

import argparse
import functools
import math
import multiprocessing
import re
import statistics
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from timing import take_turns

import samebits
from samebits.onnx import InferenceSession

Feeds = dict[str, Any]
CALLS_PER_TURN = 3


def export(name: str, directory: Path) -> Path:
    import timm
    import torch

    path = directory / f"{name}.onnx"
    if not path.exists():
        model = timm.create_model(name, zero_init_last=False) if "resnet" in name else timm.create_model(name)
        shapes = {"x": {0: torch.export.Dim("batch")}}
        torch.onnx.export(model.eval(), (torch.randn(2, 3, 224, 224),), path, dynamic_shapes=shapes, verbose=False)
    return path


def workloads(pattern: str, directory: Path) -> Iterator[tuple[str, Path, Feeds]]:
    from huggingface_hub import hf_hub_download

    random = np.random.default_rng(0)
    for name in ("resnet18", "resnet50", "mobilenetv2_100"):
        for batch in (1, 8):
            if re.search(pattern, title := f"{name}, batch {batch}"):
                yield title, export(name, directory), {"x": random.standard_normal((batch, 3, 224, 224), np.float32)}
    for shape in ((1, 16), (8, 128)):
        if re.search(pattern, title := f"MiniLM, {shape[0]} x {shape[1]} tokens"):
            words = random.integers(1000, 20000, shape)
            feeds = {"input_ids": words, "attention_mask": np.ones_like(words), "token_type_ids": np.zeros_like(words)}
            yield title, Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")), feeds


def peer(path: Path, threads: int) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.force_spinning_stop", "1")  # Its threads spin only during its own runs.
    return onnxruntime.InferenceSession(path, options)


def check(path: Path, feeds: Feeds) -> None:
    expected = peer(path, 1).run(None, feeds)[0]
    for fused in (True, False):
        found = InferenceSession(path, fused=fused).run(None, feeds)[0]
        np.testing.assert_allclose(found, expected, atol=1e-4 * np.abs(expected).max(), rtol=0)
    portable = InferenceSession(path, threads=1, isa="portable").run(None, feeds)[0]
    if samebits.digest(found) != samebits.digest(portable):
        raise SystemExit(f"{path.name} gives other bits on the portable kernels")


def peak_megabytes(load: Callable[[], Any], feeds: Feeds) -> float:
    """Of a whole process that loads the model and runs it twice."""
    session = load()
    for _ in range(2):
        session.run(None, feeds)
    (kibibytes,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kibibytes) / 1024


def measure_memory(arguments: argparse.Namespace, directory: Path) -> None:
    print("| Model | ONNX Runtime's peak, MiB | Ours over that |\n|---|---|---|")
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as fresh_processes:
        for title, path, feeds in workloads(arguments.filter, directory):
            loads = functools.partial(peer, path, 0), functools.partial(InferenceSession, path, fused=True)
            theirs, ours = (fresh_processes.apply(peak_megabytes, (load, feeds)) for load in loads)
            print(f"| {title} | {theirs:.0f} | {ours / theirs:.2f} |", flush=True)


def measure_time(arguments: argparse.Namespace, directory: Path) -> None:
    print(f"samebits on {arguments.isa or samebits.default_isa()}; ONNX Runtime {onnxruntime.__version__}\n")
    print("| Model | Threads | ONNX Runtime, ms | Speed-up, fused | Speed-up, rounded |\n|---|---|---|---|---|")
    ratios: dict[int, list[list[float]]] = {threads: [] for threads in arguments.threads}
    for title, path, feeds in workloads(arguments.filter, directory):
        if not arguments.unchecked:
            check(path, feeds)
        for threads in arguments.threads:
            ours = (InferenceSession(path, fused=fused, threads=threads, isa=arguments.isa) for fused in (True, False))
            calls = [functools.partial(each.run, None, feeds) for each in (peer(path, threads), *ours)]
            once = take_turns(calls[:1], 1)[0][0]
            turns = min(math.ceil(1 / (once * CALLS_PER_TURN)) + 2, 40)
            theirs, *times = map(min, take_turns(calls, turns, CALLS_PER_TURN))
            ratios[threads].append([theirs / each for each in times])
            print(
                f"| {title} | {threads} | {theirs * 1e3:.1f} |",
                *(f"{r:.2f} |" for r in ratios[threads][-1]),
                flush=True,
            )
    for threads, rows in ratios.items():
        means = (statistics.geometric_mean(column) for column in zip(*rows, strict=True))
        print(f"| Mean | {threads} | |", *(f"{mean:.2f} |" for mean in means))
    print("\nThe targets are means of 1.0 fused, with none below 0.8, and 0.85 rounded.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--filter", default="", help="a regular expression that picks models")
    parser.add_argument("--threads", nargs="+", type=int, default=sorted({1, samebits.default_threads()}))
    parser.add_argument("--isa", help="our kernels; ONNX Runtime keeps its best")
    parser.add_argument("--directory", type=Path, help="keeps the exported models for the next run")
    parser.add_argument("--unchecked", action="store_true", help="skip the comparisons, for a loop of tuning")
    parser.add_argument("--memory", action="store_true", help="measure peak memory, and no time")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        directory = arguments.directory or Path(scratch)
        directory.mkdir(parents=True, exist_ok=True)
        (measure_memory if arguments.memory else measure_time)(arguments, directory)


if __name__ == "__main__":
    main()
