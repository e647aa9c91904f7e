"""The GRU primitive."""

from dataclasses import dataclass

from armlab.primitives.primitive import Primitive


@dataclass(frozen=True)
class Gru(Primitive):
    """The recurrence alone: the input's share of the gates is a matrix product before it."""

    reset_after: bool

    irregular = "each step in time waits for the one before it"
