"""One stream of a real run, for the Memory view: its rings beside the tensors that they replace."""

import math
from dataclasses import dataclass
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

from armlab.memory import TensorInfo
from armlab.memory.info import dense, describe
from armlab.runtime.plan import Plan
from armlab.runtime.stepping.stepper import Stepper
from armlab.ui.shared.colours import tensor_colour
from armlab.ui.shared.shading import Picture, picture_of, shaded, spread, width_and_channels

_ROWS, _COLUMNS = 128, 128
_NEVER = np.iinfo(np.int32).max


class RingSize(TypedDict):
    rows: int
    lanes: int
    bytes: int


class Column(TypedDict):
    name: str
    values: list[str]
    colour: str
    summary: str
    writers: list[int]
    height: int  # this and `bytes` are the whole tensor's
    bytes: int
    ring: RingSize | None
    turns: list[int]  # how many turns it takes to write each row of the picture
    picture: Picture


class Stream(TypedDict):
    index: int
    turns: int
    columns: list[Column]


class Slots(TypedDict):
    """The row in each slot of each lane, or -1, and their real bytes."""

    rows: list[int]
    picture: Picture


class Turn(TypedDict):
    turn: int
    last: tuple[int, int, int, int] | None  # the step, the band, and the rows' begin and end
    slots: list[Slots | None]


@dataclass
class _Samples:
    """A storage that the stream reads, passes on or writes, sampled at some of its rows."""

    name: str
    whole: TensorInfo
    height: int
    row_elements: int
    writers: list[int]
    rows: NDArray[np.int64]
    turns: NDArray[np.int32]  # how many turns it takes to write each of those rows
    samples: NDArray[np.float64]

    def sampled(self, array: NDArray[Any], rows: NDArray[Any]) -> NDArray[np.float64]:
        """Pixels from some rows of the whole tensor or its ring, each the mean of its channels."""
        channels = math.gcd(width_and_channels(self.whole)[1], self.row_elements)
        pixels = array.reshape(-1, self.row_elements // channels, channels)
        columns = spread(0, pixels.shape[1] * _COLUMNS, _COLUMNS) // _COLUMNS
        with np.errstate(invalid="ignore", over="ignore"):  # unwritten bytes may be anything
            return np.asarray(pixels[rows[:, None], columns].real.mean(axis=2, dtype=np.float64))


class StreamWalk:
    """No whole tensor ever exists, so its picture is put together as its rows pass by."""

    def __init__(self, plan: Plan, stepper: Stepper, index: int) -> None:
        self.index, self.stream = index, plan.streams[index]
        self._plan, self._stepper = plan, stepper
        steps = [plan.steps[number] for number in self.stream.steps]
        names = (name for step in steps for name in (*step.inputs, *step.outputs))
        placed = (plan.tensors[name] for name in names)
        storages = dict.fromkeys(each.storage for each in placed if each.kind != "constant")
        self._columns = list(map(self._column, storages))
        self._gather()

    def describe(self) -> Stream:
        return {
            "index": self.index,
            "turns": len(self.stream.turns),
            "columns": list(map(self._describe, self._columns)),
        }

    def moment(self) -> Turn:
        """What the rings hold, with the stepper paused in the stream."""
        turn = self._stepper.turn
        last = self.stream.turns[turn - 1].tolist() if turn else None
        return {"turn": turn, "last": last, "slots": list(map(self._slots, self._columns))}

    def _column(self, name: str) -> _Samples:
        plan, turns = self._plan, self.stream.turns
        ring, info = plan.tensors[name].ring, plan.tensors[name].info
        whole = ring.whole if ring else info
        writers = [
            step
            for step in self.stream.steps
            if plan.steps[step].bytes_written
            and plan.tensors[plan.steps[step].outputs[0]].storage == name
        ]
        own = np.flatnonzero(np.isin(turns["step"], writers))
        elements = math.prod(whole.shape)
        row_elements = math.prod(width_and_channels(whole))
        if ring:
            row_elements = ring.row_bytes // whole.dtype.itemsize
        height = elements // row_elements
        rows = spread(0, height, _ROWS)
        # A whole tensor's turns may count its rows otherwise, as through a reshape.
        counted = rows if ring else rows * turns["row_end"][own].max(initial=0) // height
        needed = np.full(len(rows), 0, np.int32)
        for writer in writers:
            first = np.full(len(rows), _NEVER, np.int32)
            for turn in np.flatnonzero(turns["step"] == writer)[::-1]:
                _, _, begin, end = turns[turn].tolist()
                first[slice(*counted.searchsorted([begin, end]))] = turn + 1
            needed = np.maximum(needed, first)
        samples = np.full((len(rows), _COLUMNS), np.nan)
        return _Samples(name, whole, height, row_elements, writers, rows, needed, samples)

    def _gather(self) -> None:
        stepper, start = self._stepper, self.stream.steps.start
        due: dict[int, list[_Samples]] = {}
        for column in self._columns:
            is_ring = column.name in self.stream.rings
            stops = column.turns if is_ring else [len(self.stream.turns) if column.writers else 0]
            for turn in set(map(int, stops)) - {_NEVER}:
                due.setdefault(turn, []).append(column)
        for turn in sorted(due):
            stepper.seek(start, turn)
            for column in due[turn]:
                array = stepper.tensor(column.name).numpy()
                if ring := self._plan.tensors[column.name].ring:
                    new = column.turns == turn
                    lane = self.stream.turns["band"][turn - 1] % ring.lanes
                    slots = lane * ring.rows + column.rows[new] % ring.height % ring.rows
                    column.samples[new] = column.sampled(array, slots)
                else:
                    column.samples = column.sampled(array, column.rows)

    def _describe(self, column: _Samples) -> Column:
        placement = self._plan.tensors[column.name]
        ring, size = placement.ring, placement.info.nbytes
        sharers = (n for n, each in self._plan.tensors.items() if each.storage == column.name)
        made = (v for step in column.writers for v in self._plan.steps[step].values)
        return {
            "name": column.name,
            "values": [*sharers, *made],
            "colour": tensor_colour(column.name),
            "summary": describe(column.whole),
            "writers": column.writers,
            "height": column.height,
            "bytes": dense(column.whole).nbytes,
            "ring": RingSize(rows=ring.rows, lanes=ring.lanes, bytes=size) if ring else None,
            "turns": column.turns.tolist(),
            "picture": picture_of(shaded(column.samples)),
        }

    def _slots(self, column: _Samples) -> Slots | None:
        if column.name not in self.stream.rings:
            return None
        held = self._stepper.rows(column.name).ravel()
        values = column.sampled(self._stepper.tensor(column.name).numpy(), np.arange(len(held)))
        values[held < 0] = np.nan
        # Shaded with the whole tensor's samples, so that a row looks alike in both.
        pixels = shaded(np.concatenate([values, column.samples]))[: len(held)]
        return {"rows": held.tolist(), "picture": picture_of(pixels)}
