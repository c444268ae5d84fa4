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
from torch.nn.utils import prune

import samebits
import samebits.torch as ours
from samebits.torch import HoleError, convert

X = torch.randn(2, 3, 8, 8, generator=torch.Generator().manual_seed(0))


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


def holes_of(model, **keywords):
    with pytest.raises(HoleError) as caught:
        convert(model, X, **keywords)
    return [(hole.operation, hole.module) for hole in caught.value.holes]


def stored_and_copied(model):
    saved = io.BytesIO()
    torch.save(model, saved)
    return [model, copy.deepcopy(model), torch.load(io.BytesIO(saved.getvalue()), weights_only=False)]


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


@pytest.mark.parametrize("example", [None, X, (X,), {"x": X}])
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


@pytest.mark.parametrize(
    ("operation", "function"),
    [
        ("lgamma", lambda x, w: x.clone().lgamma_()),
        ("mul", lambda x, w: x * 1j),
        ("exp", lambda x, w: x.double().exp()),
        ("add", lambda x, w: torch.add(x.double(), x, alpha=0.3)),
        ("dropout", lambda x, w: F.dropout(x)),
        ("randn", lambda x, w: x + torch.randn(8)),
        ("randperm", lambda x, w: x[torch.randperm(2)]),
        ("grid_sample", lambda x, w: F.grid_sample(x, x.new_zeros(2, 1, 1, 2), align_corners=True)),
        ("numpy", lambda x, w: x.numpy()),
        ("item", lambda x, w: x * x.max().item()),
        ("atan", lambda x, w: torch.ops.aten.atan(x)),
        ("as_strided", lambda x, w: x.mT.as_strided((4,), (1,))),
    ],
)
def test_a_hole_is_found_and_can_be_allowed_by_its_name(operation, function):
    model = nn.Sequential(nn.ReLU(), Calls(function))
    assert holes_of(model) == [(operation, "1")]
    convert(model, X, allow=[operation])


@pytest.mark.parametrize(
    "function",
    [
        lambda x, w: 1 - (x + x) * 2 / 3 + x.square().abs() * 0.1,
        lambda x, w: torch.cat([F.relu6(x), F.leaky_relu(x)], 1).transpose(2, 3).contiguous().flatten(1)[:, ::2],
        lambda x, w: F.threshold(x * 0, -1, 5).relu().clamp(0, 1),
        lambda x, w: F.interpolate(F.pad(x, (1, 1)), scale_factor=2),
        lambda x, w: F.interpolate(F.interpolate(x, scale_factor=2.1), scale_factor=(4.7, 3.3)),
        lambda x, w: F.interpolate(x.double(), size=(11, 5)),
        lambda x, w: F.dropout(x, training=False).to(torch.float32).argmax(1),
        lambda x, w: torch.where(x > 0, x, torch.zeros_like(x))[:, torch.arange(2)],
        lambda x, w: (x.double() / 3 + 1).float() + (x * 9).int() + torch.full((8,), x[0, 0, 0, 0]),
        lambda x, w: (x.permute(0, 2, 3, 1) + 1).permute(0, 3, 1, 2).view(-1),
        lambda x, w: ours.sum(ours.max_pool2d(ours.conv2d(x, weight=w), 2), 1),
        lambda x, w: samebits.conv2d(x, w),
    ],
)
def test_what_version_1_took_as_exact_keeps_its_bits(function):
    assert_same_bits(convert(Calls(function))(X), Calls(function)(X))


class Subclass(nn.Conv2d):
    def forward(self, x):
        return super().forward(x).atan()


def test_every_hole_is_listed_with_its_place_and_the_message_groups_them():
    model = nn.Sequential(
        nn.Sequential(nn.BatchNorm2d(3), Subclass(3, 3, 1)),
        nn.AvgPool2d(1, divisor_override=2),
        *(Subclass(3, 3, 1) for _ in range(2)),
    )
    assert holes_of(model) == [
        ("batch_norm", "0.0"),
        ("atan", "0.1"),
        ("avg_pool2d", "1"),
        ("atan", "2"),
        ("atan", "3"),
    ]
    with pytest.raises(
        HoleError, match=r"atan in 0\.1 \(Subclass\) at test_convert\.py:\d+ \(and in 2 more places\)"
    ) as caught:
        convert(model)(X)
    assert len(str(caught.value).splitlines()) == 5


def test_holes_are_allowed_by_operation_module_or_class():
    model = nn.Sequential(
        Calls(lambda x, w: x.atan()), nn.Sequential(Calls(lambda x, w: torch.svd(x).U)), Subclass(3, 3, 1)
    )
    assert holes_of(model, allow=[torch.svd]) == [("atan", "0"), ("atan", "2")]
    assert holes_of(model, allow="1") == [("atan", "0"), ("atan", "2")]
    assert holes_of(model, allow=["atan"]) == [("linalg_svd", "1.0")]
    convert(model, X, allow=[Subclass, "0", "svd"])


def branching(x, w):
    return x.atan() if x[0, 0, 0, 0] > 100 else x


def test_a_branch_that_the_example_did_not_take_is_refused_when_it_is():
    for model in stored_and_copied(convert(Calls(branching), X)):
        assert_same_bits(model(X), X)
        with pytest.raises(HoleError, match="atan"):
            model(X + 200)
    X.atan()


def test_torchscript_hides_nothing():
    with warnings.catch_warnings(action="ignore"):
        module, function = torch.jit.script(nn.Tanh()), torch.jit.trace(lambda x: x.tanh(), X)
        hole = torch.jit.trace(lambda x: x.atan(), X)
    with pytest.raises(TypeError, match="0 is TorchScript"):
        convert(nn.Sequential(module))
    assert_same_bits(convert(Calls(lambda x, w: function(x)))(X), samebits.tanh(X))
    assert holes_of(Calls(lambda x, w: hole(x))) == [("atan", "")]


class OwnCall(nn.Identity):
    def __call__(self, x):
        return super().__call__(x).tanh()


class Yields(nn.Module):
    def forward(self, x):
        yield x
        yield x.tanh()

    def encode(self, x):
        return x.tanh()


def tanh_hook(module, inputs, output):
    return output.tanh()


def test_no_way_of_calling_a_model_escapes():
    expected = samebits.tanh(X)
    assert samebits.digest(X.tanh()) != samebits.digest(expected)
    hooked = convert(nn.Identity())
    hooked.register_forward_hook(tanh_hook)
    for model in (
        *stored_and_copied(hooked),
        *stored_and_copied(convert(OwnCall())),
        convert(nn.Sequential(nn.Tanh()))[0],
    ):
        assert_same_bits(model(X), expected)
    model = convert(Yields())
    assert_same_bits(model.encode(X), expected)
    results = model(X)
    assert samebits.digest(next(results).tanh()) == samebits.digest(X.tanh())  # The caller's code is not in the mode.
    assert_same_bits(next(results), expected)


def test_a_convolution_that_is_set_on_an_instance_is_used():
    layer = nn.Conv2d(3, 3, 1)
    layer._conv_forward = lambda x, weight, bias: F.conv2d(x, weight).tanh()
    assert_same_bits(convert(layer)(X), samebits.tanh(samebits.conv2d(X, layer.weight)))


def test_a_hook_on_the_outermost_module_may_read_values():
    model, seen = convert(nn.Tanh()), []
    model.register_forward_hook(lambda module, inputs, output: seen.append(output.numpy()))
    assert_same_bits(model(X), seen[0])


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize(
    "change",
    [
        lambda layer: prune.l1_unstructured(layer, "weight", 0.5),
        nn.utils.weight_norm,
        nn.utils.spectral_norm,
        nn.utils.parametrizations.weight_norm,
        nn.utils.parametrizations.spectral_norm,
    ],
)
def test_a_layer_with_a_computed_weight_converts(change):
    layer = change(nn.Conv2d(3, 4, 3))
    layer(X)  # Before a step of its power iteration, a spectral norm divides by a random number near zero.
    converted = convert(layer.eval(), X)
    result = converted(X)
    torch.testing.assert_close(result, layer(X))
    with ours.mode():
        assert_same_bits(result, samebits.conv2d(X, converted.weight, layer.bias))


def test_a_converted_model_shows_in_its_repr():
    model = convert(nn.Sequential(nn.Tanh()), fused=True, allow=[torch.atan])
    assert repr(model).startswith("Sequential[samebits, fused, allow=['atan']](")
    assert repr(convert(model)).startswith("Sequential[samebits](")


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(
    "export",
    [
        lambda model: torch.jit.trace(model, X),
        lambda model: torch.export.export(model, (X,), strict=False),
        lambda model: torch.onnx.export(model, (X,), io.BytesIO(), dynamo=False),
        torch.fx.symbolic_trace,
    ],
)
def test_tracing_and_exporting_are_refused(export):
    with pytest.raises(RuntimeError, match="cannot be traced or exported"):
        export(convert(nn.Sequential(nn.Conv2d(3, 3, 1), nn.Tanh())))


def test_compiling_leaves_a_converted_model_as_it_is():
    model = convert(nn.Sequential(nn.Conv2d(3, 3, 1), nn.Tanh()))
    assert_same_bits(torch.compile(model, backend="aot_eager")(X), model(X))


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
        (TypeError, {"model": nn.Linear(1, 1).bfloat16()}, r"dtype torch.bfloat16.* Call model\.float\(\)"),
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
