"""A drawn test scene: the default input, so that nothing has to be downloaded.

Each part shows up one kind of fault. Bars and ramps show colour and rounding, the zone plate and
the star show aliasing, the slanted squares show edges, and the text shows blur.
"""

import math

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from armlab.errors import ShapeError
from armlab.formats.images import MAX_PIXELS
from armlab.memory.layout import whole_number

_INK, _PAPER, _MUTED = "#0e1526", "#f5f3ec", "#aab8d4"
_SKY = np.array([[16, 24, 48], [28, 62, 96]])
_BARS = ("#f5f3ec", "#f7d13d", "#35c4dc", "#3cb868", "#d6479f", "#e8483a", "#3556d8", "#0e1526")
_SMOOTHED_UP_TO = 4_000_000  # pixels; larger scenes have edges fine enough without supersampling


def draw_scene(height: int = 480, width: int = 640) -> NDArray[np.uint8]:
    """An RGB image of colour bars, ramps, a zone plate, a star, slanted edges and text."""
    height, width = whole_number(height, "height"), whole_number(width, "width")
    if min(height, width) < 1 or height * width > MAX_PIXELS:
        raise ShapeError(f"a scene has 1 to {MAX_PIXELS:,} pixels, not {height} by {width}")
    oversampling = 2 if height * width <= _SMOOTHED_UP_TO else 1
    canvas = _Canvas(height * oversampling, width * oversampling)
    _draw_bars(canvas)
    _draw_star(canvas)
    _draw_squares(canvas)
    _draw_text(canvas)
    pixels = np.array(canvas.image.reduce(oversampling))
    _draw_ramp(pixels)
    _draw_zone_plate(pixels)
    return pixels


def _unit(height: int, width: int) -> float:
    """Lengths are given for 480 by 640 and scaled by this, so that circles stay round."""
    return min(height / 480, width / 640)


class _Canvas:
    def __init__(self, height: int, width: int) -> None:
        self.height, self.width, self.unit = height, width, _unit(height, width)
        sky = np.linspace(_SKY[0], _SKY[1], height).round().astype(np.uint8)
        self.image = Image.fromarray(sky[:, None]).resize((width, height), Image.Resampling.NEAREST)
        self.draw = ImageDraw.Draw(self.image)

    def point(self, across: float, down: float) -> tuple[float, float]:
        return across * self.width, down * self.height


def _draw_bars(canvas: _Canvas) -> None:
    for index, colour in enumerate(_BARS):
        corners = canvas.point(index / len(_BARS), 0), canvas.point((index + 1) / len(_BARS), 0.17)
        canvas.draw.rectangle(corners, colour)


def _draw_star(canvas: _Canvas) -> None:
    (x, y), radius = canvas.point(0.845, 0.49), 78 * canvas.unit
    box = x - radius, y - radius, x + radius, y + radius
    canvas.draw.ellipse(box, _INK)
    for degrees in range(0, 360, 20):
        canvas.draw.pieslice(box, degrees, degrees + 10, _BARS[1])


def _draw_squares(canvas: _Canvas) -> None:
    x, y = canvas.point(0.155, 0.49)
    for index, colour in enumerate((_BARS[5], _PAPER, _BARS[2], _INK)):
        radius, turn = 92 * 0.68**index * canvas.unit, math.radians(50 + 18 * index)
        angles = [turn + corner * math.pi / 2 for corner in range(4)]
        corners = [(x + radius * math.cos(a), y + radius * math.sin(a)) for a in angles]
        canvas.draw.polygon(corners, colour)


def _draw_text(canvas: _Canvas) -> None:
    lines = [
        ("armlab", 0.04, 0.94, 84, _PAPER),
        ("Every byte has an address", 0.53, 0.845, 22, _PAPER),
        ("and every step has its time: 0123456789", 0.53, 0.897, 14, _MUTED),
        ("Small print is the first thing that a blur takes away from you.", 0.53, 0.94, 10, _MUTED),
    ]
    for text, across, down, size, colour in lines:
        if size * canvas.unit >= 2:
            font = ImageFont.load_default(size * canvas.unit)
            canvas.draw.text(canvas.point(across, down), text, colour, font, anchor="ls")


def _draw_ramp(pixels: NDArray[np.uint8]) -> None:
    height, width = pixels.shape[:2]
    ramp = np.linspace(0, 255, width).round()
    pixels[round(0.17 * height) : round(0.22 * height)] = ramp[:, None]


def _draw_zone_plate(pixels: NDArray[np.uint8]) -> None:
    """Rings whose frequency grows with the radius, to 0.3 cycles a pixel at the rim."""
    height, width = pixels.shape[:2]
    radius = round(112 * _unit(height, width))
    if radius < 2:
        return
    top, left = round(0.49 * height) - radius, width // 2 - radius
    y, x = np.ogrid[-radius : radius + 1, -radius : radius + 1]
    distance = np.hypot(y, x)
    rings = 127.5 + 127.5 * np.cos(0.3 * math.pi * distance**2 / radius)
    cover = np.clip(radius - distance, 0, 1)[..., None]
    patch = pixels[top : top + 2 * radius + 1, left : left + 2 * radius + 1]
    patch[...] = (rings[..., None] * cover + patch * (1 - cover)).round()
