"""The model and data that the training tests share."""

import torch
from torch import nn

import samebits
import samebits.torch as sb


class Tangled(nn.Module):
    """Has what makes merging hard: a layer used twice, a tensor with three consumers, a Linear with several rows for
    each image, runs shorter than a plane, a fused layer, a frozen weight,
    frozen batch norm and a layer that is never used."""

    def __init__(self, classes=4):
        super().__init__()
        self.stem = sb.Conv2d(2, 4, 3, padding=1)
        self.stem.group = 7
        self.norm = sb.BatchNorm2d(4).eval().requires_grad_(False)
        self.twice = sb.Conv2d(4, 4, 3, padding=1, groups=2, bias=False)
        self.twice.fused = True
        self.frozen = sb.Conv2d(4, 4, 1)
        self.frozen.weight.requires_grad_(False)
        self.rows = sb.Linear(9, 3)
        self.unused = sb.Linear(1, 1)
        self.head = sb.Linear(12, classes)
        sb.initialize(self, seed=3, gain=1)

    def forward(self, x):
        x = self.norm(self.stem(x)).relu_()
        x = x + self.twice(self.twice(x).relu()) + self.frozen(x)
        x = sb.adaptive_avg_pool2d(sb.max_pool2d(x, 2), 3)
        return self.head(self.rows(x.flatten(2)).flatten(1))


def make_batch(count, size=8):
    images = torch.from_numpy(samebits.random_uniform((count, 2, size, size), -2, 2, seed=count))
    return images, torch.arange(count) % 4


def outcome(model, loss):
    gradients = [None if each.grad is None else samebits.digest(each.grad) for each in model.parameters()]
    return [samebits.digest(loss.detach()), *gradients]


def by_autograd(count):
    """The whole batch, with no wrapper."""
    model, (images, labels) = Tangled(), make_batch(count)
    loss = sb.cross_entropy(model(images), labels)
    loss.backward()
    return outcome(model, loss)


def by_wrapper(model, count, share=None, micro_batch=None, size=8):
    images, labels = make_batch(count, size)
    with model.step(count, share) as step:
        for part in step.slices(micro_batch):
            step.backward_cross_entropy(model(images[part]), labels[part])
    return outcome(model, step.loss)


class Mixer(nn.Module):
    """Has what ranks must meet for, and what an idle rank cannot compute: dropout, batch statistics, tied weights, and
    weights that are broadcast or computed."""

    def __init__(self):
        super().__init__()
        self.tokens, self.places = nn.Embedding(11, 8), nn.Embedding(5, 8)
        self.layer = nn.TransformerEncoderLayer(8, 2, 12, batch_first=True)
        self.norm = nn.BatchNorm1d(8)

    def forward(self, ids):
        x = self.layer(self.tokens(ids) + self.places(torch.arange(5)))
        return self.norm(x.flatten(0, 1)).view(x.shape) @ self.tokens.weight.T


@sb.mode()
def train_mixer(group=None, is_first=True):
    torch.manual_seed(0 if is_first else 1)
    model = sb.DataParallel(Mixer(), group)
    optimizer = torch.optim.AdamW(model.parameters(), 0.01)
    for batch in (7, 2, 12):
        ids = torch.arange(batch * 5).view(batch, 5) ** 2 % 11
        with model.step(batch) as step:
            for part in step.slices():
                losses = nn.functional.cross_entropy(model(ids[part]).mT, ids[part].roll(1, 1), reduction="none")
                step.backward(losses.mean(1))
        nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimizer.step()
    return [samebits.digest(each) for each in model.state_dict().values()]
