"""The cycles that a core's pipes need for straight runs of instructions, if no load misses."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from armlab.deploy.timing.decoding import Encoding, Instruction, decode, split_instructions
from armlab.targets.pipes import PIPELINES, WHOLE_CORE, Cost, costs_of

_ISSUE = "issue"  # counted as one more pipe
# A core that runs out of order overlaps a block shorter than this with its neighbours.
_OVERLAPPED_INSTRUCTIONS = 48
_TURNS_TO_SETTLE, _TURNS_COUNTED = 2, 2  # of a loop


class Work(NamedTuple):
    instructions: int
    cycles: float


class _Block(NamedTuple):
    instructions: int
    cycles: float | None  # None if it overlaps its neighbours
    busy: dict[str, float]  # each pipe's cycles


def work_of(blocks: Iterable[tuple[bytes, int]], encoding: Encoding, core: str) -> Work:
    """`blocks` has each straight run of machine code, and how often it was executed."""
    instructions, cycles, busy = 0, 0.0, defaultdict[str, float](float)
    for code, times in blocks:
        block = _schedule(code, encoding, core)
        instructions += times * block.instructions
        if block.cycles is not None:
            cycles += times * block.cycles
        else:
            for pipe, each in block.busy.items():
                busy[pipe] += times * each
    return Work(instructions, cycles + max(busy.values(), default=0))


@lru_cache(1 << 14)
def _schedule(code: bytes, encoding: Encoding, core: str) -> _Block:
    words, pipeline, costs = split_instructions(code, encoding), PIPELINES[core], costs_of(core)
    block = [decode(word, encoding) for word in words]
    if is_loop := block[-1].jumps_by == len(words[-1]) - len(code):
        block[-1] = block[-1]._replace(kind="jump")
    costed = [(each, costs.get(each.kind, costs["integer"])) for each in block]
    busy = defaultdict[str, float](float)
    for instruction, cost in costed:
        for pipe, cycles in _occupancy(instruction, cost, core).items():
            busy[pipe] += cycles
    if is_loop:
        ends = _ends(costed, core, _TURNS_TO_SETTLE + _TURNS_COUNTED)
        cycles = (ends[-1] - ends[_TURNS_TO_SETTLE - 1]) / _TURNS_COUNTED
    elif pipeline.is_in_order:
        (cycles,) = _ends(costed, core, 1)
    elif len(block) < _OVERLAPPED_INSTRUCTIONS:
        return _Block(len(block), None, busy)
    else:
        cycles = 0
    return _Block(len(block), max(cycles, *busy.values()), busy)


def _occupancy(instruction: Instruction, cost: Cost, core: str) -> dict[str, float]:
    pipeline, turns = PIPELINES[core], max(1, cost.turns * instruction.nbytes / 16)
    cycles = {pipe: turns / pipeline.pipes.get(pipe, 1) for pipe in cost.pipes}
    # Out of order, an instruction is cut into one operation for each vector and one for an address.
    parts = 1 if pipeline.is_in_order else -(-instruction.nbytes // 16) + len(instruction.advances)
    return cycles | {_ISSUE: cycles.get(WHOLE_CORE, parts / pipeline.width)}


def _ends(block: Sequence[tuple[Instruction, Cost]], core: str, turns: int) -> list[float]:
    """In order, when each turn has issued. Otherwise, when its chains of dependence have ended."""
    is_in_order, ends, end = PIPELINES[core].is_in_order, [], 0.0
    ready, summed, free = (defaultdict[object, float](float) for _ in range(3))
    for _ in range(turns):
        for instruction, cost in block:
            occupancy = _occupancy(instruction, cost, core) if is_in_order else {}
            waits = [ready[each] for each in instruction.reads] + [free[each] for each in occupancy]
            if instruction.accumulates:
                waits += [summed[each] for each in instruction.writes]
            start = max(waits, default=0)
            free.update({pipe: start + cycles for pipe, cycles in occupancy.items()})
            for register in instruction.writes:
                ready[register] = start + cost.latency
                summed[register] = start + cost.accumulation_latency
            for register in instruction.advances:
                ready[register] = (start if is_in_order else ready[register]) + 1
            end = free[_ISSUE] if is_in_order else max(end, start + cost.latency)
        ends.append(end)
    return ends
