"""The resize primitive: any separable resampling, given as tables."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from armlab.primitives.border import Border
from armlab.primitives.primitive import Primitive, Tables


class SourcePosition(NamedTuple):
    """Output i lies at (i + before) * inputs / outputs - after. Only explanations read this."""

    inputs: int
    outputs: int
    before: float = 0
    after: float = 0
    takes: Literal["blend", "round down", "round, ties up", "area"] = "blend"
    in_float32: bool = False


@dataclass(frozen=True, eq=False)
class Resampling:
    """Along one axis, output i is the sum over k of weights[i, k] * input[first[i] + k]."""

    first: NDArray[np.int32]
    weights: NDArray[np.float32]
    position: SourcePosition | None = None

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
