"""A model's metadata: a second flatbuffer inside it, and label files in a ZIP appended to it.

No small package binds that schema (tflite-support's metadata_schema.fbs), so the few fields that
armlab needs are read by their numbers.
"""

import io
import math
import re
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from flatbuffers import number_types
from flatbuffers.table import Table

from armlab.errors import FormatError
from armlab.formats.tflite.reader import decoding
from armlab.graph.metadata import Metadata, TensorMetadata

MAX_LABEL_BYTES = 1 << 24
_MAX_ENTRIES, _MAX_TEXT = 256, 1 << 14
_FEATURES, _IMAGE, _BOXES, _AUDIO = 1, 2, 3, 4
_CONTENTS = {_FEATURES: "features", _IMAGE: "image", _BOXES: "boxes", _AUDIO: "audio"}
_NORMALIZATION = 1
_AXIS_LABELS, _VALUE_LABELS = 2, 3
_BOUNDED_METHODS = zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED  # the others unpack all at once
_ZIP_ENTRY = b"PK\x03\x04.{26}"  # what comes before a member's name


class _Fields:
    """A table whose fields are numbered in the schema's order."""

    def __init__(self, data: bytes, pointer: int) -> None:
        self._table = Table(data, Table(data, 0).Indirect(pointer))

    def _offset(self, field: int) -> int:
        return int(self._table.Offset(4 + 2 * field))

    def number(self, field: int, kind: type = number_types.Uint8Flags) -> int:
        return int(self._table.GetSlot(4 + 2 * field, 0, kind))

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
    notes: bytes | None, file: bytes, inputs: Sequence[str], outputs: Sequence[str]
) -> Metadata:
    """`inputs` and `outputs` are the names that the graph gives them."""
    labels = _LabelFiles(file)
    if notes is None:
        # Some tools append labels alone, which can only be those of the one output.
        found = labels.read(labels.lone_text_file()) if len(outputs) == 1 else ()
        return Metadata(tensors={outputs[0]: TensorMetadata(labels=found)} if found else {})
    with decoding("its metadata"):
        model, tensors = _Fields(notes, 0), {}
        for graph in model.tables(3)[:1]:
            for names, field in ((inputs, 2), (outputs, 3)):
                for name, table in zip(names, graph.tables(field), strict=False):
                    tensors[name] = _tensor(table, labels)
        return Metadata(
            name=model.text(0),
            description=model.text(1),
            version=model.text(2),
            author=model.text(4),
            license=model.text(5),
            tensors=tensors,
        )


def _tensor(table: _Fields, labels: "_LabelFiles") -> TensorMetadata:
    found = TensorMetadata(name=table.text(0), description=table.text(1))
    if (content := table.table(3)) and (properties := content.table(1)):
        kind = content.number(0)
        found = replace(found, content=_CONTENTS.get(kind, ""))
        if kind == _BOXES:
            found = replace(found, box_order=properties.numbers(0, number_types.Uint32Flags))
        elif kind == _AUDIO:
            found = replace(found, sample_rate=properties.number(0, number_types.Uint32Flags))
    for unit in table.tables(4):
        if unit.number(0) == _NORMALIZATION and (options := unit.table(1)):
            mean, std = (options.numbers(field, number_types.Float32Flags) for field in (0, 1))
            if not all(map(math.isfinite, mean + std)):
                raise FormatError(f"the mean {mean} and the deviation {std} must be finite")
            found = replace(found, mean=mean, std=std)
    for file in table.tables(6):
        if (kind := file.number(2)) in (_AXIS_LABELS, _VALUE_LABELS):  # later ones translate it
            names = labels.read(file.text(0))
            return replace(found, labels=names, labels_name_values=kind == _VALUE_LABELS)
    return found


class _LabelFiles:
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

    def read(self, name: str) -> tuple[str, ...]:
        """No labels if the ZIP was left out, as tools that rewrite a model do."""
        damaged = FormatError(f"the label file {name!r} at its end is cut short or damaged")
        if self._archive is None or name not in self._names:
            if name and re.search(_ZIP_ENTRY + re.escape(name.encode()), self._file, re.DOTALL):
                raise damaged
            return ()
        if self._archive.getinfo(name).compress_type not in _BOUNDED_METHODS:
            raise FormatError(f"the label file {name!r} at its end must be stored or deflated")
        try:
            with self._archive.open(name) as member:
                data = member.read(self._left + 1)
        except (zipfile.BadZipFile, zlib.error, EOFError, OverflowError, RuntimeError, ValueError):
            raise damaged from None
        self._left -= len(data)
        if self._left < 0:
            raise FormatError(f"its labels are past the limit of {MAX_LABEL_BYTES:,} bytes")
        lines = data.decode("utf-8-sig", errors="replace").rstrip().splitlines()
        return tuple(line.strip() for line in lines)
