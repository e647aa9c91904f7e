"""The compiler's driver: the passes in their order. None of them changes the user's graph."""

from collections.abc import Mapping
from dataclasses import dataclass

from armlab.compiler.backend import Backend, Backends, Kernel
from armlab.compiler.connect import Edge, connect
from armlab.compiler.delegation import delegate_nodes, name_true_ends
from armlab.compiler.float16 import Precision, use_float16
from armlab.compiler.lower import lower
from armlab.compiler.memory.aliasing import compute_in_place, share_memory
from armlab.compiler.memory.lifetimes import Placement, find_lifetimes, pack_arenas
from armlab.compiler.memory.validate import validate
from armlab.compiler.notes import ValueNote, describe_values
from armlab.compiler.pack_rows import pack_rows
from armlab.compiler.place import place
from armlab.compiler.program import Program
from armlab.compiler.rewrites import FUSIONS, SIMPLIFICATIONS, rewrite
from armlab.compiler.steps import Step, choose_kernels, describe_steps
from armlab.compiler.streaming.feeding import feed_by_rows
from armlab.compiler.streaming.stream import Goal, stream
from armlab.compiler.waits import find_waits
from armlab.graph.inference import Inference
from armlab.graph.structure import Structure
from armlab.memory import TensorInfo
from armlab.memory.devices import HOST
from armlab.memory.info import with_strides
from armlab.memory.layout import Layout
from armlab.memory.planners import Planner


@dataclass(frozen=True)
class Compiled:
    program: Program
    steps: tuple[Step, ...]
    tensors: dict[str, Placement]
    arenas: dict[str, Layout]
    kernels: tuple[Kernel, ...]
    edges: tuple[Edge, ...]
    value_notes: dict[str, ValueNote]

    @property
    def memory(self) -> Layout:
        return self.arenas[HOST]


def compile_graph(
    structure: Structure,
    inference: Inference,
    wanted: Mapping[str, TensorInfo | None],
    backends: Backends[Backend],
    *,
    planner: Planner | None = None,
    on_devices: Mapping[str, str] | None = None,
    goal: Goal = Goal(),  # noqa: B008
    precision: Precision = "float32",
) -> Compiled:
    """Compiles the `wanted` values, each with the strides that it must have, if any.

    `on_devices` has the memory of each input and wanted value that is not on the host.
    """
    inference, partitions = delegate_nodes(structure, inference, wanted, backends, goal.threads)
    program = lower(structure, inference, wanted)
    for value, memory in (on_devices or {}).items():
        _put_on_device(program, value, memory, structure.inputs.get(value) or wanted[value])
    hints = {node.name: node.backend for node in inference.order if node.backend}
    rewrite(SIMPLIFICATIONS, program, backends, hints)
    if precision == "float16":
        use_float16(program, hints)
    pack_rows(program)
    place(program, backends, hints)
    rewrite(FUSIONS, program, backends, hints)
    if goal.feed == "rows":
        feed_by_rows(program, backends.owner_of(HOST))
    names = _known_names(structure, inference, program)
    edges = name_true_ends(connect(program, backends), partitions)
    allocations = share_memory(program)
    stream(program, allocations, backends, goal)
    compute_in_place(program, allocations)
    tensors = find_lifetimes(program, allocations)
    validate(program.operations, tensors, program.streams)
    kernels, arenas = choose_kernels(program, backends), pack_arenas(tensors, planner)
    waits = find_waits(program, backends, tensors, arenas[HOST])
    steps = describe_steps(program, kernels, names, waits)
    notes = describe_values(program, tensors, names)
    return Compiled(program, steps, tensors, arenas, kernels, edges, notes)


def _put_on_device(program: Program, value: str, memory: str, given: TensorInfo | None) -> None:
    """Its buffer starts at a multiple of 16 bytes, so that a kernel knows what is aligned."""
    name = program.results.get(value, value)
    info = program.infos[name]
    lead = (given.offset - info.offset) % 16 if given else 0
    program.infos[name] = with_strides(info, info.strides, info.offset + lead)
    program.memories[name] = memory


def _known_names(
    structure: Structure, inference: Inference, program: Program
) -> dict[str, list[str]]:
    names = {value: [value] for value in inference.infos}
    for output, value in structure.outputs.items():
        known = names.setdefault(program.results[value], [])
        if output not in known:
            known.append(output)
    return names
