"""The histogram primitive."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from armlab.primitives.primitive import Primitive, Tables


@dataclass(frozen=True)
class Histogram(Primitive):
    """For each cell, counts each channel's values in even bins, or sums their weights."""

    cell: tuple[int, int]
    bins: int
    low: float
    high: float

    def parameters(self, tables: Tables) -> object:
        return *self.cell, self.bins, tables.add(bin_edges(self), np.float32)


def bin_edges(histogram: Histogram) -> NDArray[np.float32]:
    """Rounded up, so that every float32 lies on the same side of them as of the true edges."""
    bins, low, high = histogram.bins, histogram.low, histogram.high
    true = np.minimum(low + np.arange(bins + 1) * (high - low) / bins, high)
    edges = true.astype(np.float32)
    np.nextafter(edges, np.float32(np.inf), out=edges, where=edges < true)
    return edges
