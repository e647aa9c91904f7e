"""A tensor as grids of numbers, for the Explorer."""

import math
from collections.abc import Callable, Collection, Sequence
from typing import Any, Literal, TypedDict

import numpy as np

from armlab.explain.context import reindexed, show
from armlab.explain.explanation import Element, Index
from armlab.graph.image_axes import kernel_axes
from armlab.memory import Tensor
from armlab.memory.info import describe, margins
from armlab.ui.bytes.tensor_layout import examine
from armlab.ui.shared.colours import tensor_colour
from armlab.ui.shared.pictures import Scale

Point = tuple[int, int, int]  # a plane, a row and a column
Sides = tuple[int, int, int, int]  # top, right, bottom and left

_WHOLE = (12, 16)  # rows and columns; a larger tensor is seen through a window
_WINDOW = (7, 9)
_MOST_PLANES = 3
_MOST_COLUMNS = 28  # of all planes side by side
_WIDEST_RING = 3


class GridCell(TypedDict):
    """The kind "outside" is beyond the edge as the operator sees it; "memory" is padding."""

    point: Point
    kind: Literal["value", "invalid", "outside", "memory"]
    text: str
    exact: str
    shade: float
    marked: bool


class Plane(TypedDict):
    label: str
    rows: list[int]
    columns: list[int]
    cells: list[list[GridCell]]


class ShownTensor(TypedDict):
    name: str
    colour: str
    summary: str
    quantization: str | None
    memory: str
    lengths: Point
    planes: list[Plane]


class TensorGrids:
    """Rows and columns are the kernels'; all other axes count planes."""

    def __init__(self, name: str, tensor: Tensor) -> None:
        self.name, self.tensor, self.array = name, tensor, tensor.numpy()
        axes, shape = kernel_axes(tensor.info), tensor.shape
        self._axes = axes.rows, axes.columns
        self._others = [axis for axis in range(len(shape)) if axis not in self._axes]
        self._planes = tuple(shape[axis] for axis in self._others)
        rows, columns = (1 if axis is None else shape[axis] for axis in self._axes)
        self.lengths = math.prod(self._planes), rows, columns
        self.is_large = rows > _WHOLE[0] or columns > _WHOLE[1]
        self._bounds = [range(length) for length in self.lengths]
        self._corner = [0, 0, 0]
        self._scale = Scale.of(_shaded(self.array))

    def index_of(self, point: Sequence[int]) -> Index:
        plane = reindexed((point[0],), self.lengths[:1], self._planes)
        at = dict(zip((*self._others, *self._axes), (*plane, *point[1:]), strict=True))
        return tuple(at[axis] for axis in range(self.array.ndim))

    def point_of(self, index: Index) -> Point:
        (plane,) = reindexed(tuple(index[a] for a in self._others), self._planes, self.lengths[:1])
        row, column = (0 if axis is None else index[axis] for axis in self._axes)
        return plane, row, column

    def make_room(self, outside: Sequence[Element]) -> Sides:
        """Adds a ring for these places, and returns how far they lie on each side."""
        points = [self.point_of(place.at) for place in outside if place.tensor == self.name]
        reach = []
        for axis in (1, 2):
            places, length = [point[axis] for point in points], self.lengths[axis]
            before, after = -min([0, *places]), max([length - 1, *places]) + 1 - length
            self._bounds[axis] = range(
                -min(before, _WIDEST_RING), length + min(after, _WIDEST_RING)
            )
            reach.append((before, after))
        return reach[0][0], reach[1][1], reach[0][1], reach[1][0]

    def follow(self, points: Collection[Point]) -> None:
        """Moves the window, if these are not in it."""
        for axis, shown in enumerate(self._shown() if points else ()):
            low, high = min(p[axis] for p in points), max(p[axis] for p in points)
            if low < shown.start or high >= shown.stop:
                self._corner[axis] = (low + high + 1 - len(shown)) // 2 if axis else low

    def turn(self, planes: int) -> None:
        self._corner[0] = self._shown()[0].start + planes

    def describe(self, marked: Collection[Index], outside: Sequence[Element] = ()) -> ShownTensor:
        planes, rows, columns = self._shown()
        beyond = {place.at: place.value for place in outside if place.tensor == self.name}
        info, layout = self.tensor.info, examine(self.tensor)
        affine = info.quantization
        formula = f"scale {affine.scale}, zero point {affine.zero_point}" if affine else None

        def cell(point: Point) -> GridCell:
            return self._cell(point, marked, beyond)

        return ShownTensor(
            name=self.name,
            colour=tensor_colour(self.name),
            summary=describe(info),
            quantization=formula,
            memory=f"at {(layout.address or 0) + layout.first:#x}, strides {info.strides}",
            lengths=self.lengths,
            planes=[self._plane(plane, rows, columns, cell) for plane in planes],
        )

    def describe_memory(self, marked: Collection[Index]) -> Plane:
        """The first plane in view with its memory padding, from the buffer's own bytes."""
        planes, *shown = self._shown()
        layout, sides, spans = examine(self.tensor), margins(self.tensor.info), []
        for axis, length, seen in zip(self._axes, self.lengths[1:], shown, strict=True):
            before, after = (0, 0) if axis is None else sides[axis]
            stop = length + after if seen.stop >= length else seen.stop
            spans.append(range(-before if seen.start <= 0 else seen.start, stop))

        def cell(point: Point) -> GridCell:
            if self._is_inside(point):
                return self._cell(point, marked, {})
            held = layout.elements(list(self.index_of(point))).tobytes()
            text = held[:1].hex()
            return GridCell(point=point, kind="memory", text=text, exact="", shade=0, marked=False)

        return self._plane(planes[0], spans[0], spans[1], cell)

    def _shown(self) -> list[range]:
        sides = _WINDOW if self.is_large else (len(self._bounds[1]), len(self._bounds[2]))
        planes = max(1, min(_MOST_PLANES, _MOST_COLUMNS // min(sides[1], len(self._bounds[2]))))
        shown = []
        for corner, count, bounds in zip(self._corner, (planes, *sides), self._bounds, strict=True):
            start = max(bounds.start, min(corner, bounds.stop - count))
            shown.append(range(start, min(start + count, bounds.stop)))
        return shown

    def _plane(
        self, plane: int, rows: range, columns: range, cell: Callable[[Point], GridCell]
    ) -> Plane:
        index = self.index_of((plane, 0, 0))
        parts = (":" if axis in self._axes else str(at) for axis, at in enumerate(index))
        label = f"[{', '.join(parts)}]" if self._others else ""
        cells = [[cell((plane, y, x)) for x in columns] for y in rows]
        return Plane(label=label, rows=list(rows), columns=list(columns), cells=cells)

    def _is_inside(self, point: Point) -> bool:
        return all(0 <= at < length for at, length in zip(point, self.lengths, strict=True))

    def _cell(self, point: Point, marked: Collection[Index], beyond: dict[Index, Any]) -> GridCell:
        index = self.index_of(point)
        if not self._is_inside(point):
            text = "" if beyond.get(index) is None else _brief(beyond[index])
            is_read = index in beyond
            return GridCell(
                point=point, kind="outside", text=text, exact="", shade=0, marked=is_read
            )
        value, valid = self.array[index], self.tensor.info.valid_region
        share = (float(_shaded(value)) - self._scale.low) / (self._scale.high - self._scale.low)
        is_valid = all(span.start <= at < span.stop for at, span in zip(index, valid, strict=True))
        return {
            "point": point,
            "kind": "value" if is_valid else "invalid",
            "text": _brief(value),
            "exact": show(value),
            "shade": round(share, 2) if math.isfinite(share) else 0,
            "marked": index in marked,
        }


def _shaded(values: Any) -> Any:
    return abs(values) if values.dtype.kind == "c" else values


def _brief(value: Any) -> str:
    if value.dtype.kind == "c":
        return show(f"{value:.1f}")
    if value.dtype.kind != "f" or not np.isfinite(value):
        return show(value)
    return show(
        round(float(value), 2 if abs(value) < 10 else 1) if abs(value) < 1e4 else f"{value:.0e}"
    )
