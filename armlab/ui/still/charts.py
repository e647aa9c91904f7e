"""One kind of chart: boxes, lines and dots over two axes. Arenas, bars and timelines are boxes."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from PIL import ImageColor

from armlab.ui.still.canvas import INK, MUTED, PALE, RULE, Canvas, Point, shortened, text_width
from armlab.ui.still.panels import WIDTH

HALF_WIDTH = WIDTH // 2 - 10
_WIDEST_LABEL = 130


@dataclass(frozen=True)
class Axis:
    """`low` is at the left or the bottom."""

    low: float
    high: float
    ticks: Mapping[float, str]
    label: str = ""
    logarithmic: bool = False

    @classmethod
    def linear(
        cls,
        low: float,
        high: float,
        write: Callable[[float], str],
        label: str = "",
        least: float = 0,
    ) -> "Axis":
        """Ticks are at round numbers, at `least` that far apart."""
        high = high if high > low else low + 1
        power = 10.0 ** math.floor(math.log10((high - low) / 4))
        step = max(least, next(n * power for n in (1, 2, 5, 10) if n * power >= (high - low) / 4.5))
        places = range(math.ceil(low / step), math.floor(high / step) + 1)
        return cls(low, high, {n * step: write(n * step) for n in places}, label)

    @classmethod
    def powers(cls, low: float, high: float, write: Callable[[float], str], label: str) -> "Axis":
        powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)))
        factors = (1, 3) if len(powers) < 4 else (1,)
        places = (factor * 10.0**power for power in powers for factor in factors)
        return cls(low, high, {at: write(at) for at in places if low <= at <= high}, label, True)

    @classmethod
    def lanes(cls, names: Sequence[str]) -> "Axis":
        """Lane n lies between n and n + 1, with the first at the top."""
        return cls(len(names) or 1, 0, {n + 0.5: name for n, name in enumerate(names)})

    def share(self, value: float) -> float:
        if self.logarithmic:
            return math.log(value / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)


class Box(NamedTuple):
    """`name` is written inside if it fits, and `value` to its right."""

    x: Point
    y: Point
    colour: str
    name: str = ""
    value: str = ""


class Line(NamedTuple):
    points: Sequence[Point]
    colour: str = INK
    dashed: bool = False


class Dot(NamedTuple):
    at: Point
    colour: str


@dataclass(frozen=True)
class Chart:
    x: Axis
    y: Axis
    boxes: Sequence[Box] = ()
    lines: Sequence[Line] = ()
    dots: Sequence[Dot] = ()
    legend: Mapping[str, str] = field(default_factory=dict)  # a colour for each name
    width: int = WIDTH
    height: int = 170  # of the area between the axes

    def draw(self) -> Canvas:
        labels = {at: shortened(text, _WIDEST_LABEL, 10) for at, text in self.y.ticks.items()}
        left = max([4, *(text_width(text, 10) for text in labels.values())]) + 6
        top = 20 if self.y.label else 5
        bottom = top + self.height
        canvas = Canvas(self.width, bottom + 30 + 14 * bool(self.legend))
        # The plot is a canvas of its own, which cuts off whatever lies past the axes.
        plot = Canvas(self.width - left - 4, self.height)
        canvas.text((0, 6), self.y.label, MUTED, size=10)
        canvas.text((self.width - 4, bottom + 23), self.x.label, MUTED, "rm", 10)
        for at, text in labels.items():
            y = self.height * (1 - self.y.share(at))
            canvas.text((left - 5, top + y), text, MUTED, "rm", 10)
            plot.line([(0, y), (plot.width, y)], PALE)
        for at, text in self.x.ticks.items():
            x = plot.width * self.x.share(at)
            centre = min(left + x, self.width - text_width(text, 10) / 2)
            canvas.text((centre, bottom + 9), text, MUTED, "mm", 10)
            plot.line([(x, 0), (x, plot.height)], PALE)
        self._draw_marks(plot)
        canvas.paste(plot, left, top)
        canvas.line([(left - 1, top), (left - 1, bottom), (self.width - 4, bottom)], RULE)
        x = 0
        for name, colour in self.legend.items():
            canvas.dot((x + 4, bottom + 37), 4, colour)
            canvas.text((x + 11, bottom + 37), name, size=10)
            x += text_width(name, 10) + 20
        return canvas

    def _draw_marks(self, plot: Canvas) -> None:
        def place(x: float, y: float) -> Point:
            return plot.width * self.x.share(x), plot.height * (1 - self.y.share(y))

        for box in self.boxes:
            (left, one), (right, other) = place(box.x[0], box.y[0]), place(box.x[1], box.y[1])
            top, bottom = sorted((one, other))
            plot.box((left, top + 0.5, right - 0.5, bottom), box.colour)
            if box.name and bottom - top > 11 and right - left > min(60, text_width(box.name) + 5):
                gray = ImageColor.getcolor(box.colour, "L")
                ink = "black" if isinstance(gray, int) and gray > 130 else "white"
                name = shortened(box.name, right - left - 5, 10)
                plot.text((left + 3, min(top + 8, (top + bottom) / 2)), name, ink, size=10)
            if box.value:
                plot.text((right + 4, (top + bottom) / 2), box.value, size=10)
        for line in self.lines:
            points = [place(*point) for point in line.points]
            if line.dashed:
                plot.dashes(points[0], points[-1], line.colour)
            else:
                plot.line(points, line.colour, 1.5)
        for dot in self.dots:
            plot.dot(place(*dot.at), 4, dot.colour)


def bar_chart(
    bars: Sequence[tuple[str, float, str]],
    write: Callable[[float], str],
    label: str,
    width: int = WIDTH,
) -> Chart:
    """A bar for each name, length and colour. One that is not finite is as long as the longest."""
    longest = max((value for _, value, _ in bars if math.isfinite(value)), default=0) or 1
    boxes = [
        Box(
            (0, value if value <= longest else longest),
            (n + 0.15, n + 0.85),
            colour,
            "",
            write(value),
        )
        for n, (_, value, colour) in enumerate(bars)
    ]
    x = Axis.linear(0, longest * (1 + 130 / width), write, label)
    y = Axis.lanes([name for name, _, _ in bars])
    return Chart(x, y, boxes, width=width, height=16 * max(1, len(bars)))
