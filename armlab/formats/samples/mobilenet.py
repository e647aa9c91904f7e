"""MobileNetV2 (Sandler and others, 2018) at 224 by 224, built from `ops` with random weights."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab import ops
from armlab.graph.graph import Graph, Value, structure_of
from armlab.graph.metadata import Metadata, TensorMetadata

# Each stage's expansion, output channels, number of blocks and first stride.
_STAGES = (
    (1, 16, 1, 1),
    (6, 24, 2, 2),
    (6, 32, 3, 2),
    (6, 64, 4, 2),
    (6, 96, 3, 1),
    (6, 160, 3, 2),
    (6, 320, 1, 1),
)
_FEATURES, _CLASSES = 1280, 1000


class _Layers:
    """Weights are scaled so that activations neither die out nor saturate."""

    def __init__(self) -> None:
        self._random = np.random.default_rng(0)

    def weights(self, shape: tuple[int, ...], inputs: int, gain: float) -> NDArray[Any]:
        spread = np.float32(math.sqrt(gain / inputs))
        return self._random.standard_normal(shape, np.float32) * spread

    def bias(self, outputs: int) -> NDArray[Any]:
        return self._random.standard_normal(outputs, np.float32) / 20

    def conv(self, name: str, x: Value, outputs: int, size: int = 1, **options: Any) -> Any:
        gain = 2 if "activation" in options else 1
        weights = self.weights((outputs, size, size, x.shape[3]), size**2 * x.shape[3], gain)
        return ops.conv2d(x, weights, self.bias(outputs), name=name, **options)

    def block(self, name: str, x: Value, expansion: int, outputs: int, stride: int) -> Any:
        y, wide = x, x.shape[3] * expansion
        if expansion > 1:
            y = self.conv(f"{name}/expand", x, wide, activation="relu6")
        weights, bias = self.weights((1, 3, 3, wide), 9, 2), self.bias(wide)
        y = ops.depthwise_conv2d(
            y, weights, bias, stride=stride, activation="relu6", name=f"{name}/depthwise"
        )
        y = self.conv(f"{name}/project", y, outputs)
        return ops.add(x, y, name=f"{name}/add") if x.shape == y.shape else y


def random_mobilenet_v2() -> Graph:
    graph, layers = Graph(), _Layers()
    image = graph.input("image", (1, 224, 224, 3), "float32")
    x = layers.conv("stem", image, 32, 3, stride=2, activation="relu6")
    blocks = [
        (expansion, outputs, 1 if index else stride)
        for expansion, outputs, count, stride in _STAGES
        for index in range(count)
    ]
    for number, block in enumerate(blocks):
        x = layers.block(f"block_{number}", x, *block)
    x = ops.mean(layers.conv("head", x, _FEATURES, activation="relu6"), (1, 2), name="features")
    weights = layers.weights((_CLASSES, _FEATURES), _FEATURES, 1)
    logits = ops.fully_connected(x, weights, layers.bias(_CLASSES), name="logits")
    graph.output("random_scores", ops.softmax(logits, name="random_scores"))
    structure_of(graph).metadata = Metadata(
        name="MobileNetV2 with random weights",
        description="Its time and memory are real. It is not trained, so its answers mean nothing.",
        tensors={"image": TensorMetadata(content="image", mean=(127.5,), std=(127.5,))},
    )
    return graph
