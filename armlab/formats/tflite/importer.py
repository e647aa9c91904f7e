"""Turns a .tflite file into a graph of armlab's operators."""

from contextlib import suppress
from dataclasses import replace

from armlab.errors import ArmlabError, FormatError
from armlab.formats.tflite.metadata import read_metadata
from armlab.formats.tflite.reader import Model, read_model
from armlab.formats.tflite.translator import Translator
from armlab.graph.structure import Node, Structure


def loads(data: bytes, name: str) -> Structure:
    try:
        model = read_model(data)
        built = Translator(model)
        structure = built.structure
        outputs = list(structure.outputs.values())
        structure.metadata = read_metadata(model.metadata, data, list(structure.inputs), outputs)
        if built.used_shapes:
            _fix_input_shapes(structure, any_batch=_free_the_batch(structure, model))
    except ArmlabError as error:
        raise FormatError(f"cannot open '{name}': {error}") from None
    return structure


def _free_the_batch(structure: Structure, model: Model) -> bool:
    """A model that computes with shapes has had the results written into its parameters.

    Building it again with twice the batch shows which of them follow the batch. If each is one
    length of a reshape, that becomes -1, and the graph is right for any batch.
    """
    shapes = {index: model.tensors[index].info.shape for index in model.inputs}
    doubled = {index: (2 * shape[0], *shape[1:]) for index, shape in shapes.items() if shape}
    with suppress(ArmlabError):
        other = Translator(model, doubled).structure.nodes
        if list(other) == list(structure.nodes):
            nodes = {name: _for_both(node, other[name]) for name, node in structure.nodes.items()}
            if all(nodes.values()):
                structure.nodes = {name: node for name, node in nodes.items() if node}
                return True
    return False


def _for_both(node: Node, other: Node) -> Node | None:
    if node == other:
        return node
    if not node.operator == other.operator == "reshape":
        return None
    ours, theirs = node.parameters["shape"], other.parameters["shape"]
    shape = tuple(a if a == b else -1 for a, b in zip(ours, theirs, strict=False))
    if len(ours) != len(theirs) or shape.count(-1) > 1:
        return None
    return replace(node, parameters={"shape": shape})


def _fix_input_shapes(structure: Structure, any_batch: bool) -> None:
    tensors = dict(structure.metadata.tensors)
    for name, info in structure.inputs.items():
        fixed = (-1, *info.shape[1:]) if any_batch and info.shape else info.shape
        tensors[name] = replace(structure.metadata.tensor(name), fixed_shape=fixed)
    structure.metadata = replace(structure.metadata, tensors=tensors)
