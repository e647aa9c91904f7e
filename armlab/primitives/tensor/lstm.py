"""The LSTM primitive."""

from dataclasses import dataclass
from typing import Literal

from armlab.primitives.primitive import Primitive, Tables, enum_value

LstmActivation = Literal["tanh", "relu", "relu6", "relu_n1_to_1", "none"]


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
    hidden_step: float = 0
    hidden_low: float = 0
    hidden_high: float = 0

    irregular = "each step in time waits for the one before it"

    def parameters(self, tables: Tables) -> object:
        return vars(self) | {"activation": enum_value("LSTM", self.activation)}
