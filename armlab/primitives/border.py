"""What a primitive reads outside its image."""

from dataclasses import dataclass
from typing import Literal

from armlab.primitives.primitive import enum_value

BorderMode = Literal["replicate", "constant", "reflect"]


@dataclass(frozen=True)
class Border:
    mode: BorderMode
    value: float

    def encoded(self) -> tuple[int, float]:
        return enum_value("BORDER", self.mode), self.value
