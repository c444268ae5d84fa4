"""An ordinary training script in the mode: its gradients, losses, random numbers and optimisers."""

import copy
import fractions
import io
import math
from unittest import mock

import pytest
import torch
from models import BUILDERS
from torch import nn
from torch.nn import functional as F
from training_runs import PLAIN_CPU, run

import samebits
import samebits.torch as sb
from samebits import digest, reference
from samebits.torch._holes import leaves


def gradients(function, inputs, dtype):
    inputs = [each.to(dtype).requires_grad_() for each in map(torch.clone, inputs)]
    result = function(*inputs)
    slopes = torch.from_numpy(samebits.random_uniform(result.shape, -1, 1, seed=1)).to(dtype)
    return [result, *torch.autograd.grad(result, inputs, slopes)]


LABELS, IMAGES, VOLUMES, ROWS = torch.tensor([0, 3, 1, 1, 2]), (2, 4, 7, 6), (2, 2, 5, 4, 6), (5, 4)
ACTIVATIONS = """celu elu gelu glu hardshrink hardsigmoid hardswish hardtanh leaky_relu logsigmoid mish relu relu6 selu
    sigmoid silu softplus softshrink tanh""".split()  # noqa: SIM905


def weights(x):
    return torch.tensor([0.5, 2, 1, 3], dtype=x.dtype)


CASES = [
    *((getattr(F, name), ROWS) for name in ACTIVATIONS),
    (lambda x: F.gelu(x, approximate="tanh"), ROWS),
    (lambda x: x.softmax(0) * x.log_softmax(1), ROWS),
    (F.prelu, IMAGES, 4),
    (lambda x, y: x * y + y, IMAGES, (4, 1, 6)),
    (lambda x, w, b: F.layer_norm(x, [7, 6], w, b), IMAGES, (7, 6), (7, 6)),
    (lambda x, w, b: F.group_norm(x, 2, w, b), IMAGES, 4, 4),
    (lambda x, w, b: F.batch_norm(x, None, None, w, b, True), IMAGES, 4, 4),
    (lambda x: F.instance_norm(x, weights(x), weights(x)), IMAGES),
    (lambda x, w, b: F.conv1d(x, w, b, 2, 1, groups=2), (2, 4, 9), (6, 2, 3), 6),
    (lambda x, w, b: F.conv3d(x, w, b, (2, 1, 2), 1, (1, 2, 1)), VOLUMES, (3, 2, 2, 2, 3), 3),
    (lambda x, w, b: F.conv_transpose2d(x, w, b, (2, 1), 1, 1, 2, 2), IMAGES, (4, 3, 3, 2), 6),
    (lambda x, w: F.conv_transpose3d(x, w, stride=2), VOLUMES, (2, 3, 2, 3, 2)),
    (lambda x: F.max_pool3d(x, 3, 1) + F.adaptive_max_pool3d(x, (3, 2, 4)), VOLUMES),
    (lambda x: F.avg_pool3d(x, 3, 2, 1, True, False), VOLUMES),
    (lambda x: F.adaptive_avg_pool3d(x, (3, 5, 4)), VOLUMES),
    *((lambda x, mode=mode: F.interpolate(x, None, 1.7, mode), IMAGES) for mode in ("nearest", "bilinear", "bicubic")),
    (lambda x: F.interpolate(x, (9, 4), mode="bicubic", antialias=True), (1, 2, 70, 50)),
    (lambda x: F.interpolate(x, 131, mode="linear", align_corners=True), (1, 2, 50)),
    (lambda x: F.pad(F.pad(x, (2, 1, 0, 3), "reflect"), (1, 1, 2, 0), "replicate"), IMAGES),
    (lambda x: F.unfold(x, 3, 1, 1, 2).unfold(1, 3, 2), IMAGES),
    (
        lambda table: F.embedding(LABELS, table, scale_grad_by_freq=True) + table[LABELS] + table.take(LABELS)[:, None],
        ROWS,
    ),
    (
        lambda q, k, v: F.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True),
        IMAGES,
        *[(2, 2, 7, 6)] * 2,
    ),
    (F.scaled_dot_product_attention, IMAGES, IMAGES, IMAGES, (4, 7, 7)),
    (lambda x: F.cross_entropy(x, LABELS, weights(x), ignore_index=1, label_smoothing=0.2), ROWS),
    (lambda x, y: F.cross_entropy(x, y.softmax(1), weights(x), label_smoothing=0.1), IMAGES, IMAGES),
    (lambda x: F.nll_loss(x, LABELS, reduction="sum"), ROWS),
    (lambda x, y: F.binary_cross_entropy(x.sigmoid(), y.sigmoid(), weights(x)), ROWS, ROWS),
    (lambda x, y: F.binary_cross_entropy_with_logits(x, y.sigmoid(), pos_weight=weights(x)), ROWS, ROWS),
    *((loss, ROWS, ROWS) for loss in (F.mse_loss, F.l1_loss, F.smooth_l1_loss, F.huber_loss)),
    (lambda x: F.soft_margin_loss(x, x.detach().sign().flip(0)), ROWS),
]


@pytest.mark.parametrize("case", CASES)
def test_a_gradient_is_close_to_float64s_and_the_same_on_any_threads(case):
    function, inputs = case[0], [torch.randn(shape) * 2 for shape in case[1:]]
    threads, found = torch.get_num_threads(), []
    for count in (3, threads):
        torch.set_num_threads(count)
        found.append(sb.mode()(gradients)(function, inputs, torch.float32))
    assert [digest(each) for each in found[0]] == [digest(each) for each in found[1]]
    for ours, true in zip(found[0], gradients(function, inputs, torch.float64), strict=True):
        torch.testing.assert_close(ours.double(), true, rtol=1e-4, atol=1e-5 * true.abs().max().item())


@pytest.mark.parametrize(
    "name", ["mobilenet_v3_small", "lraspp", "swin", "unet3d", "LSTM", "encoder", "llama", "whisper"]
)
def test_a_well_known_model_trains_without_a_hole(name):
    with sb.mode():
        model, draw = BUILDERS[name]()
        before = copy.deepcopy(model.train())
        next(leaves(model(**draw(3)))).square().mean().backward()
        torch.optim.AdamW(model.parameters()).step()
    assert not torch.equal(next(model.parameters()), next(before.parameters()))
    assert all(each.isfinite().all() for each in model.parameters())


@sb.mode()
def test_batch_norm_normalises_by_one_variance_and_stores_the_other():
    norm = sb.BatchNorm2d(1)
    assert norm(torch.tensor([1.0, 5.0]).view(2, 1, 1, 1)).flatten().tolist() == pytest.approx(
        [-0.99999875, 0.99999875], rel=1e-7
    )
    assert [norm.running_mean.item(), norm.running_var.item()] == pytest.approx([0.3, 1.7], rel=2e-7)


def test_batch_statistics_are_the_grouped_ones():
    x = torch.randn(5, 3, 11, 13)
    mean, variance = reference.mean(x, (0, 2, 3), True), reference.var(x, (0, 2, 3), correction=0, keepdim=True)
    with sb.mode():
        assert digest(F.batch_norm(x, None, None, training=True)) == digest(
            (x - mean) * reference.rsqrt(variance + 1e-5)
        )


@sb.mode()
def test_small_cases_with_known_answers():
    weight = nn.Parameter(torch.zeros(1))
    weight.grad = torch.tensor([1e-8])
    torch.optim.Adam([weight], lr=1).step()
    assert weight.item() == pytest.approx(-0.5, rel=1e-6)
    assert [each.tolist() for each in gradients(lambda x: F.dropout(x, 1), [torch.ones(2)], torch.float32)] == [
        [0, 0]
    ] * 2
    table = nn.Embedding(3, 1, padding_idx=0)
    table(torch.tensor([0, 2, 2, 1])).sum().backward()
    assert table.weight.grad.flatten().tolist() == [0, 1, 2]
    x = torch.tensor([-0.0, 0.0, 1e-45, math.nan], requires_grad=True)
    x.relu().sum().backward()
    assert x.grad.tolist() == [0, 0, 1, 1]
    for approximate in ("none", "tanh"):
        x = torch.tensor([12, -20, 1e20], requires_grad=True)
        F.gelu(x, approximate=approximate).sum().backward()
        assert x.grad.tolist() == [1, 0, 1]


@pytest.mark.parametrize(
    "drop",
    [
        *(kind(0.25) for kind in (nn.Dropout, nn.Dropout2d, nn.AlphaDropout, nn.FeatureAlphaDropout)),
        lambda x: F.dropout(x * 1, 0.25, inplace=True),
        lambda x: torch.native_dropout(x, 0.25, True)[0],
        lambda x: F.scaled_dot_product_attention(x[..., :1, :], x[..., :1, :], x[..., :1, :], dropout_p=0.25),
    ],
)
def test_dropout_follows_the_seed_and_its_gradient_follows_the_mask(drop):
    def dropped(seed):
        torch.manual_seed(seed)
        x = torch.ones(40, 50, 2, 2, requires_grad=True)
        with sb.mode():
            (y := drop(x)).sum().backward()
        return y.detach()[:, :, 0], x.grad[:, :, 0]

    y, slopes = dropped(1)
    assert digest(y) == digest(dropped(1)[0]) != digest(dropped(2)[0])
    assert torch.equal(y == y.min(), slopes == 0)
    assert (slopes == 0).float().mean() == pytest.approx(0.25, abs=0.03)


@pytest.mark.parametrize(
    "draw",
    [
        lambda x: x.geometric_(0.2),
        lambda x: x.log_normal_(0, 0.5),
        lambda x: x.cauchy_(1, 2),
        lambda x: nn.init.trunc_normal_(x),
        lambda x: torch.tensor(list(torch.utils.data.WeightedRandomSampler([1, 5, 1, 3], len(x)))).float(),
    ],
)
def test_random_numbers_have_pytorchs_distribution(draw):
    ours, theirs = sb.mode()(draw)(torch.empty(40_000)), draw(torch.empty(40_000))
    for edge in theirs.quantile(torch.tensor([0.1, 0.3, 0.5, 0.7, 0.9])):
        assert (ours <= edge).float().mean() == pytest.approx((theirs <= edge).float().mean(), abs=0.015)


def test_attention_with_dropout_has_the_gradient_of_its_steps():
    def spelt_out(query, key, value):
        return F.dropout((query @ key.mT / math.sqrt(6)).softmax(-1), 0.3) @ value

    inputs, found = [torch.randn(IMAGES) for _ in range(3)], []
    for function in (spelt_out, lambda *each: F.scaled_dot_product_attention(*each, dropout_p=0.3)):
        torch.manual_seed(1)
        found.append(sb.mode()(gradients)(function, inputs, torch.float32))
    torch.testing.assert_close(*found)


def trained(kind, context, **options):
    weights = [nn.Parameter(torch.from_numpy(samebits.random_uniform(size, seed=1))) for size in ((3, 70), 5)]
    with context:
        optimizer = getattr(torch.optim, kind)(weights, lr=0.01, weight_decay=0.1, **options)
        for _ in range(4):
            optimizer.zero_grad()
            sum(each.sin().sum() for each in weights).backward()
            nn.utils.clip_grad_norm_(weights, 3, foreach=options["foreach"])
            nn.utils.clip_grad_value_(weights, 0.2, foreach=options["foreach"])
            optimizer.step()
    torch.save(optimizer.state_dict(), stored := io.BytesIO())
    torch.load(io.BytesIO(stored.getvalue()), weights_only=True)
    return torch.cat([each.detach().flatten() for each in weights])


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("SGD", {"momentum": 0.9, "nesterov": True}),
        ("Adam", {"amsgrad": True, "maximize": True}),
        ("AdamW", {"betas": (0.3, 0.9)}),
        ("RMSprop", {"momentum": 0.5, "centered": True}),
    ],
)
def test_an_optimiser_has_the_same_bits_in_both_forms(kind, options):
    ours = trained(kind, sb.mode(), foreach=False, **options)
    assert digest(ours) == digest(trained(kind, sb.mode(), foreach=True, **options))
    torch.testing.assert_close(ours, trained(kind, torch.enable_grad(), foreach=False, **options))


@pytest.mark.parametrize("weight", [0.1, 0.4995, 0.9])
def test_an_update_in_one_pass_rounds_each_step(weight):
    x, y, z = torch.randn(3, 5, 67)
    expected = [x + y * weight, x + y * weight * z[0], x + y * weight / z, x + (y - x) * weight]
    if weight >= 0.5:
        expected[3] = y - (y - x) * (1 - torch.tensor(weight))
    with sb.mode():
        found = [x.clone().add_(y, alpha=weight), x.clone().addcmul_(y, z[0], value=weight)]
        found += [x.addcdiv(y, z, value=weight), x.clone().lerp_(y, weight)]
    assert [digest(each) for each in found] == [digest(each) for each in expected]


@pytest.mark.parametrize("kind", [torch.optim.AdamW, sb.SGD])
def test_weights_that_are_not_aligned_train_alike(kind):
    weights = [nn.Parameter(torch.frombuffer(bytearray(41), dtype=torch.float32, offset=at, count=10)) for at in (0, 1)]
    for each in weights:
        each.grad = torch.arange(10.0)
    sb.mode()(kind(weights).step)()
    assert digest(weights[0]) == digest(weights[1]) != digest(torch.zeros(10))


def test_bias_correction_and_schedules_do_not_call_the_c_library():
    class Spy(torch.optim.Adam):
        def step(self):
            beta = self.param_groups[0]["betas"][1]
            self.seen = type(beta), beta**1000.0

    optimizer = Spy([nn.Parameter(torch.ones(1))], lr=1)
    with sb.mode(), mock.patch("math.cos", side_effect=AssertionError):
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 4)
        optimizer.step()
        schedule.step()
    assert optimizer.seen[0] is not float
    assert optimizer.seen[1] == float(fractions.Fraction(0.999) ** 1000)
    assert type(optimizer.param_groups[0]["betas"][1]) is float
    assert schedule.get_last_lr() == [(1 + math.sqrt(0.5)) / 2]


SCRIPT = """
import hashlib, math, torch
from torch import nn

torch.manual_seed(0)
model = nn.Sequential(
    nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.SiLU(), nn.Dropout2d(0.1), nn.MaxPool2d(2), nn.Flatten(2),
    nn.TransformerEncoderLayer(16, 2, 32, activation="gelu", batch_first=True), nn.Flatten(), nn.Linear(128, 5),
)
nn.init.kaiming_normal_(model[-1].weight)
optimizer = torch.optim.AdamW(model.parameters(), 0.01)
schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: math.cos(step / 20))
data = torch.utils.data.TensorDataset(torch.randn(96, 3, 10, 10), torch.randint(5, (96,)))
for images, labels in torch.utils.data.DataLoader(data, 16, shuffle=True):
    optimizer.zero_grad()
    nn.functional.cross_entropy(model(images), labels, label_smoothing=0.1).backward()
    nn.utils.clip_grad_norm_(model.parameters(), 1)
    optimizer.step()
    schedule.step()
stored = [*model.state_dict().values(), torch.multinomial(model(images).softmax(1), 1)]
print(hashlib.sha256(b"".join(each.numpy().tobytes() for each in stored)).hexdigest())
"""


def test_an_unchanged_script_ends_on_its_pinned_digest(tmp_path):
    (script := tmp_path / "train.py").write_text(SCRIPT)
    for settings in ({"OMP_NUM_THREADS": "1"}, {"OMP_NUM_THREADS": "3", **PLAIN_CPU}):
        assert run(script=script, in_mode=True, **settings) == [
            "e5cc089c504246ccf70410d6bb1cd99520108a334d57a6e4aa7b3df64e38313e"
        ]
