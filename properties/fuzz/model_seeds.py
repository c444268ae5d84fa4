"""Writes seeds for the model fuzzer: the small node tests of the `onnx` package, with all but one input as weights."""

import sys
import warnings
from pathlib import Path

import numpy as np
import onnx
from onnx.backend.test.case.node import collect_testcases

MOST_BYTES = 2048
TYPES = (np.float32, np.int32, np.int64, np.bool_)


def main(directory: Path) -> None:
    warnings.simplefilter("ignore")
    for case in collect_testcases(None):
        assert case.model is not None and case.data_sets is not None
        graph, inputs = case.model.graph, case.data_sets[0][0]
        if not all(isinstance(value, np.ndarray | np.generic) and value.dtype in TYPES for value in inputs):
            continue
        for declared, value in zip(graph.input[1:], inputs[1:], strict=True):
            graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(value), declared.name))
        del graph.input[1:]
        if case.model.ByteSize() <= MOST_BYTES:
            (directory / case.name).write_bytes(case.model.SerializeToString())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
