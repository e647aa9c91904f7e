"""What a tensor says of its elements, beyond their type and where they lie."""

from typing import NamedTuple

from armlab.memory.info import TensorInfo
from armlab.memory.quantization import Quantization


class Meaning(NamedTuple):
    """None where the tensor does not say."""

    quantization: Quantization | None = None
    layout: str | None = None
    pixel_format: str | None = None


def meaning_of(info: TensorInfo) -> Meaning:
    return Meaning(info.quantization, info.layout, info.pixel_format)
