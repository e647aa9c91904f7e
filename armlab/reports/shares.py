"""Which layers and tensors fill each part of an export's footprint."""

from collections import Counter
from typing import NamedTuple

from armlab._native import ffi, lib
from armlab.deploy.program import ExportedProgram
from armlab.runtime.image.plan_image import section_of


class Share(NamedTuple):
    """Of a node or a tensor. `tensor` is what a view selects for it."""

    name: str
    tensor: str
    bytes: int


def shares_of(program: ExportedProgram) -> dict[str, list[Share]]:
    """By the part's name, largest first. Bytes that several layers read count for the first."""
    executable = program.build.executable
    compiled, header = executable.compiled, program.image._header
    buffers = section_of(header, "buffers", "al_image_buffer")
    packed, constants, tables = Counter[str](), Counter[str](), Counter[str]()
    tensors: dict[str, str] = {}
    counted: set[int] = set()
    records = section_of(header, "steps", "al_image_step")
    for step, record in zip(compiled.steps, records, strict=True):
        tensors[step.node] = (*step.outputs[:1], *step.values)[-1]
        if record.kind == lib.AL_STEP_KERNEL:
            native = ffi.cast("al_step *", ffi.cast("char *", header) + record.step)
            tables[step.node] += ffi.sizeof("al_step") + native.table_bytes
        read = {executable.locate(name)[0] for name in step.inputs} | {record.packed}
        for number in read - counted - {-1}:
            if buffers[number].kind == lib.AL_BUFFER_PACKED:
                packed[step.node] += buffers[number].bytes
            elif buffers[number].kind == lib.AL_BUFFER_CONSTANT:
                constants[step.node] += buffers[number].bytes
        counted |= read

    def by_node(sizes: Counter[str]) -> list[Share]:
        return [Share(node, tensors[node], size) for node, size in sizes.items()]

    infos, fullest = compiled.program.infos, program.arena.peak_blocks
    shares = {
        "arena, with the inputs and outputs": [Share(b.name, b.name, b.size) for b in fullest],
        "state": [Share(name, name, infos[name].nbytes) for name in compiled.program.state],
        "packed weights": by_node(packed),
        "other constants": by_node(constants),
        "steps and tables": by_node(tables),
    }
    return {part: sorted(own, key=lambda share: -share.bytes) for part, own in shares.items()}
