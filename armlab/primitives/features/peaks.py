"""Turns an image of scores into a list of points."""

from dataclasses import dataclass

from armlab.primitives.primitive import Primitive


@dataclass(frozen=True)
class Peaks(Primitive):
    """Lists the highest local maxima of an image."""

    radius: int
    drops_ties: bool
    share: float = 0
    left: int = 0
    top: int = 0

    irregular = "it sorts a list whose length depends on the pixels"
