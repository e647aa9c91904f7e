"""Lists a stream's turns, and finds how many rows each ring needs.

A step computes rows only when a later one is about to read them, so rings stay small even at the
start of a band, and rows that nobody reads are never computed.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from armlab.compiler.backend import RowUse
from armlab.compiler.streaming.choice import Choice
from armlab.compiler.streaming.dataflow import Storage, Task
from armlab.compiler.streaming.rings import TURN


class Schedule(NamedTuple):
    turns: NDArray[Any]  # their steps are indices of the tasks
    ring_rows: dict[Storage, int]
    skipped: list[int]  # rows of each step


class _Source(NamedTuple):
    """For each output row, the oldest row that it or a later one reads, and the newest so far."""

    ring: Storage
    writers: list["_Member"]
    oldest: list[int]
    end: list[int]


@dataclass
class _Member:
    number: int
    output: Storage
    use: RowUse
    needed: NDArray[np.bool_]
    sources: list[_Source] = field(default_factory=list)
    next_needed: list[int] = field(default_factory=list)  # from each row on
    next_skipped: list[int] = field(default_factory=list)
    done: int = 0  # in this band, up to this row
    stop: int = 0


def schedule(tasks: Sequence[Task], choice: Choice) -> Schedule:
    return _Scheduler(tasks, choice.rows).run(choice.bands)


class _Scheduler:
    def __init__(self, tasks: Sequence[Task], rows: int) -> None:
        self.rows, read = rows, {storage for task in tasks for storage in task.inputs}
        self.ring_rows = {task.outputs[0]: 1 for task in tasks if task.outputs[0] in read}
        self.turns: list[tuple[int, int, int, int]] = []
        self.band = 0
        self.members: list[_Member] = []
        for number, task in enumerate(tasks):
            assert task.use is not None
            needed = np.full(task.use.height, task.outputs[0] not in self.ring_rows)
            self.members.append(_Member(number, task.outputs[0], task.use, needed))
        self.ends = [member for member in self.members if member.output not in self.ring_rows]
        for member in reversed(self.members):
            self._link(member, tasks[member.number].inputs)

    def _link(self, member: _Member, inputs: Sequence[Storage]) -> None:
        """Passes its need for rows on to the steps before."""
        member.next_needed, member.next_skipped = _next(member.needed), _next(~member.needed)
        for ring, (rows, first, end) in zip(inputs, member.use.reads, strict=True):
            if ring in self.ring_rows and rows:
                writers = [each for each in self.members[: member.number] if each.output is ring]
                opened, closed = (
                    np.bincount(edge[member.needed], minlength=rows.height + 1)
                    for edge in (first, end)
                )
                for writer in writers:
                    writer.needed |= np.cumsum(opened - closed)[:-1] > 0
                oldest, newest = np.minimum.accumulate(first[::-1]), np.maximum.accumulate(end)
                member.sources.append(
                    _Source(ring, writers, oldest[::-1].tolist(), newest.tolist())
                )

    def run(self, bands: int) -> Schedule:
        for self.band in range(bands):
            self._enter_band(bands)
            while behind := [member for member in self.ends if member.done < member.stop]:
                member = min(behind, key=lambda each: each.done / each.use.height)
                self._compute(member, min(member.done + self.rows, member.stop))
        planes = self.members[0].use.planes
        turns = np.tile(np.array(self.turns, TURN), (planes, 1))
        plane = np.arange(planes, dtype=np.int32)[:, None]
        top = plane * np.array([each.use.height for each in self.members], np.int32)[turns["step"]]
        turns["band"] += plane * bands
        turns["row_begin"] += top
        turns["row_end"] += top
        skipped = [planes * int((~member.needed).sum()) for member in self.members]
        return Schedule(turns.ravel(), self.ring_rows, skipped)

    def _enter_band(self, bands: int) -> None:
        for member in self.members:
            member.done, member.stop = member.use.height, 0
        for member in self.ends:
            height = member.use.height
            member.done, member.stop = (height * b // bands for b in (self.band, self.band + 1))
        for member in reversed(self.members):
            for _, writers, oldest, end in member.sources if member.done < member.stop else ():
                for writer in writers:
                    writer.done = min(writer.done, oldest[member.done])
                    writer.stop = max(writer.stop, end[member.stop - 1])

    def _compute(self, member: _Member, until: int) -> None:
        while (begin := member.next_needed[member.done]) < until:
            # Short turns are for the sake of the rings that it reads.
            end = min(begin + self.rows, until) if member.sources else until
            end += end % 2 if member.use.pairs_rows and self.rows > 1 else 0
            end = min(end, member.next_skipped[begin], member.stop)
            for source in member.sources:
                for writer in source.writers:
                    self._compute(writer, source.end[end - 1])
            for ring, writers, oldest, _ in member.sources:
                held = max(writer.done for writer in writers) - oldest[begin]
                self.ring_rows[ring] = max(self.ring_rows[ring], held)
            if member.output in self.ring_rows:
                self.ring_rows[member.output] = max(self.ring_rows[member.output], end - begin)
            self.turns.append((member.number, self.band, begin, end))
            member.done = end


def _next(marked: NDArray[np.bool_]) -> list[int]:
    """For each row and the end, the first marked row from there on, or else the end."""
    rows = np.append(np.where(marked, np.arange(len(marked)), len(marked)), len(marked))
    found: list[int] = np.minimum.accumulate(rows[::-1])[::-1].tolist()
    return found
