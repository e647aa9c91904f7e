"""How far one array is from another, summed over samples."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass
class ErrorSums:
    """NaN equals NaN, and is infinitely far from any number."""

    largest: float = 0.0
    reach: float = 0.0  # the largest finite magnitude among the exact values
    squares: float = 0.0
    exact_squares: float = 0.0
    count: int = 0

    def add(self, exact: NDArray[Any], rough: NDArray[Any]) -> "ErrorSums":
        with np.errstate(all="ignore"):
            errors, sizes = np.abs(exact - rough), np.abs(exact)
            if not math.isfinite(errors.max()):
                is_same = (exact == rough) | (np.isnan(exact) & np.isnan(rough))
                errors = np.where(is_same, 0, np.where(np.isnan(errors), np.inf, errors))
                sizes = np.where(np.isfinite(sizes), sizes, 0)
            self.largest = max(self.largest, float(errors.max()))
            self.reach = max(self.reach, float(sizes.max()))
            self.squares += float(np.square(errors, dtype=np.float64).sum())
            self.exact_squares += float(np.square(sizes, dtype=np.float64).sum())
        self.count += errors.size
        return self

    @property
    def rms(self) -> float:
        return math.sqrt(self.squares / max(self.count, 1))

    @property
    def relative_largest(self) -> float:
        return _ratio(self.largest, self.reach)

    @property
    def relative_rms(self) -> float:
        return math.sqrt(_ratio(self.squares, self.exact_squares))

    @property
    def decibels(self) -> float:
        """The ratio of signal to noise."""
        ratio = self.relative_rms
        return -20 * math.log10(ratio) if ratio else math.inf


def _ratio(error: float, size: float) -> float:
    return error / size if size and math.isfinite(error) else math.inf if error else 0.0
