"""Simulates one core's data caches over a recording's real accesses."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from armlab._native import ffi, lib
from armlab.errors import ArgumentError
from armlab.memory.sizes import parse_bytes
from armlab.microscope.memory_log import Indices, MemoryLog, spread

LINE_BYTES = 64
_MOST_LEVELS, _MOST_WAYS, _MOST_BYTES, _LONGEST_LINE = 4, 1024, 64 << 20, 4096


class Level(NamedTuple):
    nbytes: int
    ways: int


class Misses(NamedTuple):
    accesses: Indices
    lines: Indices  # addresses over the size of a line


# As the boards that target.py names have them: Raspberry Pi 5 and 4, RK3588, Raspberry Pi 3 and 2.
CACHES = {
    "cortex-a76": (Level(64 << 10, 4), Level(512 << 10, 8), Level(2 << 20, 16)),
    "cortex-a72": (Level(32 << 10, 2), Level(1 << 20, 16)),
    "cortex-a55": (Level(32 << 10, 4), Level(128 << 10, 4), Level(3 << 20, 12)),
    "cortex-a53": (Level(32 << 10, 4), Level(512 << 10, 16)),
    "cortex-a7": (Level(32 << 10, 4), Level(512 << 10, 8)),
}


@dataclass(frozen=True, repr=False)
class SimulatedCache:
    """Each tuple has an item for each level, the first level first.

    An access makes one lookup for each line that it touches, and a miss looks in the next level.
    """

    sizes: tuple[int, ...]
    ways: tuple[int, ...]
    line: int
    lookups: tuple[int, ...]
    misses: tuple[int, ...]
    misses_by_tensor: dict[str, tuple[int, ...]]
    _missed: tuple[Misses, ...] = field(compare=False)

    def __repr__(self) -> str:
        levels = zip(self.sizes, self.misses, self.lookups, strict=True)
        parts = (
            f"L{n} of {size / 1024:g} KiB misses {misses:,} of {lookups:,}"
            for n, (size, misses, lookups) in enumerate(levels, start=1)
        )
        return f"<Simulated caches with {self.line}-byte lines: {'; '.join(parts)}>"


def levels_of(
    core: str, sizes: Sequence[int | str] | None, ways: Sequence[int] | int | None, line: int
) -> list[Level]:
    """What is not given is the core's own. A level has no more ways than lines."""
    own = CACHES[core]
    if not isinstance(line, int | np.integer) or not 4 <= line <= _LONGEST_LINE or line & line - 1:
        raise ArgumentError(f"line must be a power of two from 4 to {_LONGEST_LINE}, not {line!r}")
    given = [each.nbytes for each in own] if sizes is None else np.ravel(np.array(sizes, object))
    if not 1 <= len(given) <= _MOST_LEVELS:
        raise ArgumentError(f"sizes must list 1 to {_MOST_LEVELS} levels, not {sizes!r}")
    usual = [own[min(n, len(own) - 1)].ways for n in range(len(given))]
    counts = usual if ways is None else np.ravel(ways).tolist()
    counts = counts * len(given) if len(counts) == 1 else counts
    if len(counts) != len(given) or not all(type(n) is int and 0 < n <= _MOST_WAYS for n in counts):
        raise ArgumentError(
            f"ways must be a number from 1 to {_MOST_WAYS}, or one for each level, not {ways!r}"
        )
    levels = []
    for size, count in zip(given, counts, strict=True):
        nbytes = parse_bytes(size, "a cache's size")
        if not line <= nbytes <= _MOST_BYTES:
            raise ArgumentError(f"a cache holds from one line to 64 MiB, not {size!r}")
        count = min(count, nbytes // line)
        levels.append(Level(nbytes - nbytes % (count * line), count))
    return levels


def misses_of(lines: Indices, level: Level, line: int) -> NDArray[np.bool_]:
    tags, missed = np.empty(level.nbytes // line, np.int64), np.empty(len(lines), bool)
    lib.al_simulate_cache(
        ffi.from_buffer("int64_t[]", np.ascontiguousarray(lines, np.int64)),
        len(lines),
        len(tags) // level.ways,
        level.ways,
        ffi.from_buffer("int64_t[]", tags),
        ffi.from_buffer("bool[]", missed),
    )
    return missed


def simulate(log: MemoryLog, levels: Sequence[Level], line: int) -> SimulatedCache:
    first = log.address // line
    counts = (log.address + log.size - 1) // line - first + 1
    lines, access = spread(first, counts), np.repeat(np.arange(len(first)), counts)
    misses, lookups, by_region = [], [], []
    for level in levels:
        lookups.append(len(lines))
        missed = misses_of(lines, level, line)
        lines, access = lines[missed], access[missed]
        misses.append(Misses(access, lines))
        by_region.append(np.bincount(log.region[access], minlength=len(log.regions)))
    by_name: dict[str, Indices] = {}
    for region, own in zip(log.regions, np.transpose(by_region), strict=True):
        by_name[region.name] = by_name.get(region.name, 0) + own
    return SimulatedCache(
        sizes=tuple(level.nbytes for level in levels),
        ways=tuple(level.ways for level in levels),
        line=int(line),
        lookups=tuple(lookups),
        misses=tuple(int(each.sum()) for each in by_region),
        misses_by_tensor={name: tuple(own.tolist()) for name, own in by_name.items()},
        _missed=tuple(misses),
    )
