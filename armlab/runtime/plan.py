"""A graph compiled for fixed shapes, with its arena."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import NDArray

from armlab.compiler.connect import Edge
from armlab.compiler.driver import Compiled
from armlab.compiler.memory.lifetimes import Placement
from armlab.compiler.notes import ValueNote
from armlab.compiler.steps import Step
from armlab.compiler.streaming.rings import Stream
from armlab.errors import ArgumentError, ArgumentTypeError, BackendError, CancelledError
from armlab.graph.aliases import resolve_aliases, with_aliases
from armlab.memory import Device, Layout, TensorInfo
from armlab.memory.locks import new_lock
from armlab.memory.weak import WeakValues
from armlab.runtime.build import Build, Shapes
from armlab.runtime.compile_arguments import CompileArguments
from armlab.runtime.extend.callbacks import Callback
from armlab.runtime.extend.opaque import Partition
from armlab.runtime.footprint import Footprint
from armlab.runtime.image.plan_image import PlanImage
from armlab.runtime.inputs import Input, bind_inputs
from armlab.runtime.outputs import Out, bind_outputs, can_be_written_directly
from armlab.runtime.profiling.profile import Profile
from armlab.runtime.runners.emulated import EmulatedRunner
from armlab.runtime.runners.fast_path import FastRun
from armlab.runtime.runners.local import LocalRunner
from armlab.runtime.runners.remote import RemoteRunner
from armlab.runtime.runners.runner import Results, Runner
from armlab.runtime.stepping.stepper import Stepper, values_of
from armlab.targets.target import Target

if TYPE_CHECKING:
    from armlab.deploy.fitting import Alternative
    from armlab.deploy.footprint import ExportFootprint
    from armlab.microscope.recording import Recording
    from armlab.ui import MemoryView

MAX_PROFILE_RUNS = 100_000
LayerCallback = Callable[[Step, dict[str, NDArray[Any]]], object]


class Plan:
    """What `compile` returns. Any thread may call any method, and runs take turns."""

    def __init__(
        self,
        build: Build,
        arguments: CompileArguments,
        input_aliases: Mapping[str, str],
        output_aliases: Mapping[str, str],
    ) -> None:
        self._arguments = arguments
        self._input_aliases, self._output_aliases = input_aliases, output_aliases
        aliases = {**input_aliases, **output_aliases}
        self._signature_names = {key: alias for alias, key in aliases.items()}  # for the views
        self._lock = new_lock()  # for the state, the watched values and a change of build
        self._runners: WeakValues[int, Runner] = WeakValues()  # a profile may outlast a resize
        self._cancellations = 0
        self._adopt(build)

    @property
    def target(self) -> Target:
        """The processor that it was compiled for."""
        return self._build.target

    @property
    def precision(self) -> str:
        """What its float convolutions compute in: "float32" or "float16"."""
        return str(self._arguments.keywords["precision"])

    @property
    def image(self) -> PlanImage:
        """What a runner loads: the steps, their turns and the packed weights."""
        return self._build.executable.image

    @property
    def steps(self) -> tuple[Step, ...]:
        return self._compiled.steps

    @property
    def memory(self) -> Layout:
        """The host's arena. A block's start and end are indices of steps."""
        return self._compiled.memory

    @property
    def arenas(self) -> Mapping[str, Layout]:
        """The arena of "host", and of each back end that keeps tensors on its device."""
        return MappingProxyType(self._compiled.arenas)

    @property
    def streams(self) -> tuple[Stream, ...]:
        """The runs of steps that pass rows through rings, in place of whole tensors."""
        return tuple(self._compiled.program.streams)

    @property
    def edges(self) -> tuple[Edge, ...]:
        """How each tensor gets from one back end to another, and why."""
        return self._compiled.edges

    @property
    def devices(self) -> dict[str, Device]:
        """The device of each back end that has one and runs a step."""
        return self._build.devices

    @property
    def partitions(self) -> tuple[Partition, ...]:
        """The nodes that each kernel of a delegate runs, in the order of the steps."""
        extensions = self._build.executable.extensions
        return extensions.partitions if extensions else ()

    @property
    def callbacks(self) -> tuple[Callback, ...]:
        """Each call of custom operators' and delegates' Python; of the runs, the last only."""
        extensions = self._build.executable.extensions
        return extensions.callbacks.log if extensions else ()

    @property
    def tensors(self) -> Mapping[str, Placement]:
        """Where each tensor that a step reads or writes lies."""
        return MappingProxyType(self._compiled.tensors)

    @property
    def value_notes(self) -> Mapping[str, ValueNote]:
        """What became of each named value that has no whole tensor of its own."""
        return MappingProxyType(self._compiled.value_notes)

    @property
    def inputs(self) -> dict[str, TensorInfo]:
        return with_aliases(dict(self._build.inputs), self._input_aliases)

    @property
    def outputs(self) -> dict[str, TensorInfo]:
        build = self._build
        infos = {name: build.executable.results[tensor] for name, tensor in build.outputs.items()}
        return with_aliases(infos, self._output_aliases)

    @property
    def threads(self) -> int:
        return self._build.executable.threads

    @property
    def working_bytes(self) -> int:
        """The arenas, the scratch of all threads, the inputs and the outputs; not the constants."""
        return self._footprint.working_bytes

    @property
    def footprint(self) -> "ExportFootprint":
        """The RAM and flash of its export. It raises for a plan that cannot be exported."""
        from armlab.deploy.footprint import footprint_of
        from armlab.deploy.program import program_of

        return footprint_of(program_of(self))

    def alternatives(self) -> "list[Alternative]":
        """For a microcontroller, the plans from the fastest to the smallest, with their RAM."""
        from armlab.deploy.fitting import alternatives

        return alternatives(self)

    @property
    def watched(self) -> dict[str, NDArray[Any]]:
        """The values that `compile` was asked to watch, from the last run."""
        return self._watched

    def run(
        self, /, *inputs: Input, out: Out | None = None, **named: Input
    ) -> dict[str, NDArray[Any]]:
        """Takes the inputs by position or by name, and returns new arrays by output name.

        `out` has arrays to write into instead: one for each output, or some by name. If the graph
        has an input called "out", the keyword is that input.
        """
        if out is not None:
            if "out" not in self._build.inputs and "out" not in self._input_aliases:
                return self._run_into(out, inputs, named)
            named["out"] = cast(Input, out)
        if (fast := self._fast_path) and (outputs := fast(inputs, named)):
            return outputs
        with self._lock:
            build = self._build
            return self._finish(build, build.runner.run(self._bind(build, inputs, named)))

    def run_with(
        self, callback: LayerCallback, /, *inputs: Input, **named: Input
    ) -> dict[str, NDArray[Any]]:
        """Runs as `run` does, and calls `callback(step, values)` after each step.

        `values` has copies of the graph's values that the step left in memory, by name. An
        exception in the callback ends the run.
        """
        if not callable(callback):
            raise ArgumentTypeError("run_with takes a function of (step, values), then the inputs")
        with self._lock:
            build = self._build
            stepper = build.runner.stepper(self._bind(build, inputs, named))
            for step in build.executable.compiled.steps:
                stepper.step()
                callback(step, {name: t.numpy() for name, t in values_of(stepper, step).items()})
            results = {name: stepper.tensor(name).numpy() for name in build.executable.results}
            return self._finish(build, results)

    def reset(self) -> None:
        """Makes recurrent layers forget the earlier runs."""
        with self._lock:
            self._build.state.reset()
            if extensions := self._build.executable.extensions:
                extensions.reset()

    def resize(self, shapes: Shapes) -> None:
        """Plans again for other input shapes. If they do not fit, the plan keeps its own.

        Custom operators and delegates' kernels stay, and are prepared again.
        """
        with self._lock:
            build = self._build
            if extensions := build.executable.extensions:
                extensions.check_current(build.executable.compiled)
            try:
                self._adopt(build.resized(shapes))
            except BaseException:
                if extensions:
                    self._adopt(build.resized({}))
                raise

    def close(self) -> None:
        """Frees its custom operators, its delegates' kernels and its connection to a board now."""
        with self._lock:
            if isinstance(runner := self._build.runner, RemoteRunner):
                runner.disconnect()
            if extensions := self._build.executable.extensions:
                extensions.close()

    def __enter__(self) -> "Plan":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def profile(self, /, *inputs: Input, runs: int = 50, **named: Input) -> Profile:
        """Times `runs` runs, step by step and thread by thread. They leave the state as it is.

        Only this machine and a `Board` are timed. Any other target gives an `InstructionProfile`.
        """
        if not isinstance(runs, int | np.integer) or not 1 <= runs <= MAX_PROFILE_RUNS:
            raise ArgumentError(f"runs must be from 1 to {MAX_PROFILE_RUNS:,}, not {runs!r}")
        build = self._build
        runner = build.runner
        if isinstance(runner, LocalRunner) and build.target.is_estimated:
            runner = EmulatedRunner(build)  # this machine's times would not be the target's
            self._runners[id(runner)] = runner
        if isinstance(runner, EmulatedRunner):
            return runner.count(self._bind(build, inputs, named))
        _, spans, dropped = runner.record(self._bind(build, inputs, named), int(runs))
        profile = build.profile_of(spans, dropped, self._signature_names)
        if not build.target.is_host:
            with suppress(BackendError):  # a report then says that it cannot be exported
                profile._export_footprint = self.footprint
        return profile

    def stepper(self, /, *inputs: Input, **named: Input) -> Stepper:
        """Starts a run that pauses after each step, in an arena of its own with this layout."""
        build = self._build
        return build.runner.stepper(self._bind(build, inputs, named))

    def examine(
        self,
        /,
        *inputs: Input,
        step: int | str | range | None = None,
        rows: range | None = None,
        **named: Input,
    ) -> "Recording":
        """Records a step's Cortex-A machine code in an emulator. It leaves the state as it is.

        `step` is an index of `steps`, a range of them, or a node's name; by default, the first
        that has a kernel. `rows` are those of its output to compute: all, or a band if it is large.
        """
        from armlab.microscope.specimen import Specimen

        specimen = Specimen(self, self._bind(self._build, inputs, named))
        before = self._cancellations

        def check_cancelled() -> None:
            if self._cancellations != before:
                raise CancelledError("the recording was cancelled")

        return specimen.examine(step, rows, check_cancelled)

    def cancel(self) -> None:
        """From another thread, stops the run or profile in progress, which raises."""
        self._cancellations += 1
        for runner in self._runners.values():
            runner.cancel()

    def export(self, folder: str | os.PathLike[str], name: str = "model") -> Path:
        """Writes the plan into `folder` as C, in which every name starts with `name`.

        It replaces an earlier export there, and never touches another file.
        """
        from armlab.deploy.export import export

        return export(self, folder, name)

    def show(self, /, *inputs: Input, **named: Input) -> "MemoryView":
        """A widget that draws the arena. Given the inputs, it steps through a real run."""
        from armlab.ui import MemoryView

        named = resolve_aliases(named, self._input_aliases)
        given = bind_inputs(self._build.inputs, inputs, named) if inputs or named else ()
        return MemoryView(self, *given)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle or a copy is compiled anew, with the same options and shapes."""
        if self._arguments.uses_pool:
            raise ArgumentTypeError(
                "a plan with a pool cannot be pickled or copied, since the pool's memory belongs "
                "to this process; compile it without pool="
            )
        return self._arguments.compile, (dict(self._build.inputs),)

    def _ipython_display_(self) -> None:
        from armlab.ui.shared.display import display_plan

        display_plan(self)

    def _repr_html_(self) -> str:
        from armlab.ui.shared.display import plan_html

        return plan_html(self)

    def __repr__(self) -> str:
        total = f"{'at least ' * bool(self.partitions)}{self.working_bytes:,} working bytes"
        sizes = f"arena {self.memory.arena_bytes:,} of {total}, for {self.target.isa}"
        return f"<Plan of {len(self.steps)} steps on {self.threads} threads: {sizes}>"

    @property
    def _compiled(self) -> Compiled:
        return self._build.executable.compiled

    @property
    def _footprint(self) -> Footprint:
        return self._build.footprint

    def _adopt(self, build: Build) -> None:
        fast_path = build.fast_path()
        if fast_path and build.executable.compiled.program.state:
            fast_path = _taking_turns(fast_path, self._lock)
        if fast_path and self._output_aliases:
            fast_path = _with_output_aliases(fast_path, self._output_aliases)
        self._runners[id(build.runner)] = build.runner
        self._watched: dict[str, NDArray[Any]] = {}
        self._build, self._fast_path = build, fast_path

    def _bind(
        self, build: Build, inputs: Sequence[Input], named: Mapping[str, Input]
    ) -> list[Input]:
        """What the runner takes."""
        named = resolve_aliases(named, self._input_aliases) if named else named
        return [*bind_inputs(build.inputs, inputs, named), *build.state.arrays]

    def _run_into(
        self, out: Out, inputs: Sequence[Input], named: Mapping[str, Input]
    ) -> dict[str, NDArray[Any]]:
        with self._lock:
            build = self._build
            given = self._bind(build, inputs, named)
            arrays = bind_outputs(self.outputs, out, self._output_aliases)
            if isinstance(runner := build.runner, LocalRunner):
                direct = [name for name, a in arrays.items() if can_be_written_directly(a, given)]
                results = runner.run(given, {build.outputs[name]: arrays[name] for name in direct})
            else:
                results = runner.run(given)
            outputs = self._finish(build, results)
        for name, array in arrays.items():
            if outputs[name] is not array:
                array[...] = outputs[name]
        return with_aliases({**outputs, **arrays}, self._output_aliases)

    def _finish(self, build: Build, results: Results) -> dict[str, NDArray[Any]]:
        build.state.advance(results)
        if build.watched:
            watched = {name: results[tensor] for name, tensor in build.watched.items()}
            self._watched = with_aliases(watched, {**self._input_aliases, **self._output_aliases})
        outputs, handed_out = {}, set()
        for name, tensor in build.outputs.items():
            outputs[name] = results[tensor].copy() if tensor in handed_out else results[tensor]
            handed_out.add(tensor)
        return with_aliases(outputs, self._output_aliases)


def _taking_turns(run: FastRun, lock: AbstractContextManager[bool]) -> FastRun:
    def locked(inputs: tuple[Any, ...], named: Mapping[str, Any]) -> Results | None:
        with lock:
            return run(inputs, named)

    return locked


def _with_output_aliases(run: FastRun, aliases: Mapping[str, str]) -> FastRun:
    return lambda inputs, named: (outputs := run(inputs, named)) and with_aliases(outputs, aliases)


def layer_by_layer(plan: Plan) -> Plan:
    """A plan with the same results and state, which stores the values that this one fuses."""
    if (build := plan._build).unfused is None:
        return plan
    unfused = replace(build.unfused(), state=build.state)
    return Plan(unfused, plan._arguments, plan._input_aliases, plan._output_aliases)


def state_of(plan: Plan) -> dict[str, NDArray[Any]]:
    """A copy of what the next run will read, for another plan of the same graph."""
    with plan._lock:
        return plan._build.state.copied()


def set_state(plan: Plan, arrays: Mapping[str, NDArray[Any]]) -> None:
    with plan._lock:
        plan._build.state.take(arrays)
