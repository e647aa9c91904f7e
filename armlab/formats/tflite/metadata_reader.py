"""Reads a model's metadata: a second flatbuffer inside it, and files in a ZIP appended to it."""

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
from armlab.formats.tflite import metadata_schema as schema
from armlab.formats.tflite.metadata_schema import Boxes, File, Model, Subgraph, Tensor, Union
from armlab.formats.tflite.reader import decoding
from armlab.formats.tflite.schema import slot
from armlab.graph.metadata import Metadata, TensorMetadata

MAX_LABEL_BYTES = 1 << 24
_MAX_ENTRIES, _MAX_TEXT, _MAX_CLASSES = 256, 1 << 14, 1 << 18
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
        for graph in model.tables(Model.SUBGRAPHS)[subgraph : subgraph + 1]:
            for names, field in ((inputs, Subgraph.INPUTS), (outputs, Subgraph.OUTPUTS)):
                for name, table in zip(names, graph.tables(field), strict=False):
                    tensors[name] = _tensor(table, files)
        return Metadata(
            name=model.text(Model.NAME),
            description=model.text(Model.DESCRIPTION),
            version=model.text(Model.VERSION),
            author=model.text(Model.AUTHOR),
            license=model.text(Model.LICENSE),
            tensors=tensors,
        )


def _tensor(table: _Fields, files: "_AppendedFiles") -> TensorMetadata:
    fields: dict[str, Any] = {
        "name": table.text(Tensor.NAME),
        "description": table.text(Tensor.DESCRIPTION),
    }
    if (content := table.table(Tensor.CONTENT)) and (properties := content.table(Union.VALUE)):
        fields |= _content(content.number(Union.KIND), properties)
    for unit in table.tables(Tensor.PROCESSING):
        if options := unit.table(Union.VALUE):
            fields |= _processing(unit.number(Union.KIND), options)
    for file in table.tables(Tensor.FILES):  # later files of labels are translations
        kind = file.number(File.KIND)
        if kind in (schema.AXIS_LABELS, schema.VALUE_LABELS) and "labels" not in fields:
            fields["labels"] = files.lines(file.text(File.NAME))
            fields["labels_name_values"] = kind == schema.VALUE_LABELS
        elif kind == schema.CALIBRATION_FILE and "score_calibration" not in fields:
            fields["score_calibration"] = _calibration(files.text(file.text(File.NAME)))
    return TensorMetadata(**fields)


def _content(kind: int, properties: _Fields) -> dict[str, Any]:
    content = schema.CONTENTS[kind] if kind < len(schema.CONTENTS) else ""
    fields: dict[str, Any] = {"content": content}
    if content == "boxes":
        fields["box_order"] = properties.numbers(Boxes.ORDER, number_types.Uint32Flags)
        fields["box_type"] = properties.choice(Boxes.TYPE, schema.BOX_TYPES, "type of box")
        fields["box_coordinates"] = properties.choice(
            Boxes.COORDINATES, schema.COORDINATES, "type of coordinates"
        )
    elif content == "audio":
        fields["sample_rate"] = properties.number(0, number_types.Uint32Flags)
    return fields


def _processing(kind: int, options: _Fields) -> dict[str, Any]:
    if kind == schema.NORMALIZATION:
        mean, std = (_finite(options.numbers(n, number_types.Float32Flags)) for n in (0, 1))
        return {"mean": mean, "std": std}
    if kind == schema.CALIBRATION:
        transform = options.choice(0, schema.TRANSFORMS, "transformation of scores")
        return {"score_transform": transform, "default_score": options.real(1)}
    return {"score_threshold": options.real(0)} if kind == schema.THRESHOLD else {}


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
