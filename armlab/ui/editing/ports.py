"""Which ports a value does not fit, by the operators' own shape rules."""

from armlab.errors import ArmlabError
from armlab.graph.inference import Inference
from armlab.graph.operator import OPERATORS
from armlab.graph.structure import Node, Structure
from armlab.primitives import Term


def misfit(structure: Structure, found: Inference, value: str, node: Node, port: int) -> str | None:
    """Why the node would refuse `value` there. While another port is open, nothing is known."""
    operator = OPERATORS.get(node.operator)
    if operator is None or node.unsupported is not None:
        return None
    terms: list[Term | None] = []
    for index, name in enumerate((*node.inputs[:port], value, *node.inputs[port + 1 :])):
        if name in structure.constants:
            terms.append(structure.constants[name].term())
        elif name in found.infos:
            terms.append(Term(found.infos[name], constant=found.constants.get(name)))
        elif name is None and set(operator.ports[index : index + 1]) & operator.optional_ports:
            terms.append(None)
        else:
            return None
    try:
        operator.lower(terms, node.parameters)
    except ArmlabError as error:
        return str(error)
    return None
