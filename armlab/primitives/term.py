"""The expressions that an operator's definition builds out of primitives."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from armlab.memory import TensorInfo
from armlab.memory.info import NAME_OF_DTYPE
from armlab.primitives.primitive import Primitive


@dataclass(frozen=True, eq=False)
class Term:
    """A tensor inside an operator's definition: given to it, or a primitive of other terms.

    Calling a definition on terms is both its shape rule and its lowering.
    """

    info: TensorInfo
    primitive: Primitive | None = None
    inputs: tuple["Term", ...] = ()
    constant: NDArray[Any] | None = None
    # State, as (before, after): in each run, `before` holds the last run's `after`, or zeros.
    remembers: tuple["Term", "Term"] | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        return self.info.shape

    @property
    def dtype(self) -> str:
        return NAME_OF_DTYPE[self.info.dtype]
