"""Groups the nodes that delegates have claimed into as few partitions as possible.

The result is an order in which to run them, so it cannot have a cycle. It never hurts to run a node
of armlab's own as soon as it is ready, nor to let a delegate whose turn it is take all that it can.
That leaves only the order of the turns, which is searched breadth first.
"""

import heapq
from collections.abc import Collection, Sequence
from typing import NamedTuple

# With several delegates the problem is NP-hard, so only this many orders are pursued at once.
_WIDEST = 256


class Group(NamedTuple):
    owner: str | None  # a delegate, or None for nodes that armlab runs itself
    nodes: tuple[int, ...]


class _Progress(NamedTuple):
    ready: frozenset[int]  # they decide which nodes are done
    waiting: dict[int, int]  # for nodes with some of their sources done, how many are left
    done: int
    last: Group | None
    before: "_Progress | None"


def partition(sources: Sequence[Collection[int]], owners: Sequence[str | None]) -> list[Group]:
    """Node i reads the distinct earlier nodes `sources[i]`, and belongs to `owners[i]`."""
    readers: list[list[int]] = [[] for _ in sources]
    for node, read in enumerate(sources):
        for source in read:
            readers[source].append(node)

    def turn(progress: _Progress, owner: str | None) -> _Progress:
        own = sorted(node for node in progress.ready if owners[node] == owner)
        if not own:
            return progress
        others, waiting, taken = set(progress.ready.difference(own)), dict(progress.waiting), []
        while own:
            taken.append(node := heapq.heappop(own))
            for reader in readers[node]:
                if left := waiting.pop(reader, len(sources[reader])) - 1:
                    waiting[reader] = left
                elif owners[reader] == owner:
                    heapq.heappush(own, reader)
                else:
                    others.add(reader)
        group = Group(owner, tuple(taken))
        return _Progress(frozenset(others), waiting, progress.done + len(taken), group, progress)

    roots = frozenset(node for node, read in enumerate(sources) if not read)
    pursued = [turn(_Progress(roots, {}, 0, None, None), None)]
    while pursued[0].ready:
        reached = (
            turn(turn(progress, owner), None)
            for progress in pursued
            for owner in dict.fromkeys(owners[node] for node in sorted(progress.ready))
        )
        distinct = {progress.ready: progress for progress in reached}
        pursued = sorted(distinct.values(), key=lambda progress: -progress.done)[:_WIDEST]
    groups, end = [], pursued[0]
    while end.last is not None and end.before is not None:
        groups.append(end.last)
        end = end.before
    return groups[::-1]
