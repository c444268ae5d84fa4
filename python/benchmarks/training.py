"""Times a training step of a ResNet-20-sized network beside eager PyTorch's, and DistributedDataParallel's."""

import argparse
import itertools
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable

import torch
import torch.distributed as dist
from torch import Tensor, nn
from torch.multiprocessing.spawn import spawn
from torch.nn.parallel import DistributedDataParallel

import samebits
import samebits.torch as sb

# The most that our time may be, over the peer's, in one process and in several.
TARGET_ALONE, TARGET_TOGETHER = 1 / 1.1, 1 / 1.25


def convolution(inputs: int, outputs: int, kernel: int, stride: int, batch_norm: bool) -> nn.Module:
    layer = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=not batch_norm)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs)) if batch_norm else layer


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, batch_norm: bool) -> None:
        super().__init__()
        stride = outputs // inputs
        self.first = convolution(inputs, outputs, 3, stride, batch_norm)
        self.second = convolution(outputs, outputs, 3, 1, batch_norm)
        self.shortcut = nn.Identity() if stride == 1 else convolution(inputs, outputs, 1, stride, batch_norm)

    def forward(self, x: Tensor) -> Tensor:
        return torch.relu(self.second(torch.relu(self.first(x))) + self.shortcut(x))


def make_network(batch_norm: bool = False) -> nn.Module:
    """ResNet-20 for 32x32 images. Without batch norm it has biases."""
    widths = [16, 16, 16, 16, 32, 32, 32, 64, 64, 64]
    blocks = (Block(inputs, outputs, batch_norm) for inputs, outputs in itertools.pairwise(widths))
    stem, head = convolution(3, 16, 3, 1, batch_norm), (nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(64, 10))
    network = nn.Sequential(stem, nn.ReLU(), *blocks, *head)
    sb.initialize(network, seed=1, gain=1)
    return network


def make_steps(batch: int, rank: int, ranks: int) -> tuple[Callable[[], None], Callable[[], None]]:
    """Our step and the peer's. Each has run once, and their gradients have been compared."""
    images = torch.from_numpy(samebits.random_uniform((batch, 3, 32, 32), -1, 1, seed=2))
    labels = torch.arange(batch) % 10
    ours = sb.DataParallel(sb.convert(make_network()))
    peer = make_network() if ranks == 1 else DistributedDataParallel(make_network())
    our_optimizer = sb.SGD(ours.parameters(), 0.01, 0.9, weight_decay=5e-4)
    peer_optimizer = torch.optim.SGD(peer.parameters(), 0.01, 0.9, weight_decay=5e-4)

    def our_step() -> None:
        with ours.step(batch) as step:
            step.backward_cross_entropy(ours(images[step.share]), labels[step.share])
        our_optimizer.step()

    def peer_step() -> None:
        peer_optimizer.zero_grad()
        nn.functional.cross_entropy(peer(images.chunk(ranks)[rank]), labels.chunk(ranks)[rank]).backward()
        peer_optimizer.step()

    our_step()
    peer_step()
    for our_parameter, peer_parameter in zip(ours.parameters(), peer.parameters(), strict=True):
        torch.testing.assert_close(our_parameter.grad, peer_parameter.grad, rtol=1e-2, atol=1e-4)
    return our_step, peer_step


def measure(rank: int, ranks: int, arguments: argparse.Namespace, store: str) -> None:
    torch.set_num_threads(max(arguments.threads // ranks, 1))
    if ranks > 1:
        dist.init_process_group("gloo", f"file://{store}", rank=rank, world_size=ranks)
    steps = make_steps(arguments.batch, rank, ranks)
    ours: list[float] = []
    peers: list[float] = []
    for _ in range(arguments.repetitions):
        for step, milliseconds in zip(steps, (ours, peers), strict=True):
            step()  # Not timed: a step pays in page faults for how the one before it left the heap.
            if ranks > 1:
                dist.barrier()
            start = time.perf_counter()
            step()
            if ranks > 1:
                dist.barrier()
            milliseconds.append((time.perf_counter() - start) * 1e3)
    if rank == 0:
        peer, target = ("eager PyTorch", TARGET_ALONE) if ranks == 1 else ("DistributedDataParallel", TARGET_TOGETHER)
        ratio = min(peers) / min(ours)
        times = " | ".join(f"{min(each):.1f} ({statistics.median(each):.1f})" for each in (ours, peers))
        verdict = f"{target:.2f}: {'met' if ratio >= target else 'missed'}"
        print(f"| {ranks} x {torch.get_num_threads()} | {peer} | {times} | {ratio:.2f} | {verdict} |", flush=True)
    if ranks > 1:
        dist.destroy_process_group()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batch", type=int, default=128)
    parser.add_argument("--repetitions", type=int, default=15)
    parser.add_argument("--processes", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--threads", type=int, default=torch.get_num_threads(), help="shared among the processes")
    arguments = parser.parse_args()
    if min(arguments.batch, arguments.repetitions, arguments.threads, *arguments.processes) < 1:
        parser.error("every number must be at least 1")
    if any(arguments.batch % ranks for ranks in arguments.processes):
        parser.error(f"--batch is {arguments.batch}; each number of processes must divide it")

    os.environ["GLOO_SOCKET_IFNAME"] = "lo0" if sys.platform == "darwin" else "lo"
    print(f"A training step at batch {arguments.batch}, PyTorch {torch.__version__}: best (median) milliseconds\n")
    print(
        "| Processes x threads | Peer | samebits | Peer's time | Speed-up | Target |\n|---|---|---|---|---|---|",
        flush=True,
    )
    for ranks in arguments.processes:
        with tempfile.TemporaryDirectory() as directory:
            spawn(measure, (ranks, arguments, os.path.join(directory, "store")), ranks)


if __name__ == "__main__":
    main()
