import doctest
import re
from pathlib import Path

import numpy as np
import pytest
import torch

import samebits
import samebits.reference
import samebits.torch

NAMES = {"samebits": samebits, "np": np, "torch": torch, "nn": torch.nn}
PUBLIC = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in (samebits, samebits.torch)
    for name in module.__all__
    if callable(getattr(module, name))
}
ROOT = Path(__file__).parents[2]


def run_examples(name, text):
    return doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(text, dict(NAMES), name, None, 0))


@pytest.mark.parametrize("name", PUBLIC)
def test_each_public_name_is_documented_and_its_examples_hold(name):
    assert PUBLIC[name].__doc__
    result = run_examples(name, PUBLIC[name].__doc__)
    assert result.failed == 0
    if not PUBLIC[name].__module__.endswith(("._exchange", "._holes", "._native", "._parallel", "._training")):
        assert result.attempted > 0


def test_the_example_of_the_reference_holds():
    assert tuple(run_examples("reference", samebits.reference.__doc__)) == (0, 2)


@pytest.mark.parametrize(
    "page", ["README.md", "docs/python.md", "docs/pytorch.md", "docs/training.md", "docs/data-parallel.md"]
)
def test_the_python_in_the_manual_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert blocks
    names = {}
    for block in blocks:
        exec(block, names)
