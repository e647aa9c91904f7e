"""`armlab.compile`: checks the options, runs the passes and makes a plan."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from armlab.compiler.driver import compile_graph
from armlab.compiler.streaming.stream import Goal, Optimize
from armlab.errors import ArgumentError, ArgumentTypeError, ArmlabError, GraphError
from armlab.graph.graph import Graph, structure_of
from armlab.graph.operator import blame
from armlab.graph.structure import Structure
from armlab.memory import Pool, TensorInfo
from armlab.memory.planners import Planner
from armlab.runtime.backends import Options, find_backends, thread_count
from armlab.runtime.compile_arguments import CompileArguments
from armlab.runtime.execution.executable import Executable
from armlab.runtime.extend.delegate import Delegate
from armlab.runtime.extend.extensions import Extensions, hints_of
from armlab.runtime.plan import Plan, Shapes


def compile(
    graph: Graph,
    *,
    backends: Sequence[str | Delegate] = ("cpu",),
    options: Options | None = None,
    threads: int | None = None,
    optimize: Literal["speed", "memory"] = "speed",
    watch: Literal["all"] | Iterable[str] | None = None,
    shapes: Shapes | None = None,
    planner: Planner | None = None,
    pool: Pool | None = None,
    debug: bool = False,
) -> Plan:
    """Turns a graph into a plan for fixed shapes.

    backends: an order of preference among "cpu", "reference", "opencl", "gles" and delegates.
    options: for each back end, such as {"opencl": {"device": "Mali", "import_memory": False}}.
    threads: by default, the cores that this process may use.
    optimize: "speed" streams rows between steps where that is faster. "memory" streams and orders
        steps for the fewest working bytes within 1.5 times the time. The results are the same.
    watch: "all", or the names of the values to keep in `plan.watched`.
    shapes: other shapes for inputs. A `TensorInfo` also sets the type and the strides.
    planner: a name or function that `memory.plan` takes.
    pool: takes the arena of its memory from this pool during each run, so that plans can share it.
    debug: poisons dead and padding bytes, and names a step that writes outside its output.
    """
    structure = structure_of(graph).copy()
    as_given = {"threads": threads, "optimize": optimize, "planner": planner, "debug": debug}
    chosen, threads = find_backends(backends, options, hints_of(structure)), thread_count(threads)
    if optimize not in ("speed", "memory"):
        raise ArgumentError(f"optimize must be 'speed' or 'memory', not {optimize!r}")
    if pool is not None and not isinstance(pool, Pool):
        raise ArgumentTypeError(f"pool must be a memory.Pool, not a {type(pool).__name__}")
    if planner is None and optimize == "memory":
        planner = "search"
    if isinstance(watch, Iterable) and not isinstance(watch, str):
        watch = list(watch)
    extensions = Extensions(chosen, threads)
    with extensions.callbacks.freeing_on_error():
        request = _Request(structure, extensions, optimize, watch, planner, pool, debug, {})
        plan = request.plan(shapes or {})
    plan._arguments = CompileArguments.of(structure, backends, options, watch=watch, **as_given)
    return plan


@dataclass(frozen=True)
class _Request:
    """What a plan was compiled from, so that it can be resized."""

    structure: Structure
    extensions: Extensions
    optimize: Optimize
    watch: str | Iterable[str] | None
    planner: Planner | None
    pool: Pool | None
    debug: bool
    inputs: dict[str, TensorInfo]

    def plan(self, shapes: Shapes) -> Plan:
        structure, extensions = self.structure, self.extensions
        inputs = self.inputs | _input_infos(structure, shapes)
        with extensions.building():
            found = extensions.infer(structure, inputs)
            found.raise_faults()
            watched = _watched_values(structure, found.infos, self.watch)
            if not structure.outputs and not watched:
                raise GraphError(
                    "the graph has no outputs; name one with graph.output(name, value)"
                )
            wanted = dict.fromkeys([*structure.outputs.values(), *watched.values()])
            goal = Goal(self.optimize, extensions.threads)
            compiled = compile_graph(
                structure, found, wanted, extensions.backends, planner=self.planner, goal=goal
            )
            extensions.adopt(compiled)
        tensor_of = compiled.program.results
        plan = Plan(
            Executable(compiled, extensions.backends, extensions.threads, extensions),
            {name: tensor_of[value] for name, value in structure.outputs.items()},
            {name: tensor_of[value] for name, value in watched.items()},
            self.pool,
            self.debug,
            replace(self, inputs=inputs).plan,
        )
        is_fused = any(operation.fused for operation in compiled.program.operations)
        # Users' code is prepared for one plan at a time.
        if is_fused and not extensions.in_use and not extensions.takes_unsupported:
            plan._unfused = replace(self, inputs=inputs)._watching_plan
        return plan

    def _watching_plan(self) -> Plan:
        extensions = Extensions(self.extensions.backends, self.extensions.threads)
        return replace(self, extensions=extensions, watch="all", pool=None).plan({})


def _input_infos(structure: Structure, shapes: Shapes) -> dict[str, TensorInfo]:
    if not isinstance(shapes, Mapping):
        raise ArgumentTypeError(f"shapes must map input names to shapes, not be {shapes!r}")
    infos = {}
    for name, shape in shapes.items():
        if name not in structure.inputs:
            raise ArgumentError(
                f"shapes names {name!r}, but the inputs are {list(structure.inputs)}"
            )
        declared = structure.inputs[name]
        try:
            infos[name] = (
                shape
                if isinstance(shape, TensorInfo)
                else TensorInfo(
                    shape,
                    declared.dtype,
                    layout=declared.layout,
                    quantization=declared.quantization,
                )
            )
        except ArmlabError as error:
            raise blame(f"input {name!r}", error) from None
    return infos


def _watched_values(
    structure: Structure, infos: Mapping[str, TensorInfo], watch: str | Iterable[str] | None
) -> dict[str, str]:
    """The value behind each watched name. An output's name hides a value's."""
    known = {value: value for value in infos if value not in structure.constants}
    known |= structure.outputs
    if watch == "all":
        return known
    if watch is None:
        return {}
    names = list(watch) if isinstance(watch, Iterable) and not isinstance(watch, str) else [watch]
    for name in names:
        if not isinstance(name, str) or name not in known:
            some = ", ".join(map(repr, list(known)[:12])) + (", …" if len(known) > 12 else "")
            raise ArgumentError(f"there is no value {name!r} to watch; the graph has {some}")
    return {name: known[name] for name in names}
