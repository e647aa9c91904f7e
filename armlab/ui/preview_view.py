"""The Preview view: a tensor as a picture, down to its numbers."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import traitlets
from numpy.typing import ArrayLike

from armlab.memory import Tensor, TensorInfo
from armlab.memory.info import describe
from armlab.ui import pictures
from armlab.ui.colours import tensor_colour
from armlab.ui.pictures import Array, Region, Scale
from armlab.ui.selection import Selection
from armlab.ui.view import View
from armlab.ui.worker import Worker

_SMALLEST_CELL_WITH_NUMBERS = 30  # in CSS pixels


@dataclass(frozen=True, eq=False)
class Contents:
    """A tensor's values, which nobody changes, and its type."""

    array: Array
    info: TensorInfo

    @cached_property
    def plane(self) -> Array:
        return pictures.as_plane(self.array, self.info.layout)

    @cached_property
    def thumbnail(self) -> dict[str, Any]:
        return pictures.thumbnail(self.array, self.info.layout)


@dataclass(frozen=True)
class _Stage:
    width: int = 400
    height: int = 300
    density: float = 1  # device pixels in a CSS pixel


@dataclass(frozen=True)
class _Sight:
    """Some channels of a tensor on a stage: all that stays the same while the camera moves."""

    contents: Contents
    channel: str
    stage: _Stage
    exact: bool

    @cached_property
    def plane(self) -> Array:
        plane = self.contents.plane
        return plane[..., pictures.channel_choices(plane)[self.channel]]

    @cached_property
    def scale(self) -> Scale:
        return Scale.of(self.plane)

    @cached_property
    def fitting_cell(self) -> float:
        height, width = self.plane.shape[:2]
        return float(min(self.stage.height / height, self.stage.width / width))

    @cached_property
    def whole(self) -> dict[str, Any]:
        height, width = self.plane.shape[:2]
        valid = _valid_region(self.contents.info)
        counted = self.plane if self.exact else pictures.sampled(self.plane, 128, 128)
        return {
            "description": describe(self.contents.info),
            "height": height,
            "width": width,
            "channels": list(pictures.channel_choices(self.contents.plane)),
            "channel": self.channel,
            "range": [self.scale.low, self.scale.high],
            "ramp": pictures.ramp(self.plane, self.scale),
            "histograms": pictures.histograms(counted, self.scale),
            "valid": valid and valid._asdict(),
            "overview": self._frame(Region(0, 0, height, width), self.fitting_cell),
            "exact": self.exact,
        }

    def detail(self, zoom: float, x: float, y: float) -> dict[str, Any] | None:
        """What the camera sees, unless the overview says as much."""
        cell = zoom * self.fitting_cell
        if zoom == 1 and cell < _SMALLEST_CELL_WITH_NUMBERS:
            return None
        top, bottom = _span(y, self.stage.height / cell, self.plane.shape[0])
        left, right = _span(x, self.stage.width / cell, self.plane.shape[1])
        return self._frame(Region(top, left, bottom, right), cell)

    def _frame(self, region: Region, cell: float) -> dict[str, Any]:
        part = region.of(self.plane)
        numbers = None
        if cell >= _SMALLEST_CELL_WITH_NUMBERS:
            numbers = [[_short(value) for value in element] for row in part for element in row]
        height, width = pictures.fitted(part, cell * (self.stage.density if self.exact else 0.75))
        if not self.exact:
            part = pictures.sampled(part, height, width)
        pixels = pictures.bitmap(part, self.scale, height, width)
        return pixels | {"region": region._asdict(), "numbers": numbers}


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


def _snapshot(values: Tensor | ArrayLike) -> Contents:
    if isinstance(values, Tensor):
        return Contents(values.numpy(), values.info)
    array = np.array(values)
    return Contents(array, TensorInfo(array.shape, array.dtype))


class PreviewView(View):
    """Shows the selected one of some named tensors or arrays, such as a run's outputs."""

    _shown = traitlets.Any({"picture": None, "hint": ""}).tag(sync=True)
    _camera = traitlets.Dict({"zoom": 1, "x": 0.5, "y": 0.5}).tag(sync=True)

    def __init__(
        self,
        tensors: Mapping[str, Tensor | ArrayLike] | None = None,
        selection: Selection | None = None,
    ) -> None:
        contents = {name: _snapshot(values) for name, values in (tensors or {}).items()}
        self._selection = selection or Selection()
        self._subjects: tuple[Mapping[str, Contents | str], bool] = ({}, True)
        self._name = next(reversed(contents), "")
        self._channel = ""
        self._stage = _Stage()
        self._sight: _Sight | None = None
        self._worker = Worker(self._draw, "preview")
        super().__init__("preview")
        self._selection.observe(self._follow_selection, "tensor")
        self._offer(contents, exact=True)

    def close(self) -> None:
        if self.comm is not None:
            self._selection.unobserve(self._follow_selection, "tensor")
            self._worker.close()
        super().close()

    def _offer(self, subjects: Mapping[str, Contents | str], exact: bool) -> None:
        """Each tensor's contents, or why it has none. Unless `exact`, speed comes before detail."""
        self._subjects = subjects, exact
        self._worker.request()

    def _follow_selection(self, _change: object) -> None:
        self._worker.request()

    def _draw(self) -> None:
        subjects, exact = self._subjects
        if (selected := self._selection.tensor) in subjects:
            self._name = str(selected)
        contents = subjects.get(self._name, "Select a tensor to see it here.")
        if isinstance(contents, str) or contents.array.size == 0:
            self._sight = None
            hint = contents if isinstance(contents, str) else f"{self._name} has no elements."
            self._shown = {"picture": None, "hint": hint}
            return
        channels = list(pictures.channel_choices(contents.plane))
        channel = self._channel if self._channel in channels else channels[0]
        sight = _Sight(contents, channel, self._stage, exact)
        if self._sight is None or self._sight != sight:
            self._sight = sight
        title = {"name": self._name, "colour": tensor_colour(self._name)}
        detail = self._sight.detail(**self._camera)
        self._shown = {"picture": title | self._sight.whole | {"detail": detail}, "hint": ""}

    def _on_look(self, camera: dict[str, float], width: int, height: int, density: float) -> None:
        self._camera = camera
        self._stage = _Stage(width, height, density)
        self._worker.request()

    def _on_channel(self, channel: str) -> None:
        self._channel = channel
        self._worker.request()

    def _on_read(self, row: int, column: int) -> None:
        if sight := self._sight:
            values = sight.plane[row : row + 1, column : column + 1].ravel()
            self._emit("reading", f"[{row}, {column}] = {' '.join(map(str, values))}")
