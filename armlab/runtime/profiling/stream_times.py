"""Divides each stream's time among its steps."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab._native import lib
from armlab.compiler.steps import Step


def share_stream_times(
    step_seconds: NDArray[np.float64], steps: Sequence[Step], spans: NDArray[Any]
) -> None:
    """In proportion to the time of their turns, so that the steps still add up to the run."""
    streams = np.array([-1 if step.stream is None else step.stream for step in steps])
    if not (streamed := streams >= 0).any():
        return
    wall, busy = np.zeros((2, *step_seconds.shape))
    for kind, seconds in ((lib.AL_SPAN_STREAM, wall), (lib.AL_SPAN_ROWS, busy)):
        own = spans.compress(spans["kind"] == kind)
        np.add.at(seconds, (own["run"], own["step"]), (own["end_ns"] - own["start_ns"]) * 1e-9)
    wall, busy, streams = wall[:, streamed], busy[:, streamed], streams[streamed]
    firsts = np.flatnonzero(np.diff(streams, prepend=-1))
    pace = wall[:, firsts] / np.maximum(np.add.reduceat(busy, firsts, axis=1), 1e-12)
    step_seconds[:, streamed] = busy * pace[:, streams]
