"""The select primitive, behind `where`."""

from dataclasses import dataclass

from armlab.memory import TensorInfo
from armlab.primitives.geometry import Geometry, broadcast_rows
from armlab.primitives.primitive import Primitive


@dataclass(frozen=True)
class Select(Primitive):
    """The second input where the first is not 0, and else the third. Inputs broadcast."""

    def geometry(self, info: TensorInfo, output: TensorInfo) -> Geometry | None:
        return broadcast_rows(info, output)
