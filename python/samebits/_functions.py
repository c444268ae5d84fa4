"""The operations on arrays. The extension does the work; the names, defaults and documentation are here."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from typing import Literal, overload

import numpy as np

from samebits import _native
from samebits._arrays import Array, Ints, Kind, as_numpy
from samebits._native import operations

__all__ = [
    "DEFAULT_GROUP",
    "adaptive_avg_pool2d",
    "adaptive_avg_pool2d_grad",
    "avg_pool2d",
    "avg_pool2d_grad",
    "batch_norm",
    "default_isa",
    "default_threads",
    "digest",
    "max_pool2d",
    "max_pool2d_grad",
    "permute",
    "sum",
    "supported_isas",
]

#: The default length of the runs that a grouped reduction adds left to right. It changes the bits.
DEFAULT_GROUP = 256


def permute(
    input: Kind, dims: Ints, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None
) -> Kind:
    """Reorders the axes into a new contiguous array: axis `k` of the result is axis `dims[k]` of `input`.

    Every bit is kept, NaN payloads included.

    >>> samebits.permute(np.float32([[0, 1, 2], [3, 4, 5]]), (1, 0)).tolist()
    [[0.0, 3.0], [1.0, 4.0], [2.0, 5.0]]
    """
    return operations.permute(input, dims, out, threads, isa)


def sum(
    input: Kind,
    dim: Ints | None = None,
    keepdim: bool = False,
    *,
    order: Literal["strict", "grouped"] = "strict",
    group: int = DEFAULT_GROUP,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Kind:
    """Adds over the axes in `dim`, or over all. Each output takes its own elements in row-major order.

    `order="strict"` adds them left to right from +0.0, as a plain loop does, and drifts as one does.
    `order="grouped"` adds runs of `group` that way and then the runs in pairs. It is more accurate and faster:
    choose it unless you must match a loop.

    >>> float(samebits.sum(np.float32([2**24, 1, 1, 1, 1])))
    16777216.0
    >>> float(samebits.sum(np.float32([2**24, 1, 1, 1, 1]), order="grouped", group=2))
    16777220.0
    """
    return operations.sum(input, dim, keepdim, order, group, out, threads, isa)


@overload
def max_pool2d(
    input: Kind,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Ints = 0,
    dilation: Ints = 1,
    ceil_mode: bool = False,
    return_indices: Literal[False] = False,
    *,
    ignore_nan: bool = False,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Kind: ...
@overload
def max_pool2d(
    input: Kind,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Ints = 0,
    dilation: Ints = 1,
    ceil_mode: bool = False,
    *,
    return_indices: Literal[True],
    ignore_nan: bool = False,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> tuple[Kind, Kind]: ...
def max_pool2d(
    input: Kind,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Ints = 0,
    dilation: Ints = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
    *,
    ignore_nan: bool = False,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Kind | tuple[Kind, Kind]:
    """The maximum of each window over the last two axes. Of equal values the first stays.

    A NaN spreads, unless `ignore_nan`. With `return_indices` the result is a pair, whose second array holds each
    maximum's int64 position within its plane, or -1 where a window holds nothing but padding.

    >>> values, indices = samebits.max_pool2d(np.float32([[1, 4, 2, 0], [3, 4, 7, 5]]), 2, return_indices=True)
    >>> values.tolist(), indices.tolist()
    ([[4.0, 7.0]], [[1, 6]])
    """
    return operations.max_pool2d(
        input, kernel_size, stride, padding, dilation, ceil_mode, ignore_nan, return_indices, out, threads, isa
    )


def avg_pool2d(
    input: Kind,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Ints = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    *,
    dilation: Ints = 1,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Kind:
    """The average of each window over the last two axes: rows left to right, those top to bottom, one division.

    >>> samebits.avg_pool2d(np.float32([[1, 2, 1e8, 1], [3, 4, -1e8, 1]]), 2).tolist()
    [[2.5, 0.0]]
    """
    return operations.avg_pool2d(
        input, kernel_size, stride, padding, dilation, ceil_mode, count_include_pad, out, threads, isa
    )


def batch_norm(
    input: Kind,
    running_mean: Array,
    running_var: Array,
    weight: Array | None = None,
    bias: Array | None = None,
    *,
    eps: float = 1e-5,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Kind:
    """Normalises `[N, C, ...]` by stored statistics, as in evaluation mode.

    With `scale = weight / sqrt(running_var + eps)`, gives `(input - running_mean) * scale + bias`. `eps` and each
    step are rounded to float32.

    >>> samebits.batch_norm(np.float32([[5], [9]]), np.float32([1]), np.float32([4]), eps=0).tolist()
    [[2.0], [4.0]]
    """
    return operations.batch_norm(input, running_mean, running_var, weight, bias, eps, out, threads, isa)


def max_pool2d_grad(
    input_size: Sequence[int],
    indices: Array,
    grad_output: Kind,
    *,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Kind:
    """Max pooling's gradient. From +0.0, each cell adds what the windows that chose it give, in row-major order.

    >>> samebits.max_pool2d_grad((1, 3), np.int64([[1, 1]]), np.float32([[2, 3]])).tolist()
    [[0.0, 5.0, 0.0]]
    """
    return operations.max_pool2d_grad(grad_output, indices, input_size, out, threads, isa)


def avg_pool2d_grad(
    input_size: Sequence[int],
    grad_output: Kind,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Ints = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    *,
    dilation: Ints = 1,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Kind:
    """Average pooling's gradient. From +0.0, each cell adds `grad_output / count` of its windows, in row-major order.

    >>> samebits.avg_pool2d_grad((1, 3), np.float32([[2, 4]]), (1, 2), stride=1).tolist()
    [[1.0, 3.0, 2.0]]
    """
    return operations.avg_pool2d_grad(
        grad_output, input_size, kernel_size, stride, padding, dilation, ceil_mode, count_include_pad, out, threads, isa
    )


def adaptive_avg_pool2d(
    input: Kind, output_size: Ints, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None
) -> Kind:
    """Averages the last two axes to `output_size` over PyTorch's adaptive windows, each as `avg_pool2d` does.

    >>> samebits.adaptive_avg_pool2d(np.float32([[1, 2, 4, 8, 16]]), (1, 3)).tolist()
    [[1.5, 4.666666507720947, 12.0]]
    """
    return operations.adaptive_avg_pool2d(input, output_size, out, threads, isa)


def adaptive_avg_pool2d_grad(
    input_size: Sequence[int],
    grad_output: Kind,
    *,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Kind:
    """Its gradient. From +0.0, each cell adds `grad_output / count` of its windows, from the last to the first.

    >>> samebits.adaptive_avg_pool2d_grad((1, 3), np.float32([[2, 4]])).tolist()
    [[1.0, 3.0, 2.0]]
    """
    return operations.adaptive_avg_pool2d_grad(grad_output, input_size, out, threads, isa)


def digest(input: Array) -> str:
    """The SHA-256 of the little-endian row-major bytes, as the command prints it: of float32, int32, int64 or bool.

    >>> samebits.digest(np.float32([1]))[:16]
    'e00e5eb9444182f3'
    """
    held = str(getattr(input, "dtype", "")).removeprefix("torch.")
    dtype = held if held in ("int32", "int64", "bool") else "float32"
    array = as_numpy("input", input, dtype, for_writing=False)
    return hashlib.sha256(np.ascontiguousarray(array, array.dtype.newbyteorder("<")).data).hexdigest()


def default_threads() -> int:
    """The most threads that a call on NumPy arrays uses: `SAMEBITS_THREADS`, or else this process's cores.

    >>> samebits.default_threads() >= 1
    True
    """
    return _native.default_threads()


def default_isa() -> str:
    """The kernels that run unless a call names others: `SAMEBITS_ISA`, or else the fastest that this CPU has.

    >>> samebits.default_isa() in samebits.supported_isas()
    True
    """
    return _native.default_isa()


def supported_isas() -> list[str]:
    """The values of `isa`, besides "auto", that this CPU can run.

    >>> "portable" in samebits.supported_isas()
    True
    """
    return [isa for isa in ("avx512", "avx2", "portable") if _native.is_supported(isa)]
