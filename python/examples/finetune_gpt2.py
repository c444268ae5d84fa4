"""Fine-tunes distilgpt2 on a short text with AdamW, dropout, clipping and a schedule, and prints its weights' SHA-256.

    python -m samebits.torch finetune_gpt2.py
    torchrun --standalone --nproc-per-node 3 -m samebits.torch finetune_gpt2.py --checkpoint run.pt
    python finetune_gpt2.py --plain

In the mode the last line is the same for any number of processes and threads, on any instruction set, and however often
the run is killed and resumed. With --plain, PyTorch's kernels and DistributedDataParallel take the same steps.
"""

import argparse
import hashlib
import sys
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor, nn
from transformers import AutoModelForCausalLM, AutoTokenizer, GPT2Config, GPT2LMHeadModel

import samebits.torch as sb

MODEL = "distilbert/distilgpt2"
BATCH, TOKENS = 6, 32
TEXT = """A baker weighs the flour, then the water, then the salt, and writes each number in a book. Her sister, who
lives far away, reads the book and weighs the same things in the same order. The two loaves come out of two ovens, and
nobody can tell them apart. One winter the sister hired three helpers, who each mixed a part of the dough and poured the
parts together whenever they happened to finish. The bread was good, but it was no longer the bread in the book, and it
was a little different every day. So the baker added a page. It says which bowls are poured into which, two at a time,
whoever holds them. Since then it has not mattered how many hands are in the kitchen."""


def load(small: bool) -> tuple[Any, Tensor]:
    """The model and the text's tokens. The small one starts from random weights, and reads bytes."""
    if small:
        config = GPT2Config(vocab_size=128, n_embd=32, n_layer=2, n_head=4, bos_token_id=0, eos_token_id=0)
        return GPT2LMHeadModel(config), torch.tensor(list(TEXT.encode()))
    tokenizer: Any = AutoTokenizer.from_pretrained(MODEL)
    return AutoModelForCausalLM.from_pretrained(MODEL), torch.tensor(tokenizer(TEXT).input_ids)


def losses_of(model: nn.Module, windows: Tensor) -> Tensor:
    """For each window, the mean loss of predicting its next tokens."""
    logits = model(windows[:, :-1], use_cache=False).logits
    losses = nn.functional.cross_entropy(logits.flatten(0, 1), windows[:, 1:].flatten(), reduction="none")
    return losses.view(len(windows), -1).mean(1)


def backward(model: nn.Module, windows: Tensor, micro_batch: int | None) -> float:
    """Sets the gradients of the batch's mean loss. The two ways to train differ only here."""
    if isinstance(model, sb.DataParallel):
        with model.step(len(windows)) as step:
            for part in step.slices(micro_batch):
                step.backward(losses_of(model, windows[part]))
        return step.loss.item()
    model.zero_grad()
    share = windows.chunk(dist.get_world_size())[dist.get_rank()] if dist.is_initialized() else windows
    (loss := losses_of(model, share).mean()).backward()
    return loss.item()


def train(arguments: argparse.Namespace, is_first_rank: bool) -> None:
    torch.manual_seed(0)
    network, tokens = load(arguments.small)
    model = network.train()
    if not arguments.plain:
        model = sb.DataParallel(network)
    elif dist.is_initialized():
        model = nn.parallel.DistributedDataParallel(network)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, weight_decay=0.01)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, arguments.steps)
    parts = {"model": network, "optimizer": optimizer, "schedule": schedule}

    if arguments.checkpoint and arguments.checkpoint.exists():
        state = sb.load_checkpoint(arguments.checkpoint)
        if state.get("run") != (run := [arguments.steps, arguments.small]):
            sys.exit(f"--steps and --small are {run}; {arguments.checkpoint} was written with {state.get('run')}")
        for name, part in parts.items():
            part.load_state_dict(state[name])
        torch.set_rng_state(state["generator"])
        if is_first_rank:
            print(f"resumed at step {schedule.last_epoch} of {arguments.steps}", flush=True)

    for step in range(schedule.last_epoch, arguments.steps):
        starts = torch.randint(len(tokens) - TOKENS, (BATCH,))
        loss = backward(model, tokens.unfold(0, TOKENS + 1, 1)[starts], arguments.micro_batch)
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        if is_first_rank:
            print(f"step {step + 1} of {arguments.steps}: loss {loss:.4f}", flush=True)
        if is_first_rank and arguments.checkpoint:
            state = {name: part.state_dict() for name, part in parts.items()}
            state |= {"generator": torch.get_rng_state(), "run": [arguments.steps, arguments.small]}
            sb.save_checkpoint(state, arguments.checkpoint)

    if is_first_rank:
        print(hashlib.sha256(nn.utils.parameters_to_vector(network.parameters()).detach().numpy().data).hexdigest())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--steps", type=int, default=5, help="updates of the weights (default %(default)s)")
    parser.add_argument("--micro-batch", type=int, help="the most windows that a process runs at once")
    parser.add_argument("--checkpoint", type=Path, help="resume from this file if it exists, and keep it up to date")
    parser.add_argument("--small", action="store_true", help="train a tiny GPT-2, with no download")
    parser.add_argument("--plain", action="store_true", help="use PyTorch's own wrapper; run it outside the mode")
    arguments = parser.parse_args()
    if dist.is_torchelastic_launched():
        dist.init_process_group("gloo")
    try:
        train(arguments, not dist.is_initialized() or dist.get_rank() == 0)
    except (OSError, ValueError) as error:
        sys.exit(str(error))
    finally:
        if dist.is_initialized():
            dist.destroy_process_group()


if __name__ == "__main__":
    main()
