"""training_ranks.py DIRECTORY: runs each scenario on four ranks, and leaves what each rank saw in DIRECTORY/RANK.json.

One process imports PyTorch and forks the ranks, which costs a quarter of starting them afresh.
"""

import json
import os
import sys
from datetime import timedelta
from pathlib import Path
from unittest import mock

import torch
import torch.distributed as dist
from training_models import Tangled, by_wrapper, make_batch, train_mixer

import samebits
import samebits.torch as sb

RANKS = 4
BATCHES = [1, 2, 3, 8, 13, 37]


def even_shares(rank, groups):
    models = [sb.DataParallel(Tangled(), group) for size, group in groups.items() if rank >= RANKS - size]
    return [[by_wrapper(model, count, micro_batch=[None, 1, 3, 2][rank]) for count in BATCHES] for model in models]


def uneven_shares(rank, _):
    """Cut at random, often with empty shares, and dealt to the ranks in any order."""
    model, outcomes = sb.DataParallel(Tangled()), []
    for seed in range(12):
        cuts = [0, *sorted(samebits.random_uniform(3, -4, 18, seed=seed).clip(0, 13).astype(int).tolist()), 13]
        place = samebits.random_permutation(RANKS, seed=seed)[rank]
        outcomes.append(by_wrapper(model, 13, slice(cuts[place], cuts[place + 1])))
    return outcomes


def empty_batch(*_):
    return by_wrapper(sb.DataParallel(Tangled()), 0)


def other_first_weights(rank, _):
    network = Tangled()
    if rank > 0:
        sb.initialize(network, seed=rank + 10)
    return by_wrapper(sb.DataParallel(network), 13)


def transformer(rank, groups):
    """The ranks of a group are seeded unlike its first. The smallest batch leaves some of them idle."""
    return [train_mixer(group, is_first=rank == RANKS - size) for size, group in groups.items() if rank >= RANKS - size]


def odd_buffers(rank, _):
    network = Tangled()
    network.register_buffer("short", torch.full([3], rank + 7, dtype=torch.int16))
    network.register_buffer("expanded", (torch.arange(2.0) + rank).expand(3, 2))
    sb.DataParallel(network)
    return network.short.tolist(), network.expanded.tolist()


def traffic(rank, groups):
    """The bytes that this rank gives to and takes from collectives in a step, by ranks and batch."""
    counts = {}
    for size, group in groups.items():
        if size == 1 or rank < RANKS - size:
            continue
        model = sb.DataParallel(sb.Linear(63, 48), group)
        for batch in (12, 255, 4096):
            with (
                mock.patch.object(dist, "all_to_all_single", wraps=dist.all_to_all_single) as scatter,
                mock.patch.object(dist, "all_gather", wraps=dist.all_gather) as gather,
                model.step(batch) as step,
            ):
                for part in step.slices(100):
                    count = part.stop - part.start
                    step.backward_cross_entropy(model(torch.ones(count, 63)), torch.zeros(count, dtype=torch.int64))
            gathered = sum(row.nbytes for call in gather.call_args_list for row in call.args[0])
            incoming, outgoing = scatter.call_args.args[:2]
            counts[f"{size} {batch}"] = [scatter.call_count, outgoing.nbytes, incoming.nbytes, gathered]
    return counts


def disagreements(rank, _):
    """Rank 2 is the odd one. Gives each error, and then a good step's outcome to show that the group is still sound."""
    odd = rank == 2

    def regrouped(model):
        model.module.stem.group = 5 if odd else 7
        by_wrapper(model, 13)

    def drifted(model):
        model.module.head.weight.data += 1 if odd else 0
        by_wrapper(model, 13)

    def bad_label(model):
        images, labels = make_batch(13)
        with model.step(13) as step:
            step.backward_cross_entropy(model(images[step.share]), labels[step.share] + (100 if odd else 0))

    def batch_statistics(model):
        model.module.norm.train(odd)
        by_wrapper(model, 13)

    def micro_batches(model):
        model.module.norm.train()
        by_wrapper(model, 13, micro_batch=1 if odd else None)

    faults = {
        "batch": lambda model: by_wrapper(model, 14 if odd else 13),
        "image shape": lambda model: by_wrapper(model, 13, size=12 if odd else 8),
        "model shape": lambda _: sb.DataParallel(Tangled(5 if odd else 4)),
        "group": regrouped,
        "gap": lambda model: by_wrapper(model, 12, slice(3 * rank + odd, 3 * rank + 3)),
        "overlap": lambda model: by_wrapper(model, 12, slice(3 * rank - odd, 3 * rank + 3)),
        "weights": drifted,
        "stage": lambda model: sb.DataParallel(Tangled()) if odd else by_wrapper(model, 13),
        "bad label": bad_label,
        "batch statistics": batch_statistics,
        "micro-batches": micro_batches,
    }
    errors = {}
    for name, fault in faults.items():
        model = sb.DataParallel(Tangled())
        try:
            fault(model)
        except (sb.DisagreementError, ValueError) as error:
            errors[name] = f"{type(error).__name__}: {error}"
        assert all(parameter.grad is None for parameter in model.parameters())
        assert model.module.norm.num_batches_tracked == 0
    return errors | {"afterwards": by_wrapper(sb.DataParallel(Tangled()), 13)}


def run(rank, directory):
    torch.set_num_threads(1)
    store = f"file://{directory / 'store'}"
    dist.init_process_group("gloo", store, timedelta(seconds=120), world_size=RANKS, rank=rank)
    # The last ranks, so that a rank's number in its group is not its number in the world.
    groups = {size: dist.new_group(list(range(RANKS - size, RANKS))) for size in range(1, RANKS + 1)}
    scenarios = [
        even_shares,
        uneven_shares,
        empty_batch,
        other_first_weights,
        transformer,
        odd_buffers,
        traffic,
        disagreements,
    ]
    seen = {scenario.__name__: scenario(rank, groups) for scenario in scenarios}
    (directory / f"{rank}.json").write_text(json.dumps(seen))
    dist.destroy_process_group()


if __name__ == "__main__":
    os.environ["GLOO_SOCKET_IFNAME"] = "lo0" if sys.platform == "darwin" else "lo"
    torch.multiprocessing.start_processes(run, (Path(sys.argv[1]),), RANKS, start_method="fork")
