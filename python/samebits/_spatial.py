"""Convolution and pooling along one or three axes, transposed convolution, and resizing."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from samebits._arrays import Array, Ints, Kind
from samebits._native import operations

__all__ = [
    "adaptive_avg_pool1d",
    "adaptive_avg_pool3d",
    "adaptive_max_pool1d",
    "adaptive_max_pool2d",
    "adaptive_max_pool3d",
    "avg_pool1d",
    "avg_pool3d",
    "conv1d",
    "conv3d",
    "conv_transpose1d",
    "conv_transpose2d",
    "conv_transpose3d",
    "interpolate",
    "max_pool1d",
    "max_pool3d",
]


def conv1d(
    input: Kind,
    weight: Array,
    bias: Array | None = None,
    stride: Ints = 1,
    padding: Ints = 0,
    dilation: Ints = 1,
    groups: int = 1,
    *,
    fused: bool = False,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Kind:
    """`conv2d` along one axis.

    >>> samebits.conv1d(np.float32([[1, 2, 3]]), np.float32([[[1, 10]]])).ravel().tolist()
    [21.0, 32.0]
    """
    return operations.conv1d(input, weight, bias, stride, padding, dilation, groups, fused, out, threads, isa)


def conv3d(
    input: Kind,
    weight: Array,
    bias: Array | None = None,
    stride: Ints = 1,
    padding: Ints = 0,
    dilation: Ints = 1,
    groups: int = 1,
    *,
    fused: bool = False,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Kind:
    """`conv2d` along three axes.

    >>> samebits.conv3d(np.float32([[[[1, 2, 3]]]]), np.float32([[[[[1, 10]]]]])).ravel().tolist()
    [21.0, 32.0]
    """
    return operations.conv3d(input, weight, bias, stride, padding, dilation, groups, fused, out, threads, isa)


def conv_transpose1d(
    input: Kind,
    weight: Array,
    bias: Array | None = None,
    stride: Ints = 1,
    padding: Ints = 0,
    output_padding: Ints = 0,
    groups: int = 1,
    dilation: Ints = 1,
    *,
    fused: bool = False,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Kind:
    """The order of `conv2d_input_grad`, and then the bias. `output_padding` is below the stride.

    >>> samebits.conv_transpose1d(np.float32([[1, 2]]), np.float32([[[1, 10]]])).ravel().tolist()
    [1.0, 12.0, 20.0]
    """
    return operations.conv_transpose1d(
        input, weight, bias, stride, padding, dilation, groups, fused, output_padding, out, threads, isa
    )


def conv_transpose2d(
    input: Kind,
    weight: Array,
    bias: Array | None = None,
    stride: Ints = 1,
    padding: Ints = 0,
    output_padding: Ints = 0,
    groups: int = 1,
    dilation: Ints = 1,
    *,
    fused: bool = False,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Kind:
    """The order of `conv2d_input_grad`, and then the bias. `output_padding` is below the stride.

    >>> samebits.conv_transpose2d(np.float32([[[1, 2]]]), np.float32([[[[1, 10]]]])).ravel().tolist()
    [1.0, 12.0, 20.0]
    """
    return operations.conv_transpose2d(
        input, weight, bias, stride, padding, dilation, groups, fused, output_padding, out, threads, isa
    )


def conv_transpose3d(
    input: Kind,
    weight: Array,
    bias: Array | None = None,
    stride: Ints = 1,
    padding: Ints = 0,
    output_padding: Ints = 0,
    groups: int = 1,
    dilation: Ints = 1,
    *,
    fused: bool = False,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Kind:
    """The order of `conv2d_input_grad`, and then the bias. `output_padding` is below the stride.

    >>> samebits.conv_transpose3d(np.float32([[[[1, 2]]]]), np.float32([[[[[1, 10]]]]])).ravel().tolist()
    [1.0, 12.0, 20.0]
    """
    return operations.conv_transpose3d(
        input, weight, bias, stride, padding, dilation, groups, fused, output_padding, out, threads, isa
    )


def max_pool1d(
    input: Kind,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Ints = 0,
    dilation: Ints = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
    *,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Any:
    """`max_pool2d` along the last axis. With `return_indices` the result is a pair.

    >>> samebits.max_pool1d(np.float32([1, 3, 8, 2]), 2).ravel().tolist()
    [3.0, 8.0]
    """
    return operations.max_pool1d(
        input, kernel_size, stride, padding, dilation, ceil_mode, return_indices, out, threads, isa
    )


def avg_pool1d(
    input: Kind,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Ints = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    *,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Kind:
    """`avg_pool2d` along the last axis.

    >>> samebits.avg_pool1d(np.float32([1, 3, 8, 2]), 2).ravel().tolist()
    [2.0, 5.0]
    """
    return operations.avg_pool1d(input, kernel_size, stride, padding, ceil_mode, count_include_pad, out, threads, isa)


def adaptive_avg_pool1d(
    input: Kind, output_size: Ints, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None
) -> Kind:
    """`adaptive_avg_pool2d` along the last axis.

    >>> samebits.adaptive_avg_pool1d(np.float32([1, 3, 9]), 2).ravel().tolist()
    [2.0, 6.0]
    """
    return operations.adaptive_avg_pool1d(input, output_size, out, threads, isa)


def max_pool3d(
    input: Kind,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Ints = 0,
    dilation: Ints = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
    *,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Any:
    """`max_pool2d` along the last three axes. With `return_indices` the result is a pair.

    >>> samebits.max_pool3d(np.float32([[[1, 3, 8, 2]]]), (1, 1, 2)).ravel().tolist()
    [3.0, 8.0]
    """
    return operations.max_pool3d(
        input, kernel_size, stride, padding, dilation, ceil_mode, return_indices, out, threads, isa
    )


def avg_pool3d(
    input: Kind,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Ints = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    *,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Kind:
    """`avg_pool2d` along the last three axes.

    >>> samebits.avg_pool3d(np.float32([[[1, 3, 8, 2]]]), (1, 1, 2)).ravel().tolist()
    [2.0, 5.0]
    """
    return operations.avg_pool3d(input, kernel_size, stride, padding, ceil_mode, count_include_pad, out, threads, isa)


def adaptive_avg_pool3d(
    input: Kind, output_size: Ints, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None
) -> Kind:
    """`adaptive_avg_pool2d` along the last three axes.

    >>> samebits.adaptive_avg_pool3d(np.float32([[[1, 3, 9]]]), (1, 1, 2)).ravel().tolist()
    [2.0, 6.0]
    """
    return operations.adaptive_avg_pool3d(input, output_size, out, threads, isa)


def adaptive_max_pool1d(
    input: Kind,
    output_size: Ints,
    return_indices: bool = False,
    *,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Any:
    """The maximum of each adaptive window along the last axis. With `return_indices` the result is a pair.

    >>> samebits.adaptive_max_pool1d(np.float32([1, 3, 9]), 2).ravel().tolist()
    [3.0, 9.0]
    """
    return operations.adaptive_max_pool1d(input, output_size, return_indices, out, threads, isa)


def adaptive_max_pool2d(
    input: Kind,
    output_size: Ints,
    return_indices: bool = False,
    *,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Any:
    """The maximum of each adaptive window along the last two axes. With `return_indices` the result is a pair.

    >>> samebits.adaptive_max_pool2d(np.float32([[1, 3, 9]]), (1, 2)).ravel().tolist()
    [3.0, 9.0]
    """
    return operations.adaptive_max_pool2d(input, output_size, return_indices, out, threads, isa)


def adaptive_max_pool3d(
    input: Kind,
    output_size: Ints,
    return_indices: bool = False,
    *,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Any:
    """The maximum of each adaptive window along the last three axes. With `return_indices` the result is a pair.

    >>> samebits.adaptive_max_pool3d(np.float32([[[1, 3, 9]]]), (1, 1, 2)).ravel().tolist()
    [3.0, 9.0]
    """
    return operations.adaptive_max_pool3d(input, output_size, return_indices, out, threads, isa)


def interpolate(
    input: Kind,
    size: Ints | None = None,
    scale_factor: float | Sequence[float] | None = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    *,
    antialias: bool = False,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Kind:
    """Resizes the axes after `[N, C]`, one at a time from the last.

    `mode` is "nearest", "nearest-exact", "linear", "bilinear", "trilinear" or "bicubic".

    >>> samebits.interpolate(np.float32([[[0, 4]]]), 4, mode="linear").tolist()
    [[[0.0, 1.0, 3.0, 4.0]]]
    """
    return operations.interpolate(input, size, scale_factor, mode, align_corners, antialias, out, threads, isa)
