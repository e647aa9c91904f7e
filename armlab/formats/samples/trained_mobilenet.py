"""MobileNetV2 with the weights that timm trained on ImageNet, which it downloads."""

import json
from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

from armlab import ops
from armlab.errors import FormatError
from armlab.extras import require_extra
from armlab.formats import hub
from armlab.formats.files import read_bytes
from armlab.formats.pixel_range import USUAL_RANGES
from armlab.formats.samples.mobilenet import STAGES
from armlab.graph.graph import Graph, Value, structure_of
from armlab.graph.metadata import Metadata, TensorMetadata

WEIGHTS = "hf://timm/mobilenetv2_100.ra_in1k/model.safetensors"
# timm's repository has no names for the classes. This one lists the same thousand.
CLASSES = "hf://microsoft/resnet-50/config.json"
_EPSILON = 1e-5

Weights = Mapping[str, NDArray[Any]]


def trained_mobilenet_v2() -> Graph:
    reader = require_extra("safetensors.numpy", "hub", "the sample 'mobilenet_v2'")
    files = [read_bytes(hub.download(address)) for address in (WEIGHTS, CLASSES)]
    try:
        weights, names = reader.load(files[0]), json.loads(files[1])["id2label"]
        labels = [names[str(number)].partition(",")[0] for number in range(len(names))]
    except Exception as error:  # safetensors raises a plain Exception's own subclass
        raise FormatError(f"the download of 'mobilenet_v2' is damaged: {error}") from None
    return mobilenet_v2(weights, tuple(labels))


def mobilenet_v2(weights: Weights, labels: tuple[str, ...]) -> Graph:
    """`weights` has PyTorch's layouts and timm's names."""
    graph = Graph()
    x = graph.input("image", (1, 224, 224, 3), "float32")
    x = _layer(weights, x, "stem", "conv_stem", "bn1", 2)
    number = 0
    for stage, (expansion, _, count, stride) in enumerate(STAGES):
        parts = [("expand", "conv_pw"), ("depthwise", "conv_dw"), ("project", "conv_pwl")]
        parts = parts if expansion > 1 else [parts[1], ("project", "conv_pw")]
        for index in range(count):
            y, stored, name = x, f"blocks.{stage}.{index}", f"block_{number}"
            for place, (part, key) in enumerate(parts, start=1):
                step = stride if part == "depthwise" and not index else 1
                y = _layer(
                    weights, y, f"{name}/{part}", f"{stored}.{key}", f"{stored}.bn{place}", step
                )
            x, number = ops.add(x, y, name=f"{name}/add") if index else y, number + 1
    x = ops.mean(_layer(weights, x, "head", "conv_head", "bn2", 1), (1, 2), name="features")
    x = ops.fully_connected(
        x, weights["classifier.weight"], weights["classifier.bias"], name="logits"
    )
    graph.output("probabilities", ops.softmax(x, name="probabilities"))
    pixels = USUAL_RANGES["ImageNet's mean and std"]
    structure_of(graph).metadata = Metadata(
        name="MobileNetV2",
        description="Names the main object in a photo, as one of ImageNet's 1,000 classes.",
        author="Ross Wightman (timm/mobilenetv2_100.ra_in1k)",
        license="Apache-2.0",
        tensors={
            "image": TensorMetadata(content="image", mean=pixels.mean, std=pixels.std),
            "probabilities": TensorMetadata(labels=labels),
        },
    )
    return graph


def _layer(weights: Weights, x: Value, name: str, key: str, norm: str, stride: int) -> Value:
    """A convolution with its batch norm folded in."""
    gain = weights[f"{norm}.weight"] / (weights[f"{norm}.running_var"] + _EPSILON) ** 0.5
    bias = weights[f"{norm}.bias"] - weights[f"{norm}.running_mean"] * gain
    filters, is_depthwise = (
        weights[f"{key}.weight"] * gain[:, None, None, None],
        "depthwise" in name,
    )
    result: Value = (ops.depthwise_conv2d if is_depthwise else ops.conv2d)(
        x,
        filters.transpose((1, 2, 3, 0) if is_depthwise else (0, 2, 3, 1)),
        bias,
        stride=stride,
        padding=filters.shape[2] // 2,
        activation="none" if "project" in name else "relu6",
        name=name,
    )
    return result
