"""The gradients of batch normalisation."""

from __future__ import annotations

from samebits._arrays import Array, Kind
from samebits._functions import DEFAULT_GROUP
from samebits._native import operations

__all__ = ["batch_norm_bias_grad", "batch_norm_input_grad", "batch_norm_weight_grad"]


def batch_norm_input_grad(
    grad_output: Kind,
    running_var: Array,
    weight: Array | None = None,
    *,
    eps: float = 1e-5,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Kind:
    """The gradient for the input of `batch_norm`: `grad_output * scale`.

    >>> samebits.batch_norm_input_grad(np.float32([[6]]), np.float32([4]), eps=0).tolist()
    [[3.0]]
    """
    return operations.batch_norm_input_grad(grad_output, running_var, weight, eps, out, threads, isa)


def batch_norm_weight_grad(
    input: Kind,
    grad_output: Array,
    running_mean: Array,
    running_var: Array,
    *,
    eps: float = 1e-5,
    group: int = DEFAULT_GROUP,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Kind:
    """The gradient for the weight of `batch_norm`.

    It is `batch_norm_bias_grad` of `grad_output` times the input normalised with neither weight nor bias.

    >>> x, dy = np.float32([[5], [9]]), np.float32([[1], [10]])
    >>> samebits.batch_norm_weight_grad(x, dy, np.float32([1]), np.float32([4]), eps=0).tolist()
    [42.0]
    """
    return operations.batch_norm_weight_grad(
        input, grad_output, running_mean, running_var, eps, group, out, threads, isa
    )


def batch_norm_bias_grad(
    grad_output: Kind,
    *,
    group: int = DEFAULT_GROUP,
    out: Kind | None = None,
    threads: int | None = None,
    isa: str | None = None,
) -> Kind:
    """The gradient for the bias of `batch_norm`, in the order of `conv2d_bias_grad`.

    Unless `grad_output` has four axes, all the cells of one channel of one image count as one row.

    >>> samebits.batch_norm_bias_grad(np.ones((2, 3, 5), np.float32)).tolist()
    [10.0, 10.0, 10.0]
    """
    return operations.batch_norm_bias_grad(grad_output, group, out, threads, isa)
