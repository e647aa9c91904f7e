"""Makes streams of the steps that gain from it, and tells every step why it streams or not."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from armlab.compiler.backend import Backend, Backends
from armlab.compiler.memory.aliasing import Allocation
from armlab.compiler.program import Operation, Program
from armlab.compiler.streaming.candidates import Estimator
from armlab.compiler.streaming.choice import Choice, Chooser
from armlab.compiler.streaming.costs import cost_of
from armlab.compiler.streaming.dataflow import Storage, Task, build_dataflow, row_axis
from armlab.compiler.streaming.orders import other_orders
from armlab.compiler.streaming.rings import Ring, Stream
from armlab.compiler.streaming.schedule import schedule
from armlab.memory import TensorInfo
from armlab.memory.info import MAX_AXIS, with_strides
from armlab.primitives import External
from armlab.targets.costs import Costs

Optimize = Literal["speed", "memory"]

SLOWDOWN = 1.3  # by the model, which leaves room for its errors under the promised 1.5
_NO_GAIN = {
    "speed": "streaming would not be faster",
    "memory": "streaming would not lower the peak of live bytes in the time allowed",
}


class Goal(NamedTuple):
    optimize: Optimize = "speed"
    threads: int = 1
    costs: Costs = Costs()


def stream(
    program: Program, allocations: dict[str, Allocation], backends: Backends[Backend], goal: Goal
) -> None:
    """For memory, it may reorder the operations, and puts their scratch in the arena."""
    smallest_ring = goal.costs.cached_bytes if goal.optimize == "speed" else 0
    tasks = build_dataflow(program, allocations, backends, smallest_ring)
    choices: Sequence[Choice] = ()
    if any(goal.optimize == "memory" or task.outputs[0].rows for task in tasks.values()):
        program.operations, choices = _choose(program, tasks, goal)
    places = [index for index, each in enumerate(program.operations) if not each.idle]
    ordered = _tasks_of(program.operations, tasks)
    for task in ordered:
        reason = task.obstacle or task.outputs[0].obstacle or _NO_GAIN[goal.optimize]
        program.streaming[task.operation.output] = f"does not stream: {reason}"
    for choice in choices:
        together, indices = ordered[choice.steps], places[choice.steps]
        if len(together) > 1:
            _add_stream(program, together, indices, choice, goal)
        if goal.optimize == "memory" and 0 < (pitch := max(w.scratch for w in together)) < MAX_AXIS:
            _add_scratch(program, allocations, indices, TensorInfo((choice.lanes, pitch), "uint8"))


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
    if goal.optimize == "speed":
        return program.operations, fastest.choices
    allowed = SLOWDOWN * fastest.time
    routes = [(given.smallest(allowed), program.operations)]
    # Transfers stand where they are first needed, and users' code may count on its order.
    if not program.memories and not any(
        isinstance(each.primitive, External) for each in program.operations
    ):
        others = other_orders(program.operations, tasks)
        routes += [(chooser(order).smallest(allowed), order) for order in others]
    route, order = min(routes, key=lambda pair: (pair[0].time > allowed, *pair[0][:2]))
    return order, route.choices


def _add_stream(
    program: Program, tasks: Sequence[Task], places: Sequence[int], choice: Choice, goal: Goal
) -> None:
    turns, ring_rows, skipped = schedule(tasks, choice)
    heights = turns["row_end"] - turns["row_begin"]
    for number, (task, rows) in enumerate(zip(tasks, skipped, strict=True)):
        held = ring_rows.get(task.outputs[0])
        into = f"a ring of {_rows(held)}" if held else "a whole tensor"
        skips = f", and skips {_rows(rows)} that no step reads" if rows else ""
        why = "that is faster" if goal.optimize == "speed" else "that saves memory or time"
        most = int(heights[turns["step"] == number].max(initial=0))
        sentence = f"streams, since {why}: it writes up to {_rows(most)} a turn into {into}{skips}"
        program.streaming[task.operation.output] = sentence
    turns["step"] = np.array(places)[turns["step"]]
    turns.flags.writeable = False
    for storage, rows in ring_rows.items():
        _make_ring(program, storage, rows, choice.lanes)
    rings = tuple(storage.name for storage in ring_rows)
    program.streams.append(Stream(range(places[0], places[-1] + 1), rings, choice.lanes, turns))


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
