"""Conversions between colour formats."""

from typing import Annotated, Literal

from armlab.errors import ShapeError
from armlab.graph.definition import operator
from armlab.graph.image_axes import has_channels_last, image_axes
from armlab.graph.parameters import Choice
from armlab.graph.primitives import Mix, Term
from armlab.ops._rules import derive, require_numbers, span, through_float32

_LUMA = {"r": 0.299, "g": 0.587, "b": 0.114, "a": 0.0}


@operator("Colour")
def convert_color(
    x: Term,
    source: Annotated[str, Choice(("rgb", "bgr", "rgba", "bgra"), initial="rgb")],
    target: Annotated[Literal["gray"], Choice(("gray",), initial="gray")],
) -> Term:
    """Converts colour to gray: 0.299 R + 0.587 G + 0.114 B, in full range. Alpha is ignored.

    An (H, W, C) image gives (H, W), and a batch (N, H, W, C) gives (N, H, W, 1).
    """
    require_numbers(x)
    image_axes(x.info)
    if not has_channels_last(x.info) or x.shape[-1] != len(source):
        advice = {3: "; try 'rgb'", 4: "; try 'rgba'"}.get(x.shape[-1], "")
        raise ShapeError(
            f"{source!r} needs an image of shape (H, W, {len(source)}), not {x.shape}"
            + (advice if has_channels_last(x.info) else "")
        )
    return through_float32(x, lambda image: _to_gray(image, source))


def _to_gray(x: Term, source: str) -> Term:
    shape, valid, layout = x.shape[:-1], x.info.valid_region[:-1], x.info.layout
    if len(shape) == 2:
        layout = layout and "HW"
    else:
        shape, valid = (*shape, 1), (*valid, span(0, 1))
    weights = tuple(_LUMA[channel] for channel in source)
    return Term(derive(x.info, shape=shape, layout=layout, valid=valid), Mix((weights,)), (x,))
