"""Canny's non-maximum suppression of gradients."""

from dataclasses import dataclass

from armlab.primitives.primitive import Primitive


@dataclass(frozen=True)
class EdgeThinning(Primitive):
    """Marks where a gradient is at its longest, as weak or strong."""

    squared: bool
    low: int
    high: int

    carries_rows = True
