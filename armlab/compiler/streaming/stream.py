"""Makes streams of the steps that gain from it, and tells every step why it streams or not."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from armlab._native import lib
from armlab.compiler.backend import Backend, Backends
from armlab.compiler.memory.aliasing import Allocation
from armlab.compiler.program import Operation, Program
from armlab.compiler.streaming.candidates import Estimator
from armlab.compiler.streaming.choice import Choice, Chooser
from armlab.compiler.streaming.costs import cost_of
from armlab.compiler.streaming.dataflow import Storage, Task, build_dataflow, row_axis
from armlab.compiler.streaming.ladder import ladder
from armlab.compiler.streaming.orders import other_orders
from armlab.compiler.streaming.rings import Ring, RouteEstimate, Stream
from armlab.compiler.streaming.schedule import schedule
from armlab.memory import TensorInfo
from armlab.memory.info import MAX_AXIS, with_strides
from armlab.primitives import External
from armlab.targets.costs import Costs

Optimize = Literal["speed", "memory"]
Feed = Literal["whole", "rows"]

ALIGNMENT: int = lib.AL_ALIGNMENT
SLOWDOWN = 1.3  # by the model, which leaves room for its errors under the promised 1.5
_NO_GAIN = {
    "speed": "streaming would not be faster",
    "memory": "streaming would not lower the peak of live bytes in the time allowed",
}


class Goal(NamedTuple):
    optimize: Optimize = "speed"
    threads: int = 1
    costs: Costs = Costs()
    feed: Feed = "whole"
    # Only its export ever runs, so the inputs and outputs count, and it has a ladder of routes.
    is_for_microcontroller: bool = False
    route: int | None = None  # on that ladder; by default, as `optimize` says

    @property
    def counts_bytes(self) -> bool:
        return self.optimize == "memory" or self.is_for_microcontroller


def stream(
    program: Program, allocations: dict[str, Allocation], backends: Backends[Backend], goal: Goal
) -> None:
    """For memory, it may reorder the operations, and puts their scratch in the arena."""
    smallest_ring = 0 if goal.counts_bytes else goal.costs.cached_bytes
    tasks = build_dataflow(program, allocations, backends, smallest_ring)
    if goal.is_for_microcontroller:
        _count_outer_storages(program, tasks, allocations)
    choices: Sequence[Choice] = ()
    if any(goal.counts_bytes or task.outputs[0].rows for task in tasks.values()):
        program.operations, choices = _choose(program, tasks, goal)
    places = [index for index, each in enumerate(program.operations) if not each.idle]
    ordered = _tasks_of(program.operations, tasks)
    no_gain = _NO_GAIN["memory" if program.route else goal.optimize]
    for task in ordered:
        reason = task.obstacle or task.outputs[0].obstacle or no_gain
        program.streaming[task.operation.output] = f"does not stream: {reason}"
    for choice in choices:
        together, indices = ordered[choice.steps], places[choice.steps]
        if len(together) > 1:
            _add_stream(program, together, indices, choice, goal)
        if goal.counts_bytes:
            for users, pitch in _share_scratch(dict(zip(indices, together, strict=True))):
                _add_scratch(
                    program, allocations, users, TensorInfo((choice.lanes, pitch), "uint8")
                )


def _tasks_of(operations: Sequence[Operation], tasks: Mapping[str, Task]) -> list[Task]:
    return [tasks[each.output] for each in operations if not each.idle]


def _choose(
    program: Program, tasks: Mapping[str, Task], goal: Goal
) -> tuple[list[Operation], Sequence[Choice]]:
    costs = {
        task: cost_of(task, program.infos, goal.threads, goal.costs) for task in tasks.values()
    }
    estimator = Estimator(costs, goal.threads, goal.costs)

    def chooser(order: Sequence[Operation]) -> Chooser:
        ordered = _tasks_of(order, tasks)
        return Chooser(ordered, estimator.candidates(ordered), goal.threads, goal.costs)

    given = chooser(program.operations)
    fastest = given.fastest()
    if not goal.counts_bytes:
        return program.operations, fastest.choices
    allowed, choosers = SLOWDOWN * fastest.time, [(given, program.operations)]
    # Transfers stand where they are first needed, and users' code may count on its order.
    if not program.memories and not any(
        isinstance(each.primitive, External) for each in program.operations
    ):
        choosers += [(chooser(order), order) for order in other_orders(program.operations, tasks)]
    if goal.is_for_microcontroller:
        routes = ladder(choosers)
        program.routes = tuple(RouteEstimate(*map(float, each[:2])) for each, _ in routes)
        in_time = sum(each.time <= allowed for each in program.routes)
        usual = max(in_time - 1, 0) if goal.optimize == "memory" else 0
        program.route = usual if goal.route is None else goal.route
        route, order = routes[program.route]
    else:
        routes = [(each.smallest(allowed), order) for each, order in choosers]
        route, order = min(routes, key=lambda pair: (pair[0].time > allowed, *pair[0][:2]))
    return order, route.choices


def _count_outer_storages(
    program: Program, tasks: Mapping[str, Task], allocations: Mapping[str, Allocation]
) -> None:
    """State lasts from run to run, so it adds the same to every route."""
    for storage in {each for task in tasks.values() for each in task.inputs + task.outputs}:
        kind = allocations[storage.name].kind
        if kind == "output":
            storage.outer = "output"
        elif kind == "input" and storage.name not in (*program.state, program.fed_by_rows):
            storage.outer = "input"


def _add_stream(
    program: Program, tasks: Sequence[Task], places: Sequence[int], choice: Choice, goal: Goal
) -> None:
    turns, ring_rows, skipped = schedule(tasks, choice)
    heights = turns["row_end"] - turns["row_begin"]
    for number, (task, rows) in enumerate(zip(tasks, skipped, strict=True)):
        held = ring_rows.get(task.outputs[0])
        into = f"a ring of {_rows(held)}" if held else "a whole tensor"
        skips = f", and skips {_rows(rows)} that no step reads" if rows else ""
        why = "that saves memory or time" if goal.counts_bytes else "that is faster"
        most = int(heights[turns["step"] == number].max(initial=0))
        sentence = f"streams, since {why}: it writes up to {_rows(most)} a turn into {into}{skips}"
        if task.use and task.use.accumulates:
            sentence = f"streams, since {why}: it takes up to {_rows(most)} a turn, as they come"
        program.streaming[task.operation.output] = sentence
    turns["step"] = np.array(places)[turns["step"]]
    turns.flags.writeable = False
    for storage, rows in ring_rows.items():
        _make_ring(program, storage, rows, choice.lanes)
    rings = tuple(storage.name for storage in ring_rows)
    program.streams.append(Stream(range(places[0], places[-1] + 1), rings, choice.lanes, turns))


def _share_scratch(tasks: Mapping[int, Task]) -> Iterator[tuple[list[int], int]]:
    """The indices of operations that share a block, and its bytes. One that sums shares none."""
    summing = [index for index, task in tasks.items() if task.use and task.use.accumulates]
    sharing = [index for index in tasks if index not in summing]
    for indices in filter(None, (sharing, *([index] for index in summing))):
        # Steps with no block would all have the plan's own scratch.
        pitch = max(ALIGNMENT * bool(summing), *(tasks[index].scratch for index in indices))
        if 0 < pitch < MAX_AXIS:
            yield indices, pitch


def _add_scratch(
    program: Program, allocations: dict[str, Allocation], indices: Sequence[int], info: TensorInfo
) -> None:
    name = program.temporary(f"{program.operations[indices[0]].node}/scratch", info)
    allocations[name] = Allocation(
        name, "arena", "the kernels' scratch, with a row for each thread"
    )
    for index in indices:
        program.operations[index] = replace(program.operations[index], scratch=name)


def _make_ring(program: Program, storage: Storage, rows: int, lanes: int) -> None:
    assert storage.rows is not None
    for name in storage.tensors:
        whole = program.infos[name]
        axis = row_axis(whole, storage.rows) or 0
        quantization = whole.quantization
        slots = TensorInfo(
            (*[1] * axis, lanes * rows, *whole.shape[axis + 1 :]),
            whole.dtype,
            layout=whole.layout,
            quantization=quantization if quantization and quantization.axis is None else None,
        )
        ring = Ring(rows, lanes, storage.rows.height, storage.rows.pitch, whole)
        strides = (*[lanes * rows * ring.row_bytes] * axis, *whole.strides[axis:])
        program.rings[name] = ring, with_strides(slots, strides, whole.offset)


def _rows(count: int) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"
