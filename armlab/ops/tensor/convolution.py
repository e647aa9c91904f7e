"""Convolutions and matrix products, with weights in TFLite's layouts."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

import numpy as np

from armlab.errors import ArgumentError, DTypeError, ShapeError
from armlab.graph.definition import operator
from armlab.graph.example import Example, Operand
from armlab.graph.parameters import Integer, Integers, Size
from armlab.memory import Quantization, TensorInfo
from armlab.memory.info import describe, is_all_valid, with_valid_region
from armlab.ops.lowering.network import (
    LIMITS,
    Activation,
    Padding,
    Result,
    Sides,
    Steps,
    as_channels_last,
    padded,
)
from armlab.ops.lowering.rules import span
from armlab.ops.lowering.views import transposed
from armlab.primitives import Convolution, Copy, Reshape, Term
from armlab.primitives.tensor.convolution import ConvolutionAxis

_EIGHT_BITS = ("int8", "uint8")
_REALS = ("float32", "float16")
_FILTERS = Example(
    lambda h, w, c: {"x": (h, w, c), "weights": (2, 3, 3, c), "bias": _bias(2)}, size=(5, 6)
)


def _bias(outputs: int) -> Operand:
    return Operand((outputs,), is_bias=True)


@operator("Network", example=_FILTERS)
def conv2d(
    x: Term,
    weights: Term,
    bias: Term | None = None,
    *,
    stride: Steps = (1, 1),
    dilation: Steps = (1, 1),
    padding: Padding = "same",
    channels_first: bool = False,
    activation: Activation = "none",
    quantization: Result = None,
) -> Term:
    """Slides filters over an NHWC or HWC image. `weights` is (outputs, height, width, inputs).

    If the image has several times the weights' inputs, its channels form that many groups.
    `padding` is "same", "valid", one number, or ((top, bottom), (left, right)); it reads as zero.
    With `channels_first`, the image and the result are (N, C, H, W), as in ONNX.

    A float32 image takes float32, float16 or quantised 8-bit weights. A quantised int8 or uint8
    image takes quantised weights, an int32 bias in units of the image's scale times the weights',
    and the result's `quantization`.
    """
    channels = _check_image(x, weights, "(outputs, height, width, inputs)", channels_first)
    outputs, *_, inputs = weights.shape
    if channels % inputs or outputs % (channels // inputs):
        raise ShapeError(
            f"weights of shape {weights.shape}, which is (outputs, height, width, inputs), "
            f"do not fit an image of {channels} channels"
        )
    primitive = Convolution("OHWI", LIMITS[activation], groups=channels // inputs)
    rest = weights, bias, stride, dilation, padding, quantization
    return as_channels_last(x, channels_first, lambda image: _slide(primitive, image, *rest))


@operator(
    "Network",
    example=Example(lambda h, w, c: {"x": (1, w, c), "weights": (2, 3, c), "bias": _bias(2)}),
)
def conv1d(
    x: Term,
    weights: Term,
    bias: Term | None = None,
    *,
    stride: Annotated[int, Integer(1, 1024)] = 1,
    dilation: Annotated[int, Integer(1, 1024)] = 1,
    padding: Annotated[tuple[int, int] | None, Integers(0, 4096, 2, suggested=(0, 0))] = None,
    channels_first: bool = False,
    activation: Activation = "none",
    quantization: Result = None,
) -> Term:
    """Slides filters along (N, length, C). `weights` is (outputs, taps, inputs).

    `padding` is (before, after), or None for "same". With `channels_first`, x and the result are
    (N, C, length). The rest is as for `conv2d`.
    """
    if len(x.shape) != 3 or len(weights.shape) != 3:
        raise ShapeError(f"x and the weights need three axes, not {x.shape} and {weights.shape}")
    outputs, _, inputs = weights.shape
    channels = x.shape[1 if channels_first else 2]
    if channels % inputs or outputs % (channels // inputs):
        raise ShapeError(f"weights of shape {weights.shape} do not fit {channels} channels")
    primitive = Convolution("OHWI", LIMITS[activation], groups=channels // inputs)
    shape, given = (outputs, 1, *weights.shape[1:]), weights.info.quantization
    filters = Term(TensorInfo(shape, weights.dtype, quantization=given), Reshape(), (weights,))
    sides = "same" if padding is None else ((0, 0), padding)
    rest = filters, bias, (1, stride), (1, dilation), sides, quantization
    # To a kernel, the sequences of a batch are the rows of one image.
    return as_channels_last(x, channels_first, lambda rows: _slide(primitive, rows, *rest))


@operator(
    "Network",
    example=Example(
        lambda h, w, c: {"x": (h, w, c), "weights": (1, 3, 3, c), "bias": _bias(c)}, channels=2
    ),
)
def depthwise_conv2d(
    x: Term,
    weights: Term,
    bias: Term | None = None,
    *,
    stride: Steps = (1, 1),
    dilation: Steps = (1, 1),
    padding: Padding = "same",
    channels_first: bool = False,
    activation: Activation = "none",
    quantization: Result = None,
) -> Term:
    """Filters each channel by itself. `weights` is (1, height, width, channels * multiplier).

    Output channel o comes from input channel o // multiplier. The rest is as for `conv2d`.
    """
    layout = "(1, height, width, channels * multiplier)"
    channels = _check_image(x, weights, layout, channels_first)
    if weights.shape[0] != 1 or weights.shape[3] % channels:
        raise ShapeError(f"{channels} channels need weights of shape {layout}, not {weights.shape}")
    primitive = Convolution("1HWO", LIMITS[activation], groups=channels)
    rest = weights, bias, stride, dilation, padding, quantization
    return as_channels_last(x, channels_first, lambda image: _slide(primitive, image, *rest))


@operator("Network", example=replace(_FILTERS, parameters={"stride": 2}, size=(3, 4)))
def transpose_conv2d(
    x: Term,
    weights: Term,
    bias: Term | None = None,
    *,
    stride: Steps = (1, 1),
    padding: Padding = "same",
    size: Annotated[tuple[int, int] | None, Size(suggested=(64, 64))] = None,
    output_padding: Annotated[tuple[int, int], Integers(0, 1023, count=2)] = (0, 0),
    channels_first: bool = False,
    activation: Activation = "none",
    quantization: Result = None,
) -> Term:
    """Enlarges by `stride`: each pixel adds the filters, times its values, to the result.

    `weights` is (outputs, height, width, inputs), and `padding` is cut from the result. Several
    sizes shrink to that of `x` under a stride; `size` picks one, or `output_padding` adds rows and
    columns to the usual one. The rest is as for `conv2d`.
    """
    channels = _check_image(x, weights, "(outputs, height, width, inputs)", channels_first)
    groups, spare = divmod(channels, weights.shape[3])
    if spare or weights.shape[0] % groups:
        raise ShapeError(f"the weights take {weights.shape[3]} channels, but x has {channels}")
    slides, lengths = [], []
    for axis in range(2):
        given = x.shape[axis - 3 + channels_first]
        taps, step = weights.shape[axis + 1], stride[axis]
        cut = 0 if isinstance(padding, str) else sum(padding[axis])
        natural = given * step if padding == "same" else (given - 1) * step + taps - cut
        length = natural + output_padding[axis] if size is None else size[axis]
        before, shrunk = padded(length, taps, step, padding, axis)
        if length < 1 or shrunk != given:
            raise ShapeError(
                f"a result of {length} {('rows', 'columns')[axis]} does not shrink to the {given} "
                f"of x under this kernel and stride; change {'size' if size else 'padding'}"
            )
        slides.append(ConvolutionAxis(before=taps - 1 - before, spacing=step))
        lengths.append(length)
    primitive = Convolution("OHWI", LIMITS[activation], slides[0], slides[1], groups, flipped=True)
    rest = weights, bias, (*x.shape[:-3], *lengths), quantization
    return as_channels_last(x, channels_first, lambda image: _apply(primitive, image, *rest))


@operator(
    "Network", example=Example(lambda h, w, c: {"weights": (4, w), "bias": _bias(4)}, size=(3, 8))
)
def fully_connected(
    x: Term,
    weights: Term,
    bias: Term | None = None,
    *,
    keep_dims: bool = False,
    activation: Activation = "none",
    quantization: Result = None,
) -> Term:
    """x @ weights.T + bias. `weights` is (outputs, inputs), and types are as for `conv2d`.

    `x` is read as rows of `inputs` elements and gives (rows, outputs), unless `keep_dims` keeps
    all its axes but the last.
    """
    if len(weights.shape) != 2:
        raise ShapeError(f"the weights must be (outputs, inputs), not {weights.shape}")
    inputs = weights.shape[1]
    rows, rest = divmod(math.prod(x.shape), inputs)
    if rest or (keep_dims and x.shape[-1:] != (inputs,)):
        raise ShapeError(
            f"x of shape {x.shape} is not made of rows of the weights' {inputs} inputs"
        )
    primitive = Convolution("OI", LIMITS[activation])
    result = _apply(primitive, _reshaped(x, (rows, inputs)), weights, bias, (rows,), quantization)
    return _reshaped(result, (*x.shape[:-1], weights.shape[0])) if keep_dims else result


@operator(
    "Network",
    example=Example(lambda h, w, c: {"a": (c,) * (c > 1) + (h, w), "b": (w, w)}, size=(3, 4)),
)
def batch_matmul(
    a: Term,
    b: Term,
    *,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
    quantization: Result = None,
) -> Term:
    """a @ b over the last two axes, broadcasting the others. An adjoint is transposed first.

    Types are as for `conv2d`, with `b` as the weights.
    """
    if min(len(a.shape), len(b.shape)) < 2:
        raise ShapeError(f"it needs matrices, or batches of them, not {a.shape} and {b.shape}")
    primitive = Convolution("OI" if adjoint_b else "IO", LIMITS["none"])
    columns, rows = a.shape[-2 if adjoint_a else -1], primitive.length(b.shape, "I")
    if columns != rows:
        raise ShapeError(f"a {a.shape} gives {columns} columns, but b {b.shape} gives {rows} rows")
    try:
        batches = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    except ValueError:
        raise ShapeError(f"the batches of {a.shape} and {b.shape} do not broadcast") from None
    _check_types(primitive, a, b, None, quantization)
    a = _transposed(a) if adjoint_a else a
    a, b = _in_batches(a, batches), _in_batches(b, batches)
    return _apply(primitive, a, b, None, (*batches, a.shape[-2]), quantization)


def _check_image(x: Term, weights: Term, layout: str, channels_first: bool) -> int:
    """Returns its channels."""
    if channels_first and len(x.shape) != 4:
        raise ShapeError(f"with channels first it needs (N, C, H, W), not {x.shape}")
    if len(x.shape) not in (3, 4) or (x.info.layout == "NCHW" and not channels_first):
        given = "NCHW" if x.info.layout == "NCHW" else x.shape
        raise ShapeError(f"it needs an image of shape (H, W, C) or (N, H, W, C), not {given}")
    if len(weights.shape) != 4:
        raise ShapeError(f"the weights must be {layout}, not {weights.shape}")
    return x.shape[1 if channels_first else -1]


def _slide(
    primitive: Convolution,
    x: Term,
    weights: Term,
    bias: Term | None,
    stride: tuple[int, int],
    dilation: tuple[int, int],
    padding: str | Sides,
    quantization: tuple[float, int] | None,
) -> Term:
    slides, lengths = [], []
    for axis, unit in enumerate(("rows high", "columns wide")):
        given, reach = x.shape[axis - 3], (weights.shape[axis + 1] - 1) * dilation[axis] + 1
        before, length = padded(given, reach, stride[axis], padding, axis)
        if length < 1:
            least = reach - (0 if isinstance(padding, str) else sum(padding[axis]))
            raise ShapeError(f"it needs an input at least {least} {unit}, not {given}; add padding")
        slides.append(ConvolutionAxis(stride[axis], dilation[axis], before))
        lengths.append(length)
    primitive = replace(primitive, vertical=slides[0], horizontal=slides[1])
    return _apply(primitive, x, weights, bias, (*x.shape[:-3], *lengths), quantization)


def _apply(
    primitive: Convolution,
    x: Term,
    weights: Term,
    bias: Term | None,
    pixels: Sequence[int],
    quantization: tuple[float, int] | None,
) -> Term:
    """`pixels` is the result's shape without its channels."""
    _check_types(primitive, x, weights, bias, quantization)
    channels = primitive.length(weights.shape, "O")
    if bias is not None and bias.shape != (channels,):
        raise ShapeError(f"the bias must be ({channels},), one for each output, not {bias.shape}")
    info = TensorInfo(
        (*pixels, channels),
        x.dtype,
        layout=None if primitive.of_matrices else x.info.layout,
        quantization=quantization and Quantization(*quantization),
    )
    operands = (x, weights) if bias is None else (x, weights, bias)
    if not all(is_all_valid(each.info) for each in operands):
        info = with_valid_region(info, _valid(primitive, operands, info))
    return Term(info, primitive, operands)


def _check_types(
    primitive: Convolution,
    x: Term,
    weights: Term,
    bias: Term | None,
    result: tuple[float, int] | None,
) -> None:
    given, of_weights = x.info.quantization, weights.info.quantization
    whole = x.dtype in _EIGHT_BITS and given is not None and given.axis is None
    if not whole and x.dtype != "float32":
        raise DTypeError(
            f"it takes float32, or int8 or uint8 with one scale, not {describe(x.info)} "
            f"{'quantised in this way' if given else 'with no scale'}; cast it to float32 first"
        )
    if of_weights is None or weights.dtype not in _EIGHT_BITS:
        if whole or weights.dtype not in _REALS:
            real = "" if whole else "float32, float16, or "
            raise DTypeError(
                f"{x.dtype} needs weights of {real}int8 or uint8 with a quantisation, "
                f"not plain {weights.dtype}"
            )
    elif of_weights.axis not in (None, axis := len(weights.shape) + primitive.axis("O")):
        raise DTypeError(f"the weights' scales must lie along axis {axis}, not {of_weights.axis}")
    elif isinstance(of_weights.zero_point, tuple) and len(set(of_weights.zero_point)) > 1:
        raise DTypeError("all channels of the weights need the same zero point")
    if bias is not None and bias.dtype not in (("int32",) if whole else _REALS):
        needed = "int32" if whole else "float32"
        raise DTypeError(f"{x.dtype} needs a bias of {needed}, not {bias.dtype}")
    if whole and result is None:
        raise ArgumentError("a quantised result needs quantization=(scale, zero_point)")
    if not whole and result is not None:
        raise ArgumentError("a float32 result has no quantization; leave it out")


def _valid(primitive: Convolution, operands: Sequence[Term], result: TensorInfo) -> list[slice]:
    """The outputs whose taps all lie on valid pixels or on padding."""
    x, weights = operands[:2]
    read_whole = operands if primitive.of_matrices else operands[1:]
    has_all_channels = x.info.valid_region[-1] == slice(0, x.shape[-1])
    if not has_all_channels or not all(is_all_valid(each.info) for each in read_whole):
        return [span(0, 0)] * len(result.shape)
    valid = [span(0, length) for length in result.shape]
    if primitive.of_matrices:
        return valid
    valid[:-3] = x.info.valid_region[:-3]
    for axis, slide in ((-3, primitive.vertical), (-2, primitive.horizontal)):
        given, start, stop = x.info.valid_region[axis], 0, result.shape[axis]
        if given.start > 0:
            start = ((given.start - 1) * slide.spacing + slide.before) // slide.stride + 1
        if given.stop < x.shape[axis]:
            last_tap = (weights.shape[axis] - 1) * slide.dilation - slide.before
            stop = min(stop, -((last_tap - given.stop * slide.spacing) // slide.stride))
        valid[axis] = span(start, stop)
    return valid


def _moved(x: Term, shape: tuple[int, ...], primitive: Copy | Reshape) -> Term:
    quantization = x.info.quantization
    if quantization is not None and quantization.axis is not None:
        axis = quantization.axis + len(shape) - len(x.shape)
        quantization = Quantization(quantization.scale, quantization.zero_point, axis)
    info = TensorInfo(shape, x.dtype, quantization=quantization)
    valid = [span(0, length if is_all_valid(x.info) else 0) for length in shape]
    return Term(with_valid_region(info, valid), primitive, (x,))


def _reshaped(x: Term, shape: tuple[int, ...]) -> Term:
    return x if x.shape == shape else _moved(x, shape, Reshape())


def _transposed(x: Term) -> Term:
    *batches, rows, columns = range(len(x.shape))
    return transposed(x, (*batches, columns, rows))


def _in_batches(x: Term, batches: tuple[int, ...]) -> Term:
    """A single matrix serves every batch as it is."""
    if math.prod(x.shape[:-2]) in (1, math.prod(batches)):
        return x
    return _moved(x, (*batches, *x.shape[-2:]), Copy())
