"""Drawn attributes beside ONNX Runtime, and what PyTorch's two exporters write beside PyTorch."""

import warnings

import numpy as np
import onnxruntime
import pytest
import torch
import transformers
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from onnx_graphs import one_node
from torch import nn

from samebits.onnx import InferenceSession

many = settings(max_examples=5 * settings().max_examples)
noise = np.random.default_rng(0).standard_normal


def agree(op_type, inputs, **arguments):
    model, feeds = one_node(op_type, inputs, **arguments)
    for found, expected in zip(
        InferenceSession(model).run(None, feeds), onnxruntime.InferenceSession(model).run(None, feeds), strict=True
    ):
        np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-4, strict=True)


@st.composite
def windows(draw, dilates=True):
    """An input of two images and four channels, and attributes under which every window meets it."""
    rank = draw(st.integers(1, 3))

    def numbers(least, most):
        return draw(st.lists(st.integers(least, most), min_size=rank, max_size=rank))

    kernel, mode = numbers(1, 3), draw(st.sampled_from(["NOTSET"] * 3 + ["VALID", "SAME_UPPER", "SAME_LOWER"]))
    attributes = {"kernel_shape": kernel, "strides": numbers(1, 3), "auto_pad": mode}
    if mode == "NOTSET":
        attributes["pads"] = [draw(st.integers(0, extent - 1)) for extent in kernel * 2]
        attributes["dilations"] = numbers(1, 2 if dilates else 1)
    else:
        attributes["strides"] = list(map(min, attributes["strides"], kernel))
    return noise((2, 4, *numbers(5, 8)), np.float32), attributes


@many
@given(windows(), st.sampled_from([1, 2, 4]), st.booleans())
def test_convolutions(window, groups, is_transposed):
    x, attributes = window
    weight = noise(
        (4, 16 // groups, *attributes["kernel_shape"])
        if is_transposed
        else (16, 4 // groups, *attributes["kernel_shape"]),
        np.float32,
    )
    if is_transposed and attributes["auto_pad"] == "NOTSET":
        attributes["output_padding"] = [stride // 2 for stride in attributes["strides"]]
    agree("ConvTranspose" if is_transposed else "Conv", [x, weight, noise(16, np.float32)], group=groups, **attributes)


@many
@given(windows(), st.booleans(), st.integers(0, 2))
def test_max_pooling(window, ceil_mode, indices):
    x, attributes = window
    ceil_mode &= attributes["auto_pad"] == "NOTSET"
    agree(
        "MaxPool",
        [x],
        opset=22,
        outputs=1 + (indices > 0),
        ceil_mode=ceil_mode,
        storage_order=indices // 2,
        **attributes,
    )


@many
@given(windows(dilates=False), st.booleans(), st.booleans())
def test_average_pooling(window, ceil_mode, counts_padding):
    x, attributes = window
    ceil_mode &= attributes["auto_pad"] == "NOTSET"
    agree("AveragePool", [x], opset=22, ceil_mode=ceil_mode, count_include_pad=counts_padding, **attributes)


@many
@given(
    st.sampled_from(["nearest", "linear", "cubic"]),
    st.sampled_from(["half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric"]),
    st.sampled_from(["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]),
    st.lists(st.sampled_from([0.25, 0.5, 1, 2, 4]), min_size=2, max_size=2),
    st.booleans(),
)
def test_resizing(mode, coordinates, rounding, scales, excludes):
    # In float32, ONNX Runtime misses the places of these that lie exactly on or between cells.
    assume(mode != "nearest" or coordinates != "align_corners")
    attributes = {"mode": mode, "coordinate_transformation_mode": coordinates, "nearest_mode": rounding}
    x = noise((1, 2, 9, 10), np.float32)
    agree("Resize", [x, None, np.float32([1, 1, *scales])], exclude_outside=excludes and mode == "cubic", **attributes)


@many
@given(st.sampled_from(["constant", "reflect", "edge", "wrap"]), st.lists(st.integers(-1, 2), min_size=4, max_size=4))
def test_padding(mode, pads):
    agree("Pad", [noise((5, 6), np.float32), pads], mode=mode)


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
@pytest.mark.parametrize("axis", [0, 1, -1])
def test_integers_along_an_axis(dtype, axis):
    x = (noise((3, 4, 5)) * 3).astype(dtype)
    for op_type in ("ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin", "ReduceProd"):
        agree(op_type, [x, [axis]], keepdims=axis % 2)
    agree("ArgMax", [x], axis=axis, select_last_index=axis % 2)
    agree("TopK", [x, [2]], outputs=2, axis=axis, largest=axis % 2)
    agree("CumSum", [x, axis], exclusive=1, reverse=axis % 2)


class Convolutional(nn.Module):
    def __init__(self):
        super().__init__()
        self.down = nn.Sequential(
            nn.Conv2d(3, 16, 3, 2, 1), nn.BatchNorm2d(16), nn.SiLU(), nn.MaxPool2d(2, ceil_mode=True)
        )
        self.mix = nn.Sequential(
            nn.Conv2d(16, 16, 3, padding=1, groups=16), nn.GroupNorm(4, 16), nn.Hardswish(), nn.Dropout()
        )
        self.up = nn.Sequential(
            nn.ConvTranspose2d(32, 8, 2, 2), nn.PixelShuffle(2), nn.Upsample(scale_factor=1.5, mode="bilinear")
        )

    def forward(self, x):
        x = self.down(nn.functional.pad(x, (1, 2, 0, 1), "reflect"))
        return self.up(torch.cat([x, self.mix(x) * x.mean((2, 3), keepdim=True).sigmoid()], 1))


class Language(nn.Module):
    def __init__(self, kind):
        super().__init__()
        sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 48}
        self.model = transformers.AutoModel.from_config(
            transformers.AutoConfig.for_model(kind, vocab_size=50, use_cache=False, **sizes)
        )

    def forward(self, x):
        return self.model(input_ids=x, attention_mask=(x > 0).long())[0]


def tokens(batch, length):
    return torch.randint(1, 50, (batch, length)) * (torch.arange(length) < length - 2)


MODELS = {
    "convolutional": (Convolutional, lambda batch, side: torch.randn(batch, 3, side, 20)),
    "bert": (lambda: Language("bert"), tokens),
    "llama": (lambda: Language("llama"), tokens),
}


@pytest.mark.parametrize(
    ("name", "dynamo", "opset"),
    [("convolutional", False, 11), ("convolutional", True, 21), ("bert", False, 17), ("llama", True, 18)],
)
def test_an_exported_model_runs_on_other_shapes(name, dynamo, opset, tmp_path):
    if dynamo and torch.__version__ < "2.9":
        pytest.skip("this exporter is not finished in so old a PyTorch")
    make, example = MODELS[name]
    model, axes = make().eval(), {0: "batch", 1 + (name == "convolutional"): "length"}
    shapes = (
        {"dynamic_shapes": [dict.fromkeys(axes, torch.export.Dim.DYNAMIC)]} if dynamo else {"dynamic_axes": {"x": axes}}
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            model,
            (example(2, 16),),
            tmp_path / "m.onnx",
            input_names=["x"],
            opset_version=opset,
            dynamo=dynamo,
            verbose=False,
            **shapes,
        )
    session = InferenceSession(tmp_path / "m.onnx", fused=dynamo)
    for x in (example(2, 16), example(3, 23)):
        np.testing.assert_allclose(session.run(None, {"x": x.numpy()})[0], model(x).detach(), atol=1e-4)
