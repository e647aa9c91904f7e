"""A real run for the Memory view to step through, and a picture of its arena."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab.memory import Tensor, TensorInfo
from armlab.memory.event_log import Event, events, latest_sequence
from armlab.memory.tensor import backing, view_of
from armlab.runtime.inputs import Input
from armlab.runtime.plan import Plan
from armlab.ui.memory.occupancy import Occupant
from armlab.ui.memory.stream_walk import StreamWalk
from armlab.ui.shared.shading import Picture, picture_of, shaded, spread, width_and_channels

_ROWS, _COLUMNS = 256, 64


class Walkthrough:
    def __init__(
        self, plan: Plan, inputs: Sequence[Input], occupants: Mapping[str, list[Occupant]]
    ) -> None:
        """`occupants` has those of each arena."""
        self.stepper = plan.stepper(*inputs)
        self._plan, self._occupants = plan, occupants
        self._parts: dict[str, Tensor] = {}
        self._streams: dict[int, StreamWalk] = {}
        self.has_devices = bool(plan.devices)
        self.crossings: list[Event] = []  # between host and device, in the last step

    def stream(self, index: int) -> StreamWalk:
        """The first call runs the stream, which moves the stepper."""
        if index not in self._streams:
            self._streams[index] = StreamWalk(self._plan, self.stepper, index)
        return self._streams[index]

    def seek(self, position: int, turn: int = 0) -> None:
        if (position, turn) == (self.stepper.position, self.stepper.turn):
            return
        self.crossings = []
        if position == 0 or turn or not self.has_devices:
            self.stepper.seek(position, turn)
            return
        self.stepper.seek(position - 1)
        step, since = self._plan.steps[position - 1], latest_sequence()
        self.stepper.step()
        # The record is the whole process's, and Live may be running the same steps.
        own = {
            (event.kind, event.tensor, event.detail): event
            for event in events(since)
            if event.backend == step.backend and event.tensor in (*step.inputs, *step.outputs)
        }
        self.crossings = list(own.values())

    def address(self, memory: str) -> int:
        buffer, first = backing(self.stepper.arenas[memory])
        return int(buffer.ctypes.data + first)

    def tensor(self, occupant: Occupant) -> Tensor:
        """A concatenation and its parts come as a parent and its sub-tensors."""
        whole = self.stepper.tensor(occupant.storage)
        # Kept, because a parent knows only the sub-tensors that are alive.
        self._parts = {
            other.name: view_of(whole, 0, self._plan.tensors[other.name].info, other.name)
            for other in self._occupants[self._plan.tensors[occupant.name].memory]
            if other.storage == occupant.storage and other.sharing in ("part", "interleaved")
        }
        if occupant.name == occupant.storage:
            return whole
        return self._parts.get(occupant.name) or self.stepper.tensor(occupant.name)

    def picture(self, memory: str) -> Picture:
        """The arena, highest address first. Each row is read as its last writer's elements."""
        buffer, first = backing(self.stepper.arenas[memory])
        occupants, size = self._occupants[memory], self._plan.arenas[memory].arena_bytes
        addresses = (2 * np.arange(_ROWS) + 1) * size // (2 * _ROWS)
        holders = np.full(_ROWS, -1)
        for number, occupant in enumerate(occupants):
            if occupant.kind == "arena" and occupant.start < self.stepper.position:
                holders[slice(*addresses.searchsorted([occupant.offset, occupant.stop]))] = number
        pixels = np.zeros((_ROWS, _COLUMNS, 4), np.uint8)
        for number in np.unique(holders[holders >= 0]):
            occupant, rows = occupants[number], holders == number
            info, start = self._plan.tensors[occupant.name].info, occupant.offset
            if occupant.sharing == "interleaved":
                info, start = self._plan.tensors[occupant.storage].info, start - info.offset
            pixels[rows] = shaded(_rows_at(buffer[first + start :], info, addresses[rows] - start))
        return picture_of(pixels[::-1])


def _rows_at(memory: NDArray[np.uint8], info: TensorInfo, offsets: NDArray[Any]) -> NDArray[Any]:
    """Samples, of the first channel, from the rows of a packed tensor that hold these bytes."""
    itemsize = info.dtype.itemsize
    elements = memory[: math.prod(info.shape) * itemsize].view(info.dtype)
    width, channels = width_and_channels(info)
    columns = spread(0, width * _COLUMNS, _COLUMNS) // _COLUMNS
    row_starts = offsets // (itemsize * width * channels) * width
    return np.asarray(elements[(row_starts[:, None] + columns) * channels])
