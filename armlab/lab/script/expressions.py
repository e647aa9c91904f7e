"""Values and calls as Python source."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from armlab.memory import Quantization

_WIDTH = 100


def numbers(array: Any) -> str:
    if array.ndim:
        return f"[{', '.join(map(numbers, array))}]"
    number = array[()]
    return literal(float(str(number)) if number.dtype.kind == "f" else number.item())


def literal(value: Any) -> str:
    if isinstance(value, Quantization):
        axis = {} if value.axis is None else {"axis": value.axis}
        return call("al.Quantization", map(literal, (value.scale, value.zero_point)), axis)
    if isinstance(value, tuple | list):
        return f"({', '.join(map(literal, value))}{',' * (len(value) == 1)})"
    if isinstance(value, float) and not math.isfinite(value):
        return f"float('{value}')"
    return repr(value)


def call(function: str, arguments: Iterable[str], named: Mapping[str, Any]) -> str:
    said = (f"{name}={literal(value)}" for name, value in named.items())
    return f"{function}({', '.join([*arguments, *said])})"


def statement(target: str, function: str, arguments: Sequence[str]) -> str:
    """A call on one line if that fits, whose result goes to `target` if there is one."""
    start = f"{target} = {function}(" if target else f"{function}("
    if len(line := f"{start}{', '.join(arguments)})") <= _WIDTH:
        return line
    return "\n".join([start, *(f"    {each}," for each in arguments), ")"])
