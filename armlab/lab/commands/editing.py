"""Commands that change the nodes and their wires."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from armlab.errors import ArmlabError, GraphError
from armlab.graph.custom import custom_of
from armlab.graph.inference import Inference, infer
from armlab.graph.operator import OPERATORS
from armlab.graph.structure import Node, Structure
from armlab.lab.commands.data import with_structure
from armlab.lab.document import Document, name_output
from armlab.lab.pieces import insert, rewire
from armlab.primitives import Term

Places = Mapping[str, tuple[float, float]]


def add(document: Document, operator: str, after: str | None = None) -> Document:
    """Adds a node, wired to the value `after` if there is one."""
    if operator == "convert_color" and after in unconverted_frames(document):
        return convert_frame(document, after)
    structure = document.structure.copy()
    producer = structure.producers().get(after or "")
    node = structure.add(operator)
    if after in document.values():
        # All of a node's values go to one that takes as many, as sobel's do to magnitude.
        paired = producer and len(producer.outputs) == len(node.inputs)
        for port, value in enumerate(producer.outputs if producer and paired else [after]):
            structure.connect(value, node.name, port)
    return with_structure(document, structure)


def add_at(document: Document, operator: str, at: tuple[float, float], others: Places) -> Document:
    added = add(document, operator)
    return place(added, {**others, next(reversed(added.structure.nodes)): at})


def place(document: Document, places: Places) -> Document:
    """Sets every position. A node that is left out is placed by the browser."""
    structure = document.structure.copy()
    known = {*structure.inputs, *structure.constants, *structure.nodes}
    structure.positions = {name: at for name, at in places.items() if name in known}
    return replace(document, structure=structure)


def connect(document: Document, value: str | None, name: str, port: int) -> Document:
    """A list of inputs grows by its spare port, and shrinks again, down to two."""
    structure = document.structure.copy()
    structure.connect(value, name, port)
    node = structure.nodes[name]
    if value and (reason := _misfit(structure, infer(structure), value, node, port)):
        raise GraphError(f"{value!r} does not fit {name!r}: {reason}")
    operator = OPERATORS.get(node.operator)
    if value is None and operator and operator.variadic and len(node.inputs) > 2:
        structure.nodes[name] = replace(node, inputs=node.inputs[:port] + node.inputs[port + 1 :])
    return with_structure(document, structure)


def remove(document: Document, names: Collection[str]) -> Document:
    """Also removes the constants that only these nodes read."""
    structure = document.structure.copy()
    held = {v for name in names if name in structure.nodes for v in structure.nodes[name].inputs}
    for name in names:
        structure.remove(name)
    needed = {value for node in structure.nodes.values() for value in node.inputs}
    for value in (structure.constants.keys() & held) - needed - set(structure.outputs.values()):
        structure.remove(value)
    return with_structure(document, structure)


def set_parameters(document: Document, node: str, parameters: Mapping[str, Any]) -> Document:
    structure = document.structure.copy()
    for name, value in parameters.items():
        structure.set_parameter(node, name, value)
    return with_structure(document, structure)


def set_hint(document: Document, node: str, backend: str | None) -> Document:
    structure = document.structure.copy()
    structure.set_hint(node, backend)
    return replace(document, structure=structure)


def set_output(document: Document, value: str, keep: bool) -> Document:
    if value not in document.values():
        raise GraphError(f"the pipeline has no tensor {value!r}")
    structure = document.structure.copy()
    structure.outputs = {name: other for name, other in structure.outputs.items() if other != value}
    if keep:
        name_output(structure, value)
    unwanted = document.unwanted - {value} if keep else document.unwanted | {value}
    return replace(document, structure=structure, unwanted=unwanted)


def paste(document: Document, piece: Structure) -> Document:
    """A wire from outside the piece stays if its source is here too."""
    if not piece.nodes:
        raise GraphError("nothing has been copied; select some operators and copy them")
    structure = document.structure.copy()
    names = insert(structure, piece, {value: value for value in document.values()})
    for name, value in piece.outputs.items():
        if name != value and name not in structure.outputs:
            structure.outputs[name] = names[value]
    return with_structure(document, structure)


def unconverted_frames(document: Document) -> dict[str, str]:
    """The format of each input's raw YUV frame, where no node turns it into colours."""
    feeds = ((name, feed) for name, feed in document.feeds.items() if not feed.encoding)
    return {name: stated for name, feed in feeds if (stated := feed.source.yuv_format)}


def convert_frame(document: Document, name: str) -> Document:
    """Converts an input's raw frame to RGB, for all that reads it."""
    if (source := unconverted_frames(document).get(name)) is None:
        raise GraphError(f"{name!r} holds no raw frame to convert")
    structure = document.structure.copy()
    node = structure.add("convert_color")
    structure.connect(name, node.name, 0)
    structure.set_parameter(node.name, "source", source)
    structure.set_parameter(node.name, "target", "rgb")
    rewire(structure, name, node.outputs[0])
    return with_structure(document, structure)


def follow_definitions(document: Document) -> Document:
    """Fits nodes to their custom operators, which may have other ports and parameters now."""
    structure, settings = document.structure.copy(), document.settings
    for node in structure.nodes.values():
        if custom_of(node) and not node.unsupported:
            operator, inputs = OPERATORS[node.operator], node.inputs
            if not operator.variadic:
                inputs = (inputs + (None,) * len(operator.ports))[: len(operator.ports)]
            kept = {p.name: p.initial() for p in operator.parameters}
            kept |= {name: value for name, value in node.parameters.items() if name in kept}
            structure.nodes[node.name] = replace(node, inputs=inputs, parameters=kept)
    settings = replace(settings, definitions=settings.definitions + 1)
    return replace(document, structure=structure, settings=settings)


def refusing_ports(document: Document, value: str) -> list[tuple[str, int]]:
    """The ports that `connect` would not wire to the value."""
    structure = document.structure
    found = infer(structure)
    return [
        (node.name, port)
        for node in structure.nodes.values()
        for port, source in enumerate(node.inputs)
        if source not in structure.constants and _misfit(structure, found, value, node, port)
    ]


def _misfit(structure: Structure, found: Inference, value: str, node: Node, port: int) -> str:
    """Why the node would refuse `value` there. While another port is open, nothing is known."""
    operator = OPERATORS.get(node.operator)
    if operator is None or node.unsupported or node.computed:
        return ""
    terms: list[Term | None] = []
    for index, name in enumerate((*node.inputs[:port], value, *node.inputs[port + 1 :])):
        if name in structure.constants:
            terms.append(structure.constants[name].term())
        elif name in found.infos:
            terms.append(Term(found.infos[name], constant=found.constants.get(name)))
        elif name is None and set(operator.ports[index : index + 1]) & operator.optional_ports:
            terms.append(None)
        else:
            return ""
    try:
        operator.lower(terms, node.parameters)
    except ArmlabError as error:
        return str(error)
    return ""
