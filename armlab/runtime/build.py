"""A plan for one set of input shapes."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from armlab.memory import Device, TensorInfo
from armlab.runtime.execution.executable import Executable
from armlab.runtime.execution.state import State
from armlab.runtime.footprint import Footprint
from armlab.runtime.loads import Load, loads_of
from armlab.runtime.profiling.profile import Profile
from armlab.runtime.runners.fast_path import FastRun
from armlab.runtime.runners.local import LocalRunner
from armlab.runtime.runners.runner import Runner
from armlab.targets.target import Target

Shapes = Mapping[str, Sequence[int] | TensorInfo]


@dataclass(frozen=True)
class Build:
    """All that `Plan.resize` replaces. A method that reads it once never mixes two sizes."""

    target: Target
    executable: Executable
    runner: Runner
    state: State
    outputs: Mapping[str, str]  # the plan's tensor behind each name
    watched: Mapping[str, str]  # likewise
    resized: Callable[[Shapes], "Build"]
    at_route: Callable[[int], "Build"]  # takes another of a microcontroller's routes
    unfused: Callable[[], "Build"] | None  # builds one that stores the values that this one fuses
    packs_thoroughly: bool  # whether an export searches for its smallest arena

    @property
    def inputs(self) -> Mapping[str, TensorInfo]:
        return self.executable.given

    @property
    def devices(self) -> dict[str, Device]:
        used = {step.backend for step in self.executable.compiled.steps}
        return {name: device for name, device in self.executable.devices.items() if name in used}

    @property
    def footprint(self) -> Footprint:
        executable, compiled = self.executable, self.executable.compiled
        outside = (*executable.inputs.values(), *executable.results.values())
        arenas = sum(layout.arena_bytes for layout in compiled.arenas.values())
        working = arenas + executable.scratch_bytes + sum(info.nbytes for info in outside)
        return Footprint(compiled.arenas, compiled.tensors, working, executable.threads)

    def fast_path(self) -> FastRun | None:
        """None unless it runs in this process, and every result is one output or one state."""
        state = self.executable.compiled.program.state
        one_each = [*self.outputs.values(), *state.values()] == list(self.executable.results)
        if not isinstance(self.runner, LocalRunner) or self.watched or not one_each:
            return None
        return self.runner.fast_path(self.outputs, self.state)

    def profile_of(
        self, spans: Sequence[NDArray[Any]], dropped: int, signature_names: Mapping[str, str]
    ) -> Profile:
        return Profile(
            spans,
            dropped,
            steps=self.executable.compiled.steps,
            target=self.target,
            footprint=self.footprint,
            loads=self._loads,
            devices=self.devices,
            preparations=self.executable.preparations,
            signature_names=signature_names,
        )

    @functools.cached_property
    def _loads(self) -> tuple[Load, ...]:
        return loads_of(self.executable.compiled)
