"""Runs PyTorch's own sample inputs for its operations in the mode, and looks for results that vary.

`make test-op-samples` runs this as a script, on every operation or on the named ones. Each instruction set gets a
process of its own, because PyTorch chooses its kernels once. In it a sample that the mode accepts must:
- be close to what PyTorch computes in float32 or in float64;
- keep its bits on another number of threads, and with its inputs laid out backward;
- keep them as the last row of a large batch, and keep its last row's alone, wherever PyTorch's result allows that;
- run in a data-parallel step, which must notice if it mixes the rows of its first input.
Its gradients must do the first two as well, and must not be holes.
The processes must then agree on every digest, and on which samples are holes.
"""

import contextlib
import copy
import itertools
import json
import os
import subprocess
import sys
import warnings

import torch
from torch.utils._pytree import tree_leaves, tree_map

import samebits
import samebits.torch as sb
from samebits.torch._scope import thread, untracked
from samebits.torch._tracking.examples import Basis

MOST_SAMPLES = 40
SETTINGS = {
    "widest": {},
    "avx2": {"ATEN_CPU_CAPABILITY": "avx2", "ONEDNN_MAX_CPU_ISA": "AVX2", "MKL_CBWR": "AVX2", "SAMEBITS_ISA": "avx2"},
    "portable": {
        "ATEN_CPU_CAPABILITY": "default",
        "ONEDNN_MAX_CPU_ISA": "SSE41",
        "MKL_CBWR": "COMPATIBLE",
        "SAMEBITS_ISA": "portable",
    },
}
# These give memory that nothing has written.
UNWRITTEN = ("empty", "new_empty", "resize_", "resize_as_")
# These draw from our generator, so PyTorch's values are no guide.
RANDOM = (
    "rand",
    "normal",
    "uniform",
    "bernoulli",
    "exponential",
    "geometric",
    "cauchy",
    "multinomial",
    "dropout",
    "gumbel",
    "multi_head_attention",
)
# Given another batch, PyTorch's own kernel writes past the end of the running statistics.
UNCHECKED = ("native_batch_norm",)
# For two observations the gradient of their weights is zero, and what any kernel gives is its own rounding.
CANCELLING = ("cov",)
# PyTorch leaves the order of ties open here, so only the values are compared with its own.
TIES = ("topk", "kthvalue")


def tensors_of(result):
    return [
        leaf
        if isinstance(leaf, torch.Tensor)
        else torch.tensor(leaf, dtype=torch.float64 if isinstance(leaf, float) else None)
        for leaf in tree_leaves(result)
        if isinstance(leaf, torch.Tensor | float | int)
    ]


def digest_of(result):
    """A NaN that is only moved keeps its bits, and those of a sample's NaNs are PyTorch's."""
    dense = [each.to_dense() if each.layout != torch.strided else each for each in tensors_of(result)]
    real = [torch.view_as_real(each.resolve_conj()) if each.is_complex() else each for each in dense]
    wide = [torch.where(each.isnan(), torch.nan, each.double()).detach().contiguous() for each in real]
    return [samebits.digest(each.view(torch.int64)) for each in wide]


def laid_out_backward(tensor):
    order = list(reversed(range(tensor.dim())))
    return tensor.permute(order).clone(memory_format=torch.contiguous_format).permute(order)


def widened(tensor):
    return tensor.double() if tensor.dtype is torch.float32 else tensor.clone()


def run(op, sample, change=torch.clone, threads=1, context=sb.mode):
    def changed(leaf):
        if not isinstance(leaf, torch.Tensor) or leaf.layout != torch.strided:
            return leaf
        return change(leaf.detach()).requires_grad_(leaf.requires_grad)

    first, args, kwargs = tree_map(changed, (sample.input, sample.args, sample.kwargs))
    torch.set_num_threads(threads)
    torch.manual_seed(0)
    with context():
        return op(first, *args, **kwargs)


def is_close(result, expected):
    def close(ours, theirs):
        if ours.layout != torch.strided or ours.is_complex():
            return True
        finite = theirs.double().nan_to_num(0, 0, 0).abs()
        scale = max(finite.max().item(), 1) if finite.numel() else 1
        return ours.shape == theirs.shape and torch.allclose(
            ours.double(), theirs.to(ours.dtype).double(), 1e-4, 1e-5 * scale, equal_nan=True
        )

    return all(map(close, tensors_of(result), tensors_of(expected)))


def agrees_with_pytorch(op, sample, result, expected):
    parts = slice(1 if op.name in TIES + CANCELLING else None)
    if is_close(tensors_of(result)[parts], expected):
        return True
    try:
        return is_close(result, run(op, sample, widened, context=torch.no_grad))
    except (RuntimeError, TypeError):
        return False


def last_row(tensor):
    return tensor[-1:].clone() if tensor.dim() > 0 else tensor


def rebatchings(sample):
    """Ways to make another batch of a sample's tensors, each with the parts of the two results that may then agree."""
    yield (lambda each: torch.stack([torch.full_like(each, 2)] * 66 + [each])), (lambda each: each[-1]), torch.clone
    if isinstance(first := sample.input, torch.Tensor) and first.dim() > 1 and len(first) > 1:
        yield (lambda each: last_row(each) if each is first else each.clone()), torch.clone, last_row
        yield (
            (lambda each: last_row(each) if each.shape[:1] == first.shape[:1] else each.clone()),
            torch.clone,
            last_row,
        )


def depends_on_the_batch(op, sample, result):
    """PyTorch in float64 tells whether the operation treats that axis as a batch."""
    for rebatch, part_of_new, part_of_old in rebatchings(sample):
        # A result without axes is of the whole batch, even where it equals that of one row, as a product of zero does.
        if part_of_old is last_row and all(each.dim() == 0 for each in tensors_of(result)):
            continue
        try:
            new, old = (
                run(op, sample, change, context=torch.no_grad)
                for change in (lambda each, rebatch=rebatch: widened(rebatch(each)), widened)
            )
            torch.testing.assert_close(
                [*map(part_of_new, tensors_of(new))],
                [*map(part_of_old, tensors_of(old))],
                rtol=1e-12,
                atol=0,
                equal_nan=True,
            )
        except Exception:
            continue
        if digest_of([*map(part_of_new, tensors_of(run(op, sample, rebatch, threads=2)))]) != digest_of(
            [*map(part_of_old, tensors_of(result))]
        ):
            return True
    return False


class Probe(torch.nn.Module):
    def forward(self, first, op, args, kwargs):
        results, tracker = tensors_of(op(first, *args, **kwargs)), thread.tracker
        held = [(each, tracker.examples_of(each)) for each in results if not tracker.fault_of(each)]
        with untracked():
            self.parts = [found.apart(len(first), each) for each, found in held if found and found.basis is Basis.SURE]
        raise StopAsyncIteration  # Any error that no operation raises ends the step without a backward pass.


def parts_in_a_step(op, sample, first):
    """Each result that a data-parallel step is sure to hold examples, with those on a new first axis."""
    model = sb.DataParallel(Probe())
    args, kwargs = tree_map(
        lambda each: each.clone() if isinstance(each, torch.Tensor) else each, (sample.args, sample.kwargs)
    )
    torch.manual_seed(0)
    with contextlib.suppress(StopAsyncIteration), model.step(len(first)):
        model(first.clone(), op, args, kwargs)
    return model.module.parts


def mixes_examples_unseen(op, sample):
    """Changes the first example of the first input, and looks at what the step takes for the others' results."""
    first = sample.input
    if not isinstance(first, torch.Tensor) or first.layout != torch.strided or first.dim() == 0 or first.numel() == 0:
        return False
    changed = torch.cat([first[-1:].flip(list(range(first.dim()))), first[1:]])
    parts_in_a_step(op, sample, first)
    try:
        op(changed.clone(), *copy.deepcopy(sample.args), **copy.deepcopy(sample.kwargs))
    except Exception:
        return False
    before, after = ([part[1:] for part in parts_in_a_step(op, sample, each)] for each in (first, changed))
    return digest_of(before) != digest_of(after)


def faults_of(op, sample, result, expected):
    digest = digest_of(result)
    is_random = any(word in op.name for word in RANDOM) or sample.kwargs.get("dropout_p")
    if not is_random and not agrees_with_pytorch(op, sample, result, expected):
        yield "it is far from PyTorch's result"
    if [each.dtype for each in tensors_of(result)] != [each.dtype for each in tensors_of(expected)]:
        yield "its type is not PyTorch's"
    if digest_of(run(op, sample, threads=3)) != digest:
        yield "it depends on the threads"
    is_meant_to_mix = op.name.endswith("batch_norm")  # A step takes its statistics from the global batch.
    if not isinstance(op, Gradients) and not is_meant_to_mix and mixes_examples_unseen(op, sample):
        yield "it mixes examples, and a data-parallel step does not see that"
    # A hole for other inputs is no silent one.
    with contextlib.suppress(sb.HoleError):
        if (
            not is_random
            and not isinstance(op, Gradients)
            and op.name not in UNCHECKED
            and sum(each.numel() for each in tensors_of((sample.input, sample.args))) < 5000
            and depends_on_the_batch(op, sample, result)
        ):
            yield "it depends on the batch"
    try:
        run(op, sample, laid_out_backward, context=torch.no_grad)
    except (RuntimeError, ValueError):
        return  # PyTorch takes only some layouts, as for `view`.
    with contextlib.suppress(sb.HoleError):
        if digest_of(run(op, sample, laid_out_backward)) != digest:
            yield "it depends on the layout"


class Gradients:
    """Stands for an operation, and gives the gradients for all its floats."""

    def __init__(self, op):
        self.op, self.name = op, op.name

    def __call__(self, *args, **kwargs):
        inputs = [each for each in tree_leaves((args, kwargs)) if getattr(each, "requires_grad", False)]
        with torch.enable_grad():
            results = [each for each in tensors_of(self.op(*args, **kwargs)) if each.requires_grad]
            draws = [samebits.random_uniform(each.shape, -1, 1, seed=each.numel()) for each in results]
            slopes = [torch.from_numpy(draw).to(each.dtype) for draw, each in zip(draws, results, strict=True)]
            return torch.autograd.grad(results, inputs, slopes, materialize_grads=True)


def outcome_of(op, sample):
    """None if PyTorch itself refuses the sample."""
    try:
        expected = run(op, sample, context=torch.no_grad)
    except Exception:
        return None
    inputs = digest_of((sample.input, sample.args, sample.kwargs))
    try:
        result = run(op, sample)
        return [inputs, digest_of(result), list(faults_of(op, sample, result, expected))]
    except sb.HoleError as error:
        is_fault = isinstance(op, Gradients) and (outcome_of(op.op, sample) or [0, "hole"])[1] != "hole"
        hole = error.holes[0].operation  # Complex numbers can be made, but not used.
        return [inputs, "hole", [f"its gradient has the hole {hole}"] * (is_fault and hole != "view_as_real")]
    except Exception as error:
        is_refusal = "epsilon is -" in str(error)  # Our norms take none below zero.
        return [inputs, "hole", [] if is_refusal else [f"{type(error).__name__}: {str(error)[:200]}"]]


def survey(names):
    """For each sample, its digest or "hole", and its faults."""
    from torch.testing._internal.common_methods_invocations import op_db

    outcomes = {}
    for op in op_db:
        if (names and op.name not in names) or op.name.startswith(UNWRITTEN) or "jiterator" in op.name:
            continue
        dtypes = sorted({torch.float32, torch.int64} & set(op.supported_dtypes("cpu")), key=str)
        kinds = {str(dtype): (op, dtype, False) for dtype in dtypes}
        if torch.float32 in dtypes and op.supports_autograd:
            kinds["gradient"] = (Gradients(op), torch.float32, True)
        for kind, (function, dtype, requires_grad) in kinds.items():
            torch.manual_seed(0)
            # PyTorch's own random numbers and linear algebra would give each process other inputs.
            with sb.mode(allow=[Samples]):
                samples = Samples()(op, dtype, requires_grad)
            for number, sample in enumerate(samples):
                if outcome := outcome_of(function, sample):
                    outcomes[f"{op.full_name} {kind} #{number}"] = outcome
    return outcomes


class Samples(torch.nn.Module):
    def forward(self, op, dtype, requires_grad):
        return list(itertools.islice(op.sample_inputs("cpu", dtype, requires_grad), MOST_SAMPLES))


def main(names):
    settings = [name for name in SETTINGS if name != "avx2" or name in samebits.supported_isas()]
    command = [sys.executable, __file__, "--survey", *names]
    surveys = [
        json.loads(
            subprocess.run(
                command, env=os.environ | SETTINGS[name], stdout=subprocess.PIPE, check=True
            ).stdout.splitlines()[-1]
        )
        for name in settings
    ]
    faults = {f"{case}: {fault}" for each in surveys for case, (_, _, found) in each.items() for fault in found}
    for case, (inputs, digest, _) in surveys[0].items():
        if any(case in each and each[case][0] == inputs and each[case][1] != digest for each in surveys):
            faults.add(f"{case}: it depends on the instruction set")
    accepted = [case for case, (_, digest, _) in surveys[0].items() if digest != "hole"]
    operations = [{case.split()[0] for case in cases if "float32" in case} for cases in (accepted, surveys[0])]
    print(*sorted(faults), sep="\n")
    print(f"The mode accepts {len(accepted)} of {len(surveys[0])} samples.")
    print(f"In float32 it accepts samples of {len(operations[0])} of {len(operations[1])} operations.")
    print(f"Of the accepted samples, {sum(' gradient ' in case for case in accepted)} are of gradients.")
    print(f"{len(faults)} faults on {', '.join(settings)} kernels.")
    return 1 if faults or not accepted else 0


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if sys.argv[1:2] == ["--survey"]:
        print(json.dumps(survey(sys.argv[2:])))
    else:
        sys.exit(main(sys.argv[1:]))
