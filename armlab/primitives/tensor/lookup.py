"""The lookup primitive: any function of a byte, as a table."""

from dataclasses import dataclass

from armlab.primitives.primitive import Primitive


@dataclass(frozen=True)
class Lookup(Primitive):
    """Each byte of the first input picks one of the 256 elements of the second."""

    overwrites = 1
