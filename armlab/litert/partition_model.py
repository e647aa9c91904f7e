"""Writes nodes as a .tflite file for LiteRT, each as the operator that it was read from."""

from collections.abc import Sequence

import numpy as np

from armlab.formats.tflite import graph_writer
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
    constants = [None if tensor is None else tensor.constant for tensor in node.inputs]
    return graph_writer.source_of(stored_node(node), constants)


def write_model(
    nodes: Sequence[OpaqueNode], inputs: Sequence[OpaqueTensor], outputs: Sequence[OpaqueTensor]
) -> bytes:
    file = _File()
    file.graph.inputs = [file.index(tensor) for tensor in inputs]
    for node in nodes:
        file.add_node(node)
    file.graph.outputs = [file.index(tensor) for tensor in outputs]
    return file.pack()


class _File(graph_writer.GraphWriter):
    def __init__(self) -> None:
        super().__init__()
        self._indices: dict[str, int] = {}

    def index(self, tensor: OpaqueTensor | None) -> int:
        if tensor is None:
            return -1
        if tensor.name not in self._indices:
            self._indices[tensor.name] = self.add(tensor.name, tensor.info, tensor.constant)
        return self._indices[tensor.name]

    def add_node(self, node: OpaqueNode) -> None:
        source = source_of(node)
        assert isinstance(source, SourceOperator)
        outputs = [self.index(tensor) for tensor in node.outputs]
        self.add_source(node.name, source, lambda port: self.index(node.inputs[port]), outputs)
