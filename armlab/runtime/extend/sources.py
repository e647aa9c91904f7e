"""C and OpenCL C that stand in a cell, numbered as the cell's lines are."""

import ast
import linecache
import re
from pathlib import Path
from types import FrameType
from typing import NamedTuple


class Source(NamedTuple):
    text: str
    label: str  # what a compiler calls the file
    first_line: int

    @property
    def numbered(self) -> str:
        return f'#line {self.first_line} "{self.label}"\n{self.text}\n'

    def explain(self, log: str) -> str:
        """A compiler's messages, each error with its line below it."""
        lines, said = self.text.split("\n"), []
        for message in log.strip().splitlines():
            said.append(message)
            place = re.search(rf"{re.escape(self.label)}:(\d+):", message)
            index = int(place[1]) - self.first_line if place and "error" in message else -1
            if place and 0 <= index < len(lines):
                said.append(f"{place[1]:>5} | {lines[index]}")
        return "\n".join(said)


def find_source(text: str, frame: FrameType) -> Source:
    """Text that is no literal of the frame's cell or file is numbered from its own start."""
    filename = frame.f_code.co_filename
    try:
        tree = ast.parse("".join(linecache.getlines(filename, frame.f_globals)))
    except SyntaxError:
        tree = ast.parse("")
    ends = [
        node.end_lineno
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant) and node.value == text and node.end_lineno
    ]
    if not ends:
        return Source(text, "source", 1)
    end = min(ends, key=lambda line: abs(line - frame.f_lineno))
    label = re.sub(r"[^\w.-]", "_", Path(filename).name) if Path(filename).exists() else "cell"
    return Source(text, label, max(1, end - text.count("\n")))
