"""Runs ONNX models, with the same bits on every machine, through the interface of ONNX Runtime."""

import contextlib
import dataclasses
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import onnx
from google.protobuf.message import DecodeError

from samebits._native import models

__all__ = ["InferenceSession", "NodeArg", "UnsupportedError"]

_TYPES = {"float32": "tensor(float)", "int32": "tensor(int32)", "int64": "tensor(int64)", "bool": "tensor(bool)"}
_SPARSE, _NO_TENSOR = -2, -1
# Each kind of attribute that an operator may have, with its field. The runner numbers them in this order, from 1.
_FIELDS = {
    onnx.AttributeProto.INT: "i",
    onnx.AttributeProto.FLOAT: "f",
    onnx.AttributeProto.STRING: "s",
    onnx.AttributeProto.INTS: "ints",
    onnx.AttributeProto.FLOATS: "floats",
    onnx.AttributeProto.TENSOR: "t",
}


class UnsupportedError(NotImplementedError):
    """A valid model needs an operator, attribute, type or opset that samebits lacks. The message lists all of them."""


@dataclasses.dataclass(frozen=True)
class NodeArg:
    """An input or an output. In `shape`, an extent that may vary is its name, or None."""

    name: str
    type: str
    shape: list[int | str | None]


def _text(name: str | bytes) -> str:
    """Protobuf gives bytes where a name is not UTF-8."""
    return name.decode(errors="backslashreplace") if isinstance(name, bytes) else name


def _tensor(proto: onnx.TensorProto) -> models.Tensor:
    is_external = proto.data_location == onnx.TensorProto.EXTERNAL
    return models.Tensor(
        _text(proto.name),
        proto.data_type,
        list(proto.dims),
        proto.raw_data if proto.HasField("raw_data") else None,
        list(proto.float_data),
        list(proto.int64_data if proto.data_type == onnx.TensorProto.INT64 else proto.int32_data),
        {_text(entry.key): _text(entry.value) for entry in proto.external_data} if is_external else None,
    )


def _declare(graph: models.Graph, is_input: bool, proto: onnx.ValueInfoProto) -> None:
    tensor = proto.type.tensor_type
    axes = [
        (axis.dim_value if axis.HasField("dim_value") and axis.dim_value >= 0 else None, _text(axis.dim_param))
        for axis in tensor.shape.dim
    ]
    code = tensor.elem_type if proto.type.WhichOneof("value") in ("tensor_type", None) else _NO_TENSOR
    graph.declare(is_input, _text(proto.name), code, axes if tensor.HasField("shape") else None)


def _add_node(graph: models.Graph, node: onnx.NodeProto) -> None:
    inputs, outputs = ([_text(name) for name in names] for names in (node.input, node.output))
    graph.add_node(_text(node.op_type), inputs, outputs, _text(node.name), _text(node.domain))
    for attribute in node.attribute:
        field = _FIELDS.get(attribute.type)
        value = getattr(attribute, field) if field else None
        if isinstance(value, onnx.TensorProto):
            value = _tensor(value)
        graph.add_attribute(_text(attribute.name), list(_FIELDS).index(attribute.type) + 1 if field else 0, value)


def _parse(contents: bytes, name: str) -> onnx.ModelProto:
    with contextlib.suppress(DecodeError):
        model: onnx.ModelProto = onnx.ModelProto.FromString(contents)
        if model.HasField("graph"):
            return model
    raise ValueError(f"{name} is not an ONNX model, or is truncated or damaged")


def _read(source: str | os.PathLike[str] | bytes) -> models.Graph:
    graph = models.Graph()
    if isinstance(source, str | os.PathLike):
        graph.set_file(os.fsencode(source))
        model = _parse(Path(source).read_bytes(), repr(os.fspath(source)))
    elif isinstance(source, bytes | bytearray | memoryview):
        model = _parse(bytes(source), "the data")
    else:
        raise TypeError(f"path_or_bytes is of type {type(source).__name__}; it must be a path or bytes")
    for opset in model.opset_import:
        if opset.domain in ("", "ai.onnx"):
            graph.set_opset(opset.version)
    for is_input, declarations in ((True, model.graph.input), (False, model.graph.output)):
        for declaration in declarations:
            _declare(graph, is_input, declaration)
    for weight in model.graph.initializer:
        graph.add_weight(_tensor(weight))
    for sparse in model.graph.sparse_initializer:
        graph.add_weight(models.Tensor(_text(sparse.values.name), _SPARSE, [], None, [], [], None))
    for node in model.graph.node:
        _add_node(graph, node)
    return graph


class InferenceSession:
    """A loaded model. Any number of threads may run it at once.

    `fused` chooses the order of the products, and changes the bits. `threads` and `isa` are those of every operation,
    and change none. Raises `UnsupportedError` for a valid model that is beyond samebits, and `ValueError` for one that
    is not valid.
    """

    def __init__(
        self,
        path_or_bytes: str | os.PathLike[str] | bytes,
        *,
        fused: bool = False,
        threads: int | None = None,
        isa: str | None = None,
    ) -> None:
        if not isinstance(fused, bool | np.bool_):
            raise TypeError(f"fused is {fused!r}; it must be True or False")
        try:
            self._runner = models.Runner(_read(path_or_bytes), bool(fused), threads, isa)
        except NotImplementedError as error:
            raise UnsupportedError(str(error)) from None
        self._threads, self._isa = threads, isa
        self._input_types = {name: dtype for name, dtype, _ in self._runner.inputs()}
        self._places = {name: place for place, (name, _, _) in enumerate(self._runner.outputs())}

    def get_inputs(self) -> list[NodeArg]:
        """The inputs that a run needs."""
        return [NodeArg(name, _TYPES[dtype], shape) for name, dtype, shape in self._runner.inputs()]

    def get_outputs(self) -> list[NodeArg]:
        """The outputs, in the order in which `run` gives them."""
        return [NodeArg(name, _TYPES[dtype], shape) for name, dtype, shape in self._runner.outputs()]

    def run(
        self, output_names: Sequence[str] | None, input_feed: Mapping[str, npt.ArrayLike]
    ) -> list[npt.NDArray[Any]]:
        """The named outputs, or all of them for None. Each feed is an array of the type that the model declares."""
        if isinstance(output_names, str):
            raise TypeError(f"output_names is {output_names!r}; it must be a list of names, or None")
        for name in output_names or ():
            if name not in self._places:
                raise ValueError(f"{name!r} is not an output; the model gives {', '.join(map(repr, self._places))}")
        feeds = {name: self._array(name, value) for name, value in input_feed.items()}
        outputs = self._runner.run(feeds, self._threads, self._isa)
        return [outputs[self._places[name]] for name in output_names] if output_names else outputs

    def _array(self, name: str, value: npt.ArrayLike) -> npt.NDArray[Any]:
        if not isinstance(name, str):
            raise TypeError(f"an input's name is {name!r}; it must be a string")
        needed = self._input_types.get(name)
        array = np.asarray(value, needed if isinstance(value, list | tuple | int | float) else None)
        if array.dtype.name not in _TYPES:
            raise ValueError(f"the input {name!r} is {array.dtype}; the model needs {needed or ' or '.join(_TYPES)}")
        if array.dtype == np.bool_:
            array = np.asarray(array.view(np.uint8) != 0)  # NumPy lets a truth be any byte, and C++ does not.
        return np.require(array, array.dtype.newbyteorder("="), ["C", "A"])
