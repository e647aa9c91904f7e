"""Rules out most pairs of a storage's tensors at once, so the validator compares only a few."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from armlab.compiler.memory.lifetimes import Placement
from armlab.memory.info import reach


class OverlapIndex:
    def __init__(self, tensors: Mapping[str, Placement], written: Sequence[str]) -> None:
        """`written` is in the order of the steps."""
        self._tensors = tensors
        self._names: dict[str, list[str]] = {}
        self._places = {}
        for name in written:
            names = self._names.setdefault(tensors[name].storage, [])
            self._places[name] = len(names)
            names.append(name)
        self._outlines = {
            storage: np.array([_outline(tensors[name]) for name in names]).T.copy()
            for storage, names in self._names.items()
            if len(names) > 1
        }

    def near(self, name: str, step: int) -> list[str]:
        """The earlier tensors that are alive at the step, and may have a byte of this one."""
        storage, place = self._tensors[name].storage, self._places[name]
        if not place:
            return []
        ends, lows, highs, periods, starts, stops = self._outlines[storage][:, :place]
        _, low, high, period, start, stop = self._outlines[storage][:, place]
        beside = (periods == period) & ((stops <= start) | (stop <= starts))
        near = (ends > step) & (lows < high) & (low < highs) & ~beside
        return [self._names[storage][index] for index in np.flatnonzero(near)]


def _outline(tensor: Placement) -> tuple[int, ...]:
    """Its last step, the span of its bytes, and a period with the part of it that they lie in."""
    info = tensor.info
    run, period = info.dtype.itemsize, 0
    for length, stride in zip(reversed(info.shape), reversed(info.strides), strict=True):
        if stride == run and not period:
            run *= length
        elif length > 1:
            period = math.gcd(period, stride)
    start = info.offset % period if period else 0
    if start + run > period:
        period, start, run = 1, 0, 1
    low = info.offset - reach(info.shape, info.strides)[0]
    return tensor.end, low, info.nbytes, period, start, start + run
