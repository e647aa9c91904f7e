"""Memory that belongs to someone else: host buffers and file descriptors."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab._native import lib
from armlab.errors import ArgumentError, ArgumentTypeError, BackendError
from armlab.memory.devices import Device
from armlab.memory.handle import Handle
from armlab.memory.info import MAX_BYTES, TensorInfo, padded_axes, with_chroma_pitch, with_strides
from armlab.memory.layout import whole_number

SOURCES = {"host": lib.AL_SOURCE_HOST, "file": lib.AL_SOURCE_FILE, "dma_buf": lib.AL_SOURCE_DMA_BUF}


def importable(device: Device | None) -> frozenset[str]:
    """The memory that the host or a device can use with no copy."""
    if device is None:
        return frozenset(SOURCES)
    return frozenset(("host", "file") if device.shares_memory else ())


def checked_flags(flags: Iterable[str] | None, device: Device | None) -> frozenset[str]:
    if flags is None:
        return importable(device)
    listed = list(flags) if isinstance(flags, Iterable) else [flags]
    if not all(isinstance(flag, str) and flag in SOURCES for flag in listed):
        raise ArgumentError(f"import_flags is a list from {', '.join(SOURCES)}, not {flags!r}")
    if device is not None and (unsupported := sorted(set(listed) - importable(device))):
        raise BackendError(
            f"{device.name} cannot import {unsupported[0]!r} memory with no copy. "
            "Allocate the tensor and use copy_from()."
        )
    return frozenset(listed)


def import_into(
    handle: Handle, info: TensorInfo, source: object, offset: int, row_pitch: int | None
) -> None:
    subject = handle.subject
    offset = _in_range(offset, 2**62, "offset", subject)
    if row_pitch is not None:
        info = _pitched(info, _in_range(row_pitch, MAX_BYTES, "row_pitch", subject), subject)
    if isinstance(source, int) or hasattr(source, "fileno"):
        handle.import_file(info, _descriptor(source, subject), offset)
    else:
        owner = _host_bytes(source, subject)
        handle.import_host(info, owner, offset, max(owner.size - offset, 0))


def _in_range(number: object, limit: int, name: str, subject: str) -> int:
    if not 0 <= (whole := whole_number(number, f"{subject}: {name}")) <= limit:
        raise ArgumentError(f"{subject}: {name} must be from 0 to {limit:,}, not {number}")
    return whole


def _pitched(info: TensorInfo, pitch: int, subject: str) -> TensorInfo:
    """Rows `pitch` bytes apart. The gaps are not padding: they stay the owner's, untouched."""
    row_axis, _ = padded_axes(info)
    if row_axis is None:
        raise ArgumentError(f"{subject}: shape {info.shape} has no rows, so it takes no row_pitch")
    if any(info.padding):
        raise ArgumentError(f"{subject}: its padding sets its row pitch. Give one or the other.")
    strides = list(TensorInfo(info.shape, info.dtype).strides)
    row_bytes = strides[row_axis]
    if pitch < row_bytes:
        raise ArgumentError(f"{subject}: row_pitch {pitch} is less than a row's {row_bytes} bytes")
    if info.pixel_format == "i420" and pitch != row_bytes:
        if pitch % 2:
            raise ArgumentError(f"{subject}: i420 needs an even row_pitch, half of it for U and V")
        return with_chroma_pitch(info, pitch)
    for axis in range(row_axis + 1):
        strides[axis] = strides[axis] // row_bytes * pitch
    return with_strides(info, strides, 0)


def _descriptor(source: Any, subject: str) -> int:
    try:
        descriptor = source if isinstance(source, int) else source.fileno()
    except (OSError, ValueError) as error:
        raise ArgumentError(
            f"{subject}: this {type(source).__name__} has no open file descriptor ({error})"
        ) from None
    return _in_range(descriptor, 2**31 - 1, "a file descriptor", subject)


def _host_bytes(source: Any, subject: str) -> NDArray[np.uint8]:
    """An array that pins the buffer, so that its owner can neither resize nor close it."""
    try:
        view = memoryview(source)
    except (TypeError, ValueError) as error:
        raise ArgumentTypeError(
            f"{subject}: import a buffer (bytearray, ndarray, mmap), an open file or a file "
            f"descriptor: {error}"
        ) from None
    if view.format == "O" or (isinstance(source, np.ndarray) and source.dtype.hasobject):
        raise ArgumentTypeError(f"{subject}: an array of Python objects holds no numbers to import")
    if not view.c_contiguous:
        raise ArgumentError(
            f"{subject}: the buffer is not contiguous. Import the whole buffer with offset= and "
            "row_pitch=, or use Tensor.from_numpy(), which keeps strides."
        )
    return np.frombuffer(view, np.uint8)
