"""What tools/test-wheel runs in each clean environment."""

import importlib.metadata
import sys
from pathlib import Path

import numpy as np

import samebits

package = Path(samebits.__file__).parent
assert package.is_relative_to(sys.prefix), package
installed = {distribution.name for distribution in importlib.metadata.distributions()}
assert installed - {"pip", "setuptools"} == {"numpy", "samebits"}, installed
assert samebits.__version__ == importlib.metadata.version("samebits")
for name in ("py.typed", "_native/__init__.pyi", "torch/__init__.py"):
    assert (package / name).is_file(), name

rng = np.random.default_rng(0)
x, w = rng.random((4, 8, 32, 32), np.float32), rng.random((16, 8, 3, 3), np.float32)
assert samebits.digest(samebits.conv2d(x, w, threads=2)) == samebits.digest(samebits.reference.conv2d(x, w))

if sys.platform == "linux":
    loaded = {Path(line.split()[-1]) for line in Path("/proc/self/maps").read_text().splitlines() if "libtbb" in line}
    assert package.resolve() in {library.parent for library in loaded}, loaded
    assert not any(library.name.startswith("libtbb.so") for library in loaded), loaded
    assert any("licenses/oneTBB" in str(file) for file in importlib.metadata.files("samebits"))
