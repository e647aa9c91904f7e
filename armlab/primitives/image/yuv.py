"""The conversion to, from and between the packings of YUV."""

from dataclasses import dataclass
from typing import Literal

from armlab.primitives.primitive import Primitive, Tables, enum_value

Packing = Literal["pixels", "yuyv", "uyvy", "nv12", "nv21", "i420"]


@dataclass(frozen=True)
class Yuv(Primitive):
    """Unpacks or packs YUV, with a row of fixed-point weights and an offset for each channel."""

    source: Packing
    target: Packing
    weights: tuple[tuple[int, ...], ...]
    offsets: tuple[int, ...]
    lowest_luma: int

    def parameters(self, tables: Tables) -> object:
        packings = enum_value("YUV", self.source), enum_value("YUV", self.target)
        return *packings, self.weights, self.offsets, self.lowest_luma
