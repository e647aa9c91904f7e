"""The warp primitive, behind affine and perspective warps and remapping."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from armlab.memory import TensorInfo
from armlab.primitives.border import Border
from armlab.primitives.geometry import (
    Geometry,
    contiguous_rows,
)
from armlab.primitives.image.stencil import Rows
from armlab.primitives.primitive import Primitive, Tables


class Lens(NamedTuple):
    """OpenCV's model. All but `radial` have a part for x, and then one for y."""

    radial: Rows  # k1 to k3, and k4 to k6
    tangential: tuple[float, ...]
    prism: Rows
    focus: tuple[float, ...]
    centre: tuple[float, ...]


@dataclass(frozen=True)
class Warp(Primitive):
    """Samples where a 3x3 matrix takes each output pixel, or else where two more inputs say.

    One more input takes the place of the matrix's first two rows. A lens comes after the matrix.
    """

    bilinear: bool
    matrix: Rows | None
    border: Border
    lens: Lens | None = None

    def geometry(self, info: TensorInfo, output: TensorInfo) -> Geometry | None:
        if len(info.shape) == 1:  # one matrix serves each plane too
            return (
                Geometry((_planes(output), 1, 1, 6), (0, 0, 24, 4))
                if info.strides == (4,)
                else None
            )
        if len(info.shape) != 2 or len(output.shape) != 4:
            return super().geometry(info, output)
        # One (H, W) map serves each plane of a batch.
        seen = contiguous_rows(info, channels_first=False)
        return seen and Geometry((_planes(output), *seen.shape[1:]), seen.strides)

    def parameters(self, tables: Tables) -> object:
        return (
            self.bilinear,
            self.matrix or (),
            self.border.encoded(),
            bool(self.lens),
            self.lens or (),
        )


def _planes(output: TensorInfo) -> int:
    return math.prod(output.shape[: 2 if output.layout == "NCHW" else -3])
