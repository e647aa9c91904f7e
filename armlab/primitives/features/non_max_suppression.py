"""The last step of a detector."""

from dataclasses import dataclass

from armlab.primitives.primitive import Primitive


@dataclass(frozen=True)
class NonMaxSuppression(Primitive):
    """Decodes boxes, and drops each that overlaps a better one."""

    classes: int
    detections: int
    classes_per_box: int
    per_class: int
    score_threshold: float
    iou_threshold: float
    scales: tuple[float, ...]
    takes_corners: bool = False

    irregular = "each box depends on the boxes that were kept before it"
