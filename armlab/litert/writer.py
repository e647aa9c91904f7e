"""Writes nodes as a .tflite file for LiteRT, each as the operator that it was read from."""

from collections.abc import Sequence
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import NDArray

from armlab.formats.tflite.schema import IDENTIFIER, VERSION
from armlab.graph.source_operator import SourceOperator, StoredTensor
from armlab.memory import TensorInfo
from armlab.runtime.extend.opaque import OpaqueNode, OpaqueTensor, stored_node

_RESHAPES = ("reshape", "squeeze", "expand_dims", "reinterpret")
_LARGEST_OLD_CODE = 127


def source_of(node: OpaqueNode) -> SourceOperator | str:
    """The operator to write for it, or why there is none."""
    if node.operator in _RESHAPES and not node.lacking:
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
    if source.custom_options is None and not hasattr(schema.BuiltinOperator, source.kind):
        return f"this LiteRT has no {source.kind}"
    if any("subgraph" in option for option in source.options):
        return "it calls another subgraph, which armlab does not read"
    return source


def write_model(
    nodes: Sequence[OpaqueNode], inputs: Sequence[OpaqueTensor], outputs: Sequence[OpaqueTensor]
) -> bytes:
    file = _File()
    file.graph.inputs = [file.index(tensor) for tensor in inputs]
    for node in nodes:
        file.add_operator(node)
    file.graph.outputs = [file.index(tensor) for tensor in outputs]
    builder = flatbuffers.Builder()
    builder.Finish(file.model.Pack(builder), IDENTIFIER)
    return bytes(builder.Output())


class _File:
    def __init__(self) -> None:
        self.graph = schema.SubGraphT(tensors=[], operators=[])
        self.model = schema.ModelT(
            version=VERSION, subgraphs=[self.graph], buffers=[schema.BufferT()], operatorCodes=[]
        )
        self._indices: dict[str, int] = {}

    def index(self, tensor: OpaqueTensor) -> int:
        if tensor.name not in self._indices:
            self._indices[tensor.name] = self._add_tensor(tensor.name, tensor.info, tensor.constant)
        return self._indices[tensor.name]

    def add_operator(self, node: OpaqueNode) -> None:
        source = source_of(node)
        assert isinstance(source, SourceOperator)
        operator = schema.OperatorT(
            opcodeIndex=len(self.model.operatorCodes),
            inputs=[self._operand(node, operand) for operand in source.operands],
            outputs=[self.index(tensor) for tensor in node.outputs],
        )
        is_custom = source.custom_options is not None
        number = getattr(schema.BuiltinOperator, "CUSTOM" if is_custom else source.kind)
        code = schema.OperatorCodeT(builtinCode=number, version=source.version)
        code.deprecatedBuiltinCode = min(number, _LARGEST_OLD_CODE)
        if source.custom_options is not None:
            code.customCode = source.kind
            operator.customOptions = np.frombuffer(source.custom_options, np.uint8)
        if source.table:
            union = "" if hasattr(schema.BuiltinOptions, source.table) else "2"
            kind = getattr(getattr(schema, f"BuiltinOptions{union}"), source.table)
            setattr(operator, f"builtinOptions{union}Type", kind)
            setattr(operator, f"builtinOptions{union}", _options(source))
        self.model.operatorCodes.append(code)
        self.graph.operators.append(operator)

    def _operand(self, node: OpaqueNode, operand: int | str | StoredTensor | None) -> int:
        assert not isinstance(operand, str)
        if isinstance(operand, StoredTensor):
            index = self._add_tensor(node.name, *operand)
            self.graph.tensors[index].isVariable = operand.data is None
            return index
        tensor = None if operand is None else node.inputs[operand]
        return -1 if tensor is None else self.index(tensor)

    def _add_tensor(self, name: str, info: TensorInfo, data: NDArray[Any] | None) -> int:
        kind = getattr(schema.TensorType, info.dtype.name.upper())
        shape = info.shape if data is None or data.size else data.shape
        tensor = schema.TensorT(name=name, shape=list(shape), type=kind)
        if quantization := info.quantization:
            tensor.quantization = schema.QuantizationParametersT(
                scale=np.array(quantization.scale, np.float32, ndmin=1),
                zeroPoint=np.array(quantization.zero_point, np.int64, ndmin=1),
                quantizedDimension=quantization.axis or 0,
            )
        if data is not None:
            tensor.buffer = len(self.model.buffers)
            self.model.buffers.append(schema.BufferT(data=np.frombuffer(data.tobytes(), np.uint8)))
        self.graph.tensors.append(tensor)
        return len(self.graph.tensors) - 1


def _options(source: SourceOperator) -> Any:
    """The reader's `stride_h` is the writer's `strideH`."""
    table = getattr(schema, f"{source.table}T")()
    fields = {name.lower(): name for name in vars(table)}
    for name, value in source.options.items():
        field = fields[name.replace("_", "")]
        is_absent = getattr(table, field) is None and not value  # a list that is absent reads as 0
        setattr(table, field, None if is_absent else value)
    return table
