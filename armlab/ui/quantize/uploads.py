"""Keeps a folder of samples that the browser sends, with its subfolders, in a temporary one."""

import re
import tempfile
from pathlib import Path, PurePosixPath
from typing import TypedDict

from armlab.errors import ArgumentError, FileError
from armlab.lab.document import SampleFolder
from armlab.ui.pipeline.uploads import MAX_UPLOAD_BYTES


class SampleFile(TypedDict):
    path: str  # with slashes, from what was dropped on
    size: int


class SampleUpload:
    def __init__(self, files: list[SampleFile]) -> None:
        if (size := sum(file["size"] for file in files)) > MAX_UPLOAD_BYTES:
            raise FileError(
                f"{size:,} bytes of samples are past the limit of {MAX_UPLOAD_BYTES:,} for a drop; "
                "put the folder beside the notebook, and choose it in the menu"
            )
        paths = [PurePosixPath(file["path"]) for file in files]
        for path in paths:
            if path.is_absolute() or not path.parts or ".." in path.parts or "\0" in str(path):
                raise ArgumentError(f"{str(path)!r} is no name of a file in a folder")
        self._keeper = tempfile.TemporaryDirectory(prefix="armlab-samples-")
        self._paths = [Path(self._keeper.name, path) for path in paths]
        tops = {path.parts[0] for path in paths}
        self._top = tops.pop() if len(tops) == 1 else ""
        for index in range(len(paths)):
            self.add(index, b"")

    def add(self, index: int, piece: bytes | memoryview) -> None:
        try:
            self._paths[index].parent.mkdir(parents=True, exist_ok=True)
            with self._paths[index].open("ab") as file:
                file.write(piece)
        except OSError as error:
            raise FileError(f"cannot keep '{self._paths[index].name}': {error.strerror}") from None

    def folder(self) -> SampleFolder:
        title = self._top or "the dropped files"
        return SampleFolder(title, Path(self._keeper.name, self._top), self._keeper)


def without_temporary_folders(text: str) -> str:
    """Names uploaded files as the user knows them."""
    return re.sub(rf"{re.escape(tempfile.gettempdir())}/armlab-samples-\w+/?", "", text)
