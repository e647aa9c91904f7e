"""Runs a plan a step at a time, in memory of its own that can be looked at in between."""

from collections.abc import Sequence
from typing import NoReturn

import numpy as np

from armlab.compiler.steps import Step
from armlab.errors import ArgumentError, ArgumentTypeError, StateError
from armlab.memory import Tensor
from armlab.memory.devices import HOST
from armlab.runtime.executable import Executable
from armlab.runtime.inputs import Input
from armlab.runtime.workspace import Workspace


class Stepper:
    """A real run of a plan, paused between steps. It keeps a copy of the inputs."""

    def __init__(self, executable: Executable, inputs: Sequence[Input], debug: bool) -> None:
        self._steps = len(executable.compiled.steps)
        self._workspace = Workspace(executable, inputs, debug)
        self._position = 0

    @property
    def position(self) -> int:
        """How many steps are done."""
        return self._position

    @property
    def arena(self) -> Tensor:
        """The bytes of the host's arena."""
        return self._workspace.arenas[HOST]

    @property
    def arenas(self) -> dict[str, Tensor]:
        """The bytes of each of `Plan.arenas`, on its device."""
        return dict(self._workspace.arenas)

    def tensor(self, name: str) -> Tensor:
        """A key of `Plan.tensors`, over its real bytes, whatever they hold by now."""
        return self._workspace.tensor(name)

    def step(self) -> None:
        if self._position == self._steps:
            raise StateError("the run is at its end; seek(0) starts it again")
        self.seek(self._position + 1)

    def seek(self, position: int) -> None:
        """Runs until `position` steps are done. To go back, it starts again from clean memory."""
        if not isinstance(position, int | np.integer) or not 0 <= position <= self._steps:
            raise ArgumentError(f"position must be from 0 to {self._steps}, not {position!r}")
        if position < self._position:
            self._rewind()
        try:
            self._workspace.run(self._position, int(position))
        except BaseException:
            self._rewind()  # a step that stopped half way may have overwritten its own input
            raise
        self._position = int(position)

    def __reduce__(self) -> NoReturn:
        raise ArgumentTypeError("a paused run cannot be pickled or copied; pickle its plan")

    def _rewind(self) -> None:
        self._workspace.clear()
        self._position = 0


def values_of(stepper: Stepper, step: Step) -> dict[str, Tensor]:
    """The graph's values that the step just done left in memory. One that was fused has none."""
    return {name: stepper.tensor(name) for name in step.outputs if name in step.values}
