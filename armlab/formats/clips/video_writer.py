"""Writes pictures as a video, with PyAV."""

import io
from collections.abc import Iterable
from fractions import Fraction
from pathlib import PurePath
from typing import Any

import numpy as np

from armlab import ops
from armlab.errors import ArgumentError, ArgumentTypeError, ShapeError
from armlab.extras import require_extra
from armlab.formats.files import FilePath, as_path, write_atomically
from armlab.graph.parameters import Number, Parameter
from armlab.memory import Tensor

_H264 = "libx264", {"crf": "18", "preset": "veryfast"}
_VP9 = "libvpx-vp9", {"crf": "24", "b": "0", "deadline": "realtime", "cpu-used": "6"}
# The container and the encoder for each ending.
WRITTEN = {
    ".mp4": ("mp4", _H264),
    ".mov": ("mov", _H264),
    ".mkv": ("matroska", _H264),
    ".webm": ("webm", _VP9),
}
_BT601, _LIMITED_RANGE = 6, 1  # as H.273 and FFmpeg number them
_RATE = Parameter("rate", Number(0.01, 1000), 30, optional=False)


class VideoWriter:
    """Takes a frame at a time, and holds only the compressed bytes."""

    def __init__(self, name: str, rate: float) -> None:
        if (ending := PurePath(name).suffix.lower()) not in WRITTEN:
            raise ArgumentError(f"cannot write '{name}': a video ends with {', '.join(WRITTEN)}")
        self._av = require_extra("av", "video", f"writing '{name}'")
        container, (codec, options) = WRITTEN[ending]
        exact = Fraction(_RATE.check(rate)).limit_denominator(1001)
        self._name, self._file, self.count = name, io.BytesIO(), 0
        self._container = self._av.open(self._file, "w", format=container)
        self._stream = self._container.add_stream(codec, exact, dict(options))

    def add(self, picture: Any) -> None:
        """Gray, RGB or RGBA in uint8, or a mask of bools."""
        pixels = np.asarray(picture)
        pixels = pixels * np.uint8(255) if pixels.dtype == bool else pixels
        pixels = pixels[0] if pixels.ndim == 4 and len(pixels) == 1 else pixels
        source = {(): "gray", (1,): "gray", (3,): "rgb", (4,): "rgba"}.get(pixels.shape[2:])
        if pixels.dtype != np.uint8 or pixels.ndim < 2 or not (source and pixels.size):
            raise ShapeError(
                f"cannot write '{self._name}': a frame must be gray, RGB or RGBA in uint8, not "
                f"{pixels.dtype} {pixels.shape}"
            )
        if not self.count:
            self._size = pixels.shape[:2]
        elif pixels.shape[:2] != self._size:
            raise ShapeError(
                f"cannot write '{self._name}': frame {self.count:,} is {pixels.shape[:2]}, but the "
                f"first was {self._size}"
            )
        # Pixels share their colour in twos, so an odd side repeats its last.
        even = np.pad(np.atleast_3d(pixels), [*((0, n % 2) for n in self._size), (0, 0)], "edge")
        yuv = ops.convert_color(even[..., 0] if source == "gray" else even, source, "i420")
        frame = self._av.VideoFrame.from_ndarray(yuv.numpy(), format="yuv420p")
        if not self.count:
            context = self._stream.codec_context
            context.height, context.width, context.pix_fmt = *even.shape[:2], "yuv420p"
            context.colorspace, context.color_range = _BT601, _LIMITED_RANGE
        frame.colorspace, frame.color_range, frame.pts = _BT601, _LIMITED_RANGE, self.count
        self._encode(frame)
        self.count += 1

    def finish(self) -> bytes:
        if not self.count:
            raise ArgumentError(f"cannot write '{self._name}': there are no frames")
        self._encode(None)
        self._container.close()
        return self._file.getvalue()

    def _encode(self, frame: Any) -> None:
        try:
            self._container.mux(self._stream.encode(frame))
        except self._av.FFmpegError as error:
            raise ArgumentError(
                f"cannot write '{self._name}': its encoder refuses frames of {self._size}"
            ) from error


def write_video(path: FilePath, frames: Iterable[Any], rate: float = 30) -> None:
    """Writes gray, RGB or RGBA frames of uint8 as a video. It needs the `video` extra.

    `rate` is the frames a second. A name that ends with .mp4, .mov or .mkv gets H.264, and .webm
    gets VP9. Both are lossy, and an odd side gains a pixel. If anything fails, no file is changed.
    """
    writer = VideoWriter(str(as_path(path)), rate)
    if isinstance(frames, Tensor) or is_one_image(frames) or not isinstance(frames, Iterable):
        raise ArgumentTypeError("write_video takes an iterable of frames; put one image in a list")
    for frame in frames:
        writer.add(frame)
    write_atomically(path, writer.finish())


def is_one_image(frames: object) -> bool:
    if not isinstance(frames, np.ndarray):
        return False
    return frames.ndim == 2 or (frames.ndim == 3 and frames.shape[2] in (1, 3, 4))
