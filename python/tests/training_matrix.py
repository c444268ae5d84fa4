"""Every way to run a training example gives one digest. It takes minutes, so only `make test-training` runs it."""

import pytest
from training_runs import DIGEST, EXAMPLE, GPT2, GPT2_DIGEST, PLAIN_CPU, resume, run, stop_after_a_checkpoint


@pytest.mark.parametrize("processes", [None, 1, 2, 3, 4])
def test_processes(processes):
    assert run(processes=processes)[-1] == DIGEST


@pytest.mark.parametrize(
    ("threads", "micro_batch", "processes"), [(1, 1, None), (2, 7, None), (5, 32, None), (2, 5, 2)]
)
def test_threads_and_micro_batches(threads, micro_batch, processes):
    counts = {"OMP_NUM_THREADS": str(threads), "SAMEBITS_THREADS": str(threads)}
    assert run("--micro-batch", micro_batch, processes=processes, **counts)[-1] == DIGEST


@pytest.mark.parametrize("processes", [None, 2])
def test_the_plainest_kernels(processes):
    assert run(processes=processes, **PLAIN_CPU)[-1] == DIGEST


def test_stopped_twice_and_resumed_with_other_process_counts(tmp_path):
    stop_after_a_checkpoint(tmp_path / "digits.pt", "--micro-batch", 1)
    stop_after_a_checkpoint(tmp_path / "digits.pt", "--micro-batch", 1, processes=2)
    assert resume(tmp_path / "digits.pt", processes=4) == DIGEST


def test_distributed_data_parallel_does_change():
    script = EXAMPLE.with_name("train_digits_ddp.py")
    digests = {f"{count} processes": run(script=script, processes=count)[-1] for count in (1, 2, 3, 4)}
    digests["2 processes, default instruction set"] = run(script=script, processes=2, **PLAIN_CPU)[-1]
    print(*(f"\nDistributedDataParallel, {case}: {digest}" for case, digest in digests.items()))
    assert len(set(digests.values())) > 1


GPT2_RUNS = {
    "1 process": {},
    "2 processes": {"processes": 2},
    "3 processes": {"processes": 3},
    "portable kernels": PLAIN_CPU,
}


@pytest.mark.parametrize("case", GPT2_RUNS)
def test_distilgpt2(case):
    assert run(**GPT2, **GPT2_RUNS[case])[-1] == GPT2_DIGEST


def test_distilgpt2_killed_and_resumed(tmp_path):
    stop_after_a_checkpoint(tmp_path / "gpt2.pt", "--micro-batch", 4, **GPT2)
    assert resume(tmp_path / "gpt2.pt", processes=2, **GPT2) == GPT2_DIGEST


def test_distilgpt2_does_change_in_plain_pytorch():
    digests = {case: run("--plain", script=GPT2["script"], **options)[-1] for case, options in GPT2_RUNS.items()}
    print(*(f"\nPlain PyTorch, {case}: {digest}" for case, digest in digests.items()))
    assert len(set(digests.values())) > 1
