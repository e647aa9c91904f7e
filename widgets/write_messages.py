"""Writes widgets/src/<view>/messages.ts from what armlab/ui/<view>/view.py declares."""

import dataclasses
import inspect
import json
from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

from armlab.ui.shared.messages import Event, State
from armlab.ui.shared.view import View

_SOURCES = Path(__file__).parent / "src"
_SIMPLE = {
    str: "string",
    int: "number",
    float: "number",
    bool: "boolean",
    NoneType: "null",
    None: "null",
    bytes: "DataView",
    Any: "unknown",
    object: "unknown",
}


class _Types:
    """Translates annotations, and keeps an interface for each record that they name.

    `homes` has the folder that declares each record. Those of other folders are imported.
    """

    def __init__(self, folder: str, homes: dict[type, str]) -> None:
        self._folder, self._homes = folder, homes
        self.imports: dict[str, list[str]] = {}
        self.records: dict[str, type] = {}
        self.interfaces: dict[str, str] = {}

    def of(self, hint: Any) -> str:
        origin, parts = get_origin(hint), get_args(hint)
        if origin is Literal:
            return " | ".join(map(json.dumps, parts))
        if origin in (Union, UnionType):
            return " | ".join(dict.fromkeys(map(self.of, parts)))
        if origin in (list, Sequence) or (origin is tuple and parts[-1] is ...):
            element = self.of(parts[0])
            return f"({element})[]" if "|" in element else f"{element}[]"
        if origin is tuple:
            return f"[{', '.join(map(self.of, parts))}]"
        if origin in (dict, Mapping):
            return f"Record<{self.of(parts[0])}, {self.of(parts[1])}>"
        if is_typeddict(hint) or dataclasses.is_dataclass(hint) or hasattr(hint, "_fields"):
            return self._record(hint)
        if hint not in _SIMPLE:
            raise TypeError(f"{hint} cannot be sent to the browser")
        return _SIMPLE[hint]

    def request(self, handler: Any) -> str:
        hints, fields, spread = get_type_hints(handler), [], ""
        for name, parameter in inspect.signature(handler).parameters.items():
            if parameter.kind is parameter.VAR_KEYWORD:
                if not get_args(hints[name]):
                    raise TypeError(f"{handler.__qualname__} needs **{name}: Unpack[a TypedDict]")
                spread = self.of(get_args(hints[name])[0])
            elif name not in ("self", "buffers"):
                optional = "" if parameter.default is parameter.empty else "?"
                fields.append(f"{name}{optional}: {self.of(hints[name])}")
        named = f"{{ {'; '.join(fields)} }}" if fields else ""
        values = " & ".join(filter(None, (named, spread))) or "Record<string, never>"
        return f"{{ values: {values}; answer: {self.of(hints['return'])} }}"

    def _record(self, record: Any) -> str:
        name: str = record.__name__.lstrip("_")
        if name not in self.records:
            self.records[name] = record
            if (home := self._homes.setdefault(record, self._folder)) != self._folder:
                self.imports.setdefault(home, []).append(name)
                return name
            optional = getattr(record, "__optional_keys__", ())
            fields = {
                key + "?" * (key in optional): self.of(hint)
                for key, hint in get_type_hints(record).items()
            }
            self.interfaces[name] = f"export interface {name} {_block(fields, '')}\n"
        elif self.records[name] is not record:
            raise TypeError(f"{record} and {self.records[name]} need different names")
        return name


def _block(fields: dict[str, str], indent: str) -> str:
    lines = "".join(f"{indent}  {name}: {value};\n" for name, value in fields.items())
    return f"{{\n{lines}{indent}}}"


def typescript(folder: str, view: type[View], homes: dict[type, str]) -> str:
    types = _Types(folder, homes)
    parts: dict[str, dict[str, str]] = {"state": {}, "requests": {}, "events": {}}
    for name, member in inspect.getmembers_static(view):
        if isinstance(member, State | Event):
            (hint,) = get_args(vars(member)["__orig_class__"])
            parts["state" if isinstance(member, State) else "events"][name] = types.of(hint)
        elif name.startswith("_on_"):
            parts["requests"][name.removeprefix("_on_")] = types.request(member)
    messages = _block({part: _block(fields, "  ") for part, fields in parts.items()}, "")
    imports = "".join(
        f'import type {{ {", ".join(sorted(names))} }} from "../{home}/messages";\n'
        for home, names in sorted(types.imports.items())
    )
    return "\n".join(
        [
            f"// `make widgets` writes this from armlab/ui/{folder}/view.py.\n"
            f'import type {{ Model }} from "../shared/connection";\n{imports}',
            *(types.interfaces[name] for name in sorted(types.interfaces)),
            f"export interface Messages {messages}\n",
            f"export type {folder.title()}Model = Model<Messages>;\n",
        ]
    )


def wanted_files() -> dict[Path, str]:
    """A folder's view is the first class of its view.py that declares any state."""
    files, homes = {}, dict[type, str]()
    folders = sorted(path.name for path in _SOURCES.iterdir() if path.is_dir())
    for folder in dict.fromkeys(["shared", "pipeline", "trace", *folders]):  # others build on these
        module = import_module(f"armlab.ui.{folder}.view")
        for view in vars(module).values():
            is_own = isinstance(view, type) and view.__module__ == module.__name__
            if is_own and any(isinstance(member, State) for member in vars(view).values()):
                files[_SOURCES / folder / "messages.ts"] = typescript(folder, view, homes)
                break
    return files


if __name__ == "__main__":
    for path, text in wanted_files().items():
        path.write_text(text, encoding="utf-8")
