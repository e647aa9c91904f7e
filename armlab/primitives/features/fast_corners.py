"""The score of the FAST corner detector."""

from dataclasses import dataclass

from armlab.primitives.primitive import Primitive


@dataclass(frozen=True)
class FastCorners(Primitive):
    """FAST's score, for the pixels whose circle lies inside the input."""

    threshold: int
