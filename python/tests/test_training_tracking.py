"""What a data-parallel step takes beyond plain layers: transformers, norms, dropout, computed weights and losses."""

import copy
import warnings

import pytest
import torch
from models import BUILDERS
from torch import nn
from torch.nn import functional as F
from torch.utils.checkpoint import checkpoint
from training_models import Tangled, by_wrapper, make_batch, outcome

import samebits
import samebits.torch as sb
from samebits import digest, reference
from samebits.torch._holes import leaves


def losses_of(model, inputs):
    output = next(each for each in leaves(model(**inputs)) if isinstance(each, torch.Tensor))
    return (output.flatten(1) - 0.3).square().mean(1)


def stepped(network, inputs, micro_batch):
    model = sb.DataParallel(network)
    torch.manual_seed(5)
    with model.step(len(next(iter(inputs.values())))) as step:
        for part in step.slices(micro_batch):
            step.backward(losses_of(model, {name: each[part] for name, each in inputs.items()}))
    return outcome(model, step.loss)


def assert_gradients_are_float64s(network, inputs):
    wide = copy.deepcopy(network).double()
    wide.zero_grad()
    losses_of(wide, {name: x.double() if x.is_floating_point() else x for name, x in inputs.items()}).mean().backward()
    scale = max(each.grad.abs().max() for each in wide.parameters() if each.grad is not None)
    for (name, ours), true in zip(network.named_parameters(), wide.parameters(), strict=True):
        assert (ours.grad is None) == (true.grad is None), name
        if ours.grad is not None:
            torch.testing.assert_close(ours.grad.double(), true.grad, rtol=2e-3, atol=2e-5 * scale, msg=name)


def with_frozen_statistics(network):
    for module in network.train().modules():
        module.training &= not isinstance(module, nn.modules.batchnorm._BatchNorm)
    return network


LARGE = ("inception", "deeplabv3", "lraspp", "regnet_y_400mf", "efficientnet_b0", "mobilenet_v2", "resnet18")


@pytest.mark.parametrize("name", [name for name in BUILDERS if name not in LARGE])
def test_a_well_known_model_trains_alike_in_any_micro_batches(name):
    network, draw = BUILDERS[name]()
    inputs = draw(3)
    stepped(network.eval(), inputs, 2)
    assert_gradients_are_float64s(network, inputs)
    with_frozen_statistics(network)
    assert stepped(network, inputs, None) == stepped(network, inputs, 1) == stepped(network, inputs, 2)


class Custom(nn.Module):
    """`operation` on `[N, 6, 4]`, with parameters of its own."""

    def __init__(self, operation):
        super().__init__()
        self.operation, self.first, self.last = operation, nn.Linear(4, 4), nn.Linear(4, 3)
        self.vector, self.table, self.cube = (nn.Parameter(torch.randn(size)) for size in (4, (6, 4), (2, 4, 4)))

    def forward(self, x):
        return self.last(self.operation(self.first(x), self))


CONSTANT = torch.arange(4.0)  # As long as some of the passes.


def beside_its_copy(x, _):
    copied = (part := x[:, :3]).contiguous()
    return copied * copied.sin() + part * 0.7 + copied.cos()


def into_zeros(x, model):
    y = x.new_zeros(len(x), 2, 6, 4)
    y[:, 1] = x
    return y * model.vector


@pytest.mark.parametrize(
    "operation",
    [
        lambda x, m: x * m.vector.exp() + m.table,
        lambda x, m: x * m.vector.square().sum(),
        lambda x, m: torch.cat([m.vector.expand(len(x), 1, 4), x], 1),
        lambda x, m: x + F.embedding(torch.arange(6).expand(len(x), 6), m.table),
        lambda x, m: F.linear(x + F.embedding(x.argmax(2), m.table, padding_idx=0), m.table)[..., :4],
        lambda x, m: x + m.table[x.argmax(2)],
        lambda x, m: F.linear(x, m.first.weight * 2) + m.first.bias,
        lambda x, m: (x.transpose(0, 1).reshape(-1, 4) @ m.cube[0]).view(6, -1, 4).transpose(0, 1),
        lambda x, m: torch.einsum("nthd,hde->nthe", x.view(-1, 3, 2, 4), m.cube),
        lambda x, m: m.table @ x.mT @ x,
        lambda x, m: x * (x @ m.vector).softmax(1)[..., None],
        lambda x, m: F.scaled_dot_product_attention(m.table, x, x),
        lambda x, m: F.rms_norm(F.layer_norm(x, [6, 4], m.table), [4], m.vector),
        lambda x, m: x[torch.arange(len(x)), x.sum(2).argmax(1)],
        lambda x, m: F.pad(x.repeat(1, 2, 1), (0, 0, 2, 1), "reflect")[:, [0, 0, 3]],
        lambda x, m: x * x.mean(1, keepdim=True).sigmoid(),
        lambda x, m: x.flatten(1).relu_().view(x.shape),
        lambda x, m: checkpoint(torch.tanh, x, use_reentrant=False),
        lambda x, m: x + F.embedding(torch.arange(6), m.table),
        lambda x, m: torch.bmm(x, m.cube[:1].expand(len(x), 4, 4)) * (m.vector @ x.mT)[..., None],
        lambda x, m: x + m.vector * CONSTANT,
        into_zeros,
        beside_its_copy,
    ],
)
def test_an_operation_that_keeps_the_examples_apart_has_right_gradients_that_no_cut_changes(operation):
    network, inputs = Custom(operation), {"x": torch.randn(7, 6, 4)}
    assert len({str(stepped(network, inputs, size)) for size in (None, 1, 2, 4, 6)}) == 1
    assert_gradients_are_float64s(network, inputs)


class Doubled(torch.autograd.Function):
    forward = backward = staticmethod(lambda ctx, x: x * 2)


@pytest.mark.parametrize("micro_batch", [None, 1])
@pytest.mark.parametrize(
    ("operation", "message"),
    [
        (lambda x, m: F.pad(x, (0, 0, 0, 0, 1, -1)), r"pad at test_training_tracking.py:\d+: it mixes the examples"),
        (lambda x, m: x.flatten().roll(1).view(x.shape), "roll .* mixes"),
        (lambda x, m: F.pad(x.flatten(), (1, -1)).view(x.shape), "pad .* mixes"),
        (lambda x, m: F.avg_pool2d(x[:, 0][None], 3, 1, 1)[0], "avg_pool2d .* mixes"),
        (lambda x, m: sb.max_pool2d(x[:, 0], 3, 1, 1), "max_pool2d .* mixes"),
        (lambda x, m: x.flip(0), "flip .* mixes"),
        (lambda x, m: x.softmax(0), "softmax .* mixes"),
        (lambda x, m: x - x.detach().mean(), "mean .* mixes"),
        (lambda x, m: x - sb.sum(x, 0, keepdim=True), "sum .* mixes"),
        (lambda x, m: x[:, 0] @ x[:, 0].T @ x[:, 0], "matmul .* mixes"),
        (lambda x, m: F.layer_norm(x, x.shape), "layer_norm .* mixes"),
        (lambda x, m: x.as_strided(x.shape, x.stride()), "as_strided .* is not known"),
        (lambda x, m: x.atan(), "atan in the model"),
        (lambda x, m: x * float(x.detach()[:, 0, 0].sum(0)), "item in the model"),
        (lambda x, m: x * torch.randint(2, x.shape), "randint .* not keyed by example"),
        (lambda x, m: x * F.dropout(m.vector), "its first axis must be that of the"),
        (lambda x, m: checkpoint(F.dropout, x, use_reentrant=False), "the backward pass draws"),
        (lambda x, m: Doubled.apply(x), "DoubledBackward: whether its gradient"),
        (lambda x, m: samebits.log(x.abs()), "samebits.log has no gradient, but its input needs one"),
        (lambda x, m: samebits.max_pool2d(x, 1), "samebits.max_pool2d has no gradient"),
    ],
)
def test_an_operation_that_cannot_keep_the_promise_is_refused_by_name(operation, message, micro_batch):
    network = Custom(operation)
    with pytest.raises(ValueError, match=message):
        stepped(network, {"x": torch.randn(5, 6, 4)}, micro_batch)
    assert all(parameter.grad is None for parameter in network.parameters())


def test_a_weight_that_depends_on_the_place_in_a_pass_is_refused():
    with pytest.raises(ValueError, match="differs by an example's place"):
        stepped(Custom(lambda x, m: x + m.table[: len(x), None]), {"x": torch.randn(5, 6, 4)}, None)
    with pytest.raises(ValueError, match="must run alike"):
        stepped(Custom(lambda x, m: x + m.table * len(x)), {"x": torch.randn(5, 6, 4)}, 3)


def test_a_parameter_is_indexed_from_either_end_and_not_past_it():
    def shifted(offset):
        torch.manual_seed(0)
        return stepped(Custom(lambda x, m: x + m.table[x.argmax(2) + offset]), {"x": torch.randn(5, 6, 4)}, None)

    assert shifted(-6) == shifted(0)
    with pytest.raises(IndexError):
        shifted(6)


def test_an_array_function_warns_where_it_cuts_a_gradient_off():
    x = torch.ones(2, requires_grad=True)
    with pytest.warns(UserWarning, match="samebits.log has no gradient") as caught:
        samebits.log(x)
    assert caught[0].filename == __file__
    with warnings.catch_warnings(action="error"):
        samebits.log(x.detach()), samebits.argmax(x), sb.sum(x), sb.mode()(torch.log)(x)


def with_loss(loss, micro_batch, log=torch.lgamma):
    """By default it logs a hole, which the loss does not depend on."""
    model, (images, labels) = sb.DataParallel(Tangled()), make_batch(37)
    with model.step(37) as step:
        for part in step.slices(micro_batch):
            target = images[part, 0, 0, :4].softmax(1)
            step.backward(loss(model(images[part]), labels[part], target))
            log(images)
    return outcome(model, step.loss)


def focal(logits, labels, _):
    losses = sb.cross_entropy(logits, labels, reduction="none")
    return losses * (1 - torch.exp(-losses.detach())) ** 1.5


@pytest.mark.parametrize(
    "loss",
    [
        focal,
        lambda logits, _, target: sb.sum((logits - target).square(), 1),
        lambda logits, _, target: F.cross_entropy(logits, target, reduction="none"),
        lambda logits, labels, _: F.cross_entropy(logits, labels, torch.arange(4.0), None, 1, None, "none", 0.1),
        lambda logits, _, target: F.binary_cross_entropy_with_logits(logits, target, reduction="none").mean(1),
    ],
)
def test_a_loss_is_computed_in_the_mode(loss):
    assert (
        with_loss(loss, None) == with_loss(loss, 1) == with_loss(loss, 4) == sb.mode()(with_loss)(loss, 17, torch.sum)
    )


@pytest.mark.parametrize(
    ("loss", "message"),
    [
        (lambda logits, _, target: (logits * target.atan()).sum(1), "atan .* is not samebits'"),
        (lambda logits, labels, _: logits.sum(1) / (labels > 0).sum(), "sum .* mixes"),
        (lambda logits, labels, _: logits.sum(1) + F.cross_entropy(logits, labels), "cross_entropy .* mixes"),
        (lambda logits, _, target: F.mse_loss(logits, target).expand(len(logits)), "reduction='none'"),
        (lambda logits, labels, _: (logits[:, :1] - labels).sum(1), "sub .* mixes"),
    ],
)
def test_a_loss_that_would_vary_is_refused(loss, message):
    with pytest.raises(ValueError, match=message):
        with_loss(loss, 5)


def test_a_step_leaves_pytorchs_random_numbers_alone_unless_the_model_draws():
    model, expected = sb.DataParallel(Tangled()), torch.rand(4, generator=torch.Generator().manual_seed(0))
    torch.manual_seed(0)
    with model.step(0):
        inside = torch.rand(2)
    by_wrapper(model, 3)
    assert digest(torch.cat([inside, torch.rand(2)])) == digest(expected)


def test_dropout_differs_by_example_by_call_and_by_step():
    seen = []
    model = sb.DataParallel(Custom(lambda x, m: seen.extend(F.dropout(x * 0 + 1) for _ in range(2)) or x))
    for _ in range(2):
        with model.step(50) as step:
            step.backward(model(torch.ones(50, 6, 4)).sum((1, 2)))
    masks = torch.cat(seen).flatten(1)
    assert len(masks.unique(dim=0)) == 200
    assert masks.unique().tolist() == [0, 2]
    assert abs(masks.mean() - 1) < 0.06


@pytest.mark.parametrize(
    "operation",
    [
        lambda x, m: F.dropout(x.transpose(0, 1)).transpose(0, 1),
        lambda x, m: F.alpha_dropout(F.dropout1d(x), 0.3, True),
        lambda x, m: x + torch.randn(len(x), 1, 4) * torch.rand([]) + torch.randn_like(x),
    ],
)
def test_random_numbers_follow_an_examples_place_in_the_global_batch(operation):
    network, inputs = Custom(operation), {"x": torch.randn(7, 6, 4)}
    assert len({str(stepped(network, inputs, size)) for size in (None, 1, 4)}) == 1


def test_an_embeddings_gradient_is_the_pair_tree_over_its_examples():
    table, ids, slopes = nn.Embedding(5, 3, padding_idx=0), torch.randint(5, (11, 9)), torch.randn(11, 9, 3)
    model = sb.DataParallel(table)
    with model.step(11) as step:
        for part in step.slices(4):
            step.backward((model(ids[part]) * slopes[part]).sum((1, 2)))
    terms = torch.tensor(1.0) / 11 * slopes
    each = reference.scatter_add(torch.zeros(11, 5, 3), 1, ids[..., None].expand(11, 9, 3), terms)
    each[:, 0] = 0
    assert digest(table.weight.grad.flatten()) == digest(reference.linear_bias_grad(each.flatten(1)))


def test_batch_statistics_are_those_of_the_batch_and_refuse_micro_batches():
    network = nn.Sequential(nn.Conv2d(2, 3, 3), nn.BatchNorm2d(3), nn.Tanh(), nn.Flatten(), nn.BatchNorm1d(108))
    inputs, plain = {"input": make_batch(6)[0]}, copy.deepcopy(network)
    with pytest.raises(ValueError, match="batch statistics need all at once"):
        stepped(network, inputs, 4)
    stepped(network, inputs, None)
    plain(**inputs)
    torch.testing.assert_close(network.state_dict(), plain.state_dict())
    assert_gradients_are_float64s(network, inputs)


def test_pytorchs_optimisers_and_clipping_warn_outside_the_mode():
    model = sb.DataParallel(Tangled())
    adam, ours = torch.optim.AdamW(model.parameters()), sb.SGD(model.parameters())

    def clip():
        nn.utils.clip_grad_norm_(model.parameters(), 0.1)

    for actions, message in (
        ([adam.step], "AdamW updates the parameters of a DataParallel outside"),
        ([clip, ours.step], "clipped or changed outside"),
        ([clip, sb.mode()(adam.step)], "clipped or changed outside"),
    ):
        by_wrapper(model, 3)
        with pytest.warns(UserWarning, match=message):
            [action() for action in actions]
    with warnings.catch_warnings(action="error"):
        for actions in ([ours.step], [sb.mode()(clip), ours.step], [sb.mode()(clip), sb.mode()(adam.step)]):
            by_wrapper(model, 3)
            [action() for action in actions]
