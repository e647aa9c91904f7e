"""The demosaic primitive, which gives each pixel of a Bayer mosaic all three colours."""

from collections.abc import Sequence
from dataclasses import dataclass

from armlab.memory import TensorInfo
from armlab.primitives.primitive import Cost, Primitive, elements


@dataclass(frozen=True)
class Demosaic(Primitive):
    """Bilinear. `row` and `column` say where channel 0 lies in each 2 by 2 pixels."""

    row: int
    column: int

    def cost(self, inputs: Sequence[TensorInfo], output: TensorInfo) -> Cost:
        return Cost(3 * elements(output), taps=3)
