"""What a model's author says about it. It travels with the graph, and changes no result."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from armlab.errors import ArgumentError, ShapeError

# Two corners; the top left corner, then the width and height; or the centre, then those.
BoxType = Literal["corners", "top_left", "center"]
BoxCoordinates = Literal["fractions", "pixels"]  # of the model's input
ScoreTransform = Literal["identity", "log", "logit"]
GAIN_STEPS = 32  # a channel's gain is 2 ** (n / GAIN_STEPS), where n is a byte


@dataclass(frozen=True, kw_only=True)
class TensorMetadata:
    """What one value means. Most of it is for inputs and outputs."""

    name: str = ""  # the author's own name for it, such as "probability"
    signature_names: tuple[str, ...] = ()  # in the model's signature; they stand for the tensor's
    description: str = ""
    content: str = ""  # "image", "audio", "boxes" or "features"
    mean: tuple[float, ...] = ()  # the model expects (pixel - mean) / std, before any quantising
    std: tuple[float, ...] = ()
    pixel_range_source: str = ""  # where `mean` and `std` came from, if not from the author
    labels: tuple[str, ...] = field(default=(), repr=False)
    labels_name_values: bool = False  # an element is a label's index; else the last axis has them
    box_type: BoxType = "corners"
    box_order: tuple[int, ...] = ()  # where a box has each of its four numbers, x before y
    box_coordinates: BoxCoordinates = "fractions"
    # For each class, nothing or (scale, slope, offset[, least score]); see `calibrated_scores`.
    score_calibration: tuple[tuple[float, ...], ...] = field(default=(), repr=False)
    score_transform: ScoreTransform = "identity"
    default_score: float = 0.0
    score_threshold: float = 0.0  # the author would drop a result that scores less
    sample_rate: int = 0
    free_axes: tuple[int, ...] = ()  # of an input: the model takes any length on these
    fixed_shape: tuple[int, ...] = ()  # lengths that parameters were computed from; -1 is free
    # Of a value inside a quantised model: it holds the original's channels times these.
    channel_gains: tuple[float, ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        if self.box_order and sorted(self.box_order) != [0, 1, 2, 3]:
            raise ArgumentError(f"a box's order must have 0, 1, 2 and 3, not be {self.box_order}")
        for index, numbers in enumerate(self.score_calibration):
            if len(numbers) not in (0, 3, 4):
                raise ArgumentError(
                    f"the calibration of class {index} has {len(numbers)} numbers, not 0, 3 or 4"
                )

    @property
    def signature_name(self) -> str:
        return self.signature_names[0] if self.signature_names else ""


@dataclass(frozen=True, kw_only=True)
class Metadata:
    name: str = ""
    description: str = ""
    version: str = ""
    author: str = ""
    license: str = ""
    signature: str = ""  # the one that this graph computes
    signatures: tuple[str, ...] = ()  # all that the model's file has
    tensors: Mapping[str, TensorMetadata] = field(default_factory=dict)  # by value name

    def tensor(self, value: str) -> TensorMetadata:
        return self.tensors.get(value, TensorMetadata())

    def check_shape(self, value: str, shape: tuple[int, ...]) -> None:
        """Refuses a shape that would leave a parameter out of date."""
        if value not in self.tensors or not (fixed := self.tensors[value].fixed_shape):
            return
        lengths = zip(fixed, shape, strict=False)
        if len(fixed) != len(shape) or any(wanted not in (-1, given) for wanted, given in lengths):
            raise ShapeError(
                f"the model computes with the shape of {value!r}, which must therefore be "
                f"{str(fixed).replace('-1', 'any')}, not {shape}"
            )
