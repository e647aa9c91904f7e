"""A recording's loads and stores by region, and what a region held after any instruction."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab.microscope.regions import Region
from armlab.microscope.tracer import Trace

Indices = NDArray[np.int64]
_RECORD = [("instruction", "i8"), ("tensor", "O"), ("offset", "i8"), ("size", "i8"), ("write", "?")]


def spread(starts: Indices, counts: Indices) -> Indices:
    """`counts[0]` numbers from `starts[0]` on, then those of the next pair, and so on."""
    shifts: Indices = np.repeat(starts - (np.cumsum(counts) - counts), counts)
    return shifts + np.arange(len(shifts))


class MemoryLog:
    """Its arrays have an item for each access, in the order in which they were made."""

    def __init__(
        self,
        trace: Trace,
        calls: Sequence[tuple[int, int]],
        regions: Mapping[int, Sequence[Region]],
        unnamed: Callable[[int], Region],
    ) -> None:
        """`calls` has the first instruction and the step of each, and `regions` each step's own."""
        self.instruction: Indices = trace.accesses["instruction"].astype(np.int64)
        self.address: Indices = trace.accesses["address"].copy()
        self.size: Indices = trace.accesses["size"].astype(np.int64)
        self.write: NDArray[np.bool_] = trace.accesses["write"].astype(bool)
        self.calls, self._stored = list(calls), trace.stored
        self.regions = list(dict.fromkeys(each for own in regions.values() for each in own))
        self.region: Indices = np.full(len(self.address), -1)  # an index of `regions`
        starts, steps = np.array(calls).T
        step_of = steps[np.searchsorted(starts, self.instruction, "right") - 1]
        for step, own in regions.items():
            self._assign(step_of == step, own)
        while (left := self.region < 0).any():
            self._assign_rest(left, unnamed(int(self.address[left.argmax()])))
        addresses = np.array([region.address for region in self.regions])
        self.offset: Indices = self.address - addresses[self.region]
        self._by_region: dict[Region, Indices] = {}

    @cached_property
    def records(self) -> np.recarray[Any, Any]:
        names = np.array([region.name for region in self.regions], object)[self.region]
        columns = [self.instruction, names, self.offset, self.size, self.write]
        return np.rec.fromarrays(columns, np.dtype(_RECORD))

    def of(self, region: Region) -> Indices:
        """The accesses to it."""
        if region not in self._by_region:
            self._by_region[region] = np.flatnonzero(self.region == self.regions.index(region))
        return self._by_region[region]

    def at(self, instruction: int) -> range:
        """The accesses that it made."""
        return range(*np.searchsorted(self.instruction, [instruction, instruction + 1]))

    def contents(
        self, region: Region, instruction: int, low: int = 0, high: int | None = None
    ) -> NDArray[np.uint8]:
        """Its bytes from `low` to `high`, after that instruction."""
        high = region.nbytes if high is None else high
        data, since = np.zeros(high - low, np.uint8), 0
        for number, (when, start, patch) in enumerate(region.patches):
            if number and when > instruction:
                break
            since, first, end = when, max(low, start), min(high, start + len(patch))
            if first < end:
                data[first - low : end - low] = patch[first - start : end - start]
        times, addresses, sizes, sources = self._stores
        recent = slice(*np.searchsorted(times, [since, instruction + 1]))
        starts, sizes = addresses[recent] - region.address - low, sizes[recent]
        near = (starts < len(data)) & (starts + sizes > 0)
        places = spread(starts[near], sizes[near])
        values = self._stored[spread(sources[recent][near], sizes[near])]
        inside = (places >= 0) & (places < len(data))
        data[places[inside]] = values[inside]
        return data

    @cached_property
    def _stores(self) -> tuple[Indices, Indices, Indices, Indices]:
        sizes = self.size[self.write]
        sources = np.cumsum(sizes) - sizes
        return self.instruction[self.write], self.address[self.write], sizes, sources

    def _assign(self, among: NDArray[np.bool_], regions: Sequence[Region]) -> None:
        """A step that works in place reads its input and writes its output at one address."""
        by_size = sorted(regions, key=lambda region: region.nbytes)
        for writes in (False, True):
            for region in sorted(by_size, key=lambda r: (r.role == "output") != writes):
                free = among & (self.region < 0) & (self.write == writes)
                self.region[free & self._within(region)] = self.regions.index(region)

    def _assign_rest(self, left: NDArray[np.bool_], region: Region) -> None:
        """Such a region, as the stack, is cut down to the part that was used."""
        own = left & self._within(region)
        region.address = int(self.address[own].min())
        region.nbytes = int((self.address + self.size)[own].max()) - region.address
        self.region[own] = len(self.regions)
        self.regions.append(region)

    def _within(self, region: Region) -> NDArray[np.bool_]:
        return (self.address >= region.address) & (self.address < region.address + region.nbytes)
