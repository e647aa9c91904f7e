"""Lucas-Kanade optical flow."""

from dataclasses import dataclass

from armlab.primitives.primitive import Primitive


@dataclass(frozen=True)
class OpticalFlow(Primitive):
    """Lucas-Kanade steps on one level of a pyramid."""

    level: int
    window: int
    iterations: int
    epsilon: float
    min_eigenvalue: float

    irregular = "each point takes its own number of steps"
