"""Keeps what a node was made for, such as the picture that a remap's constant maps point into.

The graph can then say so when it is given something else.
"""

from collections.abc import Iterable

from armlab.graph.inference import infer
from armlab.graph.operator import OPERATORS
from armlab.graph.parameters import Kind
from armlab.graph.structure import Node, Structure


def record_parameters(structure: Structure, nodes: Iterable[Node]) -> None:
    """Fills in these nodes' recorded parameters, from the inputs that the structure declares."""
    unset = [
        (node.name, parameter)
        for node in nodes
        if node.operator in OPERATORS
        for parameter in OPERATORS[node.operator].parameters
        if type(parameter.kind).recorded is not Kind.recorded
        and node.parameters.get(parameter.name) is None
        and parameter.name not in node.computed
    ]
    lowered = infer(structure).lowered if unset else {}
    for name, parameter in unset:
        if name in lowered and (value := parameter.kind.recorded(lowered[name][0])) is not None:
            structure.set_parameter(name, parameter.name, value)
