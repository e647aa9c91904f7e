"""Turns a graph into a .tflite file.

A node that is still as its file had it is written as that operator. Any other goes by `exports`.
"""

from collections import defaultdict
from dataclasses import replace

from armlab.errors import ArmlabError, GraphError
from armlab.formats.tflite import schema
from armlab.formats.tflite.channel_gains import pack_gains
from armlab.formats.tflite.exports import export_node
from armlab.formats.tflite.exports.context import add_reshape
from armlab.formats.tflite.graph_writer import GraphWriter, source_of
from armlab.graph.inference import infer
from armlab.graph.metadata import Metadata, TensorMetadata
from armlab.graph.source_operator import SourceOperator
from armlab.graph.structure import Node, Structure
from armlab.transforms import simplify
from armlab.transforms.builder import freeze

_SIGNATURE = "serving_default"
_SHOWN = 8  # of the reasons for a refusal


def dumps(structure: Structure, name: str) -> bytes:
    try:
        if not structure.outputs:
            raise GraphError("the graph has no outputs; name one with graph.output(name, value)")
        unsized = infer(structure).unsized
        if not _is_as_read(structure):
            if unsized:
                raise GraphError(
                    f"the model takes any size, {unsized}, and a file that armlab converts has "
                    "one; quantise it, or call it on an input of another graph and save that"
                )
            structure = freeze(structure)
            structure = structure if _is_as_read(structure) else simplify(structure)
            return _Export(structure, keeps_free_axes=False).pack()
        return _Export(freeze(structure), keeps_free_axes=True).pack()
    except ArmlabError as error:
        raise type(error)(f"cannot write '{name}': {error}") from None


def _source(node: Node, structure: Structure) -> SourceOperator | None:
    constants = [structure.constants.get(value or "") for value in node.inputs]
    found = source_of(node, [each.array if each else None for each in constants])
    return None if isinstance(found, str) else found


def _is_as_read(structure: Structure) -> bool:
    """Whether its file's operators will do, with no number in them that follows from a shape."""
    nodes = structure.nodes.values()
    return all(_source(n, structure) and not n.computed and n.operator != "shape" for n in nodes)


class _Export(GraphWriter):
    def __init__(self, structure: Structure, keeps_free_axes: bool) -> None:
        super().__init__("Written by armlab")
        self._structure, self._types = structure, infer(structure).infos
        self._indices = {name: self.add(name, info) for name, info in structure.inputs.items()}
        self.graph.inputs = list(self._indices.values())
        for name, index in self._indices.items() if keeps_free_axes else ():
            if free := structure.metadata.tensor(name).free_axes:
                lengths = enumerate(self.infos[index].shape)
                self.graph.tensors[index].shape_signature = [
                    -1 if axis in free else length for axis, length in lengths
                ]
        self._add_nodes()
        for name, value in structure.outputs.items():
            self._add_output(name, value)
        self._describe()

    def _index(self, value: str | None) -> int:
        if value is None:
            return -1
        if value not in self._indices:
            constant = self._structure.constants[value]
            self._indices[value] = self.add(value, constant.info, constant.array)
        return self._indices[value]

    def _add_nodes(self) -> None:
        refused: dict[str, list[str]] = defaultdict(list)
        for node in self._structure.nodes.values():
            try:
                outputs = self._add_node(node)
            except GraphError as error:
                refused[str(error)].append(node.name)
                outputs = [self.add(value, self._types[value]) for value in node.outputs]
            self._indices.update(zip(node.outputs, outputs, strict=True))
        if refused:
            lines = "".join(
                f"\n  {why}, in node {first!r}{f' and {len(more)} more' * bool(more)}"
                for why, (first, *more) in list(refused.items())[:_SHOWN]
            )
            raise GraphError(f"TFLite has no operator for{lines}")

    def _add_node(self, node: Node) -> list[int]:
        if (source := _source(node, self._structure)) is None:
            return export_node(self, node, self._types, self._structure.constants, self._index)
        outputs = [self.add(value, self._types[value]) for value in node.outputs]
        self.add_source(node.name, source, lambda port: self._index(node.inputs[port]), outputs)
        return outputs

    def _add_output(self, name: str, value: str) -> None:
        """Each needs a tensor of its own, which an operator writes."""
        index = self._index(value)
        if value in self._structure.constants or index in self.graph.inputs + self.graph.outputs:
            index = add_reshape(self, name, index, self.infos[index])
        self.graph.tensors[index].name = name
        self.graph.outputs.append(index)

    def _describe(self) -> None:
        structure, given = self._structure, self._structure.metadata
        inputs = {name: given.tensor(name) for name in structure.inputs}
        outputs = {name: given.tensor(value) for name, value in structure.outputs.items()}
        sides = [
            _signature(ends, indices)
            for ends, indices in ((inputs, self.graph.inputs), (outputs, self.graph.outputs))
        ]
        self.sign(given.signature or _SIGNATURE, *sides)
        tensors = {
            name: replace(each, signature_names=(), free_axes=(), fixed_shape=())
            for name, each in (inputs | outputs).items()
        }
        about = replace(given, signature="", signatures=(), tensors={})
        if about != Metadata() or any(each != TensorMetadata() for each in tensors.values()):
            self.describe(replace(about, tensors=tensors))
        if gains := {n: t.channel_gains for n, t in given.tensors.items() if t.channel_gains}:
            self.attach(schema.GAINS_NAME, pack_gains(gains))


def _signature(ends: dict[str, TensorMetadata], indices: list[int]) -> dict[str, int]:
    """A tensor goes by the name that its signature had, and otherwise by its own."""
    names: dict[str, int] = {}
    for (name, meaning), index in zip(ends.items(), indices, strict=True):
        free = [alias for alias in meaning.signature_names if alias not in names]
        names[free[0] if free else name] = index
    return names
