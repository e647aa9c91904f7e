"""FlatBuffers tables as plain objects, and their bytes."""

import functools
from collections.abc import Callable, Mapping
from importlib import import_module
from types import SimpleNamespace
from typing import Any

import flatbuffers
import numpy as np

from armlab.errors import ArgumentError
from armlab.formats.tflite import schema

_DATA_ALIGNMENT = 16  # runtimes read weights in place


class Table(SimpleNamespace):
    """A table of TFLite's schema, whose attributes are its fields: numbers, text, tables or lists.

    `numbered` has fields that the binding does not know, and with no `kind` all of them. Their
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
    kind, named = table._kind, []
    for field, value in vars(table).items():
        if value is not None and not field.startswith("_"):
            add = _function(kind, f"add{field}")
            if isinstance(value, list | tuple | np.ndarray):
                value = _as_vector(kind, field, value)
            named.append((add, _add_value(builder, value)))
    numbered = {field: _add_value(builder, value) for field, value in table._numbered.items()}
    builder.StartObject(max([schema.field_count(kind) if kind else 0, *(n + 1 for n in numbered)]))
    for add, value in named:
        add(builder, value)
    for field, value in numbered.items():
        if isinstance(value, np.generic):
            getattr(builder, f"Prepend{value.dtype.name.title()}Slot")(field, value.item(), 0)
        else:
            builder.PrependUOffsetTRelativeSlot(field, value, 0)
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


def _as_vector(kind: str, field: str, values: Any) -> Any:
    """A list of tables, or numbers of the width that the schema gives them."""
    if len(values) and isinstance(values[0], Table):
        return list(values)
    start, array = _function(kind, f"start{field}vector"), np.asarray(values)
    width = start(SimpleNamespace(StartVector=lambda width, count, alignment: width), 0)
    family = "f" if array.dtype.kind == "f" and array.size else "u" if width == 1 else "i"
    return array.astype(f"<{family}{width}", copy=False)


@functools.cache
def _function(kind: str, name: str) -> Callable[..., Any]:
    """The binding's `AddStrideH` for "addstride_h"."""
    functions = {key.lower(): each for key, each in vars(import_module(f"tflite.{kind}")).items()}
    found: Callable[..., Any] | None = functions.get(name.replace("_", "").lower())
    if found is None:
        raise ArgumentError(f"the table {kind} has no field {name.removeprefix('add')!r}")
    return found
