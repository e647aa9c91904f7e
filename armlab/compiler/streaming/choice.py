"""Chooses the streams of one order of steps, with the rows of their turns and their lanes.

The fastest way to cover the steps, with none needing more than so many bytes, is a shortest path.
For speed there is no such limit. For memory it is the lowest that leaves the run fast enough.
"""

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from armlab.compiler.share_memory import overwritable
from armlab.compiler.streaming.candidates import Candidate
from armlab.compiler.streaming.costs import FAR_BYTE, JOIN, Cost, farness, shared_time
from armlab.compiler.streaming.survey import Storage, Work

ROWS = np.array([1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64, 256])
DOUBT = 1.03  # a stream must be this much faster, by the model, to be chosen for speed
BANDS_IN_A_LANE = 4  # let a fast core take work from a slow one
CHEAP_SEAMS = 0.02  # if they add no more than this share of the work


class Choice(NamedTuple):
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
        self,
        works: Sequence[Work],
        candidates: Sequence[Candidate],
        costs: Mapping[Work, Cost],
        threads: int,
    ) -> None:
        self._candidates = candidates
        self._alone = [shared_time(costs[work].work, threads) for work in works]
        born, dead, self._alone_bytes = _live_bytes(works)
        lanes = sorted({threads, *(1 << k for k in range(threads.bit_length()))})
        self._lanes, self._rows = (grid.ravel() for grid in np.meshgrid(lanes, ROWS))
        # Each field is a column, and each pair of lanes and rows is another.
        each: Any = Candidate(
            *np.array(candidates).reshape(-1, len(Candidate._fields)).T[..., None]
        )
        rings = each.ring_bytes + each.ring_bytes_a_row * self._rows
        work = (
            each.work + each.turn_work / self._rows + each.ring_traffic * FAR_BYTE * farness(rings)
        )
        seams = each.planes * (np.ceil(self._lanes / each.planes) - 1) * each.seam_work
        self._times = DOUBT * (work + seams) / self._lanes + JOIN * (self._lanes > 1)
        too_fine = (self._lanes > each.planes * each.height) | (rings >= each.replaced_bytes)
        self._times[too_fine] = math.inf
        touched = np.array(born)[each.stop.astype(int)] - np.array(dead)[each.first.astype(int)]
        self._bytes = touched - each.replaced_bytes + self._lanes * rings

    def fastest(self, limit: float = math.inf) -> Route:
        """With no more than `limit` bytes alive. Its time is infinite if that cannot be."""
        allowed = np.where(self._bytes <= limit, self._times, math.inf)
        options = allowed.argmin(axis=1)
        times = allowed.min(axis=1).tolist()
        best, via, number = [0.0], [-1], 0
        for index, (time, size) in enumerate(zip(self._alone, self._alone_bytes, strict=True)):
            time, last = best[index] + (time if size <= limit else math.inf), -1
            while number < len(times) and self._candidates[number].stop == index + 1:
                if (streamed := best[self._candidates[number].first] + times[number]) < time:
                    time, last = streamed, number
                number += 1
            best.append(time)
            via.append(last)
        peak, choices, stop = 0.0, [], len(self._alone)
        while stop:
            if (number := via[stop]) < 0:
                peak, stop = max(peak, self._alone_bytes[stop - 1]), stop - 1
                continue
            choices.append(self._choice(number, options[number]))
            peak, stop = max(peak, self._bytes[number, options[number]]), choices[-1].steps.start
        return Route(peak, best[-1], choices[::-1])

    def smallest(self, time_allowed: float) -> Route:
        """To within a 256th of the fastest route's peak."""
        limits = np.linspace(0, self.fastest().peak, 257)
        index = bisect_left(
            limits, True, hi=256, key=lambda n: self.fastest(n).time <= time_allowed
        )
        return self.fastest(limits[index])

    def _choice(self, number: int, option: int) -> Choice:
        each, lanes = self._candidates[number], int(self._lanes[option])
        cheap = CHEAP_SEAMS * each.work / max(each.seam_work, 1) // lanes
        bands = 1 if lanes == 1 else lanes * int(min(max(cheap, 1), BANDS_IN_A_LANE))
        in_a_plane = min(-(-bands // each.planes), each.height)
        return Choice(slice(each.first, each.stop), int(self._rows[option]), lanes, in_a_plane)


def _live_bytes(works: Sequence[Work]) -> tuple[list[int], list[int], list[int]]:
    """The bytes born before each step and dead before it, and those alive at it if it is alone."""
    firsts: dict[Storage, int] = {}
    lasts: dict[Storage, int] = {}
    for index, work in enumerate(works):
        for storage in (*work.inputs, *work.outputs):
            if storage.in_arena:
                firsts.setdefault(storage, index)
                lasts[storage] = index
    changes: NDArray[np.int64] = np.zeros((2, len(works)), np.int64)
    for storage, first in firsts.items():
        changes[0, first] += storage.size
        changes[1, lasts[storage]] += storage.size
    born, dead = ([0, *accumulate(row)] for row in changes.tolist())
    alone = []
    for index, work in enumerate(works):
        output, sources = work.outputs[0], work.inputs[: len(overwritable(work.operation))]
        in_place = firsts.get(output) == index and any(
            lasts.get(source) == index and source.size == output.size for source in sources
        )
        alone.append(born[index + 1] - dead[index] - in_place * output.size)
    return born, dead, alone
