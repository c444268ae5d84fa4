"""The mode: what it computes, what it passes on, what it refuses, and what it leaves behind."""

import math
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from cases import assert_same_bits
from torch import nn
from torch.nn import functional as F

import samebits
import samebits.torch as sb
from samebits import reference

GENERATOR = torch.Generator().manual_seed(0)
X, W = torch.randn(2, 4, 9, 300, generator=GENERATOR), torch.randn(5, 300, generator=GENERATOR)


def in_mode(function, **settings):
    return sb.mode(**settings)(function)()


def laid_out(x):
    return [x, x.contiguous(memory_format=torch.channels_last), x.mT.contiguous().mT]


@pytest.mark.parametrize("context", [torch.enable_grad, torch.no_grad, torch.inference_mode])
@pytest.mark.parametrize("fused", [False, True])
@pytest.mark.parametrize(
    ("pytorch", "plain"),
    [
        (lambda x: F.gelu(x), lambda fused: reference.gelu(X)),
        (lambda x: x.clone().sigmoid_(), lambda fused: reference.sigmoid(X)),
        (lambda x: torch.add(x, x, alpha=0.3), lambda fused: reference.add(X, reference.mul(X, 0.3))),
        (lambda x: x.sum((1, 3)), lambda fused: reference.sum(X, (1, 3), order="grouped")),
        (lambda x: x.mean(-1), lambda fused: reference.mean(X, -1)),
        (lambda x: x.std(), lambda fused: reference.sqrt(reference.var(X))),
        (lambda x: x.softmax(1), lambda fused: reference.softmax(X, 1)),
        (lambda x: F.layer_norm(x, [300], W[0], W[1]), lambda fused: reference.layer_norm(X, 300, W[0], W[1])),
        (lambda x: F.rms_norm(x, [300], W[0]), lambda fused: reference.rms_norm(X, 300, W[0])),
        (lambda x: F.instance_norm(x), lambda fused: reference.instance_norm(X)),
        (lambda x: F.adaptive_avg_pool2d(x, 1), lambda fused: reference.avg_pool2d(X, (9, 300))),
        (lambda x: x @ W.T + W[:, 0], lambda fused: reference.linear(X, W, W[:, 0], fused=fused)),
        (
            lambda x: torch.addmm(W[:, 0], x[0, 0], W.T),
            lambda fused: reference.linear(X[0, 0], W, W[:, 0], fused=fused),
        ),
        (lambda x: F.conv1d(x[0], X[1]), lambda fused: reference.conv1d(X[0], X[1], fused=fused)),
        (
            lambda x: F.scaled_dot_product_attention(x, x, x, scale=0.01, is_causal=True),
            lambda fused: reference.scaled_dot_product_attention(X, X, X, scale=0.01, is_causal=True, fused=fused),
        ),
    ],
)
def test_an_operation_has_the_references_bits_in_any_layout(pytorch, plain, fused, context):
    expected = plain(fused)
    for x in laid_out(X.clone().requires_grad_()):
        with context(), sb.mode(fused=fused):
            assert_same_bits(pytorch(x), expected)


@pytest.mark.parametrize(
    ("shape", "options"),
    [((1, 4, 35, 35), {"scale_factor": 2.01}), ((1, 4, 2, 2), {"size": (41, 100), "mode": "nearest-exact"})],
)
def test_nearest_resizing_picks_the_same_cells_in_any_layout(shape, options):
    cells = torch.arange(math.prod(shape)).view(shape).float()
    for x in laid_out(cells):
        assert_same_bits(in_mode(lambda x=x: F.interpolate(x, **options)), reference.interpolate(cells, **options))


@pytest.mark.parametrize("length", [1, 7, 16, 67])
def test_zeros_and_casts_do_not_depend_on_the_length(length):
    with sb.mode():
        zeros = torch.full([length], -0.0)
        for result in (zeros.relu(), zeros.clamp(0, 6), zeros.clamp_min(0), F.relu6(zeros), zeros.maximum(-zeros)):
            assert result.signbit().all()
        for dtype in (torch.float32, torch.float64):
            assert torch.full([length], 5e9, dtype=dtype).to(torch.uint32).tolist() == [5_000_000_000 % 2**32] * length
            assert torch.full([length], math.nan, dtype=dtype).int().tolist() == [0] * length
            assert (
                torch.empty(length, dtype=torch.int64).copy_(torch.tensor(1e30, dtype=dtype)).tolist()
                == [2**63 - 1] * length
            )


@pytest.mark.parametrize("dtype", [torch.float32, torch.int64, torch.float64])
@pytest.mark.parametrize(
    "write",
    [
        lambda x, index, values: x.__setitem__(index, values),
        lambda x, index, values: x.__setitem__(index.tolist(), values),
        lambda x, index, values: x.index_put_((index - 3,), values),
        lambda x, index, values: x.scatter_(0, index, values),
        lambda x, index, values: x.index_copy_(0, index, values),
    ],
)
def test_of_repeated_writes_the_last_wins(write, dtype):
    count = 100_000
    x, values = torch.zeros(3, dtype=dtype), torch.arange(count, dtype=dtype)
    in_mode(lambda: write(x, torch.arange(count) % 2, values))
    assert x.tolist() == [count - 2, count - 1, 0]


@pytest.mark.parametrize("dtype", [torch.float32, torch.int64, torch.float64])
def test_an_update_from_the_same_memory_reads_the_old_values(dtype):
    x = (X * 100).to(dtype)
    for y in laid_out(x.clone()):
        with sb.mode():
            y[..., 1:] += y[..., :-1]
        assert torch.equal(y[..., 1:], x[..., 1:] + x[..., :-1])


def test_as_strided_is_refused_where_the_layout_would_show():
    with sb.mode():
        assert torch.equal(X.as_strided((2, 2), (300, 1)), X[0, 0, :2, :2])
        for call in (lambda: X.mT.as_strided((4,), (1,)), lambda: X[0, 0, 0].as_strided((301,), (1,))):
            with pytest.raises(sb.HoleError, match="as_strided"):
                call()


def test_a_hole_raises_before_it_runs_unless_it_is_allowed():
    x = X.clone()
    with pytest.raises(sb.HoleError, match=r"lgamma at test_mode\.py:\d+\n.*allow=\['lgamma'\]"):
        in_mode(x.lgamma_)
    assert torch.equal(x, X)
    assert_same_bits(in_mode(X.lgamma, allow=[torch.lgamma]), X.lgamma())
    with pytest.raises(sb.HoleError, match=r"call \.float\(\)"):
        in_mode(lambda: F.linear(X.bfloat16(), W.bfloat16()))
    with pytest.raises(TypeError, match="fused is 1"):
        sb.mode(fused=1)


def test_an_operation_that_nobody_knows_is_a_hole():
    @torch.library.custom_op("samebits_tests::twice", mutates_args=())
    def twice(x: torch.Tensor) -> torch.Tensor:
        return x * 2

    with pytest.raises(sb.HoleError, match="twice"):
        in_mode(lambda: twice(X))


def test_the_backward_pass_is_in_the_mode_too():
    x, w = X[0, 0].clone().requires_grad_(), W.T.clone().requires_grad_()
    dy = torch.randn(9, 5)
    in_mode(lambda: (x @ w).backward(dy), fused=True)
    assert_same_bits(w.grad, reference.matmul(x.T, dy, fused=True))


def test_values_can_be_read_out():
    with sb.mode():
        total = X.sum()
        assert total.item() == float(total) == total.numpy() == reference.sum(X.numpy(), order="grouped")
        assert "tensor(" in repr(X)


def test_the_gradients_of_attention_are_pytorchs_and_stay_finite_under_a_mask():
    q, k, v, bias = (
        torch.randn(shape, requires_grad=True) for shape in ((2, 4, 5, 3), (2, 2, 6, 3), (1, 2, 6, 2), (5, 6))
    )
    dy = torch.randn(2, 4, 5, 2)

    def gradients():
        return torch.autograd.grad(F.scaled_dot_product_attention(q, k, v, bias, enable_gqa=True), (q, k, v, bias), dy)

    torch.testing.assert_close(in_mode(gradients), gradients())
    inputs = [
        torch.tensor(values).view(-1, 1).requires_grad_() for values in ([0.0, 0], [0, 0, math.nan], [2, 4, math.nan])
    ]
    with sb.mode():
        y = F.scaled_dot_product_attention(*inputs, torch.tensor([[True, True, False], [False, False, False]]))
        y.sum().backward()
    assert y.flatten().tolist() == [3, 0]
    assert all(each.grad.isfinite().all() for each in inputs)


@pytest.mark.parametrize("need_weights", [False, True])
@pytest.mark.parametrize(
    "masks", [(), ("key_padding_mask",), ("attn_mask",), ("key_padding_mask", "attn_mask")], ids=str
)
def test_the_fast_path_of_multi_head_attention_has_the_bits_of_the_slow_one(masks, need_weights):
    layer, x = nn.MultiheadAttention(300, 4, batch_first=True).eval(), X[0]
    given = {
        "key_padding_mask": torch.arange(9) > torch.tensor([[8], [3], [5], [1]]),
        "attn_mask": torch.ones(9, 9).triu(1).bool(),
    }
    options = {name: given[name] for name in masks} | {"need_weights": need_weights}
    slow = in_mode(lambda: layer(x, x, x, **options))
    with torch.no_grad():
        fast = in_mode(lambda: layer(x, x, x, **options))
    assert [each is None for each in fast] == [False, not need_weights]
    for actual, expected in zip(fast[: 1 + need_weights], slow, strict=False):
        assert_same_bits(actual, expected)


@pytest.mark.parametrize(
    ("draw", "mean", "deviation"),
    [
        (lambda n: torch.rand(n), 0.5, 12**-0.5),
        (lambda n: torch.normal(3.0, 2.0, [n]), 3, 2),
        (lambda n: torch.empty(n).exponential_(4), 0.25, 0.25),
        (lambda n: F.dropout(torch.ones(n), 0.2), 1, 0.5),
        (lambda n: torch.multinomial(torch.tensor([1.0, 0, 4]), n, True).float(), 1.6, 0.8),
        (lambda n: torch.multinomial(torch.tensor([1.0, 0, 4]).expand(n, 3), 1).float(), 1.6, 0.8),
    ],
)
def test_random_numbers_follow_the_seed_and_their_distribution(draw, mean, deviation):
    with sb.mode():
        state = torch.manual_seed(1).get_state()
        first, second = draw(100_000), draw(100_000)
        torch.set_rng_state(state)
        assert_same_bits(draw(100_000), first)
    assert not torch.equal(first, second)
    assert [each.item() for each in torch.std_mean(first)] == pytest.approx([deviation, mean], rel=0.02)


@pytest.mark.parametrize(
    ("kind", "options"),
    [(nn.LSTM, {"proj_size": 3}), (nn.LSTM, {"bias": False}), (nn.GRU, {}), (nn.RNN, {"nonlinearity": "relu"})],
)
@pytest.mark.filterwarnings("ignore:LSTM with projections")
def test_a_sequence_has_the_same_bits_alone_and_packed_with_longer_ones(kind, options):
    layer, sequences = kind(300, 7, 2, bidirectional=True, **options), [X[0, 0], X[0, 1, :4], X[0, 2, :1]]
    packed = nn.utils.rnn.pack_sequence(sequences)
    with sb.mode():
        outputs, state = layer(packed)
        for sequence, output in zip(sequences, nn.utils.rnn.unpack_sequence(outputs), strict=True):
            assert_same_bits(layer(sequence)[0], output)
    expected = layer(packed)
    torch.testing.assert_close((outputs.data, state), (expected[0].data, expected[1]))


def test_the_mode_belongs_to_its_thread_and_leaves_nothing_behind():
    model, expected, own = sb.convert(nn.Tanh()), samebits.digest(samebits.tanh(X)), samebits.digest(X.tanh())
    assert own != expected
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: samebits.digest(model(X)), range(200))) == {expected}
        with sb.mode():
            assert samebits.digest(pool.submit(X.tanh).result()) == own
    with pytest.raises(sb.HoleError):
        in_mode(X.atan)
    assert samebits.digest(X.tanh()) == own
    graphs = []
    torch.compile(lambda x: x.tanh(), backend=lambda graph, inputs: graphs.append(graph) or graph)(X)
    assert len(graphs) == 1


def test_compiled_code_is_refused_in_the_mode():
    compiled = torch.compile(lambda x: x.cos() * 2, backend="eager")
    compiled(X)
    with pytest.raises(RuntimeError, match="cannot be used in the mode"):
        in_mode(lambda: compiled(X))


def test_the_innermost_mode_decides():
    model = sb.convert(nn.Conv1d(9, 2, 30))
    with sb.mode(fused=True):
        assert_same_bits(model(X[0]), reference.conv1d(X[0], model.weight, model.bias))
        assert_same_bits(X @ W.T, reference.linear(X, W, fused=True))


def test_a_script_runs_in_the_mode(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import sys, torch\na = torch.tensor([1, 1 + 2**-12])\n"
        "print((a * torch.tensor([-1, 1]) @ a).item() * 2**24, *sys.argv[1:])"
    )
    command = [sys.executable, "-m", "samebits.torch", "--fused", script, "--own", "words"]
    assert subprocess.run(command, check=True, capture_output=True, text=True).stdout == "8193.0 --own words\n"
