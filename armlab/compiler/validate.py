"""Checks, without trusting the passes, that no step overwrites bytes that are still needed.

The layout's own validator keeps blocks apart. This one looks at the tensors inside each storage.
"""

from collections.abc import Mapping, Sequence

from armlab.compiler.geometry import overlap, same_elements
from armlab.compiler.plan_memory import Placement
from armlab.compiler.program import Operation
from armlab.compiler.share_memory import overwritable
from armlab.errors import PlanError


def validate(operations: Sequence[Operation], tensors: Mapping[str, Placement]) -> None:
    residents: dict[str, list[str]] = {}
    writes = ((k, each, name) for k, each in enumerate(operations) for name in each.outputs)
    for index, operation, output in writes:
        written = tensors[output]
        subject = f"step {index} ({operation.node!r})"
        if written.info.nbytes > tensors[written.storage].info.nbytes:
            raise PlanError(f"{subject}: {output!r} reaches past {written.storage!r}")
        alive = [name for name in residents.get(written.storage, []) if tensors[name].end > index]
        residents[written.storage] = [*alive, output]
        if operation.idle:
            if any(tensors[name].storage != written.storage for name in operation.inputs):
                raise PlanError(f"{subject} does nothing, yet its input lies somewhere else")
            continue
        if written.kind in ("input", "constant"):
            raise PlanError(f"{subject} would write into the {written.kind} {written.storage!r}")
        for name in alive:
            other = tensors[name]
            in_place = (
                bool(overwritable(operation))
                and other.end == index + 1
                and same_elements(written.info, 0, other.info, 0)
            )
            if not in_place and overlap(written.info, 0, other.info, 0):
                raise PlanError(f"{subject} would overwrite {name!r}, which is still needed")
