"""Reading and writing whole files, with errors that name the file."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from armlab.errors import ArgumentError, ArgumentTypeError, FileError, MissingFileError
from armlab.memory.exhaustion import memory_to

FilePath = str | os.PathLike[str]

MAX_FILE_BYTES = 1 << 31
SIGNATURE_BYTES = 4096


def as_path(path: FilePath) -> Path:
    try:
        checked = Path(path)
    except TypeError:
        raise ArgumentTypeError(f"expected a file's path, not {type(path).__name__}") from None
    if "\0" in str(checked):
        raise ArgumentError(f"{str(checked)!r} is not a path: it holds a null character")
    return Path(os.path.expanduser(checked))  # noqa: PTH111 - Path's raises for "~name.png"


def read_bytes(path: FilePath) -> bytes:
    path = as_path(path)
    with _reading(path):
        if (size := path.stat().st_size) > MAX_FILE_BYTES:
            raise OSError(f"its {size:,} bytes are past the limit of {MAX_FILE_BYTES:,}")
        with memory_to(f"read '{path}'"), path.open("rb") as file:
            return file.read() if size else _read_stream(file)


def read_start(path: FilePath) -> bytes:
    """Enough to tell its format. It is nothing for a pipe, which could not be read again."""
    if not as_path(path).is_file():
        return b""
    with open_to_read(path) as file:
        return file.read(SIGNATURE_BYTES)


def open_to_read(path: FilePath) -> BinaryIO:
    """For a file that need not fit in memory."""
    with _reading(path := as_path(path)):
        return path.open("rb")


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise MissingFileError(f"cannot read '{path}': there is no such file") from None
    except OSError as error:
        raise FileError(f"cannot read '{path}': {error.strerror or error}") from None


def _read_stream(file: BinaryIO) -> bytes:
    """A pipe or a device has no size, and may have no end."""
    data = io.BytesIO()
    while data.write(file.read(1 << 20)):
        if data.tell() > MAX_FILE_BYTES:
            raise OSError(f"it goes on past the limit of {MAX_FILE_BYTES:,} bytes")
    return data.getvalue()


def write_atomically(path: FilePath, data: bytes) -> None:
    """Writes all of `data` or nothing. An existing file keeps its permissions, and links to it."""
    path = as_path(path)
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(data)  # a pipe or a device must not be replaced by a file
        else:
            _replace(Path(os.path.realpath(path)), data)
    except FileNotFoundError:
        raise MissingFileError(
            f"cannot write '{path}': its folder does not exist; create it first"
        ) from None
    except OSError as error:
        raise FileError(f"cannot write '{path}': {error.strerror or error}") from None


def _replace(target: Path, data: bytes) -> None:
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError("it is read-only")
    draft = target.with_name(f".armlab-{os.urandom(8).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode & 0o7777)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
