"""FlatBuffers tables as plain objects, and their bytes."""

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

import flatbuffers
import numpy as np

from armlab.errors import ArgumentError
from armlab.formats.tflite import schema

_DATA_ALIGNMENT = 16  # runtimes read weights in place


class Table(SimpleNamespace):
    """A table of TFLite's schema, whose attributes are its fields: numbers, text, tables or lists.

    `numbered` has fields that schema.json lacks, and with no `kind` all of them. Their
    numbers must be NumPy's, which say their type.
    """

    def __init__(
        self, kind: str = "", numbered: Mapping[int, Any] | None = None, /, **fields: Any
    ) -> None:
        super().__init__(**fields, _kind=kind, _numbered=dict(numbered or {}))


def pack(root: Table, identifier: bytes) -> bytes:
    builder = flatbuffers.Builder()
    builder.Finish(_add_table(builder, root), identifier)
    return bytes(builder.Output())


def _add_table(builder: Any, table: Table) -> int:
    """Whatever a table points at goes in first."""
    kind, slots = table._kind, []
    for name, value in vars(table).items():
        if value is not None and not name.startswith("_"):
            if (field := schema.fields(kind).get(name)) is None:
                raise ArgumentError(f"the table {kind} has no field {name!r}")
            if (element := field.type.removesuffix("[]")) != field.type:
                is_tables = element[0].isupper()
                value = list(value) if is_tables else np.asarray(value).astype(element, copy=False)
            slots.append((field, _add_value(builder, value)))
    for number, value in table._numbered.items():
        is_number = isinstance(value, np.generic)
        field = schema.Field(number, *((value.dtype.name, 0) if is_number else ("union", None)))
        slots.append((field, value.item() if is_number else _add_value(builder, value)))
    known = schema.field_count(kind) if kind else 0
    builder.StartObject(max([known, *(field.number + 1 for field, _ in slots)]))
    for (number, name, default), value in slots:
        stored = "UOffsetTRelative" if default is None else name.title()
        getattr(builder, f"Prepend{stored}Slot")(number, value, default or 0)
    return int(builder.EndObject())


def _add_value(builder: Any, value: Any) -> Any:
    """A number as it is, and for anything else its offset."""
    if isinstance(value, Table):
        return _add_table(builder, value)
    if isinstance(value, str):
        return builder.CreateString(value)
    if isinstance(value, np.ndarray):
        if value.dtype == np.uint8:
            builder.Prep(_DATA_ALIGNMENT, value.size)
        return builder.CreateNumpyVector(value)
    if not isinstance(value, list):
        return value
    offsets = [_add_table(builder, table) for table in value]
    builder.StartVector(4, len(offsets), 4)
    for offset in reversed(offsets):
        builder.PrependUOffsetTRelative(offset)
    return builder.EndVector()
