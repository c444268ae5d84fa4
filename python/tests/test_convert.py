import copy
import inspect
import io
import json
import warnings

import pytest
import torch
from cases import assert_same_bits
from torch import nn
from torch.nn import functional as F

import samebits
import samebits.torch as ours
from samebits.torch import HoleError, convert

X = torch.randn(2, 3, 8, 8, generator=torch.Generator().manual_seed(0))
with_and_without_example = pytest.mark.parametrize("example", [None, X], ids=["symbolic", "example"])


class Residual(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv, self.norm, self.act = nn.Conv2d(3, 3, 3, padding=1), nn.BatchNorm2d(3), nn.ReLU(inplace=True)
        self.pools = nn.Sequential(nn.MaxPool2d(2), nn.AvgPool2d(2), nn.AdaptiveAvgPool2d(1), nn.Dropout())
        self.head = nn.Linear(3, 4)

    def forward(self, x, scale=None):
        y = self.act(self.norm(self.conv(x))).clone()
        y += x
        y = self.pools(self.act(y if scale is None else y.exp()))
        return self.head(y.view(y.size(0), y.shape[1] ** 2 // 3))


class Calls(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function
        self.weight = nn.Parameter(torch.ones(3, 3, 1, 1))

    def forward(self, x):
        return self.function(x, self.weight)


def holes_of(*arguments, **keywords):
    with pytest.raises(HoleError) as caught:
        convert(*arguments, **keywords)
    return [(hole.operation, hole.module) for hole in caught.value.holes]


def test_a_fused_copy_is_in_the_fused_order_and_stays_so_when_stored():
    model = nn.Sequential(nn.Conv2d(3, 5, 3), nn.Flatten(), nn.Linear(180, 7))
    features = samebits.reference.conv2d(X, model[0].weight, model[0].bias, fused=True)
    expected = samebits.reference.linear(features.flatten(1), model[2].weight, model[2].bias, fused=True)
    stored = io.BytesIO()
    torch.save(convert(model, fused=True), stored)
    assert_same_bits(torch.load(io.BytesIO(stored.getvalue()), weights_only=False)(X), expected)
    assert samebits.digest(convert(model)(X)) != samebits.digest(expected)
    with pytest.raises(TypeError, match="fused is 'yes'"):
        convert(model, fused="yes")


@with_and_without_example
def test_the_copy_is_on_our_kernels_and_the_original_is_untouched(example):
    model = Residual().eval()
    converted = convert(model, example)
    assert [
        type(module).__name__ for module in converted.modules() if type(module).__module__.startswith("samebits")
    ] == [
        "Conv2d",
        "BatchNorm2d",
        "MaxPool2d",
        "AvgPool2d",
        "AdaptiveAvgPool2d",
        "Linear",
    ]
    assert type(model.conv) is nn.Conv2d
    assert model.conv.weight is not converted.conv.weight
    assert list(inspect.signature(converted.forward).parameters) == ["x", "scale"]
    torch.testing.assert_close(converted.state_dict(), model.state_dict(), rtol=0, atol=0)
    torch.testing.assert_close(converted(X), model(X))
    assert_same_bits(converted(X[1:]), converted(X)[1:])
    converted(X).sum().backward()
    assert all(parameter.grad is not None for parameter in converted.parameters())


def test_a_bare_layer_tied_weights_and_hooks_survive():
    assert type(convert(nn.Linear(2, 2))) is ours.Linear
    model = nn.Sequential(nn.Linear(2, 2), nn.Linear(2, 2))
    model[1].weight = model[0].weight
    model[1].register_forward_hook(lambda module, inputs, output: output * 0)
    converted = convert(model)
    assert converted[0].weight is converted[1].weight
    assert not converted(torch.ones(2)).any()


@with_and_without_example
@pytest.mark.parametrize(
    ("operation", "function"),
    [
        ("conv2d", F.conv2d),
        ("max_pool2d", lambda x, w: F.max_pool2d(x, 2)),
        ("softmax", lambda x, w: x.softmax(1)),
        ("mean", lambda x, w: x.mean((2, 3))),
        ("sum", lambda x, w: torch.sum(input=x)),
        ("matmul", lambda x, w: x @ x.mT),
        ("pow", lambda x, w: 2**x),
        ("exp", lambda x, w: x.clone().exp_()),
        ("sqrt", lambda x, w: x * w[0].sqrt()),
        ("add", lambda x, w: torch.add(x, x, alpha=0.3)),
        ("mul", lambda x, w: x * 1j),
        ("div", lambda x, w: torch.div(x, 3, rounding_mode="floor")),
        ("clamp", lambda x, w: x.clamp(min=w[0, 0])),
        ("setitem", lambda x, w: x.clone().__setitem__(torch.tensor([0, 0]), x)),
        ("maximum", lambda x, w: torch.maximum(x, -x)),
        ("dropout", lambda x, w: F.dropout(x)),
        ("randn", lambda x, w: x + torch.randn(8)),
        ("randperm", lambda x, w: x[torch.randperm(2)]),
        ("interpolate", lambda x, w: F.interpolate(x, scale_factor=2, mode="bilinear")),
        ("numpy", lambda x, w: x.numpy()),
        ("sigmoid", lambda x, w: torch.ops.aten.sigmoid(x)),
    ],
)
def test_a_functional_call_is_found(operation, function, example):
    assert holes_of(nn.Sequential(nn.ReLU(), Calls(function)), example) == [(operation, "1")]


@with_and_without_example
@pytest.mark.parametrize(
    "function",
    [
        lambda x, w: 1 - (x + x) * 2 / 3,
        lambda x, w: torch.cat([F.relu6(x), F.leaky_relu(x)], 1).transpose(2, 3).contiguous().flatten(1)[:, ::2],
        lambda x, w: F.interpolate(F.pad(x, (1, 1)), scale_factor=2),
        lambda x, w: F.dropout(x, training=False).to(torch.float32).argmax(1),
        lambda x, w: torch.where(x > 0, x, torch.zeros_like(x))[:, torch.arange(2)],
        lambda x, w: ours.sum(ours.max_pool2d(ours.conv2d(x, weight=w), 2), 1),
        lambda x, w: samebits.conv2d(x, w),
    ],
)
def test_exact_operations_and_ours_are_accepted(function, example):
    assert_same_bits(convert(Calls(function), example)(X), Calls(function)(X))


@with_and_without_example
def test_every_hole_is_listed_with_its_place(example):
    class Subclass(nn.Conv2d):
        def forward(self, x):
            return super().forward(x).tanh()

    model = nn.Sequential(
        nn.GELU(),
        nn.Sequential(nn.BatchNorm2d(3), Subclass(3, 3, 1)),
        nn.AvgPool2d(1, divisor_override=2),
        nn.GroupNorm(1, 3),
    )
    expected = [
        ("gelu", "0"),
        ("batch_norm", "1.0"),
        ("conv2d", "1.1"),
        ("tanh", "1.1"),
        ("avg_pool2d", "2"),
        ("group_norm", "3"),
    ]
    assert holes_of(model, example) == expected
    with pytest.raises(
        HoleError, match=r"conv2d in 1\.1 \(Subclass\) at test_convert\.py:\d+: use samebits\.torch\.conv2d"
    ):
        convert(model, example)


@with_and_without_example
def test_holes_are_allowed_by_operation_module_or_class(example):
    model = nn.Sequential(nn.GELU(), nn.Sequential(nn.Tanh(), nn.Sigmoid()), nn.Softmax(1))
    assert holes_of(model, example, allow=["gelu", torch.tanh]) == [("sigmoid", "1.1"), ("softmax", "2")]
    assert holes_of(model, example, allow="1") == [("gelu", "0"), ("softmax", "2")]
    assert_same_bits(convert(model, example, allow=[nn.GELU, "1", F.softmax])(X), model(X))


def branching(x, w):
    return x.sin() if x[0, 0, 0, 0] > 100 else x


def test_both_sides_of_a_branch_are_searched():
    assert holes_of(Calls(branching)) == [("sin", "")]


def test_a_branch_that_the_example_did_not_take_is_refused_when_it_is():
    converted = convert(Calls(branching), X)
    saved = io.BytesIO()
    torch.save(converted, saved)
    for model in (converted, copy.deepcopy(converted), torch.load(io.BytesIO(saved.getvalue()), weights_only=False)):
        assert_same_bits(model(X), X)
        with pytest.raises(HoleError, match="sin"):
            model(X + 200)
    assert not torch.overrides.has_torch_function((X,))


def test_code_that_proxies_cannot_follow_hides_nothing():
    class Loop(nn.Module):
        def __init__(self):
            super().__init__()
            self.layers = nn.ModuleList([nn.Tanh()])

        def forward(self, x):
            return torch.stack([self.layers[0](x[index]).cos() for index in range(len(x))])

    model = nn.Sequential(Loop(), nn.Sigmoid())
    assert holes_of(model) == [("tanh", "0.layers.0"), ("sigmoid", "1")]
    with pytest.raises(HoleError, match="cos"):
        convert(model, allow=["tanh", "sigmoid"])(X)


def test_torchscript_hides_nothing():
    with warnings.catch_warnings(action="ignore"):
        module, function = torch.jit.script(nn.Tanh()), torch.jit.trace(lambda x: x.tanh(), X)
    with pytest.raises(TypeError, match="0 is TorchScript"):
        convert(nn.Sequential(module))
    assert holes_of(Calls(lambda x, w: function(x)), X) == [("tanh", "")]
    with pytest.raises(HoleError, match="tanh"):
        convert(Calls(lambda x, w: function(x)))(X)


def test_going_back_to_training_mode_is_refused_unless_allowed():
    converted = convert(Residual().eval()).train()
    with pytest.raises(HoleError, match=r"(?s)batch_norm in norm.*dropout in pools\.3"):
        converted(X)
    assert converted.norm.num_batches_tracked == 0
    allowed = convert(converted, X, allow=["batch_norm", "dropout"])
    allowed(X)
    assert allowed.norm.num_batches_tracked == 1


@pytest.mark.parametrize(
    ("error", "arguments", "message"),
    [
        (TypeError, {"model": nn.Linear(1, 1).double()}, "weight has dtype torch.float64"),
        (TypeError, {"model": nn.Linear(1, 1, device="meta")}, "weight is on device meta"),
        (TypeError, {"model": torch.relu}, "it must be a torch.nn.Module"),
        (TypeError, {"model": nn.ReLU(), "allow": [nn.GELU()]}, "allow holds GELU"),
        (ValueError, {"model": nn.LazyLinear(1)}, "Run the model once"),
    ],
)
def test_what_cannot_be_converted_is_refused(error, arguments, message):
    with pytest.raises(error, match=message):
        convert(**arguments)


def test_layer_digests_show_where_two_runs_part():
    model = convert(Residual().eval())
    digests = json.loads(json.dumps(ours.layer_digests(model, X)))
    assert list(digests)[:6] == ["<input>", "<state>", "conv", "norm", "act", "act#2"]
    assert digests["<output>"] == samebits.digest(model(X))
    assert digests["norm"] == samebits.digest(model.norm(model.conv(X)))  # Taken before the ReLU overwrites it.
    assert ours.first_difference(digests, ours.layer_digests(model, X.to(memory_format=torch.channels_last))) is None
    assert ours.first_difference(digests, ours.layer_digests(model, -X)) == "<input>"
    model.norm.eps = 0.5
    assert ours.first_difference(digests, ours.layer_digests(model, X)) == "norm"
    assert not any(module._forward_hooks for module in model.modules())
