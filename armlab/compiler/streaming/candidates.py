"""Estimates the time and bytes of each run of steps that could be a stream.

A run grows backwards from its last step, since that is how the demand for rows spreads. With turns
of r rows, its time is a + b / r and its rings take c + d * r bytes, so one walk serves every r.
Positions are fractions of a tensor's height.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from armlab.compiler.backend import Read
from armlab.compiler.streaming.costs import Cost, far_time
from armlab.compiler.streaming.survey import Storage, Work

MOST_STEPS = 32  # in a stream, which keeps the time to compile linear


class Candidate(NamedTuple):
    first: int
    stop: int
    work: float  # if the rings stay in the cache
    turn_work: float  # more, in turns of one row
    seam_work: float  # done twice where two bands meet
    ring_traffic: float
    ring_bytes: float  # in one lane, whatever the turns' rows
    ring_bytes_a_row: float
    replaced_bytes: int
    planes: int
    height: int  # the least among its whole outputs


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


class Estimator:
    def __init__(self, costs: Mapping[Work, Cost]) -> None:
        self._costs = costs
        self._reaches = {work: list(_reaches(work)) for work in costs}
        self._far = {work: far_time(work.outputs[0].size) for work in costs}

    def candidates(self, works: Sequence[Work]) -> list[Candidate]:
        """In the order of their `stop`."""
        places = {work: index for index, work in enumerate(works)}
        spans = {}
        for storage in {work.outputs[0] for work in works}:
            users = [places[user] for user in storage.users]
            spans[storage] = min(users), max(users)
        stops = range(2, len(works) + 1)
        return [each for stop in stops for each in self._ending_at(works, stop, spans)]

    def _ending_at(
        self, works: Sequence[Work], stop: int, spans: Mapping[Storage, tuple[int, int]]
    ) -> Iterator[Candidate]:
        demands: dict[Storage, _Demand] = {}
        read: set[Storage] = set()
        whole: set[Storage] = set()
        work = turn_work = seam_work = traffic = ring_bytes = ring_bytes_a_row = 0.0
        replaced, planes, least_height, opened = 0, 0, 1 << 62, stop
        for first in reversed(range(max(0, stop - MOST_STEPS), stop)):
            step = works[first]
            if step.use is None or planes not in (0, step.use.planes):
                return
            (output,), planes, height = step.outputs, step.use.planes, step.use.height
            cost, is_ring = self._costs[step], output in read
            if is_ring:
                if output.rows is None or spans[output][1] >= stop:
                    return
                demand, opened = demands[output], min(opened, spans[output][0])
            else:
                demand, least_height = _Demand(1 / height), min(least_height, height)
                whole.add(output)
            read.update(step.inputs)
            if not whole.isdisjoint(step.inputs):
                return
            needed, chunk = min(demand.needed, 1), min(demand.chunk, 1 / height)
            work += needed * cost.work + demand.runs * planes * cost.turn
            turn_work += needed / chunk * planes * cost.turn
            seam_work += needed * cost.work / planes * max(demand.newest + demand.behind, 0)
            if is_ring and spans[output][0] == first:
                passes = needed * (1 + demand.readers)
                work -= passes * self._far[step]
                traffic += passes * output.size
                ring_bytes += (demand.newest - demand.oldest) * output.size / planes
                ring_bytes_a_row += demand.chunk * output.size / planes
                replaced += output.size
            for storage, before, after, window in self._reaches[step]:
                newest, oldest = demand.newest + after, demand.newest - before
                behind = demand.behind + before
                asked = demands.get(storage) or _Demand(chunk, newest, oldest, behind, 0)
                asked.chunk, asked.behind = max(asked.chunk, chunk), max(asked.behind, behind)
                asked.newest, asked.oldest = max(asked.newest, newest), min(asked.oldest, oldest)
                runs = demand.runs or (height if window < 1 else 0)
                asked.needed += needed * min(window, 1) + demand.runs * max(before + after, 0)
                asked.runs, asked.readers = max(asked.runs, runs), asked.readers + 1
                demands[storage] = asked
            if is_ring and opened == first:
                times = first, stop, max(work, 0), turn_work, seam_work, traffic
                yield Candidate(
                    *times, ring_bytes, ring_bytes_a_row, replaced, planes, least_height
                )


def _reaches(work: Work) -> Iterator[_Reach]:
    reads: Sequence[Read] = work.use.reads if work.use else ()
    for storage, (rows, first, end) in zip(work.inputs, reads, strict=False):
        if storage.rows and rows:
            places = np.arange(len(first) + 1) / len(first)
            before = (places[:-1] - first / rows.height).max()
            after = (end / rows.height - places[1:]).max()
            window = (end - first).sum() / rows.height
            yield _Reach(storage, float(before), float(after), float(window))
