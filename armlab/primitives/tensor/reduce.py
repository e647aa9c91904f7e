"""The reduce primitive, which serves pooling and reductions alike."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from armlab.memory import TensorInfo
from armlab.primitives.primitive import Cost, Primitive, Tables, elements, enum_value

Reduction = Literal["sum", "mean", "max", "min", "argmax", "argmin"]


@dataclass(frozen=True)
class Reduce(Primitive):
    """One value for each channel of each window. The pairs are (vertical, horizontal)."""

    reduction: Reduction
    size: tuple[int, int] = (1, 1)
    stride: tuple[int, int] = (1, 1)
    before: tuple[int, int] = (0, 0)
    factor: float = 0  # rescales a quantised sum or mean
    zero_points: tuple[int, int] = (0, 0)  # of the input and the output
    # Of uint8, a minimum also gives the maximum, and a plain sum that of the squares. These second
    # results follow all the first in each row, which is twice as wide.
    pairs: bool = False

    def parameters(self, tables: Tables) -> object:
        windows = *self.size, *self.stride, *self.before
        reduction = enum_value("REDUCE", self.reduction)
        return reduction, *windows, self.factor, *self.zero_points, self.pairs

    def cost(self, inputs: Sequence[TensorInfo], output: TensorInfo) -> Cost:
        return Cost(elements(output) * min(math.prod(self.size), elements(inputs[0])))
