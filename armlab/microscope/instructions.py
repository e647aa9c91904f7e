"""The instructions that ran, in order. Each address is disassembled once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import overload

import numpy as np
from numpy.typing import NDArray

from armlab.deploy.emulator.machine import Machine
from armlab.microscope.lanes.meaning import Kind, Meaning, meaning_of
from armlab.microscope.source_lines import Frame, Source, SourceLines

_BYTES = 4  # a Cortex-A core is given no Thumb


@dataclass(frozen=True, eq=False, repr=False)
class Instruction:
    """`file` and `line` are those of the C that it came from, or "" and 0 if there is none."""

    address: int
    text: str
    _meaning: Meaning = field(repr=False)
    _lines: SourceLines = field(repr=False)

    @property
    def mnemonic(self) -> str:
        return self.text.partition(" ")[0]

    @property
    def account(self) -> str:
        """What it does, in a sentence."""
        return self._meaning.account

    @property
    def kind(self) -> Kind:
        """One of "load", "store", "multiply", "arithmetic", "shuffle" and "scalar"."""
        return self._meaning.kind

    @property
    def frames(self) -> tuple[Frame, ...]:
        """Its function, file and line, and then those of each call that it was inlined into."""
        return self._lines.frames(self.address)

    @property
    def file(self) -> str:
        return self.frames[0].file

    @property
    def line(self) -> int:
        return self.frames[0].line

    def _source(self, file: str) -> Source:
        return self._lines.source(self.address, file)

    def __repr__(self) -> str:
        return f"<Instruction {self.text}>"


class Instructions(Sequence[Instruction]):
    """`distinct` has each instruction once, by address, and `order` says which of them ran when."""

    def __init__(self, addresses: NDArray[np.uint32], machine: Machine, lines: SourceLines) -> None:
        capstone = import_module("capstone")
        self.is_32_bit = machine.core.pointer_bytes == 4
        architecture = capstone.CS_ARCH_ARM if self.is_32_bit else capstone.CS_ARCH_ARM64
        decoder = capstone.Cs(architecture, capstone.CS_MODE_ARM)
        low = int(addresses.min())
        has_run = np.bincount((addresses - low) // _BYTES) > 0
        self.order = (np.cumsum(has_run, dtype=np.int32) - 1)[(addresses - low) // _BYTES]
        self.distinct = []
        for address in (np.flatnonzero(has_run) * _BYTES + low).tolist():
            code = machine.read(address, _BYTES)
            decoded = next(decoder.disasm_lite(code, address), None)
            text = " ".join(decoded[2:]).strip() if decoded else f".inst 0x{code[::-1].hex()}"
            meaning = meaning_of(text, self.is_32_bit)
            self.distinct.append(Instruction(address, text, meaning, lines))

    def __len__(self) -> int:
        return len(self.order)

    @overload
    def __getitem__(self, index: int) -> Instruction: ...

    @overload
    def __getitem__(self, index: slice) -> list[Instruction]: ...

    def __getitem__(self, index: int | slice) -> Instruction | list[Instruction]:
        if isinstance(index, slice):
            return [self.distinct[each] for each in self.order[index].tolist()]
        return self.distinct[int(self.order[index])]

    def __iter__(self) -> Iterator[Instruction]:
        return iter(self[:])

    def __repr__(self) -> str:
        return f"<{len(self):,} instructions, at {len(self.distinct):,} addresses>"
