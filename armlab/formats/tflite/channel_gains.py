"""The gains that equalising gave to tensors' channels, as an entry in a model's metadata.

No runtime needs them. They let Compare hold a saved model against its original. A record is the
CRC-32 of a tensor's name, its count of channels, and then a byte for each.
"""

import struct
import zlib
from collections.abc import Iterable, Mapping

import numpy as np

from armlab.graph.metadata import GAIN_STEPS

_HEAD = struct.Struct("<II")


def pack_gains(gains: Mapping[str, tuple[float, ...]]) -> bytes:
    return b"".join(
        _HEAD.pack(zlib.crc32(name.encode()), len(each))
        + np.rint(np.log2(each) * GAIN_STEPS).astype(np.uint8).tobytes()
        for name, each in gains.items()
    )


def read_gains(data: bytes, names: Iterable[str]) -> dict[str, tuple[float, ...]]:
    """Another tool may have renamed or removed a tensor, whose record is then passed over."""
    named, gains, start = {zlib.crc32(name.encode()): name for name in names}, {}, 0
    while named and start + _HEAD.size <= len(data):
        key, count = _HEAD.unpack_from(data, start)
        start += _HEAD.size + count
        if key in named and start <= len(data):
            steps = np.frombuffer(data, np.uint8, count, start - count)
            gains[named.pop(key)] = tuple((2 ** (steps / GAIN_STEPS)).tolist())
    return gains
