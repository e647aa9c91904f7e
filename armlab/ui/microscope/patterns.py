"""A whole recording at a glance: its mix, address against time, and each tensor's traffic."""

from typing import Literal

import numpy as np

from armlab.microscope.cache import SimulatedCache
from armlab.microscope.memory_log import Indices, MemoryLog
from armlab.microscope.recording import Recording
from armlab.microscope.regions import Region
from armlab.ui.microscope.messages import CacheLevel, Heat, Pattern, TensorTraffic, Timeline, Track
from armlab.ui.microscope.tensors import Sheet, colour_of

_MAP_SIDE, _COLUMNS, _TRACK_HEIGHT, _THIN_TRACK_HEIGHT, _MOST_TRACKS = 96, 400, 56, 8, 8


def describe_pattern(recording: Recording, cache: SimulatedCache) -> Pattern:
    log, steps = recording._memory, recording.steps
    kernels = steps[0].kernel if len(steps) == 1 else f"{len(steps)} kernels"
    levels = zip(cache.sizes, cache.ways, cache.lookups, cache.misses, strict=True)
    return Pattern(
        title=f"{kernels} on {recording.target.name}",
        note=recording.note,
        instructions=len(recording.instructions),
        mix=list(recording.mix.counts.items()),
        usefulLanes=recording.mix.useful_lanes,
        line=cache.line,
        levels=[CacheLevel(bytes=n, ways=w, lookups=k, misses=m) for n, w, k, m in levels],
        tensors=[_traffic(log, region, cache) for region in _reached(log)],
    )


def describe_timeline(recording: Recording, cache: SimulatedCache, window: range) -> Timeline:
    log, columns = recording._memory, min(_COLUMNS, len(window))
    column = (log.instruction - window.start) * columns // len(window)
    inside, tracks = (column >= 0) & (column < columns), []
    regions = _reached(log)
    busiest = sorted(regions, key=lambda region: -len(log.of(region)))[:_MOST_TRACKS]
    for region in (each for each in regions if each in busiest):
        own = log.of(region)[inside[log.of(region)]]
        starts, ends = log.offset[own], log.offset[own] + log.size[own]
        low, high = (int(starts.min()), int(ends.max())) if len(own) else (0, 0)
        height = _THIN_TRACK_HEIGHT if region.role == "other" else _TRACK_HEIGHT
        tops, bottoms = ((each - low) * height // max(1, high - low) for each in (starts, ends - 1))
        marks = np.zeros((height, columns), np.uint8)
        for bit, chosen in ((1, ~log.write[own]), (2, log.write[own])):
            edges = [
                np.bincount((rows * columns + column[own])[chosen], minlength=marks.size + columns)
                for rows in (tops, bottoms + 1)
            ]
            is_marked = np.cumsum((edges[0] - edges[1]).reshape(-1, columns), 0)[:-1] > 0
            marks |= is_marked * np.uint8(bit)
        tracks.append(
            Track(
                name=region.name,
                colour=colour_of(region),
                low=low,
                high=high,
                height=height,
                marks=marks.tobytes(),
            )
        )
    missing = cache._missed[0].accesses
    misses = np.bincount(column[missing[inside[missing]]], minlength=columns).tolist()
    return Timeline(
        first=window.start, end=window.stop, columns=columns, tracks=tracks, misses=misses
    )


def _reached(log: MemoryLog) -> list[Region]:
    reached = (region for region in log.regions if len(log.of(region)))
    return sorted(reached, key=lambda region: region.role == "other")


def _traffic(log: MemoryLog, region: Region, cache: SimulatedCache) -> TensorTraffic:
    own, number = log.of(region), log.regions.index(region)
    reads, writes = own[~log.write[own]], own[log.write[own]]
    missed = [each.lines[log.region[each.accesses] == number] for each in cache._missed]
    fetched, sheet, maps = missed[0] * cache.line - region.address, Sheet.of(region), []
    first, last = log.offset[own].min(), min(region.nbytes, (log.offset + log.size)[own].max()) - 1
    rows = range(first // sheet.pitch, last // sheet.pitch + 1)
    if region.role != "other":
        maps = [
            _heat("reads", log.offset[reads], log.size[reads], sheet, rows),
            _heat("writes", log.offset[writes], log.size[writes], sheet, rows),
            _heat("misses", fetched, np.full_like(fetched, cache.line), sheet, rows),
        ]
    return TensorTraffic(
        name=region.name,
        value=region.tensor,
        colour=colour_of(region),
        read=int(log.size[reads].sum()),
        written=int(log.size[writes].sum()),
        misses=[len(each) for each in missed],
        maps=maps,
    )


def _heat(
    title: Literal["reads", "writes", "misses"],
    starts: Indices,
    sizes: Indices,
    sheet: Sheet,
    rows: range,
) -> Heat:
    """A cell's count is a difference in the number of bytes, below an offset, that were reached."""
    width, height = min(_MAP_SIDE, sheet.columns), min(_MAP_SIDE, len(rows))
    edges = np.arange(width + 1) * sheet.columns // width * sheet.dtype.itemsize
    offsets = np.array(rows)[:, np.newaxis] * sheet.pitch + edges
    below = np.zeros_like(offsets)
    for sign, points in ((1, np.sort(starts)), (-1, np.sort(starts + sizes))):
        count = np.searchsorted(points, offsets)
        below += sign * (count * offsets - np.append(0, np.cumsum(points))[count])
    tops = np.arange(height) * len(rows) // height
    sums = np.add.reduceat(np.diff(below) / np.diff(edges), tops)
    times = (sums / np.diff(tops, append=len(rows))[:, np.newaxis]).astype(np.float32)
    return Heat(title=title, width=width, times=times.tobytes(), most=float(times.max()))
