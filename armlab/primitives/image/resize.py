"""The resize primitive: any separable resampling, given as tables."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from armlab.primitives.border import Border
from armlab.primitives.primitive import Primitive, Tables


@dataclass(frozen=True, eq=False)
class Resampling:
    """Along one axis, output i is the sum over k of weights[i, k] * input[first[i] + k]."""

    first: NDArray[np.int32]
    weights: NDArray[np.float32]

    def encoded(self, tables: Tables) -> object:
        first, weights = tables.add(self.first, np.int32), tables.add(self.weights, np.float32)
        return self.weights.shape[1], first, weights


@dataclass(frozen=True)
class Resize(Primitive):
    vertical: Resampling
    horizontal: Resampling
    border: Border

    def parameters(self, tables: Tables) -> object:
        return self.vertical.encoded(tables), self.horizontal.encoded(tables), self.border.encoded()
