"""The files that a command writes: never one that it reads, and none twice."""

import os
import stat
from collections.abc import Iterable

import click

from armlab.cli.options import shown_names
from armlab.errors import ArgumentError
from armlab.formats.files import FilePath, as_path
from armlab.graph.structure import Structure


class OutputGuard:
    """Knows a file by what it is and not by its name, so that no link or spelling gets past."""

    def __init__(self, files_read: Iterable[FilePath]) -> None:
        self._read = {_identity(path): path for path in files_read}
        self._reserved: dict[object, str] = {}

    def reserve(self, path: FilePath, purpose: str) -> None:
        """Raises unless `purpose`, such as "--trace", may be written to `path`."""
        if (identity := _identity(path)) is None:
            return
        if identity in self._read:
            raise ArgumentError(
                f"{purpose} would overwrite '{self._read[identity]}', which this command reads; "
                "give it another name"
            )
        if (other := self._reserved.setdefault(identity, purpose)) != purpose:
            raise ArgumentError(f"{other} and {purpose} would both be written to '{path}'")


def missing_output(structure: Structure) -> click.UsageError:
    names = shown_names(structure.outputs, structure.output_aliases())
    return click.UsageError(
        f"the outputs {names} hold no classes or detections to print; save them with -o FILE, "
        "as images or .npy files."
    )


def _identity(path: FilePath) -> object:
    """None for a pipe or a device, where writing replaces nothing."""
    path = as_path(path)
    try:
        status = path.stat()
    except OSError:
        return os.path.realpath(path)
    is_stored = stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)
    return (status.st_dev, status.st_ino) if is_stored else None
