"""The Bytes view's still: a corner of the tensor, and the start of its bytes in the buffer."""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np

from armlab.memory import Tensor
from armlab.memory.info import describe
from armlab.ui.bytes.tensor_layout import TensorLayout, examine
from armlab.ui.shared import pictures
from armlab.ui.shared.colours import PALETTE
from armlab.ui.still import Cell, Grid, Panel, Picture, Still
from armlab.ui.still.canvas import PALE, RULE, tint

Axes = tuple[int | None, int | None]  # those of the grid's rows and of its columns
Index = tuple[int, ...]

_MOST_ROWS, _MOST_COLUMNS, _MOST_OUTSIDE = 14, 20, 4
_LINE_BYTES, _MOST_LINES = 32, 4


def bytes_still(tensor: Tensor | None, axes: Axes) -> Still:
    """Each row of the grid has a colour, which its bytes have in the buffer."""
    if tensor is None:
        return Still("Bytes", note="No tensor is shown.")
    layout = examine(tensor)
    info = layout.info
    title = f"{tensor.name}: {describe(info)}"
    if layout.buffer is None:
        return Still(title, note=f"{placement(layout)}. It is {tensor.state}, and has no bytes.")
    corner = Corner(layout, axes)
    panels = [Panel(f"Elements {corner.label}", corner.grid())]
    if (affine := info.quantization) and affine.axis is None:
        panels.append(Panel("Real values", corner.grid(affine.dequantize)))
    if not corner.has_whole_plane and len(info.shape) > 1:
        panels.append(Panel("As a picture", picture_of(layout, 160)))
    caption = f"It has {layout.buffer_bytes:,} bytes. They are in hexadecimal, coloured by row."
    return Still(title, [*panels, Panel("Buffer", corner.buffer(), caption)], placement(layout))


def placement(layout: TensorLayout) -> str:
    info = layout.info
    sides = ", ".join(f"{side} {count}" for side, count in info.padding._asdict().items())
    padding = f", padding {sides}" * any(info.padding)
    return f"strides {info.strides}, offset {info.offset:,}{padding}"


def picture_of(layout: TensorLayout, side: int) -> Picture:
    info = layout.info
    array = np.ndarray(info.shape, info.dtype, layout.buffer, layout.first, info.strides)
    return Picture(**pictures.thumbnail(array, info.layout, side), side=side)


class Corner:
    """The first rows and columns of a tensor's first plane, with what surrounds them in memory."""

    def __init__(
        self, layout: TensorLayout, axes: Axes, most: tuple[int, int] = (_MOST_ROWS, _MOST_COLUMNS)
    ) -> None:
        self._layout, self._axes, shape = layout, axes, layout.info.shape
        self._spans = [range(1), range(1)]
        for side, axis in enumerate(axes):
            if axis is not None:
                start, stop = layout.extent[axis]
                span = range(max(start, -_MOST_OUTSIDE), min(stop, shape[axis] + _MOST_OUTSIDE))
                self._spans[side] = span[: most[side]]
        stops = {axis: span.stop for axis, span in zip(axes, self._spans, strict=True)}
        self.has_whole_plane = all(stops.get(axis, n) >= n for axis, n in enumerate(shape))
        parts = (f"0:{min(stops[a], n)}" if a in stops else "0" for a, n in enumerate(shape))
        self.has_all = all(stops.get(axis, 1) >= n for axis, n in enumerate(shape))
        self.label = f"[{', '.join(parts)}]"

    def grid(self, convert: Callable[[Any], Any] = lambda values: values) -> Grid:
        rows, columns = self._spans
        indices = [self._index(*place) for place in product(rows, columns)]
        values = convert(self._layout.elements(list(np.transpose(indices))).ravel())
        notation = ".5g" if values.dtype.kind in "fc" else ""
        cells = [
            self._look(index)._replace(text=f"{value:{notation}}")
            for index, value in zip(indices, values.tolist(), strict=True)
        ]
        lines = [cells[at : at + len(columns)] for at in range(0, len(cells), len(columns))]
        return Grid(lines, list(map(str, rows)), list(map(str, columns)))

    def buffer(self) -> Grid:
        layout, looks = self._layout, dict[int, Cell]()
        assert layout.buffer is not None
        for place in product(*self._spans):
            index = self._index(*place)
            first = layout.first + int(np.dot(index, layout.info.strides))
            looks |= dict.fromkeys(
                range(first, first + layout.info.dtype.itemsize), self._look(index)
            )
        start = min(looks) // _LINE_BYTES * _LINE_BYTES
        shown = layout.buffer[start : start + _LINE_BYTES * _MOST_LINES].tolist()
        cells = [
            looks.get(at, Cell("", PALE))._replace(text=f"{byte:02x}")
            for at, byte in enumerate(shown, start)
        ]
        starts = range(0, len(cells), _LINE_BYTES)
        lines = [cells[at : at + _LINE_BYTES] for at in starts]
        return Grid(
            lines, [f"{start + at:,}" for at in starts], list(map(str, range(len(lines[0]))))
        )

    def _index(self, row: int, column: int) -> Index:
        at = dict(zip(self._axes, (row, column), strict=True))
        return tuple(at.get(axis, 0) for axis in range(len(self._layout.info.shape)))

    def _look(self, index: Index) -> Cell:
        """What lies round the tensor is hatched in gray, and what is not valid in colour."""
        info, rows = self._layout.info, self._axes[0]
        if not all(0 <= at < length for at, length in zip(index, info.shape, strict=True)):
            return Cell("", RULE, "hatched")
        colour = tint(PALETTE[0 if rows is None else index[rows] % len(PALETTE)], 0.4)
        valid = zip(index, info.valid_region, strict=True)
        is_valid = all(span.start <= at < span.stop for at, span in valid)
        return Cell("", colour, "filled" if is_valid else "hatched")
