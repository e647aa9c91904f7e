"""The infos of sub-tensors: windows into a parent, and the planes of a picture."""

from bisect import bisect_left
from typing import Any

import numpy as np

from armlab.errors import ArgumentTypeError, ArmlabError, ShapeError
from armlab.memory.info import LAYOUTS, TensorInfo, describe, with_strides, with_valid_region
from armlab.memory.pixels import PIXEL_FORMATS
from armlab.memory.quantization import Quantization

Pick = int | range  # what an index takes from one axis
_LONGEST_NAME = 100  # windows of windows would grow it without end


class OutOfRangeError(ArmlabError, IndexError):
    """An index is outside a tensor."""


def window(info: TensorInfo, index: object, subject: str) -> TensorInfo:
    """The part that a NumPy-style index of integers, slices and `...` picks."""
    picks = _picks(info, index, subject)
    kept = {axis: pick for axis, pick in enumerate(picks) if isinstance(pick, range)}
    letters = "".join(info.layout[axis] for axis in kept) if info.layout else None
    part = TensorInfo(
        [len(pick) for pick in kept.values()],
        info.dtype,
        layout=letters if letters in LAYOUTS else None,
        quantization=_picked_quantization(info.quantization, picks),
        pixel_format=info.pixel_format if _keeps_pixels(info, picks) else None,
    )
    starts = [pick if isinstance(pick, int) else pick.start for pick in picks]
    offset = info.offset + sum(a * b for a, b in zip(starts, info.strides, strict=True))
    strides = [info.strides[axis] * pick.step for axis, pick in kept.items()]
    part = with_strides(part, strides, offset)
    return with_valid_region(part, _picked_region(info.valid_region, picks))


def window_name(parent: str, index: object) -> str:
    """Such as "image[1:3, ::2]"."""
    parts = index if isinstance(index, tuple) else (index,)
    return f"{parent[:_LONGEST_NAME]}[{', '.join(map(_spelling, parts))}]"


def _spelling(part: object) -> str:
    if not isinstance(part, slice):
        return "..." if part is ... else str(part)
    ends = ["" if end is None else str(end) for end in (part.start, part.stop, part.step)]
    return ":".join(ends if ends[2] else ends[:2])


def planes(info: TensorInfo, subject: str) -> dict[str, TensorInfo]:
    name = info.pixel_format
    if name not in ("nv12", "nv21", "i420", "yuv444"):
        raise ShapeError(
            f"{subject}: only nv12, nv21, i420 and yuv444 have planes, and its pixel_format is "
            f"{name!r}. Declare it with TensorInfo.image(size, 'nv12')."
        )
    height, _ = PIXEL_FORMATS[name].size(info.shape)
    luma = window(info, slice(height), subject)
    if name == "yuv444":
        u, v = (window(info, slice(k * height, (k + 1) * height), subject) for k in (1, 2))
        return {"y": luma, "u": u, "v": v}
    chroma = window(info, slice(height, None), subject)
    if name == "i420":
        return {"y": luma, **_halves(chroma, info.chroma_pitch, subject)}
    return {"y": luma, "uv" if name == "nv12" else "vu": _pairs(chroma)}


def _pairs(chroma: TensorInfo) -> TensorInfo:
    (height, width), (row, column) = chroma.shape, chroma.strides
    rows, columns = chroma.valid_region
    plane = TensorInfo((height, width // 2, 2), chroma.dtype, layout="HWC")
    plane = with_strides(plane, (row, 2 * column, column), chroma.offset)
    whole_pairs = slice((columns.start + 1) // 2, columns.stop // 2)
    return with_valid_region(plane, (rows, whole_pairs, slice(None)))


def _halves(chroma: TensorInfo, pitch: int | None, subject: str) -> dict[str, TensorInfo]:
    (height, width), (row, column) = chroma.shape, chroma.strides
    if pitch is None and row != width * column:
        raise ShapeError(
            f"{subject}: i420 packs two chroma rows into each row of the tensor, so it has planes "
            "only without gaps between rows. Copy it to a tensor with no left or right padding."
        )
    plane = TensorInfo((height, width // 2), chroma.dtype, layout="HW")
    if chroma.valid_region != (slice(0, height), slice(0, width)):
        plane = with_valid_region(plane, (slice(0), slice(0)))
    return {
        name: with_strides(plane, (row // 2, column), chroma.offset + k * height * row // 2)
        for k, name in enumerate("uv")
    }


def _picks(info: TensorInfo, index: object, subject: str) -> list[Pick]:
    parts: list[Any] = list(index) if isinstance(index, tuple) else [index]
    at = next((at for at, part in enumerate(parts) if part is ...), len(parts))
    before, after = parts[:at], parts[at + 1 :]
    unnamed = len(info.shape) - len(before) - len(after)
    if unnamed < 0:
        raise OutOfRangeError(f"{subject}: {index!r} has too many indices for {describe(info)}")
    parts = [*before, *[slice(None)] * unnamed, *after]
    return [
        _pick(part, axis, length, subject)
        for axis, (part, length) in enumerate(zip(parts, info.shape, strict=True))
    ]


def _pick(part: object, axis: int, length: int, subject: str) -> Pick:
    if isinstance(part, int | np.integer) and not isinstance(part, bool):
        if not -length <= part < length:
            raise OutOfRangeError(f"{subject}: index {part} is outside axis {axis}, of {length}")
        return int(part) % length
    if not isinstance(part, slice):
        raise ArgumentTypeError(
            f"{subject}: a sub-tensor is picked by integers, slices and one `...`, not by "
            f"{type(part).__name__}. For other indexing, use .numpy()."
        )
    try:
        picked = range(length)[part]
    except (TypeError, ValueError) as error:
        raise ArgumentTypeError(f"{subject}: {error}") from None
    if not picked:
        raise ShapeError(f"{subject}: {part} picks nothing from axis {axis}, of {length}")
    return picked if len(picked) > 1 else range(picked.start, picked.start + 1)


def _keeps_pixels(info: TensorInfo, picks: list[Pick]) -> bool:
    return (
        info.pixel_format in ("gray", "rgb", "rgba", "uv")
        and all(isinstance(pick, range) for pick in picks)
        and picks[2:] == [range(channels) for channels in info.shape[2:]]
    )


def _picked_quantization(old: Quantization | None, picks: list[Pick]) -> Quantization | None:
    if old is None or old.axis is None:
        return old
    pick = picks[old.axis]
    scale, zero_point = (np.take(values, pick).tolist() for values in (old.scale, old.zero_point))
    axis = sum(isinstance(earlier, range) for earlier in picks[: old.axis])
    return Quantization(scale, zero_point, axis if isinstance(pick, range) else None)


def _picked_region(region: tuple[slice, ...], picks: list[Pick]) -> list[slice]:
    bounds, outside = [], False
    for pick, valid in zip(picks, region, strict=True):
        if isinstance(pick, int):
            outside |= not valid.start <= pick < valid.stop
            continue
        rising = pick if pick.step > 0 else pick[::-1]
        start, stop = bisect_left(rising, valid.start), bisect_left(rising, valid.stop)
        if pick.step < 0:
            start, stop = len(pick) - stop, len(pick) - start
        bounds.append(slice(start, stop))
    return [slice(0)] * len(bounds) if outside else bounds
