"""What the reader and the writer need to know of TFLite's schema, learnt from its binding."""

import functools
import re
from collections.abc import Callable
from importlib import import_module
from types import SimpleNamespace
from typing import Any

import flatbuffers
import tflite

IDENTIFIER, VERSION = b"TFL3", 3
METADATA_NAME = "TFLITE_METADATA"


def _names_of(enumeration: type) -> dict[int, str]:
    return {code: name for name, code in vars(enumeration).items() if not name.startswith("_")}


OPERATOR_NAMES = _names_of(tflite.BuiltinOperator)
# An operator's options are in one of two unions.
OPTION_TABLES = _names_of(tflite.BuiltinOptions), _names_of(tflite.BuiltinOptions2)

# The schema has grown since its binding was made.
_NEWER_TYPES = {19: "INT2", 20: "UINT4", 21: "FLOAT8_E4M3FN", 22: "FLOAT8_E5M2"}
TYPE_NAMES = {code: n.lower() for code, n in (_names_of(tflite.TensorType) | _NEWER_TYPES).items()}
EXTERNAL_BUFFER_FIELD, QUANT_SPEC_FIELD = 10, 5  # of a tensor, and of a dense layer's options

_SHARED_TABLES = {
    **dict.fromkeys(["AVERAGE_POOL_2D", "MAX_POOL_2D"], "Pool2D"),
    **dict.fromkeys(["MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN"], "Reducer"),
    **dict.fromkeys(["MAXIMUM", "MINIMUM"], "MaximumMinimum"),
    "L2_NORMALIZATION": "L2Norm",
}
_TABLES = {name.upper(): name for union in OPTION_TABLES for name in union.values()}


def slot(field: int) -> int:
    """Where a table's index has the offset of the field with this number."""
    return 4 + 2 * field


def options_table(kind: str) -> str:
    """The table that holds the options of an operator that armlab reads, if it has one."""
    return _TABLES.get(f"{_SHARED_TABLES.get(kind, kind.replace('_', ''))}Options".upper(), "")


@functools.cache
def accessors(table: str) -> dict[str, Callable[[Any], Any]]:
    """A scalar has one accessor with no argument; a vector has several, of which one is NumPy's."""
    found = {}
    for name, method in vars(getattr(tflite, table)).items():
        is_accessor = hasattr(method, "__code__") and method.__code__.co_argcount == 1
        stem = name.removesuffix("AsNumpy")
        if is_accessor and (stem != name or not name.endswith(("Length", "IsNone"))):
            found[re.sub(r"(?<!^)(?=[A-Z])", "_", stem).lower()] = method
    return found


@functools.cache
def field_count(table: str) -> int:
    """With those that the schema has retired."""
    start = getattr(import_module(f"tflite.{table}"), f"{table}Start")
    counts: list[int] = []
    start(SimpleNamespace(StartObject=counts.append))
    return counts[0]


@functools.cache
def defaults(table: str) -> dict[str, Any]:
    builder = flatbuffers.Builder()
    builder.StartObject(0)
    builder.Finish(builder.EndObject())
    empty = getattr(tflite, table).GetRootAs(builder.Output())
    return {name: read(empty) for name, read in accessors(table).items()}
