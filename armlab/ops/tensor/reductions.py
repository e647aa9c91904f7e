"""Operators that make one value of many: over whole axes, or over windows of an image."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

import numpy as np

from armlab.errors import ArgumentError, ShapeError
from armlab.graph.definition import operator
from armlab.graph.example import Example
from armlab.graph.image_axes import image_axes, kernel_axes
from armlab.graph.parameters import FLOAT32_MAX, MAX_SIDE, DType, Integer, Integers, Number
from armlab.memory import Quantization, TensorInfo
from armlab.ops.lowering.formula import Formula, apply, constant, evaluate, evaluate_integers
from armlab.ops.lowering.network import (
    Activation,
    Padding,
    Result,
    Sides,
    activate,
    as_channels_last,
    changes_values,
    padded,
    requantize,
    result_quantization,
    scale_and_zero_point,
    unit_range,
)
from armlab.ops.lowering.rules import (
    ARITHMETIC_TYPES,
    WIDE_INTEGERS,
    convert,
    derive,
    require_numbers,
    span,
)
from armlab.ops.lowering.views import find_axis, is_whole, nothing_valid, reshaped, transposed
from armlab.primitives import Reduce, Term
from armlab.primitives.tensor.reduce import Reduction

Axis = Annotated[int, Integer(-6, 5)]
Axes = Annotated[tuple[int, ...] | None, Integers(-6, 5, suggested=(0,))]
Index = Annotated[str, DType(("int32", "int64"))]
Window = Annotated[tuple[int, int], Integers(1, MAX_SIDE, count=2)]
Stride = Annotated[tuple[int, int] | None, Integers(1, MAX_SIDE, count=2, suggested=(1, 1))]

_SUMMED_TYPES = (*ARITHMETIC_TYPES, "int32")
_WORTH_A_ROW = 256  # elements; kernels work along rows
_BY_ROW = Example(parameters={"axis": 1})


@operator("Reductions", example=_BY_ROW)
def sum(x: Term, axis: Axes = None, *, keepdims: bool = False, quantization: Result = None) -> Term:
    """The sum over some axes, or over all.

    Plain integers of 8 and 16 bits give int64, and int32 wraps round. A quantised result is
    quantised like `x` unless `quantization` is given.
    """
    return _statistic(x, "sum", axis, keepdims, quantization)


@operator("Reductions", example=_BY_ROW)
def mean(
    x: Term, axis: Axes = None, *, keepdims: bool = False, quantization: Result = None
) -> Term:
    """The mean over some axes, or over all, in the type of `x`.

    Integers of 8 and 16 bits round half away from zero, and int32 rounds towards zero. A quantised
    result is as for `sum`.
    """
    return _statistic(x, "mean", axis, keepdims, quantization)


@operator("Reductions", example=_BY_ROW)
def max(x: Term, axis: Axes = None, *, keepdims: bool = False, quantization: Result = None) -> Term:
    """The largest element over some axes, or over all; NaN if there is one."""
    return _statistic(x, "max", axis, keepdims, quantization)


@operator("Reductions", example=_BY_ROW)
def min(x: Term, axis: Axes = None, *, keepdims: bool = False, quantization: Result = None) -> Term:
    """The smallest element over some axes, or over all; NaN if there is one."""
    return _statistic(x, "min", axis, keepdims, quantization)


@operator("Reductions")
def argmax(x: Term, axis: Axis = -1, dtype: Index = "int32", *, keepdims: bool = False) -> Term:
    """The index of the first largest element along `axis`."""
    return _over_axes(_reducible(x), Reduce("argmax"), (axis,), keepdims, dtype)


@operator("Reductions")
def argmin(x: Term, axis: Axis = -1, dtype: Index = "int32", *, keepdims: bool = False) -> Term:
    """The index of the first smallest element along `axis`."""
    return _over_axes(_reducible(x), Reduce("argmin"), (axis,), keepdims, dtype)


@operator("Network")
def average_pool(
    x: Term,
    size: Window = (2, 2),
    *,
    stride: Stride = None,
    padding: Padding = "valid",
    ceil_mode: bool = False,
    channels_first: bool = False,
    activation: Activation = "none",
    quantization: Result = None,
) -> Term:
    """The mean of each window of an image, channel by channel. `stride` defaults to `size`.

    `padding` is "valid", "same", one number, or ((top, bottom), (left, right)), and does not count
    towards a mean. Integers round as in `mean`. `ceil_mode` keeps a last window that starts in the
    image and runs past its end. With `channels_first`, x and the result are (N, C, H, W).
    """
    rest = size, stride or size, padding, ceil_mode, activation, quantization
    return as_channels_last(x, channels_first, lambda image: _pool(image, "mean", *rest))


@operator("Network")
def max_pool(
    x: Term,
    size: Window = (2, 2),
    *,
    stride: Stride = None,
    padding: Padding = "valid",
    ceil_mode: bool = False,
    channels_first: bool = False,
    activation: Activation = "none",
    quantization: Result = None,
) -> Term:
    """The largest element of each window of an image. The rest is as for `average_pool`."""
    rest = size, stride or size, padding, ceil_mode, activation, quantization
    return as_channels_last(x, channels_first, lambda image: _pool(image, "max", *rest))


@operator("Network")
def softmax(
    x: Term,
    axis: Axis = -1,
    *,
    beta: Annotated[float, Number(0, 1e30, (0, 4), 0.01)] = 1.0,
    quantization: Result = None,
) -> Term:
    """exp(beta * x), divided by its sum along `axis`.

    Plain integers give float32. A quantised result spans 0 to 1 unless `quantization` is given.
    """
    result = result_quantization(x, quantization or unit_range(x, signed=False))
    source = _reducible(x, ARITHMETIC_TYPES)
    below = Formula(source) - Formula(_over_axes(source, Reduce("max"), (axis,), True))
    powers = evaluate(apply("exp", below if beta == 1 else below * constant(beta)), "float32")
    total = _over_axes(powers, Reduce("sum"), (axis,), True)
    return evaluate(Formula(powers) / Formula(total), _real_type(x), result)


@operator("Network")
def log_softmax(x: Term, axis: Axis = -1, *, quantization: Result = None) -> Term:
    """The logarithm of `softmax`, computed so that small chances keep their digits.

    Plain integers give float32. A quantised result is quantised like `x` unless `quantization` is
    given.
    """
    result, source = result_quantization(x, quantization), _reducible(x, ARITHMETIC_TYPES)
    below = Formula(source) - Formula(_over_axes(source, Reduce("max"), (axis,), True))
    total = _over_axes(evaluate(apply("exp", below), "float32"), Reduce("sum"), (axis,), True)
    offset = evaluate(apply("log", Formula(total)), "float32")
    return evaluate(below - Formula(offset), _real_type(x), result)


@operator("Network")
def l2_normalize(x: Term, axis: Axis = -1, *, quantization: Result = None) -> Term:
    """x, divided by its length along `axis`, or by 1e-6 if that is more.

    Plain integers give float32. A quantised result spans -1 to 1 unless `quantization` is given.
    """
    result = result_quantization(x, quantization or unit_range(x, signed=True))
    value = Formula(_reducible(x, ARITHMETIC_TYPES))
    squares = _over_axes(evaluate(value * value, "float32"), Reduce("sum"), (axis,), True)
    length = evaluate(apply("maximum", Formula(squares).sqrt(), constant(1e-6)), "float32")
    return evaluate(value / Formula(length), _real_type(x), result)


def _real_type(x: Term) -> str:
    return x.dtype if x.info.quantization or x.info.dtype.kind == "f" else "float32"


def _reducible(x: Term, types: Sequence[str] = ARITHMETIC_TYPES + WIDE_INTEGERS) -> Term:
    if scale_and_zero_point(x) is None:
        require_numbers(x, types)
    return convert(x, "float32") if x.dtype == "float16" else x


def _statistic(
    x: Term,
    reduction: Reduction,
    axes: Sequence[int] | None,
    keepdims: bool,
    asked: tuple[float, int] | None,
) -> Term:
    given, result = scale_and_zero_point(x), result_quantization(x, asked)
    source = _reducible(x, _SUMMED_TYPES) if reduction in ("sum", "mean") else _reducible(x)
    if given and reduction in ("sum", "mean"):
        rescaling = _rescaled(Reduce(reduction), given, asked or given)
        return _over_axes(source, rescaling, axes, keepdims, x.dtype, result)
    if reduction == "sum" and source.info.dtype.itemsize <= 2:
        return _over_axes(source, Reduce(reduction), axes, keepdims, "int64")
    return _finished(_over_axes(source, Reduce(reduction), axes, keepdims), x.dtype, result)


def _finished(x: Term, dtype: str, quantization: Quantization | None) -> Term:
    return convert(x, dtype) if quantization is None else requantize(x, dtype, quantization)


def _over_axes(
    x: Term,
    reduce: Reduce,
    given: Sequence[int] | None,
    keepdims: bool,
    dtype: str | None = None,
    quantization: Quantization | None = None,
) -> Term:
    """With no `dtype`, the result has the type and the quantisation of `x`."""
    rank = len(x.shape)
    axes = list(range(rank)) if given is None else [find_axis(a, rank, x.shape) for a in given]
    image, window = _as_windows(x, [a for a in range(rank) if a in axes and x.shape[a] > 1])
    roles = kernel_axes(image.info)
    shape = [1 if axis in window else length for axis, length in enumerate(image.shape)]
    size = [
        image.shape[a] if a is not None and a in window else 1 for a in (roles.rows, roles.columns)
    ]
    kept = [axis for axis in range(rank) if keepdims or axis not in axes]
    final = [1 if axis in axes else x.shape[axis] for axis in kept]
    valid = [span(0, 1) if axis in axes else x.info.valid_region[axis] for axis in kept]
    valid = valid if is_whole(x, axes) else nothing_valid(final)
    info = TensorInfo(
        shape,
        dtype or x.dtype,
        layout=image.info.layout,
        quantization=quantization if dtype else x.info.quantization,
    )
    info = derive(info, valid=valid) if shape == final else info
    reduced = Term(info, replace(reduce, size=(size[0], size[1])), (image,))
    return reshaped(reduced, final, valid, x.info.layout if len(kept) == rank else None)


def _as_windows(x: Term, axes: list[int]) -> tuple[Term, list[int]]:
    """Arranges `x` so that the axes to reduce are a kernel's rows or columns, and names them."""
    roles = kernel_axes(x.info)
    if set(axes) <= {roles.rows, roles.columns}:
        return x, axes
    if math.prod(x.shape[axes[0] : axes[-1] + 1]) != math.prod(x.shape[axis] for axis in axes):
        others = [axis for axis in range(len(x.shape)) if axis not in axes]
        x, axes = transposed(x, [*others, *axes]), list(range(len(others), len(x.shape)))
    outer, inner = math.prod(x.shape[: axes[0]]), math.prod(x.shape[axes[-1] + 1 :])
    lengths, width = [x.shape[axis] for axis in axes], 1
    while lengths and width * inner < _WORTH_A_ROW:
        width *= lengths.pop()
    if not lengths:
        return reshaped(x, (outer, width, inner)), [1]
    return reshaped(x, (outer, math.prod(lengths), width, inner)), [1, 2]


def _pool(
    x: Term,
    reduction: Reduction,
    size: tuple[int, int],
    stride: tuple[int, int],
    padding: str | Sides,
    ceil_mode: bool,
    activation: Activation,
    asked: tuple[float, int] | None,
) -> Term:
    result, source = result_quantization(x, asked), _reducible(x, _SUMMED_TYPES)
    shape, valid, margins = list(x.shape), list(x.info.valid_region), []
    axes = image_axes(x.info)
    for side, axis in enumerate((axes.height, axes.width)):
        length, unit = x.shape[axis], ("rows", "columns")[side]
        before, shape[axis] = padded(length, size[side], stride[side], padding, side)
        if ceil_mode and padding != "same":
            ends = length + before + (0 if isinstance(padding, str) else padding[side][1])
            last = (shape[axis] - 1) * stride[side]
            shape[axis] += last + size[side] < ends and last + stride[side] < before + length
        if shape[axis] < 1:
            raise ShapeError(f"the window spans {size[side]} {unit}, but x has {length}")
        starts = np.arange(shape[axis]) * stride[side] - before
        if before >= size[side] or starts[-1] >= length:
            raise ArgumentError(f"the padding must be less than the window's {size[side]} {unit}")
        begins, ends = np.clip([starts, starts + size[side]], 0, length)
        inside = np.flatnonzero((begins >= valid[axis].start) & (ends <= valid[axis].stop))
        valid[axis] = span(inside[0], inside[-1] + 1) if len(inside) else span(0, 0)
        margins.append(before)
    reduce = Reduce(reduction, size, stride, (margins[0], margins[1]))
    info = derive(source.info, shape=shape, valid=valid)
    given = scale_and_zero_point(x)
    if reduction == "mean" and given and asked and asked != given:
        reduce, info = _rescaled(reduce, given, asked), derive(info, quantization=result)
    pooled = Term(info, reduce, (source,))
    if not changes_values(activation, x.dtype, result):
        return _finished(pooled, x.dtype, result)
    limited = activate(Formula(pooled), activation)
    if x.dtype == "int32":
        return evaluate_integers(limited, x.dtype)
    return evaluate(limited, x.dtype, result)


def _rescaled(reduce: Reduce, given: tuple[float, int], result: tuple[float, int]) -> Reduce:
    factor = float(np.clip(given[0] / result[0], 1 / FLOAT32_MAX, FLOAT32_MAX))
    return replace(reduce, factor=factor, zero_points=(given[1], result[1]))
