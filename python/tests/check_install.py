"""What tools/test-wheel runs in each clean environment."""

import importlib.metadata
import sys
from pathlib import Path

import numpy as np
import onnx.parser

import samebits
from samebits.onnx import InferenceSession

package = Path(samebits.__file__).parent
assert package.is_relative_to(sys.prefix), package
installed = {distribution.name for distribution in importlib.metadata.distributions()}
assert "torch" not in installed, installed
required = {line.partition(">")[0] for line in importlib.metadata.requires("samebits") if "extra" not in line}
assert required == {"numpy", "onnx"}, required
assert samebits.__version__ == importlib.metadata.version("samebits")
for name in ("py.typed", "_native/__init__.pyi", "torch/__init__.py"):
    assert (package / name).is_file(), name

rng = np.random.default_rng(0)
x, w = rng.random((4, 8, 32, 32), np.float32), rng.random((16, 8, 3, 3), np.float32)
assert samebits.digest(samebits.conv2d(x, w, threads=2)) == samebits.digest(samebits.reference.conv2d(x, w))
model = onnx.parser.parse_model('<ir_version: 8, opset_import: ["": 17]> g (float[] x) => (float[] y) { y = Exp(x) }')
(y,) = InferenceSession(model.SerializeToString()).run(None, {"x": x})
assert samebits.digest(y) == samebits.digest(samebits.exp(x))

# The extension is the only binary, and what is compiled into it comes with its notice.
files = importlib.metadata.files("samebits")
assert [file.name.partition(".")[0] for file in files if ".so" in file.suffixes] == ["_native"], files
notices = {file.parent.name: file.read_text() for file in files if "licenses" in file.parts}
assert "Redistribution and use" in notices["nanobind"], notices
assert "Permission is hereby granted" in notices["robin-map"], notices
if sys.platform == "linux":
    assert "libtbb" not in Path("/proc/self/maps").read_text()
