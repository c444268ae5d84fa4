"""Softmax, the norms that take their statistics from their input, and attention."""

from __future__ import annotations

from samebits._arrays import Array, Ints, Kind
from samebits._native import operations

__all__ = [
    "group_norm",
    "instance_norm",
    "layer_norm",
    "log_softmax",
    "rms_norm",
    "scaled_dot_product_attention",
    "softmax",
]


def softmax(
    input: Kind, dim: int = -1, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None
) -> Kind:
    """`e / total`, where `e` is `exp(x - max)` and `total` is the grouped sum of `e`.

    >>> samebits.softmax(np.float32([7, -np.inf, 7])).tolist()
    [0.5, 0.0, 0.5]
    """
    return operations.softmax(input, dim, out, threads, isa)


def log_softmax(
    input: Kind, dim: int = -1, *, out: Kind | None = None, threads: int | None = None, isa: str | None = None
) -> Kind:
    """`(x - max) - log(total)`, with the `total` of `softmax`.

    >>> samebits.log_softmax(np.float32([0, -200])).tolist()
    [0.0, -200.0]
    """
    return operations.log_softmax(input, dim, out, threads, isa)


def layer_norm(
    input: Kind,
    normalized_shape: Ints,
    weight: Array | None = None,
    bias: Array | None = None,
    eps: float = 1e-5,
    *,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Kind:
    """`(x - mean) * (1 / sqrt(variance + eps)) * weight + bias` over the last axes, with the variance in two passes.

    >>> samebits.layer_norm(np.float32([1, 5]), 2, eps=0).tolist()
    [-1.0, 1.0]
    """
    result: Kind = operations.layer_norm(input, weight, bias, normalized_shape, eps, False, False, out, threads, isa)
    return result


def rms_norm(
    input: Kind,
    normalized_shape: Ints,
    weight: Array | None = None,
    eps: float | None = None,
    *,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Kind:
    """`layer_norm` with a mean of zero and no bias. `eps` is float32's epsilon unless it is given.

    >>> samebits.rms_norm(np.float32([2, -2]), 2, eps=0).tolist()
    [1.0, -1.0]
    """
    return operations.rms_norm(
        input, weight, normalized_shape, 2**-23 if eps is None else eps, False, False, out, threads, isa
    )


def group_norm(
    input: Kind,
    num_groups: int,
    weight: Array | None = None,
    bias: Array | None = None,
    eps: float = 1e-5,
    *,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Kind:
    """`layer_norm` of each group of channels of `[N, C, ...]`, with a weight and a bias for each channel.

    >>> samebits.group_norm(np.float32([[1, 5, 8, 0]]), 2, eps=0).tolist()
    [[-1.0, 1.0, 1.0, -1.0]]
    """
    return operations.group_norm(input, weight, bias, num_groups, eps, False, False, out, threads, isa)


def instance_norm(
    input: Kind,
    *,
    weight: Array | None = None,
    bias: Array | None = None,
    eps: float = 1e-5,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Kind:
    """`group_norm` with a group for each channel.

    >>> samebits.instance_norm(np.float32([[[1, 5]]]), eps=0).tolist()
    [[[-1.0, 1.0]]]
    """
    return operations.instance_norm(input, weight, bias, eps, False, False, out, threads, isa)


def scaled_dot_product_attention(
    query: Kind,
    key: Array,
    value: Array,
    attn_mask: Array | None = None,
    *,
    is_causal: bool = False,
    scale: float | None = None,
    enable_gqa: bool = False,
    fused: bool = False,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Kind:
    """Attention whose result for a query is the same in any batch, under any padding, and through a cache.

    `attn_mask` holds booleans, or floats that are added to the scores. A key under false or -inf takes no part,
    whatever it holds, and a query with no key gives +0.0. Memory grows with the number of keys, not with its square.

    >>> zeros, values = np.zeros((2, 1), np.float32), np.float32([[3], [6]])
    >>> samebits.scaled_dot_product_attention(zeros, zeros, values, is_causal=True).tolist()
    [[3.0], [4.5]]
    """
    masks = (attn_mask, None) if str(getattr(attn_mask, "dtype", "")).endswith("bool") else (None, attn_mask)
    settings = (is_causal, scale, enable_gqa, fused)
    return operations.scaled_dot_product_attention(query, key, value, *masks, *settings, out, threads, isa)
