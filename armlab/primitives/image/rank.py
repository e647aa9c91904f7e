"""The rank filter, behind erosion, dilation and the median."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armlab.memory import TensorInfo
from armlab.primitives.border import Border
from armlab.primitives.image.filter import window_cost
from armlab.primitives.primitive import Cost, Primitive, Tables


@dataclass(frozen=True)
class Rank(Primitive):
    """The value at `index` among those under a centred mask, in ascending order."""

    mask: tuple[tuple[bool, ...], ...]
    index: int
    border: Border

    carries_rows = True

    def parameters(self, tables: Tables) -> object:
        size, table = (len(self.mask), len(self.mask[0])), tables.add(self.mask, np.uint8)
        return *size, table, self.index, self.border.encoded()

    def cost(self, inputs: Sequence[TensorInfo], output: TensorInfo) -> Cost:
        return window_cost(len(self.mask), len(self.mask[0]), output)
