"""ONNX's own tests of its operators, from the `onnx` package. Each is refused when it loads, or is right."""

import warnings

import numpy as np
import onnx
import onnx.backend.test.case.node
import pytest

from samebits import _native
from samebits.onnx import InferenceSession, UnsupportedError

LEAST_PASSED = 900
# These expect log(1 + 3e-8) to a thousandth of itself. In float32 that sum is 1, as it is in their own expanded forms,
# so they are held to half a unit in the last place of the sum, and do not count as passed.
BEYOND_FLOAT32 = "test_logsoftmax_small_log_probability"


@pytest.fixture(scope="module")
def cases():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return onnx.backend.test.case.node.collect_testcases(None)


def arrays(values):
    return [onnx.numpy_helper.to_array(v) if isinstance(v, onnx.TensorProto) else np.asarray(v) for v in values]


def check(case):
    session = InferenceSession(case.model.SerializeToString())
    for inputs, outputs in case.data_sets:
        feeds = dict(zip((each.name for each in case.model.graph.input), arrays(inputs), strict=True))
        planned = session.run(None, feeds)
        plain = session._runner.run(
            {name: np.require(x, None, "C") for name, x in feeds.items()}, None, _native.REFERENCE
        )
        for found, reference, expected in zip(planned, plain, arrays(outputs), strict=True):
            assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
            assert found.tobytes() == reference.tobytes()
            if found.dtype == np.float32:
                np.testing.assert_allclose(
                    found, expected, rtol=case.rtol, atol=2**-24 if case.name.startswith(BEYOND_FLOAT32) else case.atol
                )
            else:
                np.testing.assert_array_equal(found, expected)


def test_no_case_gives_a_wrong_answer(cases):
    passed, wrong = 0, {}
    for case in cases:
        try:
            check(case)
            passed += not case.name.startswith(BEYOND_FLOAT32)
        except UnsupportedError:
            continue
        except (AssertionError, ValueError) as error:
            wrong[case.name] = str(error)
    print(f"{passed} of {len(cases)} node tests pass")
    assert not wrong
    assert passed >= LEAST_PASSED
