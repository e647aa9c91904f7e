"""The files of a folder of samples, and the labels that its subfolders or a table give them."""

import os
import re
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from unicodedata import normalize

from armlab.errors import ArgumentError, FormatError, MissingFileError
from armlab.formats import registry
from armlab.formats.files import read_bytes
from armlab.formats.labels import decode_rows

_TABLES = (".csv", ".tsv")
_GLANCED = 20
_NO_SAMPLES = ("labels", *registry.GRAPH_KINDS)
_SYSTEM_FILES = re.compile(r"\..*|__macosx|thumbs\.db|desktop\.ini", re.IGNORECASE)
# Headings, in lower case and without spaces or punctuation. The most telling come first.
_LABEL_HEADINGS = (
    "(true|actual)?(label|class|category)(name|text)",
    "(true|actual)?(labels?|class|category)|target|(ground)?truth",
    "(label|class|category)(id|index|idx|number|no)",
)


class Entry(NamedTuple):
    name: str  # from the folder on
    path: Path
    label: str | None = None


def list_samples(path: Path, with_labels: bool) -> list[Entry]:
    """`path` is a folder, a table of files and labels, or one sample."""
    if not path.exists():
        raise MissingFileError(f"cannot read '{path}': there is no such folder or file")
    if not path.is_dir():
        if registry.kind_of(path.name) != "labels":
            return [Entry(path.name, path)]
        if listed := _of_table(path, _files_in(path.parent)):
            return listed
        raise FormatError(f"no column of '{path}' names files that are in its folder")
    files = _files_in(path)
    if not files:
        raise ArgumentError(f"there are no samples: '{path}' holds no picture, frame or array")
    if not with_labels:
        return files
    tables = [each for each in sorted(path.iterdir()) if each.suffix.lower() in _TABLES]
    listings = {
        table.name: listed
        for table in tables
        if not _SYSTEM_FILES.fullmatch(table.name) and (listed := _of_table(table, files))
    }
    if len(listings) > 1:
        raise ArgumentError(f"'{path}' has the tables {list(listings)}; give the path of one")
    return next(iter(listings.values()), None) or _by_subfolder(files)


def has_samples(folder: Path) -> bool:
    """By a quick look into it and its first subfolders."""
    if not folder.is_dir() or _SYSTEM_FILES.fullmatch(folder.name):
        return False
    names = (name for _, _, names in islice(os.walk(folder), _GLANCED) for name in names[:_GLANCED])
    return any(map(_has_ending, names))


def _files_in(folder: Path) -> list[Entry]:
    """In the order that people count in. A folder that links lead to twice is listed once."""
    found, seen = [], set()
    for root, folders, names in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(root)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(each for each in folders if not _SYSTEM_FILES.fullmatch(each))
        for name in names:
            if not _SYSTEM_FILES.fullmatch(name) and registry.kind_of(name) not in _NO_SAMPLES:
                found.append(Entry((file := Path(root, name)).relative_to(folder).as_posix(), file))
    return sorted(found, key=lambda e: (re.sub(r"\d+", lambda n: n[0].zfill(20), e.name), e.name))


def _by_subfolder(files: list[Entry]) -> list[Entry]:
    """One subfolder that holds all the others, as an archive often has, is no class."""
    parts = [PurePosixPath(entry.name).parts for entry in files]
    depth = 0
    while all(len(each) > depth + 2 and each[depth] == parts[0][depth] for each in parts):
        depth += 1
    return [
        entry._replace(label=each[depth] if len(each) > depth + 1 else None)
        for entry, each in zip(files, parts, strict=True)
    ]


class _Index:
    """Finds a file by its path or the end of that, with or without its ending."""

    def __init__(self, files: list[Entry]) -> None:
        self._exact = {entry.name: entry for entry in files}
        self._loose: dict[str, list[Entry]] = {}
        for entry in files:
            parts = _loosely(entry.name).split("/")
            ends = ["/".join(parts[start:]) for start in range(len(parts))]
            for key in {*ends, *(end.rpartition(".")[0] for end in ends)} - {""}:
                self._loose.setdefault(key, []).append(entry)

    def find(self, cell: str) -> list[Entry]:
        """A path from another computer leads here if it ends with the whole of one of ours."""
        if cell in self._exact:
            return [self._exact[cell]]
        parts = _loosely(cell).split("/")
        for start in range(len(parts)):
            end = "/".join(parts[start:])
            found = self._loose.get(end, [])
            if found := [each for each in found if not start or _loosely(each.name) == end]:
                return found
        return []


def _loosely(name: str) -> str:
    return normalize("NFC", name).replace("\\", "/").removeprefix("./").casefold()


def _of_table(table: Path, files: list[Entry]) -> list[Entry]:
    """Nothing if it names no files. A file that is missing is listed, and fails when it is read."""
    rows = [[cell.strip() for cell in row] for row in decode_rows(read_bytes(table), str(table))]
    if all(len(row) < 2 for row in rows):  # as in "cat.png 281"
        rows = [row[0].rsplit(maxsplit=1) for row in rows if row]
    width, index = max(map(len, rows), default=0), _Index(files)
    rows = [[*row, *[""] * (width - len(row))] for row in rows if any(row)]
    # Labels and counts can pass for names without endings, so those with endings decide first.
    named = [{row[k] for row in rows if index.find(row[k])} for k in range(width)]
    scores = [(sum(map(_has_ending, cells)), len(cells)) for cells in named]
    if not any(named):
        return []
    column = scores.index(max(scores))
    has_endings = scores[column][0] > 0

    def is_file(cell: str) -> bool:
        return _has_ending(cell) or cell in named[column]

    first = next(k for k, row in enumerate(rows) if is_file(row[column]))
    above = [row for row in rows[:first] if sum(map(bool, row)) > 1]
    heading = next((row for row in above[::-1] if _headed(row) is not None), None)
    heading = heading or (above[-1] if above else [""] * width)
    body = [
        row
        for row in rows[first:]
        if is_file(row[column]) or (not has_endings and row[column] and row != heading)
    ]
    labels = _label_column(table, heading, body, column)
    entries: dict[Path, Entry] = {}
    for row in body:
        found = index.find(row[column]) or [Entry(row[column], table.parent / row[column])]
        if len(found) > 1:
            both = " or ".join(repr(each.name) for each in found[:2])
            raise FormatError(f"{row[column]!r} in '{table}' may be {both}; give its whole path")
        entry = found[0]._replace(label=row[labels] or None)
        if (earlier := entries.setdefault(entry.path, entry)).label != entry.label:
            both = f"{earlier.label!r} and {entry.label!r}"
            raise FormatError(f"'{table}' gives {entry.name!r} two labels, {both}")
    return list(entries.values())


def _has_ending(cell: str) -> bool:
    return registry.kind_of(cell) in registry.DATA_KINDS


def _headed(titles: list[str]) -> int | None:
    plain = [re.sub(r"[\W_]", "", title).lower() for title in titles]
    matches = (k for p in _LABEL_HEADINGS for k, t in enumerate(plain) if re.fullmatch(p, t))
    return next(matches, None)


def _label_column(table: Path, heading: list[str], body: list[list[str]], files: int) -> int:
    """The column with a telling heading, or else the only one beside the files'."""
    filled = {k for row in body for k, cell in enumerate(row) if cell and k != files}
    if (headed := _headed(heading)) is not None and headed != files:
        if headed not in filled:
            raise FormatError(f"the column {heading[headed]!r} of '{table}' is empty")
        return headed
    if len(filled) == 1:
        return next(iter(filled))
    if not filled:
        raise FormatError(f"'{table}' names files, but has no column of labels")
    rivals = " or ".join(repr(heading[k] or body[0][k]) for k in sorted(filled))
    raise FormatError(
        f"the labels in '{table}' may be the column of {rivals}; head the right one 'label'"
    )
