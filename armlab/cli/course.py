"""The shipped notebooks, and the user's working copies of them."""

import hashlib
from importlib.resources import files
from pathlib import Path

from armlab.formats.files import read_bytes, write_atomically

# The digests of all that armlab has copied into a folder, which tell its files from the user's.
_RECORD = ".armlab-copies"


def shipped_notebooks() -> dict[str, bytes]:
    """Each notebook's contents by file name, in the course's order."""
    folder = files("armlab") / "notebooks"
    entries = sorted(folder.iterdir(), key=lambda entry: entry.name) if folder.is_dir() else []
    return {entry.name: entry.read_bytes() for entry in entries if entry.name.endswith(".ipynb")}


def copy_notebooks(notebooks: dict[str, bytes], folder: Path) -> list[str]:
    """Adds and updates the copies. Returns those that stay behind because the user changed them."""
    record = folder / _RECORD
    copied = set(read_bytes(record).split()) if record.exists() else set()
    behind, written = [], set()
    for name, contents in notebooks.items():
        copy = folder / name
        present = _digest(read_bytes(copy)) if copy.exists() else None
        if present == (shipped := _digest(contents)):
            continue
        if present is None or present in copied:
            write_atomically(copy, contents)
            written.add(shipped)
        elif shipped not in copied:
            behind.append(name)
    if written:
        write_atomically(record, b"\n".join(sorted(copied | written)))
    return behind


def _digest(contents: bytes) -> bytes:
    return hashlib.sha256(contents).hexdigest().encode()
