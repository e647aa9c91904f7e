"""The features that models of speech and other sounds take."""

import functools
import math
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray

from armlab._native import lib
from armlab.errors import ArgumentError, DTypeError, ShapeError
from armlab.graph.definition import lower_as, operator
from armlab.graph.example import Example
from armlab.graph.parameters import Integer, Number
from armlab.memory import TensorInfo
from armlab.ops.lowering.formula import Formula, apply, constant, evaluate
from armlab.ops.lowering.network import real_values
from armlab.ops.lowering.views import reshaped, valid_if_whole
from armlab.ops.tensor.convolution import batch_matmul
from armlab.primitives import FilterBank, Term
from armlab.primitives.tensor.filter_bank import Band

MelScale = Literal["htk", "slaney"]
Rate = Annotated[int, Integer(1000, 768_000, slider=(8000, 48_000))]
Samples = Annotated[int, Integer(1, lib.AL_MAX_FRAME_LENGTH, slider=(16, 2048))]
Bands = Annotated[int, Integer(1, 1024, slider=(1, 128))]
Hertz = Annotated[float, Number(0, 384_000, (0, 8000), 10)]
Power = Annotated[int, Integer(1, 2)]
Floor = Annotated[float, Number(1e-30, 1e6, (1e-6, 0.01), 1e-6)]

_FULL_SCALE = 32768  # of int16
_SMALL = {"frame": 8, "hop": 4, "bands": 3, "high": 8000}


@operator("Spectra", example=Example(parameters=_SMALL, size=(1, 16)))
def log_mel(
    x: Term,
    *,
    sample_rate: Rate = 16_000,
    frame: Samples = 480,
    hop: Samples = 320,
    bands: Bands = 40,
    low: Hertz = 20,
    high: Hertz = 4000,
    power: Power = 1,
    scale: MelScale = "htk",
    floor: Floor = 1e-6,
) -> Term:
    """How loud each band of pitches is in a sound (..., samples), as (..., frames, bands).

    Samples are floats from -1 to 1, or int16. A frame of `frame` samples starts every `hop`, gets a
    periodic Hann window, and is padded to a power of two. The `bands` are triangles from `low` to
    `high` hertz, over the spectrum's magnitudes to the given `power`. The result is the natural
    logarithm of each band plus `floor`.

    The "htk" `scale` has TensorFlow's triangles, and "slaney" has librosa's. The defaults are those
    of MLPerf Tiny's keyword spotter.
    """
    is_pcm = x.dtype == "int16" and x.info.quantization is None
    if not is_pcm and x.info.dtype.kind != "f" and x.info.quantization is None:
        raise DTypeError(f"a sound has floats from -1 to 1, or int16, not {x.dtype}")
    *outer, samples = x.shape or (1,)
    if samples < frame:
        raise ShapeError(f"a frame has {frame} samples, but the last axis of {x.shape} has fewer")
    if not low < high <= sample_rate / 2:
        raise ArgumentError(
            f"the bands from {low:g} to {high:g} Hz must rise, and end by {sample_rate / 2:g} Hz, "
            "which is half the sample rate"
        )
    length = max(4, 1 << (frame - 1).bit_length())
    window = np.hanning(frame + 1)[:-1] / (_FULL_SCALE if is_pcm else 1)
    triangles = _triangles(sample_rate, length, bands, low, high, scale)
    bank = FilterBank(tuple(window.tolist()), hop, length, triangles, power == 2)
    planes, frames = math.prod(outer), (samples - frame) // hop + 1
    sound = reshaped(x if is_pcm else real_values(x), (planes, 1, 1, samples))
    sums = Term(TensorInfo((planes, 1, frames, bands), "float32"), bank, (sound,))
    levels = apply("log", Formula(reshaped(sums, (*outer, frames, bands))) + constant(floor))
    return valid_if_whole(evaluate(levels, "float32"), x)


@operator("Spectra", example=Example(parameters=_SMALL | {"coefficients": 2}, size=(1, 16)))
def mfcc(
    x: Term,
    coefficients: Bands = 10,
    *,
    sample_rate: Rate = 16_000,
    frame: Samples = 480,
    hop: Samples = 320,
    bands: Bands = 40,
    low: Hertz = 20,
    high: Hertz = 4000,
    power: Power = 1,
    scale: MelScale = "htk",
    floor: Floor = 1e-6,
) -> Term:
    """The mel-frequency cepstrum of a sound (..., samples), as (..., frames, coefficients).

    It is the start of the cosine transform (DCT-II) of each frame of `log_mel`, which explains the
    other parameters. As in TensorFlow, every coefficient is scaled by sqrt(2 / bands).
    """
    if coefficients > bands:
        raise ArgumentError(f"{bands} bands give no more than {bands} coefficients")
    framing: dict[str, Any] = {"sample_rate": sample_rate, "frame": frame, "hop": hop}
    framing |= {"bands": bands, "low": low, "high": high, "scale": scale}
    levels = lower_as(log_mel, x, power=power, floor=floor, **framing)
    angles = np.outer(np.arange(bands) + 0.5, np.arange(coefficients)) * np.pi / bands
    cosines = (np.cos(angles) * math.sqrt(2 / bands)).astype(np.float32)
    matrix = Term(TensorInfo(cosines.shape, "float32"), constant=cosines)
    return lower_as(batch_matmul, levels, matrix)


@functools.lru_cache(16)
def _triangles(
    rate: int, length: int, count: int, low: float, high: float, scale: MelScale
) -> tuple[Band, ...]:
    """HTK's are straight in mels and 1 high. Slaney's are straight in hertz, and of equal area."""
    bins = np.arange(length // 2 + 1) * rate / length
    if scale == "htk":
        bins = np.log1p(bins / 700)
        edges = np.linspace(math.log1p(low / 700), math.log1p(high / 700), count + 2)
    else:
        edges = _slaney_edges(low, high, count + 2)
    found = []
    for band in range(count):
        first, _, last = corners = edges[band : band + 3]
        height = 1 if scale == "htk" else 2 / (last - first)
        inside = np.searchsorted(bins, first, "right"), np.searchsorted(bins, last)
        weights = np.interp(bins[slice(*inside)], corners, [0, height, 0])
        found.append(Band(int(inside[0]), tuple(weights.tolist())))
    return tuple(found)


def _slaney_edges(low: float, high: float, count: int) -> NDArray[np.float64]:
    """Evenly spaced in a scale that is linear up to 15 mels, or 1 kHz, and then logarithmic."""
    step = math.log(6.4) / 27
    first, last = (f * 0.015 if f < 1000 else 15 + math.log(f / 1000) / step for f in (low, high))
    mels = np.linspace(first, last, count)
    return np.where(mels < 15, mels / 0.015, 1000 * np.exp((mels - 15) * step))
