"""Checks, without trusting the passes, that no step overwrites bytes that are still needed.

The layout's own validator keeps blocks apart. This one looks at the tensors inside each storage.
The core rehearses each stream's turns, and so checks the rows inside each ring.
"""

from collections.abc import Mapping, Sequence

from armlab.compiler.geometry import overlap, same_elements
from armlab.compiler.memory.aliasing import overwritable
from armlab.compiler.memory.lifetimes import Placement
from armlab.compiler.memory.overlap_index import OverlapIndex
from armlab.compiler.program import Operation
from armlab.compiler.streaming.rings import Stream
from armlab.errors import PlanError


def validate(
    operations: Sequence[Operation],
    tensors: Mapping[str, Placement],
    streams: Sequence[Stream] = (),
) -> None:
    _check_streams(operations, tensors, streams)
    streamed = {index for stream in streams for index in stream.steps}
    nearby = OverlapIndex(tensors, [name for each in operations for name in each.outputs])
    writes = ((k, each, name) for k, each in enumerate(operations) for name in each.outputs)
    for index, operation, output in writes:
        written = tensors[output]
        subject = f"step {index} ({operation.node!r})"
        if written.info.nbytes > tensors[written.storage].info.nbytes:
            raise PlanError(f"{subject}: {output!r} reaches past {written.storage!r}")
        if operation.idle:
            if any(tensors[name].storage != written.storage for name in operation.inputs):
                raise PlanError(f"{subject} does nothing, yet its input lies somewhere else")
            continue
        if written.kind in ("input", "constant"):
            raise PlanError(f"{subject} would write into the {written.kind} {written.storage!r}")
        for name in nearby.near(output, index):
            other = tensors[name]
            in_place = (
                bool(overwritable(operation))
                and index not in streamed
                and other.end == index + 1
                and same_elements(written.info, 0, other.info, 0)
            )
            if not in_place and overlap(written.info, 0, other.info, 0):
                raise PlanError(f"{subject} would overwrite {name!r}, which is still needed")


def _check_streams(
    operations: Sequence[Operation], tensors: Mapping[str, Placement], streams: Sequence[Stream]
) -> None:
    streams_of = {index: stream for stream in streams for index in stream.steps}
    unfinished: dict[str, Stream] = {}  # storages that it writes whole, in no order of rows
    for index, operation in enumerate(operations):
        stream, subject = streams_of.get(index), f"step {index} ({operation.node!r})"
        for name in filter(None, (*operation.inputs, *operation.outputs, operation.scratch)):
            tensor = tensors[name]
            if bool(tensor.ring) != bool(stream and tensor.storage in stream.rings):
                raise PlanError(f"{subject} uses {name!r}, which is not a ring of its own stream")
            if stream is None:
                continue
            if tensor.start > stream.steps.start or tensor.end < stream.steps.stop:
                raise PlanError(f"{subject} streams, but {name!r} does not live through its stream")
            if operation.idle or tensor.ring:
                continue
            if name in operation.outputs:
                unfinished[tensor.storage] = stream
            elif unfinished.get(tensor.storage) is stream:
                raise PlanError(f"{subject} would read {name!r} while its stream is writing it")
