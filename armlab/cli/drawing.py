"""Draws what was found on the photo, for `armlab run --draw`."""

from collections.abc import Iterable

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from armlab.reports.findings import Finding
from armlab.reports.framing import Array
from armlab.ui.shared.colours import MARK_COLOUR, class_colour
from armlab.ui.shared.pictures import Scale, as_plane

_MOST_CAPTIONS = 100


def drawn_on(photo: Array, layout: str | None, findings: Iterable[Finding]) -> Array:
    """RGB, of the photo's size."""
    plane = as_plane(photo, layout)[..., :3]
    image = Image.fromarray(Scale.of(plane).levels(plane).squeeze()).convert("RGB")
    pen, line = ImageDraw.Draw(image), max(1, round(max(image.size) / 320))
    font, findings = ImageFont.load_default(6 + 4 * line), list(findings)
    reach = 2 * max(image.size)  # Pillow walks all of a line, however far outside it lies

    def near(places: Array) -> list[float]:
        return list(places.clip(-reach, reach).ravel().tolist())

    for each in reversed(findings):  # the best is first, and must lie on top
        colour = MARK_COLOUR if each.number is None else class_colour(each.number)
        for bone in each.bones:
            pen.line(near(bone), colour, line)
        for point in each.sure_points:
            pen.circle(near(point), 1.5 * line, colour, "black")
        if each.corners is None:
            continue
        pen.line(near(each.corners[[0, 1, 2, 3, 0, 1]]), colour, line, "curve")
        if each.caption and len(findings) <= _MOST_CAPTIONS:
            width, height = pen.textlength(each.caption, font) + 4 * line, 8 + 5 * line
            x, y = each.corners[0] - (line // 2, height)
            x, y = max(0, min(x, image.width - width)), max(0, min(y, image.height - height))
            pen.rectangle((x, y, x + width, y + height), colour)
            pen.text((x + 2 * line, y + height / 2), each.caption, "black", font, "lm")
    return np.asarray(image)
