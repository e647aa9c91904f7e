"""What the reader and the writer know of TFLite's schema. tools/write_tflite_schema.py has it from
the generated binding, and writes schema.json."""

import functools
import json
from pathlib import Path
from typing import Any, NamedTuple

IDENTIFIER, VERSION = b"TFL3", 3
METADATA_NAME, GAINS_NAME = "TFLITE_METADATA", "armlab_channel_gains"

_SCHEMA = json.loads(Path(__file__).with_suffix(".json").read_bytes())
CODES: dict[str, dict[str, int]] = _SCHEMA["enumerations"]  # as in CODES["Padding"]["SAME"]


class Field(NamedTuple):
    number: int
    type: str  # NumPy's name, "text", "union" or a table's name, and then "[]" for a vector
    default: Any


def _names_of(enumeration: str) -> dict[int, str]:
    return {code: name for name, code in CODES[enumeration].items()}


OPERATOR_NAMES = _names_of("BuiltinOperator")
# An operator's options are in one of two unions.
OPTION_TABLES = _names_of("BuiltinOptions"), _names_of("BuiltinOptions2")

# The schema has grown since its binding was made.
_NEWER_TYPES = {19: "INT2", 20: "UINT4", 21: "FLOAT8_E4M3FN", 22: "FLOAT8_E5M2"}
TYPE_NAMES = {code: n.lower() for code, n in (_names_of("TensorType") | _NEWER_TYPES).items()}
EXTERNAL_BUFFER_FIELD, QUANT_SPEC_FIELD = 10, 5  # of a tensor, and of a dense layer's options

_SHARED_TABLES = {
    **dict.fromkeys(["AVERAGE_POOL_2D", "MAX_POOL_2D"], "Pool2D"),
    **dict.fromkeys(["MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_PROD"], "Reducer"),
    **dict.fromkeys(["MAXIMUM", "MINIMUM"], "MaximumMinimum"),
    "L2_NORMALIZATION": "L2Norm",
}
_TABLES = {name.upper(): name for union in OPTION_TABLES for name in union.values()}


def options_table(kind: str) -> str:
    """The table that holds the options of an operator that armlab reads, if it has one."""
    return _TABLES.get(f"{_SHARED_TABLES.get(kind, kind.replace('_', ''))}Options".upper(), "")


@functools.cache
def fields(table: str) -> dict[str, Field]:
    return {name: Field(*each) for name, each in _SCHEMA["tables"][table]["fields"].items()}


def field_count(table: str) -> int:
    """With those that the schema has retired."""
    return int(_SCHEMA["tables"][table]["count"])


def defaults(table: str) -> dict[str, Any]:
    return {name: field.default for name, field in fields(table).items()}
