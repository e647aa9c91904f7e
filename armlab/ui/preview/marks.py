"""Findings as marks for the browser to draw, and drawn here for thumbnails, stills and files."""

from collections.abc import Sequence
from typing import NotRequired, TypedDict

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from armlab.reports.findings import Finding
from armlab.ui.shared.colours import MARK_COLOUR, class_colour
from armlab.ui.shared.pictures import Array, Scale, as_plane

MOST_MARKS = 2000
_MOST_CAPTIONS = 40


class Mark(TypedDict):
    at: list[float]  # x and y: of a point, an arrow's two ends, or a box's four corners
    points: NotRequired[list[list[float]]]
    bones: NotRequired[list[list[float]]]
    label: NotRequired[str]
    colour: NotRequired[str]


def marks_of(found: Sequence[Finding]) -> list[Mark]:
    marks = [
        Mark(
            at=[] if each.corners is None else each.corners.ravel().tolist(),
            points=each.sure_points.tolist(),
            bones=each.bones.tolist(),
            label=each.caption if len(found) <= _MOST_CAPTIONS else "",
            colour=MARK_COLOUR if each.number is None else class_colour(each.number),
        )
        for each in found[:MOST_MARKS]
    ]
    return [mark for mark in marks if np.isfinite(mark["at"]).all()]


def drawn_on(photo: Array, layout: str | None, found: Sequence[Finding]) -> Array:
    """RGB, of the photo's size."""
    plane = as_plane(photo, layout)[..., :3]
    image = Image.fromarray(Scale.of(plane).levels(plane).squeeze()).convert("RGB")
    draw_marks(image, marks_of(found), max(1, round(max(image.size) / 320)))
    return np.asarray(image)


def draw_marks(
    image: Image.Image, marks: Sequence[Mark], line: int, zoom: float | None = None
) -> None:
    """With a `zoom`, the image is a small copy, which has no room for labels."""
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(6 + 4 * line)
    reach = 2 * max(image.size)  # Pillow walks all of a line, however far outside it lies

    def near(places: list[float]) -> list[float]:
        return [min(max(each * (zoom or 1), -reach), reach) for each in places]

    for mark in reversed(marks):  # the best is first, and must lie on top
        colour, corners = mark["colour"], near(mark["at"])
        for bone in mark["bones"]:
            pen.line(near(bone), colour, line)
        for point in mark["points"]:
            pen.circle(near(point), 1 if zoom else 1.5 * line, colour)
        if corners:
            pen.line(corners + corners[:4], colour, line, "curve")
        if corners and mark["label"] and not zoom:
            width, height = pen.textlength(mark["label"], font) + 4 * line, 8 + 5 * line
            x = max(0, min(corners[0] - line // 2, image.width - width))
            y = max(0, min(corners[1] - height, image.height - height))
            pen.rectangle((x, y, x + width, y + height), colour)
            pen.text((x + 2 * line, y + height / 2), mark["label"], "black", font, "lm")
