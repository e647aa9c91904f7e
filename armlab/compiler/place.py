"""Gives each operation to the first back end that takes it, and records why the others did not.

A node's hint comes before the order of preference. An operation that only moves or renames
elements stays where they are, since a transfer would cost more than it does.
"""

from collections.abc import Mapping
from dataclasses import replace

from armlab.compiler.backend import Backend, Backends, Kernel, Refusals
from armlab.compiler.program import Operation, Program
from armlab.errors import BackendError
from armlab.memory.devices import HOST
from armlab.primitives import Concatenate, Copy, External, Reshape, View


def place(program: Program, backends: Backends[Backend], hints: Mapping[str, str]) -> None:
    """`hints` has the back end that a node asks for."""
    producers: dict[str, str] = {}
    results = set(program.results.values())
    for index, operation in enumerate(program.operations):
        if isinstance(code := operation.primitive, External):
            placed = replace(operation, backend=code.backend, refusals=code.refusals)
            program.operations[index] = placed
            memory = backends[code.backend].factory
            own = backends.owner_of(HOST if memory.has_handles else memory.memory)
            producers |= dict.fromkeys(operation.outputs, own)
            continue
        hint = hints.get(operation.node)
        near = _near_its_input(operation, program, backends, producers, results)
        candidates = list(dict.fromkeys(filter(None, [hint, near, *backends.preferred])))
        if may_alias(operation) and all(name in program.constants for name in operation.inputs):
            candidates = [near := backends.owner_of(HOST)]
        elif _was_added(operation):  # even where only delegates are asked for
            candidates = list(dict.fromkeys([*candidates, backends.owner_of(HOST)]))
        chosen, refusals = _first_to_accept(operation, program, backends, candidates)
        why = ""
        if chosen == hint:
            why = f"the node's hint is {hint}"
        elif chosen == near != backends.preferred[0] and not refusals:
            why = "it only moves elements, so it stays where they are"
        program.operations[index] = replace(
            operation, backend=chosen, placement=why, refusals=refusals
        )
        producers[operation.output] = chosen


def may_alias(operation: Operation) -> bool:
    """Whether its output may turn out to be the very bytes of its inputs."""
    return isinstance(operation.primitive, Reshape | View | Concatenate)


def refused(operation: Operation, refusals: Refusals) -> BackendError:
    return BackendError(f"node {operation.node!r}: {explain(refusals)}")


def explain(refusals: Refusals) -> str:
    return "; ".join(f"{backend} refused: {reason}" for backend, reason in refusals)


def as_asked(operation: Operation) -> Operation:
    """At worst, a concatenation is copies."""
    if isinstance(operation.primitive, Concatenate):
        return replace(operation, primitive=Copy(), inputs=(operation.output,))
    return operation


def _was_added(operation: Operation) -> bool:
    return isinstance(operation.primitive, Copy) and bool(operation.reason)


def _near_its_input(
    operation: Operation,
    program: Program,
    backends: Backends[Backend],
    producers: Mapping[str, str],
    results: set[str],
) -> str | None:
    was_added = _was_added(operation)
    if not (was_added or may_alias(operation)):
        return None
    if made := [producers[name] for name in operation.inputs if name in producers]:
        return made[0]
    is_free = not isinstance(operation.primitive, Concatenate) and operation.output not in results
    if not (was_added or is_free):
        return None
    memory = program.memory_of(operation.inputs[0])
    return next((n for n in backends.preferred if backends[n].factory.memory == memory), None)


def _first_to_accept(
    operation: Operation, program: Program, backends: Backends[Backend], candidates: list[str]
) -> tuple[str, Refusals]:
    if len(backends.known) == 1:  # it is asked later in any case
        return candidates[0], ()
    refusals: Refusals = ()
    for name in candidates:
        answer = backends[name].select(as_asked(operation), program)
        if isinstance(answer, Kernel):
            return name, refusals
        refusals += ((name, answer),)
    raise refused(operation, refusals)
