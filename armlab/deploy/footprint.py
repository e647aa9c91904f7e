"""The RAM and the flash of an exported plan, by part."""

import json
import statistics
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Literal, NamedTuple

from armlab.deploy.program import ExportedProgram
from armlab.deploy.sources import Kernel, Unit, bases_of, run_functions, units_for

# For the deepest kernel, the executor and the C library, with room for another compiler's frames.
STACK_BYTES = 24_576
_TABLE_BYTES, _BYTES_AN_ENTRY = 256, 48  # of addresses, which a loader may have to relocate
_POOL_BYTES = 34_000  # native/platform/posix/threads.c has a record for each possible worker


class Part(NamedTuple):
    """An "allowance" is meant never to be exceeded. An "estimate" may err either way."""

    name: str
    bytes: int
    basis: Literal["exact", "allowance", "estimate"] = "exact"


@dataclass(frozen=True, repr=False)
class ExportFootprint:
    """What an export takes, without the C library and your own program. Print it to see the parts.

    `left_out` has a phrase for anything that armlab cannot count. Then `ram` and `flash` are not
    totals.
    """

    target: str
    threads: int
    ram_parts: tuple[Part, ...]
    flash_parts: tuple[Part, ...]
    left_out: tuple[str, ...]

    @property
    def ram(self) -> int:
        """All writable bytes, with the inputs, the outputs, the state and the stack."""
        return sum(part.bytes for part in self.ram_parts)

    @property
    def flash(self) -> int:
        """The bytes of the weights, the tables and the code."""
        return sum(part.bytes for part in self.flash_parts)

    def __repr__(self) -> str:
        lines = [f"Exported for {self.target}, on {self.threads} thread{'s' * (self.threads > 1)}"]
        for title, parts in (("RAM", self.ram_parts), ("Flash", self.flash_parts)):
            heading = f"{title}, of what can be counted" if self.left_out else title
            lines.append(f"{heading:<38}{sum(part.bytes for part in parts):>14,} bytes")
            for name, size, basis in parts:
                lines.append(f"  {name:<36}{size:>14,}{f'  an {basis}' * (basis != 'exact')}")
        return "\n".join([*lines, *(f"This leaves out {phrase}." for phrase in self.left_out)])


def footprint_of(program: ExportedProgram) -> ExportFootprint:
    image, threads = program.image, program.threads
    entries = len(program.kernels) + len(program.custom_steps)
    static = _TABLE_BYTES + _BYTES_AN_ENTRY * entries + _POOL_BYTES * (threads > 1)
    ram = (
        Part("arena, with the inputs and outputs", program.state_offset),
        Part("state", program.plan_offset - program.state_offset),
        Part("scratch", image.scratch_bytes),
        Part("loaded plan", program.memory_bytes - program.plan_offset - image.scratch_bytes),
        Part("stack" if threads == 1 else f"{threads} stacks", threads * STACK_BYTES, "allowance"),
        Part("static data", static, "allowance"),
    )
    states = (each.context.state for each in program.custom_steps.values())
    constants = image.nbytes - image.program_bytes - image.packed_bytes
    constants += sum(state.nbytes for state in states if state is not None)
    units = units_for(program.kernels.values(), threads)
    flash = (
        Part("packed weights", image.packed_bytes),
        Part("other constants", constants),
        Part("steps and tables", image.program_bytes),
        Part("code", round(sum(_code_bytes(*each) for each in units.items()), -3), "estimate"),
    )
    operators = dict.fromkeys(step.operator for step in program.custom_steps)
    return ExportFootprint(
        program.build.target.name,
        threads,
        tuple(part for part in ram if part.bytes),
        tuple(part for part in flash if part.bytes),
        tuple(f"the code, stack and static data of the operator {each}" for each in operators),
    )


def _code_bytes(unit: Unit, kernels: list[Kernel]) -> int:
    """Each kernel of a table is taken to be an equal share of its file."""
    measured = _measured_sizes()
    sizes = measured[unit.isa if unit.isa in measured else bases_of(unit.isa)[0]]
    whole = sizes.get(unit.path, statistics.median_low(sizes.values()))
    return whole * len(kernels) // len(run_functions(unit.path)) if kernels else whole


@cache
def _measured_sizes() -> dict[str, dict[str, int]]:
    """By instruction set and source. tools/measure_code_sizes.py writes the file."""
    return dict(json.loads((files("armlab.deploy") / "code_sizes.json").read_text("utf-8")))
