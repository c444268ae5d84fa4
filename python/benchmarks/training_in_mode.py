"""Times the step of an ordinary training script in the mode, beside the same step in eager PyTorch."""

import argparse
import contextlib
import copy
import functools
from collections.abc import Callable
from typing import Any

import torch
from timing import take_turns
from torch import Tensor, nn
from training import make_network
from transformers import GPT2Config, GPT2LMHeadModel

import samebits.torch as sb

TARGET = 0.9  # Of eager PyTorch's speed, in the fused order.

#: A model, what makes its optimiser, and its loss on a fixed batch.
Workload = tuple[nn.Module, Callable[..., torch.optim.Optimizer], Callable[[nn.Module], Tensor]]


def resnet20() -> Workload:
    images, labels = torch.randn(128, 3, 32, 32), torch.arange(128) % 10
    optimizer = functools.partial(torch.optim.SGD, lr=0.01, momentum=0.9, weight_decay=5e-4)
    return make_network(batch_norm=True), optimizer, lambda model: nn.functional.cross_entropy(model(images), labels)


def gpt(dropout: float) -> Workload:
    rates = dict.fromkeys(("resid_pdrop", "embd_pdrop", "attn_pdrop"), dropout)
    config = GPT2Config(vocab_size=2048, n_embd=256, n_layer=4, n_head=4, bos_token_id=0, eos_token_id=0, **rates)
    tokens = torch.randint(2048, (8, 129))

    def loss(model: nn.Module) -> Tensor:
        return nn.functional.cross_entropy(
            model(tokens[:, :-1], use_cache=False).logits.flatten(0, 1), tokens[:, 1:].flatten()
        )

    return GPT2LMHeadModel(config), torch.optim.AdamW, loss


WORKLOADS: dict[str, Callable[[], Workload]] = {
    "ResNet-20 with batch statistics, 128 images, SGD": resnet20,
    "4-layer GPT, 8 x 128 tokens, AdamW": functools.partial(gpt, 0.0),
    "the same with dropout": functools.partial(gpt, 0.1),
}


def stepper(workload: Workload, context: Callable[[], Any]) -> Callable[[], None]:
    model = copy.deepcopy(workload[0]).train()
    optimizer = workload[1](model.parameters())

    def step() -> None:
        with context():
            optimizer.zero_grad()
            workload[2](model).backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()

    return step


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repetitions", type=int, default=7)
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    arguments = parser.parse_args()
    print(f"A training step in the mode, PyTorch {torch.__version__}: best milliseconds\n")
    print("| Model | Threads | Eager PyTorch | Fused | Speed-up | Target | Rounded | Speed-up |\n" + "|---" * 8 + "|")
    for name, make in WORKLOADS.items():
        workload = make()
        steps = [stepper(workload, each) for each in (contextlib.nullcontext, lambda: sb.mode(fused=True), sb.mode)]
        for threads in arguments.threads:
            torch.set_num_threads(threads)
            peer, fused, rounded = (min(times) * 1e3 for times in take_turns(steps, arguments.repetitions, loops=2))
            verdict = f"{TARGET}: {'met' if peer / fused >= TARGET else 'missed'}"
            print(
                f"| {name} | {threads} | {peer:.0f} | {fused:.0f} | {peer / fused:.2f} | {verdict} "
                f"| {rounded:.0f} | {peer / rounded:.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
