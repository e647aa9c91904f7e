"""A writer that knows its tensors' types, and can write a node as its own file had it."""

from collections.abc import Callable, Sequence
from typing import Any

from numpy.typing import NDArray

from armlab.formats.tflite.schema import CODES
from armlab.formats.tflite.writer import Writer
from armlab.graph.source_operator import SourceOperator, StoredTensor
from armlab.graph.structure import Node
from armlab.memory import TensorInfo


def source_of(node: Node, constants: Sequence[NDArray[Any] | None]) -> SourceOperator | str:
    """The file's operator if it still holds, or else why not. `constants` go by port."""
    if (source := node.source) is None:
        return "LiteRT runs only a node that is one operator of a .tflite file, as load read it"
    if node.parameters is not source.parameters or any(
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


class GraphWriter(Writer):
    def __init__(self, description: str = "") -> None:
        super().__init__(description)
        self.infos: list[TensorInfo] = []  # by index
        # Layers may share weights. Each entry holds its array, so that the id stays that one's.
        self._stored: dict[tuple[int, TensorInfo], tuple[int, NDArray[Any]]] = {}

    def add(
        self, name: str, info: TensorInfo, data: NDArray[Any] | None = None, **fields: Any
    ) -> int:
        self.infos.append(info)
        if data is None:
            return self.tensor(info.shape, info.dtype, info.quantization, name, **fields)
        shape = info.shape if data.size else data.shape
        return self.constant(data, info.quantization, name=name, shape=shape)

    def add_source(
        self, name: str, source: SourceOperator, port: Callable[[int], int], outputs: Sequence[int]
    ) -> None:
        """`port` gives the tensor at one of the node's ports, or -1."""

        def index(operand: int | str | StoredTensor | None) -> int:
            assert not isinstance(operand, str)  # inference has put its value there
            if not isinstance(operand, StoredTensor):
                return -1 if operand is None else port(operand)
            stem = f"{name}/{len(self.infos)}"
            if operand.data is None:
                return self.add(stem, operand.info, is_variable=True)
            if (key := (id(operand.data), operand.info)) not in self._stored:
                self._stored[key] = self.add(stem, *operand), operand.data
            return self._stored[key][0]

        how = source.table, source.custom_options, source.version
        inputs = [index(operand) for operand in source.operands]
        operator = self.operator(source.kind, inputs, outputs, *how, **source.options)
        operator.intermediates = [self.add(name, info) for info in source.intermediates]
