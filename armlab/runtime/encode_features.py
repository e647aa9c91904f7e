"""Writes the regular primitives of statistics and features into the core's `al_step`."""

import numpy as np
from numpy.typing import NDArray

from armlab._native import CData, ffi, lib
from armlab.graph.features import Arcs, FeaturePrimitive, Histogram, Ridges


def encode_features(step: CData, primitive: FeaturePrimitive) -> list[CData]:
    """Returns the tables that `step` points to."""
    step.primitive = getattr(lib, f"AL_PRIMITIVE_{type(primitive).__name__.upper()}")
    match primitive:
        case Histogram(cell, bins):
            table = ffi.from_buffer("float[]", bin_edges(primitive))
            step.histogram = (*cell, bins, table)
            return [table]
        case Ridges(squared, low, high):
            step.ridges = (squared, low, high)
        case Arcs(threshold):
            step.arcs = (threshold,)
    return []


def bin_edges(histogram: Histogram) -> NDArray[np.float32]:
    """Rounded up, so that every float32 lies on the same side of them as of the true edges."""
    bins, low, high = histogram.bins, histogram.low, histogram.high
    true = np.minimum(low + np.arange(bins + 1) * (high - low) / bins, high)
    edges = true.astype(np.float32)
    np.nextafter(edges, np.float32(np.inf), out=edges, where=edges < true)
    return edges
