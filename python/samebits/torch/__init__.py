"""PyTorch on our kernels: `mode` for any code, `convert` for a model, and layers and training of our own."""

from samebits.torch._checkpoint import load_checkpoint, save_checkpoint
from samebits.torch._convert import convert
from samebits.torch._digests import first_difference, layer_digests
from samebits.torch._exchange import DisagreementError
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
from samebits.torch._mode import mode
from samebits.torch._modules import (
    AdaptiveAvgPool2d,
    AvgPool2d,
    BatchNorm2d,
    Conv2d,
    GlobalAvgPool2d,
    Linear,
    MaxPool2d,
)
from samebits.torch._parallel import DataParallel, Step
from samebits.torch._training import SGD, ShuffledBatches, cross_entropy, initialize, linear_schedule

__all__ = [
    "SGD",
    "AdaptiveAvgPool2d",
    "AvgPool2d",
    "BatchNorm2d",
    "Conv2d",
    "DataParallel",
    "DisagreementError",
    "GlobalAvgPool2d",
    "Hole",
    "HoleError",
    "Linear",
    "MaxPool2d",
    "ShuffledBatches",
    "Step",
    "adaptive_avg_pool2d",
    "avg_pool2d",
    "batch_norm",
    "conv2d",
    "convert",
    "cross_entropy",
    "first_difference",
    "global_avg_pool2d",
    "initialize",
    "layer_digests",
    "linear",
    "linear_schedule",
    "load_checkpoint",
    "max_pool2d",
    "mode",
    "save_checkpoint",
    "sum",
]
