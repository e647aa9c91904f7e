"""The warp primitive, behind affine and perspective warps and remapping."""

import math
from dataclasses import dataclass

from armlab.memory import TensorInfo
from armlab.primitives.border import Border
from armlab.primitives.geometry import (
    Geometry,
    contiguous_rows,
)
from armlab.primitives.image.stencil import Rows
from armlab.primitives.primitive import Primitive, Tables


@dataclass(frozen=True)
class Warp(Primitive):
    """Samples where a 3x3 matrix takes each output pixel, or else where two more inputs say."""

    bilinear: bool
    matrix: Rows | None
    border: Border

    def geometry(self, info: TensorInfo, output: TensorInfo) -> Geometry | None:
        if len(info.shape) != 2 or len(output.shape) != 4:
            return super().geometry(info, output)
        # One (H, W) map serves each plane of a batch.
        seen = contiguous_rows(info, channels_first=False)
        planes = math.prod(output.shape[: 2 if output.layout == "NCHW" else 1])
        return seen and Geometry((planes, *seen.shape[1:]), seen.strides)

    def parameters(self, tables: Tables) -> object:
        return self.bilinear, self.matrix or (), self.border.encoded()
