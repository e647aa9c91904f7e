"""Other orders of a program's operations, which may keep fewer bytes alive."""

import heapq
from collections.abc import Mapping, Sequence

from armlab.compiler.program import Operation
from armlab.compiler.streaming.dataflow import Storage, Task


def other_orders(
    operations: Sequence[Operation], tasks: Mapping[str, Task]
) -> list[list[Operation]]:
    writers = {name: index for index, each in enumerate(operations) for name in each.outputs}
    sources = [{writers[name] for name in each.inputs if name in writers} for each in operations]
    deep = _depth_first(sources)
    hasty = _freeing_first(deep, sources, [tasks.get(each.output) for each in operations])
    orders = dict.fromkeys(map(tuple, (range(len(operations)), deep, hasty)))
    return [[operations[index] for index in order] for order in list(orders)[1:]]


def _depth_first(sources: Sequence[set[int]]) -> list[int]:
    """One branch after another, the longest first, which also lines steps up to stream."""
    depths: list[int] = []
    for read in sources:
        depths.append(1 + max((depths[source] for source in read), default=0))
    ends = set(range(len(sources))).difference(*sources)
    stack = [(end, False) for end in sorted(ends, reverse=True)]
    order: dict[int, None] = {}
    while stack:
        index, is_ready = stack.pop()
        if is_ready:
            order[index] = None
        elif index not in order:
            branches = sorted(sources[index], key=lambda source: (depths[source], -source))
            stack += [(index, True), *((source, False) for source in branches)]
    return list(order)


def _freeing_first(
    order: Sequence[int], sources: Sequence[set[int]], tasks: Sequence[Task | None]
) -> list[int]:
    """The same order, but a step that frees as much as it takes runs as soon as it can."""
    places = {index: place for place, index in enumerate(order)}
    indices = {task: index for index, task in enumerate(tasks) if task}
    readers: list[list[int]] = [[] for _ in sources]
    for index, read in enumerate(sources):
        for source in read:
            readers[source].append(index)
    waiting = [len(read) for read in sources]
    users_left: dict[Storage, set[Task]] = {}
    ready: list[tuple[bool, int]] = []
    done: dict[int, None] = {}

    def offer(index: int) -> None:
        growth = 0
        if task := tasks[index]:
            growth += sum(s.size for s in task.outputs if s.in_arena and s not in users_left)
            growth -= sum(s.size for s in set(task.inputs) if users_left.get(s) == {task})
        if not waiting[index]:
            heapq.heappush(ready, (growth > 0, places[index]))

    for index in order:
        offer(index)
    while ready:
        if (index := order[heapq.heappop(ready)[1]]) in done:
            continue
        done[index] = None
        if task := tasks[index]:
            for storage in (each for each in task.inputs + task.outputs if each.in_arena):
                if storage not in users_left:
                    users_left[storage] = set(storage.users)
                users_left[storage].discard(task)
                if len(users_left[storage]) == 1:
                    offer(indices[next(iter(users_left[storage]))])
        for reader in readers[index]:
            waiting[reader] -= 1
            if not waiting[reader]:
                offer(reader)
    return list(done)
