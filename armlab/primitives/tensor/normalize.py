"""A softmax or a layer norm as one step."""

from dataclasses import dataclass

from armlab.memory import TensorInfo
from armlab.primitives.geometry import Geometry, matrix_rows
from armlab.primitives.primitive import Primitive


@dataclass(frozen=True)
class Normalize(Primitive):
    """Along the last axis. No operator lowers to it: a rewrite makes it, for the CPU."""

    is_softmax: bool
    drops_nan: bool = False
    scale: float = 1
    epsilon: float = 0

    overwrites = 1

    def geometry(self, info: TensorInfo, output: TensorInfo) -> Geometry | None:
        return matrix_rows(info)
