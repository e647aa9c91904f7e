"""Operators that compute each element from the same element of their inputs."""

from typing import Annotated

import numpy as np

from armlab.errors import ArgumentError, DTypeError, ShapeError
from armlab.graph.definition import operator
from armlab.graph.image_axes import image_axes
from armlab.graph.parameters import DType, Number, Numbers
from armlab.graph.primitives import Term
from armlab.ops._formula import Formula, constant, evaluate
from armlab.ops._rules import ARITHMETIC_TYPES, convert, require_numbers

_ALL_TYPES = (*ARITHMETIC_TYPES, "uint32", "int32", "uint64", "int64", "bool")


def _result_type(a: Term, b: Term) -> str:
    require_numbers(a)
    require_numbers(b)
    fewer, more = sorted((a, b), key=lambda term: len(term.shape))
    if len(fewer.shape) < min(2, len(more.shape)):
        return more.dtype
    promoted = np.promote_types(a.dtype, b.dtype).name
    if promoted not in ARITHMETIC_TYPES:
        raise DTypeError(f"no 16-bit type holds both {a.dtype} and {b.dtype}; cast one of them")
    return promoted


@operator("Pixels")
def add(a: Term, b: Term) -> Term:
    """The sum of two tensors; integers saturate.

    Shapes broadcast and types promote as in NumPy, except that a number, or a list of one for each
    channel, keeps the other operand's type.
    """
    return evaluate(Formula(a) + Formula(b), _result_type(a, b))


@operator("Pixels")
def multiply(
    a: Term, b: Term, scale: Annotated[float, Number(slider=(0, 2), step=0.001)] = 1.0
) -> Term:
    """The product of two tensors and `scale`; integers round to nearest and saturate.

    Shapes and types combine as in `add`. `scale=1 / 255` applies a uint8 mask.
    """
    product = Formula(a) * Formula(b)
    return evaluate(product if scale == 1 else product * constant(scale), _result_type(a, b))


@operator("Pixels")
def threshold(x: Term, threshold: Annotated[float, Number(initial=128)]) -> Term:
    """A uint8 mask: 255 where `x` is greater than `threshold`, and 0 elsewhere."""
    require_numbers(x)
    return evaluate((Formula(x) > constant(threshold)) * constant(255), "uint8")


@operator("Pixels")
def normalize(
    x: Term,
    mean: Annotated[tuple[float, ...], Numbers(initial=127.5)],
    std: Annotated[tuple[float, ...], Numbers(initial=127.5)],
) -> Term:
    """(x - mean) / std in float32. Each is one number, or one for each channel."""
    require_numbers(x)
    if not np.array(std, np.float32).all():
        raise ArgumentError("std must not be 0")
    centred = Formula(x) - _by_channel(x, "mean", mean)
    return evaluate(centred / _by_channel(x, "std", std), "float32")


def _by_channel(x: Term, name: str, values: tuple[float, ...]) -> Formula:
    if len(values) == 1:
        return constant(values)
    axis = image_axes(x.info).channel
    channels = 1 if axis is None else x.shape[axis]
    if axis is None or channels != len(values):
        raise ShapeError(
            f"{name} has {len(values)} numbers, but the image {x.shape} needs 1"
            + (f" or {channels}" if channels > 1 else "")
        )
    return constant(values, (channels,) + (1,) * (len(x.shape) - 1 - axis))


@operator("Pixels")
def cast(x: Term, dtype: Annotated[str, DType(_ALL_TYPES, initial="float32")]) -> Term:
    """The same values in another type. Integers round half to even and saturate; NaN gives 0."""
    require_numbers(x, _ALL_TYPES)
    return convert(x, dtype)
