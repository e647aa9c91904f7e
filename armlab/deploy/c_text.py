"""Python's values as C. Names come from files, so none may end a string or a comment."""

import math
from typing import Any

import numpy as np

_BYTES_A_LINE = 24
_OCTAL = np.array([f"\\{byte:03o}" for byte in range(256)], "S4")
_TYPES = {"bool": "uint8_t", "float16": "uint16_t", "float32": "float", "complex64": "float"}


def c_string(text: str) -> str:
    """In UTF-8. A question mark is escaped because it may start a trigraph."""
    escaped = (
        chr(byte) if 32 <= byte < 127 and byte not in b'"\\?`' else f"\\{byte:03o}"
        for byte in text.encode("utf-8", "backslashreplace")
    )
    return f'"{"".join(escaped)}"'


def c_bytes(data: bytes) -> str:
    """Lines of one string, which a compiler reads many times faster than a list of numbers."""
    text, width = _OCTAL[np.frombuffer(data, np.uint8)].tobytes().decode(), 4 * _BYTES_A_LINE
    lines = (text[start : start + width] for start in range(0, len(text), width))
    return '"' + '"\n"'.join(lines) + '"'


def c_number(value: float) -> str:
    if not isinstance(value, float):
        return str(int(value))
    if math.isnan(value):
        return "NAN"
    return repr(float(value)).replace("inf", "INFINITY")


def c_type(dtype: np.dtype[Any]) -> str:
    """A float16 is its bits, and a complex number is two floats."""
    return _TYPES.get(dtype.name, f"{dtype.name}_t")
