"""Chooses the streams of one order of steps, with the rows of their turns and their lanes.

The fastest way to cover the steps, with none needing more than so many bytes, is a shortest path.
For speed there is no such limit. For memory it is the lowest that leaves the run fast enough.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from armlab.compiler.streaming.candidates import Candidate
from armlab.compiler.streaming.costs import farness
from armlab.compiler.streaming.dataflow import Task, spans_of
from armlab.primitives.tensor.copy import ReadRows
from armlab.targets.costs import Costs

ROWS = np.array([1, 2, 4, 6, 8, 12, 16, 24, 32, 64, 256])
DOUBT = 1.03  # a stream must be this much faster, by the model, to be chosen for speed
BANDS_IN_A_LANE = 4  # let a fast core take work from a slow one
CHEAP_SEAMS = 0.02  # if they add no more than this share of the work


class Choice(NamedTuple):
    """A stream, or one step alone on `lanes` threads."""

    steps: slice
    rows: int
    lanes: int
    bands: int  # in each plane


class Route(NamedTuple):
    peak: float  # of the live bytes
    time: float
    choices: list[Choice]


class Chooser:
    def __init__(
        self, tasks: Sequence[Task], candidates: Sequence[Candidate], threads: int, costs: Costs
    ) -> None:
        self._candidates = candidates
        counts = sorted({threads, *(1 << k for k in range(threads.bit_length()))})
        lanes, rows = self._lanes, self._rows = [grid.ravel() for grid in np.meshgrid(counts, ROWS)]
        # A candidate has a row of each array, and each pair of lanes and rows has a column.
        each: Any = Candidate(*np.array(candidates).T[..., None])
        streams = each.stop - each.first > 1
        rings = each.ring_bytes + each.ring_bytes_a_row * rows + each.pairing_bytes * (rows > 1)
        far = each.ring_traffic * costs.far_byte * farness(rings, costs)
        work = each.work + each.turn_work / rows + far
        work += each.unpaired_work * (rows == 1)
        work += each.planes * (np.ceil(lanes / each.planes) - 1) * each.seam_work
        self._times = np.where(streams, DOUBT, 1) * work / lanes + costs.join * (lanes > 1)
        self._times[lanes > each.planes * each.height] = math.inf
        self._times[streams & (rings >= each.replaced_bytes)] = math.inf
        self._keep_in_a_stream(tasks, each.first[:, 0], streams[:, 0])
        born, dead = _births_and_deaths(tasks)
        touched = born[each.stop.astype(int)] - dead[each.first.astype(int)]
        self._bytes = touched - each.replaced_bytes + lanes * (rings + each.scratch)

    def fastest(self, limit: float = math.inf) -> Route:
        """With no more than `limit` bytes alive. Its time is infinite if that cannot be."""
        allowed = np.where(self._bytes <= limit, self._times, math.inf)
        options, steps = allowed.argmin(axis=1), self._candidates[-1].stop
        best, via = [0.0] + [math.inf] * steps, [0] * (steps + 1)
        for number, time in enumerate(allowed.min(axis=1).tolist()):
            first, stop = self._candidates[number][:2]
            if best[first] + time < best[stop]:
                best[stop], via[stop] = best[first] + time, number
        peak, choices, stop = 0.0, [], steps if best[-1] < math.inf else 0
        while stop:
            choices.append(self._choice(number := via[stop], options[number]))
            peak, stop = max(peak, self._bytes[number, options[number]]), choices[-1].steps.start
        return Route(peak, best[-1], choices[::-1])

    def smallest(self, allowed: float) -> Route:
        """In the time allowed, to within a 256th of the fastest route's peak."""
        limits = np.linspace(0, self.fastest().peak, 257)
        index = bisect_left(limits, True, hi=256, key=lambda n: self.fastest(n).time <= allowed)
        return self.fastest(limits[index])

    def _keep_in_a_stream(
        self, tasks: Sequence[Task], firsts: NDArray[Any], streams: NDArray[np.bool_]
    ) -> None:
        """The step that reads a frame's rows would make it whole if it ran alone."""
        for index, task in enumerate(tasks):
            starts = firsts == index
            is_reader = isinstance(task.operation.primitive, ReadRows)
            if is_reader and np.isfinite(self._times[starts & streams]).any():
                self._times[starts & ~streams] = math.inf

    def _choice(self, number: int, option: int) -> Choice:
        each, lanes = self._candidates[number], int(self._lanes[option])
        cheap = CHEAP_SEAMS * each.work / max(each.seam_work, 1) // lanes
        bands = 1 if lanes == 1 else lanes * int(min(max(cheap, 1), BANDS_IN_A_LANE))
        in_a_plane = min(-(-bands // each.planes), each.height)
        return Choice(slice(each.first, each.stop), int(self._rows[option]), lanes, in_a_plane)


def _births_and_deaths(tasks: Sequence[Task]) -> NDArray[np.int64]:
    """The bytes of the arena's storages that are first used before each step, and last used."""
    changes = np.zeros((2, len(tasks) + 1), np.int64)
    for storage, (first, last) in spans_of(tasks).items():
        if storage.in_arena or storage.outer:
            changes[0, 1 if storage.outer == "input" else first + 1] += storage.size
            changes[1, last + 1] += storage.size * (storage.outer != "output")
    return changes.cumsum(axis=1)
