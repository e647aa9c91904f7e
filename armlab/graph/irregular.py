"""The primitives that stay on the CPU.

irregular.h and features.h in native/include/armlab state their arithmetic.
"""

from dataclasses import dataclass
from typing import Literal, TypeAlias

LstmActivation = Literal["tanh", "relu", "relu6", "relu_n1_to_1", "none"]


@dataclass(frozen=True)
class Lstm:
    """The recurrence alone: the input's share of the gates is a matrix product before it."""

    cells: int
    activation: LstmActivation
    coupled: bool
    peepholes: bool
    normalized: bool
    projected: bool
    cell_clip: float
    projection_clip: float
    hidden_step: float = 0
    hidden_low: float = 0
    hidden_high: float = 0


@dataclass(frozen=True)
class Fft:
    length: int


@dataclass(frozen=True)
class Suppress:
    """Decodes boxes, and drops each that overlaps a better one."""

    classes: int
    detections: int
    classes_per_box: int
    per_class: int
    score_threshold: float
    iou_threshold: float
    scales: tuple[float, ...]


@dataclass(frozen=True)
class Hysteresis:
    """Keeps the weak marks that are joined to a strong one."""


@dataclass(frozen=True)
class Collect:
    """Lists the highest peaks of an image."""

    radius: int
    drops_ties: bool
    share: float = 0
    left: int = 0
    top: int = 0


@dataclass(frozen=True)
class Track:
    """Lucas-Kanade steps on one level of a pyramid."""

    level: int
    window: int
    iterations: int
    epsilon: float
    min_eigenvalue: float


Irregular: TypeAlias = Lstm | Fft | Suppress | Hysteresis | Collect | Track
