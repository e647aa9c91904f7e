"""A small float network with each kind of step that `precision="float16"` treats in its own way."""

import numpy as np

import armlab as al
from armlab import ops

IMAGE = np.random.default_rng(1).standard_normal((1, 18, 22, 3), np.float32)


def network():
    random, graph = np.random.default_rng(0), al.Graph()

    def layer(operator, x, shape, **parameters):
        weights = random.standard_normal(shape, np.float32) / np.float32(np.prod(shape[1:]) ** 0.5)
        outputs = shape[3 if operator is ops.depthwise_conv2d else 0]
        return operator(x, weights, random.standard_normal(outputs, np.float32), **parameters)

    x = ops.pad(graph.input("x", IMAGE.shape, "float32"), ((0, 0), (1, 1), (1, 1), (0, 0)))
    x = ops.hard_swish(layer(ops.conv2d, x, (12, 3, 3, 3), padding="valid"))
    y = layer(ops.depthwise_conv2d, x, (1, 3, 3, 12), stride=2, activation="relu6")
    shortcut = ops.pad(ops.max_pool(x, 2), ((0, 0), (0, 0), (0, 0), (0, 24)))
    x = ops.relu(ops.add(layer(ops.conv2d, y, (36, 1, 1, 12)), shortcut))
    graph.output("features", x)
    graph.output("scores", ops.logistic(layer(ops.conv2d, x, (5, 1, 1, 36))))
    return graph
