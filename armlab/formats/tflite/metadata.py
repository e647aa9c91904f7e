"""A model's metadata: a second flatbuffer inside it, and label files in a ZIP appended to it.

No small package binds that schema (tflite-support's metadata_schema.fbs), so the few fields that
armlab needs are read by their numbers.
"""

import io
import math
import re
import zipfile
import zlib
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from flatbuffers import number_types
from flatbuffers.table import Table

from armlab.errors import FormatError
from armlab.formats.tflite.reader import decoding
from armlab.formats.tflite.schema import slot
from armlab.graph.metadata import BoxCoordinates, BoxType, Metadata, ScoreTransform, TensorMetadata

MAX_LABEL_BYTES = 1 << 24
_MAX_ENTRIES, _MAX_TEXT, _MAX_CLASSES = 256, 1 << 14, 1 << 18
_FEATURES, _IMAGE, _BOXES, _AUDIO = 1, 2, 3, 4
_CONTENTS = {_FEATURES: "features", _IMAGE: "image", _BOXES: "boxes", _AUDIO: "audio"}
_NORMALIZATION, _CALIBRATION, _THRESHOLD = 1, 2, 3  # kinds of processing
_AXIS_LABELS, _VALUE_LABELS, _CALIBRATION_FILE = 2, 3, 4  # kinds of file
_BOX_TYPES: tuple[BoxType, ...] = ("corners", "corners", "top_left", "center")  # 0 is unknown
_COORDINATES: tuple[BoxCoordinates, ...] = ("fractions", "pixels")
_TRANSFORMS: tuple[ScoreTransform, ...] = ("identity", "log", "logit")
_BOUNDED_METHODS = zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED  # the others unpack all at once
_ZIP_ENTRY = b"PK\x03\x04.{26}"  # what comes before a member's name

T = TypeVar("T")


class _Fields:
    """A table whose fields are numbered in the schema's order."""

    def __init__(self, data: bytes, pointer: int) -> None:
        self._table = Table(data, Table(data, 0).Indirect(pointer))

    def _offset(self, field: int) -> int:
        return int(self._table.Offset(slot(field)))

    def number(self, field: int, kind: type = number_types.Uint8Flags) -> int:
        return int(self._table.GetSlot(slot(field), 0, kind))

    def real(self, field: int) -> float:
        return _finite([self._table.GetSlot(slot(field), 0, number_types.Float32Flags)])[0]

    def choice(self, field: int, meanings: Sequence[T], what: str) -> T:
        if (code := self.number(field)) >= len(meanings):
            raise FormatError(f"its {what} is {code}, which has no meaning")
        return meanings[code]

    def numbers(self, field: int, kind: type, limit: int = _MAX_ENTRIES) -> tuple[Any, ...]:
        offset = self._offset(field)
        return tuple(self._table.GetVectorAsNumpy(kind, offset)[:limit].tolist()) if offset else ()

    def text(self, field: int) -> str:
        raw = bytes(self.numbers(field, number_types.Uint8Flags, _MAX_TEXT))
        return raw.decode(errors="replace")

    def table(self, field: int) -> "_Fields | None":
        offset = self._offset(field)
        return _Fields(self._table.Bytes, self._table.Pos + offset) if offset else None

    def tables(self, field: int) -> list["_Fields"]:
        count = len(self.numbers(field, number_types.Uint32Flags))
        start = self._table.Vector(self._offset(field)) if count else 0
        return [_Fields(self._table.Bytes, start + 4 * index) for index in range(count)]


def read_metadata(
    notes: bytes | None, file: bytes, subgraph: int, inputs: Sequence[str], outputs: Sequence[str]
) -> Metadata:
    """`inputs` and `outputs` are the names that the graph gives them."""
    files = _AppendedFiles(file)
    if notes is None:
        # Some tools append labels alone, which can only be those of the one output.
        found = files.lines(files.lone_text_file()) if len(outputs) == 1 else ()
        return Metadata(tensors={outputs[0]: TensorMetadata(labels=found)} if found else {})
    with decoding("its metadata"):
        model, tensors = _Fields(notes, 0), {}
        for graph in model.tables(3)[subgraph : subgraph + 1]:
            for names, field in ((inputs, 2), (outputs, 3)):
                for name, table in zip(names, graph.tables(field), strict=False):
                    tensors[name] = _tensor(table, files)
        return Metadata(
            name=model.text(0),
            description=model.text(1),
            version=model.text(2),
            author=model.text(4),
            license=model.text(5),
            tensors=tensors,
        )


def _tensor(table: _Fields, files: "_AppendedFiles") -> TensorMetadata:
    fields: dict[str, Any] = {"name": table.text(0), "description": table.text(1)}
    if (content := table.table(3)) and (properties := content.table(1)):
        fields |= _content(content.number(0), properties)
    for unit in table.tables(4):
        if options := unit.table(1):
            fields |= _processing(unit.number(0), options)
    for file in table.tables(6):
        kind = file.number(2)
        if kind in (_AXIS_LABELS, _VALUE_LABELS) and "labels" not in fields:  # then translations
            fields["labels"] = files.lines(file.text(0))
            fields["labels_name_values"] = kind == _VALUE_LABELS
        elif kind == _CALIBRATION_FILE and "score_calibration" not in fields:
            fields["score_calibration"] = _calibration(files.text(file.text(0)))
    return TensorMetadata(**fields)


def _content(kind: int, properties: _Fields) -> dict[str, Any]:
    fields: dict[str, Any] = {"content": _CONTENTS.get(kind, "")}
    if kind == _BOXES:
        fields["box_order"] = properties.numbers(0, number_types.Uint32Flags)
        fields["box_type"] = properties.choice(1, _BOX_TYPES, "type of box")
        fields["box_coordinates"] = properties.choice(2, _COORDINATES, "type of coordinates")
    elif kind == _AUDIO:
        fields["sample_rate"] = properties.number(0, number_types.Uint32Flags)
    return fields


def _processing(kind: int, options: _Fields) -> dict[str, Any]:
    if kind == _NORMALIZATION:
        mean, std = (_finite(options.numbers(n, number_types.Float32Flags)) for n in (0, 1))
        return {"mean": mean, "std": std}
    if kind == _CALIBRATION:
        transform = options.choice(0, _TRANSFORMS, "transformation of scores")
        return {"score_transform": transform, "default_score": options.real(1)}
    return {"score_threshold": options.real(0)} if kind == _THRESHOLD else {}


def _calibration(text: str) -> tuple[tuple[float, ...], ...]:
    """A line for each class. An empty one counts, since it gives its class the default score."""
    lines = text.splitlines()
    if len(lines) > _MAX_CLASSES:
        raise FormatError(f"it calibrates {len(lines):,} classes; the limit is {_MAX_CLASSES:,}")
    try:
        return tuple(_finite(line.split(",", 4)) if line.strip() else () for line in lines)
    except ValueError as error:
        raise FormatError(f"its calibration of scores must be lines of numbers: {error}") from None


def _finite(given: Iterable[Any]) -> tuple[float, ...]:
    numbers = tuple(map(float, given))
    if not all(map(math.isfinite, numbers)):
        raise FormatError(f"the numbers {numbers} must be finite")
    return numbers


class _AppendedFiles:
    def __init__(self, file: bytes) -> None:
        self._file, self._left = file, MAX_LABEL_BYTES
        self._archive: zipfile.ZipFile | None
        try:
            self._archive = zipfile.ZipFile(io.BytesIO(file))
        except (zipfile.BadZipFile, NotImplementedError, ValueError, OverflowError):
            self._archive = None
        self._names = self._archive.namelist() if self._archive else []

    def lone_text_file(self) -> str:
        texts = [name for name in self._names if name.lower().endswith(".txt")]
        return texts[0] if len(texts) == 1 else ""

    def lines(self, name: str) -> tuple[str, ...]:
        return tuple(line.strip() for line in self.text(name).rstrip().splitlines())

    def text(self, name: str) -> str:
        """Nothing if the ZIP was left out, as tools that rewrite a model do."""
        damaged = FormatError(f"the file {name!r} at its end is cut short or damaged")
        if self._archive is None or name not in self._names:
            if name and re.search(_ZIP_ENTRY + re.escape(name.encode()), self._file, re.DOTALL):
                raise damaged
            return ""
        if self._archive.getinfo(name).compress_type not in _BOUNDED_METHODS:
            raise FormatError(f"the file {name!r} at its end must be stored or deflated")
        try:
            with self._archive.open(name) as member:
                data = member.read(self._left + 1)
        except (zipfile.BadZipFile, zlib.error, EOFError, OverflowError, RuntimeError, ValueError):
            raise damaged from None
        self._left -= len(data)
        if self._left < 0:
            raise FormatError(f"its labels are past the limit of {MAX_LABEL_BYTES:,} bytes")
        return data.decode("utf-8-sig", errors="replace")
