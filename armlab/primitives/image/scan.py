"""The two-dimensional prefix sum, behind integral images."""

from collections.abc import Sequence
from dataclasses import dataclass

from armlab.primitives.primitive import Primitive


@dataclass(frozen=True)
class Scan(Primitive):
    """The sum of all that lies above and to the left."""

    def why_not_by_rows(self, operator: str, constant: Sequence[bool]) -> str:
        return f"{operator} works on whole tensors"
