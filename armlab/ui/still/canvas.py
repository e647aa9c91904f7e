"""Shapes and text on a white ground. Lengths are in CSS pixels, and drawn at twice that."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from PIL import Image, ImageColor, ImageDraw, ImageFont

DENSITY = 2
INK, MUTED, RULE, PALE = "#212121", "#6b6b6b", "#d5d5d5", "#ededed"
LINE_HEIGHT = 15

Point = tuple[float, float]
Area = tuple[float, float, float, float]  # left, top, right, bottom


@cache
def _font(size: int, bold: bool) -> ImageFont.FreeTypeFont:
    # Pillow's own font lacks accents, arrows and most signs.
    path = Path(__file__).parent / "fonts" / f"Inter-{'SemiBold' if bold else 'Regular'}.otf"
    return ImageFont.truetype(path, size * DENSITY, layout_engine=ImageFont.Layout.BASIC)


def _one_line(text: str) -> str:
    return "".join(each if each.isprintable() else " " for each in text[:1000])


def text_width(text: str, size: int = 11, bold: bool = False) -> float:
    return _font(size, bold).getlength(_one_line(text)) / DENSITY


def shortened(text: str, width: float, size: int = 11, bold: bool = False) -> str:
    """Cuts out the middle, since long names tend to differ at one end or the other."""
    short, kept = text, min(len(text), int(width / 3))
    while kept >= 0 and text_width(short, size, bold) > width:
        short, kept = f"{text[: kept // 3]}…{text[len(text) - kept + kept // 3 :]}", kept - 1
    return short


def wrapped(text: str, width: float) -> list[str]:
    lines: list[str] = []
    for paragraph in text.splitlines():
        first, *words = paragraph.split(" ")
        lines.append(first)
        for word in words:
            if text_width(longer := f"{lines[-1]} {word}") <= width:
                lines[-1] = longer
            else:
                lines.append(word)
    return [shortened(line, width) for line in lines]


def tint(colour: str, strength: float) -> str:
    """The colour, thinned with white."""
    channels = ImageColor.getrgb(colour)
    return "#" + "".join(f"{round(255 - (255 - each) * strength):02x}" for each in channels)


class Canvas:
    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = width, height
        size = round(width * DENSITY), round(height * DENSITY)
        self.image = Image.new("RGB", size, "white")
        self._draw = ImageDraw.Draw(self.image)

    def paste(self, other: "Canvas", x: float, y: float) -> None:
        self.image.paste(other.image, (round(x * DENSITY), round(y * DENSITY)))

    def text(
        self,
        at: Point,
        text: str,
        colour: str = INK,
        anchor: str = "lm",
        size: int = 11,
        bold: bool = False,
    ) -> None:
        """`anchor` is Pillow's: left, middle or right, and then the height."""
        place = round(at[0] * DENSITY), round(at[1] * DENSITY)
        self._draw.text(place, _one_line(text), colour, _font(size, bold), anchor)

    def box(self, area: Area, fill: str | None, outline: str | None = None) -> None:
        """However small it is, it covers a pixel."""
        left, top, right, bottom = (round(each * DENSITY) for each in area)
        corners = left, top, max(left, right - 1), max(top, bottom - 1)
        self._draw.rectangle(corners, fill, outline, DENSITY)

    def hatch(self, area: Area, colour: str) -> None:
        left, top, right, bottom = area
        part = Canvas(right - left, bottom - top)
        for x in range(0, int(part.width + part.height), 5):
            part.line([(x, 0), (x - part.height, part.height)], colour)
        self.paste(part, left, top)

    def line(self, points: Sequence[Point], colour: str, width: float = 1) -> None:
        places = [(x * DENSITY, y * DENSITY) for x, y in points]
        self._draw.line(places, colour, round(width * DENSITY))

    def dashes(self, start: Point, end: Point, colour: str) -> None:
        across, down = end[0] - start[0], end[1] - start[1]
        parts = max(1, int(abs(across + 1j * down) / 3)) | 1
        points = [
            (start[0] + across * n / parts, start[1] + down * n / parts) for n in range(parts + 1)
        ]
        for n in range(0, parts, 2):
            self.line(points[n : n + 2], colour)

    def dot(self, at: Point, radius: float, colour: str) -> None:
        self._draw.circle((at[0] * DENSITY, at[1] * DENSITY), radius * DENSITY, colour, "white")
