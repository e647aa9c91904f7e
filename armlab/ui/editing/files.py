"""Opening and saving from the Lab."""

import io
import os
from itertools import islice
from pathlib import Path

import numpy as np

from armlab.errors import FileError
from armlab.formats import images, registry
from armlab.formats.files import write_atomically
from armlab.formats.raw import RawLayout
from armlab.graph.structure import Structure
from armlab.ui.editing.album import is_picture
from armlab.ui.editing.draft import Feed
from armlab.ui.shared.contents import Contents
from armlab.ui.shared.pictures import Array, Scale, as_plane

MAX_UPLOAD_BYTES = 500_000_000
_MOST_LISTED = 500
SAMPLES = {
    "digits": "Digit classifier, float32",
    "digits_int8": "Digit classifier, int8",
    "mobilenet_v2_random": "MobileNetV2, random weights",
    "mobilenet_v2_random_int8": "MobileNetV2, random weights, int8",
}


def parse(data: bytes, name: str, layout: RawLayout, defaults: RawLayout) -> Structure | Feed:
    """A pipeline, a model, an array, a sound or an image, whichever the file is."""
    if registry.kind_of(name, data) in registry.GRAPH_KINDS:
        return registry.read_graph(data, name)
    read, origin = registry.read_data(data, name, layout, defaults), Path(name).name
    if read.kind == "sound":
        return Feed(read.array, origin, "sound", read.sample_rate)
    if read.kind == "picture":
        return Feed(read.array, origin, "image")
    return Feed(read.array, origin, "array", pixel_format=read.pixel_format)


def is_on_disk(data: bytes, name: str) -> bool:
    """Whether a file of this name has these bytes, as one that was dropped may not."""
    try:
        return Path(name).stat().st_size == len(data) and Path(name).read_bytes() == data
    except (OSError, ValueError):
        return False


def openable_files() -> list[str]:
    """The working folder's folders of images, each ending in a slash, and the files it reads."""
    suffixes = registry.endings()
    paths = sorted(path for path in Path().iterdir() if path.name.isprintable())
    folders = [f"{path.name}/" for path in paths if _holds_pictures(path)]
    return [*folders, *(p.name for p in paths if p.suffix.lower() in suffixes)][:_MOST_LISTED]


def _holds_pictures(path: Path) -> bool:
    try:
        with os.scandir(path) as entries:
            first = islice(entries, _MOST_LISTED)
            return not path.name.startswith(".") and any(is_picture(e.name) for e in first)
    except OSError:
        return False


def encode_result(contents: Contents, path: Path) -> tuple[bytes, str]:
    """The file's bytes, and a remark if they do not hold the values as they are."""
    suffix = path.suffix.lower()
    if suffix == ".npy":
        file = io.BytesIO()
        np.save(file, contents.array)
        return file.getvalue(), ""
    plane: Array = as_plane(contents.array, contents.info.layout)
    deep_gray = plane.dtype == np.uint16 and plane.shape[2] == 1
    if plane.dtype == np.uint8 or (deep_gray and suffix in (".png", ".pgm")):
        return images.encode(plane, suffix, f"'{path}'"), ""
    scale = Scale.of(plane)
    remark = f"Black is {scale.low:g} and white is {scale.high:g}; .npy keeps the values."
    return images.encode(scale.levels(plane), suffix, f"'{path}'"), remark


def check_upload(name: str, size: int) -> None:
    if size > MAX_UPLOAD_BYTES:
        limit = f"the limit of {MAX_UPLOAD_BYTES:,} for a dropped file; open it by its path"
        raise FileError(f"cannot read '{name}': its {size:,} bytes are past {limit}")


class Uploads:
    """Joins the pieces in which the browser sends files."""

    def __init__(self) -> None:
        self._pieces: dict[str, bytearray] = {}

    def add(self, key: str, name: str, size: int, piece: memoryview) -> bytes | None:
        """The whole file, once this was its last piece."""
        check_upload(name, size)
        received = self._pieces.setdefault(key, bytearray())
        received += piece
        return bytes(self._pieces.pop(key)) if len(received) >= size else None


class OwnFiles:
    """The files that may be written without asking, while nobody else has changed them."""

    def __init__(self) -> None:
        self._stamps: dict[str, tuple[str, int, int]] = {}

    def claim(self, path: Path, subject: str) -> None:
        """Notes that the file holds `subject`: the pipeline, or one tensor."""
        self._stamps[os.path.realpath(path)] = _stamp(path, subject)

    def forget(self) -> None:
        self._stamps.clear()

    def is_in_the_way(self, path: Path, subject: str) -> bool:
        try:
            return _stamp(path, subject) != self._stamps.get(os.path.realpath(path))
        except OSError:
            return False  # it is not there, or writing will say what is wrong

    def write(self, path: Path, subject: str, data: bytes) -> None:
        write_atomically(path, data)
        self.claim(path, subject)


def _stamp(path: Path, subject: str) -> tuple[str, int, int]:
    status = path.stat()
    return subject, status.st_mtime_ns, status.st_size
