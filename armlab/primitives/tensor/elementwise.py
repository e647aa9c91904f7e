"""The elementwise primitive: a short program that runs for each element."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from armlab._native import lib
from armlab.memory import TensorInfo
from armlab.primitives.geometry import Geometry, broadcast_rows
from armlab.primitives.primitive import Primitive, Tables, enum_value

# The opcodes that both kinds of register have, then those of float32 and those of int32.
Opcode = (
    Literal["constant", "add", "subtract", "multiply", "divide", "floor_divide", "abs", "negate"]
    | Literal["greater", "equal", "minimum", "maximum", "clamp", "select"]
    | Literal["sqrt", "floor", "truncate", "exp", "log", "tanh", "erf", "atan2"]
    | Literal["logistic", "hard_swish", "prelu"]
    | Literal["and", "or", "xor", "shift_left", "shift_right"]
)
Instruction = tuple[Opcode, int, int, int]


class Affine(NamedTuple):
    factor: float
    zero_point: int


@dataclass(frozen=True)
class Elementwise(Primitive):
    """A short program over float32 or int32 registers; with no instructions, a change of type.

    Inputs broadcast. `reads` and `writes` dequantise the inputs and quantise the output.
    """

    instructions: tuple[Instruction, ...] = ()
    constants: tuple[float, ...] = ()
    integer: bool = False
    reads: tuple[Affine | None, ...] = ()
    writes: Affine | None = None

    overwrites = lib.AL_MAX_INPUTS

    def geometry(self, info: TensorInfo, output: TensorInfo) -> Geometry | None:
        return broadcast_rows(info, output)

    def parameters(self, tables: Tables) -> object:
        with np.errstate(over="ignore"):
            constants = tables.add(self.constants, np.int32 if self.integer else np.float32)
        return {
            "instruction_count": len(self.instructions),
            "instructions": [(enum_value("OP", op), *abc) for op, *abc in self.instructions],
            "constant_count": len(self.constants),
            "constants": constants,
            "is_integer": self.integer,
            "input_affines": [affine or (0, 0) for affine in self.reads],
            "output_affine": self.writes or (0, 0),
        }
