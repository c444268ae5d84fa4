"""Against float64, an operation has at most twice PyTorch's error on the inputs and weights of a pretrained model."""

import functools

import pytest
import torch
from torch.nn import functional as F
from transformers import AutoModel, AutoTokenizer

import samebits.torch as sb

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
TEXT = "Floats round at every step, so a sum depends on the order of its terms, and a library may pick any order. " * 12


@functools.cache
@sb.mode()
def layer_values():
    """What the third layer of MiniLM computes with: `x` is its input, and `wide` that of its activation."""
    model = AutoModel.from_pretrained(MINILM).requires_grad_(False)
    tokens = AutoTokenizer.from_pretrained(MINILM)(TEXT, return_tensors="pt")
    x, layer = model(**tokens, output_hidden_states=True).hidden_states[2], model.encoder.layer[2]
    heads = layer.attention.self
    q, k, v = (each(x).unflatten(-1, (12, 32)).transpose(1, 2) for each in (heads.query, heads.key, heads.value))
    norm, up, down = layer.output.LayerNorm, layer.intermediate.dense, layer.output.dense
    return {
        "x": x,
        "q": q,
        "k": k,
        "v": v,
        "scores": q @ k.mT / 32**0.5,
        "wide": up(x),
        "up": up.weight,
        "down": down.weight,
        "weight": norm.weight,
        "bias": norm.bias,
    }


OPERATIONS = {
    **{
        function.__name__: lambda wide, function=function, **_: function(wide)
        for function in (
            *(torch.tanh, torch.erf, torch.erfc, torch.sigmoid, torch.sin, torch.cos, torch.exp, torch.expm1),
            *(F.gelu, F.silu, F.elu, F.softplus, F.hardswish),
        )
    },
    **{
        function.__name__: lambda wide, function=function, **_: function(wide.abs() + 2**-10)
        for function in (torch.log, torch.log2, torch.log10, torch.log1p, torch.rsqrt)
    },
    "pow": lambda wide, **_: wide.abs() ** 1.25,
    "mean": lambda wide, **_: wide.mean(-1),
    "var": lambda wide, **_: wide.var(-1),
    "vector_norm": lambda wide, **_: wide.norm(dim=-1),
    "prod": lambda q, **_: q.prod(-1),
    "cumsum": lambda x, **_: x.cumsum(-1),
    "softmax": lambda scores, **_: scores.softmax(-1),
    "log_softmax": lambda scores, **_: scores.log_softmax(-1),
    "layer_norm": lambda x, weight, bias, **_: F.layer_norm(x, [384], weight, bias),
    "rms_norm": lambda x, weight, **_: F.rms_norm(x, [384], weight, 1e-6),
    "group_norm": lambda x, weight, bias, **_: F.group_norm(x.mT, 32, weight, bias),
    "instance_norm": lambda x, weight, bias, **_: F.instance_norm(x.mT, weight=weight, bias=bias),
    "attention": lambda q, k, v, **_: F.scaled_dot_product_attention(q, k, v),
    "linear": lambda x, up, **_: F.linear(x, up),
    "linear, 1536 terms": lambda wide, down, **_: F.linear(wide, down),
    "conv1d": lambda x, up, **_: F.conv1d(x.mT, up.view(512, 3, 384).mT),
    "conv_transpose1d": lambda x, down, **_: F.conv_transpose1d(x.mT, down.view(384, 384, 4), stride=2),
    "avg_pool3d": lambda q, **_: F.avg_pool3d(q, 3),
    "bilinear": lambda q, **_: F.interpolate(q, (400, 50), mode="bilinear"),
    "bicubic": lambda q, **_: F.interpolate(q, (400, 50), mode="bicubic"),
}
# The exceptions that docs/orders.md names, with room for the differences between PyTorch's own kernels.
FACTORS = {"var": 6, "instance_norm": 4, "softmax": 5, "linear, 1536 terms": 5, "cumsum": 15}


@pytest.mark.parametrize("name", OPERATIONS)
def test_the_error_is_about_pytorchs(name):
    operation, values = OPERATIONS[name], layer_values()
    exact = operation(**{key: value.double() for key, value in values.items()})
    with sb.mode():
        ours = operation(**values)
    ratio = (ours - exact).norm() / (operation(**values) - exact).norm()
    assert ratio <= FACTORS.get(name, 2)
