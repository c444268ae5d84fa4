"""Several ranks against one process. The ranks run once, in training_ranks.py, and these tests read what they saw."""

import json
import math
import subprocess
import sys

import pytest
import torch
import training_ranks
from training_models import by_autograd, train_mixer

import samebits


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    directory = tmp_path_factory.mktemp("ranks")
    subprocess.run([sys.executable, training_ranks.__file__, directory], check=True, timeout=300)
    ranks = [json.loads((directory / f"{rank}.json").read_text()) for rank in range(training_ranks.RANKS)]
    return {scenario: [rank[scenario] for rank in ranks] for scenario in ranks[0]}


def test_one_to_four_ranks_get_the_gradients_of_one_process(seen):
    expected = [by_autograd(count) for count in training_ranks.BATCHES]
    for rank, by_group in enumerate(seen["even_shares"]):
        assert by_group == [expected] * (rank + 1)


def test_shares_may_be_uneven_empty_and_in_any_order(seen):
    assert seen["uneven_shares"] == [[by_autograd(13)] * 12] * 4


def test_an_empty_batch_has_zero_loss_and_no_gradients(seen):
    for loss, *gradients in seen["empty_batch"]:
        assert loss == samebits.digest(torch.zeros(()))
        assert set(gradients) == {None}


def test_all_start_from_the_first_ranks_weights(seen):
    assert seen["other_first_weights"] == [by_autograd(13)] * 4


def test_a_transformer_with_dropout_and_batch_statistics_trains_alike_on_one_to_four_ranks(seen):
    assert seen["transformer"] == [[train_mixer()] * (rank + 1) for rank in range(4)]


def test_buffers_of_any_type_and_layout_are_copied(seen):
    assert seen["odd_buffers"] == [[[7, 7, 7], [[0, 1]] * 3]] * 4


def test_traffic_is_bounded_by_the_logarithm_of_a_share(seen):
    model_bytes = 4 * 64 * 48
    assert len(seen["traffic"][3]) == 9
    for counts in seen["traffic"]:
        for case, (exchanges, sent, received, gathered) in counts.items():
            ranks, batch = map(int, case.split())
            subtrees = 1 if case in ("2 4096", "4 4096") else 2 * math.log2(math.ceil(batch / ranks) + 1)
            assert exchanges == 1
            assert model_bytes <= min(sent, received) <= max(sent, received) <= subtrees * model_bytes * 1.01
            assert model_bytes <= gathered <= model_bytes * 1.02


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("batch", "disagree on the size of the batch: rank 1 has 13, and rank 2 has 14"),
        ("image shape", "rank 2 has stem.weight on images of shape [2, 12, 12]"),
        ("model shape", "rank 2 has trainable head.weight, torch.float32 of shape [5, 12]"),
        ("group", "rank 2 has stem.weight on images of shape [2, 8, 8] with group 5"),
        ("gap", "exactly one rank: rank 0 has [0, 3), rank 1 has [3, 6), rank 2 has [7, 9)"),
        ("overlap", "exactly one rank: rank 0 has [0, 3), rank 1 has [3, 6), rank 2 has [5, 9)"),
        ("weights", "disagree on the weights: rank 1 has head.weight with checksum"),
        ("batch statistics", "rank 1 has a step, and rank 2 has batch statistics"),
        ("stage", "rank 1 has a step, and rank 2 has a new wrapper"),
    ],
)
def test_every_rank_is_told_of_a_disagreement(seen, fault, message):
    for errors in seen["disagreements"]:
        assert errors[fault].startswith("DisagreementError")
        assert message in errors[fault]


@pytest.mark.parametrize(
    ("fault", "message"), [("bad label", "labels[0] is 102"), ("micro-batches", "batch statistics need all at once")]
)
def test_a_failure_on_one_rank_reaches_the_others(seen, fault, message):
    for rank, errors in enumerate(seen["disagreements"]):
        assert errors[fault].startswith("ValueError" if rank == 2 else "DisagreementError: rank 2 failed with")
        assert message in errors[fault]


def test_the_ranks_can_go_on_after_errors(seen):
    assert [errors["afterwards"] for errors in seen["disagreements"]] == [by_autograd(13)] * 4
