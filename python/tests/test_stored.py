"""What a release stored opens here, whole, and goes on to the bits that the release reached."""

import json
import shutil
from pathlib import Path
from unittest import mock

import pytest
import torch
from stored_runs import IMAGES, load_example, make_trainer, train
from training_runs import DIGEST

import samebits.torch as sb

each_version = pytest.mark.parametrize(
    "stored", sorted(Path(__file__).with_name("stored").iterdir()), ids=lambda path: path.name
)


@each_version
def test_a_pickled_model_gives_its_stored_layer_digests_and_is_still_watched(stored):
    model = torch.load(stored / "model.pt", weights_only=False)
    assert sb.layer_digests(model, IMAGES) == json.loads((stored / "layer_digests.json").read_text())
    model.append(torch.nn.Softmax(1))
    assert model(IMAGES).shape == (12, 3)
    model.train()
    with pytest.raises(sb.HoleError):
        model(IMAGES)


@each_version
def test_training_goes_on_from_the_optimisers_and_the_batches_states(stored):
    model, states = torch.load(stored / "model.pt", weights_only=False), torch.load(stored / "states.pt")
    optimizer, batches = make_trainer(model)
    optimizer.load_state_dict(states["optimizer"])
    batches.load_state_dict(states["batches"])
    assert train(model, optimizer, batches, steps=4) == json.loads((stored / "trained.json").read_text())


@each_version
def test_the_digits_example_resumes_to_its_digest(stored, tmp_path, capsys):
    with mock.patch("sys.argv", ["train_digits.py", "--checkpoint", shutil.copy(stored / "digits.pt", tmp_path)]):
        load_example().main()
    lines = capsys.readouterr().out.splitlines()
    assert (lines[0], lines[-1]) == ("resumed at step 200 of 230", DIGEST)
