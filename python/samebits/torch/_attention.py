"""Attention with a gradient and with dropout. Both form all the weights, which the plain forward pass avoids."""

import math
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import Function, once_differentiable

import samebits
from samebits.torch._autograd import Gradients
from samebits.torch._chain import Chain
from samebits.torch._table.creation import dropout_factors


class _Weights:
    """The softmax of the scores, and what it was made of."""

    def __init__(self, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, options: dict[str, Any]) -> None:
        self.fused = options["fused"]
        self.scale = 1 / math.sqrt(query.shape[-1]) if options.get("scale") is None else options["scale"]
        self.group = query.shape[-3] // key.shape[-3] if options.get("enable_gqa") else 1
        self.keys, self.values = (x.repeat_interleave(self.group, -3) if self.group > 1 else x for x in (key, value))
        self.bias = torch.where(mask, 0.0, -math.inf) if mask is not None and mask.dtype is torch.bool else mask
        if options["is_causal"]:
            sees = torch.ones(query.shape[-2], key.shape[-2], dtype=torch.bool).tril()
            self.bias = torch.where(sees, 0.0 if self.bias is None else self.bias, -math.inf)
        scores = self.masked(self.product(query, self.keys.mT)).mul(self.scale).affine(None, self.bias)
        self.weights = samebits.softmax(scores.run(in_place=True))
        if mask is not None:  # A query may then see no key, and a key that no query sees may hold anything.
            self.masked(self.weights).run(in_place=True)
            is_seen = (torch.atleast_2d(self.bias) != -math.inf).any(-2).unsqueeze(-1)
            self.keys, self.values = (torch.where(is_seen, x, 0.0) for x in (self.keys, self.values))

    def product(self, x: Tensor, y: Tensor) -> Tensor:
        return samebits.matmul(x, y, fused=self.fused)

    def masked(self, scores: Tensor) -> Chain:
        return Chain(scores) if self.bias is None else Chain(scores).gate(self.bias, -math.inf)

    def over_groups(self, gradient: Tensor) -> Tensor:
        return gradient if self.group == 1 else samebits.sum(gradient.unflatten(-3, (-1, self.group)), -3)


class Attention(Function):
    @staticmethod
    def forward(ctx: Any, query: Tensor, key: Tensor, value: Tensor, mask: Any, rate: float, options: Any) -> Any:
        ctx.options = options
        if rate == 0:
            ctx.save_for_backward(query, key, value, mask, None)
            return samebits.scaled_dot_product_attention(query, key, value, mask, **options)
        formed = _Weights(query, key, value, mask, options)
        factors = dropout_factors(formed.weights.shape, rate)
        ctx.save_for_backward(query, key, value, mask, factors)
        return formed.product(Chain(formed.weights).mul(factors).run(in_place=True), formed.values)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, dy: Tensor) -> Gradients:
        query, key, value, mask, factors = ctx.saved_tensors
        formed = _Weights(query, key, value, mask, ctx.options)
        kept = formed.weights if factors is None else samebits.mul(formed.weights, factors)
        d_value = formed.product(kept.mT, dy)
        shares = formed.masked(formed.product(dy, formed.values.mT)).mul(kept).run(in_place=True)
        totals = samebits.sum(shares, -1, True, order="grouped")
        d_scores = Chain(shares).keep().take(formed.weights).mul(totals).sub_from().run(in_place=True)
        d_query, d_key = (
            Chain(formed.product(*pair)).mul(formed.scale).run(in_place=True)
            for pair in ((d_scores, formed.keys), (d_scores.mT, query))
        )
        d_mask = d_scores if ctx.needs_input_grad[3] else None
        return d_query, formed.over_groups(d_key), formed.over_groups(d_value), d_mask, None, None
