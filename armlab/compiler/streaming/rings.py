"""What a plan says of its streams."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from armlab.memory import TensorInfo

TURN = np.dtype([(name, "i4") for name in ("step", "band", "row_begin", "row_end")])


class RouteEstimate(NamedTuple):
    """Of one way to divide the steps into streams. `time` is in the unit of the target's costs."""

    peak: float  # of the live bytes
    time: float


@dataclass(frozen=True)
class Ring:
    """In place of the tensor `whole`, each lane holds `rows` rows: row y in slot `y % rows`.

    `height` counts the rows of `whole`, or of one image if it is a batch.
    """

    rows: int
    lanes: int
    height: int
    row_bytes: int
    whole: TensorInfo


@dataclass(frozen=True, eq=False)
class Stream:
    """Consecutive steps that take turns on a few rows each, and pass them on through `rings`.

    A turn is a record of `step`, `band`, `row_begin` and `row_end`, with rows counted through a
    batch. One thread takes all of a band's turns, in one of the `lanes`.
    """

    steps: range
    rings: tuple[str, ...]
    lanes: int
    turns: NDArray[Any]

    def __repr__(self) -> str:
        steps = f"steps {self.steps.start} to {self.steps.stop - 1}"
        return f"<Stream of {steps}: {len(self.turns):,} turns, {len(self.rings)} rings>"
