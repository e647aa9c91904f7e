"""Runs a plan in this process, in arenas of its own or of a pool."""

from collections.abc import Collection, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab._native import CData, ffi
from armlab.errors import AllocationError, CancelledError, StateError
from armlab.memory import Pool, TensorInfo
from armlab.memory.devices import HOST
from armlab.memory.info import is_dense
from armlab.memory.locks import new_lock
from armlab.memory.tensor import backing, lend
from armlab.runtime.execution.executable import Executable
from armlab.runtime.execution.interrupts import ends_loans_if_interrupted
from armlab.runtime.execution.state import State
from armlab.runtime.inputs import Input, as_planned
from armlab.runtime.profiling.trace import Trace, runs_between_drains
from armlab.runtime.runners.fast_path import FastRun, bind_fast_path
from armlab.runtime.runners.pooled_arenas import PooledArenas
from armlab.runtime.runners.runner import Recording, Results
from armlab.runtime.stepping.stepper import Stepper
from armlab.runtime.stepping.workspace import run_checked


class LocalRunner:
    def __init__(self, executable: Executable, pool: Pool | None, debug: bool) -> None:
        self._executable, self._debug = executable, debug
        self._loaded = executable.load()
        self._packed = [is_dense(info) for info in executable.inputs.values()]
        self._lock = new_lock()
        self._cancellations = 0
        self._arenas = executable.declare_arenas()
        self._pooled = None if pool is None else PooledArenas(pool, self._arenas.values())
        for arena in self._arenas.values():
            arena.allocate()
        # Nobody else can free or map an arena of the plan's own, so a run need not borrow it.
        self._own_arena = None if pool else backing(self._arenas[HOST])[0].ctypes.data

    def run(self, inputs: Sequence[Input], into: Results | None = None) -> Results:
        """`into` has packed arrays for some of the results, which it may use."""
        if self._debug:
            return run_checked(self._executable, inputs)
        self.run_into(results := self.new_results(into), inputs)
        return results

    def record(self, inputs: Sequence[Input], runs: int) -> Recording:
        if self._debug:
            raise StateError("a debug plan's times mean nothing; compile it without debug=True")
        in_a_run = self._executable.image.spans
        between_drains = min(runs, runs_between_drains(in_a_run))
        trace = Trace(self._executable.threads, in_a_run * between_drains)
        cancellations, spans = self._cancellations, []
        results = self.new_results()  # once, or the last steps would pay for page faults each run
        for done in range(1, runs + 1):
            if self._cancellations != cancellations:
                raise CancelledError("the profile was cancelled")
            self.run_into(results, inputs, trace.handle)
            if done % between_drains == 0 or done == runs:
                spans.append(trace.drain())
        return Recording(results, spans, trace.dropped)

    def stepper(self, inputs: Sequence[Input]) -> Stepper:
        return Stepper(self._executable, inputs, self._debug)

    def cancel(self) -> None:
        self._cancellations += 1
        self._loaded.cancel()

    def fast_path(self, outputs: Collection[str], state: State) -> FastRun | None:
        """`outputs` names the results. None unless the core alone takes part in a run."""
        executable = self._executable
        on_a_device = any(step.backend in executable.devices for step in executable.compiled.steps)
        unusual = self._debug or executable.extensions or on_a_device or self._pooled
        if unusual or not all(self._packed):
            return None
        return state.carry(partial(bind_fast_path, executable, outputs, self._arenas[HOST], self))

    def new_results(self, given: Results | None = None) -> Results:
        given, infos = given or {}, self._executable.results
        return {name: given[name] if name in given else _empty(name, infos[name]) for name in infos}

    def run_into(self, results: Results, inputs: Sequence[Input], trace: CData = ffi.NULL) -> None:
        with self._lock:
            if self._pooled:
                self._pooled.during(lambda: self._run_in_arenas(inputs, results, trace))
            else:
                self._run_in_arenas(inputs, results, trace)

    @ends_loans_if_interrupted
    def _run_in_arenas(self, inputs: Sequence[Input], results: Results, trace: CData) -> None:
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
