"""The filter bank primitive: the spectrum of each frame of a sound, summed into bands."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from armlab.memory import TensorInfo
from armlab.primitives.primitive import Cost, Primitive, Tables, elements


class Band(NamedTuple):
    first_bin: int
    weights: tuple[float, ...]


@dataclass(frozen=True)
class FilterBank(Primitive):
    """The `window` has a factor for each sample of a frame, and `length` is the transform's."""

    window: tuple[float, ...]
    hop: int
    length: int
    bands: tuple[Band, ...]
    squares: bool

    irregular = "the short passes of its Fourier transform wait for each other"

    def parameters(self, tables: Tables) -> object:
        roots = np.exp(-2j * np.pi * np.arange(self.length // 2 + 1) / self.length)
        return {
            "frame": len(self.window),
            "hop": self.hop,
            "length": self.length,
            "window": tables.add(self.window, np.float32),
            "roots": tables.add(roots.view(float), np.float32),
            "spans": tables.add([(first, len(each)) for first, each in self.bands], np.int32),
            "weights": tables.add([w for band in self.bands for w in band.weights], np.float32),
            "squares": self.squares,
        }

    def cost(self, inputs: Sequence[TensorInfo], output: TensorInfo) -> Cost:
        return Cost(elements(output) // len(self.bands) * self.length * self.length.bit_length())
