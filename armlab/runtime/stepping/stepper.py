"""Runs a plan a step at a time, in memory of its own that can be looked at in between."""

from collections.abc import Sequence
from typing import NoReturn

import numpy as np
from numpy.typing import NDArray

from armlab.compiler.steps import Step
from armlab.errors import ArgumentError, ArgumentTypeError, StateError
from armlab.memory import Tensor
from armlab.memory.devices import HOST
from armlab.memory.tensor import view_of
from armlab.runtime.execution.executable import Executable
from armlab.runtime.inputs import Input
from armlab.runtime.stepping.ring_rows import gather_rows, rows_held
from armlab.runtime.stepping.workspace import Workspace


class Stepper:
    """A real run of a plan, paused between steps. It keeps a copy of the inputs."""

    def __init__(self, executable: Executable, inputs: Sequence[Input], debug: bool) -> None:
        self._compiled = executable.compiled
        self._steps = len(executable.compiled.steps)
        self._workspace = Workspace(executable, inputs, debug)
        self._position = self._turn = 0
        self._gathered: dict[str, NDArray[np.uint8] | None] = {}

    @property
    def turn(self) -> int:
        """How many turns are done, if it is paused inside a stream."""
        return self._turn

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

    def rows(self, name: str) -> NDArray[np.int64]:
        """For a tensor in a ring, the row last written to each slot of each lane, or else -1."""
        placement = self._compiled.tensors.get(name)
        if placement is None or placement.ring is None:
            raise ArgumentError(f"{name!r} is not in a ring; see plan.streams")
        stream = next(s for s in self._compiled.program.streams if placement.storage in s.rings)
        start, turns = stream.steps.start, stream.turns
        if self._position <= start:
            turns = turns[: self._turn if self._position == start else 0]
        return rows_held(self._compiled, placement.storage, turns)

    def step(self) -> None:
        """A stream's first step runs all of it, and its other steps add nothing."""
        if self._position == self._steps:
            raise StateError("the run is at its end; seek(0) starts it again")
        self.seek(self._position + 1)

    def seek(self, position: int, turn: int = 0) -> None:
        """Runs until `position` steps are done, then `turn` turns of a stream that starts there.

        To go back, it starts again from clean memory.
        """
        if not isinstance(position, int | np.integer) or not 0 <= position <= self._steps:
            raise ArgumentError(f"position must be from 0 to {self._steps}, not {position!r}")
        if not isinstance(turn, int | np.integer) or not 0 <= turn <= self._turns_at(position):
            raise ArgumentError(
                f"turn must be from 0 to {self._turns_at(position)} at step {position}, not "
                f"{turn!r}; see plan.streams"
            )
        if (position, turn) < (self._position, self._turn):
            self._rewind()
        try:
            if self._turn and position > self._position:
                self._take_turns(self._turns_at(self._position))
                self._position, self._turn = self._position + 1, 0
            self._workspace.run(self._position, int(position))
            self._position = int(position)
            self._take_turns(int(turn))
        except BaseException:
            self._rewind()  # a step that stopped half way may have overwritten its own input
            raise

    def _turns_at(self, position: int) -> int:
        streams = self._compiled.program.streams
        return next((len(each.turns) for each in streams if each.steps.start == position), 0)

    def _take_turns(self, until: int) -> None:
        if (
            until > self._turn
            and (stream := self._compiled.steps[self._position].stream) is not None
        ):
            self._workspace.take_turns(stream, range(self._turn, until))
            self._turn = until

    def __reduce__(self) -> NoReturn:
        raise ArgumentTypeError("a paused run cannot be pickled or copied; pickle its plan")

    def _rewind(self) -> None:
        self._workspace.clear()
        self._position = self._turn = 0

    def _value(self, step: Step, name: str) -> Tensor | None:
        """Whole, unless it is in a ring and some of its rows are skipped."""
        placement = self._compiled.tensors[name]
        if placement.ring is None or step.stream is None:
            return self.tensor(name)
        if placement.storage not in self._gathered:
            self._gathered = gather_rows(self._compiled, self._workspace, step.stream)
        if (rows := self._gathered[placement.storage]) is None:
            return None
        return view_of(Tensor.from_numpy(rows.reshape(-1)), 0, placement.ring.whole, name)


def values_of(stepper: Stepper, step: Step) -> dict[str, Tensor]:
    """The graph's values that the step just done computed. One that was fused has none."""
    values = {name: stepper._value(step, name) for name in step.outputs if name in step.values}
    return {name: tensor for name, tensor in values.items() if tensor is not None}
