"""Thin edges, and peaks."""

from typing import Annotated, Literal

from armlab.graph.definition import operator
from armlab.graph.parameters import Number
from armlab.memory import TensorInfo
from armlab.ops.image.channels import with_channels
from armlab.ops.lowering.batches import (
    as_batch,
    has_valid_pixels,
    like_one_channel,
    use,
    valid_part,
)
from armlab.ops.lowering.formula import Formula, apply, constant, evaluate
from armlab.ops.lowering.rules import BorderName, BorderValue, require_numbers
from armlab.ops.lowering.views import is_whole, reshaped, valid_if_whole
from armlab.ops.lowering.windows import windowed
from armlab.primitives import EdgeThinning, Hysteresis, Pad, Term

_LONGEST = 32767  # no gradient of uint8 is as long

_NEIGHBOURS = {
    "earlier": ((1, 1, 1), (1, 0, 0), (0, 0, 0)),
    "later": ((0, 0, 0), (0, 0, 1), (1, 1, 1)),
    "ring": ((1, 1, 1), (1, 0, 1), (1, 1, 1)),
    "square": ((1, 1, 1),) * 3,
}


@operator("Features")
def canny(
    x: Term,
    low: Annotated[float, Number(0, 1e6, (0, 500), initial=40)],
    high: Annotated[float, Number(0, 1e6, (0, 500), initial=100)],
    *,
    size: Literal[3, 5] = 3,
    norm: Literal["l1", "l2"] = "l1",
    border: BorderName = "replicate",
    border_value: BorderValue = 0,
) -> Term:
    """The thin edges of a uint8 image, as 255 on 0, in one channel.

    An edge is where Sobel's gradient is longest along its own direction. It must be longer than
    `high`, or longer than `low` and joined to such an edge by valid pixels. There is no blur. Of
    several channels each pixel takes the longest gradient, and thresholds in the wrong order are
    swapped. All that is as in OpenCV, which has only the replicated border, and also size 7.
    Compute Library takes one channel only.
    """
    require_numbers(x, ("uint8",))
    dx, dy = use("sobel", as_batch(x), size=size, border=border, border_value=border_value)
    limits = (int(min(limit, _LONGEST) ** (2 if norm == "l2" else 1)) for limit in (low, high))
    info = windowed(Term(with_channels([dx], 1)), (3, 3), "uint8", border)
    marks = Term(info, EdgeThinning(norm == "l2", *sorted(limits)), (dx, dy))
    if is_whole(marks) or not has_valid_pixels(marks):
        return like_one_channel(valid_if_whole(_joined(marks), marks), x)
    _, rows, columns, _ = info.valid_region
    frame = Pad("constant", rows.start, columns.start, 0, b"\0")
    return like_one_channel(Term(info, frame, (_joined(valid_part(marks)),)), x)


@operator("Features")
def non_max_suppression(
    x: Term,
    ties: Literal["keep", "last", "drop"] = "keep",
    *,
    border: BorderName = "replicate",
    border_value: BorderValue = 0,
) -> Term:
    """Sets each pixel to 0 that has a higher one among its eight neighbours, channel by channel.

    Of equal neighbours, "keep" keeps all, as comparing with OpenCV's `dilate` does. "last" keeps
    the last along the rows, as Compute Library does, and "drop" keeps none. For those two, a pixel
    at the edge ties with its own copy in a replicated border.
    """
    require_numbers(x)

    def highest(among: str) -> Formula:
        edge = {"border": border, "border_value": border_value}
        return Formula(use("dilate", x, mask=_NEIGHBOURS[among], **edge)[0])

    value = kept = Formula(x)
    zero = constant(0)
    if ties != "keep":
        kept = apply("select", value > highest("ring" if ties == "drop" else "later"), kept, zero)
    if ties != "drop":
        kept = apply(
            "select", highest("square" if ties == "keep" else "earlier") > value, zero, kept
        )
    return evaluate(kept, x.dtype)


def _joined(marks: Term) -> Term:
    images, height, width, _ = marks.shape
    as_rows = TensorInfo((images, 1, height, width), "uint8")
    return reshaped(Term(as_rows, Hysteresis(), (reshaped(marks, as_rows.shape),)), marks.shape)
