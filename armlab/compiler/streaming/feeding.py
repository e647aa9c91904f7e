"""Lets a plan take its frame a band of rows at a time, so that the frame is never whole in RAM."""

from dataclasses import replace

from armlab.compiler.program import Operation, Program
from armlab.errors import ArgumentError
from armlab.memory.info import is_dense
from armlab.primitives.tensor.copy import ReadRows


def feed_by_rows(program: Program, backend: str) -> None:
    """Puts a step between the first input and its readers. In an export it asks the user for rows.

    To every later pass it is a copy, so what it writes becomes a ring like any other tensor.
    """
    frame = next((name for name in program.inputs if name not in program.state), None)
    if frame is None or frame not in program.readers():
        raise ArgumentError("feed='rows' needs a first input that some step reads")
    info = program.infos[frame]
    seen = ReadRows().geometry(info, info)
    if seen is None or not is_dense(info) or seen.shape[0] > 1 or seen.shape[1] < 2:
        raise ArgumentError(
            f"feed='rows' needs one packed image whose pixels have their channels together, but "
            f"the input {frame!r} is {info.shape}{f' in {info.layout}' * bool(info.layout)}"
        )
    rows = program.temporary(frame, info)
    readers = [
        replace(each, inputs=tuple(rows if name == frame else name for name in each.inputs))
        for each in program.operations
    ]
    reason = "an export asks its reader for these rows"
    read = Operation(frame, "read_rows", ReadRows(), (frame,), rows, reason=reason, backend=backend)
    program.operations, program.fed_by_rows = [read, *readers], frame
