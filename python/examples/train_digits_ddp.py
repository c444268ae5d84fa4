"""The run of train_digits.py on PyTorch's layers, loss, optimiser and DistributedDataParallel, for comparison.

    torchrun --standalone --nproc-per-node 2 train_digits_ddp.py

It starts from the same weights, sees the same batches and asks for deterministic algorithms. Its digest still changes
with the number of processes.
"""

import torch
import torch.distributed as dist
import train_digits as digits
from torch.nn.parallel import DistributedDataParallel

import samebits.torch as sb


def train(rank: int, ranks: int) -> str:
    training, _ = digits.split_digits()
    model = DistributedDataParallel(digits.make_network())
    optimizer = torch.optim.SGD(model.parameters(), momentum=digits.MOMENTUM, weight_decay=digits.WEIGHT_DECAY)
    batches = sb.ShuffledBatches(len(training.labels), digits.BATCH, seed=digits.SEED)
    steps = digits.EPOCHS * batches.per_epoch
    for step in range(steps):
        indices = next(batches)
        own = indices.tensor_split(ranks)[rank]
        loss = torch.nn.functional.cross_entropy(model(training.images[own]), training.labels[own], reduction="sum")
        optimizer.zero_grad()
        (loss * ranks / len(indices)).backward()  # The wrapper takes the mean over ranks, and shares may be uneven.
        optimizer.param_groups[0]["lr"] = digits.learning_rate(step, steps)
        optimizer.step()
    return digits.weights_digest(model)


if __name__ == "__main__":
    torch.use_deterministic_algorithms(True)
    dist.init_process_group("gloo")
    digest = train(dist.get_rank(), dist.get_world_size())
    if dist.get_rank() == 0:
        print(digest)
    dist.destroy_process_group()
