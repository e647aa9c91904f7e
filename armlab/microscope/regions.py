"""Names the memory that a step reaches: its tensors, its packed weights, its scratch, the rest."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from armlab._native import lib
from armlab.compiler.steps import Step
from armlab.compiler.streaming.rings import Ring
from armlab.deploy.program import ExportedProgram
from armlab.memory import TensorInfo
from armlab.runtime.image.plan_image import section_of

Role = Literal["input", "output", "weights", "scratch", "other"]
STACK, PARAMETERS, STATIC, STRAY = "stack", "parameters", "static data", "other memory"


@dataclass(eq=False)
class Region:
    """A tensor's first element lies `origin` bytes into it."""

    name: str
    role: Role
    address: int
    nbytes: int
    info: TensorInfo | None = None
    origin: int = 0
    ring: Ring | None = None
    tensor: str | None = None  # the plan's name for it
    # What it held as calls of the kernel began: the instruction, then an offset and the new bytes.
    patches: list[tuple[int, int, NDArray[np.uint8]]] = field(default_factory=list, repr=False)

    @property
    def is_colour_picture(self) -> bool:
        """Whether its bytes are three interleaved channels."""
        info = self.ring.whole if self.ring else self.info
        return bool(
            info
            and info.dtype == np.uint8
            and info.shape[2:][-1:] == (3,)
            and info.strides[-2:] == (3, 1)
        )

    def array_of(self, contents: NDArray[np.uint8]) -> NDArray[Any]:
        if (info := self.info) is None:
            return contents
        return np.ndarray(info.shape, info.dtype, contents, self.origin, info.strides)


def regions_of(
    program: ExportedProgram, step: Step, memory_address: int, image_address: int, scratch: int
) -> list[Region]:
    """`scratch` is the address that the step's kernel was given, or 0."""
    header, regions = program.image._header, []
    buffers = section_of(header, "buffers", "al_image_buffer")
    record = section_of(header, "steps", "al_image_step")[step.index]
    executable = program.build.executable
    roles: dict[str, Role] = dict.fromkeys(step.inputs, "input")
    roles.update(dict.fromkeys(step.outputs, "output"))
    for tensor, role in roles.items():
        tensor = _as_users_know_it(program, tensor, role)
        place, buffer = executable.compiled.tensors[tensor], buffers[executable.locate(tensor)[0]]
        if buffer.kind == lib.AL_BUFFER_VARIABLE:
            start = memory_address + program.offsets[place.storage]
        elif buffer.kind == lib.AL_BUFFER_CONSTANT:
            start, role = image_address + buffer.offset, "weights"
        else:
            continue
        info = place.info
        low, high = (0, info.nbytes) if place.storage == tensor else _extent(info)
        names = (name for name, each in program.build.outputs.items() if each == tensor)
        name = tensor if place.kind == "input" else next(names, tensor)
        where = start + low, high - low, info, info.offset - low, place.ring, tensor
        regions.append(Region(name, role, *where))
    if record.kind == lib.AL_STEP_KERNEL and record.packed >= 0:
        packed = buffers[record.packed]
        name = f"packed weights of {step.node}"
        regions.append(Region(name, "weights", image_address + packed.offset, packed.bytes))
    room = record.scratch.pitch if record.scratch.threads else header.scratch_pitch
    if scratch and room:
        regions.append(Region("scratch", "scratch", scratch, room))
    return regions


def _as_users_know_it(program: ExportedProgram, tensor: str, role: Role) -> str:
    """A step that reads a reshaped tensor reads the original, and one may write an output so."""
    compiled = program.build.executable.compiled
    views = [each for each in compiled.steps if each.kernel == "alias" and len(each.inputs) == 1]
    known = tensor
    for view in reversed(views) if role == "input" else views:
        before, after = view.inputs[0], view.outputs[0]
        before, after = (after, before) if role == "input" else (before, after)
        if before == known and not compiled.tensors[after].ring:
            known = after
    return known if role == "input" or known in program.build.outputs.values() else tensor


def _extent(info: TensorInfo) -> tuple[int, int]:
    reaches = [(n - 1) * stride for n, stride in zip(info.shape, info.strides, strict=True)]
    low, high = sum(min(0, each) for each in reaches), sum(max(0, each) for each in reaches)
    return info.offset + low, info.offset + high + info.dtype.itemsize
