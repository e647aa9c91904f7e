"""The operators.

Given arrays or tensors, an operator runs at once and returns a `Tensor`. Given graph values, it
adds a node. `configure` binds it to tensors, to be run many times.
"""

from armlab.ops.color import convert_color
from armlab.ops.filters import gaussian_blur, magnitude, sobel
from armlab.ops.geometry import scale
from armlab.ops.pixels import add, cast, multiply, normalize, threshold
from armlab.ops.shapes import concatenate, reshape

__all__ = [
    "add",
    "cast",
    "concatenate",
    "convert_color",
    "gaussian_blur",
    "magnitude",
    "multiply",
    "normalize",
    "reshape",
    "scale",
    "sobel",
    "threshold",
]
