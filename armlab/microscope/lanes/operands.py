"""Reads the operands in an instruction's text as lanes of registers."""

import re
from dataclasses import dataclass, replace
from typing import Literal

GENERAL_START = 512  # as in RegisterLog
Number = Literal["", "u", "i", "f"]  # as NumPy's kinds. Empty if the instruction does not care

_SIZES = {"b": 1, "h": 2, "s": 4, "d": 8, "q": 16}
_ARRANGED = re.compile(r"v(\d+)\.(\d*)([bhsdq])(?:\[(\d+)\])?")
_WHOLE = re.compile(r"([bhsdq])(\d+)(\[(\d*)\])?")
_GENERAL = re.compile(r"([wxr])(\d+)!?")
_NAMED_32 = {"sb": 9, "sl": 10, "fp": 11, "ip": 12, "sp": 13, "lr": 14, "pc": 15}
_PARTS = re.compile(r"\{[^}]*\}(?:\[\d+\])?|\[[^\]]*\]!?|[^,\s][^,]*")


@dataclass(frozen=True)
class Lanes:
    """`count` lanes of `size` bytes, from the byte `start` of all the registers on."""

    register: str
    start: int
    size: int
    count: int
    number: Number = ""
    index: int | None = None  # of the one lane, or group of four, that the instruction names

    @property
    def nbytes(self) -> int:
        return self.size * self.count

    @property
    def is_vector(self) -> bool:
        return self.start < GENERAL_START

    def sized(self, size: int) -> "Lanes":
        size = min(size, self.nbytes)
        return replace(self, size=size, count=self.nbytes // size)


Operand = Lanes | str  # an immediate, an address or a shift stays text


def operands_of(text: str, is_32_bit: bool) -> list[Operand]:
    """A list in braces becomes its members."""
    operands = []
    for part in _PARTS.findall(text):
        if part.startswith("{"):
            members, _, index = part[1:].partition("}")
            operands += [_operand(each + index, is_32_bit) for each in members.split(", ")]
        else:
            operands.append(_operand(part.strip(), is_32_bit))
    return operands


def _operand(text: str, is_32_bit: bool) -> Operand:
    if found := _ARRANGED.fullmatch(text):
        size, index = _SIZES[found[3]], int(found[4]) if found[4] else None
        count = int(found[2]) if index is None and found[2] else 16 // size
        return Lanes(f"v{found[1]}", 16 * int(found[1]), size, count, "", index)
    if found := _WHOLE.fullmatch(text):
        size, index = _SIZES[found[1]], int(found[4]) if found[4] else None
        start = int(found[2]) * (size if is_32_bit else 16)
        return Lanes(found[1] + found[2], start, size, 1, "", index)
    if found := _GENERAL.fullmatch(text):
        size = 8 if found[1] == "x" else 4
        return Lanes(text.rstrip("!"), GENERAL_START + 16 * int(found[2]), size, 1)
    if (name := text.rstrip("!")) in (_NAMED_32 if is_32_bit else ("sp",)):
        slot, size = (_NAMED_32[name], 4) if is_32_bit else (31, 8)
        return Lanes(name, GENERAL_START + 16 * slot, size, 1)
    return text.lstrip("#")
