"""Estimates the time and bytes of each step alone, and of each run that could be a stream.

A run grows backwards from its last step, since that is how the demand for rows spreads. With turns
of r rows, its time is a + b / r and its rings take c + d * r bytes, so one walk serves every r.
Positions are fractions of a tensor's height.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from armlab.compiler.backend import Read, RowUse
from armlab.compiler.memory.aliasing import overwritable
from armlab.compiler.streaming.costs import Cost, far_time
from armlab.compiler.streaming.dataflow import Storage, Task, spans_of
from armlab.targets.costs import Costs

MOST_STEPS = 32  # in a stream, which keeps the time to compile linear


class Candidate(NamedTuple):
    first: int
    stop: int
    work: float  # if the rings stay in the cache
    scratch: int  # for each thread
    planes: int
    height: int  # the most threads that a plane has work for
    replaced_bytes: int  # by rings, or by computing in place
    turn_work: float = 0  # more, in turns of one row
    seam_work: float = 0  # done twice where two bands meet
    ring_traffic: float = 0
    ring_bytes: float = 0  # in one lane, whatever the turns' rows
    ring_bytes_a_row: float = 0
    unpaired_work: float = 0  # more, if turns of one row part the pairs that kernels prefer
    pairing_bytes: float = 0  # more, if they do not


_FIELDS = attrgetter(*Candidate._fields)


class _Reach(NamedTuple):
    """How a step reads a storage that could be a ring."""

    storage: Storage
    before: float  # than the output row's own place
    after: float
    window: float  # in output rows: under 1 where it skips rows


@dataclass(slots=True)
class _Demand:
    """On a tensor's rows, relative to the row that the stream's end has come to."""

    chunk: float  # asked for at once, in turns of one row
    newest: float = 0  # that any step reads
    oldest: float = 0  # that a step has yet to read
    behind: float = 0  # where a band must start
    needed: float = 1  # the share of its rows
    runs: float = 0  # of rows, between those that are skipped
    readers: int = 0
    paired: bool = False


_Spans = Mapping[Storage, tuple[int, int]]  # the first and last step to use each


class Estimator:
    def __init__(self, step_costs: Mapping[Task, Cost], threads: int, costs: Costs) -> None:
        self._step_costs, self._threads, self._costs = step_costs, threads, costs
        self._reaches = {task: list(_reaches(task)) for task in step_costs}

    def candidates(self, tasks: Sequence[Task]) -> list[Candidate]:
        """In the order of their `stop`."""
        spans, found = spans_of(tasks), []
        for index, step in enumerate(tasks):
            found.append(self._alone(step, index, spans))
            run = _Run(index + 1, spans, self._threads, self._costs)
            for earlier in reversed(tasks[max(0, run.stop - MOST_STEPS) : run.stop]):
                if not run.prepend(earlier, self._step_costs[earlier], self._reaches[earlier]):
                    break
                if run.first == run.first_writer:
                    found.append(Candidate._make(_FIELDS(run)))
        return found

    def _alone(self, step: Task, index: int, spans: _Spans) -> Candidate:
        output, work = step.outputs[0], self._step_costs[step].work
        sources = step.inputs[: len(overwritable(step.operation))]
        in_place = (output.in_arena and spans[output][0] == index) and any(
            source.in_arena and (spans[source][1], source.size) == (index, output.size)
            for source in sources
        )
        threads = max(1, int(work / self._costs.thread))
        return Candidate(index, index + 1, work, step.scratch, 1, threads, in_place * output.size)


class _Run:
    """A candidate as it grows."""

    def __init__(self, stop: int, spans: _Spans, threads: int, costs: Costs) -> None:
        self.first = self.stop = stop
        self.first_writer = stop  # of any of its rings
        self.scratch = self.planes = self.replaced_bytes = 0
        self.height = 1 << 62
        self.work = self.turn_work = self.seam_work = self.unpaired_work = self.ring_traffic = 0.0
        self.ring_bytes = self.ring_bytes_a_row = self.pairing_bytes = 0.0
        self._spans, self._threads, self._costs = spans, threads, costs
        self._demands: dict[Storage, _Demand] = {}
        self._read: set[Storage] = set()
        self._written_whole: set[Storage] = set()

    def prepend(self, step: Task, cost: Cost, reaches: Sequence[_Reach]) -> bool:
        """False if neither this run nor any longer one can be a stream."""
        use, output = step.use, step.outputs[0]
        if use is None or self.planes not in (0, use.planes):
            return False
        self.first, self.planes = self.first - 1, use.planes
        if output not in self._read:
            demand, self.height = _Demand(1 / use.height), min(self.height, use.height)
            self._written_whole.add(output)
        elif output.rows and self._spans[output][1] < self.stop:
            demand = self._demands[output]
            self.first_writer = min(self.first_writer, self._spans[output][0])
            if self._spans[output][0] == self.first:
                self._add_ring(output, demand, use)
        else:
            return False
        self._read.update(step.inputs)
        if use.accumulates:
            self.ring_bytes, self.height = self.ring_bytes + step.scratch, 1
        else:
            self.scratch = max(self.scratch, step.scratch)
        needed, chunk = demand.needed, min(demand.chunk, 1 / use.height)
        self.work += needed * cost.work + demand.runs * use.planes * cost.turn
        self.turn_work += needed / chunk * use.planes * cost.turn
        self.seam_work += needed * cost.work / use.planes * max(demand.newest + demand.behind, 0)
        self.unpaired_work += needed * cost.unpaired
        for reach in reaches:
            self._pass_on(demand, chunk, reach, use)
        return self._written_whole.isdisjoint(step.inputs)

    def _add_ring(self, storage: Storage, demand: _Demand, writer: RowUse) -> None:
        passes, plane = demand.needed * (1 + demand.readers), storage.size / self.planes
        self.work -= passes * far_time(storage.size, self._threads, self._costs)
        self.ring_traffic += passes * storage.size
        self.ring_bytes += (demand.newest - demand.oldest) * plane
        self.ring_bytes_a_row += demand.chunk * plane
        self.pairing_bytes += (demand.paired or writer.pairs_rows) * plane / writer.height
        self.replaced_bytes += storage.size

    def _pass_on(self, demand: _Demand, chunk: float, reach: _Reach, reader: RowUse) -> None:
        storage, before, after, window = reach
        newest, oldest, behind = (
            demand.newest + after,
            demand.newest - before,
            demand.behind + before,
        )
        if (asked := self._demands.get(storage)) is None:
            asked = self._demands[storage] = _Demand(chunk, newest, oldest, behind, 0)
        else:
            asked.chunk, asked.behind = max(asked.chunk, chunk), max(asked.behind, behind)
            asked.newest, asked.oldest = max(asked.newest, newest), min(asked.oldest, oldest)
        share = demand.needed * min(window, 1) + demand.runs * max(before + after, 0)
        asked.needed = min(asked.needed + share, 1)
        asked.runs = max(asked.runs, demand.runs or (reader.height if window < 1 else 0))
        asked.readers += 1
        asked.paired |= reader.pairs_rows


def _reaches(task: Task) -> Iterator[_Reach]:
    reads: Sequence[Read] = task.use.reads if task.use else ()
    for storage, (rows, first, end) in zip(task.inputs, reads, strict=False):
        if storage.rows and rows:
            places = np.arange(len(first) + 1) / len(first)
            before = (places[:-1] - first / rows.height).max()
            after = (end / rows.height - places[1:]).max()
            window = (end - first).sum() / rows.height
            yield _Reach(storage, float(before), float(after), float(window))
