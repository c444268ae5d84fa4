"""Trains a small convolutional network on scikit-learn's digits, and prints the SHA-256 of its weights.

    python train_digits.py
    torchrun --standalone --nproc-per-node 3 train_digits.py --micro-batch 5 --checkpoint digits.pt

The last line is the same for any number of processes, threads and micro-batches, on any instruction set, and however
often the run is killed and resumed.
"""

import argparse
import sys
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

import torch
import torch.distributed as dist
from sklearn.datasets import load_digits
from torch import Tensor, nn

import samebits
import samebits.torch as sb

SEED = 1
BATCH = 64
HELD_OUT = 360
PEAK_RATE = 0.1
MOMENTUM = 0.9
WEIGHT_DECAY = 5e-4
EPOCHS = 10
STEPS_PER_CHECKPOINT = 10
CHECKPOINT_FORMAT = "samebits train_digits 1"


class Digits(NamedTuple):
    images: Tensor
    labels: Tensor


def split_digits() -> tuple[Digits, Digits]:
    """The training images and the held-out ones."""
    digits = load_digits()
    images = torch.tensor(digits.images, dtype=torch.float32).unsqueeze(1) / 16
    labels = torch.tensor(digits.target, dtype=torch.int64)
    order = torch.from_numpy(samebits.random_permutation(len(labels), seed=0))
    training, held_out = order[HELD_OUT:], order[:HELD_OUT]
    return Digits(images[training], labels[training]), Digits(images[held_out], labels[held_out])


def make_network() -> nn.Module:
    network = nn.Sequential(
        nn.Conv2d(1, 16, 3, padding=1),
        nn.ReLU(),
        nn.Conv2d(16, 32, 3, padding=1),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Flatten(),
        nn.Linear(32 * 4 * 4, 10),
    )
    sb.initialize(network, SEED, gain=1)
    return network


def learning_rate(step: int, steps: int) -> float:
    return sb.linear_schedule(step, steps, PEAK_RATE, warmup=steps // 5)


def weights_digest(network: nn.Module) -> str:
    return samebits.digest(torch.cat([parameter.detach().flatten() for parameter in network.parameters()]))


class Run:
    """Everything that a checkpoint holds."""

    def __init__(self, images: int, epochs: int) -> None:
        self.model = sb.DataParallel(sb.convert(make_network()))
        self.optimizer = sb.SGD(self.model.parameters(), momentum=MOMENTUM, weight_decay=WEIGHT_DECAY)
        self.batches = sb.ShuffledBatches(images, BATCH, seed=SEED)
        self.epochs = epochs
        self.step = 0

    def save(self, path: Path) -> None:
        state = {
            "format": CHECKPOINT_FORMAT,
            "epochs": self.epochs,
            "step": self.step,
            "model": self.model.module.state_dict(),
            "optimizer": self.optimizer.state_dict(),
            "batches": self.batches.state_dict(),
        }
        try:
            sb.save_checkpoint(state, path)
        except (OSError, RuntimeError) as error:
            sys.exit(f"{path} cannot be written: {error}")

    def load(self, path: Path) -> None:
        try:
            state = sb.load_checkpoint(path)
        except (OSError, ValueError) as error:
            sys.exit(f"{error}. Name another file")
        found = state.get("format") if isinstance(state, dict) else None
        if found != CHECKPOINT_FORMAT:
            sys.exit(f"{path} has the format {found!r}; it must have {CHECKPOINT_FORMAT!r}. Name another file")
        if state["epochs"] != self.epochs:
            sys.exit(f"--epochs is {self.epochs}; {path} is part of a schedule of {state['epochs']}")
        self.model.module.load_state_dict(state["model"])
        self.optimizer.load_state_dict(state["optimizer"])
        self.batches.load_state_dict(state["batches"])
        self.step = state["step"]


def train(arguments: argparse.Namespace, is_first_rank: bool) -> None:
    def show(line: str) -> None:
        if is_first_rank:
            print(line, flush=True)

    training, held_out = split_digits()
    run = Run(len(training.labels), arguments.epochs)
    steps = run.epochs * run.batches.per_epoch
    if arguments.checkpoint and arguments.checkpoint.exists():
        run.load(arguments.checkpoint)
        show(f"resumed at step {run.step} of {steps}")

    while run.step < steps:
        indices = next(run.batches)
        images, labels = training.images[indices], training.labels[indices]
        with run.model.step(len(indices)) as step:
            for part in step.slices(arguments.micro_batch):
                step.backward_cross_entropy(run.model(images[part]), labels[part])
        run.optimizer.param_groups[0]["lr"] = learning_rate(run.step, steps)
        run.optimizer.step()
        run.step += 1
        if arguments.checkpoint and is_first_rank and (run.step % STEPS_PER_CHECKPOINT == 0 or run.step == steps):
            run.save(arguments.checkpoint)
        if run.batches.position == 0:
            show(f"epoch {run.batches.epoch} of {run.epochs}: loss of the last batch {step.loss.item():.6f}")

    with torch.no_grad():
        right = int((run.model(held_out.images).argmax(1) == held_out.labels).sum())
    show(f"held-out accuracy {right / HELD_OUT:.2%} ({right} of {HELD_OUT})")
    show(weights_digest(run.model))


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of at least 1")
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--epochs", type=positive, default=EPOCHS, help="passes over the data (default %(default)s)")
    parser.add_argument("--micro-batch", type=positive, help="the most images that a process runs at once")
    parser.add_argument("--checkpoint", type=Path, help="resume from this file if it exists, and keep it up to date")
    arguments = parser.parse_args()
    if arguments.checkpoint and not arguments.checkpoint.parent.is_dir():
        parser.error(f"--checkpoint is {arguments.checkpoint}; its directory does not exist")

    if not dist.is_torchelastic_launched():
        train(arguments, is_first_rank=True)
        return
    dist.init_process_group("gloo", timeout=timedelta(minutes=5))
    try:
        train(arguments, is_first_rank=dist.get_rank() == 0)
    finally:
        dist.destroy_process_group()


if __name__ == "__main__":
    main()
