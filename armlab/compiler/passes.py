"""The passes in their order. None of them changes the user's graph."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from armlab.compiler.lower import lower
from armlab.compiler.pack_rows import pack_rows
from armlab.compiler.place import Backend, Step, place
from armlab.compiler.plan_memory import Placement, find_lifetimes, pack_arena
from armlab.compiler.program import Program
from armlab.compiler.share_memory import share_memory
from armlab.compiler.validate import validate
from armlab.graph.inference import Inference
from armlab.graph.structure import Structure
from armlab.memory import TensorInfo
from armlab.memory.layout import Layout
from armlab.memory.planners import Planner


@dataclass(frozen=True)
class Compiled:
    program: Program
    steps: tuple[Step, ...]
    tensors: dict[str, Placement]
    memory: Layout


def run_passes(
    structure: Structure,
    found: Inference,
    wanted: Mapping[str, TensorInfo | None],
    backends: Sequence[Backend],
    planner: Planner | None,
) -> Compiled:
    program = lower(structure, found, wanted)
    pack_rows(program)
    homes = share_memory(program)
    tensors = find_lifetimes(program, homes)
    validate(program.operations, tensors)
    steps = place(program, backends, _known_names(structure, found, program))
    return Compiled(program, steps, tensors, pack_arena(tensors, planner))


def _known_names(structure: Structure, found: Inference, program: Program) -> dict[str, list[str]]:
    names = {value: [value] for value in found.infos}
    for output, value in structure.outputs.items():
        known = names.setdefault(program.results[value], [])
        if output not in known:
            known.append(output)
    return names
