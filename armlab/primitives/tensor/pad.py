"""The pad primitive."""

from dataclasses import dataclass
from typing import Literal

from armlab.primitives.primitive import Primitive, Tables, enum_value

PadMode = Literal["constant", "replicate", "reflect", "symmetric"]


@dataclass(frozen=True)
class Pad(Primitive):
    """The input lies in the output from row `top`, column `left` and channel `front`."""

    mode: PadMode
    top: int
    left: int
    front: int
    value: bytes  # one element

    def parameters(self, tables: Tables) -> object:
        return enum_value("PAD", self.mode), self.top, self.left, self.front, list(self.value)
