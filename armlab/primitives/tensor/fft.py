"""The fast Fourier transform."""

from dataclasses import dataclass

from armlab.primitives.primitive import Primitive


@dataclass(frozen=True)
class Fft(Primitive):
    """Of each plane's real matrix, cut or padded to `length` columns."""

    length: int

    irregular = "its short passes wait for each other"
