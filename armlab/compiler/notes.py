"""Tells users where a value went, if the plan does not hold it as a tensor of its own."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from armlab.compiler.memory.lifetimes import Placement
from armlab.compiler.program import Operation, Program
from armlab.primitives import External


class ValueNote(NamedTuple):
    """`tensor` is the key of `Plan.tensors` that is nearest to the value, and `step` writes it."""

    kind: Literal["fused", "rewritten", "delegated", "streamed", "view", "in place"]
    text: str
    tensor: str
    step: int


def describe_values(
    program: Program, tensors: Mapping[str, Placement], names: Mapping[str, Sequence[str]]
) -> dict[str, ValueNote]:
    """`names` has the names that users know each tensor by."""
    return {
        name: note
        for index, operation in enumerate(program.operations)
        for value, note in _notes(operation, index, program, tensors)
        for name in names.get(value, ())
    }


def _notes(
    operation: Operation, step: int, program: Program, tensors: Mapping[str, Placement]
) -> Iterator[tuple[str, ValueNote]]:
    output = operation.output
    for value in operation.fused:
        fate = f"{value!r} is never stored: "
        if why := program.rewritten.get(value):
            text = f"{fate}{why}. Step {step} writes {output!r} instead."
            yield value, ValueNote("rewritten", text, output, step)
        else:
            text = f"{fate}it is fused into step {step}, which writes only {output!r}."
            yield value, ValueNote("fused", text, output, step)
    if isinstance(operation.primitive, External):
        for value in operation.primitive.computes:
            text = f"{value!r} never leaves its partition on {operation.backend}."
            yield value, ValueNote("delegated", text, output, step)
    for value in operation.outputs:
        tensor = tensors[value]
        if ring := tensor.ring:
            held = f"{ring.rows:,} of its {ring.height:,} rows"
            text = f"{value!r} is never whole: it streams through a ring that holds {held}."
            yield value, ValueNote("streamed", text, value, step)
        elif tensor.reason:
            text = f"{value!r} has no bytes of its own: it is {tensor.reason}."
            is_view = operation.idle or operation.reason != tensor.reason
            yield value, ValueNote("view" if is_view else "in place", text, value, step)
