"""The mix primitive, which converts colours and picks, splits and joins channels."""

from dataclasses import dataclass

from armlab.primitives.primitive import Primitive


@dataclass(frozen=True)
class Mix(Primitive):
    """Weighted sums of a pixel's channels, through all inputs: a row for each output channel."""

    weights: tuple[tuple[float, ...], ...]
    offsets: tuple[float, ...] = ()
