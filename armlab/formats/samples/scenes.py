"""Drawn scenes for the Lab's examples: parcels on a doorstep, and a tray of parts."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw, ImageFont

Pixels = NDArray[np.uint8]
PARTS_ON_THE_TRAY = 20


class Parcel(NamedTuple):
    """Lengths are shares of the picture's width."""

    x: float
    y: float
    side: float  # of its label
    degrees: float  # clockwise
    digit: int
    colour: tuple[int, ...] = (196, 152, 100)


PARCELS = (Parcel(0.34, 0.5, 0.135, -14, 7), Parcel(0.69, 0.56, 0.1, 9, 4, (176, 128, 82)))


def draw_doorstep(parcels: tuple[Parcel, ...] = PARCELS, width: int = 640) -> Pixels:
    """RGB, 4 by 3. Each parcel has a dark label with a flat's number."""
    image = Image.new("RGB", (2 * width, width * 3 // 2), "#b9664a")
    pen = ImageDraw.Draw(image)

    def at(*shares: float) -> list[float]:
        return [share * image.width for share in shares]

    for row, column in np.ndindex(14, 13):
        left, top = (column - row % 2 / 2) / 12, row / 26
        pen.rectangle(at(left, top, left + 1 / 12, top + 1 / 26), None, "#d9b9a3", width // 200)
    pen.rectangle(at(0.27, 0, 0.73, 0.5), "#f1ede3")
    pen.rectangle(at(0.3, 0, 0.7, 0.5), "#2f6f7a")
    for left, top in ((0.34, -0.02), (0.52, -0.02), (0.34, 0.24), (0.52, 0.24)):
        pen.rectangle(at(left, top, left + 0.14, top + 0.2), "#377f8b", "#245761", width // 120)
    pen.ellipse(at(0.665, 0.195, 0.69, 0.22), "#e3c05b")
    pen.rectangle(at(0, 0.5, 1, 0.75), "#a7a9a8")
    pen.rectangle(at(0, 0.68, 1, 0.75), "#8c8f90")
    for degrees in range(200, 345, 18):
        x, y = (
            0.1 + 0.07 * math.cos(math.radians(degrees)),
            0.44 + 0.1 * math.sin(math.radians(degrees)),
        )
        pen.ellipse(
            at(x - 0.03, y - 0.045, x + 0.03, y + 0.045), "#4d8f4b", "#37703a", width // 200
        )
    pen.polygon(at(0.04, 0.44, 0.16, 0.44, 0.14, 0.58, 0.06, 0.58), "#8f4a30")
    for parcel in parcels:
        draw_parcel(image, parcel)
    return np.asarray(image.reduce(2))


def draw_parcel(image: Image.Image, parcel: Parcel) -> None:
    side = max(2, round(parcel.side * image.width))
    box = Image.new("RGBA", (2 * side, side * 8 // 5), (*parcel.colour, 255))
    pen, x, y = ImageDraw.Draw(box), box.width / 2, box.height / 2
    darker = tuple(level * 4 // 5 for level in parcel.colour)
    pen.rectangle((0, y - side / 8, box.width, y + side / 8), darker)
    pen.rectangle((0, 0, box.width - 1, box.height - 1), None, darker, 1 + side // 30)
    pen.rectangle((x - side / 2, y - side / 2, x + side / 2, y + side / 2), "#16181d")
    font = ImageFont.load_default(0.9 * side)
    pen.text((x, y), str(parcel.digit), "#f5f3ec", font, "mm", stroke_width=side // 60)
    turned = box.rotate(-parcel.degrees, Image.Resampling.BILINEAR, expand=True)
    corner = np.multiply((parcel.x, parcel.y), image.width) - np.divide(turned.size, 2)
    image.paste(turned, (round(corner[0]), round(corner[1])), turned)


def draw_tray(gains: ArrayLike, barrel: float) -> Pixels:
    """Washers, nuts and screws, 480 by 640, as a poor camera sees them: bent, tinted and dim.

    The channels need `gains`, and the lens has k1 = `barrel` and a focal length of 600 pixels.
    """
    image, random = Image.new("L", (1280, 960), 100), np.random.default_rng(0)
    pen = ImageDraw.Draw(image)
    for number, (row, column) in enumerate(np.ndindex(4, PARTS_ON_THE_TRAY // 4)):
        ray = (np.array([column - 2, row - 1.5]) * 240 + random.uniform(-14, 14, 2)) / 1200
        x, y = ray * (1 + barrel * ray @ ray) * 1200 + (640, 480)
        radius, turn = random.uniform(46, 68), random.uniform(0, 180)
        if number % 3 == 2:
            tip = radius * np.array([math.cos(math.radians(turn)), math.sin(math.radians(turn))])
            pen.line([*np.subtract((x, y), tip), *np.add((x, y), tip)], 215, 26)
            pen.regular_polygon((*((x, y) - tip), 30), 6, round(turn), 215)
        else:
            pen.regular_polygon((x, y, radius), 6 if number % 3 else 48, round(turn), 215)
            pen.circle((x, y), radius * 0.45, 100)
    down, across = np.ogrid[:480, :640]
    light = 0.95 - 0.68 * np.hypot(down - 120, across - 140) / 616
    pixels = (np.asarray(image.reduce(2)) * light)[..., None] / gains
    return np.asarray((pixels + random.normal(0, 1, pixels.shape)).round().clip(0, 255), np.uint8)
