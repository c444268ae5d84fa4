"""float32 tensor kernels whose results depend on the input values and the arguments, and on nothing else.

Each operation takes NumPy arrays or PyTorch CPU tensors and returns the kind it was given. Its arguments are PyTorch's,
and three more that never change a bit:

- `out`: a contiguous array to write the result into.
- `threads`: the most threads to use. By default `SAMEBITS_THREADS`; else PyTorch's count for tensors, or every core.
- `isa`: "avx512", "avx2", "portable" or "auto". By default `SAMEBITS_ISA`; else the fastest that this CPU has.

`samebits.reference` runs the same operations on the plain reference code. `samebits.torch` has autograd and modules.
"""

from samebits import _native, reference
from samebits._functions import (
    DEFAULT_GROUP,
    avg_pool2d,
    avg_pool2d_grad,
    batch_norm,
    batch_norm_bias_grad,
    batch_norm_input_grad,
    batch_norm_weight_grad,
    conv2d,
    conv2d_bias_grad,
    conv2d_input_grad,
    conv2d_weight_grad,
    default_isa,
    default_threads,
    digest,
    linear,
    linear_bias_grad,
    linear_input_grad,
    linear_weight_grad,
    max_pool2d,
    max_pool2d_grad,
    permute,
    sum,
    supported_isas,
)
from samebits._training import (
    cross_entropy_with_grad,
    exp,
    log,
    mean_loss,
    random_permutation,
    random_uniform,
    sgd_step,
)

__version__: str = _native.VERSION

__all__ = [
    "DEFAULT_GROUP",
    "avg_pool2d",
    "avg_pool2d_grad",
    "batch_norm",
    "batch_norm_bias_grad",
    "batch_norm_input_grad",
    "batch_norm_weight_grad",
    "conv2d",
    "conv2d_bias_grad",
    "conv2d_input_grad",
    "conv2d_weight_grad",
    "cross_entropy_with_grad",
    "default_isa",
    "default_threads",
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
    "reference",
    "sgd_step",
    "sum",
    "supported_isas",
]
