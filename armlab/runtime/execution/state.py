"""What recurrent layers remember from one run to the next.

To the core, it is some more inputs and results. A run never writes the state that it reads, so one
that fails, is cancelled, is profiled or is stepped through leaves the state as it was.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab.runtime.execution.executable import Executable
from armlab.runtime.runners.fast_path import FastRun

Arrays = list[NDArray[Any]]


class State:
    def __init__(self, executable: Executable) -> None:
        self._next = executable.compiled.program.state
        self._infos = [executable.inputs[name] for name in self._next]
        # Either `_arrays` has it, or it is in one of the two sides that the fast path goes between.
        self._arrays: Arrays | None = None
        self._sides: list[Arrays] = []
        self._side = 0
        self.reset()

    @property
    def arrays(self) -> Arrays:
        """No later run writes these."""
        if self._arrays is None:
            self._arrays = [array.copy() for array in self._sides[self._side]]
        return self._arrays

    @arrays.setter
    def arrays(self, arrays: Arrays) -> None:
        self._arrays = arrays

    def reset(self) -> None:
        self._arrays = self._zeros()

    def advance(self, results: Mapping[str, NDArray[Any]]) -> None:
        self._arrays = [results[name] for name in self._next.values()]

    def carry(self, bind: Callable[[Arrays, Arrays], FastRun]) -> FastRun:
        """A run that advances it. `bind` gives one that reads one side and writes the other."""
        if not self._infos:
            return bind([], [])
        self._sides = sides = self._sides or [self._zeros(), self._zeros()]
        runs = bind(*sides), bind(*sides[::-1])

        def run(inputs: tuple[Any, ...], named: Mapping[str, Any]) -> dict[str, Any] | None:
            if self._arrays is not None:
                for target, source in zip(sides[self._side], self._arrays, strict=True):
                    target[...] = source
            if outputs := runs[self._side](inputs, named):
                self._side, self._arrays = 1 - self._side, None
            return outputs

        return run

    def _zeros(self) -> Arrays:
        return [np.zeros(info.shape, info.dtype) for info in self._infos]

    def copied(self) -> dict[str, NDArray[Any]]:
        return {name: array.copy() for name, array in zip(self._next, self.arrays, strict=True)}

    def take(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        for name, array in zip(self._next, self.arrays, strict=True):
            np.copyto(array, arrays.get(name, array))
