"""Follows points from one image to the next."""

import math
from typing import Annotated

from armlab.errors import ShapeError
from armlab.graph.definition import operator
from armlab.graph.example import Example, Operand
from armlab.graph.overlay import Overlay
from armlab.graph.parameters import Integer, Number
from armlab.memory import TensorInfo
from armlab.ops.lowering.batches import as_batch, as_gray, batch_shape, use, valid_part
from armlab.ops.lowering.formula import Formula, apply, constant, evaluate
from armlab.ops.lowering.rules import ARITHMETIC_TYPES, common_span, convert, require_numbers
from armlab.ops.lowering.views import reshaped, sliced, valid_if_whole
from armlab.primitives import OpticalFlow, Term


@operator(
    "Features",
    outputs=("moved", "found", "error"),
    overlay=Overlay("flow", "moved", over="later", found="found", starts="points"),
    example=Example(
        lambda h, w, c: {"points": Operand((4, 2), "float32", (0, min(h, w) - 1))}, {"window": 5}
    ),
)
def optical_flow(
    earlier: Term,
    later: Term,
    points: Term,
    window: Annotated[int, Integer(3, 127, odd=True)] = 21,
    levels: Annotated[int, Integer(1, 17, slider=(1, 8))] = 4,
    *,
    iterations: Annotated[int, Integer(1, 100)] = 30,
    epsilon: Annotated[float, Number(0, 10, (0, 1), 0.001)] = 0.01,
    min_eigenvalue: Annotated[float, Number(0, 1000, (0, 0.01), 0.0001)] = 1e-4,
) -> tuple[Term, Term, Term]:
    """Where `points` of one uint8 image have moved to in the next, by pyramidal Lucas-Kanade.

    The last axis of `points` is x and y. Colour is first turned to gray, and only what is valid in
    both images is used. On each of up to `levels` levels larger than the window, a point takes up
    to `iterations` steps, ending with one of `epsilon` pixels or less.

    `moved` is float32, `found` is bool, and `error` is the window's mean absolute difference. A
    point is lost if it starts or ends outside the image, or if its window is flatter than
    `min_eigenvalue`. It then moves to (-1, -1) with an error of 0, so the unfilled points of a list
    stay unfilled.

    OpenCV's `maxLevel` is `levels` - 1. It keeps points up to a window outside the image, and its
    fixed-point sums move a result slightly. Compute Library rounds each point to a whole pixel.
    """
    for image in (earlier, later):
        require_numbers(image, ("uint8",))
    require_numbers(points, (*ARITHMETIC_TYPES, "int32"))
    sizes = [as_batch(image).shape[:3] for image in (earlier, later)]
    if sizes[0] != sizes[1]:
        raise ShapeError(f"the images need one size, not {earlier.shape} and {later.shape}")
    batch = batch_shape(earlier)
    if points.shape[-1:] != (2,) or points.shape[:-1][: len(batch)] != batch:
        wanted = ", ".join(map(str, (*batch, "any number", 2)))
        raise ShapeError(f"points must have the shape ({wanted}), not {points.shape}")

    images = [as_gray(earlier), as_gray(later)]
    shared = [common_span(s) for s in zip(*(i.info.valid_region for i in images), strict=True)]
    images = [valid_part(reshaped(image, image.shape, shared)) for image in images]
    planes, height, width, _ = images[0].shape
    levels = 1 + sum(math.ceil(min(height, width) / 2**n) > window for n in range(1, levels))
    pyramids = [use("gaussian_pyramid", image, levels=levels, border="reflect") for image in images]

    count = math.prod(points.shape) // (2 * planes)
    starts = reshaped(convert(points, "float32"), (planes, count, 2, 1))
    corner = (shared[2].start, shared[1].start)
    if any(corner):
        starts = evaluate(Formula(starts) - constant(corner, (2, 1)), "float32")
    tracks: tuple[Term, ...] = ()
    for level in reversed(range(levels)):
        track = OpticalFlow(level, window, iterations, epsilon, min_eigenvalue)
        operands = (pyramids[0][level], pyramids[1][level], starts, *tracks)
        tracks = (Term(TensorInfo((planes, count, 4, 1), "float32"), track, operands),)
    moved, found, error = (
        sliced(tracks[0], [range(planes), range(count), pick, range(1)])
        for pick in (range(2), range(2, 3), range(3, 4))
    )
    if any(corner):
        back = Formula(moved) + constant(corner, (2, 1))
        moved = evaluate(apply("select", Formula(found), back, Formula(moved)), "float32")
    return (
        valid_if_whole(reshaped(moved, points.shape), points),
        valid_if_whole(reshaped(convert(found, "bool"), points.shape[:-1]), points),
        valid_if_whole(reshaped(error, points.shape[:-1]), points),
    )
