"""Sound files, and the pieces in which a graph takes them."""

import io
import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab.errors import ArgumentError, FormatError, ShapeError
from armlab.formats.files import FilePath, read_bytes
from armlab.graph.parameters import Integer, Parameter
from armlab.graph.structure import Structure
from armlab.memory.exhaustion import memory_to
from armlab.memory.info import MAX_AXIS, describe

USUAL_RATE = 16_000  # of speech models, and for a pipeline that names no rate
MOST_SAMPLES = 1 << 28

_FULL_SCALE = 32768  # of int16
_UNKNOWN_LENGTH = 0x7FFF_0000  # a recorder that writes to a pipe claims this many bytes, or more
_LOWEST_RATE, _HIGHEST_RATE = 1000, 768_000
_RATE = Parameter("rate", Integer(_LOWEST_RATE, _HIGHEST_RATE), USUAL_RATE, optional=False)
_PIECE = Parameter("piece", Integer(1, MAX_AXIS), None, optional=True)


@dataclass(frozen=True, eq=False)
class Sound:
    """The mean of a file's channels, from -1 to 1."""

    name: str
    samples: NDArray[np.float32] = field(repr=False)
    rate: int
    _resampled: dict[int, NDArray[np.float32]] = field(default_factory=dict, repr=False)

    def at_rate(self, rate: int) -> NDArray[np.float32]:
        if rate == self.rate:
            return self.samples
        if (samples := self._resampled.get(rate)) is None:
            if len(self.samples) * rate > MOST_SAMPLES * self.rate:
                raise FormatError(_too_long(self.name))
            with memory_to(f"resample '{self.name}'"):
                samples = _resample(self.samples, self.rate, rate)
            self._resampled.clear()
            self._resampled[rate] = samples
        return samples


def read_sound(
    path: FilePath, rate: int = USUAL_RATE, *, piece: int | None = None, dtype: str = "float32"
) -> NDArray[Any]:
    """Reads a WAV or FLAC file of any rate and depth, as one channel of `rate` samples a second.

    They are "float32" from -1 to 1, or "int16" as a microphone gives them. With `piece`, the result
    has rows of that many samples, to give a plan in turn. Silence fills the last row.
    """
    rate, piece = _RATE.check(rate), _PIECE.check(piece)
    if dtype not in ("float32", "int16"):
        raise ArgumentError(f"dtype must be 'float32' or 'int16', not {dtype!r}")
    samples = decode(read_bytes(path), str(path)).at_rate(rate)
    if piece:
        samples = np.pad(samples, (0, -len(samples) % piece)).reshape(-1, piece)
    return in_type(samples, dtype)


def decode(data: bytes, name: str) -> Sound:
    import soundfile

    claimed = int.from_bytes(data[4:8], "little") if data.startswith(b"RIFF") else 0
    try:
        with soundfile.SoundFile(io.BytesIO(data)) as file, memory_to(f"read '{name}'"):
            if file.frames * file.channels > MOST_SAMPLES:
                raise FormatError(_too_long(name))
            channels, rate = file.read(dtype="float32", always_2d=True), file.samplerate
    except soundfile.LibsndfileError as error:
        raise FormatError(f"cannot read '{name}' as a sound: {error.error_string}") from None
    if len(data) < claimed < _UNKNOWN_LENGTH or not channels.size:
        raise FormatError(f"cannot read '{name}': the sound is empty or cut short")
    if not _LOWEST_RATE <= rate <= _HIGHEST_RATE or not np.isfinite(channels).all():
        raise FormatError(f"cannot read '{name}': its rate or its samples are not those of a sound")
    return Sound(name, channels.mean(axis=1, dtype=np.float32), rate)


def in_type(samples: NDArray[np.float32], dtype: str) -> NDArray[Any]:
    if dtype != "int16":
        return samples.astype(dtype, copy=False)
    return np.rint(samples * _FULL_SCALE).clip(-_FULL_SCALE, _FULL_SCALE - 1).astype(np.int16)


def stated_rate(structure: Structure, name: str) -> int:
    """What a model's metadata says of an input, or a node that hears it. Otherwise 0."""
    if rate := structure.metadata.tensor(name).sample_rate:
        return rate
    listeners = [node for node in structure.nodes.values() if node.operator in ("log_mel", "mfcc")]
    producers = structure.producers() if listeners else {}
    for listener in listeners:
        node, passed = listener, set()
        while node.inputs and node.inputs[0] in producers and node.name not in passed:
            passed.add(node.name)
            node = producers[node.inputs[0]]
        if node.inputs[:1] == (name,):
            return int(listener.parameters.get("sample_rate", USUAL_RATE))
    return 0


class Pieces:
    """A sound as an input of a graph takes it: at its rate, in its type, and a run at a time.

    An input of any length takes all of it. One that is not a row of samples yet gets seconds.
    """

    def __init__(self, sound: Sound, structure: Structure, name: str, is_fixed: bool) -> None:
        """`is_fixed` if the input cannot become another, as a model's cannot."""
        declared, stated = structure.inputs[name], stated_rate(structure, name)
        is_row = declared.shape[-1:] == (math.prod(declared.shape),) and not declared.quantization
        is_row = is_row and (declared.dtype.kind == "f" or declared.dtype == "int16")
        if is_fixed and not (stated and is_row):
            raise ShapeError(
                f"'{sound.name}' is a sound, but the input {name!r} takes {describe(declared)}; "
                "put log_mel or mfcc in front of the model, as in the Lab's keyword spotter, "
                "or give it a .npy file"
            )
        self.sample_rate = stated or USUAL_RATE
        self.samples = sound.at_rate(self.sample_rate)
        *batch, length = declared.shape if is_row else (self.sample_rate,)
        is_free = is_row and len(batch) in structure.metadata.tensor(name).free_axes
        self.length = len(self.samples) if is_free else length
        self._batch, self._dtype = batch, declared.dtype.name if is_row else "float32"

    @property
    def rate(self) -> float:
        """Pieces a second."""
        return self.sample_rate / self.length

    @property
    def count(self) -> int:
        return -(-len(self.samples) // self.length)

    def piece(self, index: int) -> NDArray[Any]:
        piece = self.samples[index * self.length :][: self.length]
        piece = np.pad(piece, (0, self.length - len(piece)))
        return in_type(piece, self._dtype).reshape(*self._batch, self.length)

    def seconds(self, index: int) -> float:
        """When a piece begins."""
        return index / self.rate


def _resample(samples: NDArray[np.float32], rate: int, wanted: int) -> NDArray[np.float32]:
    """Keeps the spectrum that both rates hold, and fades its last twentieth so as not to ring."""
    given, taken = (each // math.gcd(rate, wanted) for each in (rate, wanted))
    # The transform is circular, so a tenth of a second of silence keeps the two ends apart.
    periods = -(-(len(samples) + rate // 10) // given)
    periods += -periods % (1 << max(0, periods.bit_length() - 4))  # few factors make it fast
    spectrum = np.fft.rfft(samples, periods * given)[: periods * min(given, taken) // 2]
    faded = spectrum[len(spectrum) * 19 // 20 :]
    faded *= np.cos(np.linspace(0, np.pi / 2, len(faded))) ** 2
    result = np.fft.irfft(spectrum, periods * taken)[: -(-len(samples) * taken // given)]
    return (result * (taken / given)).astype(np.float32, copy=False)


def _too_long(name: str) -> str:
    return f"cannot read '{name}': it is past the limit of {MOST_SAMPLES:,} samples"
