"""A folder of images, or several dropped ones, to step through."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from armlab.errors import ArgumentError, FileError
from armlab.formats.raw import RawLayout
from armlab.formats.registry import FRAME_KINDS, endings

PICTURE_SUFFIXES = endings(*FRAME_KINDS)


@dataclass(eq=False)
class Album:
    """`files` has the path of each file on the kernel's disk, or a dropped one's bytes."""

    title: str
    files: dict[str, Path | bytes]
    layout: RawLayout | None = None
    target: str | None = None  # the input that they are for
    index: int = 0

    @classmethod
    def of_folder(cls, folder: Path, layout: RawLayout | None) -> "Album":
        try:
            names = pictures_among((path.name for path in folder.iterdir()), str(folder))
        except OSError as error:
            raise FileError(f"cannot read '{folder}': {error.strerror or error}") from None
        return cls(folder.resolve().name, {name: folder / name for name in names}, layout)


def is_picture(name: str) -> bool:
    shown = name.isprintable() and not name.startswith(".")
    return shown and name.lower().endswith(PICTURE_SUFFIXES)


def pictures_among(names: Iterable[str], title: str) -> list[str]:
    """In the order that people count in: frame2 comes before frame10."""

    def order(name: str) -> str:
        return re.sub(r"\d+", lambda number: number[0].zfill(20), name.lower())

    if pictures := sorted(filter(is_picture, names), key=order):
        return pictures
    raise ArgumentError(f"'{title}' holds no image, raw frame or .npy file")
