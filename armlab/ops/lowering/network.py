"""Activations, quantisation and windows, as the operators of networks share them."""

import functools
import math
from collections.abc import Callable
from typing import Annotated, Literal

import numpy as np

from armlab.errors import ArgumentError, DTypeError, ShapeError
from armlab.graph.parameters import Integers, ScaleAndZeroPoint, WindowPadding
from armlab.memory import Quantization
from armlab.ops.lowering.formula import Formula, apply, constant, evaluate, evaluate_integers, real
from armlab.ops.lowering.rules import convert, derive
from armlab.ops.lowering.views import reshaped, transposed
from armlab.primitives import Lookup, Term
from armlab.primitives.tensor.convolution import OPEN

Activation = Literal["none", "relu", "relu6", "relu_n1_to_1"]
Sides = tuple[tuple[int, int], tuple[int, int]]
Padding = Annotated[str | Sides, WindowPadding()]
Steps = Annotated[tuple[int, int], Integers(1, 1024, count=2)]
Result = Annotated[tuple[float, int] | None, ScaleAndZeroPoint()]

LIMITS = {
    "none": OPEN,
    "relu": (0, math.inf),
    "relu6": (0, 6),
    "relu_n1_to_1": (-1, 1),
}
QUANTIZED_TYPES = ("int8", "uint8", "int16", "uint16")


def padded(
    length: int, reach: int, stride: int, padding: str | Sides, axis: int
) -> tuple[int, int]:
    """The padding in front, and the number of outputs."""
    if padding == "same":
        outputs = -(-length // stride)
        return max((outputs - 1) * stride + reach - length, 0) // 2, outputs
    before, after = (0, 0) if isinstance(padding, str) else padding[axis]
    return before, (before + length + after - reach) // stride + 1


def scale_and_zero_point(x: Term) -> tuple[float, int] | None:
    """None for a tensor that is not quantised."""
    given = x.info.quantization
    if given is None:
        return None
    if isinstance(given.scale, tuple) or isinstance(given.zero_point, tuple):
        raise DTypeError("it does not take tensors that are quantised by channel")
    if x.dtype not in QUANTIZED_TYPES:
        raise DTypeError(f"it does not take quantised {x.dtype}; dequantize it first")
    return given.scale, given.zero_point


def result_quantization(x: Term, asked: tuple[float, int] | None) -> Quantization | None:
    """That of `x`, unless another is asked for."""
    own = scale_and_zero_point(x)
    if own is None and asked is not None:
        raise ArgumentError(f"plain {x.dtype} gives a result with no quantization; leave it out")
    return own and Quantization(*(asked or own))


def unit_range(x: Term, signed: bool) -> tuple[float, int] | None:
    """TFLite's quantisation of results from 0, or from -1, up to 1, if `x` is quantised."""
    if scale_and_zero_point(x) is None:
        return None
    limits = np.iinfo(x.dtype)
    zero_point = (limits.min + limits.max + 1) // 2 if signed or x.dtype == "int16" else limits.min
    return 1 / (limits.max + 1 - zero_point), zero_point


@functools.lru_cache(256)
def changes_values(activation: Activation, dtype: str, quantization: Quantization | None) -> bool:
    """A converter often quantises a result so that its type's range is the activation's."""
    low, high = LIMITS[activation]
    if quantization is None:
        return activation != "none"
    limits = np.iinfo(dtype)
    return not np.array_equal(quantization.quantize([low, high], dtype), [limits.min, limits.max])


def activate(value: Formula, activation: Activation) -> Formula:
    low, high = LIMITS[activation]
    if activation == "relu":
        return apply("maximum", value, constant(low))
    return value if activation == "none" else apply("clamp", value, constant(low), constant(high))


def real_values(x: Term) -> Term:
    """What `x` stands for, in float32."""
    if x.info.quantization is not None:
        return evaluate(real(x), "float32")
    if x.info.dtype.kind == "c":
        raise DTypeError(f"it takes real numbers, not {x.dtype}; see complex_abs")
    return convert(x, "float32")


def requantize(x: Term, dtype: str, quantization: Quantization) -> Term:
    given = x.info.quantization
    if (x.dtype, given) == (dtype, quantization):
        return x
    if {x.dtype, dtype} == {"int8", "uint8"} and given is not None and given.axis is None:
        flipped = flip_sign(x)
        if flipped.info.quantization == quantization:
            return flipped
    return evaluate(real(x), dtype, quantization)


def flip_sign(x: Term) -> Term:
    """int8 as uint8 that is 128 higher, or the reverse. Real values stay the same."""
    dtype, shift = ("uint8", 128) if x.dtype == "int8" else ("int8", -128)
    flipped = evaluate_integers(apply("xor", Formula(x), constant(128)), dtype)
    given = scale_and_zero_point(x)
    moved = given and Quantization(given[0], given[1] + shift)
    return Term(derive(flipped.info, quantization=moved), flipped.primitive, flipped.inputs)


def look_up(x: Term, table: Term) -> Term:
    """Each byte of `x` picks one of the 256 elements of `table`."""
    info = derive(x.info, dtype=table.dtype, quantization=table.info.quantization)
    return Term(info, Lookup(), (x, reshaped(table, (1, 1, 1, 256))))


def as_channels_last(x: Term, channels_first: bool, compute: Callable[[Term], Term]) -> Term:
    """Kernels take channels last. The compiler cancels these transposes between layers."""
    if not channels_first:
        return compute(x)
    if (rank := len(x.shape)) < 3:
        raise ShapeError(f"with channels first it needs (N, C, ...), not {x.shape}")
    result = compute(transposed(x, (0, *range(2, rank), 1)))
    return transposed(result, (0, rank - 1, *range(1, rank - 1)))
