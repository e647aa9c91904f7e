"""Sorts the instructions that a run executed by their pipes, and estimates each step's time."""

from collections.abc import Mapping, Sequence

import numpy as np

from armlab._native import lib
from armlab.deploy.emulator.machine import Machine
from armlab.deploy.program import ExportedProgram
from armlab.runtime.image.plan_image import section_of
from armlab.runtime.profiling.instructions import TimeEstimate
from armlab.targets.pipes import PIPES, Mix

Blocks = Mapping[tuple[int, int], int]  # how often each ran, by its address and its bytes

# By architecture: the (mask, bits) of the encodings of loads and stores, then of vector arithmetic.
_ENCODINGS = {
    "ARM64": ([(0x0A00_0000, 0x0800_0000)], [(0x0E00_0000, 0x0E00_0000)]),
    "ARM": (
        [
            (0x0E00_0000, 0x0400_0000),  # ldr with an immediate, and vld1
            (0x0E00_0010, 0x0600_0000),  # ldr with a register
            (0x0E00_00B0, 0x0000_00B0),  # ldrh, ldrsh and strd
            (0x0E00_00F0, 0x0000_00D0),  # ldrsb and ldrd
            (0x0E00_0000, 0x0800_0000),  # ldm and push
            (0x0E00_0000, 0x0C00_0000),  # vldr and vldm
        ],
        [(0xFE00_0000, 0xF200_0000), (0x0F00_0E00, 0x0E00_0A00)],  # NEON, and VFP
    ),
}


def mix_of(machine: Machine, blocks: Blocks) -> Mix:
    """Every instruction has four bytes, since the 32-bit core is given no Thumb."""
    code = [machine.read(*block) for block in blocks]
    words = np.frombuffer(b"".join(code), "<u4")
    times = np.repeat(np.array([*blocks.values()], np.int64), [len(each) // 4 for each in code])
    is_memory, is_vector = (
        np.logical_or.reduce([words & mask == bits for mask, bits in encodings])
        for encodings in _ENCODINGS[machine.core.architecture]
    )
    vector, memory = int(times[is_vector].sum()), int(times[is_memory & ~is_vector].sum())
    return Mix(vector, memory, int(times.sum()) - vector - memory)


def estimates_of(program: ExportedProgram, mixes: Sequence[Mix]) -> list[TimeEstimate]:
    """`mixes` has each step's and then the executor's, and so has the result."""
    target, compiled = program.build.target, program.build.executable.compiled
    pipes = PIPES[target.core]
    pipes = pipes._replace(hertz=target.clock or pipes.hertz)
    is_cached = program.memory_bytes + program.image.nbytes <= target.costs.cache_bytes
    records, loads = section_of(program.image._header, "steps", "al_image_step"), []
    for step, record in zip(compiled.steps, records, strict=True):
        threads = record.threads if record.kind == lib.AL_STEP_KERNEL else 1
        if step.stream is not None:
            threads = compiled.program.streams[step.stream].lanes
        moved = 0 if is_cached else step.bytes_read + step.bytes_written
        loads.append((min(threads, target.cores), moved))
    return [
        TimeEstimate(*pipes.seconds(mix, *load), round(pipes.hertz))
        for mix, load in zip(mixes, [*loads, (1, 0)], strict=True)
    ]
