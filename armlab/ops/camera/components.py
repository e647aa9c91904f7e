"""From a mask to a list of the objects in it."""

from typing import Annotated, Literal

from armlab._native import lib
from armlab.errors import ShapeError
from armlab.graph.definition import operator
from armlab.graph.example import Example, Operand
from armlab.graph.overlay import Overlay
from armlab.graph.parameters import MAX_SIDE, Integer
from armlab.memory import TensorInfo
from armlab.ops.lowering.batches import as_batch, batch_shape, like_one_channel, use
from armlab.ops.lowering.formula import Formula, constant, evaluate
from armlab.ops.lowering.rules import convert, require_numbers
from armlab.ops.lowering.views import reshaped, sliced, valid_if_whole
from armlab.primitives import Components, Term


@operator(
    "Features",
    ("labels", "boxes", "areas", "centres", "count"),
    Overlay("components", "boxes", over="x", count="count", areas="areas", keypoints="centres"),
    Example(lambda h, w, c: {"x": Operand(span=(0, 1))}, {"connectivity": 4, "max_count": 6}),
)
def connected_components(
    x: Term,
    connectivity: Literal[4, 8] = 8,
    max_count: Annotated[int, Integer(1, 2**20, slider=(1, 1024))] = 256,
) -> tuple[Term, ...]:
    """Numbers the groups of touching pixels in a uint8 or bool mask, and measures each.

    A pixel is in the mask if any of its channels is not 0. Pixels touch by their sides, and with a
    `connectivity` of 8 by their corners too.

    `labels` is int32: 0 for the background, and then from 1 in the order of the first pixels along
    the rows. Row i of the others describes label i + 1, and rows past the count are zeros.

    `boxes` are int32 (top, left, bottom, right), so that `x[top:bottom, left:right]` holds the
    component. `areas` count pixels, and `centres` are float32 (x, y). `count` is the true number,
    and all have labels even if it is over `max_count`; only the first `max_count` are described.

    OpenCV's boxes are (x, y, width, height), its row 0 is the background, and it may number
    the components in another order.
    """
    require_numbers(x, ("uint8", "bool"))
    batch = as_batch(convert(x, "uint8"))
    images, height, width, channels = batch.shape
    if channels > 1:
        (batch,) = use("max", batch, axis=3, keepdims=True)
    if max(height, width) > MAX_SIDE or height * width >= 2**31:
        raise ShapeError(
            f"it takes sides of up to {MAX_SIDE} and under 2**31 pixels, not {x.shape}"
        )
    mask, primitive = reshaped(batch, (images, 1, height, width)), Components(connectivity == 8)
    labels = Term(TensorInfo(mask.shape, "int32"), primitive, (mask,))
    info = TensorInfo((images, 1, max_count + 1, lib.AL_COMPONENT_FIELDS), "int32")
    table = Term(info, primitive, (mask, labels))

    def part(rows: range | int, fields: range | int) -> Term:
        return sliced(table, [range(images) if batch_shape(x) else 0, 0, rows, fields])

    boxes, areas, centres = (part(range(max_count), f) for f in (range(4), 4, range(5, 7)))
    centres = evaluate(
        Formula(convert(centres, "float32")) * constant(2.0**-lib.AL_CENTRE_BITS), "float32"
    )
    results = like_one_channel(reshaped(labels, batch.shape), x), boxes, areas, centres
    return tuple(valid_if_whole(each, x) for each in (*results, part(max_count, 0)))
