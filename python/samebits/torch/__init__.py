"""PyTorch on our kernels: differentiable functions, drop-in modules, and `convert` for a whole model."""

from samebits.torch._convert import convert
from samebits.torch._digests import first_difference, layer_digests
from samebits.torch._functional import (
    adaptive_avg_pool2d,
    avg_pool2d,
    batch_norm,
    conv2d,
    global_avg_pool2d,
    linear,
    max_pool2d,
    sum,
)
from samebits.torch._holes import Hole, HoleError
from samebits.torch._modules import (
    AdaptiveAvgPool2d,
    AvgPool2d,
    BatchNorm2d,
    Conv2d,
    GlobalAvgPool2d,
    Linear,
    MaxPool2d,
)
from samebits.torch._exchange import DisagreementError
from samebits.torch._parallel import DataParallel, Step
from samebits.torch._training import SGD, ShuffledBatches, cross_entropy, initialize, linear_schedule

__all__ = [
    "AdaptiveAvgPool2d",
    "AvgPool2d",
    "BatchNorm2d",
    "Conv2d",
    "GlobalAvgPool2d",
    "Hole",
    "HoleError",
    "Linear",
    "MaxPool2d",
    "adaptive_avg_pool2d",
    "avg_pool2d",
    "batch_norm",
    "conv2d",
    "convert",
    "first_difference",
    "global_avg_pool2d",
    "layer_digests",
    "linear",
    "max_pool2d",
    "sum",
    "DataParallel",
    "Step",
    "DisagreementError",
    "SGD",
    "ShuffledBatches",
    "cross_entropy",
    "initialize",
    "linear_schedule",
]
