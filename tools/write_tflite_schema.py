"""Writes armlab/formats/tflite/schema.json from the `tflite` package, TFLite's generated binding.

Importing the binding's 190 modules takes longer than loading a model, so armlab keeps only the
facts: the enumerations, and each field's number, type and default.
"""

import inspect
import json
import re
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import tflite

FILE = Path(__file__).parent.parent / "armlab/formats/tflite/schema.json"


def learn() -> dict[str, Any]:
    classes = {name: each for name, each in vars(tflite).items() if inspect.isclass(each)}
    tables = {name: _table(name, each) for name, each in classes.items() if hasattr(each, "Init")}
    enumerations = {
        name: {member: code for member, code in vars(each).items() if not member.startswith("_")}
        for name, each in classes.items()
        if name not in tables
    }
    return {"enumerations": enumerations, "tables": tables}


def _table(name: str, binding: type) -> dict[str, Any]:
    source = inspect.getsource(import_module(f"tflite.{name}"))
    adders = rf"def {name}Add(\w+)\(.*\n.*Prepend(\w+)Slot\((\d+),.*, (.*)\)"
    fields = {}
    for field, stored, number, default in re.findall(adders, source):
        words = re.sub(r"(?<!^)(?=[A-Z])", "_", field).lower()
        if stored == "UOffsetTRelative":
            fields[words] = [
                int(number),
                _pointed_at(inspect.getsource(vars(binding)[field])),
                None,
            ]
        else:
            fields[words] = [
                int(number),
                stored.lower(),
                np.dtype(stored.lower()).type(float(default)).item(),
            ]
    (count,) = re.findall(r"StartObject\((\d+)\)", source)
    return {"count": int(count), "fields": fields}


def _pointed_at(accessor: str) -> str:
    brackets = "[]" if "(self, j)" in accessor else ""
    if number := re.search(r"Get\(flatbuffers.number_types.(\w+)Flags", accessor):
        return number[1].lower() + brackets
    if ".String(" in accessor or ".Union(" in accessor:
        return ("text" if ".String(" in accessor else "union") + brackets
    (table,) = re.findall(r"obj = (\w+)\(\)", accessor)
    return f"{table}{brackets}"


def as_text(schema: dict[str, Any]) -> str:
    """One line for each enumeration and table."""
    parts = (
        f'"{part}": {{\n'
        + ",\n".join(f'"{name}": {json.dumps(each)}' for name, each in sorted(entries.items()))
        + "\n}"
        for part, entries in schema.items()
    )
    return "{\n" + ",\n".join(parts) + "\n}\n"


if __name__ == "__main__":
    FILE.write_text(as_text(learn()))
