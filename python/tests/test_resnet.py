import importlib.util
import re
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[1] / "examples" / "resnet18.py"
# The same on every machine, for these weights and this photograph.
LOGITS = "4f6db7d46431b66a1375ba579ac2c84b4a3c1d0d40f4b80d6ced0e55f88b1f95"


@pytest.mark.skipif(importlib.util.find_spec("timm") is None, reason="needs timm")
def test_resnet18_sees_a_cat_with_one_digest_under_every_setting():
    lines = subprocess.run([sys.executable, EXAMPLE], check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    assert lines[1].count("Egyptian cat") == 2
    assert any(re.match(r"portable +(DEFAULT|NO AVX) +2 +8", line) for line in lines)  # PyTorch 2.5 has the second name
    assert lines[-2].startswith("Digests in 12 runs: samebits 1,")
    assert lines[-1] == LOGITS
