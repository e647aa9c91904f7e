"""Graphs that reach each path of the kernels of networks, in the form of `cases.CASES`."""

from functools import partial

import numpy as np
from helpers.backends import noise, quantized

import armlab as al
from armlab import ops


def operand(shape, dtype, seed=0, axis=None):
    """Floats within 1, or quantised bytes. int8 has a scale for each place on `axis`."""
    if dtype.startswith("float"):
        return (noise(shape, "float32", seed) / 100).astype(dtype)
    quantization = al.Quantization(1 / 128, 120 if dtype == "uint8" else -9)
    if axis is not None and dtype == "int8":
        quantization = al.Quantization(np.linspace(0.5, 1, shape[axis]) / 128, 0, axis)
    return quantized(noise(shape, dtype, seed), quantization)


def layer(operator, types, shape, weights_shape, constant=True, **parameters):
    """`types` is the image's, and the weights' if that is another."""
    dtype, weights_type = (types.split() * 2)[:2]
    axis = 3 if operator is ops.depthwise_conv2d else 0
    others = [operand(weights_shape, weights_type, 1, axis)]
    if dtype == "float32":
        others.append(operand(weights_shape[axis], dtype, 2))
    else:
        others.append(noise(weights_shape[axis], "int16", 2).astype("int32"))
        parameters["quantization"] = 0.05, 100 if dtype == "uint8" else -3
    if constant:
        return lambda x: operator(x, *others, **parameters), operand(shape, dtype)
    return partial(operator, **parameters), operand(shape, dtype), *others


def then(activation, case):
    build, *arrays = case
    return lambda *inputs: activation(build(*inputs)), *arrays


def plus_input(case):
    build, image = case
    scale = {"quantization": (0.04, 5)} if isinstance(image, al.Tensor) else {}
    return lambda x: ops.add(build(x), x, **scale), image


def statistics(*names, **parameters):
    return lambda x: tuple(getattr(ops, name)(x, **parameters) for name in names)


def pads(widths, *modes, value=0):
    return lambda x: tuple(ops.pad(x, widths, mode, value) for mode in modes)


def with_specials(array):
    """A column each with NaNs, only -inf, and zeros of both signs."""
    array[[2, -1], 0], array[:, 1], array[:, 2] = np.nan, -np.inf, 0
    array[::2, 2] = -0.0
    return array


conv, depthwise = partial(layer, ops.conv2d), partial(layer, ops.depthwise_conv2d)
transposed, dense = partial(layer, ops.transpose_conv2d), partial(layer, ops.fully_connected)
FAR = np.array([0, -1, 4, 5, -6, 2**32 + 1, -(2**32) + 1, 2**31, -(2**63)])

CASES = {
    "gemm f32": conv("float32", (2, 3, 5, 8), (12, 1, 1, 8), activation="relu"),
    "gemm f32, strided, half weights": conv(
        "float32 float16", (5, 5, 4), (8, 1, 1, 4), stride=2, constant=False
    ),
    "gemm q8, odd lengths": dense("uint8", (3, 7), (13, 7)),
    "batches of matrices": (
        ops.batch_matmul,
        operand((3, 5, 8), "float32"),
        operand((3, 8, 4), "float32", 1),
    ),
    "convolution f32, RGB": conv("float32", (7, 6, 3), (10, 3, 3, 3), stride=2),
    "convolution f32, grouped, byte weights": conv(
        "float32 int8", (5, 6, 6), (18, 2, 3, 3), dilation=(2, 1)
    ),
    "convolution f32, given byte weights": conv(
        "float32 int8", (4, 3, 6), (6, 3, 2, 3), constant=False
    ),
    "convolution q8": conv("int8", (2, 4, 5, 8), (8, 3, 3, 4), activation="relu6"),
    "fused hard swish f32": then(ops.hard_swish, conv("float32", (4, 5, 4), (6, 3, 3, 4))),
    "fused table q8": then(ops.tanh, depthwise("int8", (4, 5, 6), (1, 3, 3, 6))),
    "wide vectors and a tail, with a table": then(ops.tanh, conv("int8", (3, 3, 4), (41, 1, 1, 4))),
    "residual f32": plus_input(conv("float32", (2, 3, 3, 16), (16, 1, 1, 16))),
    "residual q8": plus_input(depthwise("uint8", (3, 5, 32), (1, 3, 3, 32))),
    "transposed f32": transposed("float32", (3, 4, 3), (5, 3, 4, 3), stride=(2, 3)),
    "transposed q8, given, with gaps": transposed(
        "int8", (3, 2, 4), (4, 2, 2, 4), stride=(3, 1), constant=False
    ),
    "depthwise f32": depthwise("float32", (2, 5, 6, 8), (1, 3, 3, 8), stride=(1, 2)),
    "depthwise f32, in fours": depthwise("float32", (3, 5, 12), (1, 3, 3, 12)),
    "depthwise q8": depthwise("int8", (5, 3, 8), (1, 3, 5, 8), constant=False),
    "depthwise q8, multiplied": depthwise("uint8", (4, 5, 3), (1, 3, 3, 6), dilation=2),
    "pool f32": (
        statistics("average_pool", "max_pool", size=3, stride=2, padding="same"),
        operand((2, 5, 6, 4), "float32"),
    ),
    "pool q8": (
        lambda x: tuple(
            ops.average_pool(x, 2, padding="same", quantization=q) for q in (None, (0.004, 3))
        ),
        operand((5, 7, 3), "int8"),
    ),
    "extremes f32, split": (
        statistics("max", "min", "argmax", "argmin", axis=0),
        with_specials(operand((300, 5), "float32")),
    ),
    "sum f32, split": (ops.mean, operand((20, 30), "float32")),
    "mean past 32 bits": (statistics("mean", axis=0), noise((300, 3), "int32")),
    "sum to int64": (statistics("sum", axis=0), noise((9, 4), "int16")),
    "first place as int64": (statistics("argmin", dtype="int64"), noise((3, 40)) // 64),
    "softmax q8": (ops.softmax, operand((3, 10), "int8")),
    "lookup": (
        lambda x: (ops.lookup(x, (255, 3, 90)), ops.lookup(x, (-1, 1), "float32")),
        noise((5, 7, 3)),
    ),
    "pad bytes": (
        pads((7, 2, 9, 6, 0, 0), "constant", "replicate", "reflect", "symmetric", value=7),
        noise((3, 4, 3)),
    ),
    "pad 64-bit channels": (pads((1, 2), "constant", value=-5), noise((2, 3, 3), "int64")),
    "gather past the ends": (partial(ops.gather, axis=1), noise((2, 5, 7)), FAR),
    "gather on a grid": (
        ops.gather_nd,
        noise((3, 4, 5), "float32"),
        noise((6, 2), "int32") % 9 - 4,
    ),
}
