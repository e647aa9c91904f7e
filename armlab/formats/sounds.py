"""WAV files, through the standard library."""

import io
import wave

import numpy as np
from numpy.typing import NDArray

from armlab.errors import FormatError


def decode(data: bytes, name: str) -> tuple[NDArray[np.float32], int]:
    """The mean of the channels from -1 to 1, and the samples in a second."""
    try:
        with wave.open(io.BytesIO(data)) as file:
            channels, width, rate, count, *_ = file.getparams()
            frames = file.readframes(count)
    except (wave.Error, EOFError, RuntimeError) as error:
        cause = str(error) or "it is cut short"
        raise FormatError(f"cannot read '{name}' ({cause}); save it as 16-bit PCM WAV") from None
    if width != 2:
        raise FormatError(f"cannot read '{name}': it has {8 * width} bits; save it with 16")
    if len(frames) < count * channels * width or not count:
        raise FormatError(f"cannot read '{name}': the sound is cut short")
    samples = np.frombuffer(frames, "<i2").reshape(count, channels)
    return samples.mean(axis=1, dtype=np.float32) / np.float32(32768), rate
