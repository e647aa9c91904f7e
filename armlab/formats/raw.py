"""Raw camera frames: bytes with no header, whose layout the user or the file's name gives."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np
from numpy.typing import NDArray

from armlab.errors import ArgumentError, ArmlabError, FormatError, ShapeError
from armlab.graph.operator import blame
from armlab.graph.parameters import Integer, Parameter, Size
from armlab.memory.pixels import PIXEL_FORMATS, PixelFormat, pixel_format_named

# The format that each ending names, if it names one.
ENDINGS = {f".{name}": name for name in PIXEL_FORMATS if name != "uv"} | {
    ".yuy2": "yuyv",
    ".yuv": None,
    ".raw": None,
}
TYPED_FIELDS = ("width", "height", "format", "pitch", "frame")
_SIZE_IN_NAME = re.compile(r"(?<!\d)(\d{1,5}) ?[x×] ?(\d{1,5})(?!\d)")
_SIZE = Parameter("size", Size(), None, optional=False)
_PITCH = Parameter("pitch", Integer(1, 2**31), None, optional=True)
_FRAME = Parameter("frame", Integer(0, 2**31), None, optional=True)


@dataclass(frozen=True)
class RawLayout:
    """What is known of a raw file. The size and the format may be left to its name."""

    size: tuple[int, int] | None = None
    pixel_format: str | None = None
    pitch: int | None = None
    frame: int | None = None
    problem: str | None = None  # what is wrong with a form, which matters only to a raw frame

    @classmethod
    def typed(cls, fields: Mapping[str, str | None]) -> "RawLayout":
        """From the text of a form or a command line, by the names in `TYPED_FIELDS`."""
        given = {name: (fields.get(name) or "").strip() for name in TYPED_FIELDS}
        pixel_format = given.pop("format") or None
        for name, text in given.items():
            if text and not (text.isdecimal() and len(text) < 20):
                raise ArgumentError(f"a raw frame's {name} must be a whole number, not {text!r}")
        width, height, pitch, frame = (int(text) if text else None for text in given.values())
        if width is not None and height is not None:
            return cls((height, width), pixel_format, pitch, frame)
        if width is not None or height is not None:
            raise ArgumentError("give both the width and the height of a raw frame")
        return cls(None, pixel_format, pitch, frame)


NO_LAYOUT = RawLayout()


def decode(
    data: bytes, name: str, layout: RawLayout = NO_LAYOUT, defaults: RawLayout = NO_LAYOUT
) -> tuple[NDArray[np.uint8], RawLayout]:
    """One frame with its rows packed, and the layout that it was read with.

    `layout` beats what the file's name says, and the name beats `defaults`.
    """
    try:
        if defaults.problem:
            raise ArgumentError(defaults.problem)
        given = _SIZE.check(layout.size) if layout.size is not None else None
        size, chosen = given or _size_in(name), layout.pixel_format or _format_in(name)
        if size and defaults.size not in (None, size):
            defaults = RawLayout(pixel_format=defaults.pixel_format)  # the rest was for that size
        pixels = _checked_format(chosen or defaults.pixel_format)
        if (size := size or defaults.size) is None:
            raise ArgumentError(
                "a raw frame does not say its size; give its width and height, "
                "or put them in its name, as in frame_640x480.nv12"
            )
        size = _SIZE.check(size)
        if len(data) == np.prod(pixels.shape(*size), dtype=object):
            defaults = NO_LAYOUT  # it is one packed frame, whatever other files were
        pitch = _PITCH.check(defaults.pitch if layout.pitch is None else layout.pitch)
        frame = _FRAME.check(defaults.frame if layout.frame is None else layout.frame)
        return _cut(data, pixels, size, pitch, frame), RawLayout(size, pixels.name, pitch, frame)
    except ArmlabError as error:
        raise blame(f"cannot read '{name}'", error) from None


def _format_in(name: str) -> str | None:
    path = PurePath(name.lower())
    spelled = set(re.split(r"[^a-z\d]+", path.stem)) & set(PIXEL_FORMATS)
    return ENDINGS.get(path.suffix) or (spelled.pop() if len(spelled) == 1 else None)


def _size_in(name: str) -> tuple[int, int] | None:
    sizes = {(int(h), int(w)) for w, h in _SIZE_IN_NAME.findall(PurePath(name.lower()).stem)}
    return sizes.pop() if len(sizes) == 1 else None


def _checked_format(name: str | None) -> PixelFormat:
    if not name:
        raise ArgumentError(
            f"a raw frame does not say its pixel format; give one of {', '.join(PIXEL_FORMATS)}"
        )
    return pixel_format_named(name.strip().lower() if isinstance(name, str) else name)


def _rows(pixels: PixelFormat, size: tuple[int, int]) -> tuple[int, int]:
    """How many rows a frame has, and the bytes of pixels in each."""
    rows, width, *channels = pixels.shape(*size)
    return rows, width * (channels[0] if channels else 1)


def _cut(
    data: bytes, pixels: PixelFormat, size: tuple[int, int], pitch: int | None, frame: int | None
) -> NDArray[np.uint8]:
    (height, width), (rows, row_bytes) = size, _rows(pixels, size)
    pitch = pitch or row_bytes
    if pitch < row_bytes:
        raise ArgumentError(
            f"the pitch is {pitch} bytes, but a row of {width} {pixels.name} pixels has {row_bytes}"
        )
    if pixels.name == "i420" and pitch % 2:
        raise ArgumentError(f"i420 needs an even pitch, half of it for U and V, not {pitch}")
    count, rest = divmod(len(data), rows * pitch)
    if rest or not count or (count > 1 and frame is None):
        causes = "; or ".join(_causes(len(data), pixels, size, pitch))
        raise FormatError(
            f"it has {len(data):,} bytes, but a frame of {pixels.name}, {width} wide and {height} "
            f"high with a pitch of {pitch}, has {rows * pitch:,}. "
            + (f"Perhaps {causes}" if causes else "The size is wrong, or the file is cut short")
        )
    if (frame := frame or 0) >= count:
        raise ArgumentError(f"there is no frame {frame}; the last is {count - 1}")
    lines = np.frombuffer(data, np.uint8).reshape(count, rows, pitch)[frame]
    parts = [lines[:, :row_bytes]]
    if pixels.name == "i420":
        parts = [lines[:height, :width], lines[height:].reshape(-1, pitch // 2)[:, : width // 2]]
    return np.concatenate([part.ravel() for part in parts]).reshape(pixels.shape(*size))


def _causes(length: int, pixels: PixelFormat, size: tuple[int, int], pitch: int) -> Iterator[str]:
    """Each single change that would make the file's length right."""
    rows, row_bytes = _rows(pixels, size)
    if length and length % (rows * pitch) == 0:
        yield f"it holds {length // (rows * pitch)} frames: pick one by its frame number, from 0"
    if length % rows == 0 and row_bytes <= length // rows <= max(2 * row_bytes, 256):
        yield f"its pitch is {length // rows}"
    height, rest = divmod(2 * length, pitch * pixels.half_rows)
    if not rest and 0 < height < 2 * size[0] and not (pixels.even_height and height % 2):
        yield f"it is {height} high"
    others = []
    for other in PIXEL_FORMATS.values():
        with suppress(ShapeError):
            if other is not pixels and np.prod(other.shape(*size)) == length:
                others.append(other.name)
    if others:
        yield f"it is {' or '.join(others)}"
