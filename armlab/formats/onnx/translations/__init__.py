"""A function for each ONNX operator, which says it in armlab's own. Importing registers them."""

from armlab.formats.onnx.context import TRANSLATIONS
from armlab.formats.onnx.translations import (
    elements,
    layers,
    pooling,
    quantized,
    recurrent,
    reductions,
    shapes,
)

__all__ = [
    "TRANSLATIONS",
    "elements",
    "layers",
    "pooling",
    "quantized",
    "recurrent",
    "reductions",
    "shapes",
]
