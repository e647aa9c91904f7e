"""Parameters that the graph computes, such as a reshape's target that follows from a shape.

A node names them in `computed`, and its last inputs give them. Folding makes those inputs constants
once the shapes are chosen, so the operator and everything after inference see a plain node.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from armlab.errors import ArgumentError, GraphError, ShapeError
from armlab.graph.parameters import Integer, Number
from armlab.graph.structure import Node, find_operator
from armlab.primitives import Term

MAX_NUMBERS = 4096  # in one parameter


def bind_computed(node: Node, given: Sequence[Term | None]) -> tuple[Node, list[Term | None]]:
    """The plain node that it stands for with these inputs, and that node's inputs."""
    if not node.computed:
        return node, list(given)
    operator, count = find_operator(node.operator), len(node.operands)
    kinds = {parameter.name: parameter.kind for parameter in operator.parameters}
    values: dict[str, Any] = {}
    for name, term in zip(node.computed, given[count:], strict=True):
        if term is None or term.constant is None:
            raise GraphError(f"its {name} must be a constant, or follow from shapes alone")
        if term.constant.size > MAX_NUMBERS:
            raise GraphError(f"its {name} would be {term.constant.size:,} numbers")
        numbers = term.constant.ravel().tolist()
        is_single = len(numbers) == 1 and isinstance(kinds.get(name), Integer | Number)
        values[name] = numbers[0] if is_single else numbers
    try:
        parameters = operator.check_parameters({**node.parameters, **values})
    except ArgumentError as error:  # the numbers came from shapes
        raise ShapeError(str(error)) from None
    source = node.source
    if source is not None and source.parameters is node.parameters:
        source = replace(source, parameters=parameters)
    bound = replace(node, inputs=node.operands, parameters=parameters, computed=(), source=source)
    return bound, list(given[:count])
