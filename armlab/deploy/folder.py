"""Writes an export into a folder, and touches no file that an earlier export did not leave."""

import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path

from armlab.errors import FileError

_MANIFEST = ".armlab-export.json"


def write_folder(folder: Path, name: str, files: Mapping[str, bytes]) -> None:
    """Replaces or removes what the last export wrote, unless that has been edited since."""
    try:
        last_name, ours = _read_manifest(folder)
        if ours and last_name != name:
            raise OSError(f"it holds the export {last_name!r}, and each needs its own folder")
        digests = {path: _digest(data) for path, data in files.items()}
        changed = [path for path in files if _digest_at(folder / path) != digests[path]]
        for path in changed:
            if os.path.lexists(folder / path) and path not in ours:
                raise OSError(
                    f"its '{path}' is not as an export left it, and would be overwritten; "
                    "move that file, or choose another folder"
                )
        for path in changed:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
        for path in ours:
            if path in changed or path not in files:
                (folder / path).unlink()
        (folder / _MANIFEST).write_text(json.dumps({"name": name, "files": digests}, indent=1))
        for path in changed:
            (folder / path).write_bytes(files[path])
    except OSError as error:
        raise FileError(f"cannot export to '{folder}': {error.strerror or error}") from None


def _read_manifest(folder: Path) -> tuple[str, list[str]]:
    """The last export's name, and those of its files that are still as it wrote them."""
    if not os.path.lexists(folder / _MANIFEST):
        return "", []
    try:
        manifest = json.loads((folder / _MANIFEST).read_bytes())
        return manifest["name"], [
            path
            for path, digest in manifest["files"].items()
            if (folder / path).resolve().is_relative_to(folder.resolve())
            and _digest_at(folder / path) == str(digest)
        ]
    except (ValueError, LookupError, TypeError, AttributeError):
        raise OSError(f"its '{_MANIFEST}' is damaged; choose another folder") from None


def _digest_at(path: Path) -> str | None:
    return _digest(path.read_bytes()) if path.is_file() and not path.is_symlink() else None


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
