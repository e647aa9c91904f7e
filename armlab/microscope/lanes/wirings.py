"""Which lanes of an instruction's sources feed one lane of its result.

A wiring takes that lane, the result, the sources and the last immediate. It gives pairs of a source
and a lane, or None for a lane that the instruction leaves as it is.
"""

from collections.abc import Callable, Sequence

from armlab.microscope.lanes.operands import Lanes

Feed = tuple[tuple[int, int], ...] | None
Wiring = Callable[[int, Lanes, Sequence[Lanes], int], Feed]


def same(lane: int, result: Lanes, sources: Sequence[Lanes], _: int) -> Feed:
    """An operand that has twice the lanes of the others takes part with its upper half."""
    if result.index is not None:
        return (
            tuple((n, s.index or 0) for n, s in enumerate(sources))
            if lane == result.index
            else None
        )
    counts = [each.count for each in sources if each.index is None and each.count > 1]
    if counts and result.count == 2 * counts[0] and (lane := lane - counts[0]) < 0:
        return None
    return tuple((n, _lane_of(source, lane, result)) for n, source in enumerate(sources))


def _lane_of(source: Lanes, lane: int, result: Lanes) -> int:
    if source.index is not None or source.count == 1:
        return source.index or 0
    return lane + result.count * (source.count == 2 * result.count)


def pairs(lane: int, result: Lanes, sources: Sequence[Lanes], _: int) -> Feed:
    """Neighbours, in the sources laid end to end."""
    return tuple(divmod(2 * lane + k, sources[0].count) for k in (0, 1))


def fours(lane: int, result: Lanes, sources: Sequence[Lanes], _: int) -> Feed:
    groups = [lane if each.index is None else each.index for each in sources]
    return tuple((n, 4 * group + k) for n, group in enumerate(groups) for k in range(4))


def across(lane: int, result: Lanes, sources: Sequence[Lanes], _: int) -> Feed:
    return tuple((n, k) for n, source in enumerate(sources) for k in range(source.count))


def zipped(half: int) -> Wiring:
    return lambda lane, result, *_: ((lane % 2, lane // 2 + half * result.count // 2),)


def unzipped(odd: int) -> Wiring:
    return lambda lane, result, *_: (divmod(2 * lane + odd, result.count),)


def transposed(odd: int) -> Wiring:
    return lambda lane, *_: ((lane % 2, lane - lane % 2 + odd),)


def window(lane: int, result: Lanes, sources: Sequence[Lanes], start: int) -> Feed:
    return (divmod(lane + start, result.count),)


def reversed_within(nbytes: int) -> Wiring:
    return lambda lane, result, *_: ((0, lane ^ (nbytes // result.size - 1)),)
