"""Matrix products, the layers that are made of them, and the layers' gradients.

Each product is rounded before it is added. With `fused=True` the two are one fused multiply-add, which gives other
bits, and those are the same everywhere too.
"""

from __future__ import annotations

from collections.abc import Sequence

from samebits._arrays import Array, Ints, Kind
from samebits._functions import DEFAULT_GROUP
from samebits._native import PackedWeights, operations

__all__ = [
    "PackedWeights",
    "conv2d",
    "conv2d_bias_grad",
    "conv2d_input_grad",
    "conv2d_weight_grad",
    "linear",
    "linear_bias_grad",
    "linear_input_grad",
    "linear_weight_grad",
    "matmul",
]


def matmul(
    input: Kind,
    other: Array | PackedWeights,
    *,
    fused: bool = False,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Kind:
    """Multiplies `[..., M, K]` by `[..., K, N]`, with NumPy's broadcasting: from +0.0, the products in order.

    These are the bits of `linear`. Neither side is copied. `other` may be `PackedWeights(matrix.T)`.

    >>> samebits.matmul(np.float32([[1, 2]]), np.float32([[3, 5], [4, 6]])).tolist()
    [[11.0, 17.0]]
    >>> a = 1 + 2**-12
    >>> [float(samebits.matmul(np.float32([-1, a]), np.float32([1, a]), fused=f)) * 2**24 for f in (False, True)]
    [8192.0, 8193.0]
    """
    return operations.matmul(input, other, fused, out, threads, isa)


def conv2d(
    input: Kind,
    weight: Array | PackedWeights,
    bias: Array | None = None,
    stride: Ints = 1,
    padding: Ints | str = 0,
    dilation: Ints = 1,
    groups: int = 1,
    *,
    fused: bool = False,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Kind:
    """Convolves `[N, C, H, W]` or `[C, H, W]` with weights `[O, C / groups, KH, KW]`.

    From +0.0, adds the products by input channel, kernel row and kernel column, and then the bias.
    `padding` is one number, `(height, width)`, `(top, left, bottom, right)`, "valid" or "same".

    >>> image = np.arange(9, dtype=np.float32).reshape(1, 3, 3)
    >>> samebits.conv2d(image, np.ones((1, 1, 2, 2), np.float32)).tolist()
    [[[8.0, 12.0], [20.0, 24.0]]]
    """
    return operations.conv2d(input, weight, bias, stride, padding, dilation, groups, fused, out, threads, isa)


def linear(
    input: Kind,
    weight: Array | PackedWeights,
    bias: Array | None = None,
    *,
    fused: bool = False,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Kind:
    """Multiplies `[..., C]` by weights `[O, C]`: from +0.0, the products in order, and then the bias.

    >>> samebits.linear(np.float32([[1, 2]]), np.float32([[3, 4], [5, 6]]), np.float32([0.5, 0])).tolist()
    [[11.5, 17.0]]
    """
    return operations.linear(input, weight, bias, fused, out, threads, isa)


def conv2d_input_grad(
    input_size: Sequence[int],
    weight: Array,
    grad_output: Kind,
    stride: Ints = 1,
    padding: Ints | str = 0,
    dilation: Ints = 1,
    groups: int = 1,
    *,
    fused: bool = False,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Kind:
    """A convolution's gradient for an input of shape `input_size`, like `torch.nn.grad.conv2d_input`.

    From +0.0, adds the products by output channel ascending, then kernel row and column descending.

    >>> samebits.conv2d_input_grad((1, 1, 3), np.float32([[[[1, 2]]]]), np.float32([[[10, 100]]])).tolist()
    [[[10.0, 120.0, 200.0]]]
    """
    return operations.conv2d_input_grad(
        grad_output, weight, input_size, stride, padding, dilation, groups, fused, out, threads, isa
    )


def conv2d_weight_grad(
    input: Kind,
    weight_size: Sequence[int],
    grad_output: Array,
    stride: Ints = 1,
    padding: Ints | str = 0,
    dilation: Ints = 1,
    groups: int = 1,
    *,
    group: int = DEFAULT_GROUP,
    fused: bool = False,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Kind:
    """A convolution's gradient for weights of shape `weight_size`, like `torch.nn.grad.conv2d_weight`.

    Adds the products in the order of `conv2d_bias_grad`.

    >>> samebits.conv2d_weight_grad(np.float32([[[1, 2, 3]]]), (1, 1, 1, 2), np.float32([[[10, 100]]])).tolist()
    [[[[210.0, 320.0]]]]
    """
    return operations.conv2d_weight_grad(
        input, grad_output, weight_size, stride, padding, dilation, groups, group, fused, out, threads, isa
    )


def conv2d_bias_grad(
    grad_output: Kind,
    *,
    group: int = DEFAULT_GROUP,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Kind:
    """A convolution's gradient for its bias.

    Cuts each plane into runs of at most `group` cells, adds each run left to right from +0.0, adds the runs in
    pairs, and adds the images in pairs.

    >>> samebits.conv2d_bias_grad(np.ones((2, 3, 4, 4), np.float32)).tolist()
    [32.0, 32.0, 32.0]
    """
    return operations.conv2d_bias_grad(grad_output, group, out, threads, isa)


def linear_input_grad(
    weight: Array,
    grad_output: Kind,
    *,
    fused: bool = False,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Kind:
    """A linear layer's gradient for its input: from +0.0, the products by output.

    >>> samebits.linear_input_grad(np.float32([[3, 4], [5, 6]]), np.float32([[1, 10]])).tolist()
    [[53.0, 64.0]]
    """
    return operations.linear_input_grad(grad_output, weight, fused, out, threads, isa)


def linear_weight_grad(
    input: Kind,
    grad_output: Array,
    *,
    fused: bool = False,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Kind:
    """A linear layer's gradient for its weights. The rows are added in pairs, so `fused` changes no bit.

    >>> samebits.linear_weight_grad(np.float32([[1, 2], [3, 4]]), np.float32([[1], [10]])).tolist()
    [[31.0, 42.0]]
    """
    return operations.linear_weight_grad(input, grad_output, fused, out, threads, isa)


def linear_bias_grad(
    grad_output: Kind, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None
) -> Kind:
    """A linear layer's gradient for its bias. The rows are added in pairs.

    >>> samebits.linear_bias_grad(np.float32([[1, 2], [3, 4]])).tolist()
    [4.0, 6.0]
    """
    return operations.linear_bias_grad(grad_output, out, threads, isa)
