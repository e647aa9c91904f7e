"""Connected components."""

from dataclasses import dataclass

from armlab.primitives.primitive import Primitive


@dataclass(frozen=True)
class Components(Primitive):
    """Labels a mask. Given those labels too, it lists each component's box, area and centre."""

    diagonal: bool

    irregular = "it follows each component from row to row"
