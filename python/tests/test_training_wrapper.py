"""The data-parallel wrapper in one process: micro-batches, orders of addition, and what it refuses."""

import copy

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn
from training_models import Tangled, by_autograd, by_wrapper, make_batch, outcome

import samebits
import samebits.torch as sb
from samebits import digest, reference


class Between(nn.Module):
    """`operation` between two layers. It gets the model too."""

    def __init__(self, operation):
        super().__init__()
        self.operation = operation
        self.conv, self.head = sb.Conv2d(2, 4, 1), sb.Linear(4, 4)
        sb.initialize(self, seed=0)

    def forward(self, x):
        return self.head(sb.global_avg_pool2d(self.operation(self.conv(x), self)).flatten(1))


@settings(max_examples=25, deadline=None)
@given(st.lists(st.integers(0, 9), min_size=1, max_size=6).filter(sum))
def test_any_micro_batches_give_autograds_gradients_for_the_whole_batch(sizes):
    model, (images, labels) = sb.DataParallel(Tangled()), make_batch(sum(sizes))
    with model.step(len(images)) as step:
        for some_images, some_labels in zip(images.split(sizes), labels.split(sizes), strict=True):
            step.backward_cross_entropy(model(some_images), some_labels)
            assert all(parameter.grad is None for parameter in model.parameters())
    assert outcome(model, step.loss) == by_autograd(len(images))


def test_a_step_replaces_the_gradients_of_the_last():
    model = sb.DataParallel(Tangled())
    by_wrapper(model, 5)
    model.module.unused.weight.grad = torch.ones(1, 1)
    assert by_wrapper(model, 11, micro_batch=4) == by_autograd(11)


def test_the_gradients_are_close_to_pytorchs():
    plain = nn.Sequential(nn.Conv2d(2, 3, 3, 2), nn.ReLU(), nn.Flatten(), nn.Linear(27, 4))
    sb.initialize(plain, seed=5)
    model, (images, labels) = sb.DataParallel(sb.convert(plain)), make_batch(10)
    by_wrapper(model, 10, micro_batch=3)
    nn.functional.cross_entropy(plain(images), labels).backward()
    torch.testing.assert_close([each.grad for each in model.parameters()], [each.grad for each in plain.parameters()])


def test_a_parameter_used_three_times_adds_its_calls_in_call_order():
    layer = sb.Linear(8, 8, bias=False)
    sb.initialize(layer, seed=1)
    model = sb.DataParallel(nn.Sequential(layer, layer, layer))
    inputs, labels = [make_batch(11)[0][:, 0, 0]], torch.arange(11) % 8
    with model.step(11) as step:
        for part in step.slices(3):
            step.backward_cross_entropy(model(inputs[0][part]), labels[part])

    weight = layer.weight.detach()
    for _ in range(3):
        inputs.append(reference.linear(inputs[-1], weight))
    losses, dy = reference.cross_entropy_with_grad(inputs.pop(), labels)
    calls = []
    for x in reversed(inputs):
        calls.insert(0, reference.linear_weight_grad(x, dy))
        dy = reference.linear_input_grad(weight, dy)
    assert digest(layer.weight.grad) == digest(calls[0] + calls[1] + calls[2]) != digest(calls[2] + calls[1] + calls[0])
    assert digest(step.loss) == digest(reference.mean_loss(losses))


def test_autograd_adds_a_tensors_consumers_from_the_last_to_the_first():
    model = sb.DataParallel(Between(lambda x, _: torch.cat([x * 0.3, x * 0.7, x * 1.9], 3)))
    by_wrapper(model, 6, micro_batch=4)

    (images, labels), conv, head = make_batch(6), model.module.conv, model.module.head
    with torch.no_grad():
        dy = reference.linear_input_grad(head.weight, reference.cross_entropy_with_grad(model(images), labels)[1])
    share = (dy / (8 * 24))[..., None, None].expand(6, 4, 8, 8)
    backwards, forwards = share * 1.9 + share * 0.7 + share * 0.3, share * 0.3 + share * 0.7 + share * 1.9
    expected, other = (reference.conv2d_weight_grad(images, conv.weight.shape, dx) for dx in (backwards, forwards))
    assert digest(conv.weight.grad) == digest(expected) != digest(other)


def test_a_loss_of_ones_own_merges_the_same_way():
    def run(micro_batch):
        model, (images, labels) = sb.DataParallel(Tangled()), make_batch(7)
        with model.step(7) as step:
            for part in step.slices(micro_batch):
                logits = model(images[part])
                step.backward(
                    sb.sum((logits - 1).square(), 1) + sb.cross_entropy(logits, labels[part], reduction="none")
                )
        return model, step.loss

    assert outcome(*run(None)) == outcome(*run(1)) == outcome(*run(3))
    plain, (images, labels) = Tangled(), make_batch(7)
    logits = plain(images)
    ((logits - 1).square().sum(1).mean() + nn.functional.cross_entropy(logits, labels)).backward()
    torch.testing.assert_close(run(3)[0].module.stem.weight.grad, plain.stem.weight.grad)


@pytest.mark.parametrize(
    "operation",
    [
        lambda x, _: nn.functional.leaky_relu(nn.functional.relu6(x) - x.abs() / 3).clamp(-1, 1),
        lambda x, _: torch.cat(x.chunk(2, 1)[::-1], -3).transpose(-1, -2).flip(2).roll(1, 3),
        lambda x, _: nn.functional.pad(x[:, :, ::2], (1, 0)).permute(0, 1, 3, 2).contiguous(),
        lambda x, _: torch.where(x > 0, x * x, -x) * torch.tensor([1.0, 2.0, 3.0, 4.0]).view(4, 1, 1),
        lambda x, _: torch.stack([x, x], 2)[:, :, 1].split([1, 7], 2)[1],
    ],
)
def test_exact_operations_are_accepted(operation):
    model = sb.DataParallel(Between(operation))
    assert by_wrapper(model, 7) == by_wrapper(model, 7, micro_batch=1) == by_wrapper(model, 7, micro_batch=4)


def test_layers_that_cannot_keep_the_promise_are_all_named_at_every_step():
    model = sb.DataParallel(nn.Sequential(nn.Embedding(2, 2), nn.Linear(2, 2)))
    model.module[0].max_norm = 1
    model.module[1].double()
    with pytest.raises(ValueError, match="would train to other bits") as error:
        by_wrapper(model, 3)
    assert "0 (Embedding): max_norm" in str(error.value)
    assert "1 (Linear): its weight is torch.float64" in str(error.value)


def test_a_gradient_of_zeros_without_memory_is_taken():
    layer = sb.Linear(2, 2)
    torch.sgn(layer(torch.ones(3, 2))).sum().backward()
    assert layer.weight.grad.tolist() == [[0, 0], [0, 0]]


def test_pytorchs_sgd_goes_on_from_the_state_of_ours():
    model = sb.DataParallel(Tangled())
    ours, theirs = sb.SGD(model.parameters(), momentum=0.5), torch.optim.SGD(model.module.parameters())
    by_wrapper(model, 3)
    ours.step()
    theirs.load_state_dict(copy.deepcopy(ours.state_dict()))
    theirs.step()
    weight = model.module.head.weight
    assert digest(theirs.state[weight]["momentum_buffer"]) == digest(weight.grad * 0.5 + weight.grad)


def test_batch_norms_weight_gradient_keeps_subnormals_when_pytorch_flushes_them():
    norm, x = sb.BatchNorm2d(1, eps=0).eval(), torch.full((1, 1, 1, 1), 2.0**-140)
    torch.set_flush_denormal(True)
    try:
        norm(x).backward()
    finally:
        torch.set_flush_denormal(False)
    assert norm.weight.grad.item() == 2.0**-140


def test_allowed_holes_are_refused():
    with pytest.raises(ValueError, match="converted with the holes"):
        sb.DataParallel(sb.convert(nn.Sequential(nn.Linear(1, 1), nn.Tanh()), allow=["tanh"]))


def test_a_layer_outside_the_wrapper_is_refused():
    model, head = sb.DataParallel(sb.Linear(2, 2)), sb.Linear(2, 2)
    with pytest.raises(ValueError, match="a parameter of another model"), model.step(1) as step:
        step.backward_cross_entropy(head(model(torch.ones(1, 2))), torch.tensor([0]))


def test_micro_batches_that_run_other_layers_are_refused():
    model = sb.DataParallel(Between(lambda x, model: model.conv(x[:, :2]) if len(x) == 1 else x))
    with pytest.raises(ValueError, match=r"one has head\.weight .* the next has conv\.weight"):
        by_wrapper(model, 3, micro_batch=2)


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda model, step, x, y: None, "ran 0 of the 4 images"),
        (lambda model, step, x, y: model(torch.cat([x, x])), "has 8 images, but this rank has only 4 left"),
        (lambda model, step, x, y: sb.cross_entropy(model(x), y).backward(), "must be followed by step.backward"),
        (lambda model, step, x, y: step.backward(sb.cross_entropy(model(x), y)), "one loss for each image"),
        (lambda model, step, x, y: step.backward(model(x)[:, 0].atan()), "atan"),
        (lambda model, step, x, y: step.backward_cross_entropy(model.module(x), y), "through the wrapper"),
        (lambda model, step, x, y: step.backward_cross_entropy(model(x)[:2], y[:2]), "forward pass had 4 images"),
        (lambda model, step, x, y: step.backward_cross_entropy(model(x).detach(), y), "has no gradient"),
        (lambda model, step, x, y: step.slices(0), "micro_batch is 0; it must be at least 1"),
        (lambda model, step, x, y: step.loss, "only after"),
        (lambda model, step, x, y: model.step(4).__enter__(), "do not nest"),
    ],
)
def test_a_misused_step_says_so_and_leaves_the_wrapper_sound(misuse, message):
    model = sb.DataParallel(Tangled())
    with pytest.raises((ValueError, RuntimeError), match=message), model.step(4) as step:
        misuse(model, step, *make_batch(4))
    assert by_wrapper(model, 4) == by_autograd(4)


def test_one_process_must_hold_the_whole_batch():
    with pytest.raises(sb.DisagreementError, match=r"rank 0 has \[1, 4\)"):
        by_wrapper(sb.DataParallel(Tangled()), 4, slice(1, None))
    with pytest.raises(ValueError, match=r"share\.stop is 5; it must be at most 4"):
        by_wrapper(sb.DataParallel(Tangled()), 4, slice(5))


def test_outside_a_step_the_wrapper_only_evaluates():
    model, (images, _) = sb.DataParallel(Tangled()), make_batch(2)
    with pytest.raises(RuntimeError, match="no_grad"):
        model(images)
    with torch.no_grad():
        assert samebits.digest(copy.deepcopy(model)(images)) == samebits.digest(model.module(images))
