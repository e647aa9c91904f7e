"""The gather primitive."""

from collections.abc import Sequence
from dataclasses import dataclass

from armlab.memory import TensorInfo
from armlab.primitives.primitive import Cost, Primitive, elements


@dataclass(frozen=True)
class Gather(Primitive):
    """Picks rows of the first input, which are a grid of `lengths`, by the rows of the second."""

    lengths: tuple[int, ...]

    def cost(self, inputs: Sequence[TensorInfo], output: TensorInfo) -> Cost:
        return Cost(elements(output))
