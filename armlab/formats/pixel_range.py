"""The values that a model expects for black and for white, and how that is known."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from armlab.errors import ArgumentError
from armlab.graph.graph import Graph, structure_of
from armlab.graph.parameters import Numbers, Parameter
from armlab.graph.structure import Structure
from armlab.memory import Quantization

Source = Literal["metadata", "quantisation", "type", "twin", "given"]
_PIXELS, _MEAN, _STD = (Parameter(n, Numbers(), None, False) for n in ("pixels", "mean", "std"))
_KEEPS_VALUES = ("reshape", "squeeze", "expand_dims", "transpose")


@dataclass(frozen=True)
class PixelRange:
    """The model expects (pixel - mean) / std, for pixels from 0 to 255, before any quantising."""

    mean: tuple[float, ...]
    std: tuple[float, ...]
    source: Source = field(default="given", compare=False)

    @classmethod
    def between(cls, black: float, white: float, source: Source = "given") -> "PixelRange":
        std = 255 / (white - black)
        return cls((0 - black * std,), (std,), source)

    def __str__(self) -> str:
        if len(set(self.mean)) == len(set(self.std)) == 1:
            black, white = ((level - self.mean[0]) / self.std[0] for level in (0, 255))
            return f"{black:.3g} to {white:.3g}"
        mean, std = (", ".join(f"{n:.4g}" for n in each) for each in (self.mean, self.std))
        return f"mean {mean} and std {std}"


USUAL_RANGES = {
    "0 to 1": PixelRange.between(0, 1),
    "-1 to 1": PixelRange.between(-1, 1),
    "0 to 255": PixelRange.between(0, 255),
    "ImageNet's mean and std": PixelRange((123.675, 116.28, 103.53), (58.395, 57.12, 57.375)),
}


def pixel_range(model: Graph, twin: Graph | None = None) -> PixelRange | None:
    """What the model's first input expects, or None where nothing says.

    `twin` is the same network in another type. It is asked if the model itself does not say.
    """
    if own := _stated_range(structure_of(model)):
        return own
    other = _stated_range(structure_of(twin)) if twin else None
    return replace(other, source="twin") if other and other.source != "type" else None


def given_range(
    pixels: Sequence[float] | None,
    mean: float | Sequence[float] | None,
    std: float | Sequence[float] | None,
) -> PixelRange | None:
    """From a user's arguments, if there are any."""
    if pixels is None and mean is None and std is None:
        return None
    if pixels is None and mean is not None and std is not None:
        given = PixelRange(_MEAN.check(mean), _STD.check(std))
        if all(0 < each < 1 for each in (*given.mean, *given.std)):
            raise ArgumentError(
                "mean and std are for pixels from 0 to 255, but these are all below 1; "
                "multiply them by 255"
            )
        return given
    if mean is not None or std is not None:
        raise ArgumentError("give either pixels, or both mean and std")
    ends = _PIXELS.check(pixels)
    if len(ends) != 2 or ends[0] == ends[1] or not all(map(math.isfinite, ends)):
        raise ArgumentError(f"pixels is two different values, for black and white, not {pixels}")
    return PixelRange.between(*ends)


def _stated_range(structure: Structure) -> PixelRange | None:
    if not structure.inputs:
        return None
    name, info = next(iter(structure.inputs.items()))
    if info.dtype.kind in "iu" and info.quantization is None:
        black = -128 if info.dtype == np.int8 else 0
        return PixelRange.between(black, black + 255, "type")
    meaning = structure.metadata.tensor(name)
    if meaning.mean and meaning.std:
        return PixelRange(meaning.mean, meaning.std, "metadata")
    if info.quantization:
        return _span(info.quantization, info.dtype.name)
    # A quantised model with a float interface quantises its input first.
    while len(readers := [n for n in structure.nodes.values() if name in n.inputs]) == 1:
        (node,) = readers
        if node.operator == "quantize" and not node.unsupported:
            quantization = Quantization(*node.parameters["quantization"])
            return _span(quantization, node.parameters.get("dtype", "int8"))
        if node.operator not in _KEEPS_VALUES:
            break
        name = node.outputs[0]
    return None


def _span(quantization: Quantization, dtype: str) -> PixelRange | None:
    """Calibration spreads 8 bits from black to white. 16 bits lie about 0, whatever the range."""
    if dtype not in ("int8", "uint8") or quantization.axis is not None:
        return None
    ends = np.array([np.iinfo(dtype).min, np.iinfo(dtype).max], dtype)
    black, white = quantization.dequantize(ends).tolist()
    return PixelRange.between(black, white, "quantisation")
