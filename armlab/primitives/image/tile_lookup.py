"""The last step of CLAHE."""

from collections.abc import Sequence
from dataclasses import dataclass

from armlab.memory import TensorInfo
from armlab.primitives.primitive import Cost, Primitive, elements


@dataclass(frozen=True)
class TileLookup(Primitive):
    """Each byte picks an entry in the tables of the four nearest tiles, and these are blended."""

    tile_height: int
    tile_width: int

    def cost(self, inputs: Sequence[TensorInfo], output: TensorInfo) -> Cost:
        return Cost(5 * elements(output), taps=32)
