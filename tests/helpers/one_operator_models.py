"""Seeded models of one operator each, which between them use every option that armlab reads."""

import struct
from functools import partial

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import flexbuffers
from tflite_writer import Writer

REAL = ("float32",)
SIGNED = (*REAL, "int8")
USUAL = (*SIGNED, "uint8")
ANY = (*USUAL, "int32")
CASES = {}  # by name: the function that writes the model, and its element types


class Case(Writer):
    """8-bit tensors are quantised. Output shapes are left empty, for each runtime to derive."""

    def __init__(self, kind, dtype, seed):
        super().__init__()
        self.kind, self.dtype, self.quantised = kind, dtype, dtype in ("int8", "uint8")
        self.random = np.random.default_rng([seed, *kind.encode(), *dtype.encode()])
        self.arrays, self.tolerance, self.asks_xnnpack = [], {}, False

    def between(self, low, high, count=None):
        return self.random.integers(low, high + 1, count).tolist()

    def flag(self):
        return bool(self.between(0, 1))

    def shape(self, lowest_rank=1, highest_rank=4):
        return self.between(1, 6, self.between(lowest_rank, highest_rank))

    def axis(self, rank):
        return self.between(-rank, rank - 1)

    def covering(self, low, high):
        """A quantisation for about that range."""
        if not self.quantised:
            return None
        scale = (high - low) / 255 * self.random.uniform(0.9, 1.3)
        return scale, int(np.iinfo(self.dtype).min + round(-low / scale))

    def values(self, shape, quantization, low, high):
        real = self.random.uniform(low, high, shape)
        if quantization is not None:
            limits = np.iinfo(self.dtype)
            real = np.clip(
                np.ceil(real / quantization[0]) + quantization[1], limits.min, limits.max
            )
        return np.asarray(real * (20 if self.dtype == "int32" else 1)).astype(self.dtype)

    def operand(self, shape, low=-4, high=6, quantization=None, constant=False):
        self.like = quantization or self.covering(min(low, 0), high)
        array = self.values(shape, self.like, low, high)
        if constant:
            return self.constant(array, self.like)
        self.arrays.append(array)
        return self.input(shape, self.dtype, self.like)

    def finish(self, inputs, quantization, table=None, count=1, dtype=None, **options):
        results = [self.output((), dtype or self.dtype, quantization) for _ in range(count)]
        self.operator(self.kind, inputs, results, table, **options)

    def by_xnnpack(self, inputs, shape, quantization, table=None, **options):
        """Lets XNNPACK judge too, which needs the result's shape."""
        self.asks_xnnpack = True
        result = self.output(shape, self.dtype, quantization)
        self.operator(self.kind, inputs, [result], table, **options)

    def move(self, inputs, table=None, **options):
        """For an operator that copies elements, and so must be exact."""
        self.tolerance = {"steps": 0, "share": 0}
        self.finish(inputs, self.like, table, **options)

    def weighted(self, x, shape, axis):
        """`x`, weights of `shape` whose `axis` counts the outputs, and a bias."""
        outputs, real = shape[axis], self.random.uniform(-1, 1, shape) / np.sqrt(np.prod(shape[1:]))
        bias = self.random.uniform(-1, 1, outputs)
        if not self.quantised:
            return [x, self.constant(real.astype("f4")), self.constant(bias.astype("f4"))]
        by_channel = self.dtype == "int8" and self.flag()
        scale = np.float32(np.abs(real).max() / 100 * self.random.uniform(1, 2, outputs))
        scale = scale if by_channel else scale[:1]
        middle = 0 if self.dtype == "int8" else self.between(110, 140)
        raw = np.rint(real / scale.min()) + middle
        return [
            x,
            self.constant(raw.astype(self.dtype), (scale, middle, axis)),
            self.constant(np.int32(bias / scale / self.like[0]), (scale * self.like[0], 0)),
        ]

    def window(self, dilated=False):
        options = dict(zip(("strideH", "strideW"), self.between(1, 3, 2), strict=True))
        if dilated:
            options |= {
                "dilationHFactor": self.between(1, 2),
                "dilationWFactor": self.between(1, 2),
            }
        return options | {"padding": self.between(0, 1)} | self.activation()

    def activation(self):
        return {"fusedActivationFunction": self.between(0, 3)}

    def image(self, channels=None):
        shape = [self.between(1, 2), *self.between(7, 12, 2), channels or self.between(1, 19)]
        return self.operand(shape), shape


def case(kinds, dtypes, **arguments):
    def register(write):
        for kind in kinds.split():
            CASES[kind] = partial(write, **arguments), dtypes
        return write

    return register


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
    options = m.window(dilated=True) | {"depthMultiplier": multiplier}
    m.finish(inputs, m.covering(-3, 3), "DepthwiseConv2D", **options)


@case("TRANSPOSE_CONV", USUAL)
def transposed(m):
    (x, shape), options, kernel = m.image(), m.window(), m.between(1, 4, 2)
    x, weights, bias = m.weighted(x, [outputs := m.between(1, 9), *kernel, shape[3]], 0)
    size = [
        (length - 1) * stride + (taps if options["padding"] else 1) + m.between(0, stride - 1)
        for length, taps, stride in zip(
            shape[1:3], kernel, (options["strideH"], options["strideW"]), strict=True
        )
    ]
    inputs = [m.constant([shape[0], *size, outputs]), weights, x, bias][: m.between(3, 4)]
    m.finish(inputs, m.covering(-6, 7), "TransposeConv", **options)


@case("FULLY_CONNECTED", USUAL)
def fully_connected(m):
    shape, keep = [*m.shape(0, 2), m.between(1, 70)], m.flag()
    inputs = shape[-1] if keep else shape[-1] * (shape[-2] if len(shape) > 1 and m.flag() else 1)
    x, weights, bias = m.weighted(m.operand(shape), [m.between(1, 40), inputs], 0)
    options = m.activation() | {"keepNumDims": keep}
    m.finish([x, weights, bias if m.flag() else -1], m.covering(-6, 7), "FullyConnected", **options)


@case("BATCH_MATMUL", SIGNED)
def matrix_product(m):
    (rows, depth, columns), flips = m.between(1, 20, 3), (m.flag(), m.flag())
    batches = [[length if m.flag() else 1 for length in (2, 3)][m.between(0, 2) :] for _ in "ab"]
    a = m.operand([*batches[0], *((depth, rows) if flips[0] else (rows, depth))])
    shape = [*batches[1], *((columns, depth) if flips[1] else (depth, columns))]
    b = m.operand(shape, -1, 1, (1 / 127, 0) if m.quantised else None, constant=m.flag())
    m.finish([a, b], m.covering(-20, 20), "BatchMatMul", adjX=flips[0], adjY=flips[1])


@case("AVERAGE_POOL_2D MAX_POOL_2D", USUAL)
def pool(m):
    options = m.window() | {"filterHeight": m.between(1, 5), "filterWidth": m.between(1, 5)}
    m.finish([m.image()[0]], m.like, "Pool2D", **options)


@case("MEAN SUM", ANY, requantises=True)
@case("REDUCE_MAX REDUCE_MIN", ANY, requantises=False)
def reduce(m, requantises):
    x = m.operand(shape := m.shape())
    axes = m.constant([m.axis(len(shape)) for _ in range(m.between(1, 3))])
    result = m.covering(*((-40, 90) if m.kind == "SUM" else (-3, 4))) if requantises else m.like
    m.finish([x, axes], result, "Reducer", keepDims=m.flag())


@case("ARG_MAX", ANY, table="ArgMax")
@case("ARG_MIN", ANY, table="ArgMin")
def extreme(m, table):
    x, dtype = m.operand(shape := m.shape()), "int32" if m.flag() else "int64"
    code = getattr(schema.TensorType, dtype.upper())
    m.finish([x, m.constant(m.axis(len(shape)))], None, table, dtype=dtype, outputType=code)


def broadcasting(m):
    shape = m.shape()
    other = [length if m.between(0, 2) else 1 for length in shape][m.between(0, len(shape)) :]
    return (shape, other) if m.flag() else (other, shape)


@case("ADD", ANY, table="Add")
@case("SUB", ANY, table="Sub")
@case("MUL", ANY, table="Mul")
@case("DIV", (*REAL, "uint8", "int32"), table="Div")
@case("FLOOR_DIV", (*REAL, "int32"), table=None)
@case("FLOOR_MOD", ("int32",), table=None)
@case("SQUARED_DIFFERENCE", (*SIGNED, "int32"), table=None)
def arithmetic(m, table):
    first, second = broadcasting(m)
    # LiteRT's uint8 division gives the raw value 0 for a numerator within a few steps of zero.
    a = m.operand(first, 1 if m.kind == "DIV" and m.quantised else -4)
    b = m.operand(second, 0.5 if m.kind[-3:] in ("DIV", "MOD") else -3, 3, constant=m.flag())
    m.finish([a, b], m.covering(-12, 16), table, **(m.activation() if table else {}))


@case("MAXIMUM MINIMUM", ANY)
def bound(m):
    first, second = broadcasting(m)
    m.move([m.operand(first), m.operand(second, quantization=m.like, constant=m.flag())])


@case("ABS EXP", SIGNED)
@case("NEG", (*REAL, "int32"))
@case("RELU RELU6 RELU_N1_TO_1 HARD_SWISH", USUAL)
@case("LOG RSQRT", SIGNED, low=0.2)
@case("SQRT", REAL, low=0)
@case("SQUARE FLOOR", REAL)
def function(m, low=-4):
    m.finish([m.operand(m.shape(), low, 7)], m.covering(-2, 9))


@case("LOGISTIC", USUAL, scale=1 / 256, zero=0)
@case("TANH L2_NORMALIZATION", USUAL, scale=1 / 128, zero=128)
@case("SOFTMAX", USUAL, scale=1 / 256, zero=0)
def bounded_function(m, scale, zero):
    result = (scale, zero + int(np.iinfo(m.dtype).min)) if m.quantised else None
    options = {
        "SOFTMAX": {"table": "Softmax", "beta": m.random.uniform(0.3, 2)},
        "L2_NORMALIZATION": {"table": "L2Norm"},
    }
    m.finish([m.operand([*m.shape(0, 3), m.between(1, 40)])], result, **options.get(m.kind, {}))


@case("LEAKY_RELU", USUAL)
def leaky(m):
    m.finish([m.operand(m.shape())], m.covering(-5, 6), "LeakyRelu", alpha=m.random.uniform(0, 1.5))


@case("GELU", USUAL)
def gelu(m):
    m.finish([m.operand(m.shape())], m.covering(-1, 6), "Gelu", approximate=m.flag())


@case("PRELU", USUAL)
def prelu(m):
    x, shape = m.image()
    slopes = m.operand([[1, 1, shape[3]], shape[1:], [1]][m.between(0, 2)], -1, 1, constant=True)
    m.finish([x, slopes], m.covering(-5, 6))


@case("RESHAPE", ANY)
def reshape(m):
    x = m.operand(shape := m.shape())
    target = m.random.permutation([*shape, 1]).tolist()
    target[m.between(0, len(shape))] = -1 if m.flag() else target[0]
    target = target if -1 in target else shape[::-1]
    if m.flag():
        m.move([x, m.constant(target)])
    else:
        m.move([x], "Reshape", newShape=target)


@case("SQUEEZE", ANY)
def squeeze(m):
    axes = [[], [0], [-2], [0, 2]][m.between(0, 3)]
    m.move([m.operand([1, m.between(1, 4), 1, 3])], "Squeeze", squeezeDims=axes)


@case("EXPAND_DIMS", ANY)
def expand(m):
    m.move([m.operand(shape := m.shape()), m.constant(m.axis(len(shape) + 1))])


@case("TRANSPOSE", ANY)
def transpose(m):
    x = m.operand(shape := m.shape(1, 6))
    m.move([x, m.constant(m.random.permutation(len(shape)).tolist())])


@case("CONCATENATION", ANY)
def concatenation(m):
    shape, parts, shared = m.shape(), [], m.covering(-4, 6)
    axis, rescales = m.axis(len(shape)), m.dtype == "uint8" and m.flag()
    for _ in range(m.between(1, 5)):
        shape[axis] = m.between(1, 4)
        parts.append(m.operand(list(shape), quantization=None if rescales else shared))
    m.finish(parts, shared, "Concatenation", axis=axis)


@case("SPLIT SPLIT_V", ANY)
def split(m):
    shape, count = m.shape(), m.between(1, 4)
    axis = m.axis(len(shape))
    sizes = m.between(1, 3, count) if m.kind == "SPLIT_V" else [shape[axis]] * count
    shape[axis], sizes[-1] = sum(sizes), -1 if m.flag() else sizes[-1]
    x, axis = m.operand(shape), m.constant(axis)
    if m.kind == "SPLIT":
        m.move([axis, x], "Split", count=count, numSplits=count)
    else:
        m.move([x, m.constant(sizes), axis], "SplitV", count=count, numSplits=count)


@case("PACK", ANY)
def pack(m):
    shape, count, shared = m.shape(0, 3), m.between(1, 4), m.covering(-4, 6)
    parts = [m.operand(shape, quantization=shared) for _ in range(count)]
    m.move(parts, "Pack", valuesCount=count, axis=m.axis(len(shape) + 1))


@case("UNPACK", ANY)
def unpack(m):
    x = m.operand(shape := m.shape())
    axis = m.axis(len(shape))
    m.move([x], "Unpack", count=shape[axis], num=shape[axis], axis=axis)


@case("SLICE", ANY)
def plain_slice(m):
    x = m.operand(shape := m.shape(1, 5))
    begin = [m.between(0, length - 1) for length in shape]
    size = [m.between(1, n - b) if m.flag() else -1 for n, b in zip(shape, begin, strict=True)]
    m.move([x, m.constant(begin), m.constant(size)])


@case("STRIDED_SLICE", ANY)
def strided_slice(m):
    x = m.operand(shape := m.shape(2, 4))
    masks = dict.fromkeys(
        ["beginMask", "endMask", "shrinkAxisMask", "newAxisMask", "ellipsisMask"], 0
    )
    entries, left, offset = [], list(shape), not m.between(0, 4)
    while left:
        bit, choice = 1 << len(entries), 9 if offset else m.between(0, 9)
        if choice == 0 and not masks["newAxisMask"] | masks["ellipsisMask"]:
            masks["newAxisMask"] |= bit
            entries.append((0, 1, 1))
        elif choice == 1 and not masks["newAxisMask"] | masks["ellipsisMask"]:
            masks["ellipsisMask"] |= bit
            entries.append((0, 1, 1))
            left = left[2:]
        elif choice == 2:
            masks["shrinkAxisMask"] |= bit
            entries.append((index := m.axis(left.pop(0)), index + 1, 1))
        else:
            length = left.pop(0)
            first, last = sorted(m.between(0, length - 1, 2))
            if offset:
                entries.append((first, last + 1 - first, m.between(1, 2)))
                continue
            masks["beginMask"] |= bit * (choice == 3)
            masks["endMask"] |= bit * (choice == 4)
            forward = first - length * m.flag(), last + m.between(1, 3), m.between(1, 3)
            entries.append(forward if m.flag() else (last, first - 1 - length, -m.between(1, 2)))
    lists = [m.constant(column) for column in zip(*entries, strict=True)]
    m.move([x, *lists], "StridedSlice", offset=offset, **masks)


def indices(m, array):
    array = np.asarray(array, "int32" if m.flag() else "int64")
    if m.flag():
        return m.constant(array)
    m.arrays.append(array)
    return m.input(array.shape, array.dtype)


@case("GATHER", ANY)
def gather(m):
    x = m.operand(shape := m.shape())
    axis = m.axis(len(shape))
    batches = m.between(0, axis % len(shape)) if m.flag() else 0
    chosen = m.random.integers(0, shape[axis], [*shape[:batches], *m.shape(min(batches, 1), 2)])
    m.move([x, indices(m, chosen)], "Gather", axis=axis, batchDims=batches)


@case("GATHER_ND", ANY)
def gather_nd(m):
    x = m.operand(shape := m.shape())
    depth = m.between(1, len(shape))
    m.move([x, indices(m, m.random.integers(0, shape[:depth], [*m.shape(0, 2), depth]))])


@case("PAD PADV2", ANY)
def pad(m):
    inputs = [m.operand(shape := m.shape(1, 5)), m.constant(m.between(0, 2, (len(shape), 2)))]
    if m.kind == "PADV2":
        inputs.append(m.operand([], quantization=m.like, constant=True))
    m.move(inputs)


@case("MIRROR_PAD", ANY)
def mirror_pad(m):
    x, symmetric = m.operand(shape := m.shape()), m.between(0, 1)
    amounts = [m.between(0, length - 1 + symmetric, 2) for length in shape]
    m.move([x, m.constant(amounts)], "MirrorPad", mode=symmetric)


@case("SHAPE", USUAL)
def shape_of(m):
    dtype = "int32" if m.flag() else "int64"
    code = getattr(schema.TensorType, dtype.upper())
    m.finish([m.operand(m.shape())], None, "Shape", dtype=dtype, outType=code)


@case("DEPTH_TO_SPACE", ANY)
def depth_to_space(m):
    block = m.between(1, 3)
    m.move([m.image(block * block * m.between(1, 3))[0]], "DepthToSpace", blockSize=block)


@case("SPACE_TO_DEPTH", ANY)
def space_to_depth(m):
    block = m.between(1, 3)
    shape = [2, block * m.between(1, 4), block * m.between(1, 4), m.between(1, 5)]
    m.move([m.operand(shape)], "SpaceToDepth", blockSize=block)


@case("SPACE_TO_BATCH_ND", ANY)
def space_to_batch(m):
    block = m.between(1, 3, m.between(1, 2))
    sides, before = m.between(2, 8, len(block)), m.between(0, 2, len(block))
    amounts = [(b, -(n + b) % step) for n, b, step in zip(sides, before, block, strict=True)]
    m.move([m.operand([m.between(1, 2), *sides, 3]), m.constant(block), m.constant(amounts)])


@case("BATCH_TO_SPACE_ND", ANY)
def batch_to_space(m):
    block = m.between(1, 3, m.between(1, 2))
    x = m.operand([int(np.prod(block)) * m.between(1, 2), *m.between(3, 6, len(block)), 3])
    m.move([x, m.constant(block), m.constant(m.between(0, 1, (len(block), 2)))])


@case("RESIZE_BILINEAR", USUAL, table="ResizeBilinear")
@case("RESIZE_NEAREST_NEIGHBOR", USUAL, table="ResizeNearestNeighbor")
def resize(m, table):
    mode = m.between(0, 2)
    options = {"alignCorners": mode == 1, "halfPixelCenters": mode == 2}
    (x, shape), size = m.image(), m.between(1, 25, 2)
    # LiteRT's plain int8 kernel holds positions in 10 bits, and drifts by two steps.
    m.by_xnnpack([x, m.constant(size)], [shape[0], *size, shape[3]], m.like, table, **options)


@case("QUANTIZE", USUAL)
def quantize(m):
    x, m.dtype, m.quantised = m.operand(m.shape()), "int8" if m.flag() else "uint8", True
    m.finish([x], m.covering(-3, 5))


@case("DEQUANTIZE", ("int8", "uint8", "float16"))
def dequantize(m):
    m.finish([m.operand(m.shape())], None, dtype="float32")


@case("CAST", ("float32", "int32", "int64", "uint8", "int8", "bool"))
def cast(m):
    m.quantised, targets = False, ("float32", "int32", "int64", "uint8", "int8", "int16", "bool")
    target = targets[m.between(0, len(targets) - 1)]
    # Integers wrap around; what a float outside the target's range gives is not defined.
    unsigned = m.dtype == "uint8" or (m.dtype, target) == ("float32", "uint8")
    m.tolerance = {"steps": 0, "share": 0}
    m.finish([m.operand(m.shape(), 0 if unsigned else -100, 100)], None, dtype=target)


@case("RFFT2D", REAL)
def fourier(m):
    lengths = [2 ** m.between(0, 4), 2 ** m.between(1, 7)]
    x = m.operand([*m.shape(0, 2), m.between(1, 10), m.between(1, 100)])
    m.finish([x, m.constant(lengths)], None, dtype="complex64")


@case("COMPLEX_ABS", ("complex64",))
def magnitude(m):
    x = m.operand(m.shape(0))
    m.arrays[0] += 1j * m.random.normal(size=m.arrays[0].shape)
    m.finish([x], None, dtype="float32")


@case("UNIDIRECTIONAL_SEQUENCE_LSTM", REAL)
def lstm(m):
    batch, times, features, cells = m.between(1, 3), *m.between(2, 9, 3)
    coupled, peepholes, projected, normalized, time_major = (m.flag() for _ in range(5))
    hidden = m.between(1, 9) if projected else cells

    def weights(*shape, present=True):
        return m.operand(shape, -0.5, 0.5, constant=True) if present else -1

    def gates(*shape, count=4, present=True):
        return [weights(*shape, present=present and (g > 0 or not coupled)) for g in range(count)]

    inputs = [
        m.operand((times, batch, features) if time_major else (batch, times, features), -2, 2),
        *gates(cells, features),
        *gates(cells, hidden),
        *gates(cells, count=3, present=peepholes),
        *gates(cells),
        weights(hidden, cells, present=projected),
        weights(hidden, present=projected and m.flag()),
        m.tensor((batch, hidden), "float32", isVariable=True),
        m.tensor((batch, cells), "float32", isVariable=True),
        *(gates(cells, present=normalized) if normalized or m.flag() else []),
    ]
    options = {
        # With no activation, LiteRT reads a scratch vector that it has not written.
        "fusedActivationFunction": 4 if m.flag() else m.between(1, 3),
        "cellClip": 0.7 * m.flag(),
        "projClip": 0.3 * m.flag(),
        "timeMajor": time_major,
    }
    m.finish(inputs, None, "UnidirectionalSequenceLSTM", **options)


@case("TFLite_Detection_PostProcess", (*REAL, "uint8"))
def detection(m):
    boxes, classes, regular = m.between(30, 60), m.between(1, 3), m.flag()
    encodings = m.operand([1, boxes, 4], -3, 3)
    scores = m.operand([1, boxes, classes + m.flag()], 0, 1, (1 / 255, 0) if m.quantised else None)
    if m.quantised:  # LiteRT's order of equal scores is not defined
        distinct = m.random.permutation(256)[: m.arrays[1].size]
        m.arrays[1][...] = distinct.reshape(m.arrays[1].shape)
    options = {
        "max_detections": m.between(1, 6),
        "max_classes_per_detection": 1 if regular else m.between(1, classes),
        "use_regular_nms": regular,
        "detections_per_class": m.between(1, 8),
        "nms_score_threshold": 0.97 if regular and m.flag() else 0.1,
        "nms_iou_threshold": m.random.uniform(0.3, 0.7),
        "num_classes": classes,
        **{f"{side}_scale": m.random.uniform(4, 11) for side in "yxhw"},
    }
    inputs = [encodings, scores, m.operand([boxes, 4], 0.2, 0.8, constant=True)]
    m.finish(inputs, None, count=4, dtype="float32", custom=flexbuffers.Dumps(options))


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


def sparse_model(segments=(0, 1, 3), indices=(1, 0, 1)):
    """Weights of (4, 4) in blocks of (2, 2), of which the first is left out."""

    def level(size=0, *vectors):
        made = schema.DimensionMetadataT()
        made.format, made.denseSize = bool(vectors), size
        for field, values in zip(("arraySegments", "arrayIndices"), vectors, strict=False):
            setattr(made, field, vector := schema.Uint8VectorT())
            setattr(made, f"{field}Type", schema.SparseIndexVector.Uint8Vector)
            vector.values = list(values)
        return made

    writer, sparsity = Writer(), schema.SparsityParametersT()
    sparsity.traversalOrder, sparsity.blockMap = [0, 1, 2, 3], [0, 1]
    sparsity.dimMetadata = [level(2), level(0, segments, indices), level(2), level(2)]
    stored = writer.constant(np.arange(1, 13, dtype="f4"), shape=(4, 4), sparsity=sparsity)
    writer.operator("DENSIFY", [stored], [writer.output((4, 4), "float32")])
    return writer.pack()
