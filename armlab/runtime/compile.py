"""`armlab.compile`: checks the options, runs the passes and makes a plan."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from armlab.compiler.driver import compile_graph
from armlab.compiler.float16 import Precision
from armlab.compiler.streaming.stream import Feed, Goal, Optimize
from armlab.errors import ArgumentError, ArgumentTypeError, ArmlabError, BackendError, GraphError
from armlab.graph.aliases import resolve_aliases
from armlab.graph.graph import Graph, structure_of
from armlab.graph.operator import blame
from armlab.graph.structure import Structure
from armlab.memory import Pool, TensorInfo
from armlab.memory.devices import HOST_BACKENDS
from armlab.memory.info import dense
from armlab.memory.planners import Planner, repeatable_search
from armlab.runtime.backends import Options, find_backends
from armlab.runtime.build import Build, Shapes
from armlab.runtime.compile_arguments import CompileArguments
from armlab.runtime.execution.executable import Executable
from armlab.runtime.execution.state import State
from armlab.runtime.extend.delegate import Delegate
from armlab.runtime.extend.extensions import Extensions, hints_of
from armlab.runtime.plan import Plan
from armlab.runtime.runners.emulated import EmulatedRunner
from armlab.runtime.runners.local import LocalRunner
from armlab.runtime.runners.remote import RemoteRunner
from armlab.runtime.runners.runner import NoRunner
from armlab.targets.host import thread_count
from armlab.targets.target import Target, as_target


def compile(
    graph: Graph,
    *,
    target: str | Target = "host",
    backends: Sequence[str | Delegate] = ("cpu",),
    options: Options | None = None,
    threads: int | None = None,
    optimize: Literal["speed", "memory"] = "speed",
    precision: Literal["float32", "float16"] = "float32",
    feed: Literal["whole", "rows"] = "whole",
    watch: Literal["all"] | Iterable[str] | None = None,
    shapes: Shapes | None = None,
    planner: Planner | None = None,
    pool: Pool | None = None,
    debug: bool = False,
) -> Plan:
    """Turns a graph into a plan for fixed shapes.

    target: the processor to compile for: "host", which is this machine, another of `targets()`,
        or a `Board`.
    backends: an order of preference among "cpu", "reference", "opencl", "gles" and delegates.
    options: for each back end, such as {"opencl": {"device": "Mali", "import_memory": False}}.
    threads: by default, the target's cores. The host's are those that this process may use.
    optimize: "speed" streams rows between steps where that is faster. "memory" streams and orders
        steps for the fewest working bytes within 1.5 times the time. The results are the same.
        For a microcontroller whose RAM is known, "speed" gives the fastest plan that fits.
    feed: with "rows", a microcontroller's export asks for its first input a few rows at a time.
    precision: "float16" has float convolutions and matrix products compute in that type, which
        is faster on the Arm cores that have it, and less exact. On any other processor, only
        backends=["reference"] takes it. Inputs and outputs keep their types.
    watch: "all", or the names of the values to keep in `plan.watched`.
    shapes: other shapes for inputs. A `TensorInfo` also sets the type and the strides.
    planner: a name or function that `memory.plan` takes.
    pool: takes the arena of its memory from this pool during each run, so that plans can share it.
    debug: poisons dead and padding bytes, and names a step that writes outside its output.
    """
    structure = structure_of(graph).copy()
    as_given = {"threads": threads, "optimize": optimize, "planner": planner, "debug": debug}
    as_given["precision"] = precision
    target = as_target(target)
    chosen = find_backends(backends, options, hints_of(structure), target)
    threads = thread_count(target.cores if threads is None else threads)
    if optimize not in ("speed", "memory"):
        raise ArgumentError(f"optimize must be 'speed' or 'memory', not {optimize!r}")
    _check_precision(precision, chosen.preferred, target)
    if feed not in ("whole", "rows"):
        raise ArgumentError(f"feed must be 'whole' or 'rows', not {feed!r}")
    if feed == "rows" and not target.is_microcontroller:
        raise ArgumentError(f"feed='rows' is for microcontrollers, and {target.name} is none")
    if target.is_microcontroller and threads > 1:
        raise ArgumentError(f"{target.name} runs one thread, so threads cannot be {threads}")
    if pool is not None and not isinstance(pool, Pool):
        raise ArgumentTypeError(f"pool must be a memory.Pool, not a {type(pool).__name__}")
    if planner is None and optimize == "memory":
        planner = "search" if target.is_host else repeatable_search
    if isinstance(watch, Iterable) and not isinstance(watch, str):
        watch = list(watch)
    extensions = Extensions(chosen, threads)
    with extensions.callbacks.freeing_on_error():
        request = _Request(
            structure, target, extensions, optimize, watch, planner, pool, debug, {}, precision
        )
        build = replace(request, feed=feed).build(shapes or {})
    arguments = CompileArguments.of(
        structure, backends, options, target=target, feed=feed, watch=watch, pool=pool, **as_given
    )
    return Plan(build, arguments, structure.input_aliases(), structure.output_aliases())


@dataclass(frozen=True)
class _Request:
    """What a plan was compiled from, so that it can be resized."""

    structure: Structure
    target: Target
    extensions: Extensions
    optimize: Optimize
    watch: str | Iterable[str] | None
    planner: Planner | None
    pool: Pool | None
    debug: bool
    inputs: dict[str, TensorInfo]
    precision: Precision
    feed: Feed = "whole"

    def build(self, shapes: Shapes) -> Build:
        build = self._build(shapes, None)
        if not self.target.is_microcontroller or self.target.ram is None:
            return build
        from armlab.deploy.fitting import fitted

        return fitted(build, self.target.ram)

    def _build(self, shapes: Shapes, route: int | None) -> Build:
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
            costs, is_micro = self.target.costs, self.target.is_microcontroller
            goal = Goal(self.optimize, extensions.threads, costs, self.feed, is_micro, route)
            compiled = compile_graph(
                structure,
                found,
                wanted,
                extensions.backends,
                planner=self.planner,
                goal=goal,
                precision=self.precision,
            )
            extensions.adopt(compiled)
        tensor_of = compiled.program.results
        executable = Executable(compiled, extensions.backends, extensions.threads, extensions)
        current = replace(self, inputs=inputs)
        is_fused = any(operation.fused for operation in compiled.program.operations)
        # Watching also gives each value of a float16 plan the type that the graph has for it.
        is_fused |= self.precision == "float16" and self.watch != "all"
        # Users' code is prepared for one plan at a time.
        can_unfuse = is_fused and not extensions.in_use and not extensions.takes_unsupported
        runs_here = self.target.runs_here
        build = Build(
            self.target,
            executable,
            LocalRunner(executable, self.pool, self.debug) if runs_here else NoRunner(self.target),
            State(executable),
            outputs={name: tensor_of[value] for name, value in structure.outputs.items()},
            watched={name: tensor_of[value] for name, value in watched.items()},
            resized=current.build,
            at_route=partial(current._build, {}),
            unfused=current._watching_all if can_unfuse else None,
            packs_thoroughly=goal.counts_bytes or self.planner == "search",
        )
        runner = RemoteRunner if self.target.is_remote else EmulatedRunner
        return build if runs_here or self.debug else replace(build, runner=runner(build))

    def _watching_all(self) -> Build:
        extensions = Extensions(self.extensions.backends, self.extensions.threads)
        return replace(self, extensions=extensions, watch="all", pool=None).build({})


def _check_precision(precision: object, backends: Sequence[str], target: Target) -> None:
    if precision not in ("float32", "float16"):
        raise ArgumentError(f"precision must be 'float32' or 'float16', not {precision!r}")
    for name in backends if precision == "float16" else ():
        if name not in HOST_BACKENDS:
            raise BackendError(f"{name} does not compute in float16; only cpu and reference do")
        if name == "cpu" and not target.has_float16:
            where = f"this machine's {target.isa}" if target.is_host else target.name
            raise BackendError(
                f"{where} has no float16 arithmetic. Compile for a target that has, such as "
                "cortex-a76, or use the back end reference to see its results here, slowly"
            )


def _input_infos(structure: Structure, shapes: Shapes) -> dict[str, TensorInfo]:
    if not isinstance(shapes, Mapping):
        raise ArgumentTypeError(f"shapes must map input names to shapes, not be {shapes!r}")
    infos = {}
    for name, shape in resolve_aliases(shapes, structure.input_aliases()).items():
        if name not in structure.inputs:
            raise ArgumentError(
                f"shapes names {name!r}, but the inputs are {list(structure.inputs)}"
            )
        declared = structure.inputs[name]
        if isinstance(shape, TensorInfo) and shape.chroma_pitch:
            shape = dense(shape)  # a kernel's rows have one pitch, so a run packs the frame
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
    aliases = structure.input_aliases() | structure.output_aliases()
    names = [aliases.get(name, name) if isinstance(name, str) else name for name in names]
    for name in names:
        if not isinstance(name, str) or name not in known:
            some = ", ".join(map(repr, list(known)[:12])) + (", …" if len(known) > 12 else "")
            raise ArgumentError(f"there is no value {name!r} to watch; the graph has {some}")
    return {name: known[name] for name in names}
