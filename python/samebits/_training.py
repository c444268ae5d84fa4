"""The rest of a training step, on arrays. docs/training.md gives the order of each."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from samebits._arrays import Array, Ints, Kind
from samebits._elementwise import exp, log  # noqa: F401 - Pickles of version 1 look for them here.
from samebits._native import operations

__all__ = ["cross_entropy_with_grad", "mean_loss", "random_permutation", "random_uniform", "sgd_step"]


def cross_entropy_with_grad(
    logits: Kind, labels: Array, batch: int | None = None, *, threads: int | None = None, isa: str | None = None
) -> tuple[Kind, Kind]:
    """Each image's softmax cross-entropy, and the gradient for `logits` of the mean over `batch` images.

    `logits` is `[N, C]` and `labels` is int64 `[N]`. They may be part of a larger batch; by default they are all of it.

    >>> losses, gradient = samebits.cross_entropy_with_grad(np.float32([[0, 0]]), np.int64([1]), batch=4)
    >>> gradient.tolist()
    [[0.125, -0.125]]
    """
    return operations.cross_entropy_with_grad(logits, labels, batch, None, threads, isa)


def mean_loss(losses: Kind, *, threads: int | None = None, isa: str | None = None) -> Kind:
    """Adds `losses` `[N]` in pairs, as a gradient adds its images, and divides by `N`. +0.0 if there are none.

    >>> float(samebits.mean_loss(np.float32([1, 2, 6])))
    3.0
    """
    return operations.mean_loss(losses, None, threads, isa)


def sgd_step(
    parameter: Array,
    gradient: Array,
    velocity: Array | None = None,
    *,
    lr: float,
    momentum: float = 0.0,
    weight_decay: float = 0.0,
    nesterov: bool = False,
    threads: int | None = None,
    isa: str | None = None,
) -> None:
    """One step of gradient descent, in place, with every product and sum rounded on its own.

    `velocity` is needed exactly when `momentum` is not 0, and starts as zeros. It and `parameter` must be contiguous.

    >>> parameter, velocity = np.float32([1]), np.float32([4])
    >>> samebits.sgd_step(parameter, np.float32([1]), velocity, lr=0.25, momentum=0.5)
    >>> parameter.tolist(), velocity.tolist()
    ([0.25], [3.0])
    """
    operations.sgd_step(parameter, gradient, velocity, lr, momentum, weight_decay, nesterov, None, threads, isa)


def random_uniform(
    size: Ints,
    low: float = 0.0,
    high: float = 1.0,
    *,
    seed: int,
    stream: int = 0,
    out: NDArray[Any] | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> NDArray[np.float32]:
    """A NumPy array of numbers spread evenly from `low` to `high`. `stream` tells apart the uses of one `seed`.

    >>> samebits.random_uniform((2, 3), seed=1).shape
    (2, 3)
    """
    return operations.random_uniform(size, low, high, seed, stream, out, threads, isa)


def random_permutation(count: int, *, seed: int, stream: int = 0, isa: str | None = None) -> NDArray[np.int64]:
    """A NumPy array of the numbers below `count`, shuffled.

    >>> sorted(samebits.random_permutation(4, seed=1).tolist())
    [0, 1, 2, 3]
    """
    return operations.random_permutation(count, seed, stream, None, None, isa)
