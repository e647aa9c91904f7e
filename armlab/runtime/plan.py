"""A graph compiled for fixed shapes, with its arena."""

import functools
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from armlab._native import CData, ffi
from armlab.compiler.connect import Edge
from armlab.compiler.memory.lifetimes import Placement
from armlab.compiler.steps import Step
from armlab.compiler.streaming.rings import Stream
from armlab.errors import (
    AllocationError,
    ArgumentError,
    ArgumentTypeError,
    CancelledError,
    StateError,
)
from armlab.memory import Device, Layout, Pool, TensorInfo
from armlab.memory.devices import HOST
from armlab.memory.info import is_dense
from armlab.memory.tensor import backing, lend
from armlab.memory.turns import new_turn
from armlab.runtime.backends import current_isa
from armlab.runtime.compile_arguments import CompileArguments
from armlab.runtime.execution.executable import Executable
from armlab.runtime.execution.fast_path import DirectRun, bind_directly
from armlab.runtime.execution.interrupts import ends_loans_if_interrupted
from armlab.runtime.execution.pooled_arenas import PooledArenas
from armlab.runtime.execution.state import State
from armlab.runtime.extend.callbacks import Callback
from armlab.runtime.extend.opaque import Partition
from armlab.runtime.footprint import Footprint
from armlab.runtime.inputs import Input, as_planned, bind_inputs
from armlab.runtime.loads import Load, loads_of
from armlab.runtime.profiling.profile import Profile, Trace
from armlab.runtime.stepping.stepper import Stepper, values_of
from armlab.runtime.stepping.workspace import run_checked

if TYPE_CHECKING:
    from armlab.ui import MemoryView

MAX_PROFILE_RUNS = 100_000
_SPANS_BETWEEN_DRAINS = 8192  # for each thread; after each run, a drain costs more than the spans
Shapes = Mapping[str, Sequence[int] | TensorInfo]
LayerCallback = Callable[[Step, dict[str, NDArray[Any]]], object]


class Plan:
    """What `compile` returns. Runs from several threads take turns."""

    _arguments: CompileArguments  # `compile` sets it, and a resize keeps it

    def __init__(
        self,
        executable: Executable,
        outputs: Mapping[str, str],
        watched: Mapping[str, str],
        pool: Pool | None,
        debug: bool,
        rebuild: Callable[[Shapes], "Plan"],
    ) -> None:
        """`outputs` and `watched` give the plan's tensor behind each name."""
        self._executable, self._debug, self._rebuild = executable, debug, rebuild
        self._outputs, self._watched_tensors = outputs, watched
        self._watched: dict[str, NDArray[Any]] = {}
        self._unfused: Callable[[], Plan] | None = None
        self._packed = [is_dense(info) for info in executable.inputs.values()]
        self._turn = new_turn()
        self._state = State(executable)
        self._cancellations = 0
        self._isa = current_isa()
        self._arenas = executable.declare_arenas()
        self._pooled = None if pool is None else PooledArenas(pool, self._arenas.values())
        for arena in self._arenas.values():
            arena.allocate()
        # Nobody else can free or map an arena of the plan's own, so a run need not borrow it.
        self._own_arena = None if pool else backing(self._arenas[HOST])[0].ctypes.data
        self._direct = self._direct_run()

    @property
    def steps(self) -> tuple[Step, ...]:
        return self._executable.compiled.steps

    @property
    def memory(self) -> Layout:
        """The host's arena. A block's start and end are indices of steps."""
        return self._executable.compiled.memory

    @property
    def arenas(self) -> Mapping[str, Layout]:
        """The arena of "host", and of each back end that keeps tensors on its device."""
        return MappingProxyType(self._executable.compiled.arenas)

    @property
    def streams(self) -> tuple[Stream, ...]:
        """The runs of steps that pass rows through rings, in place of whole tensors."""
        return tuple(self._executable.compiled.program.streams)

    @property
    def edges(self) -> tuple[Edge, ...]:
        """How each tensor gets from one back end to another, and why."""
        return self._executable.compiled.edges

    @property
    def devices(self) -> dict[str, Device]:
        """The device of each back end that has one and runs a step."""
        used = {step.backend for step in self.steps}
        return {name: device for name, device in self._executable.devices.items() if name in used}

    @property
    def partitions(self) -> tuple[Partition, ...]:
        """The nodes that each kernel of a delegate runs, in the order of the steps."""
        return self._executable.extensions.partitions if self._executable.extensions else ()

    @property
    def callbacks(self) -> tuple[Callback, ...]:
        """Each call of custom operators' and delegates' Python; of the runs, the last only."""
        return self._executable.extensions.callbacks.log if self._executable.extensions else ()

    @property
    def tensors(self) -> Mapping[str, Placement]:
        """Where each tensor that a step reads or writes lies."""
        return MappingProxyType(self._executable.compiled.tensors)

    @property
    def inputs(self) -> dict[str, TensorInfo]:
        return dict(self._executable.given)

    @property
    def outputs(self) -> dict[str, TensorInfo]:
        return {name: self._executable.results[tensor] for name, tensor in self._outputs.items()}

    @property
    def threads(self) -> int:
        return self._executable.threads

    @property
    def working_bytes(self) -> int:
        """The arenas, the scratch of all threads, the inputs and the outputs; not the constants."""
        outside = (*self._executable.inputs.values(), *self._executable.results.values())
        arenas = sum(layout.arena_bytes for layout in self.arenas.values())
        return arenas + self._executable.scratch_bytes + sum(info.nbytes for info in outside)

    @property
    def watched(self) -> dict[str, NDArray[Any]]:
        """The values that `compile` was asked to watch, from the last run."""
        return self._watched

    def run(self, /, *inputs: Input, **named: Input) -> dict[str, NDArray[Any]]:
        """Takes the inputs by position or by name, and returns new arrays by output name."""
        if (direct := self._direct) and (outputs := direct(inputs, named)):
            return outputs
        with self._turn:
            given = [*bind_inputs(self._executable.given, inputs, named), *self._state.arrays]
            if self._debug:
                return self._finish(run_checked(self._executable, given))
            return self._finish(self._run(given, self._new_results(), ffi.NULL))

    def run_with(
        self, callback: LayerCallback, /, *inputs: Input, **named: Input
    ) -> dict[str, NDArray[Any]]:
        """Runs as `run` does, and calls `callback(step, values)` after each step.

        `values` has copies of the graph's values that the step left in memory, by name. An
        exception in the callback ends the run.
        """
        if not callable(callback):
            raise ArgumentTypeError("run_with takes a function of (step, values), then the inputs")
        with self._turn:
            stepper = self.stepper(*inputs, **named)
            for step in self.steps:
                stepper.step()
                callback(step, {name: t.numpy() for name, t in values_of(stepper, step).items()})
            return self._finish({n: stepper.tensor(n).numpy() for n in self._executable.results})

    def reset(self) -> None:
        """Makes recurrent layers forget the earlier runs."""
        with self._turn:
            self._state.reset()
            if self._executable.extensions:
                self._executable.extensions.reset()

    def resize(self, shapes: Shapes) -> None:
        """Plans again for other input shapes. If they do not fit, the plan keeps its own.

        Custom operators and delegates' kernels stay, and are prepared again.
        """
        with self._turn:
            if extensions := self._executable.extensions:
                extensions.check_current(self._executable.compiled)
            try:
                self._become(self._rebuild(shapes))
            except BaseException:
                if extensions:
                    self._become(self._rebuild({}))
                raise

    def close(self) -> None:
        """Frees its custom operators and delegates' kernels now, and not when it is collected."""
        if self._executable.extensions:
            self._executable.extensions.close()

    def __enter__(self) -> "Plan":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def profile(self, /, *inputs: Input, runs: int = 50, **named: Input) -> Profile:
        """Times `runs` runs, step by step and thread by thread. They leave the state as it is."""
        if not isinstance(runs, int | np.integer) or not 1 <= runs <= MAX_PROFILE_RUNS:
            raise ArgumentError(f"runs must be from 1 to {MAX_PROFILE_RUNS:,}, not {runs!r}")
        if self._debug:
            raise StateError("a debug plan's times mean nothing; compile it without debug=True")
        given = bind_inputs(self._executable.given, inputs, named)
        in_a_run = self._executable.spans_in_a_run
        between_drains = min(runs, max(1, _SPANS_BETWEEN_DRAINS // in_a_run))
        trace = Trace(self.threads, in_a_run * between_drains)
        cancellations, spans = self._cancellations, []
        results = self._new_results()  # once, or the last steps would pay for page faults each run
        for done in range(1, runs + 1):
            if self._cancellations != cancellations:
                raise CancelledError("the profile was cancelled")
            self._run([*given, *self._state.arrays], results, trace.handle)
            if done % between_drains == 0 or done == runs:
                spans.append(trace.drain())
        return Profile(self, spans, trace.dropped)

    def stepper(self, /, *inputs: Input, **named: Input) -> Stepper:
        """Starts a run that pauses after each step, in an arena of its own with this layout."""
        given = bind_inputs(self._executable.given, inputs, named)
        return Stepper(self._executable, [*given, *self._state.arrays], self._debug)

    def cancel(self) -> None:
        """From another thread, stops the run or profile in progress, which raises."""
        self._cancellations += 1
        self._executable.cancel()

    def show(self, /, *inputs: Input, **named: Input) -> "MemoryView":
        """A widget that draws the arena. Given the inputs, it steps through a real run."""
        from armlab.ui import MemoryView

        given = bind_inputs(self._executable.given, inputs, named) if inputs or named else ()
        return MemoryView(self, *given)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle or a copy is compiled anew, with the same options and shapes."""
        if self._pooled:
            raise ArgumentTypeError(
                "a plan with a pool cannot be pickled or copied, since the pool's memory belongs "
                "to this process; compile it without pool="
            )
        return self._arguments.compile, (self.inputs,)

    def _repr_html_(self) -> str:
        from armlab.ui.shared.display import plan_html

        return plan_html(self)

    def __repr__(self) -> str:
        sizes = f"arena {self.memory.arena_bytes:,} of {self.working_bytes:,} working bytes"
        return f"<Plan of {len(self.steps)} steps on {self.threads} threads: {sizes}>"

    @property
    def _footprint(self) -> Footprint:
        compiled = self._executable.compiled
        return Footprint(compiled.arenas, compiled.tensors, self.working_bytes, self.threads)

    @functools.cached_property
    def _loads(self) -> tuple[Load, ...]:
        return loads_of(self._executable.compiled)

    def _become(self, other: "Plan") -> None:
        vars(self).pop("_loads", None)
        vars(self).update(vars(other) | {"_turn": self._turn})

    def _direct_run(self) -> DirectRun | None:
        """None unless every result is one output, and nothing but the core takes part in a run."""
        executable = self._executable
        unusual = self._debug or self._watched_tensors or executable.extensions or self.devices
        if unusual or self._own_arena is None or not all(self._packed):
            return None
        if list(self._outputs.values()) != list(executable.results) or self._state.arrays:
            return None
        return bind_directly(executable, self._outputs, self._arenas[HOST])

    def _finish(self, results: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
        self._state.advance(results)
        self._watched = {name: results[tensor] for name, tensor in self._watched_tensors.items()}
        outputs, handed_out = {}, set()
        for name, tensor in self._outputs.items():
            outputs[name] = results[tensor].copy() if tensor in handed_out else results[tensor]
            handed_out.add(tensor)
        return outputs

    def _new_results(self) -> dict[str, NDArray[Any]]:
        return {name: _empty(name, info) for name, info in self._executable.results.items()}

    def _run(
        self, inputs: Sequence[Input], results: dict[str, NDArray[Any]], trace: CData
    ) -> dict[str, NDArray[Any]]:
        with self._turn:
            if self._pooled:
                self._pooled.during(lambda: self._run_in_arenas(inputs, results, trace))
            else:
                self._run_in_arenas(inputs, results, trace)
        return results

    @ends_loans_if_interrupted
    def _run_in_arenas(
        self, inputs: Sequence[Input], results: dict[str, NDArray[Any]], trace: CData
    ) -> None:
        executable = self._executable
        with ExitStack() as stack:
            arena, *on_devices = self._arenas.values()
            buffers = [self._own_arena or lend(stack, arena, True)]
            owners: list[Input] = [arena, *inputs]
            for (name, info), packed, given in zip(
                executable.inputs.items(), self._packed, inputs, strict=True
            ):
                if packed and isinstance(given, np.ndarray) and _is_plain(given):
                    buffers.append(_address(given))
                else:
                    owners.append(tensor := as_planned(name, given, info))
                    buffers.append(lend(stack, tensor, False, info.offset))
            buffers += [_address(array) for array in results.values()]
            buffers += [lend(stack, each, True) for each in on_devices]
            executable.run(buffers, trace=trace, owners=[*owners, *results.values()])


def layer_by_layer(plan: Plan) -> Plan:
    """A plan with the same results and state, which stores the values that this one fuses."""
    if plan._unfused is None:
        return plan
    twin = plan._unfused()
    twin._state = plan._state
    return twin


def _is_plain(array: NDArray[Any]) -> bool:
    return array.flags.c_contiguous and array.flags.aligned


def _address(array: NDArray[Any]) -> int:
    return int(ffi.cast("uintptr_t", ffi.from_buffer(array)))


def _empty(name: str, info: TensorInfo) -> NDArray[Any]:
    try:
        return np.empty(info.shape, info.dtype)
    except MemoryError:
        raise AllocationError(
            f"there is no memory for the {info.nbytes:,} bytes of {name!r}"
        ) from None
