"""Models of one node, for the tests of `samebits.onnx`."""

import numpy as np
from onnx import helper, numpy_helper

from samebits.onnx import InferenceSession


def one_node(op_type, inputs, opset=19, outputs=1, fed=1, **attributes):
    """The model's bytes and its feeds. Inputs after the first `fed` are weights, and None leaves one out."""
    arrays = {f"in{place}": np.asarray(value) for place, value in enumerate(inputs) if value is not None}
    feeds = dict(list(arrays.items())[:fed])
    names = [f"out{place}" for place in range(outputs)]
    operands = ["" if value is None else f"in{place}" for place, value in enumerate(inputs)]
    graph = helper.make_graph(
        [helper.make_node(op_type, operands, names, **attributes)],
        "g",
        [helper.make_tensor_value_info(n, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape) for n, x in feeds.items()],
        [helper.make_empty_tensor_value_info(name) for name in names],
        [numpy_helper.from_array(x, name) for name, x in arrays.items() if name not in feeds],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=10)
    return model.SerializeToString(), feeds


def run_node(op_type, *inputs, **arguments):
    """The first output, which must be the same whether the inputs are fed or are weights."""
    results = []
    for fed in {0, 1, len(inputs)}:
        model, feeds = one_node(op_type, inputs, fed=fed, **arguments)
        results.append(InferenceSession(model).run(None, feeds)[0])
    assert len({(each.dtype, each.shape, each.tobytes()) for each in results}) == 1
    return results[0]
