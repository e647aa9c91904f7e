"""The files and folders that the user gives, whether dropped or on the kernel's disk."""

import hashlib
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path, PurePath

from armlab.errors import ArgumentError, ArmlabError, FileError
from armlab.formats import registry
from armlab.formats.files import FilePath, as_path, read_bytes
from armlab.formats.raw import NO_LAYOUT, RawLayout

_MOST_LISTED = 500


@dataclass(frozen=True)
class File:
    path: str  # of a dropped file, only its name
    data: bytes | None = field(default=None, repr=False)  # None until it is read from the disk
    layout: RawLayout = NO_LAYOUT  # of a raw frame, as given for this file
    defaults: RawLayout = NO_LAYOUT  # as typed for any raw frame whose name does not say

    @property
    def name(self) -> str:
        return PurePath(self.path).name

    @property
    def kind(self) -> registry.Kind | None:
        return registry.kind_of(self.path, self.data or b"", self.layout)

    def read(self) -> bytes:
        return read_bytes(self.path) if self.data is None else self.data

    def loaded(self) -> "File":
        """The same, with the bytes that it has now."""
        return replace(self, data=self.read())


@dataclass(frozen=True)
class Folder:
    """Files to step through, in the order that people count in: frame2 before frame10."""

    title: str
    files: tuple[File, ...]

    @classmethod
    def of(cls, title: str, files: Iterable[File]) -> "Folder":
        def order(file: File) -> tuple[str, str]:
            return re.sub(r"\d+", lambda n: n[0].zfill(20), file.path.lower()), file.path

        if steps := sorted((file for file in files if holds_data(file.name)), key=order):
            return cls(title, tuple(steps))
        raise ArgumentError(f"'{title}' holds no image, raw frame, array, sound or video")


def at_path(
    path: FilePath, layout: RawLayout = NO_LAYOUT, defaults: RawLayout = NO_LAYOUT
) -> File | Folder:
    path = as_path(path)
    if not path.is_dir():
        return File(str(path), None, layout, defaults)
    try:
        files = [File(str(each), None, layout, defaults) for each in path.iterdir()]
    except OSError as error:
        raise FileError(f"cannot read '{path}': {error.strerror or error}") from None
    return Folder.of(path.resolve().name, files)


def holds_data(name: str) -> bool:
    """Whether a folder's file of this name is one to step through."""
    is_shown = name.isprintable() and not name.startswith(".")
    return is_shown and registry.kind_of(name) in registry.DATA_KINDS


def digest_of(data: bytes) -> bytes:
    return hashlib.blake2b(data).digest()


def has_digest(path: FilePath, digest: bytes | None) -> bool:
    """Whether the file on the disk holds, now, the bytes that had this digest."""
    try:
        return as_path(path).is_file() and digest_of(read_bytes(path)) == digest
    except (ArmlabError, OSError):
        return False


def working_folder() -> list[tuple[str, str]]:
    """The name and kind of each entry that the Lab can open, with the folders first."""
    paths = sorted(path for path in Path().iterdir() if path.name.isprintable())
    folders = [(f"{path.name}/", "folder") for path in paths if _has_data(path)]
    files = [(path.name, kind) for path in paths if (kind := registry.kind_of(path.name))]
    return [*folders, *files][:_MOST_LISTED]


def _has_data(folder: Path) -> bool:
    try:
        with os.scandir(folder) as entries:
            first = islice(entries, _MOST_LISTED)
            return not folder.name.startswith(".") and any(holds_data(e.name) for e in first)
    except OSError:
        return False
