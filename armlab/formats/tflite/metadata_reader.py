"""Reads a model's metadata: a second flatbuffer inside it, and files in a ZIP appended to it."""

import io
import math
import re
import zipfile
import zlib
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, TypeVar

from armlab.errors import FormatError
from armlab.formats.tflite import metadata_schema as schema
from armlab.formats.tflite.metadata_schema import Boxes, File, Model, Subgraph, Tensor, Union
from armlab.formats.tflite.reader import decoding
from armlab.formats.tflite.table_view import TableView
from armlab.graph.metadata import Metadata, TensorMetadata

MAX_LABEL_BYTES = 1 << 24
_MAX_ENTRIES, _MAX_TEXT, _MAX_CLASSES = 256, 1 << 14, 1 << 18
_BOUNDED_METHODS = zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED  # the others unpack all at once
_ZIP_ENTRY = b"PK\x03\x04.{26}"  # what comes before a member's name

T = TypeVar("T")


def _real(table: TableView, field: int) -> float:
    return _finite([table.number(field, "float32")])[0]


def _choice(table: TableView, field: int, meanings: Sequence[T], what: str) -> T:
    code: int = table.number(field)
    if code >= len(meanings):
        raise FormatError(f"its {what} is {code}, which has no meaning")
    return meanings[code]


def _numbers(table: TableView, field: int, dtype: str) -> tuple[Any, ...]:
    return tuple(table.numbers(field, dtype)[:_MAX_ENTRIES].tolist())


def _text(table: TableView, field: int) -> str:
    return table.numbers(field)[:_MAX_TEXT].tobytes().decode(errors="replace")


def _tables(table: TableView, field: int) -> list[TableView]:
    return list(islice(table.tables(field), _MAX_ENTRIES))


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
        model, tensors = TableView(notes), {}
        for graph in _tables(model, Model.SUBGRAPHS)[subgraph : subgraph + 1]:
            for names, field in ((inputs, Subgraph.INPUTS), (outputs, Subgraph.OUTPUTS)):
                for name, table in zip(names, _tables(graph, field), strict=False):
                    tensors[name] = _tensor(table, files)
        return Metadata(
            name=_text(model, Model.NAME),
            description=_text(model, Model.DESCRIPTION),
            version=_text(model, Model.VERSION),
            author=_text(model, Model.AUTHOR),
            license=_text(model, Model.LICENSE),
            tensors=tensors,
        )


def _tensor(table: TableView, files: "_AppendedFiles") -> TensorMetadata:
    fields: dict[str, Any] = {
        "name": _text(table, Tensor.NAME),
        "description": _text(table, Tensor.DESCRIPTION),
    }
    if (content := table.table(Tensor.CONTENT)) and (properties := content.table(Union.VALUE)):
        fields |= _content(content.number(Union.KIND), properties)
    for unit in _tables(table, Tensor.PROCESSING):
        if options := unit.table(Union.VALUE):
            fields |= _processing(unit.number(Union.KIND), options)
    for file in _tables(table, Tensor.FILES):  # later files of labels are translations
        kind = file.number(File.KIND)
        if kind in (schema.AXIS_LABELS, schema.VALUE_LABELS) and "labels" not in fields:
            fields["labels"] = files.lines(_text(file, File.NAME))
            fields["labels_name_values"] = kind == schema.VALUE_LABELS
        elif kind == schema.CALIBRATION_FILE and "score_calibration" not in fields:
            fields["score_calibration"] = _calibration(files.text(_text(file, File.NAME)))
    return TensorMetadata(**fields)


def _content(kind: int, properties: TableView) -> dict[str, Any]:
    content = schema.CONTENTS[kind] if kind < len(schema.CONTENTS) else ""
    fields: dict[str, Any] = {"content": content}
    if content == "boxes":
        fields["box_order"] = _numbers(properties, Boxes.ORDER, "uint32")
        fields["box_type"] = _choice(properties, Boxes.TYPE, schema.BOX_TYPES, "type of box")
        fields["box_coordinates"] = _choice(
            properties, Boxes.COORDINATES, schema.COORDINATES, "type of coordinates"
        )
    elif content == "audio":
        fields["sample_rate"] = properties.number(0, "uint32")
    return fields


def _processing(kind: int, options: TableView) -> dict[str, Any]:
    if kind == schema.NORMALIZATION:
        mean, std = (_finite(_numbers(options, n, "float32")) for n in (0, 1))
        return {"mean": mean, "std": std}
    if kind == schema.CALIBRATION:
        transform = _choice(options, 0, schema.TRANSFORMS, "transformation of scores")
        return {"score_transform": transform, "default_score": _real(options, 1)}
    return {"score_threshold": _real(options, 0)} if kind == schema.THRESHOLD else {}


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
