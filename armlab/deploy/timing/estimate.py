"""Each step's time as a range, from its cycles in the pipes, its bytes and its threads.

At the low end, memory is fetched while the pipes work, and only what no cache could hold comes from
the RAM. At the high end, the pipes stall and wait for every byte, and a thread may be left with one
piece more than the others.
"""

from collections.abc import Sequence
from typing import NamedTuple

from armlab._native import CData, lib
from armlab.compiler.steps import Step
from armlab.deploy.program import ExportedProgram
from armlab.deploy.timing.schedule import Work
from armlab.runtime.image.plan_image import section_of
from armlab.runtime.loads import Load, loads_of
from armlab.runtime.profiling.instructions import InstructionProfile, TimeEstimate
from armlab.targets.pipes import MEMORIES, PIPELINES

_LEAST_SHARE = 0.85  # of the modelled cycles: llvm-mca has found as few
_JOIN_CYCLES = 2000  # for threads that spin, to start a step and to end it


class _Traffic(NamedTuple):
    """In bytes."""

    through_cache: float = 0  # that do not stay in the first level
    least_from_ram: float = 0
    most_from_ram: float = 0


def instruction_profile(program: ExportedProgram, works: Sequence[Work]) -> InstructionProfile:
    """`works` has each step's and then the executor's. A bare count is `Work(count, count)`."""
    counts, cycles = zip(*works, strict=True)
    build, estimates = program.build, _estimates(program, cycles)
    steps = build.executable.compiled.steps
    return InstructionProfile(steps, counts, cycles, estimates, build.target, build.footprint)


def _estimates(program: ExportedProgram, cycles: Sequence[float]) -> list[TimeEstimate]:
    target, compiled = program.build.target, program.build.executable.compiled
    pipeline, memory = PIPELINES[target.core], MEMORIES.get(target.core)
    hertz = target.clock or round(pipeline.hertz)
    records = section_of(program.image._header, "steps", "al_image_step")
    steps = [
        (*_sharing(program, step, record), _traffic(program, step, load))
        for step, record, load in zip(compiled.steps, records, loads_of(compiled), strict=True)
    ]
    estimates = []
    for each, (threads, pieces, traffic) in zip(cycles, [*steps, (1, 1, _Traffic())], strict=True):
        low, slowest_share = each * _LEAST_SHARE / threads / hertz, -(-pieces // threads) / pieces
        high = each * pipeline.stalls * slowest_share / hertz
        if memory and each:
            cache_cycles = traffic.through_cache / memory.cache_bytes_a_cycle * slowest_share
            low = max(low, traffic.least_from_ram / memory.ram_bytes_a_second)
            high += (cache_cycles + _JOIN_CYCLES * (threads > 1)) / hertz
            high += traffic.most_from_ram / memory.ram_bytes_a_second
        estimates.append(TimeEstimate(low, high, hertz))
    return estimates


def _sharing(program: ExportedProgram, step: Step, record: CData) -> tuple[int, int]:
    """The threads that run at once, and the pieces that they share."""
    threads, pieces = record.threads, record.bands * record.shares
    if step.stream is not None:
        stream = section_of(program.image._header, "streams", "al_image_stream")[step.stream]
        threads, pieces = stream.lanes, stream.band_count
    elif record.kind != lib.AL_STEP_KERNEL:
        threads = pieces = 1
    return min(threads, pieces, program.build.target.cores), pieces


def _traffic(program: ExportedProgram, step: Step, load: Load) -> _Traffic:
    memory = MEMORIES.get(program.build.target.core)
    whole = program.memory_bytes + program.image.nbytes
    if memory is None or whole <= memory.first_cache_bytes:
        return _Traffic()
    through_cache = load.moved + load.through_rings * (load.ring_bytes > memory.first_cache_bytes)
    if whole <= memory.last_cache_bytes:
        return _Traffic(through_cache)
    tensors = program.build.executable.compiled.tensors
    constants = sum(tensors[n].info.nbytes for n in step.inputs if tensors[n].kind == "constant")
    # Each run reads all the weights, so a cache can keep only its own size of them.
    evicted = min(constants, load.moved) * max(
        0, 1 - memory.last_cache_bytes / program.image.nbytes
    )
    least = max(evicted, load.moved - memory.last_cache_bytes)
    # A line is read before it is written, unless the core notices that all of it will be.
    written = 0 if tensors[step.outputs[0]].ring else min(step.bytes_written, load.moved)
    return _Traffic(through_cache, least, load.moved + written)
