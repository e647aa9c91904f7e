"""MobileNetV2 (Sandler and others, 2018) at 224 by 224, built from `ops` with random weights."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from armlab import ops
from armlab.graph.graph import Graph, Value, structure_of
from armlab.graph.metadata import Metadata, TensorMetadata
from armlab.graph.quantizing import quantize_layer
from armlab.memory import Quantization, Tensor

# Each stage's expansion, output channels, number of blocks and first stride.
STAGES = (
    (1, 16, 1, 1),
    (6, 24, 2, 2),
    (6, 32, 3, 2),
    (6, 64, 4, 2),
    (6, 96, 3, 1),
    (6, 160, 3, 2),
    (6, 320, 1, 1),
)
_FEATURES, _CLASSES = 1280, 1000
_PIXELS, _RELU6, _LINEAR = Quantization(1 / 128), Quantization(6 / 255, -128), Quantization(1 / 16)


class _Layers:
    """Weights are scaled so that activations neither die out nor saturate.

    So the int8 model needs no calibration: one range serves all layers that have no activation.
    """

    def __init__(self, quantised: bool) -> None:
        self._random, self._quantised = np.random.default_rng(0), quantised

    def result(self, quantization: Quantization) -> Quantization | None:
        return quantization if self._quantised else None

    def layer(
        self, operator: Callable[..., Any], x: Value, shape: tuple[int, ...], **options: Any
    ) -> Any:
        axis, clamps = 3 * (operator is ops.depthwise_conv2d), "activation" in options
        spread = math.sqrt((2 if clamps else 1) * shape[axis] / math.prod(shape))
        weights: Any = self._random.standard_normal(shape, np.float32) * np.float32(spread)
        bias: Any = self._random.standard_normal(shape[axis], np.float32) / 20
        if x.info.quantization:
            raw = quantize_layer(weights, bias, x.info.quantization, Quantization(4 * spread / 127))
            weights, bias = (
                Tensor.from_numpy(each.array, quantization=each.info.quantization) for each in raw
            )
        result = self.result(_RELU6 if clamps else _LINEAR)
        return operator(x, weights, bias, quantization=result, **options)

    def conv(self, name: str, x: Value, outputs: int, size: int = 1, **options: Any) -> Any:
        return self.layer(ops.conv2d, x, (outputs, size, size, x.shape[3]), name=name, **options)

    def block(self, name: str, x: Value, expansion: int, outputs: int, stride: int) -> Any:
        y, wide = x, x.shape[3] * expansion
        if expansion > 1:
            y = self.conv(f"{name}/expand", x, wide, activation="relu6")
        options = {"stride": stride, "activation": "relu6", "name": f"{name}/depthwise"}
        y = self.layer(ops.depthwise_conv2d, y, (1, 3, 3, wide), **options)
        y = self.conv(f"{name}/project", y, outputs)
        return ops.add(x, y, name=f"{name}/add") if x.shape == y.shape else y


def random_mobilenet_v2(quantised: bool) -> Graph:
    graph, layers = Graph(), _Layers(quantised)
    dtype = "int8" if quantised else "float32"
    image = graph.input("image", (1, 224, 224, 3), dtype, quantization=layers.result(_PIXELS))
    x = layers.conv("stem", image, 32, 3, stride=2, activation="relu6")
    blocks = [
        (expansion, outputs, 1 if index else stride)
        for expansion, outputs, count, stride in STAGES
        for index in range(count)
    ]
    for number, block in enumerate(blocks):
        x = layers.block(f"block_{number}", x, *block)
    x = ops.mean(layers.conv("head", x, _FEATURES, activation="relu6"), (1, 2), name="features")
    logits = layers.layer(ops.fully_connected, x, (_CLASSES, _FEATURES), name="logits")
    graph.output("random_scores", ops.softmax(logits, name="random_scores"))
    structure_of(graph).metadata = Metadata(
        name="MobileNetV2 with random weights",
        description="Its time and memory are real. It is not trained, so its answers mean nothing.",
        tensors={"image": TensorMetadata(content="image", mean=(127.5,), std=(127.5,))},
    )
    return graph
