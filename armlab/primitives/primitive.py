"""What the compiler and the back ends ask of every primitive, and the usual answers."""

import math
import re
from collections.abc import Collection, Sequence
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from armlab._native import CData, ffi, lib
from armlab.memory import TensorInfo
from armlab.primitives.geometry import Geometry, contiguous_rows

_IRREGULAR_READS = 1024  # for each element, as a guess


class Cost(NamedTuple):
    """Counts of a step's work, which hold for every processor."""

    reads: int  # the elements that a plain loop reads
    taps: int = 0  # of an image filter, for each output element
    multiply_adds: int = 0
    weights: int = 0  # the elements that each call of a kernel reads again
    depthwise: bool = False


class Tables:
    """The arrays that a step's parameters refer to, one after another."""

    def __init__(self) -> None:
        self.contents = bytearray()

    def add(self, values: ArrayLike, dtype: DTypeLike) -> int:
        """Returns its `al_table`."""
        self.contents += bytes(-len(self.contents) % np.dtype(dtype).itemsize)
        start = len(self.contents)
        self.contents += np.asarray(values, dtype).tobytes()
        return start


class Primitive:
    """A subclass is a frozen dataclass of parameters, named as the core names the primitive."""

    name: ClassVar[str]  # "edge_thinning", for the class EdgeThinning
    number: ClassVar[int]  # its `al_primitive`
    # Why its work cannot be divided into rows, if so. It then stays on the CPU, as a plain loop.
    irregular: ClassVar[str] = ""
    # How many of its first inputs a kernel can write its output over.
    overwrites: ClassVar[int] = 0
    # Whether its kernels keep work on an input row for the next output rows that read it.
    carries_rows: ClassVar[bool] = False

    def __init_subclass__(cls, in_core: bool = True) -> None:
        """One that is not `in_core` has no kernel, unless it inherits that of its base."""
        if in_core:
            cls.name = re.sub(r"\B(?=[A-Z])", "_", cls.__name__).lower()
            cls.number = getattr(lib, f"AL_PRIMITIVE_{cls.name.upper()}")
            _CORE[cls.name] = cls

    def geometry(self, info: TensorInfo, output: TensorInfo) -> Geometry | None:
        """One operand of the step that writes `output`, or None if no kernel takes its strides."""
        return contiguous_rows(info, channels_first=output.layout == "NCHW")

    def operand(self, given: TensorInfo, output: TensorInfo) -> TensorInfo:
        """The elements of an input that the step reads."""
        return given

    def parameters(self, tables: Tables) -> object:
        """Initialises its member of `al_step`. By default the fields are named alike."""
        return vars(self)

    def encode(
        self, step: CData, inputs: Sequence[TensorInfo], output: TensorInfo, tables: Tables
    ) -> None:
        """Completes an `al_step` whose operands are written."""
        if parameters := self.parameters(tables):
            setattr(step, self.name, parameters)

    def cost(self, inputs: Sequence[TensorInfo], output: TensorInfo) -> Cost:
        largest = max(map(elements, inputs), default=0)
        if self.irregular:
            return Cost(max(largest, elements(output)) * _IRREGULAR_READS)
        return Cost(largest)

    def why_not_by_rows(self, operator: str, constant: Sequence[bool]) -> str:
        """Why a stream cannot compute it a few rows at a time, given which inputs are constant.

        The rows that an output row reads are stated once, by the descriptor in the core.
        """
        return f"{operator} works on whole tensors" if self.irregular else ""


_CORE: dict[str, type[Primitive]] = {}


def core_primitives() -> list[type[Primitive]]:
    """A class for each primitive of the core, in its order."""
    names = ffi.typeof("al_primitive").elements
    return [
        _CORE[names[code].removeprefix("AL_PRIMITIVE_").lower()]
        for code in range(lib.AL_PRIMITIVE_COUNT)
    ]


def require_all(covered: Collection[type | str], what: str) -> None:
    """Fails the import of a table, by class or by name, that leaves a primitive out."""
    for primitive in core_primitives():
        if primitive not in covered and primitive.name not in covered:
            raise NotImplementedError(f"the {primitive.name} primitive has no {what}")


def elements(info: TensorInfo) -> int:
    return math.prod(info.shape)


def enum_value(prefix: str, name: str) -> int:
    """The core's constant for a word, such as AL_PAD_REFLECT."""
    return int(getattr(lib, f"AL_{prefix}_{name.upper()}"))
