"""What a model's author says about it. It travels with the graph, and changes no result."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from armlab.errors import ShapeError


@dataclass(frozen=True, kw_only=True)
class TensorMetadata:
    """What one input or output means."""

    name: str = ""  # the author's own name for it, such as "probability"
    signature_name: str = ""  # its name in the model's signature, which stands for the tensor's
    description: str = ""
    content: str = ""  # "image", "audio", "boxes" or "features"
    mean: tuple[float, ...] = ()  # the model expects (pixel - mean) / std, before any quantising
    std: tuple[float, ...] = ()
    labels: tuple[str, ...] = field(default=(), repr=False)
    labels_name_values: bool = False  # an element is a label's index; else the last axis has them
    box_order: tuple[int, ...] = ()  # where a box has its left, top, right and bottom
    sample_rate: int = 0
    free_axes: tuple[int, ...] = ()  # of an input: the model takes any length on these
    fixed_shape: tuple[int, ...] = ()  # lengths that parameters were computed from; -1 is free


@dataclass(frozen=True, kw_only=True)
class Metadata:
    name: str = ""
    description: str = ""
    version: str = ""
    author: str = ""
    license: str = ""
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
