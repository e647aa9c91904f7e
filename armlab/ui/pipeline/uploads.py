"""Joins the pieces in which the browser sends files."""

from typing import TypedDict

from armlab.errors import FileError
from armlab.formats.raw import RawLayout
from armlab.lab.inputs.files import File, Folder, holds_data

MAX_UPLOAD_BYTES = 500_000_000


class Offered(TypedDict):
    name: str
    size: int
    folder: str | None  # that it was dropped in


class Upload:
    """The files of one drop. Of a folder, only those to step through are wanted."""

    def __init__(self, offered: list[Offered]) -> None:
        self._offered = offered
        wanted = [i for i, f in enumerate(offered) if not f["folder"] or holds_data(f["name"])]
        if (size := sum(offered[index]["size"] for index in wanted)) > MAX_UPLOAD_BYTES:
            largest = max((offered[index] for index in wanted), key=lambda file: file["size"])
            raise FileError(
                f"cannot read '{largest['folder'] or largest['name']}': {size:,} bytes are past "
                f"the limit of {MAX_UPLOAD_BYTES:,} for a drop; open it by its path"
            )
        self.received = {index: bytearray() for index in wanted}

    def files(self, defaults: RawLayout) -> list[File | Folder]:
        by_folder: dict[str | None, list[File]] = {each["folder"]: [] for each in self._offered}
        for index, data in self.received.items():
            name, folder = self._offered[index]["name"], self._offered[index]["folder"]
            by_folder[folder].append(File(name, bytes(data), defaults=defaults))
        folders = [Folder.of(title, files) for title, files in by_folder.items() if title]
        return [*by_folder.get(None, []), *folders]
