"""The operations of `samebits` on the reference: plain, slow C++ that shares no code with the kernels.

Each function has its namesake's arguments and must give its bits. `threads` and `isa` have no effect here.

>>> x = np.float32([0.1, 0.2, 0.3])
>>> samebits.digest(samebits.reference.sum(x)) == samebits.digest(samebits.sum(x))
True
"""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

from samebits import _functions, _native, _training
from samebits._functions import digest

_Function = TypeVar("_Function", bound=Callable[..., Any])


def _on_reference(function: _Function) -> _Function:
    @functools.wraps(function)
    def run(*args: Any, **kwargs: Any) -> Any:
        return function(*args, **(kwargs | {"isa": _native.REFERENCE}))

    run.__module__ = __name__
    return cast(_Function, run)


avg_pool2d = _on_reference(_functions.avg_pool2d)
avg_pool2d_grad = _on_reference(_functions.avg_pool2d_grad)
batch_norm = _on_reference(_functions.batch_norm)
conv2d = _on_reference(_functions.conv2d)
conv2d_bias_grad = _on_reference(_functions.conv2d_bias_grad)
conv2d_input_grad = _on_reference(_functions.conv2d_input_grad)
conv2d_weight_grad = _on_reference(_functions.conv2d_weight_grad)
linear = _on_reference(_functions.linear)
linear_bias_grad = _on_reference(_functions.linear_bias_grad)
linear_input_grad = _on_reference(_functions.linear_input_grad)
linear_weight_grad = _on_reference(_functions.linear_weight_grad)
max_pool2d = _on_reference(_functions.max_pool2d)
max_pool2d_grad = _on_reference(_functions.max_pool2d_grad)
permute = _on_reference(_functions.permute)
sum = _on_reference(_functions.sum)

cross_entropy_with_grad = _on_reference(_training.cross_entropy_with_grad)
exp = _on_reference(_training.exp)
log = _on_reference(_training.log)
mean_loss = _on_reference(_training.mean_loss)
random_permutation = _on_reference(_training.random_permutation)
random_uniform = _on_reference(_training.random_uniform)
sgd_step = _on_reference(_training.sgd_step)

__all__ = [
    "avg_pool2d",
    "avg_pool2d_grad",
    "batch_norm",
    "conv2d",
    "conv2d_bias_grad",
    "conv2d_input_grad",
    "conv2d_weight_grad",
    "cross_entropy_with_grad",
    "digest",
    "exp",
    "linear",
    "linear_bias_grad",
    "linear_input_grad",
    "linear_weight_grad",
    "log",
    "max_pool2d",
    "max_pool2d_grad",
    "mean_loss",
    "permute",
    "random_permutation",
    "random_uniform",
    "sgd_step",
    "sum",
]
