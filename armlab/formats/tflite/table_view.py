"""Reads FlatBuffers tables where they lie. An offset that points outside raises an error."""

import struct
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab.formats.tflite import schema

_NUMBERS = {
    name: struct.Struct(f"<{code}")
    for name, code in zip(
        "bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float32 float64".split(),  # noqa: SIM905
        "?bBhHiIqQfd",
        strict=True,
    )
}
_offset_at = _NUMBERS["uint32"].unpack_from


class TableView:
    """The table that the offset at `pointer` leads to.

    Its fields go by their numbers. With a `kind` from the schema they are attributes too, and an
    absent one is its default, an empty vector, or None.
    """

    __slots__ = ("_fields", "_offsets", "_start", "file")

    def __init__(self, file: memoryview | bytes, pointer: int = 0, kind: str = "") -> None:
        self.file, self._fields = file, schema.fields(kind) if kind else {}
        self._start: int = pointer + _offset_at(file, pointer)[0]
        index = self._start - _NUMBERS["int32"].unpack_from(file, self._start)[0]
        end = index + _NUMBERS["uint16"].unpack_from(file, index)[0] // 2 * 2
        if index < 0 or end > len(file):
            raise IndexError("a table's index lies outside the file")
        self._offsets = memoryview(file)[index + 4 : end].cast("H")

    @property
    def field_count(self) -> int:
        return len(self._offsets)

    def position(self, field: int) -> int:
        """Where the field lies in the file, or 0 if it is absent."""
        offset = self._offsets[field] if field < len(self._offsets) else 0
        return offset and self._start + offset

    def number(self, field: int, dtype: str = "uint8", default: Any = 0) -> Any:
        at = self.position(field)
        return _NUMBERS[dtype].unpack_from(self.file, at)[0] if at else default

    def span(self, field: int) -> tuple[int, int]:
        """Where a vector's elements start, and their number."""
        if not (at := self.position(field)):
            return 0, 0
        at += _offset_at(self.file, at)[0]
        return at + 4, _offset_at(self.file, at)[0]

    def numbers(self, field: int, dtype: str = "uint8") -> NDArray[Any]:
        start, count = self.span(field)
        return np.frombuffer(self.file, dtype, count, start)

    def table(self, field: int, kind: str = "") -> "TableView | None":
        at = self.position(field)
        return TableView(self.file, at, kind) if at else None

    def tables(self, field: int, kind: str = "") -> "TableList":
        return TableList(self.file, *self.span(field), kind)

    def union(self, name: str, kind: str) -> "TableView | None":
        return self.table(self._fields[name].number, kind)

    def __getattr__(self, name: str) -> Any:
        field, kind, default = self._fields[name]
        if kind in _NUMBERS:
            return self.number(field, kind, default)
        if kind == "text":
            return self.numbers(field).tobytes() if self.position(field) else None
        if (element := kind.removesuffix("[]")) == kind:
            return self.table(field, kind)
        return self.numbers(field, element) if element in _NUMBERS else self.tables(field, element)


class TableList:
    """A vector of tables, each read when it is asked for."""

    def __init__(self, file: memoryview | bytes, start: int, count: int, kind: str) -> None:
        self._file, self._pointers, self._kind = file, range(start, start + 4 * count, 4), kind

    def __len__(self) -> int:
        return len(self._pointers)

    def __getitem__(self, index: int) -> TableView:
        return TableView(self._file, self._pointers[index], self._kind)

    def __iter__(self) -> Iterator[TableView]:
        return map(self.__getitem__, range(len(self)))
