"""One way of looking at a tensor, on a stage of some size."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TypedDict

import numpy as np

from armlab.memory import TensorInfo
from armlab.memory.info import describe
from armlab.reports.answers import RankedClass
from armlab.ui.preview.answers import Answer, ClassShare, Marks, Mask, Ranking
from armlab.ui.preview.marks import Mark
from armlab.ui.shared import pictures
from armlab.ui.shared.contents import Contents, Tiles
from armlab.ui.shared.pictures import Array, Bitmap, Region, Scale

_SMALLEST_CELL_WITH_NUMBERS = 30  # in CSS pixels
_MOST_BARS = 2048
_MAPS, _PLOT, _VALUES = "maps", "plot", "values"


class Frame(Bitmap):
    region: Region
    numbers: list[list[str]] | None  # each element's values, once it is large enough for them


class Series(TypedDict):
    """A vector of `length` elements, as the least and the greatest of each stretch."""

    length: int
    lows: list[float]
    highs: list[float]


class Overview(TypedDict):
    description: str
    quantization: str | None  # how the real values follow from the raw ones
    raw: bool
    height: int
    width: int
    channels: list[str]  # the ways to look at it
    channel: str
    range: tuple[float, float]  # the values at the two ends of `ramp`
    ramp: list[str]
    histograms: list[list[int]]
    valid: Region | None
    overview: Frame
    exact: bool  # False for the quick frames that follow a moving slider
    tiles: Tiles | None
    series: Series | None
    ranking: list[RankedClass] | None
    marks: list[Mark]
    legend: list[ClassShare] | None
    summary: str | None  # of what is drawn over the image


@dataclass(frozen=True)
class Stage:
    width: int = 400
    height: int = 300
    density: float = 1  # device pixels in a CSS pixel


def looks(contents: Contents, answer: Answer | None) -> dict[str, slice]:
    """The ways to look at a tensor, the best first, and the channels that each shows."""
    every, plane = slice(None), contents.plane
    ways = {answer.kind: every} if isinstance(answer, Marks | Mask) else {}
    if isinstance(answer, Ranking) or contents.is_thin:
        ways[_PLOT] = every
    if contents.has_maps:
        ways[_MAPS] = every
        return ways | {f"channel {n}": slice(n, n + 1) for n in range(plane.shape[2])}
    return ways | (pictures.channel_choices(plane) if plane.shape[2] > 1 else {_VALUES: every})


@dataclass(frozen=True)
class Viewport:
    """All that stays the same while the camera moves."""

    contents: Contents
    answer: Answer | None
    look: str
    raw: bool  # whether a quantised tensor shows its integers
    stage: Stage
    exact: bool

    @cached_property
    def over_image(self) -> Marks | Mask | None:
        is_drawn = isinstance(self.answer, Marks | Mask) and self.answer.kind == self.look
        return self.answer if is_drawn and not isinstance(self.answer, Ranking) else None

    @cached_property
    def tiles(self) -> Tiles | None:
        aspect = self.stage.width / self.stage.height
        return Tiles.of(self.contents.plane, aspect) if self.look == _MAPS else None

    @cached_property
    def channels(self) -> slice:
        return looks(self.contents, self.answer)[self.look]

    @cached_property
    def real(self) -> Array:
        return self.contents.as_plane(self.contents.real)

    @cached_property
    def values(self) -> Array:
        return (self.contents.plane if self.raw else self.real)[..., self.channels]

    @cached_property
    def plane(self) -> Array:
        if isinstance(self.over_image, Mask):
            return self.over_image.picture
        if self.over_image:
            return self.over_image.image.plane[..., :3]
        if self.look == _PLOT:
            return self.values.reshape(1, -1, 1)
        return self.tiles.lay_out(self.values) if self.tiles else self.values

    @cached_property
    def scale(self) -> Scale:
        return Scale.of_most(self.plane) if self.tiles else Scale.of(self.plane)

    @cached_property
    def fitting_cell(self) -> float:
        height, width = self.plane.shape[:2]
        return float(min(self.stage.height / height, self.stage.width / width))

    @cached_property
    def whole(self) -> Overview:
        height, width = self.plane.shape[:2]
        info, answer, over = self.contents.info, self.answer, self.over_image
        valid = None if over or self.tiles else _valid_region(info)
        counted = self.values.reshape(len(self.values), -1, 1) if self.tiles else self.plane
        counted = counted if self.exact else pictures.sampled(counted, 128, 128)
        has_no_ranking = isinstance(answer, Ranking) and not answer.best
        return {
            "description": describe(info),
            "quantization": _formula(info),
            "raw": self.raw,
            "height": height,
            "width": width,
            "channels": list(looks(self.contents, answer)),
            "channel": self.look,
            "range": (self.scale.low, self.scale.high),
            "ramp": pictures.ramp(self.plane, self.scale),
            "histograms": pictures.histograms(counted, self.scale),
            "valid": valid,
            "overview": self._frame(Region(0, 0, height, width), self.fitting_cell),
            "exact": self.exact,
            "tiles": self.tiles,
            "series": self._series() if self.look == _PLOT else None,
            "ranking": answer.best if isinstance(answer, Ranking) else None,
            "marks": over.marks if isinstance(over, Marks) else [],
            "legend": over.legend if isinstance(over, Mask) else None,
            "summary": answer.summary if answer and (over or has_no_ranking) else None,
        }

    def detail(self, zoom: float, x: float, y: float) -> Frame | None:
        """What the camera sees, unless the overview says as much."""
        cell = zoom * self.fitting_cell
        if zoom == 1 and cell < _SMALLEST_CELL_WITH_NUMBERS:
            return None
        top, bottom = _span(y, self.stage.height / cell, self.plane.shape[0])
        left, right = _span(x, self.stage.width / cell, self.plane.shape[1])
        return self._frame(Region(top, left, bottom, right), cell)

    def read(self, row: int, column: int) -> str:
        """What lies at a place in the picture, or at an index of the plot."""
        place: tuple[int, ...] = (row, column)
        if isinstance(mask := self.over_image, Mask):
            under = mask.stretched[row : row + 1, column : column + 1].ravel().tolist()
            return " ".join(map(mask.label, under))
        if self.over_image:
            return f"x {column}, y {row}"
        channels = self.channels
        if self.tiles:
            row, column, channel = place = self.tiles.element(row, column)
            channels = slice(channel, channel + 1)
        raw, real = (
            plane[row : row + 1, column : column + 1, channels].ravel()
            for plane in (self.contents.plane, self.real)
        )
        if self.look == _PLOT:
            place = (column,)
            raw, real = (p.ravel()[column : column + 1] for p in (self.contents.plane, self.real))
        meant = f" → {' '.join(map(_short, real))}" if self.contents.info.quantization else ""
        return f"{list(place)} = {' '.join(map(str, raw))}{meant}" if raw.size else ""

    def index_at(self, row: int, column: int) -> tuple[int, ...] | None:
        """The tensor's element at a place in the picture; of a pixel, its first channel."""
        array, channel = self.contents.array, self.channels.start or 0
        if self.tiles:
            row, column, channel = self.tiles.element(row, column)
        numbers = self.contents.as_plane(np.arange(array.size).reshape(array.shape))
        found = numbers[row : row + 1, column : column + 1, channel : channel + 1].ravel()
        if self.look == _PLOT:
            found = numbers.ravel()[column : column + 1]
        if self.over_image or not found.size:
            return None
        return tuple(map(int, np.unravel_index(found[0], array.shape)))

    def _series(self) -> Series:
        lows, highs = pictures.envelope(self.values.ravel(), _MOST_BARS)
        return {"length": self.values.size, "lows": lows.tolist(), "highs": highs.tolist()}

    def _frame(self, region: Region, cell: float) -> Frame:
        part = region.of(self.plane)
        numbers = None
        if cell >= _SMALLEST_CELL_WITH_NUMBERS and not self.over_image:
            numbers = [[_short(value) for value in element] for row in part for element in row]
        height, width = pictures.fitted(part, cell * (self.stage.density if self.exact else 0.75))
        if not self.exact:
            part = pictures.sampled(part, height, width)
        pixels = pictures.bitmap(part, self.scale, height, width)
        return {**pixels, "region": region, "numbers": numbers}


def _formula(info: TensorInfo) -> str | None:
    if (quantization := info.quantization) is None:
        return None
    if isinstance(quantization.scale, tuple) or isinstance(quantization.zero_point, tuple):
        return f"a scale for each index along axis {quantization.axis}"
    sign = "+" if quantization.zero_point < 0 else "−"
    return f"real = {quantization.scale:.4g} × (raw {sign} {abs(quantization.zero_point)})"


def _span(centre: float, visible: float, length: int) -> tuple[int, int]:
    start = min(length - 1, max(0, math.floor(centre * length - visible / 2)))
    return start, min(length, math.ceil(start + visible) + 1)


def _short(value: np.generic) -> str:
    return f"{value:.4g}" if isinstance(value, np.floating) else str(int(value.item()))


def _valid_region(info: TensorInfo) -> Region | None:
    """The valid rows and columns of an image that is not valid all over."""
    if len(info.shape) not in (2, 3):
        return None
    rows, columns = info.valid_region[:2]
    region = Region(rows.start, columns.start, rows.stop, columns.stop)
    return None if region == (0, 0, *info.shape[:2]) else region
