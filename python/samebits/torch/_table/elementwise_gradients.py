"""The gradients of activations that PyTorch computes in one step. It composes the others of operations in the table."""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from samebits._native import operations
from samebits.torch._chain import Chain
from samebits.torch._table.elementwise import cellwise, chain_of
from samebits.torch._table.entries import USUAL, ours


def gradient(*names: str) -> Callable[[Callable[..., Tensor]], Callable[..., Tensor]]:
    return cellwise(*(f"{name}_backward" for name in names), operands=2)


gradient("threshold")(lambda dy, x, threshold: chain_of(dy, x).gate(x, threshold).run())
gradient("sigmoid")(lambda dy, y: chain_of(y, dy).sub_from(1).mul(dy).mul(y).run())
gradient("tanh")(lambda dy, y: chain_of(y, dy).square().sub_from(1).mul(dy).run())
gradient("hardtanh")(
    lambda dy, x, least, most: chain_of(x, dy).mul(-1).keep().take(dy).gate(x, least).gate(None, -most).run()
)
gradient("hardsigmoid")(lambda dy, x: torch.where(x.abs() < 3, dy / 6, 0.0))
gradient("hardswish")(lambda dy, x: torch.where(x <= -3, 0.0, torch.where(x < 3, dy * (x / 3 + 0.5), dy)))
gradient("hardshrink", "softshrink")(lambda dy, x, bound: chain_of(dy, x).gate(x.abs(), bound).run())
gradient("leaky_relu")(lambda dy, x, slope, is_result: torch.where(x > 0, dy, dy * slope))
ours("log_sigmoid_backward")(lambda dy, x, saved: chain_of(x, dy).mul(-1).sigmoid().mul(dy).run())
ours("_prelu_kernel_backward")(
    lambda dy, x, slope: (torch.where(x > 0, dy, dy * slope), torch.where(x > 0, 0.0, dy * x))
)


@gradient("silu")
def silu(dy: Tensor, x: Tensor) -> Tensor:
    return chain_of(x, dy).sigmoid().keep().sub_from(1).mul(x).add(1).mul().mul(dy).run()


@gradient("gelu")
def gelu(dy: Tensor, x: Tensor, *, approximate: str = "none") -> Tensor:
    if approximate == "none":
        below = chain_of(x, dy).mul(math.sqrt(0.5)).erf().add(1).mul(0.5).keep()
        return below.take(x).square().mul(-0.5).exp().mul(x).mul(1 / math.sqrt(2 * math.pi)).add().mul(dy).run()
    # Beyond 12 the gradient is 0 or 1, and a cube could overflow.
    x, linear = operations.clamp(x, -12, 12, *USUAL), 2 * math.sqrt(2 / math.pi)
    slope = Chain(x).square().mul(3 * 0.044715 * linear).add(linear).mul(x).run()
    share = chain_of(x, dy).square().mul(0.044715 * linear).add(linear).mul(x).sigmoid().keep()
    return share.sub_from(1).mul(slope).add(1).mul().mul(dy).run()


@gradient("elu")
def elu(dy: Tensor, alpha: float, scale: float, input_scale: float, is_result: bool, x: Tensor) -> Tensor:
    below = x + alpha * scale if is_result else (x * input_scale).exp() * (alpha * scale)
    return dy * torch.where(x > 0, scale, below * input_scale)


@gradient("softplus")
def softplus(dy: Tensor, x: Tensor, beta: float, threshold: float) -> Tensor:
    return torch.where(x * beta > threshold, dy, dy * (x * beta).sigmoid())


@gradient("mish")
def mish(dy: Tensor, x: Tensor) -> Tensor:
    gate = operations.softplus(x, 1, math.inf, *USUAL).tanh()
    return dy * (gate + x * x.sigmoid() * (1 - gate * gate))


@gradient("logit")
def logit(dy: Tensor, x: Tensor, eps: float | None = None) -> Tensor:
    margin, outside = (0.0, math.nan) if eps is None or eps < 0 else (eps, 0.0)
    return torch.where((x < margin) | (x > 1 - margin), outside, dy / (x * (1 - x)))


@ours("glu_backward")
def glu(dy: Tensor, x: Tensor, dim: int) -> Tensor:
    value, gate = x.chunk(2, dim)
    gate = gate.sigmoid()
    return torch.cat([dy * gate, (1 - gate) * gate * value * dy], dim)
