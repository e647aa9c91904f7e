"""The kinds of parameter that an operator can have.

A kind checks a value, puts it in one plain, hashable form, and describes itself to the Lab's forms.
"""

import inspect
import reprlib
import types
import typing
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Annotated, Any, Literal

import numpy as np

from armlab.errors import ArgumentError
from armlab.memory import Quantization, Tensor
from armlab.primitives import Term

FLOAT32_MAX = float(np.finfo(np.float32).max)
MAX_SIDE = 65536


@dataclass(frozen=True, kw_only=True)
class Kind:
    initial: Any = None  # what a new node in the editor starts with, if not the default
    suggested: Any = None  # what a form offers when an optional parameter is switched on
    replaces: str | None = None  # a parameter that cannot be set together with this one
    as_tensor: str | None = None  # the operator that is called instead if this is a tensor

    def convert(self, value: Any) -> Any:
        """The value in its plain form, or None if it is not allowed."""
        raise NotImplementedError

    def allowed(self) -> str:
        raise NotImplementedError

    def describe(self) -> dict[str, Any]:
        raise NotImplementedError

    def recorded(self, operands: Sequence[Term | None]) -> Any:
        """What a graph keeps for a parameter that was left None, given its node's operands."""
        return None


def _whole(value: Any, minimum: int, maximum: int) -> int | None:
    if type(value) is int:
        return value if minimum <= value <= maximum else None
    number = _number(value, minimum, maximum)
    return int(number) if number is not None and number.is_integer() else None


def _number(value: Any, minimum: float, maximum: float) -> float | None:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, bool) or not isinstance(value, Real):
        return None
    return float(value) if minimum <= typing.cast(float, value) <= maximum else None


def _items(value: Any) -> list[Any]:
    if isinstance(value, np.ndarray):
        value = value.tolist()
    return list(value) if isinstance(value, list | tuple) else [value]


@dataclass(frozen=True)
class Choice(Kind):
    choices: tuple[str | int, ...]

    def convert(self, value: Any) -> str | int | None:
        if not isinstance(value, str | Integral) or isinstance(value, bool):
            return None
        return next((choice for choice in self.choices if choice == value), None)

    def allowed(self) -> str:
        return "one of " + ", ".join(map(repr, self.choices))

    def describe(self) -> dict[str, Any]:
        return {"kind": "choice", "choices": list(self.choices)}


@dataclass(frozen=True)
class DType(Choice):
    """A choice of element type, given by name or as a NumPy type."""

    def convert(self, value: Any) -> str | int | None:
        is_numpy_type = isinstance(value, type) and issubclass(value, np.generic | bool)
        if is_numpy_type or isinstance(value, np.dtype):
            value = np.dtype(value).name
        return super().convert(value)


@dataclass(frozen=True)
class Flag(Kind):
    def convert(self, value: Any) -> bool | None:
        return bool(value) if isinstance(value, bool | np.bool_) else None

    def allowed(self) -> str:
        return "True or False"

    def describe(self) -> dict[str, Any]:
        return {"kind": "choice", "choices": [False, True]}


@dataclass(frozen=True)
class Integer(Kind):
    minimum: int
    maximum: int
    odd: bool = False
    slider: tuple[int, int] | None = None  # the useful part of a wide range

    def convert(self, value: Any) -> int | None:
        whole = _whole(value, self.minimum, self.maximum)
        return None if whole is None or (self.odd and whole % 2 == 0) else whole

    def allowed(self) -> str:
        return f"{'an odd' if self.odd else 'a whole'} number from {self.minimum} to {self.maximum}"

    def describe(self) -> dict[str, Any]:
        limits = {"minimum": self.minimum, "maximum": self.maximum}
        slider = {"slider": list(self.slider)} if self.slider else {}
        return {"kind": "integer", "step": 2 if self.odd else 1, **limits, **slider}


@dataclass(frozen=True)
class Integers(Kind):
    """A list of whole numbers. If it has a fixed `count`, one number stands for all of them."""

    minimum: int
    maximum: int
    count: int | None = None

    def convert(self, value: Any) -> tuple[int | None, ...] | None:
        numbers = tuple(_whole(item, self.minimum, self.maximum) for item in _items(value))
        if self.count and len(numbers) == 1:
            numbers *= self.count
        return numbers if None not in numbers and self.count in (None, len(numbers)) else None

    def allowed(self) -> str:
        many = f"one or {self.count}" if self.count else "a list of"
        return f"{many} whole numbers from {self.minimum} to {self.maximum}"

    def describe(self) -> dict[str, Any]:
        return {"kind": "numbers"}


@dataclass(frozen=True)
class Widths(Kind):
    """Pairs of (before, after), or one number for both. The definition gets them in one list."""

    def convert(self, value: Any) -> tuple[int | None, ...] | None:
        items = _items(value)
        paired = all(len(_items(item)) == 2 for item in items)
        flat = [width for item in items for width in _items(item)] if paired else items
        widths = tuple(_whole(width, 0, 2**31) for width in flat * (2 if len(flat) == 1 else 1))
        return widths if None not in widths and len(widths) % 2 == 0 else None

    def allowed(self) -> str:
        return "pairs of (before, after), in whole numbers that are not negative"

    def describe(self) -> dict[str, Any]:
        return {"kind": "numbers"}


@dataclass(frozen=True)
class Number(Kind):
    minimum: float = -FLOAT32_MAX
    maximum: float = FLOAT32_MAX
    # The useful part of the range. With none, it is a level, and spans the first input's values.
    slider: tuple[float, float] | None = None
    step: float = 1

    def convert(self, value: Any) -> float | None:
        return _number(value, self.minimum, self.maximum)

    def allowed(self) -> str:
        if self.maximum == FLOAT32_MAX:
            return "a finite number"
        return f"a number from {self.minimum:g} to {self.maximum:g}"

    def describe(self) -> dict[str, Any]:
        slider = {"slider": list(self.slider or (0, 255)), "isLevel": self.slider is None}
        limits = {"minimum": self.minimum, "maximum": self.maximum}
        return {"kind": "number", "step": self.step, **limits, **slider}


@dataclass(frozen=True)
class Numbers(Kind):
    meaning: str = "one for each channel"

    def convert(self, value: Any) -> tuple[float | None, ...] | None:
        if isinstance(value, np.ndarray) and value.size in value.shape:  # as OpenCV gives a vector
            value = value.ravel()
        numbers = tuple(_number(item, -FLOAT32_MAX, FLOAT32_MAX) for item in _items(value))
        return numbers if numbers and None not in numbers else None

    def allowed(self) -> str:
        return f"a finite number, or {self.meaning}"

    def describe(self) -> dict[str, Any]:
        return {"kind": "numbers"}


@dataclass(frozen=True)
class Matrix(Kind):
    """Rows of numbers: of one fixed `shape`, or of any with sides up to `max_side`."""

    shape: tuple[int, int] | None = None
    max_side: int = 0

    def convert(self, value: Any) -> tuple[tuple[float | None, ...], ...] | None:
        if isinstance(value, Tensor):
            value = value.numpy()
        if isinstance(value, np.ndarray) and value.size > max(self.shape or (self.max_side,)) ** 2:
            return None
        rows = [_items(row) for row in _items(value) if isinstance(row, list | tuple | np.ndarray)]
        if not rows or len(rows) != len(_items(value)) or len({len(row) for row in rows}) > 1:
            return None
        shape = len(rows), len(rows[0])
        if shape != self.shape and not 1 <= min(shape) <= max(shape) <= self.max_side:
            return None
        cells = tuple(tuple(map(self._cell, row)) for row in rows)
        return None if any(None in row for row in cells) else cells

    @staticmethod
    def _cell(value: Any) -> float | None:
        is_flag = isinstance(value, bool | np.bool_)
        return float(value) if is_flag else _number(value, -FLOAT32_MAX, FLOAT32_MAX)

    def allowed(self) -> str:
        rows, columns = self.shape or (f"1 to {self.max_side}",) * 2
        return f"{rows} rows of {columns} finite numbers, all rows of one length"

    def describe(self) -> dict[str, Any]:
        return {"kind": "matrix"}


@dataclass(frozen=True)
class ScaleAndZeroPoint(Kind):
    """A result's quantisation. The definition gets a pair: `Quantization(*pair)`."""

    def convert(self, value: Any) -> tuple[float, int] | None:
        if isinstance(value, Quantization):
            value = value.scale, value.zero_point
        if len(items := _items(value)) != 2:
            return None
        scale = _number(items[0], float(np.finfo(np.float32).smallest_subnormal), FLOAT32_MAX)
        zero_point = _whole(items[1], -(2**31), 2**31 - 1)
        return None if scale is None or zero_point is None else (scale, zero_point)

    def allowed(self) -> str:
        return (
            "a Quantization of the whole tensor, or its (scale, zero_point) with a positive scale"
        )

    def describe(self) -> dict[str, Any]:
        return {"kind": "numbers"}


@dataclass(frozen=True)
class WindowPadding(Kind):
    """The definition gets "same", "valid" or ((top, bottom), (left, right))."""

    maximum: int = 4096

    def convert(self, value: Any) -> str | tuple[Any, ...] | None:
        if isinstance(value, str):
            return value if value in ("same", "valid") else None
        axes = [Integers(0, self.maximum, count=2).convert(item) for item in _items(value)]
        axes *= 1 if isinstance(value, list | tuple | np.ndarray) else 2
        return tuple(axes) if len(axes) == 2 and None not in axes else None

    def allowed(self) -> str:
        sides = "one number, (rows, columns) or ((top, bottom), (left, right))"
        return f"'same', 'valid', or {sides} from 0 to {self.maximum}"

    def describe(self) -> dict[str, Any]:
        return {"kind": "padding", "choices": ["same", "valid"]}


@dataclass(frozen=True)
class Size(Kind):
    def convert(self, value: Any) -> tuple[int | None, ...] | None:
        sides = tuple(_whole(item, 1, MAX_SIDE) for item in _items(value))
        return sides if len(sides) == 2 and None not in sides else None

    def allowed(self) -> str:
        return f"(height, width), each a whole number from 1 to {MAX_SIDE}"

    def describe(self) -> dict[str, Any]:
        return {"kind": "size", "minimum": 1, "maximum": MAX_SIDE}


@dataclass(frozen=True)
class Shape(Kind):
    def convert(self, value: Any) -> tuple[int | None, ...] | None:
        lengths = tuple(_whole(item, -1, 2**53) for item in _items(value))
        return lengths if None not in lengths and lengths.count(-1) <= 1 else None

    def allowed(self) -> str:
        return "a list of positive lengths, of which one may be -1 for the rest"

    def describe(self) -> dict[str, Any]:
        return {"kind": "shape"}


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: Kind
    default: Any
    optional: bool  # whether None is a value

    @classmethod
    def of(cls, declared: inspect.Parameter) -> "Parameter":
        """Reads `Annotated[type, kind]`, a `Literal`, which is a choice, or `bool`."""
        annotation, kind = declared.annotation, None
        if typing.get_origin(annotation) is Annotated:
            annotation, kind = typing.get_args(annotation)
        if kind is None and typing.get_origin(annotation) is Literal:
            kind = Choice(typing.get_args(annotation))
        if kind is None and annotation is bool:
            kind = Flag()
        if not isinstance(kind, Kind):
            raise TypeError(f"parameter {declared.name!r} needs a kind in its annotation")
        default = None if declared.default is declared.empty else declared.default
        return cls(declared.name, kind, default, types.NoneType in typing.get_args(annotation))

    def check(self, value: Any) -> Any:
        converted = None if value is None else self.kind.convert(value)
        if converted is None and not (value is None and self.optional):
            allowed, other = self.kind.allowed(), self.kind.replaces
            advice = f"; or give {other}= instead" if other else ""
            raise ArgumentError(f"{self.name} must be {allowed}, not {reprlib.repr(value)}{advice}")
        return converted

    def initial(self) -> Any:
        """Its value on a node that is new in the editor."""
        return self.check(self.default if self.kind.initial is None else self.kind.initial)

    def describe(self) -> dict[str, Any]:
        described = {"name": self.name, "default": self.initial(), "optional": self.optional}
        if self.kind.suggested is not None:
            described["suggested"] = self.kind.suggested
        return described | self.kind.describe()
