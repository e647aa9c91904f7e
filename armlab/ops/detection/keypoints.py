"""Keypoints, such as the joints of a body. They are (x, y), as shares of a picture's sides."""

import math
from typing import Annotated, Literal

from armlab.errors import ArgumentError, ShapeError
from armlab.graph.definition import operator
from armlab.graph.example import Example, Operand
from armlab.graph.overlay import Overlay
from armlab.graph.parameters import Integers, Number
from armlab.ops.detection.suppression import PixelsOf, columns, model_values, table_of
from armlab.ops.lowering.batches import use
from armlab.ops.lowering.formula import Formula, apply, constant, evaluate
from armlab.ops.lowering.rules import size_of_picture
from armlab.ops.lowering.views import reshaped, sliced_along, valid_if_whole
from armlab.primitives import Term


@operator(
    "Detection",
    ("keypoints", "scores"),
    Overlay("keypoints", "keypoints", keypoint_scores="scores"),
    Example(lambda h, w, c: {"x": Operand((1, h, 3), span=(0, 1))}),
)
def decode_keypoints(
    x: Term,
    presence: Term | None = None,
    *,
    order: Literal["yxs", "xys", "xyz", "xy"] = "yxs",
    size: PixelsOf = None,
) -> tuple[Term, Term]:
    """A model's keypoints as (batch, K, 2), each (x, y) in shares of the sides, and their scores.

    After its batch, `x` has the numbers of `order` for each point, where "s" is a score and "z" a
    depth, which is dropped. They are shares, or pixels if `size` gives the picture's (height,
    width). MoveNet needs the defaults, and MediaPipe's hand `order="xyz", size=(224, 224)`.

    Such a model gives points even for an empty picture. If it also gives the chance that its object
    is there, wire that to `presence`, which multiplies the scores. Without an "s" they start at 1.
    """
    batch, numbers = math.prod(x.shape[:1]), math.prod(x.shape[1:])
    if len(x.shape) < 2 or numbers % len(order):
        raise ShapeError(
            f"it needs a batch with {len(order)} numbers for each point, not {x.shape}"
        )
    if presence and math.prod(presence.shape) != batch:
        raise ShapeError(f"presence must be one number for each of {batch}, not {presence.shape}")
    shape = batch, numbers // len(order)
    rows = reshaped(model_values(x), (*shape, len(order)))
    places = sliced_along(rows, 2, range(1, -1, -1) if order == "yxs" else range(2))
    places = evaluate(Formula(places) / constant((size or (1, 1))[::-1], (2,)), "float32")
    if order.endswith("s"):
        scores = reshaped(columns(rows, 2, 3), shape)
    else:
        (scores,) = use("broadcast_to", table_of(1), shape=shape)
    if presence:
        chance = Formula(reshaped(model_values(presence), (batch, 1)))
        scores = evaluate(Formula(scores) * chance, "float32")
    return valid_if_whole(places, x), valid_if_whole(scores, x)


@operator(
    "Detection",
    example=Example(lambda h, w, c: {"keypoints": Operand((2, 3, 2), "float32", (0, 1))}),
)
def keypoint_angles(
    keypoints: Term,
    image: Term,
    pair: Annotated[tuple[int, int], Integers(0, 65535, count=2)] = (0, 1),
    upright: Annotated[float, Number(-360, 360, (-180, 180))] = 0,
) -> Term:
    """How far each object is turned clockwise in `image`, in degrees, for `crop_box`.

    `keypoints` is (..., K, 2), in shares of that image's sides. In an upright object, the line from
    the first point of `pair` to the second has the direction `upright`: 0 is right, and -90 is up.
    The defaults level the eyes of MediaPipe's faces. Its palms need `pair=(0, 2), upright=-90`.
    """
    if len(keypoints.shape) < 2 or keypoints.shape[-1] != 2:
        raise ShapeError(f"it needs keypoints of (..., K, 2), not {keypoints.shape}")
    if max(pair) >= keypoints.shape[-2]:
        raise ArgumentError(f"there are {keypoints.shape[-2]} keypoints, so no pair {pair}")
    points, axis = model_values(keypoints), len(keypoints.shape) - 2
    start, end = (Formula(sliced_along(points, axis, index)) for index in pair)
    line = evaluate((end - start) * constant(size_of_picture(image)[::-1], (2,)), "float32")
    across, down = (Formula(sliced_along(line, axis, index)) for index in (0, 1))
    degrees = apply("atan2", down, across) * constant(180 / math.pi)
    return evaluate(degrees - constant(upright), "float32")
