"""What a translation is written in: a file's tensors, and calls of armlab's operators on them."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from armlab.errors import GraphError
from armlab.graph.constants import Constant
from armlab.memory import Quantization, TensorInfo


@dataclass(frozen=True, eq=False)
class ComputedTensor:
    """An input, or what an operator gives."""

    name: str
    info: TensorInfo
    is_static: bool = False  # it follows from shapes and constants, so compiling folds it
    known: NDArray[Any] | None = None  # a static one's value, at the shapes in the file
    # Where its shape cannot be derived yet, the one in the file, which is () if that is left out.
    declared_shape: tuple[int, ...] | None = None
    is_variable: bool = False  # a recurrent layer's state


@dataclass(frozen=True, eq=False)
class ConstantTensor:
    """A constant, which joins the graph when a node first reads it."""

    name: str
    constant: Constant

    @classmethod
    def of(
        cls, array: NDArray[Any], name: str = "", quantization: Quantization | None = None
    ) -> "ConstantTensor":
        return cls(name, Constant.of(array, quantization))

    @property
    def info(self) -> TensorInfo:
        return self.constant.info

    @property
    def known(self) -> NDArray[Any]:
        return self.constant.array

    @cached_property
    def real(self) -> "ConstantTensor":
        """The float32 values that it stands for."""
        values, quantization = self.known, self.info.quantization
        if values.dtype.kind == "c":
            raise GraphError("on complex weights")
        with np.errstate(all="ignore"):
            values = values if quantization is None else quantization.dequantize(values)
            return self.of(values.astype(np.float32, copy=False), self.name)

    @cached_property
    def real_weights(self) -> "ConstantTensor":
        """The same for a layer that takes float32.

        Its 8-bit weights are signed and have no zero point, though old converters type them uint8.
        """
        given = self.info.quantization
        if given is None or self.info.dtype.itemsize > 1:
            return self.real
        symmetric = Quantization(given.scale, 0, given.axis)
        return self.of(self.known.view(np.int8), self.name, symmetric).real


Tensor: TypeAlias = ComputedTensor | ConstantTensor


class Call:
    """One of armlab's operators on operands, which may be other calls.

    A parameter that holds a `Length` which is not known yet becomes a further input.
    """

    def __init__(self, operator: str, /, *operands: "Operand | None", **parameters: Any) -> None:
        self.operator, self.operands = operator, operands
        self.computed: dict[str, Operand] = {}
        self.parameters: dict[str, Any] = {}
        for name, value in parameters.items():
            numbers = value if isinstance(value, list | tuple) else [value]
            if any(isinstance(number, Element | Call) for number in numbers):
                self.computed[name] = _as_list(numbers)
            else:
                self.parameters[name] = tuple(value) if isinstance(value, list) else value

    @property
    def inputs(self) -> tuple["Operand | None", ...]:
        return *self.operands, *self.computed.values()

    @property
    def tensors(self) -> list[Tensor]:
        """Those that it reads, itself or through other calls."""
        nested = (
            each.tensors if isinstance(each, Call) else [each] for each in self.inputs if each
        )
        return [tensor for tensors in nested for tensor in tensors]


Operand: TypeAlias = Tensor | Call


@dataclass(frozen=True, eq=False)
class Element:
    """One of the `count` numbers in a tensor that follows from shapes."""

    tensor: Operand
    index: int
    count: int


# A whole number in a parameter. If it is no `int`, it is known only when compiling.
Length: TypeAlias = int | Element | Call
_ON_INTEGERS = {"add": operator.add, "multiply": operator.mul, "minimum": min, "maximum": max}


def calculate(function: str, first: Length, *others: Length) -> Length:
    """The sum, product, minimum or maximum: now if that is possible, and else in the graph."""
    for other in others:
        if isinstance(first, int) and isinstance(other, int):
            first = _ON_INTEGERS[function](first, other)  # type: ignore[operator]
        else:
            first = Call(function, _as_scalar(first), _as_scalar(other))
    return first


def _as_scalar(number: Length) -> Operand:
    if isinstance(number, int):
        return ConstantTensor.of(np.array(max(-(2**31), min(number, 2**31 - 1)), np.int32))
    if isinstance(number, Call):
        return number
    numbers = number.tensor
    if not isinstance(numbers, Call):
        info = numbers.info
        numbers = numbers if len(info.shape) == 1 else Call("reshape", numbers, shape=(-1,))
        numbers = numbers if info.dtype == np.int32 else Call("cast", numbers, dtype="int32")
    return Call("strided_slice", numbers, start=(number.index,), drop=(0,))


def _as_list(numbers: Sequence[Length]) -> Operand:
    first = numbers[0]
    if isinstance(first, Element) and first.count == len(numbers):
        places = [(n.tensor, n.index) if isinstance(n, Element) else None for n in numbers]
        if places == [(first.tensor, index) for index in range(first.count)]:
            return first.tensor
    return Call("stack", *map(_as_scalar, numbers))
