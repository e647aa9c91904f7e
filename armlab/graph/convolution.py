"""The convolution primitive. native/include/armlab/convolution.h states its arithmetic."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

from armlab.memory import Quantization

Limits = tuple[float, float]
OPEN: Limits = (-math.inf, math.inf)

# What each axis of the weights counts: output channels, kernel rows, kernel columns or input
# channels. Those of a matrix product are the last two axes; the others are batches.
WeightAxes = Literal["OHWI", "1HWO", "OI", "IO"]


class Slide(NamedTuple):
    """Tap k of output i lies at i * stride + k * dilation - before, and input j at j * spacing."""

    stride: int = 1
    dilation: int = 1
    before: int = 0
    spacing: int = 1


class Residual(NamedTuple):
    """A sum of the result and a fourth input, which only the compiler adds."""

    limits: Limits  # of the real sum
    quantization: Quantization | None  # of the result before the sum
    # If it is quantised, the factor and zero point of the result, the fourth input and the sum.
    affines: tuple[tuple[float, int], ...]


@dataclass(frozen=True)
class Convolution:
    """Of an image, or a batch of matrices, with weights and perhaps a bias.

    Scales and zero points are those of the operands' types. `limits` clamp the real result.
    """

    weight_axes: WeightAxes
    limits: Limits
    vertical: Slide = Slide()  # noqa: RUF009
    horizontal: Slide = Slide()  # noqa: RUF009
    groups: int = 1
    flipped: bool = False  # the kernel's rows and columns are read backwards
    residual: Residual | None = None

    @property
    def of_matrices(self) -> bool:
        return len(self.weight_axes) == 2

    def axis(self, letter: str) -> int:
        """Which axis of the weights, counted from the end, is "O", "H", "W" or "I"."""
        return self.weight_axes.index(letter) - len(self.weight_axes)

    def length(self, weights: tuple[int, ...], letter: str) -> int:
        return weights[self.axis(letter)] if letter in self.weight_axes else 1

    def multiply_adds(self, outputs: int, weights: tuple[int, ...]) -> int:
        """For that many output elements. Taps on padding count; those between inputs do not."""
        taps = self.length(weights, "H") * self.length(weights, "W") * self.length(weights, "I")
        return outputs * taps // (self.vertical.spacing * self.horizontal.spacing)
