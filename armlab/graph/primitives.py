"""The primitives that every operator is written in. Back ends know these and no operator.

native/include/armlab/primitives.h states the exact arithmetic of each.
"""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from armlab.graph.border import Border as Border
from armlab.graph.convolution import Convolution
from armlab.graph.external import External
from armlab.graph.features import FeaturePrimitive
from armlab.graph.irregular import Irregular
from armlab.graph.vision import VisionPrimitive
from armlab.memory import TensorInfo

PadMode = Literal["constant", "replicate", "reflect", "symmetric"]
Reduction = Literal["sum", "mean", "max", "min", "argmax", "argmin"]
# The opcodes that both kinds of register have, then those of float32 and those of int32.
Opcode = (
    Literal["constant", "add", "subtract", "multiply", "divide", "floor_divide", "abs", "negate"]
    | Literal["greater", "equal", "minimum", "maximum", "clamp", "select"]
    | Literal["sqrt", "floor", "truncate", "exp", "log", "tanh", "erf", "atan2"]
    | Literal["logistic", "hard_swish", "prelu"]
    | Literal["and", "or", "xor", "shift_left", "shift_right"]
)
Instruction = tuple[Opcode, int, int, int]


@dataclass(frozen=True)
class Copy:
    """Moves elements between any two layouts, broadcasting the input as NumPy does."""


@dataclass(frozen=True)
class Reshape:
    """The same elements in another shape. The compiler makes it a view or a copy."""


@dataclass(frozen=True)
class Transfer:
    """Moves packed bytes between the host and a device. Only the compiler adds it."""


@dataclass(frozen=True)
class Concatenate:
    """The compiler has each input written in its place, or copies it there."""

    axis: int


@dataclass(frozen=True)
class View:
    """Output axis i walks input axis axes[i] by steps[i], from the element `starts`.

    The compiler makes it other strides over the same bytes, or a copy.
    """

    starts: tuple[int, ...]
    axes: tuple[int, ...]
    steps: tuple[int, ...]


class Affine(NamedTuple):
    factor: float
    zero_point: int


@dataclass(frozen=True)
class Elementwise:
    """A short program over float32 or int32 registers; with no instructions, a change of type.

    Inputs broadcast. `reads` and `writes` dequantise the inputs and quantise the output.
    """

    instructions: tuple[Instruction, ...] = ()
    constants: tuple[float, ...] = ()
    integer: bool = False
    reads: tuple[Affine | None, ...] = ()
    writes: Affine | None = None


@dataclass(frozen=True)
class Lookup:
    """Each byte of the first input picks one of the 256 elements of the second."""


@dataclass(frozen=True)
class Pad:
    mode: PadMode
    top: int
    left: int
    front: int
    value: bytes  # one element


@dataclass(frozen=True)
class Gather:
    """Picks rows of the first input, which are a grid of `lengths`, by the rows of the second."""

    lengths: tuple[int, ...]


@dataclass(frozen=True)
class Reduce:
    """One value for each channel of each window. The pairs are (vertical, horizontal)."""

    reduction: Reduction
    size: tuple[int, int] = (1, 1)
    stride: tuple[int, int] = (1, 1)
    before: tuple[int, int] = (0, 0)
    factor: float = 0  # rescales a quantised sum or mean
    zero_points: tuple[int, int] = (0, 0)  # of the input and the output
    squares: bool = False  # a plain sum of uint8 takes each element's square


@dataclass(frozen=True)
class Mix:
    """Weighted sums of a pixel's channels, through all inputs: a row for each output channel."""

    weights: tuple[tuple[float, ...], ...]
    offsets: tuple[float, ...] = ()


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
    Copy
    | Reshape
    | Concatenate
    | Elementwise
    | Mix
    | Filter
    | Resize
    | View
    | Lookup
    | Pad
    | Gather
    | Reduce
    | Transfer
    | Convolution
    | External
    | Irregular
    | VisionPrimitive
    | FeaturePrimitive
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
    # State, as (before, after): in each run, `before` holds the last run's `after`, or zeros.
    remembers: tuple["Term", "Term"] | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        return self.info.shape

    @property
    def dtype(self) -> str:
        return self.info.dtype.name
