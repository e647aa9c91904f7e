"""The box primitive: the mean of a window of any size."""

from collections.abc import Sequence
from dataclasses import dataclass

from armlab.memory import TensorInfo
from armlab.primitives.border import Border
from armlab.primitives.primitive import Cost, Primitive, Tables, elements


@dataclass(frozen=True)
class Box(Primitive):
    """Its kernel keeps running sums, so a large window takes no longer than a small one."""

    height: int
    width: int
    border: Border

    carries_rows = True

    def parameters(self, tables: Tables) -> object:
        return self.height, self.width, self.border.encoded()

    def cost(self, inputs: Sequence[TensorInfo], output: TensorInfo) -> Cost:
        return Cost(2 * self.height * elements(output), taps=16)
