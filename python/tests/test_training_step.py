"""The loss, the optimiser and the random numbers: against the reference bit for bit, and near PyTorch."""

import copy

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from torch import nn

import samebits
import samebits.torch as sb
from samebits import digest, reference

every_isa = pytest.mark.parametrize("isa", samebits.supported_isas())
few = settings(max_examples=40, deadline=None)
matrices = arrays.arrays(np.float32, st.tuples(st.integers(0, 10), st.integers(1, 20)))
words = st.integers(0, 2**64 - 1)


def uniform(*size, seed=0):
    return torch.from_numpy(samebits.random_uniform(size, -3, 3, seed=seed))


@every_isa
@few
@given(matrices)
def test_exp_log_and_the_loss_equal_the_reference(isa, x):
    labels = np.arange(len(x)) % x.shape[1]
    for name, arguments in (("exp", (x.T,)), ("log", (x,)), ("mean_loss", (x[:, 0],))):
        assert digest(getattr(samebits, name)(*arguments, isa=isa)) == digest(getattr(reference, name)(*arguments))
    ours, plain = (
        samebits.cross_entropy_with_grad(x, labels, 77, isa=isa),
        reference.cross_entropy_with_grad(x, labels, 77),
    )
    assert list(map(digest, ours)) == list(map(digest, plain))


@every_isa
@few
@given(words, words, st.integers(0, 50))
def test_random_numbers_equal_the_reference(isa, seed, stream, count):
    names = {"seed": seed, "stream": stream}
    ours = samebits.random_uniform(count, -1, 2, isa=isa, **names)
    assert digest(ours) == digest(reference.random_uniform(count, -1, 2, **names))
    assert samebits.random_permutation(count, **names).tolist() == reference.random_permutation(count, **names).tolist()


@pytest.mark.parametrize("reduction", ["mean", "none"])
def test_cross_entropy_is_close_to_pytorchs(reduction):
    results = []
    for function in (sb.cross_entropy, nn.functional.cross_entropy):
        logits = uniform(9, 13).requires_grad_()
        loss = function(logits, torch.arange(9), reduction=reduction)
        loss.backward(uniform(*loss.shape))
        results.append((loss, logits.grad))
    torch.testing.assert_close(*results)


@pytest.mark.parametrize(
    "options", [{}, {"momentum": 0.9, "weight_decay": 0.01}, {"momentum": 0.5, "nesterov": True}], ids=str
)
@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
def test_sgd_equals_the_reference_and_is_close_to_pytorchs(options, layout):
    ours, theirs = (nn.Parameter(uniform(2, 3, 4, 5).contiguous(memory_format=layout)) for _ in range(2))
    optimizers = sb.SGD([ours], 0.1, **options), torch.optim.SGD([theirs], 0.1, **options)
    plain, velocity = uniform(2, 3, 4, 5), torch.zeros(2, 3, 4, 5) if options else None
    for step in range(1, 4):
        ours.grad, theirs.grad = uniform(2, 3, 4, 5, seed=step), uniform(2, 3, 4, 5, seed=step)
        reference.sgd_step(plain, ours.grad, velocity, lr=0.1, **options)
        for optimizer in optimizers:
            optimizer.step()
    assert digest(ours.detach()) == digest(plain)
    torch.testing.assert_close(ours, theirs)


def test_sgd_goes_on_from_its_state_dict():
    first = nn.Parameter(uniform(7))
    first.grad = uniform(7, seed=1)
    optimizer = sb.SGD([first], 0.1, 0.9)
    optimizer.step()
    second = nn.Parameter(first.detach().clone())
    second.grad = first.grad
    resumed = sb.SGD([second])
    resumed.load_state_dict(copy.deepcopy(optimizer.state_dict()))
    optimizer.step()
    resumed.step()
    assert digest(first.detach()) == digest(second.detach())


def test_a_bad_setting_in_any_group_changes_no_parameter():
    first, second = nn.Parameter(torch.ones(1)), nn.Parameter(torch.ones(1))
    first.grad = second.grad = torch.ones(1)
    optimizer = sb.SGD([{"params": [first]}, {"params": [second]}], 0.1)
    optimizer.param_groups[1]["lr"] = float("nan")
    with pytest.raises(ValueError, match="learning_rate is nan"):
        optimizer.step()
    assert first.item() == 1


def test_initialize_draws_each_layer_from_its_own_stream():
    model = nn.Sequential(nn.Conv2d(4, 2, 3, groups=2), nn.BatchNorm2d(2), nn.Linear(12, 5))
    sb.initialize(model, seed=9, gain=1)
    for place, (layer, bound) in enumerate([(model[0], 6**-0.5), (model[2], 0.5)]):
        expected = reference.random_uniform(layer.weight.shape, -bound, bound, seed=9, stream=2**63 + place)
        assert digest(layer.weight.detach()) == digest(expected)
        assert not layer.bias.any()


def test_each_epoch_has_every_image_once_in_a_new_order():
    batches = sb.ShuffledBatches(23, 5, seed=4)
    for epoch in range(3):
        order = torch.cat([next(batches) for _ in range(batches.per_epoch)]).tolist()
        assert order == reference.random_permutation(23, seed=4, stream=epoch).tolist() != sorted(order)


def test_batches_go_on_from_their_state_dict():
    batches, resumed = (sb.ShuffledBatches(23, 5, seed=4) for _ in range(2))
    for _ in range(7):
        next(batches)
    resumed.load_state_dict(batches.state_dict())
    assert [next(resumed).tolist() for _ in range(6)] == [next(batches).tolist() for _ in range(6)]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: sb.cross_entropy(torch.ones(1, 2), torch.tensor([-100])), ValueError, r"labels\[0\] is -100"),
        (lambda: sb.cross_entropy(torch.ones(1, 2), torch.ones(1, 2)), TypeError, "must be int64"),
        (lambda: sb.cross_entropy(torch.ones(1, 2), torch.tensor([0]), reduction="sum"), ValueError, "reduction"),
        (lambda: sb.SGD([nn.Parameter(torch.ones(1))], -1), ValueError, "learning_rate is -1"),
        (lambda: sb.SGD([nn.Parameter(torch.ones(1))], nesterov=True), ValueError, "nesterov needs"),
        (lambda: sb.SGD([{"params": [torch.ones(1)], "dampening": 0.5}]), ValueError, "dampening is 0.5"),
        (lambda: samebits.sgd_step(torch.ones(2), torch.ones(3), lr=1), ValueError, "parameter has shape"),
        (lambda: samebits.random_uniform(1, seed=-1), ValueError, "seed is -1"),
        (lambda: samebits.random_uniform(1, seed=1.5), TypeError, "seed is 1.5"),
        (lambda: samebits.random_uniform(1, 2, 1, seed=0), ValueError, "low is 2 and high is 1"),
        (lambda: samebits.random_permutation(-1, seed=0), ValueError, "count is -1"),
        (lambda: sb.initialize(nn.Sequential(nn.Embedding(2, 2)), 0), ValueError, r"0 \(Embedding\)"),
        (lambda: sb.ShuffledBatches(0, 1, seed=0), ValueError, "count is 0"),
        (lambda: sb.ShuffledBatches(3, 1, seed=0).load_state_dict({"count": 4}), ValueError, "has count 4"),
        (lambda: sb.linear_schedule(7, 6, 1.0), ValueError, "step is 7; it must be at most 6"),
    ],
)
def test_bad_arguments_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call()
