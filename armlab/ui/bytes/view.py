"""The Bytes view: a tensor as a grid, above the flat buffer that it lies in."""

import operator
from dataclasses import dataclass, replace
from typing import Any, Literal, TypedDict, Unpack

import numpy as np

from armlab.errors import ArgumentError, ArgumentTypeError
from armlab.memory import Tensor
from armlab.memory.info import TensorInfo, describe, padded_axes
from armlab.ui.bytes.still import bytes_still
from armlab.ui.bytes.tensor_layout import ShownTensor, TensorLayout, examine, for_browser
from armlab.ui.shared.messages import State
from armlab.ui.shared.polling import PollingView
from armlab.ui.shared.shading import Picture, picture_of, shaded, spread
from armlab.ui.still import Still

_PICTURE_SIDE = 160

Notation = Literal["raw", "real", "hex"]


@dataclass(frozen=True)
class Window:
    """What the browser has room for. `index` is the grid's corner, `start` the buffer's."""

    row_axis: int | None = None
    column_axis: int | None = None
    index: tuple[int, ...] = ()
    rows: int = 14
    columns: int = 24
    start: int = 0
    line: int = 32
    lines: int = 7
    notation: Notation = "raw"


class Move(TypedDict, total=False):
    """Changes to a window."""

    row_axis: int
    column_axis: int
    index: tuple[int, ...]
    rows: int
    columns: int
    start: int
    line: int
    lines: int
    notation: Notation


@dataclass(frozen=True)
class Frame(Window):
    """A window cut to the tensor, with its real bytes unless there is no memory."""

    cells: bytes | None = None
    buffer: bytes | None = None  # from max(start, 0)


class BytesView(PollingView):
    """A tensor's real bytes. While it is on screen, it follows every write to them."""

    _STILL_FOLLOWS = ("_frame",)
    _tensor = State[ShownTensor | None](None)
    _frame = State[Frame | None](None)
    _picture = State[Picture | None](None)
    _mark = State[tuple[int, ...] | None](None)
    _note = State[str]("")  # why the bytes are not what a reader may expect
    _alias = State[str]("")  # the tensor's name in its model's signature

    def __init__(self, tensor: Tensor | None = None) -> None:
        _check(tensor)
        super().__init__("bytes")
        self._shown: Tensor | None = None
        self._window = Window()
        self.tensor = tensor

    @property
    def tensor(self) -> Tensor | None:
        """The tensor that is shown. Can be set."""
        return self._shown

    @tensor.setter
    def tensor(self, tensor: Tensor | None) -> None:
        _check(tensor)
        with self._lock:
            before, self._shown = self._shown, tensor
            if tensor is not None and (before is None or _kind(before) != _kind(tensor)):
                self._window, self._mark = _opening(self._window, tensor), None
            self._refresh()

    def go_to(self, *index: int) -> None:
        """Scrolls to an element, and marks it. Negative indices are in the padding."""
        with self._lock:
            if self._shown is None:
                raise ArgumentError("the view has no tensor to go into; set view.tensor first")
            layout = examine(self._shown)
            if len(index) != len(layout.extent) or not all(
                isinstance(at, int | np.integer) and start <= at < stop
                for at, (start, stop) in zip(index, layout.extent, strict=True)
            ):
                raise ArgumentError(
                    f"tensor {self._shown.name!r}, {describe(layout.info)}, has no element {index}"
                )
            self._mark = index = tuple(map(int, index))
            start = layout.first + sum(map(operator.mul, index, layout.info.strides))
            self._on_move(index=index, start=start)

    def close(self) -> None:
        self._shown = None
        super().close()

    def _still(self) -> Still:
        with self._lock:
            return bytes_still(self._shown, (self._window.row_axis, self._window.column_axis))

    def _on_move(self, **changes: Unpack[Move]) -> None:
        with self._lock:
            window = replace(self._window, **changes)
            rank = 0 if self._shown is None else len(self._shown.shape)
            # The browser may still have been looking at another tensor.
            if len(window.index) == rank and (window.column_axis or 0) < max(rank, 1):
                self._window = window
            self._refresh()

    def _refresh(self) -> None:
        with self.hold_sync():
            if (tensor := self._shown) is None:
                self._tensor = self._frame = self._picture = None
                return
            layout = examine(tensor)
            window = _fitted(self._window, layout)
            self._tensor = for_browser(tensor, layout)
            self._frame = _frame(window, layout)
            self._picture = _picture(window, layout)


def _check(tensor: object) -> None:
    if not isinstance(tensor, Tensor | None):
        raise ArgumentTypeError(
            f"BytesView shows a Tensor, not a {type(tensor).__name__}. "
            "For an array, use Tensor.from_numpy()."
        )


def _kind(tensor: Tensor) -> object:
    return tensor.name, tensor.info


def _opening_axes(info: TensorInfo) -> tuple[int | None, int | None]:
    """The rows and columns of what looks like an image, or else the axes that take padding."""
    if info.layout is None and not any(info.padding):
        match info.shape:
            case (height, _, 1 | 3 | 4) if height > 1:
                return 0, 1
            case (_, height, width, _) if min(height, width) > 1:
                return 1, 2
    return padded_axes(info)


def _opening(window: Window, tensor: Tensor) -> Window:
    """At the first element, with a little of what lies before it."""
    layout = examine(tensor)
    axes = _opening_axes(layout.info)
    index = tuple(
        max(start, -4) if axis in axes else 0 for axis, (start, _) in enumerate(layout.extent)
    )
    start = layout.first - min(tensor.info.offset, window.line)
    return replace(
        window, row_axis=axes[0], column_axis=axes[1], index=index, start=start, notation="raw"
    )


def _fitted(window: Window, layout: TensorLayout) -> Window:
    """The window, moved and cut to lie inside the tensor and the buffer."""
    wanted = {window.row_axis: window.rows, window.column_axis: window.columns}
    index: list[int] = []
    counts: dict[int | None, int] = {None: 1}
    for axis, (at, (start, stop)) in enumerate(zip(window.index, layout.extent, strict=True)):
        counts[axis] = min(wanted.get(axis, 1), stop - start)
        index.append(max(start, min(at, stop - counts[axis])))
    # Lines start at aligned addresses, so the first may start before the buffer.
    lead = (layout.address or 0) % window.line
    total = -(-(lead + layout.buffer_bytes) // window.line)
    lines = min(window.lines, total)
    first_line = max(0, min((window.start + lead) // window.line, total - lines))
    return replace(
        window,
        index=tuple(index),
        rows=counts[window.row_axis],
        columns=counts[window.column_axis],
        start=first_line * window.line - lead,
        lines=lines,
    )


def _frame(window: Window, layout: TensorLayout) -> Frame:
    if layout.buffer is None:
        return Frame(**vars(window))
    index: list[Any] = list(window.index)
    if window.row_axis is not None:
        index[window.row_axis] += np.arange(window.rows)[:, None]
    if window.column_axis is not None:
        index[window.column_axis] += np.arange(window.columns)
    stop = window.start + window.lines * window.line
    buffer = layout.buffer[max(0, window.start) : stop].tobytes()
    return Frame(**vars(window), cells=layout.elements(index).tobytes(), buffer=buffer)


def _picture(window: Window, layout: TensorLayout) -> Picture | None:
    """A small picture of the grid's whole plane."""
    if layout.buffer is None or window.column_axis is None:
        return None
    index: list[Any] = list(window.index)
    index[window.column_axis] = spread(*layout.extent[window.column_axis], _PICTURE_SIDE)[None]
    if window.row_axis is not None:
        index[window.row_axis] = spread(*layout.extent[window.row_axis], _PICTURE_SIDE)[:, None]
    return picture_of(shaded(layout.elements(index)))
