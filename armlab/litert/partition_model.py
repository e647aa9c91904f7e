"""Writes nodes as a .tflite file for LiteRT, each as the operator that it was read from."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab.formats.tflite.schema import CODES
from armlab.formats.tflite.writer import Writer
from armlab.graph.source_operator import SourceOperator, StoredTensor
from armlab.memory import TensorInfo
from armlab.runtime.extend.opaque import OpaqueNode, OpaqueTensor, stored_node

_RESHAPES = ("reshape", "squeeze", "expand_dims", "reinterpret")


def source_of(node: OpaqueNode) -> SourceOperator | str:
    """The operator to write for it, or why there is none."""
    if node.operator in _RESHAPES and not stored_node(node).unsupported:
        shape = np.array(node.outputs[0].shape, np.int32)
        lengths = StoredTensor(TensorInfo((shape.size or 1,), "int32"), shape)
        return SourceOperator("RESHAPE", operands=(0, lengths))
    stored = stored_node(node)
    if (source := stored.source) is None:
        return "LiteRT runs only a node that is one operator of a .tflite file, as load read it"
    constants = [None if tensor is None else tensor.constant for tensor in node.inputs]
    if stored.parameters is not source.parameters or any(
        constants[port] is not array for port, array in source.derived.items()
    ):
        return "it is no longer the operator that its .tflite file has"
    if source.custom_options is None and source.kind not in CODES["BuiltinOperator"]:
        return f"armlab cannot write {source.kind}, which is newer than the schema that it knows"
    if any(option.startswith("field_") for option in source.options):
        return "it has an option that is newer than the schema that armlab knows"
    if any("subgraph" in option for option in source.options):
        return "it calls another subgraph, which armlab does not read"
    return source


def write_model(
    nodes: Sequence[OpaqueNode], inputs: Sequence[OpaqueTensor], outputs: Sequence[OpaqueTensor]
) -> bytes:
    file = _File()
    file.graph.inputs = [file.index(tensor) for tensor in inputs]
    for node in nodes:
        file.add_node(node)
    file.graph.outputs = [file.index(tensor) for tensor in outputs]
    return file.pack()


class _File(Writer):
    def __init__(self) -> None:
        super().__init__()
        self._indices: dict[str, int] = {}

    def index(self, tensor: OpaqueTensor) -> int:
        if tensor.name not in self._indices:
            self._indices[tensor.name] = self._add(tensor.name, tensor.info, tensor.constant)
        return self._indices[tensor.name]

    def add_node(self, node: OpaqueNode) -> None:
        source = source_of(node)
        assert isinstance(source, SourceOperator)
        inputs = [self._operand(node, operand) for operand in source.operands]
        outputs = [self.index(tensor) for tensor in node.outputs]
        how = source.table, source.custom_options, source.version
        operator = self.operator(source.kind, inputs, outputs, *how, **source.options)
        operator.intermediates = [self._add(node.name, info, None) for info in source.intermediates]

    def _operand(self, node: OpaqueNode, operand: int | str | StoredTensor | None) -> int:
        if isinstance(operand, StoredTensor):
            return self._add(node.name, *operand, is_variable=operand.data is None)
        assert not isinstance(operand, str)  # inference has put its value there
        tensor = None if operand is None else node.inputs[operand]
        return -1 if tensor is None else self.index(tensor)

    def _add(self, name: str, info: TensorInfo, data: NDArray[Any] | None, **fields: Any) -> int:
        if data is None:
            return self.tensor(info.shape, info.dtype, info.quantization, name, **fields)
        shape = info.shape if data.size else data.shape
        return self.constant(data, info.quantization, name=name, shape=shape)
