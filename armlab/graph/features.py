"""The regular primitives of statistics and features.

statistics.h and features.h in native/include/armlab state their arithmetic.
"""

from dataclasses import dataclass
from typing import TypeAlias


@dataclass(frozen=True)
class Histogram:
    """For each cell, counts each channel's values in even bins, or sums their weights."""

    cell: tuple[int, int]
    bins: int
    low: float
    high: float


@dataclass(frozen=True)
class Scan:
    """The sum of all that lies above and to the left."""


@dataclass(frozen=True)
class Ridges:
    """Marks where a gradient is at its longest, as weak or strong."""

    squared: bool
    low: int
    high: int


@dataclass(frozen=True)
class Arcs:
    """FAST's score, for the pixels whose circle lies inside the input."""

    threshold: int


FeaturePrimitive: TypeAlias = Histogram | Scan | Ridges | Arcs
