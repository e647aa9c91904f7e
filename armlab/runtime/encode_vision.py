"""Writes the primitives of camera pipelines into the core's `al_step`."""

from itertools import chain

from armlab._native import CData, ffi, lib
from armlab.graph.border import Border
from armlab.graph.vision import Hsv, Rank, Stencil, VisionPrimitive, Warp, Yuv


def encode_vision(step: CData, primitive: VisionPrimitive) -> list[CData]:
    """Returns the tables that `step` points to."""
    match primitive:
        case Stencil(weights, divisor, border):
            table = ffi.new("float[]", list(chain(*weights)))
            step.primitive = lib.AL_PRIMITIVE_STENCIL
            step.stencil = (len(weights), len(weights[0]), table, divisor, encode_border(border))
            return [table]
        case Rank(mask, index, border):
            table = ffi.new("uint8_t[]", list(chain(*mask)))
            step.primitive = lib.AL_PRIMITIVE_RANK
            step.rank = (len(mask), len(mask[0]), table, index, encode_border(border))
            return [table]
        case Warp(bilinear, matrix, border):
            step.primitive = lib.AL_PRIMITIVE_WARP
            step.warp = (bilinear, matrix or (), encode_border(border))
        case Yuv(source, target, factors, offsets, lowest_luma):
            packings = (getattr(lib, f"AL_YUV_{name.upper()}") for name in (source, target))
            step.primitive = lib.AL_PRIMITIVE_YUV
            step.yuv = (*packings, factors, offsets, lowest_luma)
        case Hsv(blue_first):
            step.primitive = lib.AL_PRIMITIVE_HSV
            step.hsv = (blue_first,)
    return []


def encode_border(border: Border) -> tuple[int, float]:
    return getattr(lib, f"AL_BORDER_{border.mode.upper()}"), border.value
