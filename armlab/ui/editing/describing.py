"""A draft and the operators as the browser draws them; see widgets/src/pipeline/types.ts."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import count
from typing import Any

from armlab.errors import FormatError
from armlab.graph.constants import Constant
from armlab.graph.custom import resolved
from armlab.graph.inference import WaitingError
from armlab.graph.operator import OPERATORS
from armlab.graph.structure import Node, Structure
from armlab.memory import TensorInfo
from armlab.ui.editing.draft import Draft, Feed
from armlab.ui.shared.colours import tensor_colour


def describe_operators() -> list[dict[str, Any]]:
    """In the palette's order: by family, and within one as they are defined."""
    return [
        {
            "name": operator.name,
            "family": operator.family,
            "summary": operator.summary.replace("`", ""),
            "parameters": [parameter.describe() for parameter in operator.parameters],
        }
        for operator in sorted(OPERATORS.values(), key=lambda operator: operator.family)
    ]


def describe_nodes(draft: Draft, file_faults: Mapping[str, str]) -> list[dict[str, Any]]:
    """`file_faults` says, for an input, why the last file given to it was refused."""
    structure = draft.structure
    found = draft.infer()
    outputs = {value: name for name, value in draft.runnable().outputs.items()}

    labels = {
        value: label
        for node in structure.nodes.values()
        if (operator := OPERATORS.get(node.operator)) and isinstance(operator.outputs, tuple)
        for value, label in zip(node.outputs, operator.outputs, strict=False)
    }

    def describe_value(name: str) -> dict[str, Any]:
        info = found.infos.get(name) or found.expected.get(name)
        return {
            "name": name,
            "label": labels.get(name) or name.rpartition(".")[2],
            "colour": tensor_colour(name),
            "shape": info and _shape(info),
            "dtype": info and info.dtype.name,
            "output": outputs.get(name),
        }

    def describe(name: str, kind: str, origin: str, values: Iterable[str]) -> dict[str, Any]:
        position, fault = structure.positions.get(name), found.faults.get(name)
        return {
            "name": name,
            "kind": kind,
            "origin": origin,
            "position": position and {"x": position[0], "y": position[1]},
            "ports": [],
            "values": [describe_value(value) for value in values],
            "parameters": {},
            "hint": None,
            "fault": str(fault) if fault else file_faults.get(name),
            "waiting": isinstance(fault, WaitingError),
        }

    read = {value for node in structure.nodes.values() for value in node.inputs}
    return [
        *(describe(name, "input", _origin(draft.feeds[name]), [name]) for name in structure.inputs),
        *(
            describe(name, "constant", _summary(each), [name])
            for name, each in structure.constants.items()
            if name not in read or name in outputs
        ),
        *(
            describe(name, "operator", node.operator, node.outputs) | _settings(node, structure)
            for name, node in structure.nodes.items()
        ),
    ]


def _origin(feed: Feed) -> str:
    return f"{feed.origin} as {feed.encoding.pixel_format}" if feed.encoding else feed.origin


def _shape(info: TensorInfo) -> str:
    return "×".join(map(str, info.shape)) or "scalar"


def _summary(constant: Constant) -> str:
    if constant.array.size != 1:
        return _shape(constant.info)
    quantization, array = constant.info.quantization, constant.array
    return f"= {(quantization.dequantize(array) if quantization else array).item():.4g}"


def _settings(node: Node, structure: Structure) -> dict[str, Any]:
    with suppress(FormatError):  # the node's fault says it
        node = resolved(node)
    operator = OPERATORS.get(node.operator)
    names = operator.ports if operator and len(operator.ports) == len(node.inputs) else ()
    optional = operator.optional_ports if operator else ()
    ports: list[dict[str, Any]] = [
        {"name": name, "source": source, "optional": name in optional}
        for name, source in zip(names or map(str, count(1)), node.inputs, strict=False)
    ]
    if operator and operator.variadic and None not in node.inputs:
        ports.append({"name": str(len(ports) + 1), "source": None, "optional": True})
    for port in ports:
        constant = structure.constants.get(port["source"])
        port["constant"] = constant and _summary(constant)
    declared = operator.parameters if operator else ()
    parameters = {each.name: node.parameters.get(each.name, each.default) for each in declared}
    return {"ports": ports, "parameters": parameters, "hint": node.backend}
