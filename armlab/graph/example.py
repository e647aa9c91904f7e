"""A definition's hints for the small operands that the Explorer, the tests and the manual use.

Most operators need none: each port then gets an image, in every type that the operator takes.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Operand:
    shape: tuple[int, ...] | None = None  # by default, the image's
    dtype: str | None = None  # by default, the type being tried
    span: tuple[float, float] | None = None  # of its real values
    is_sorted: bool = False  # along its last axis, as a box's corners are
    is_bias: bool = False  # and so int32 beside quantised operands


# From an image's height, width and channels: the ports that are no such image, with their shapes.
Operands = Callable[[int, int, int], Mapping[str, Operand | tuple[int, ...]]]


@dataclass(frozen=True)
class Example:
    operands: Operands = lambda height, width, channels: {}
    parameters: Mapping[str, Any] = field(default_factory=dict)  # in place of a new node's
    size: tuple[int, int] = (6, 8)
    channels: int | None = None
