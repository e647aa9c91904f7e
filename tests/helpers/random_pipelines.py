"""Seeded graphs of image operators and layers, with branches and joins, for tests of streaming."""

import random

import numpy as np
from helpers.backends import noise, quantized

import armlab as al
from armlab import ops

STEP = al.Quantization(0.05, -3)


def random_pipeline(seed):
    """A graph and its input."""
    rng = random.Random(seed)
    height, width = 2 * rng.randint(6, 30), 2 * rng.randint(4, 20)
    graph = al.Graph()
    if seed % 2:
        dtype, batch = rng.choice(["uint8", "uint8", "float32"]), rng.choice([(), (), (2,)])
        array = noise((*batch, height, width, rng.choice([1, 3, 3])), dtype, seed)
        grow, values = _image_step, [graph.input("x", array.shape, dtype)]
    else:
        dtype, shape = rng.choice(["int8", "float32"]), (rng.choice([1, 1, 3]), height, width, 16)
        array, quantization = noise(shape, dtype, seed), STEP if dtype == "int8" else None
        grow, values = _layer, [graph.input("x", shape, dtype, quantization=quantization)]
    while len(values) < 10:
        x = values[-1] if rng.random() < 0.8 else rng.choice(values)
        other = rng.choice([y for y in values if (y.shape, y.dtype) == (x.shape, x.dtype)])
        try:
            made = grow(rng, x, other)
        except al.ArmlabError:  # the operator does not take this type or shape
            continue
        if len(made.shape) == array.ndim and 4 <= made.shape[-3] <= 130 and made.shape[-1] <= 64:
            values.append(made)
    graph.output("last", values[-1])
    if rng.random() < 0.3:
        graph.output("another", rng.choice(values[1:-1]))
    return graph, array


def _image_step(rng, x, other):
    height, width = x.shape[-3:-1]
    border = {"border": rng.choice(["replicate", "constant", "reflect"])}
    size = rng.choice([3, 3, 5, 7])
    resized = max(1, int(height * rng.choice([0.2, 0.4, 0.5, 0.7, 1.5, 2]))), rng.randint(4, 40)

    def same_type(y):
        return ops.cast(y, x.dtype)

    def through_yuv():
        packing = rng.choice(["nv12", "yuyv"])
        return ops.convert_color(ops.convert_color(x, "rgb", packing), packing, "rgb")

    steps = [
        lambda: ops.gaussian_blur(x, size, rng.choice([None, 1.3]), **border),
        lambda: ops.box_blur(x, size, **border),
        lambda: ops.median_blur(x, rng.choice([3, 5, 7, 17]), **border),
        lambda: ops.erode(x, size, rng.choice(["rectangle", "cross"]), **border),
        lambda: ops.filter2d(x, [[1, 2, 0], [-1, 3, 1], [0, -2, 1]], **border),
        lambda: same_type(ops.magnitude(*ops.sobel(x, rng.choice([3, 5]), **border), "l1")),
        lambda: same_type(ops.separable_filter(x, [1, 0, -3], [2, 1, 2], "int16", **border)),
        lambda: ops.scale(x, resized, rng.choice(["nearest", "bilinear", "area"]), **border),
        lambda: ops.scale(x, resized, rng.choice(["nearest", "bilinear"])),
        lambda: ops.scale(x, factor=0.5),
        lambda: ops.expand_dims(ops.convert_color(x, "rgb", "gray"), -1),
        lambda: ops.convert_color(x, "rgb", "bgr"),
        through_yuv,
        lambda: ops.threshold(x, 90),
        lambda: ops.lookup(x, list(range(255, -1, -1))),
        lambda: ops.add(x, other),
        lambda: ops.multiply(x, other, 1 / 255),
        lambda: ops.absolute_difference(x, other),
        lambda: ops.blend(x, other, 0.3),
        lambda: same_type(ops.bitwise_xor(ops.cast(x, "int32"), ops.cast(other, "int32"))),
        lambda: ops.crop(x, (rng.choice([0, 2]), 1), (height - rng.choice([0, 2]), width - 2)),
        lambda: ops.flip(x, rng.choice(["horizontal", "vertical"])),
        lambda: ops.warp_affine(x, [[1, 0.1, 0], [-0.1, 1, 2]]),
        lambda: ops.canny(x, 40, 100),
    ]
    return rng.choice(steps)()


def _layer(rng, x, other):
    channels, is_float = x.shape[-1], x.dtype == "float32"
    scaled = {} if is_float else {"quantization": STEP}
    size, stride = rng.choice([1, 3, 3, 5]), rng.choice([1, 1, 2, 3])
    slide = {"stride": stride, "padding": rng.choice(["same", "valid"])}
    dilation = rng.choice([1, 1, 2]) if stride == 1 else 1
    top, bottom = rng.randint(0, 3), rng.randint(0, 3)

    def weights(*shape):
        array, terms = noise(shape, x.dtype, rng.getrandbits(16)), np.prod(shape[1:])
        if is_float:
            return array / np.float32(50 * terms**0.5)
        return quantized(array, al.Quantization(1 / 70 / terms**0.5))

    def conv(size, **options):
        return ops.conv2d(x, weights(rng.choice([16, 24]), size, size, channels), **options)

    layers = [
        lambda: conv(size, dilation=dilation, **slide, **scaled),
        lambda: conv(3, **scaled),
        lambda: conv(1, activation="relu", **scaled),
        lambda: ops.depthwise_conv2d(
            x, weights(1, size, size, channels), dilation=dilation, **slide, **scaled
        ),
        lambda: ops.transpose_conv2d(x, weights(16, 3, 3, channels), stride=2, **scaled),
        lambda: ops.add(x, other, **scaled),
        lambda: ops.multiply(x, ops.mean(x, (1, 2), keepdims=True), **scaled),
        lambda: ops.max_pool(x, size, **slide),
        lambda: ops.average_pool(x, size, **slide),
        lambda: ops.logistic(x),
        lambda: ops.pad(
            x, ((0, 0), (top, bottom), (1, 0), (0, 0)), rng.choice(["constant", "reflect"])
        ),
        lambda: ops.concatenate([x, other], rng.choice([1, 2, 3, 3])),
        lambda: ops.split(x, 2, rng.choice([2, 3]))[1],
        lambda: ops.scale(x, factor=2, interpolation="nearest"),
    ]
    return rng.choice(layers)()
