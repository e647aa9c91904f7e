"""Reads video files with PyAV: in order, or a frame at a time for a scrubber."""

import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import chain, dropwhile, islice
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from armlab import ops
from armlab.errors import ArgumentError, FormatError
from armlab.extras import require_extra
from armlab.formats.files import FilePath, as_path, open_to_read
from armlab.ops.image.yuv import YUV_FORMATS

Pixels = NDArray[np.uint8]

# FFmpeg can also open playlists, which name other files and addresses.
_CONTAINERS = "mov,matroska,avi,mpegts,yuv4mpegpipe"
_MOST_PIXELS = 8192 * 8192
_BT709, _FULL_RANGE = 1, 2  # as H.273 and FFmpeg number them
_BT601 = (2, 5, 6)  # the first is "unspecified", which players take for it
_NEARBY = 30  # frames; decoding so many is quicker than seeking


class Frame:
    """A decoded frame, which is upright in whatever form it is asked for."""

    def __init__(self, decoded: Any, stored_size: tuple[int, int]) -> None:
        """A recording may change its size midway, but all its frames get one."""
        self._decoded = decoded.reformat(height=stored_size[0], width=stored_size[1])
        self.full_range = decoded.color_range == _FULL_RANGE or "yuvj" in decoded.format.name
        known = {_BT709: "bt709"} | dict.fromkeys(_BT601, "bt601")
        self.standard = known.get(decoded.colorspace)
        matrix = decoded.side_data.get("DISPLAYMATRIX")
        self._turn = (
            np.frombuffer(bytes(matrix), np.int32)[[0, 1, 3, 4]] if matrix else (1, 0, 0, 1)
        )

    def rgb(self) -> Pixels:
        """By armlab's own conversion where it can, so as to equal what a pipeline makes of YUV."""
        if self.standard and (own := self._i420) is not None:
            return _convert(own, "i420", "rgb", self.standard, self.full_range)
        return self._upright(self._decoded.to_ndarray(format="rgb24"))

    def yuv(self, pixel_format: str, standard: str, full_range: bool) -> Pixels:
        """The decoder's own samples if they have that meaning, and otherwise converted ones."""
        meaning = standard, full_range
        if meaning == (self.standard, self.full_range) and (own := self._i420) is not None:
            return own if pixel_format == "i420" else _convert(own, "i420", pixel_format, *meaning)
        height, width, _ = (pixels := self.rgb()).shape
        return _convert(pixels[: height // 2 * 2, : width // 2 * 2], "rgb", pixel_format, *meaning)

    @cached_property
    def _i420(self) -> Pixels | None:
        decoded = self._decoded
        if (
            decoded.format.name not in ("yuv420p", "yuvj420p")
            or (decoded.width | decoded.height) % 2
        ):
            return None
        planes = [self._upright(_samples(plane)) for plane in decoded.planes]
        return np.concatenate([each.ravel() for each in planes]).reshape(-1, planes[0].shape[1])

    def _upright(self, pixels: Pixels) -> Pixels:
        """A phone stores what its sensor saw, and a matrix that turns or mirrors it."""
        x_to_x, x_to_y, y_to_x, y_to_y = map(int, self._turn)
        if abs(x_to_y) > abs(x_to_x):
            pixels, x_to_x, y_to_y = pixels.swapaxes(0, 1), y_to_x, x_to_y
        return np.ascontiguousarray(pixels[:: -1 if y_to_y < 0 else 1, :: -1 if x_to_x < 0 else 1])


def _convert(pixels: Pixels, source: str, target: str, standard: Any, full_range: bool) -> Pixels:
    converted = ops.convert_color(pixels, source, target, standard=standard, full_range=full_range)
    return np.asarray(converted.numpy())


def _samples(plane: Any) -> Pixels:
    rows = np.frombuffer(plane, np.uint8)[: plane.height * plane.line_size]
    return rows.reshape(plane.height, plane.line_size)[:, : plane.width]


class Video:
    """A clip. Iterating over it gives its frames as arrays, from the start each time.

    `rate` is its frames a second, and `size` their upright (height, width). `standard` and
    `full_range` say what its YUV means, as `ops.convert_color` takes them.
    """

    def __init__(self, source: bytes | FilePath, name: str, pixel_format: str = "rgb") -> None:
        self._av = require_extra("av", "video", f"opening '{name}'")
        self._source, self.name, self._pixel_format = source, name, pixel_format
        self._lock = threading.Lock()
        self._cursor: Iterator[Any] = iter(())
        self._shown: tuple[int, Frame] | None = None  # the one before the cursor
        with self._opened() as (_, stream):
            self.rate = float(stream.average_rate or stream.guessed_rate or 25)
        decoded = next(self._decoded())
        self._stored_size = decoded.height, decoded.width
        first = Frame(decoded, self._stored_size)
        self.size: tuple[int, int] = first.rgb().shape[:2]
        self.standard, self.full_range = first.standard or "bt709", bool(first.full_range)

    def __repr__(self) -> str:
        height, width = self.size
        return f"<armlab video {self.name!r}: {width}×{height}, {self.rate:.4g} frames a second>"

    def __iter__(self) -> Iterator[Pixels]:
        for frame in self.frames():
            if self._pixel_format == "rgb":
                yield frame.rgb()
            else:
                yield frame.yuv(self._pixel_format, self.standard, self.full_range)

    def frames(self) -> Iterator[Frame]:
        return (Frame(each, self._stored_size) for each in self._decoded())

    @property
    def count(self) -> int:
        """Of the frames that the file holds. Asking reads through it once, but decodes nothing."""
        return len(self._index[0])

    @property
    def problem(self) -> str:
        """Why it ends early, if it does."""
        return self._index[1]

    def seconds(self, index: int) -> float:
        """When a frame is shown."""
        times, _, unit = self._index
        return index / self.rate if times[0] is None else (times[index] - times[0]) * unit

    def frame(self, index: int) -> Frame:
        """Any thread may ask for any frame. The next few are the quickest."""
        with self._lock:
            shown, self._shown = self._shown, None
            if shown and index == shown[0]:
                self._shown = shown
                return shown[1]
            if shown and 0 < index - shown[0] <= _NEARBY:
                skipped = index - shown[0] - 1
            else:
                self._cursor, skipped = self._decoded_from(index), 0
            if (decoded := next(islice(self._cursor, skipped, None), None)) is None:
                raise FormatError(f"cannot read frame {index:,} of '{self.name}': it is damaged")
            self._shown = index, Frame(decoded, self._stored_size)
            return self._shown[1]

    @contextmanager
    def _opened(self) -> Iterator[tuple[Any, Any]]:
        source = self._source
        file: BinaryIO = io.BytesIO(source) if isinstance(source, bytes) else open_to_read(source)
        with file:
            try:
                container = self._av.open(
                    file, "r", options={"format_whitelist": _CONTAINERS}, metadata_errors="replace"
                )
            except (self._av.FFmpegError, OSError):
                raise FormatError(
                    f"cannot read '{self.name}': it is no MP4, MOV, MKV, WebM, AVI, TS or Y4M "
                    "video, or it was cut short before its index was written"
                ) from None
            with container:
                stream = container.streams.best("video")
                if stream is None or stream.codec_context is None:
                    raise FormatError(f"cannot read '{self.name}': it has no video that is known")
                stream.codec_context.options = {"max_pixels": str(_MOST_PIXELS)}
                yield container, stream

    def _packets(self, container: Any, stream: Any) -> Iterator[Any]:
        """Raises EOFError if they end before the time that the file states."""
        end = 0.0  # of any stream, since the sound may outlast the pictures
        for packet in container.demux():
            if packet.pts is not None or packet.dts is not None:
                begin = packet.dts if packet.pts is None else packet.pts
                end = max(end, float((begin + (packet.duration or 0)) * packet.time_base))
            if packet.stream.index == stream.index and packet.size:
                if packet.is_corrupt:
                    raise EOFError
                yield packet
        if end < (container.duration or 0) / self._av.time_base - max(0.1, 2 / self.rate):
            raise EOFError

    def _decoded(self, time: int | None = None) -> Iterator[Any]:
        """From the start, or from the key frame before a time."""
        count, is_whole = 0, False
        with self._opened() as (container, stream):
            with suppress(self._av.FFmpegError, EOFError):
                if time is not None:
                    container.seek(time, stream=stream)
                for decoded in chain.from_iterable(
                    map(stream.decode, self._packets(container, stream))
                ):
                    if decoded.is_corrupt:
                        raise self._ended(count)
                    count += 1
                    yield decoded
                is_whole = True
            with suppress(self._av.FFmpegError):  # those that the decoder still holds
                for decoded in stream.decode(None):
                    if decoded.is_corrupt:
                        raise self._ended(count)
                    count += 1
                    yield decoded
        if not (is_whole and count):
            raise self._ended(count)

    def _decoded_from(self, index: int) -> Iterator[Any]:
        if index > _NEARBY and (time := self._index[0][index]) is not None:
            frames = self._decoded(time)
            with suppress(FormatError):  # not every container can seek
                if (first := next(frames)).pts is not None and first.pts <= time:
                    return dropwhile(lambda each: each.pts < time, chain([first], frames))
        return islice(self._decoded(), index, None)

    @cached_property
    def _index(self) -> tuple[list[Any], str, float]:
        """Each frame's time, or None if the file has none; why they end early; the times' unit."""
        times, problem = list[Any](), ""
        with self._opened() as (container, stream):
            try:
                times.extend(p.pts for p in self._packets(container, stream) if not p.is_discard)
            except (self._av.FFmpegError, EOFError):
                problem = str(self._ended(len(times)))
            has_times = None not in times and container.format.name != "avi"
            return (
                sorted(times) if has_times else [None] * len(times),
                problem,
                float(stream.time_base),
            )

    def _ended(self, count: int) -> FormatError:
        if not count:
            return FormatError(f"cannot read '{self.name}': none of its frames can be decoded")
        frames = f"{count:,} frame{'s' * (count > 1)}"
        return FormatError(f"'{self.name}' is cut short or damaged after {frames}")


def read_video(path: FilePath, pixel_format: str = "rgb") -> Video:
    """Opens a video, to iterate over its frames. It needs the `video` extra.

    Each frame is upright, as a player shows it, and (H, W, 3) RGB. With a YUV `pixel_format`, such
    as "i420" or "nv12", it has the decoder's own samples instead. A file that is cut short gives
    its good frames, and then raises FormatError.
    """
    if pixel_format not in ("rgb", *YUV_FORMATS):
        raise ArgumentError(
            f"pixel_format must be rgb or one of {', '.join(YUV_FORMATS)}, not {pixel_format!r}"
        )
    return Video(as_path(path).absolute(), str(path), pixel_format)
