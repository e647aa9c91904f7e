"""Graphs of int8 layers, for the microcontrollers' kernels."""

import numpy as np
from helpers.backends import noise, quantized

import armlab as al
from armlab import ops

RESULT = (0.11, -7)


def layer(operator, x, shape, axis=0, **options):
    """With seeded weights, each of whose output channels has a scale of its own."""
    random, channels = np.random.default_rng(shape), shape[axis]
    scales = random.uniform(0.5, 2, channels) / 60 / np.sqrt(np.prod(shape) / channels)
    quantization = al.Quantization(tuple(scales), (0,) * channels, axis)
    weights = quantized(random.integers(-128, 128, shape, np.int8), quantization)
    bias = random.integers(-3000, 3000, channels, np.int32)
    return operator(x, weights, bias, **{"quantization": RESULT, **options})


def conv(x, outputs, size=(3, 3), groups=1, **options):
    return layer(ops.conv2d, x, (outputs, *size, x.shape[-1] // groups), **options)


def depthwise(x, size=(3, 3), multiplier=1, **options):
    return layer(ops.depthwise_conv2d, x, (1, *size, x.shape[-1] * multiplier), 3, **options)


def dense(x, outputs, inputs=None, **options):
    return layer(ops.fully_connected, x, (outputs, inputs or x.shape[-1]), **options)


def image(graph, name, shape):
    return graph.input(name, shape, "int8", quantization=al.Quantization(0.1, 5))


def inputs_for(plan, seed=0):
    return [noise(info.shape, info.dtype, seed) for info in plan.inputs.values()]


def every_shape():
    """Ragged channels, odd widths, borders and batches, through each kernel."""
    graph, results = al.Graph(), []
    for shape in [(1, 7, 9, 3), (2, 5, 6, 16), (1, 4, 1, 8), (1, 6, 5, 21), (1, 3, 4, 1)]:
        x = image(graph, f"x{len(results)}", shape)
        channels, flat = shape[-1], int(np.prod(shape[1:]))
        results += [
            conv(x, 5),
            conv(x, 8, (1, 1), activation="relu6"),
            conv(x, 3, (1, 1), stride=(2, 2)),
            conv(x, 1, (1, 1), padding=1),
            conv(x, 6, (2, 5), stride=(2, 1), activation="relu"),
            conv(x, 4, dilation=(2, 3)),
            conv(x, 7, shape[1:3], padding="valid"),
            layer(ops.transpose_conv2d, x, (3, 3, 3, channels), stride=(2, 2)),
            ops.tanh(conv(x, 4, (1, 2))),
            ops.add(conv(x, channels, (3, 1)), x, activation="relu", quantization=(0.13, 9)),
            depthwise(x),
            depthwise(x, (3, 3), stride=(2, 2), activation="relu6"),
            depthwise(x, (5, 2), dilation=(1, 2)),
            depthwise(x, (1, 1), quantization=(1e-9, 100)),  # every sum overflows an int32
            conv(x, 2, (1, 3), quantization=(1e-9, -100)),
            dense(x, 9),
            dense(ops.reshape(x, (shape[0], flat)), 11, activation="relu"),
            ops.add(x, ops.max_pool(x, (3, 3), stride=(1, 1), padding="same")),
            ops.average_pool(x, (3, 2), stride=(2, 1), padding="same"),
            ops.max_pool(x, shape[1:3]),
            ops.mean(x, (1, 2), quantization=(0.02, 3)),
            ops.sum(x, (1, 2), quantization=(0.3, -2)),
        ]
        if channels == 3:
            results += [depthwise(x, multiplier=2)]
        if channels == 16:
            results += [conv(x, 6, groups=2)]
    for number, result in enumerate(results):
        graph.output(f"y{number}", result)
    return graph


def small_network(ending="pool", size=(24, 20)):
    """An inverted residual between two convolutions, and then a global pool or a dense layer."""
    graph = al.Graph()
    x = conv(image(graph, "frame", (1, *size, 3)), 8, activation="relu6")
    x = ops.add(conv(depthwise(conv(x, 24, (1, 1))), 8, (1, 1)), x)
    x = conv(x, 17, stride=(2, 1))
    x = ops.mean(x, (1, 2)) if ending == "pool" else ops.reshape(x, (1, -1))
    graph.output("scores", dense(x, 5))
    return graph
