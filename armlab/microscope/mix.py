"""Counts a recording's instructions by kind, and finds the lanes whose results were never used."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from armlab.microscope.instructions import Instructions
from armlab.microscope.lanes.meaning import KINDS, Kind, Meaning, with_indices
from armlab.microscope.lanes.operands import GENERAL_START, Lanes
from armlab.microscope.memory_log import MemoryLog
from armlab.microscope.register_log import RegisterLog

_VECTOR_BYTES = 16
_ALL = (1 << GENERAL_START) - 1


@dataclass(frozen=True)
class InstructionMix:
    """`counts` are by `Instruction.kind`.

    `useful_lanes` is the share of the lanes, in vector multiplies and other arithmetic, whose
    results led to an output. An instruction on 64 bits leaves half idle. With none, it is None.
    """

    counts: dict[Kind, int]
    useful_lanes: float | None


def mix_of(
    instructions: Instructions, log: MemoryLog, registers: RegisterLog, is_cut: bool
) -> InstructionMix:
    times = np.bincount(instructions.order)
    kinds = np.array([each.kind for each in instructions.distinct])
    counts = {kind: int(times[kinds == kind].sum()) for kind in KINDS}
    computed = _VECTOR_BYTES * (counts["multiply"] + counts["arithmetic"])
    if not computed:
        return InstructionMix(counts, None)
    return InstructionMix(counts, _useful_bytes(instructions, log, registers, is_cut) / computed)


def _useful_bytes(
    instructions: Instructions, log: MemoryLog, registers: RegisterLog, is_cut: bool
) -> int:
    """Walks backwards with a bit for each byte of the vector registers that is still to be used.

    A byte of an output is used unless it is stored again. Other memory is used if it is loaded.
    """
    meanings = [each._meaning for each in instructions.distinct]
    matters = np.array([_touches_vectors(each) or each.places is not None for each in meanings])
    indices = np.flatnonzero(matters[instructions.order])[::-1]
    accesses = np.searchsorted(log.instruction, indices)
    has_access = np.append(log.instruction, -1)[accesses] == indices
    needed = [  # a ring's slots are read by other steps, so all its stores count
        None
        if region.ring or not log.write[log.of(region)].any()
        else bytearray([is_cut or region.role == "output"]) * (region.nbytes + 64)
        for region in log.regions
    ]
    regions, offsets, sizes = log.region.tolist(), log.offset.tolist(), log.size.tolist()
    written = [_written(each, instructions.is_32_bit) for each in meanings]
    flow = cache(lambda number, wanted: _flow(meanings[number], wanted))
    loaded = cache(lambda number, wanted, size: _loaded(meanings[number], wanted, size))
    stored = cache(lambda number, wanted: _stored(meanings[number], wanted))
    live, useful = _ALL * is_cut, 0
    rows = (
        indices.tolist(),
        instructions.order[indices].tolist(),
        (accesses * has_access - ~has_access).tolist(),
    )
    for index, number, access in zip(*rows, strict=True):
        meaning, wanted = meanings[number], live & written[number]
        if meaning.places is None:
            live ^= wanted
            if meaning.is_lookup:  # its wiring is in a register, which its loop seldom changes
                sources, count = _flow(with_indices(meaning, registers.before(index)), wanted)
            else:
                sources, count = flow(number, wanted)
            live, useful = live | sources, useful + count
        elif access >= 0:
            memory, start, size = needed[regions[access]], offsets[access], sizes[access]
            old = b"\1" * size if memory is None else bytes(memory[start : start + size])
            if meaning.kind == "store":
                live |= stored(number, old)
                new = 0
            else:
                live ^= wanted
                new = int.from_bytes(old) | loaded(number, wanted, size)
            if memory is not None:
                memory[start : start + size] = new.to_bytes(len(old))
    return useful


def _touches_vectors(meaning: Meaning) -> bool:
    return any(each.is_vector for each in (*meaning.sources, *meaning.results))


def _bits(lanes: Lanes, lane: int) -> int:
    return ((1 << lanes.size) - 1 << lanes.start + lane * lanes.size) & _ALL


def _written(meaning: Meaning, is_32_bit: bool) -> int:
    """On 64-bit Arm, what writes the low lanes of a register clears the others."""
    bits = 0
    for number, result in enumerate(meaning.results):
        if meaning.places is not None:
            is_set = [at >= 0 for at in meaning.places[number][:: result.size]]
        else:
            is_set = [feed is not None for feed in meaning.feeds[number]]
        bits |= sum(_bits(result, lane) for lane in np.flatnonzero(is_set).tolist())
        if all(is_set) and not is_32_bit:
            bits |= (0xFFFF << result.start) & _ALL
    return bits


def _flow(meaning: Meaning, wanted: int) -> tuple[int, int]:
    """The bytes that the wanted results come from, and how many bytes of arithmetic those are."""
    sources = count = 0
    operands = (*meaning.sources, *meaning.results)
    widest = max((each.size for each in operands if each.is_vector), default=0)
    for result, feeds in zip(meaning.results, meaning.feeds, strict=True):
        for lane, feed in enumerate(feeds):
            if feed is not None and (not result.is_vector or wanted & _bits(result, lane)):
                count += _VECTOR_BYTES if result.count == 1 else widest
                for source, its_lane in feed:
                    sources |= _bits(meaning.sources[source], its_lane)
    if not meaning.results:  # a comparison
        sources = sum({_bits(each, k) for each in meaning.sources for k in range(each.count)})
    return sources, min(count, _VECTOR_BYTES) * (meaning.kind in ("multiply", "arithmetic"))


def _loaded(meaning: Meaning, wanted: int, size: int) -> int:
    used = bytearray(size)
    for result, places in zip(meaning.results, meaning.places or (), strict=True):
        for byte, at in enumerate(places):
            if 0 <= at < size and (not result.is_vector or wanted >> result.start + byte & 1):
                used[at] = 1
    return int.from_bytes(used)


def _stored(meaning: Meaning, wanted: bytes) -> int:
    bits = 0
    for source, places in zip(meaning.sources, meaning.places or (), strict=True):
        for byte, at in enumerate(places):
            if 0 <= at < len(wanted) and wanted[at]:
                bits |= 1 << source.start + byte
    return bits & _ALL
