"""PyTorch's layers with another `forward`. Their arguments, attributes and `state_dict` keys are inherited."""

from typing import Any

import torch
from torch import Tensor, nn

from samebits import DEFAULT_GROUP
from samebits.torch import _functional, _scope


class Conv2d(nn.Conv2d):
    """`torch.nn.Conv2d` on our kernels.

    >>> samebits.torch.Conv2d(3, 8, 3, padding=1)(torch.zeros(1, 3, 4, 4)).shape
    torch.Size([1, 8, 4, 4])
    """

    #: The run length in the gradients of the weight and the bias. It changes their bits.
    group: int = DEFAULT_GROUP
    #: Whether products are added in the fused order, forward and backward. It changes the bits.
    fused: bool = False

    def _conv_forward(self, input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        padding = self.padding
        if self.padding_mode != "zeros":
            input = nn.functional.pad(input, self._reversed_padding_repeated_twice, self.padding_mode)
            padding = (0, 0)
        return _functional.conv2d(
            input,
            weight,
            bias,
            self.stride,
            padding,
            self.dilation,
            self.groups,
            group=self.group,
            fused=self.fused,
        )


class Linear(nn.Linear):
    """`torch.nn.Linear` on our kernels.

    >>> samebits.torch.Linear(4, 2)(torch.zeros(5, 4)).shape
    torch.Size([5, 2])
    """

    #: As for `Conv2d`.
    fused: bool = False

    def forward(self, input: Tensor) -> Tensor:
        return _functional.linear(input, self.weight, self.bias, fused=self.fused)


class MaxPool2d(nn.MaxPool2d):
    """`torch.nn.MaxPool2d` on our kernels.

    >>> samebits.torch.MaxPool2d(2)(torch.arange(4.0).view(1, 2, 2))
    tensor([[[3.]]])
    """

    def forward(self, input: Tensor) -> Any:
        return _functional.max_pool2d(
            input, self.kernel_size, self.stride, self.padding, self.dilation, self.ceil_mode, self.return_indices
        )


class AvgPool2d(nn.AvgPool2d):
    """`torch.nn.AvgPool2d` on our kernels. A `divisor_override` is a hole.

    >>> samebits.torch.AvgPool2d(2)(torch.arange(4.0).view(1, 2, 2))
    tensor([[[1.5000]]])
    """

    def forward(self, input: Tensor) -> Tensor:
        if self.divisor_override is not None:
            _scope.report("avg_pool2d", "our kernels have no divisor_override")
            with _scope.unseen():
                return super().forward(input)
        return _functional.avg_pool2d(
            input, self.kernel_size, self.stride, self.padding, self.ceil_mode, self.count_include_pad
        )


class AdaptiveAvgPool2d(nn.AdaptiveAvgPool2d):
    """`torch.nn.AdaptiveAvgPool2d` on our kernels.

    >>> samebits.torch.AdaptiveAvgPool2d(2)(torch.zeros(1, 3, 5, 5)).shape
    torch.Size([1, 3, 2, 2])
    """

    def forward(self, input: Tensor) -> Tensor:
        return _functional.adaptive_avg_pool2d(input, self.output_size)


class GlobalAvgPool2d(AdaptiveAvgPool2d):
    """The average of each plane: `AdaptiveAvgPool2d(1)`.

    >>> samebits.torch.GlobalAvgPool2d()(torch.zeros(1, 3, 5, 5)).shape
    torch.Size([1, 3, 1, 1])
    """

    def __init__(self) -> None:
        super().__init__(1)


class BatchNorm2d(nn.BatchNorm2d):
    """`torch.nn.BatchNorm2d` on our kernels. It takes the statistics of a batch only in the mode or a training step.

    >>> samebits.torch.BatchNorm2d(1, eps=3).eval()(torch.ones(1, 1, 1, 1)).item()
    0.5
    """

    def forward(self, input: Tensor) -> Tensor:
        if self.training or self.running_mean is None or self.running_var is None:
            allowed = _functional.may_use_batch_statistics(self.running_mean is not None)
            # A pass that is going to be refused must leave the running statistics alone.
            return super().forward(input) if allowed else input
        if isinstance(input, torch.Tensor):
            self._check_input_dim(input)
        return _functional.batch_norm(input, self.running_mean, self.running_var, self.weight, self.bias, eps=self.eps)
