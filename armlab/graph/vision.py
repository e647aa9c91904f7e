"""The primitives of camera pipelines. native/include/armlab/vision.h states their arithmetic."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from armlab.graph.border import Border

Packing = Literal["pixels", "yuyv", "uyvy", "nv12", "nv21", "i420"]
Rows: TypeAlias = tuple[tuple[float, ...], ...]


@dataclass(frozen=True)
class Stencil:
    """Correlation with a centred window of weights. An integer sum is divided by `divisor`."""

    weights: Rows
    divisor: int
    border: Border


@dataclass(frozen=True)
class Rank:
    """The value at `index` among those under a centred mask, in ascending order."""

    mask: tuple[tuple[bool, ...], ...]
    index: int
    border: Border


@dataclass(frozen=True)
class Warp:
    """Samples where a 3x3 matrix takes each output pixel, or else where two more inputs say."""

    bilinear: bool
    matrix: Rows | None
    border: Border


@dataclass(frozen=True)
class Yuv:
    """Unpacks or packs YUV, with a row of fixed-point weights and an offset for each channel."""

    source: Packing
    target: Packing
    weights: tuple[tuple[int, ...], ...]
    offsets: tuple[int, ...]
    lowest_luma: int


@dataclass(frozen=True)
class Hsv:
    """From uint8 RGB, or BGR, to HSV with 180 hues."""

    blue_first: bool


VisionPrimitive: TypeAlias = Stencil | Rank | Warp | Yuv | Hsv
