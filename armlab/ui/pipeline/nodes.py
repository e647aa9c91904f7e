"""The operators of the palette and the nodes of the canvas, as the browser draws them."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import count
from typing import Literal, NamedTuple, TypedDict

from armlab.errors import FormatError
from armlab.graph.constants import Constant
from armlab.graph.custom import resolved
from armlab.graph.inference import WaitingError
from armlab.graph.operator import OPERATORS
from armlab.graph.structure import Node, Structure
from armlab.lab.document import Document
from armlab.memory import TensorInfo
from armlab.ui.shared.colours import tensor_colour
from armlab.ui.shared.forms import Parameter, Setting, describe_parameters

NodeKind = Literal["input", "constant", "operator"]


class Operator(TypedDict):
    name: str
    family: str
    summary: str
    parameters: list[Parameter]


class Point(NamedTuple):
    x: float
    y: float


class Value(TypedDict):
    """A tensor that a node gives. It has no shape or type while the node cannot run."""

    name: str
    label: str
    alias: str  # what a model's signature calls it
    colour: str
    shape: str | None
    dtype: str | None
    output: str | None  # the name under which the pipeline returns it


class Port(TypedDict):
    name: str
    source: str | None
    constant: str | None  # the shape or the one value of a constant, drawn inside the node
    optional: bool


class PipelineNode(TypedDict):
    name: str
    kind: NodeKind
    origin: str  # an operator's name, where an input's data came from, or a constant's one value
    position: Point | None
    ports: list[Port]
    values: list[Value]
    parameters: dict[str, Setting]
    hint: str | None  # the back end that is asked first for it
    fault: str | None
    waiting: bool  # its fault is only that a node before it has one


def describe_operators() -> list[Operator]:
    """In the palette's order: by family, and within one as they are defined."""
    return [
        Operator(
            name=operator.name,
            family=operator.family,
            summary=operator.summary.replace("`", ""),
            parameters=describe_parameters(operator),
        )
        for operator in sorted(OPERATORS.values(), key=lambda operator: operator.family)
    ]


def describe_nodes(document: Document) -> list[PipelineNode]:
    structure, found = document.structure, document.inference
    outputs = {value: name for name, value in document.computation.structure.outputs.items()}
    labels = {
        value: label
        for node in structure.nodes.values()
        if (operator := OPERATORS.get(node.operator)) and isinstance(operator.outputs, tuple)
        for value, label in zip(node.outputs, operator.outputs, strict=False)
    }

    def describe_value(name: str) -> Value:
        info = found.infos.get(name) or found.expected.get(name)
        alias = structure.metadata.tensor(name).signature_name
        return Value(
            name=name,
            label=alias or labels.get(name) or name.rpartition(".")[2],
            alias=alias,
            colour=tensor_colour(name),
            shape=_shape(info) if info else None,
            dtype=info.dtype.name if info else None,
            output=outputs.get(name),
        )

    def describe(name: str, kind: NodeKind, origin: str, values: Iterable[str]) -> PipelineNode:
        position, fault = structure.positions.get(name), found.faults.get(name)
        node = structure.nodes.get(name) if kind == "operator" else None
        with suppress(FormatError):  # the node's fault says it
            node = node and resolved(node)
        return PipelineNode(
            name=name,
            kind=kind,
            origin=origin,
            position=Point(*position) if position else None,
            ports=_ports(node, structure) if node else [],
            values=[describe_value(value) for value in values],
            parameters=_parameters(node) if node else {},
            hint=node.backend if node else None,
            fault=str(fault) if fault else None,
            waiting=isinstance(fault, WaitingError),
        )

    read = {value for node in structure.nodes.values() for value in node.inputs}
    return [
        *(describe(name, "input", document.feeds[name].title, [name]) for name in structure.inputs),
        *(
            describe(name, "constant", _summary(each), [name])
            for name, each in structure.constants.items()
            if name not in read or name in outputs
        ),
        *(describe(n.name, "operator", n.operator, n.outputs) for n in structure.nodes.values()),
    ]


def _shape(info: TensorInfo) -> str:
    return "×".join(map(str, info.shape)) or "scalar"


def _summary(constant: Constant) -> str:
    if constant.array.size != 1:
        return _shape(constant.info)
    quantization, array = constant.info.quantization, constant.array
    return f"= {(quantization.dequantize(array) if quantization else array).item():.4g}"


def _ports(node: Node, structure: Structure) -> list[Port]:
    operator = OPERATORS.get(node.operator)
    names = (*operator.ports, *node.computed) if operator else ()
    names = names if len(names) == len(node.inputs) else ()
    optional = operator.optional_ports if operator else ()
    ports = []
    for name, source in zip(names or map(str, count(1)), node.inputs, strict=False):
        held = _summary(structure.constants[source]) if source in structure.constants else None
        ports.append(Port(name=name, source=source, constant=held, optional=name in optional))
    if operator and operator.variadic and None not in node.inputs:
        ports.append(Port(name=str(len(ports) + 1), source=None, constant=None, optional=True))
    return ports


def _parameters(node: Node) -> dict[str, Setting]:
    declared = OPERATORS[node.operator].parameters if node.operator in OPERATORS else ()
    settable = (each for each in declared if each.name not in node.computed)
    return {each.name: node.parameters.get(each.name, each.default) for each in settable}
