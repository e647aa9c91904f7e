"""Has the core write a compiled program's image, and packs the weights that it needs."""

import functools

from armlab._native import CData, failure, ffi, lib
from armlab.compiler.streaming.rings import Stream
from armlab.errors import ArmlabError
from armlab.memory.handle import Owned
from armlab.memory.paging import page_out
from armlab.runtime.image.buffers import Buffers
from armlab.runtime.image.packed_weights import find_or_pack
from armlab.runtime.image.plan_image import PlanImage, Segment, section_of


def write_image(steps: CData, buffers: Buffers, threads: int) -> PlanImage:
    """`steps` is an `al_plan_step[]`, as the back ends filled it."""
    tables = [_encode(stream, buffers) for stream in buffers.compiled.program.streams]
    streams, sizes = ffi.new("al_stream[]", tables), ffi.new("int64_t[]", buffers.sizes)
    constants = ffi.new(
        "uintptr_t[]", [0 if array is None else array.ctypes.data for array in buffers.constants]
    )
    description = ffi.new(
        "al_plan_description *",
        (steps, sizes, len(steps), len(sizes), threads, streams, len(streams), constants),
    )

    def write(cell: CData, error: CData) -> int:
        if status := lib.al_image_write(description, cell, error):
            raise step_failure(buffers, status, error)
        return int(status)

    program = Owned("al_image", write, lib.al_image_destroy, subject="plan")
    buffers.tables.clear()
    header = program.pointer
    records = section_of(header, "buffers", "al_image_buffer")
    segments = {
        number: Segment(constants[number], array)
        for number, array in enumerate(buffers.constants)
        if records[number].kind == lib.AL_BUFFER_CONSTANT
    }
    for index, record in enumerate(section_of(header, "steps", "al_image_step")):
        if record.packed >= 0:
            step = ffi.cast("al_step *", ffi.cast("char *", header) + record.step)
            pack = functools.partial(lib.al_image_prepare_state, header, index, constants)
            nbytes = records[record.packed].bytes
            weights = find_or_pack(step, record.isa, buffers.constants, nbytes, pack)
            buffers.shared.append(weights)
            address = int(ffi.cast("uintptr_t", weights.block.pointer))
            segments[record.packed] = Segment(address, weights)
    page_out(array for array in buffers.constants if array is not None)
    return PlanImage(program, segments)


def step_failure(buffers: Buffers, status: int, error: CData) -> ArmlabError:
    """Names the node of the step at fault."""
    index = error.step
    subject = f"step {index} ({buffers.compiled.steps[index].node!r})" if index >= 0 else ""
    return failure(status, error, subject)


def _encode(stream: Stream, buffers: Buffers) -> tuple[object, ...]:
    """The fields of an `al_stream`."""
    rings = []
    for name in stream.rings:
        (buffer, offset), (ring, _) = buffers.locate(name), buffers.compiled.program.rings[name]
        rings.append((buffer, ring.rows, offset, ring.row_bytes))
    tables = ffi.new("al_ring[]", rings), ffi.from_buffer("al_turn[]", stream.turns)
    return stream.steps.start, stream.steps.stop, stream.lanes, *tables, *map(len, tables)
