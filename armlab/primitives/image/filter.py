"""The separable filter, behind blurs and gradients."""

from collections.abc import Sequence
from dataclasses import dataclass

from armlab.memory import TensorInfo
from armlab.primitives.border import Border
from armlab.primitives.primitive import Cost, Primitive, Tables, elements


@dataclass(frozen=True)
class Filter(Primitive):
    """A separable filter. An integer sum is divided by 2^shift."""

    vertical: tuple[float, ...]
    horizontal: tuple[float, ...]
    shift: int
    border: Border
    ordered: bool = False  # a float32 sum has the same bits on every back end

    carries_rows = True

    def parameters(self, tables: Tables) -> object:
        taps = [(len(weights), weights) for weights in (self.vertical, self.horizontal)]
        return *taps, self.shift, self.border.encoded(), self.ordered

    def cost(self, inputs: Sequence[TensorInfo], output: TensorInfo) -> Cost:
        return window_cost(len(self.vertical), len(self.horizontal), output)


def window_cost(height: int, width: int, output: TensorInfo) -> Cost:
    return Cost(elements(output) * height * width, taps=height + width)
