"""NumPy. It has no layers, so it sits out the convolutions."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from bench.peers.problem import Call, Floats, Problem

NAME = "numpy"
THREADED = False


def version() -> str:
    found = np.show_config("dicts")["SIMD Extensions"].get("found", []) if np.__version__ >= "1.26" else []
    return ", ".join([np.__version__, *found[-1:]])


def set_threads(threads: int) -> None:
    """None of these calls uses more than one."""


def pool_by_slices(problem: Problem) -> Call:
    """Two sweeps of whole-array operations, which is several times as fast as a reduction over a window view."""
    is_max, kernel, stride, pad = (problem.operation == "max-pool", problem.kernel, problem.stride, problem.padding)
    fold, output = np.maximum if is_max else np.add, problem.output
    padded = np.pad(problem.x, [(0, 0), (0, 0), (pad, pad), (pad, pad)], constant_values=-np.inf if is_max else 0)
    height, width = output.shape[2:]
    middle = np.empty_like(padded[:, :, :height])
    rows = [padded[:, :, tap::stride][:, :, :height] for tap in range(kernel)]
    columns = [middle[..., tap::stride][..., :width] for tap in range(kernel)]

    def call() -> Floats:
        for (total, *others), into in ((rows, middle), (columns, output)):
            for term in others:
                total = fold(total, term, out=into)
            if not others:
                np.copyto(into, total)
        return output if is_max else np.divide(output, kernel * kernel, out=output)

    return call


def variants(problem: Problem) -> Iterator[tuple[str, Call]]:
    x, output = problem.x, problem.output
    if problem.operation == "permute":

        def permute() -> Floats:
            np.copyto(output, x.transpose(problem.axes))
            return output

        yield "copyto", permute
    elif problem.operation in ("sum", "bias-grad"):
        yield "reduce", partial(np.add.reduce, x, problem.summed_axes, out=output)
    elif problem.is_global_pooling:
        yield ("reduce", partial(x.max if problem.operation == "max-pool" else x.mean, (2, 3), out=output[:, :, 0, 0]))
    elif problem.is_pooling:
        yield "slices", pool_by_slices(problem)


def to_array(result: Floats) -> Floats:
    return result
