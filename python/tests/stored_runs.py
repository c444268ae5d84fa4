"""What users can store, and how each run goes on from it.

`python stored_runs.py DIRECTORY` writes the files with whichever samebits it imports. Those of stored/1 come from
commit 0e3a8fa, which is format version 1, and are never written again.
"""

import importlib.util
import json
import sys
from pathlib import Path
from unittest import mock

import torch
from torch import nn
from training_runs import EXAMPLE

import samebits
import samebits.torch as sb

IMAGES = torch.from_numpy(samebits.random_uniform((12, 2, 9, 9), -1, 1, seed=5))
LABELS = torch.arange(12) % 3


def make_model():
    """It has every layer that `convert` replaces."""
    network = nn.Sequential(
        nn.Conv2d(2, 4, (2, 3), padding="same"),
        nn.BatchNorm2d(4),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.AvgPool2d(2, 1),
        nn.AdaptiveAvgPool2d(2),
        nn.Flatten(),
        nn.Linear(16, 3),
    ).eval()
    sb.initialize(network, seed=2)
    for stream, tensor in enumerate((network[1].running_mean, network[1].running_var, network[1].weight.data)):
        tensor.copy_(torch.from_numpy(samebits.random_uniform(4, 0.5, 1.5, seed=3, stream=stream)))
    return sb.convert(network, IMAGES, allow=["softmax"])


def make_trainer(model):
    return sb.SGD(model.parameters(), lr=0.1, momentum=0.9), sb.ShuffledBatches(len(IMAGES), batch=5, seed=4)


def train(model, optimizer, batches, steps):
    """Returns a digest of each parameter."""
    for _ in range(steps):
        indices = next(batches)
        optimizer.zero_grad()
        sb.cross_entropy(model(IMAGES[indices]), LABELS[indices]).backward()
        optimizer.step()
    return {name: samebits.digest(parameter) for name, parameter in model.named_parameters()}


def load_example():
    spec = importlib.util.spec_from_file_location("train_digits", EXAMPLE)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def write_digits_checkpoint(path, steps):
    example = load_example()
    save = example.Run.save

    def save_and_stop(run, target):
        save(run, target)
        if run.step == steps:
            raise KeyboardInterrupt

    arguments = ["train_digits.py", "--checkpoint", str(path)]
    with mock.patch.object(example.Run, "save", save_and_stop), mock.patch("sys.argv", arguments):
        try:
            example.main()
        except KeyboardInterrupt:
            return


def write(directory):
    model = make_model()
    optimizer, batches = make_trainer(model)
    train(model, optimizer, batches, steps=4)
    torch.save(model, directory / "model.pt")
    torch.save({"optimizer": optimizer.state_dict(), "batches": batches.state_dict()}, directory / "states.pt")
    (directory / "layer_digests.json").write_text(json.dumps(sb.layer_digests(model, IMAGES), indent=1) + "\n")
    (directory / "trained.json").write_text(json.dumps(train(model, optimizer, batches, steps=4), indent=1) + "\n")
    write_digits_checkpoint(directory / "digits.pt", steps=200)


if __name__ == "__main__":
    write(Path(sys.argv[1]))
