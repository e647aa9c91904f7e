"""What a primitive reads outside its image."""

from dataclasses import dataclass
from typing import Literal

BorderMode = Literal["replicate", "constant", "reflect"]


@dataclass(frozen=True)
class Border:
    mode: BorderMode
    value: float
