import copy

import pytest
import torch
from cases import assert_same_bits, conv_calls, draw_calls, linear_calls, norm_calls, normal, pool_calls, sum_calls
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

import samebits
import samebits.torch as ours
from samebits import reference

LAYERS = [
    ("Conv2d", (4, 6, 3), {"stride": 2, "padding": 1, "groups": 2}),
    ("Conv2d", (4, 3, (2, 3)), {"padding": "same", "dilation": (1, 2), "bias": False}),
    ("Conv2d", (4, 3, 3), {"padding": (1, 2), "padding_mode": "reflect"}),
    ("Conv2d", (4, 3, 2), {"padding": "same", "padding_mode": "circular"}),
    ("Linear", (10, 5), {}),
    ("MaxPool2d", (3, 2, 1), {"ceil_mode": True}),
    ("AvgPool2d", (3, 2, 1), {"count_include_pad": False}),
    ("AdaptiveAvgPool2d", (1,), {}),
    ("AdaptiveAvgPool2d", ((3, 5),), {}),
    ("AdaptiveAvgPool2d", ((4, None),), {}),
    ("AdaptiveAvgPool2d", ((11, 3),), {}),
    ("BatchNorm2d", (4,), {}),
    ("BatchNorm2d", (4,), {"affine": False, "eps": 0.5}),
]


def outputs_and_gradients(function, inputs):
    y = function()
    dy = torch.randn(y.shape, generator=torch.Generator().manual_seed(0)).to(y.dtype)
    return [y, *torch.autograd.grad(y, inputs, dy)]


def assert_close_to_doubles(actual, expected, atol=5e-5):
    torch.testing.assert_close([each.double() for each in actual], expected, rtol=1e-5, atol=atol)


@pytest.mark.filterwarnings("ignore:Using padding='same'")
@pytest.mark.parametrize("batch", [0, 3])
@pytest.mark.parametrize(("name", "arguments", "keywords"), LAYERS)
def test_a_module_loads_pytorchs_state_and_gives_its_values_and_gradients(name, arguments, keywords, batch):
    torch.manual_seed(0)
    theirs = getattr(nn, name)(*arguments, **keywords).eval()
    for tensor in theirs.state_dict().values():
        tensor.copy_(torch.rand(tensor.shape) + 0.5)
    layer = getattr(ours, name)(*arguments, **keywords).eval()
    layer.load_state_dict(theirs.state_dict())
    x = torch.randn(batch, 4, 9, 10, requires_grad=True)

    actual = outputs_and_gradients(lambda: layer(x), [x, *layer.parameters()])
    wide = x.double()
    assert_close_to_doubles(
        actual, outputs_and_gradients(lambda: theirs.double()(wide), [wide, *theirs.double().parameters()])
    )
    with torch.inference_mode():
        assert_same_bits(layer(x.to(memory_format=torch.channels_last)), actual[0])


@pytest.mark.parametrize("family", [sum_calls, pool_calls, conv_calls, linear_calls, norm_calls])
@given(data=st.data())
def test_a_function_has_the_bits_of_the_reference_and_pytorchs_gradients(family, data):
    for call in draw_calls(data, family, normal):
        if call.name.endswith("_grad"):
            continue
        results = []
        for function, dtype in ((getattr(ours, call.name), torch.float32), (call.pytorch, torch.float64)):
            arguments = call.with_arrays(lambda array, dtype=dtype: torch.from_numpy(array).to(dtype))
            inputs = [
                arguments[key].requires_grad_() for key in ("input", "weight", "bias") if arguments.get(key) is not None
            ]
            results.append(outputs_and_gradients(lambda f=function, a=arguments: f(**a), inputs))
        assert_same_bits(results[0][0], call.run(reference))
        assert_close_to_doubles(*results, atol=5e-4)


@pytest.mark.parametrize("fused", [False, True])
def test_a_convolutions_gradients_are_the_references(fused):
    layer = ours.Conv2d(3, 4, 3, stride=2, padding=1)
    layer.group, layer.fused = 7, fused
    x, dy = torch.randn(5, 3, 12, 12, requires_grad=True), torch.randn(5, 4, 6, 6)
    layer(x).backward(dy)
    assert_same_bits(x.grad, reference.conv2d_input_grad(x.shape, layer.weight, dy, 2, 1, fused=fused))
    assert_same_bits(
        layer.weight.grad, reference.conv2d_weight_grad(x, layer.weight.shape, dy, 2, 1, group=7, fused=fused)
    )
    assert_same_bits(layer.bias.grad, reference.conv2d_bias_grad(dy, group=7))


def window_by_window(x, size):
    """Adaptive pooling by its definition, with autograd adding the windows' shares."""
    rows, columns = (
        [slice(i * extent // count, -(-(i + 1) * extent // count)) for i in range(count)]
        for extent, count in zip(x.shape[-2:], size, strict=True)
    )
    cells = [ours.global_avg_pool2d(x[..., row, column]) for row in rows for column in columns]
    return torch.cat(cells, -1).reshape(*x.shape[:-2], *size)


@pytest.mark.parametrize("size", [(3, 4), (7, 3), (12, 25), (9, 4)])
def test_uneven_adaptive_windows_add_their_shares_one_by_one_to_other_gradients(size):
    x = torch.randn(2, 3, 9, 10, requires_grad=True)
    actual, expected = (
        outputs_and_gradients(lambda pool=pool: torch.cat([x.flatten(), pool(x, size).flatten(), x.flatten()]), [x])
        for pool in (ours.adaptive_avg_pool2d, window_by_window)
    )
    assert_same_bits(actual[0], expected[0])
    assert_same_bits(actual[1], expected[1])


def test_max_pooling_returns_indices_and_a_gradient():
    x = torch.tensor([[[1.0, 5], [3, 2]]], requires_grad=True)
    values, indices = ours.MaxPool2d(2, return_indices=True)(x)
    values.backward()
    assert (indices.item(), x.grad.flatten().tolist()) == (1, [0, 1, 0, 0])


def step(layer):
    layer.weight.grad = torch.ones_like(layer.weight)
    torch.optim.SGD([layer.weight], lr=1).step()


@pytest.mark.parametrize(
    "update",
    [
        step,
        lambda layer: layer.load_state_dict({"weight": -layer.weight}, strict=False),
        lambda layer: setattr(layer, "weight", nn.Parameter(-layer.weight)),
        lambda layer: setattr(layer.weight, "data", -layer.weight.data),
        # PyTorch's version counter sees neither of these.
        lambda layer: layer.weight.data.neg_(),
        lambda layer: layer.weight.detach().numpy().put(12345, 9),
    ],
)
@pytest.mark.parametrize(
    ("layer", "shape"), [(ours.Conv2d(64, 64, 3), (1, 64, 3, 3)), (ours.Linear(256, 256), (1, 256))]
)
def test_a_layer_notices_every_update_of_its_weights(update, layer, shape):
    layer, x = copy.deepcopy(layer), torch.randn(shape)
    operation = reference.linear if len(shape) == 2 else reference.conv2d
    with torch.no_grad():
        before = [samebits.digest(layer(x)) for _ in range(3)]
        update(layer)
        for _ in range(3):
            assert_same_bits(layer(x), operation(x, layer.weight, layer.bias))
        assert samebits.digest(layer(x)) not in before


def test_batch_statistics_are_refused_and_leave_the_layer_alone():
    layer = ours.BatchNorm2d(2)
    with pytest.raises(ours.HoleError, match=r"call \.eval\(\)"):
        layer(torch.ones(2, 2, 2, 2))
    assert layer.num_batches_tracked == 0
    with pytest.raises(ours.HoleError, match="track_running_stats"):
        ours.BatchNorm2d(2, track_running_stats=False).eval()(torch.ones(2, 2, 2, 2))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_what_autograd_cannot_do_here_fails_aloud():
    layer, x = ours.Linear(2, 2).requires_grad_(False), torch.ones(2, requires_grad=True)
    (gradient,) = torch.autograd.grad(layer(x).square().sum(), x, create_graph=True)
    with pytest.raises(RuntimeError, match="once_differentiable"):
        gradient.sum().backward()
    with torch.autograd.forward_ad.dual_level(), pytest.raises(NotImplementedError, match="jvp"):
        layer(torch.autograd.forward_ad.make_dual(torch.ones(2), torch.ones(2)))
