"""What recurrent layers remember from one run to the next.

To the core, it is some more inputs and results. A run never writes the state that it reads, so one
that fails, is cancelled, is profiled or is stepped through leaves the state as it was.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab.runtime.execution.executable import Executable


class State:
    def __init__(self, executable: Executable) -> None:
        self._next = executable.compiled.program.state
        self._infos = [executable.inputs[name] for name in self._next]
        self.reset()

    def reset(self) -> None:
        self.arrays = [np.zeros(info.shape, info.dtype) for info in self._infos]

    def advance(self, results: Mapping[str, NDArray[Any]]) -> None:
        self.arrays = [results[name] for name in self._next.values()]
