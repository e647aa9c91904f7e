"""The RAM and the flash of an exported plan, by part."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from armlab.compiler.driver import Compiled
from armlab.deploy.code_sizes import code_bytes, stack_bytes
from armlab.deploy.program import ExportedProgram

_MOST_BLOCKS_NAMED = 3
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
    totals. `peak` names the steps at which the arena is fullest, and what it then holds.
    """

    target: str
    threads: int
    ram_parts: tuple[Part, ...]
    flash_parts: tuple[Part, ...]
    left_out: tuple[str, ...]
    peak: str
    target_ram: int | None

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
        if self.target_ram is not None and self.ram > self.target_ram:
            lines.append(f"It does not fit in {self.target_ram:,} bytes of RAM. {self.peak}")
        return "\n".join([*lines, *(f"This leaves out {phrase}." for phrase in self.left_out)])


def footprint_of(program: ExportedProgram) -> ExportFootprint:
    image, threads = program.image, program.threads
    entries = len(program.kernels) + len(program.custom_steps)
    target, kernels = program.build.target, program.kernels.values()
    static = _TABLE_BYTES + _BYTES_AN_ENTRY * entries + _POOL_BYTES * (threads > 1)
    static *= not target.is_microcontroller  # there the tables stay in flash
    stack = stack_bytes(target, kernels, bool(program.custom_steps))
    frame = program.build.executable.compiled.program.fed_by_rows
    state_end = program.offsets[frame] if frame else program.plan_offset
    ram = (
        Part("arena, with the inputs and outputs", program.state_offset),
        Part("state", state_end - program.state_offset),
        Part("scratch", image.scratch_bytes),
        Part("loaded plan", program.memory_bytes - state_end - image.scratch_bytes),
        Part("stack" if threads == 1 else f"{threads} stacks", threads * stack, "allowance"),
        Part("static data", static, "allowance"),
    )
    states = (each.context.state for each in program.custom_steps.values())
    constants = image.nbytes - image.program_bytes - image.packed_bytes
    constants += sum(state.nbytes for state in states if state is not None)
    flash = (
        Part("packed weights", image.packed_bytes),
        Part("other constants", constants),
        Part("steps and tables", image.program_bytes),
        Part("code", round(code_bytes(target, kernels), -2), "estimate"),
    )
    operators = dict.fromkeys(step.operator for step in program.custom_steps)
    return ExportFootprint(
        program.build.target.name,
        threads,
        tuple(part for part in ram if part.bytes),
        tuple(part for part in flash if part.bytes),
        tuple(f"the code, stack and static data of the operator {each}" for each in operators),
        _describe_peak(program),
        target.ram,
    )


def _describe_peak(program: ExportedProgram) -> str:
    compiled, blocks = program.build.executable.compiled, program.arena.blocks
    if not blocks or not compiled.steps:
        return ""
    live = np.zeros(len(compiled.steps), np.int64)
    for block in blocks:
        live[block.start : block.end] += block.size
    step = compiled.steps[int(live.argmax())]
    held = sorted((b for b in blocks if b.start <= step.index < b.end), key=lambda b: -b.size)
    parts = [f"{_label(b.name, compiled)} ({b.size:,} bytes)" for b in held[:_MOST_BLOCKS_NAMED]]
    if rest := held[_MOST_BLOCKS_NAMED:]:
        parts.append(f"{len(rest)} more ({sum(block.size for block in rest):,} bytes)")
    where = f"step {step.index} ({_head(step.node)})"
    if step.stream is not None:
        steps = compiled.program.streams[step.stream].steps
        where = f"the stream of steps {steps.start} to {steps.stop - 1}"
    sentence = f"The arena is fullest in {where}, which holds {', '.join(parts)}."
    is_frame = compiled.program.inputs[:1] == [held[0].name]
    can_feed = is_frame and program.build.target.is_microcontroller and step.stream is not None
    return sentence + " With feed='rows', that input would never be whole." * can_feed


def _head(name: str) -> str:
    """A converter joins the names of all that it fused with semicolons."""
    return name.split(";")[0] or name


def _label(name: str, compiled: Compiled) -> str:
    tensor, name = compiled.tensors[name], _head(name)
    if tensor.ring:
        return f"{tensor.ring.rows} of the {tensor.ring.height} rows of {name!r}"
    return repr(name) if tensor.kind == "arena" else f"the {tensor.kind} {name!r}"
