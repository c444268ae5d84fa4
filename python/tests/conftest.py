import os

import hypothesis
import pytest
import torch

# As in the C++ properties, a run can be repeated unless it is a soak.
SOAK = int(os.environ.get("SAMEBITS_SOAK", "1"))
hypothesis.settings.register_profile(
    "samebits",
    max_examples=40 * SOAK,
    derandomize=SOAK == 1,
    deadline=None,
    database=None,
    suppress_health_check=[hypothesis.HealthCheck.too_slow],
)
hypothesis.settings.load_profile("samebits")


@pytest.fixture(autouse=True)
def seeded_pytorch():
    if SOAK == 1:
        torch.manual_seed(0)
