"""Convolutions, matrix products, pooling, reductions and resizing."""

import struct

import tflite
from helpers.operator_cases.case import ANY, REAL, SIGNED, USUAL, case

from armlab import Quantization


@case("CONV_2D", USUAL)
def convolution(m):
    groups, inputs = 1 if m.flag() else m.between(2, 3), m.between(1, 9)
    x, _ = m.image(groups * inputs)
    weights = [groups * m.between(1, 11), *m.between(1, 4, 2), inputs]
    m.finish(m.weighted(x, weights, 0), m.covering(-6, 7), "Conv2D", **m.window(dilated=True))


@case("DEPTHWISE_CONV_2D", USUAL)
def depthwise(m):
    (x, shape), multiplier = m.image(), m.between(1, 3)
    inputs = m.weighted(x, [1, *m.between(1, 4, 2), shape[3] * multiplier], 3)
    options = m.window(dilated=True) | {"depth_multiplier": multiplier}
    m.finish(inputs, m.covering(-3, 3), "DepthwiseConv2D", **options)


@case("TRANSPOSE_CONV", USUAL)
def transposed(m):
    (x, shape), options, kernel = m.image(), m.window(), m.between(1, 4, 2)
    x, weights, bias = m.weighted(x, [outputs := m.between(1, 9), *kernel, shape[3]], 0)
    size = [
        (length - 1) * stride + (taps if options["padding"] else 1) + m.between(0, stride - 1)
        for length, taps, stride in zip(
            shape[1:3], kernel, (options["stride_h"], options["stride_w"]), strict=True
        )
    ]
    inputs = [m.constant([shape[0], *size, outputs]), weights, x, bias][: m.between(3, 4)]
    m.finish(inputs, m.covering(-6, 7), "TransposeConv", **options)


@case("FULLY_CONNECTED", USUAL)
def fully_connected(m):
    shape, keep = [*m.shape(0, 2), m.between(1, 70)], m.flag()
    inputs = shape[-1] if keep else shape[-1] * (shape[-2] if len(shape) > 1 and m.flag() else 1)
    x, weights, bias = m.weighted(m.operand(shape), [m.between(1, 40), inputs], 0)
    options = m.activation() | {"keep_num_dims": keep}
    m.finish([x, weights, bias if m.flag() else -1], m.covering(-6, 7), "FullyConnected", **options)


@case("BATCH_MATMUL", SIGNED)
def matrix_product(m):
    (rows, depth, columns), flips = m.between(1, 20, 3), (m.flag(), m.flag())
    batches = [[length if m.flag() else 1 for length in (2, 3)][m.between(0, 2) :] for _ in "ab"]
    a = m.operand([*batches[0], *((depth, rows) if flips[0] else (rows, depth))])
    shape = [*batches[1], *((columns, depth) if flips[1] else (depth, columns))]
    b = m.operand(shape, -1, 1, Quantization(1 / 127) if m.quantised else None, constant=m.flag())
    m.finish([a, b], m.covering(-20, 20), "BatchMatMul", adj_x=flips[0], adj_y=flips[1])


@case("AVERAGE_POOL_2D MAX_POOL_2D", USUAL)
def pool(m):
    options = m.window() | {"filter_height": m.between(1, 5), "filter_width": m.between(1, 5)}
    m.finish([m.image()[0]], m.like, "Pool2D", **options)


@case("REDUCE_PROD", ("float32",))
def product(m):
    x = m.operand(shape := m.shape())
    m.finish([x, m.constant([m.axis(len(shape))])], None, "Reducer", keep_dims=m.flag())


@case("MEAN SUM", ANY, requantises=True)
@case("REDUCE_MAX REDUCE_MIN", ANY, requantises=False)
def reduce(m, requantises):
    x = m.operand(shape := m.shape())
    axes = m.constant([m.axis(len(shape)) for _ in range(m.between(1, 3))])
    result = m.covering(*((-40, 90) if m.kind == "SUM" else (-3, 4))) if requantises else m.like
    m.finish([x, axes], result, "Reducer", keep_dims=m.flag())


@case("ARG_MAX", ANY, table="ArgMax")
@case("ARG_MIN", ANY, table="ArgMin")
def extreme(m, table):
    x, dtype = m.operand(shape := m.shape()), "int32" if m.flag() else "int64"
    code = getattr(tflite.TensorType, dtype.upper())
    m.finish([x, m.constant(m.axis(len(shape)))], None, table, dtype=dtype, output_type=code)


@case("RESIZE_BILINEAR", USUAL, table="ResizeBilinear")
@case("RESIZE_NEAREST_NEIGHBOR", USUAL, table="ResizeNearestNeighbor")
def resize(m, table):
    mode = m.between(0, 2)
    options = {"align_corners": mode == 1, "half_pixel_centers": mode == 2}
    (x, shape), size = m.image(), m.between(1, 25, 2)
    # LiteRT's plain int8 kernel holds positions in 10 bits, and drifts by two steps.
    m.by_xnnpack([x, m.constant(size)], [shape[0], *size, shape[3]], m.like, table, **options)


@case("Convolution2DTransposeBias", REAL)
def transposed_with_bias(m):
    (x, shape), kernel, padding = m.image(), m.between(2, 4, 2), m.between(1, 2)
    strides, outputs = [m.between(1, taps) for taps in kernel], m.between(1, 5)
    size = [
        (length - 1) * stride + (stride if padding == 1 else taps)
        for length, taps, stride in zip(shape[1:3], kernel, strides, strict=True)
    ]
    inputs = m.weighted(x, [outputs, *kernel, shape[3]], 0)
    options = struct.pack("<3i", padding, *strides[::-1])
    m.by_xnnpack(inputs, [shape[0], *size, outputs], None, custom=options)
