"""The LSTM primitive."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from armlab.primitives.primitive import Primitive, Tables, enum_value

LstmActivation = Literal["tanh", "relu", "relu6", "relu_n1_to_1", "none"]


class Levels(NamedTuple):
    """The real values that some integers stand for. A step of 0 is any value."""

    step: float = 0
    low: float = 0
    high: float = 0


_ANY = Levels()


@dataclass(frozen=True)
class Lstm(Primitive):
    """The recurrence alone: the input's share of the gates is a matrix product before it."""

    cells: int
    activation: LstmActivation
    coupled: bool
    peepholes: bool
    normalized: bool
    projected: bool
    cell_clip: float
    projection_clip: float
    gates: tuple[Levels, ...] = ()
    gated: Levels = _ANY
    hidden: Levels = _ANY

    irregular = "each step in time waits for the one before it"

    def parameters(self, tables: Tables) -> object:
        return vars(self) | {"activation": enum_value("LSTM", self.activation)}
