"""The stencil: a filter whose window of weights need not be separable."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from armlab.memory import TensorInfo
from armlab.primitives.border import Border
from armlab.primitives.image.filter import window_cost
from armlab.primitives.primitive import Cost, Primitive, Tables

Rows: TypeAlias = tuple[tuple[float, ...], ...]


@dataclass(frozen=True)
class Stencil(Primitive):
    """Correlation with a centred window of weights. An integer sum is divided by `divisor`."""

    weights: Rows
    divisor: int
    border: Border
    ordered: bool = False  # a float32 sum has the same bits on every back end

    carries_rows = True

    def parameters(self, tables: Tables) -> object:
        size, table = (
            (len(self.weights), len(self.weights[0])),
            tables.add(self.weights, np.float32),
        )
        return *size, table, self.divisor, self.border.encoded(), self.ordered

    def cost(self, inputs: Sequence[TensorInfo], output: TensorInfo) -> Cost:
        return window_cost(len(self.weights), len(self.weights[0]), output)
