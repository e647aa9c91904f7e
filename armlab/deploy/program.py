"""What an export is made of: its kernels, its custom operators, and one block of memory."""

from dataclasses import dataclass, replace
from functools import lru_cache

from armlab._native import ffi, lib, text
from armlab.compiler.driver import Compiled
from armlab.compiler.steps import Step
from armlab.deploy.sources import Kernel
from armlab.errors import BackendError
from armlab.memory.devices import HOST, HOST_BACKENDS
from armlab.memory.layout import Block, Layout
from armlab.memory.planners import plan as pack
from armlab.memory.planners import repeatable_search
from armlab.primitives import External
from armlab.primitives.tensor.copy import ReadRows
from armlab.runtime.backends import find_backends
from armlab.runtime.build import Build
from armlab.runtime.execution.executable import Executable
from armlab.runtime.extend.instance import Instance
from armlab.runtime.image.plan_image import PlanImage, section_of
from armlab.runtime.plan import Plan

ALIGNMENT: int = lib.AL_ALIGNMENT


@dataclass(frozen=True)
class ExportedProgram:
    """Its memory holds the arena, then all state, and then the loaded plan with its scratch."""

    build: Build
    arena: Layout  # with the inputs and the results among its blocks
    offsets: dict[str, int]  # of each input, result and state, by its tensor
    custom_steps: dict[Step, Instance]
    custom_offsets: dict[Step, int]  # of each one's context.state
    plan_offset: int
    kernels: dict[tuple[int, int, int], Kernel]  # by the image's numbers: set, primitive and index

    @property
    def image(self) -> PlanImage:
        """The plan's own, which differs from the exported one only in its offsets."""
        return self.build.executable.image

    @property
    def threads(self) -> int:
        """The most that any step uses."""
        return int(self.image._header.threads)

    @property
    def reading_step(self) -> int | None:
        """The step that calls the user's reader in place of a kernel, if it is fed by rows."""
        return _reading_step(self.build.executable.compiled)

    @property
    def state_offset(self) -> int:
        return _aligned(self.arena.arena_bytes)

    @property
    def memory_bytes(self) -> int:
        return _aligned(self.plan_offset + self.image.memory_bytes)

    def write_image(self) -> bytes:
        executable = self.build.executable
        compiled = replace(executable.compiled, arenas={HOST: self.arena})
        backends = find_backends(HOST_BACKENDS, target=self.build.target)
        return bytes(Executable(compiled, backends, executable.threads).image)


def program_of(plan: Plan) -> ExportedProgram:
    return program_of_build(plan._build)


def program_of_build(build: Build) -> ExportedProgram:
    """Refuses a plan that has a step which cannot be C."""
    compiled = build.executable.compiled
    custom_steps = custom_steps_of(compiled)
    arena = _pack((*compiled.memory.blocks, *_outer_blocks(compiled)), build.packs_thoroughly)
    offsets = {block.name: at for block, at in zip(arena.blocks, arena.offsets, strict=True)}
    end, custom_offsets = _aligned(arena.arena_bytes), {}
    for name in compiled.program.state:
        offsets[name], end = end, _aligned(end + compiled.program.infos[name].nbytes)
    for step, instance in custom_steps.items():
        if (state := instance.context.state) is not None:
            custom_offsets[step], end = end, _aligned(end + state.nbytes)
    if frame := compiled.program.fed_by_rows:
        offsets[frame], end = end, end + ALIGNMENT  # its reader's address takes its place
    kernels = _kernels_of(build.executable)
    return ExportedProgram(build, arena, offsets, custom_steps, custom_offsets, end, kernels)


def custom_steps_of(compiled: Compiled) -> dict[Step, Instance]:
    found = {}
    pairs = zip(compiled.steps, compiled.program.operations, strict=True)
    # A step that a device runs is named in preference to the transfer before it.
    for step, operation in sorted(pairs, key=lambda pair: pair[0].kernel in ("upload", "download")):
        code = operation.primitive.code if isinstance(operation.primitive, External) else None
        subject = f"node {step.node!r} cannot be exported as C"
        if step.backend not in HOST_BACKENDS and not operation.idle:
            raise BackendError(
                f"{subject}, because it runs on {step.backend}; compile it for the back end 'cpu'"
            )
        if code is not None:
            if not isinstance(code, Instance) or code.language != "c":
                raise BackendError(
                    f"{subject}, because it runs in Python; write its operator in C, and compile "
                    "it for the back end 'cpu'"
                )
            found[step] = code
    return found


def _outer_blocks(compiled: Compiled) -> list[Block]:
    """An input is needed until its last read, and a result from its first write."""
    program, tensors = compiled.program, compiled.tensors
    ends = {name: 1 for name in program.inputs if name not in (*program.state, program.fed_by_rows)}
    for step in compiled.steps:
        end = step.index + 1 if step.stream is None else program.streams[step.stream].steps.stop
        ends |= {
            tensors[name].storage: end for name in step.inputs if tensors[name].storage in ends
        }
    starts = dict.fromkeys(ends, 0)
    for name in program.results.values():
        starts.setdefault(name, tensors[name].start)
        ends[name] = max(len(compiled.steps), 1)
    for tensor in tensors.values():
        if tensor.storage in starts:
            starts[tensor.storage] = min(starts[tensor.storage], tensor.start)
    return [Block(name, program.infos[name].nbytes, starts[name], ends[name]) for name in starts]


@lru_cache(4)
def _pack(blocks: tuple[Block, ...], is_thorough: bool) -> Layout:
    """Neither search looks at the clock, so a footprint is that of a later export."""
    return pack(blocks, repeatable_search if is_thorough else None, ALIGNMENT)


def _reading_step(compiled: Compiled) -> int | None:
    primitives = enumerate(each.primitive for each in compiled.program.operations)
    return next((index for index, each in primitives if isinstance(each, ReadRows)), None)


def _kernels_of(executable: Executable) -> dict[tuple[int, int, int], Kernel]:
    header, kernels = executable.image._header, {}
    records = section_of(header, "steps", "al_image_step")
    reader = _reading_step(executable.compiled)
    for step, record in zip(executable.compiled.steps, records, strict=True):
        if record.kind == lib.AL_STEP_KERNEL and step.index != reader:
            number = ffi.cast("al_step *", ffi.cast("char *", header) + record.step).primitive
            primitive = ffi.typeof("al_primitive").elements[number].removeprefix("AL_PRIMITIVE_")
            isa = text(lib.al_isa_name(record.isa))
            kernel = Kernel(primitive.lower(), isa, step.kernel.removesuffix(f"_{isa}"))
            kernels[record.isa, number, record.index] = kernel
    return kernels


def _aligned(size: int) -> int:
    return size + -size % ALIGNMENT
