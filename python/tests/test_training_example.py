"""The short form of training_matrix.py, and the example's checkpoints."""

import re
from unittest import mock

import pytest
import torch
from stored_runs import load_example
from training_runs import DIGEST, GPT2, PLAIN_CPU, resume, run, stop_after_a_checkpoint


@pytest.fixture(scope="module")
def example():
    return load_example()


def test_it_learns_and_gives_the_manuals_digest(example, capsys, tmp_path):
    with mock.patch("sys.argv", ["train_digits.py", "--checkpoint", str(tmp_path / "digits.pt")]):
        example.main()
        *progress, accuracy, digest = capsys.readouterr().out.splitlines()
        example.main()
    assert len(progress) == example.EPOCHS
    assert float(re.search(r"([\d.]+)%", accuracy)[1]) >= 97
    assert digest == DIGEST
    assert capsys.readouterr().out.splitlines()[1:] == [accuracy, digest]
    assert [path.name for path in tmp_path.iterdir()] == ["digits.pt"]


def test_killed_on_the_plainest_kernels_it_resumes_on_three_processes_to_the_same_digest(tmp_path):
    stop_after_a_checkpoint(tmp_path / "digits.pt", "--micro-batch", 5, OMP_NUM_THREADS="3", **PLAIN_CPU)
    assert resume(tmp_path / "digits.pt", processes=3) == DIGEST


def test_a_small_gpt2_that_is_killed_on_the_plainest_kernels_resumes_on_two_processes_to_the_same_digest(tmp_path):
    small = ("--small", "--steps", 12)
    stop_after_a_checkpoint(tmp_path / "gpt2.pt", *small, "--micro-batch", 1, **GPT2, **PLAIN_CPU)
    assert resume(tmp_path / "gpt2.pt", *small, processes=2, **GPT2) == run(*small, **GPT2)[-1]


def test_a_checkpoint_with_any_page_zeroed_is_refused(example, tmp_path):
    path, run = tmp_path / "digits.pt", example.Run(100, epochs=1)
    run.save(path)
    whole = path.read_bytes()
    for start in range(0, len(whole) - 4096, 2048):
        path.write_bytes(whole[:start] + bytes(4096) + whole[start + 4096 :])
        with pytest.raises(SystemExit, match="it is damaged"):
            run.load(path)


def test_a_failed_write_leaves_the_last_checkpoint_whole(example, tmp_path):
    path, run = tmp_path / "digits.pt", example.Run(100, epochs=1)
    run.save(path)
    before = path.read_bytes()
    run.step = 1
    with mock.patch("os.fsync", side_effect=OSError("disk full")), pytest.raises(SystemExit, match="disk full"):
        run.save(path)
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


def test_another_file_is_not_taken_for_this_runs_checkpoint(example, tmp_path):
    path, run = tmp_path / "digits.pt", example.Run(100, epochs=1)
    example.Run(100, epochs=2).save(path)
    with pytest.raises(SystemExit, match="a schedule of 2"):
        run.load(path)
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(SystemExit, match="cannot be read"):
        run.load(path)
    torch.save({"format": "samebits train_digits 2"}, path)
    with pytest.raises(SystemExit, match="has the format"):
        run.load(path)
