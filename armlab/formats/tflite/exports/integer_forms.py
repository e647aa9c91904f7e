"""Which operators TFLite computes on 8 bits, and what it then asks of their scales."""

from collections.abc import Sequence

import numpy as np

from armlab.graph.structure import Node
from armlab.memory import Quantization, TensorInfo
from armlab.transforms.builder import LAYERS, RESHAPES

# These only move elements, so they take any type.
MOVES = (
    *RESHAPES,
    *("transpose", "strided_slice", "split", "unstack", "concatenate", "stack", "pad", "tile"),
    *("depth_to_space", "space_to_depth", "space_to_batch", "batch_to_space", "gather"),
    *("gather_nd", "broadcast_to"),
)
# Their inputs and their results share one scale and zero point.
SAME_SCALE = (*MOVES, "max_pool", "average_pool", "scale", "max", "min", "maximum", "minimum")
ANY_SCALE = (
    *LAYERS,
    *("batch_matmul", "add", "subtract", "multiply", "mean", "sum"),
    *("relu", "relu6", "leaky_relu", "prelu", "hard_swish"),
)
# Their int8 results have these.
FIXED_SCALE = {
    "softmax": Quantization(1 / 256, -128),
    "logistic": Quantization(1 / 256, -128),
    "tanh": Quantization(1 / 128, 0),
    "l2_normalize": Quantization(1 / 128, 0),
}
GIVE_INDICES = ("argmax", "argmin")


def has_integer_form(node: Node, operands: Sequence[TensorInfo], result: TensorInfo) -> bool:
    """For a node with a quantised operand."""
    if node.operator in (*MOVES, *GIVE_INDICES):
        return True
    first, *others = operands[:2] if node.operator in LAYERS else operands
    if first.dtype.itemsize > 1 or any(each.dtype != first.dtype for each in others):
        return False
    if node.operator in SAME_SCALE:
        return all(each.quantization == result.quantization for each in operands)
    if node.operator in FIXED_SCALE:
        return first.dtype == "int8" and result.quantization == FIXED_SCALE[node.operator]
    if node.operator in LAYERS and (scales := others[0].quantization):
        return scales.axis is None if first.dtype == "uint8" else not np.any(scales.zero_point)
    is_signed = first.dtype == "int8" or node.operator != "batch_matmul"
    return node.operator in ANY_SCALE and is_signed and node.parameters.get("scale", 1) == 1
