"""Each of armlab's operators as operators of TFLite's, one module a family."""

from collections.abc import Callable, Mapping

from armlab.errors import GraphError
from armlab.formats.tflite.exports import elements, layers, shapes
from armlab.formats.tflite.exports.context import EXPORTS, NodeContext
from armlab.formats.tflite.graph_writer import GraphWriter
from armlab.graph.constants import Constant
from armlab.graph.structure import Node
from armlab.memory import TensorInfo

__all__ = ["elements", "export_node", "layers", "shapes"]


def export_node(
    writer: GraphWriter,
    node: Node,
    types: Mapping[str, TensorInfo],
    constants: Mapping[str, Constant],
    index_of: Callable[[str | None], int],
) -> list[int]:
    """Gives the node's tensors. A `GraphError` names what TFLite has no operator for."""
    if node.operator not in EXPORTS:
        raise GraphError(node.operator)
    op = NodeContext(writer, node, types, constants, index_of)
    try:
        op.check_types()
        made = EXPORTS[node.operator](op)
    except GraphError as error:
        raise GraphError(f"{node.operator} {error}") from None
    results = made if isinstance(made, list) else [made]
    return [op.finish(*pair) for pair in zip(results, node.outputs, strict=True)]
