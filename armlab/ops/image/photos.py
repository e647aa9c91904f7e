"""One operator that takes a photo in any of the forms that image files have."""

from typing import Literal

from armlab.errors import DTypeError, ShapeError
from armlab.graph.definition import lower_as, operator
from armlab.graph.example import Example
from armlab.ops.image.color import convert_color
from armlab.ops.lowering.formula import Formula, constant, evaluate
from armlab.ops.tensor.shapes import reshape
from armlab.primitives import Term

_FORMATS: dict[tuple[int, ...], str] = {(): "gray", (1,): "gray", (3,): "rgb", (4,): "rgba"}


@operator("Colour", example=Example(channels=4))
def convert_pixels(x: Term, target: Literal["rgb", "gray", "rgba"] = "rgb") -> Term:
    """A gray, RGB or RGBA photo of 8 or 16 bits, as uint8 in the `target` format.

    The shape says which it is, so one graph serves a folder that mixes them. "gray" is (H, W).
    16 bits are divided by 257, and colours convert as in `convert_color`. A photo that is in the
    target format already costs nothing.
    """
    if x.dtype not in ("uint8", "uint16") or x.info.quantization:
        raise DTypeError(f"it takes plain uint8 or uint16 pixels, not {x.info}")
    if len(x.shape) < 2 or x.shape[2:] not in _FORMATS:
        raise ShapeError(f"it needs a photo of shape (H, W), (H, W, 3) or (H, W, 4), not {x.shape}")
    source = _FORMATS[x.shape[2:]]
    if x.dtype == "uint16":
        x = evaluate(Formula(x) / constant(257), "uint8")
    if x.shape[2:] == (1,):
        x = lower_as(reshape, x, shape=x.shape[:2])
    return lower_as(convert_color, x, source=source, target=target)
