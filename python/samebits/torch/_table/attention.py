"""Attention, and the layers that PyTorch runs as one step where it can. Here those take their usual steps."""

from typing import Any

from torch import Tensor
from torch.nn import functional

import samebits
from samebits.torch import _functional
from samebits.torch._attention import Attention
from samebits.torch._scope import current, unseen
from samebits.torch._table.entries import always, ours


@ours("scaled_dot_product_attention", above_autograd=True)
def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Any = None,
    dropout: float = 0.0,
    is_causal: bool = False,
    **options: Any,
) -> Any:
    if query.shape[-1] == 0:
        return NotImplemented
    options |= {"is_causal": is_causal, "fused": current().fused}
    if dropout > 0 or _functional.is_recorded(query, key, value, mask):
        result = Attention.apply(query, key, value, mask, dropout, options)
    else:
        result = samebits.scaled_dot_product_attention(query, key, value, mask, **options)
    if query.dim() == 4 and query.stride(1) < query.stride(2) and not query.is_contiguous():
        # As in PyTorch the heads then lie inside the tokens, and code that goes on to `view` counts on that.
        with unseen():
            return result.transpose(1, 2).contiguous().transpose(1, 2)
    return result


@ours("_native_multi_head_attention")
def multi_head_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    width: int,
    heads: int,
    in_weight: Tensor,
    in_bias: Tensor,
    out_weight: Tensor,
    out_bias: Tensor,
    mask: Tensor | None = None,
    need_weights: bool = True,
    average: bool = True,
    mask_type: int | None = None,
) -> tuple[Tensor, Tensor | None]:
    is_of_keys = mask_type == 1
    if mask is not None and mask.dim() == 4:
        mask = mask.expand(len(query), heads, -1, -1).flatten(0, 1)
    query, key, value = (each.transpose(0, 1) for each in (query, key, value))
    result, weights = functional.multi_head_attention_forward(
        query,
        key,
        value,
        width,
        heads,
        in_weight,
        in_bias,
        None,
        None,
        False,
        0.0,
        out_weight,
        out_bias,
        False,
        key_padding_mask=mask if is_of_keys else None,
        need_weights=need_weights,
        attn_mask=None if is_of_keys else mask,
        average_attn_weights=average,
    )
    return result.transpose(0, 1).contiguous(), weights


@ours("_transformer_encoder_layer_fwd")
def encoder_layer(x: Tensor, width: int, heads: int, *args: Any) -> Tensor:
    in_weight, in_bias, out_weight, out_bias, use_gelu, norm_first, eps = args[:7]
    norms, feed, masks = args[7:11], args[11:15], args[15:]
    mask, mask_type = (*masks, None, None)[:2]

    def attend(x: Tensor) -> Tensor:
        return multi_head_attention(
            x, x, x, width, heads, in_weight, in_bias, out_weight, out_bias, mask, False, True, mask_type
        )[0]

    def feed_forward(x: Tensor) -> Tensor:
        return functional.linear(
            (functional.gelu if use_gelu else functional.relu)(functional.linear(x, *feed[:2])), *feed[2:]
        )

    for block, (weight, bias) in ((attend, norms[:2]), (feed_forward, norms[2:])):
        if norm_first:
            x = x + block(functional.layer_norm(x, [width], weight, bias, eps))
        else:
            x = functional.layer_norm(x + block(x), [width], weight, bias, eps)
    return x


@ours("_nested_tensor_from_mask_left_aligned", takes=always)
def suits_nested_tensors(x: Tensor, mask: Tensor) -> bool:
    """`nn.TransformerEncoder` asks this before it turns a padded batch into a nested tensor, which is not ours."""
    return False
