"""The rings into which the core's threads write their spans."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab._native import call, ffi, lib

SPAN = np.dtype(
    [
        ("start_ns", "u8"),
        ("end_ns", "u8"),
        *((name, "i4") for name in ("kind", "step", "thread", "run")),
        ("row_begin", "i8"),
        ("row_end", "i8"),
    ]
)
# NumPy copies records field by field, and plain bytes many times faster.
SPAN_BYTES = np.dtype(f"V{SPAN.itemsize}")
_SPANS_BETWEEN_DRAINS = 8192  # for each thread; after each run, a drain costs more than the spans


def runs_between_drains(spans_in_a_run: int) -> int:
    return max(1, _SPANS_BETWEEN_DRAINS // spans_in_a_run)


class Trace:
    """One ring for each thread."""

    def __init__(self, threads: int, capacity: int) -> None:
        made = ffi.new("al_trace **")
        call(lib.al_trace_create, threads, capacity, made)
        self.handle = ffi.gc(made[0], lib.al_trace_destroy)
        self._spans = np.empty(threads * capacity, SPAN_BYTES)
        self._target = ffi.from_buffer("al_span[]", self._spans)

    @property
    def dropped(self) -> int:
        return int(lib.al_trace_dropped(self.handle))

    def drain(self) -> NDArray[Any]:
        count = lib.al_trace_drain(self.handle, self._target, len(self._spans))
        return self._spans[:count].copy().view(SPAN)
