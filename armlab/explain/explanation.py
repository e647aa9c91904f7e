"""An explanation is plain data, for any view to draw."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

Index = tuple[int, ...]


class NoTraceError(Exception):
    """Says why an element's arithmetic cannot be shown."""


class Element(NamedTuple):
    """A number and its source. Only an operand's element has an address."""

    tensor: str  # an operand's name, a step's such as "t1", or a word such as "border"
    at: Index
    value: Any  # a NumPy scalar
    address: int | None = None
    offset: int | None = None  # from the start of the operand's buffer

    def __str__(self) -> str:
        return f"{self.tensor}[{', '.join(map(str, self.at))}]" if self.at else self.tensor


class Row(NamedTuple):
    """What a stage read, and what it made of that."""

    elements: tuple[Element, ...]
    working: str = ""


@dataclass
class Stage:
    """One primitive's work for one element. A line is what was done, and the numbers."""

    title: str = ""
    rows: list[Row] = field(default_factory=list)
    lines: list[tuple[str, str]] = field(default_factory=list)
    result: Element | None = None


@dataclass
class Explanation:
    value: Any = None
    stages: list[Stage] = field(default_factory=list)  # each after those that it reads
    reads: list[Element] = field(default_factory=list)  # of the operands
    outside: list[Element] = field(default_factory=list)  # places beyond an operand's edge
    any_order: bool = False  # it has a float sum, which a kernel may take in another order
    reads_all: bool = True  # false if elements that `reads` leaves out decide the value too
