"""From an instruction's address to its line of C, and to the lines into which that was inlined."""

import io
import re
import threading
from bisect import bisect_right
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from importlib import import_module
from typing import Any, NamedTuple

from armlab.deploy.sources import installed_sources

_PREFIX = "model_"  # which an export gives to every name
_LINE_DIRECTIVE = re.compile(r'^#line (\d+) "(.*)"\n', re.MULTILINE)
_GLUE = "\n// The node "  # in operator.c.jinja, it follows the user's own C


class Frame(NamedTuple):
    """`file` is empty where there is no source, as in the C library."""

    function: str
    file: str
    line: int


class Source(NamedTuple):
    text: str
    first_line: int


class _Scope(NamedTuple):
    """A function, or a place where one was inlined."""

    function: str
    ranges: list[tuple[int, int]]
    call: tuple[int, int]  # the file's number and the line, in the enclosing scope
    inner: list["_Scope"]


class _File(NamedTuple):
    """As the compiler saw it. `lines` has the original of each line, if there are differences."""

    name: str
    source: Source
    lines: dict[int, int] | None = None


@lru_cache(4)
def source_lines_of(elf: bytes, files: tuple[tuple[str, str], ...]) -> "SourceLines":
    return SourceLines(elf, dict(files))


class SourceLines:
    """It reads a unit's debugging information when one of its addresses is first asked about."""

    def __init__(self, elf: bytes, files: dict[str, str]) -> None:
        self._elf = import_module("elftools.elf.elffile").ELFFile(io.BytesIO(elf))
        self._files, self._lock = files, threading.Lock()
        self._frames: dict[int, tuple[Frame, ...]] = {}

    def frames(self, address: int) -> tuple[Frame, ...]:
        """The innermost first."""
        with self._lock:
            if address not in self._frames:
                unit = self._unit_at(address)
                found = unit.frames(address) if unit else ()
                self._frames[address] = found or (Frame(self._symbol_at(address), "", 0),)
            return self._frames[address]

    def source(self, address: int, file: str) -> Source:
        """Two custom operators may both call their file "cell", so it takes an address in one."""
        with self._lock:
            unit = self._unit_at(address)
            return unit.sources.get(file, Source("", 1)) if unit else Source("", 1)

    def describe(self, address: int) -> str:
        """The end of a message."""
        frames = self.frames(address)
        frame = next((each for each in frames if each.file), None)
        if frame is None:
            return f"in {frames[0].function}"
        text, first = self.source(address, frame.file)
        line = "".join(text.split("\n")[frame.line - first :][:1]).strip()
        return f"at {frame.file}:{frame.line}: {line}"

    def _unit_at(self, address: int) -> "_Unit | None":
        return next((unit for unit in self._units if _holds(unit.ranges, address)), None)

    @cached_property
    def _units(self) -> list["_Unit"]:
        units = self._elf.get_dwarf_info(relocate_dwarf_sections=False).iter_CUs()
        return [
            _Unit(each, self._files) for each in units if _name(each.get_top_DIE()) in self._files
        ]

    def _symbol_at(self, address: int) -> str:
        return next((name for name, span in self._symbols if address in span), "?")

    @cached_property
    def _symbols(self) -> list[tuple[str, range]]:
        return [
            (
                each.name.rpartition(".")[2],
                range(start := each["st_value"], start + each["st_size"]),
            )
            for each in self._elf.get_section_by_name(".symtab").iter_symbols()
        ]


class _Unit:
    """One compiled C file."""

    def __init__(self, unit: Any, files: dict[str, str]) -> None:
        self._unit, self._texts = unit, files
        self.ranges = self._ranges_of(unit.get_top_DIE())
        self.sources: dict[str, Source] = {}
        self._files: dict[int, _File | None] = {}

    def frames(self, address: int) -> tuple[Frame, ...]:
        addresses, places = self._rows
        place, scopes, chain = places[bisect_right(addresses, address) - 1], self._scopes, []
        while scope := next((each for each in scopes if _holds(each.ranges, address)), None):
            chain.append(scope)
            scopes = scope.inner
        frames = []
        for scope in reversed(chain):
            frames.append(self._frame(scope.function, *place))
            place = scope.call
        with_source = tuple(each for each in frames if each.file)
        return with_source or tuple(frames[-1:])

    def _frame(self, function: str, number: int, line: int) -> Frame:
        function = re.sub(r"^al_invoke_\d+$", "invoke", function.removeprefix(_PREFIX))
        if number not in self._files:
            self._files[number] = self._file(number)
        file = self._files[number]
        if file is None or not (line := line if file.lines is None else file.lines.get(line, 0)):
            return Frame(function, "", 0)
        self.sources[file.name] = file.source
        return Frame(function, file.name, line)

    def _file(self, number: int) -> _File | None:
        header = self._program.header
        entry = header["file_entry"][number - 1]
        folder = header["include_directory"][entry.dir_index - 1] if entry.dir_index else b"."
        path = f"{folder.decode()}/{entry.name.decode()}".removeprefix("./")
        if path in self._texts:
            return _original_of(path, self._texts[path])
        own = self._texts[_name(self._unit.get_top_DIE())]
        found = _LINE_DIRECTIVE.search(own)
        if not found or found[2] != path:
            return None
        text, first = own[found.end() :].partition(_GLUE)[0].rstrip(), int(found[1])
        lines = range(first, first + text.count("\n") + 1)
        return _File(path, Source(text, first), {line: line for line in lines})

    @cached_property
    def _program(self) -> Any:
        return self._unit.dwarfinfo.line_program_for_CU(self._unit)

    @cached_property
    def _rows(self) -> tuple[list[int], list[tuple[int, int]]]:
        """Line 0 marks code that several lines share, which is left with the line before it."""
        states = (entry.state for entry in self._program.get_entries() if entry.state)
        rows = {s.address: (s.file, s.line) for s in states if s.line and not s.end_sequence}
        return sorted(rows), [rows[address] for address in sorted(rows)]

    @cached_property
    def _scopes(self) -> list[_Scope]:
        return list(self._scopes_in(self._unit.get_top_DIE()))

    def _scopes_in(self, parent: Any) -> Iterator[_Scope]:
        for entry in parent.iter_children():
            if ranges := self._ranges_of(entry):
                values = {name: each.value for name, each in entry.attributes.items()}
                is_copy = "DW_AT_abstract_origin" in values
                named = entry.get_DIE_from_attribute("DW_AT_abstract_origin") if is_copy else entry
                call = values.get("DW_AT_call_file", 0), values.get("DW_AT_call_line", 0)
                yield _Scope(_name(named), ranges, call, list(self._scopes_in(entry)))

    def _ranges_of(self, entry: Any) -> list[tuple[int, int]]:
        attributes = entry.attributes
        if "DW_AT_high_pc" in attributes:
            low = attributes["DW_AT_low_pc"].value
            return [(low, low + attributes["DW_AT_high_pc"].value)]
        if "DW_AT_ranges" not in attributes:
            return []
        base, ranges = self._unit.get_top_DIE().attributes["DW_AT_low_pc"].value, []
        lists = self._unit.dwarfinfo.range_lists()
        for each in lists.get_range_list_at_offset(attributes["DW_AT_ranges"].value, self._unit):
            if hasattr(each, "base_address"):
                base = each.base_address
            else:
                ranges.append((base + each.begin_offset, base + each.end_offset))
        return ranges


def _holds(ranges: list[tuple[int, int]], address: int) -> bool:
    return any(low <= address < high for low, high in ranges)


def _name(entry: Any) -> str:
    name = entry.attributes.get("DW_AT_name")
    return str(name.value.decode()) if name else ""


def _original_of(path: str, text: str) -> _File | None:
    """An export's copy has a prefix in its names, and may have more lines at its top."""
    sources, path = installed_sources(), path.removeprefix(f"{_PREFIX}runtime/")
    candidates = (path, f"include/{path}", re.sub(r"_[a-z0-9]+\.c$", ".c", path))
    if (name := next((each for each in candidates if each in sources), None)) is None:
        return None
    copy = text.replace(f"{_PREFIX}runtime/", "").replace(f"{_PREFIX}al_", "al_")
    if copy == sources[name]:
        return _File(name, Source(copy, 1))
    blocks = SequenceMatcher(None, copy.split("\n"), sources[name].split("\n"), False)
    lines = {a + k + 1: b + k + 1 for a, b, n in blocks.get_matching_blocks() for k in range(n)}
    return _File(name, Source(sources[name], 1), lines)
