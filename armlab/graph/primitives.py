"""The primitives that every operator is written in. Back ends know these and no operator.

native/include/armlab/primitives.h states the exact arithmetic of each.
"""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from armlab.graph.convolution import Convolution
from armlab.memory import TensorInfo

BorderMode = Literal["replicate", "constant", "reflect"]
Opcode = Literal["constant", "add", "subtract", "multiply", "divide", "abs", "sqrt", "greater"]


@dataclass(frozen=True)
class Border:
    mode: BorderMode
    value: float


@dataclass(frozen=True)
class Copy:
    """Moves elements between any two layouts, broadcasting the input as NumPy does."""


@dataclass(frozen=True)
class Reshape:
    """The same elements in another shape. The compiler makes it a view or a copy."""


@dataclass(frozen=True)
class Transpose:
    """A copy whose axis i is the input's axis `axes[i]`."""

    axes: tuple[int, ...]


@dataclass(frozen=True)
class Concatenate:
    """The compiler has each input written in its place, or copies it there."""

    axis: int


@dataclass(frozen=True)
class Elementwise:
    """A short program over float32 registers; with no instructions, a change of type."""

    instructions: tuple[tuple[Opcode, int, int], ...] = ()
    constants: tuple[float, ...] = ()


@dataclass(frozen=True)
class Mix:
    """Weighted sums of a pixel's channels, one row of weights for each output channel."""

    weights: tuple[tuple[float, ...], ...]


@dataclass(frozen=True)
class Filter:
    """A separable filter. An integer sum is divided by 2^shift."""

    vertical: tuple[float, ...]
    horizontal: tuple[float, ...]
    shift: int
    border: Border


@dataclass(frozen=True, eq=False)
class Resampling:
    """Along one axis, output i is the sum over k of weights[i, k] * input[first[i] + k]."""

    first: NDArray[np.int32]
    weights: NDArray[np.float32]


@dataclass(frozen=True)
class Resize:
    vertical: Resampling
    horizontal: Resampling
    border: Border


Primitive: TypeAlias = (
    Copy | Reshape | Concatenate | Elementwise | Mix | Filter | Resize | Transpose | Convolution
)


@dataclass(frozen=True, eq=False)
class Term:
    """A tensor inside an operator's definition: given to it, or a primitive of other terms.

    Calling a definition on terms is both its shape rule and its lowering.
    """

    info: TensorInfo
    primitive: Primitive | None = None
    inputs: tuple["Term", ...] = ()
    constant: NDArray[Any] | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        return self.info.shape

    @property
    def dtype(self) -> str:
        return self.info.dtype.name
