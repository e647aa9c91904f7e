"""Primitives that stay on the CPU. native/include/armlab/irregular.h states their arithmetic."""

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


Irregular: TypeAlias = Lstm | Fft | Suppress
