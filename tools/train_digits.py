"""Trains the packaged digit classifier on drawn digits, and writes it in float32 and in int8.

    .venv/bin/python tools/train_digits.py

It takes about a minute. The accuracy that it prints is LiteRT's, on other drawn digits.
"""

from itertools import pairwise
from pathlib import Path

import numpy as np
import tflite
from ai_edge_litert.interpreter import Interpreter
from numpy.lib.stride_tricks import sliding_window_view

from armlab.formats.samples.drawn_digits import SIDE, draw_digits
from armlab.formats.tflite.writer import Writer
from armlab.graph.constants import Constant
from armlab.graph.metadata import Metadata, TensorMetadata
from armlab.graph.quantizing import by_channel, covering, quantize_layer

FOLDER = Path(__file__).parent.parent / "armlab" / "formats" / "samples"
CHANNELS = (1, 12, 24, 32)  # between the 3x3 convolutions, of stride 2: 28, 14, 7 and 3 pixels
FEATURES = 3 * 3 * CHANNELS[-1]
IMAGES, EPOCHS, BATCH, RATE = 30_000, 8, 64, 6e-3


def padded(x):
    """An even side gains a row and a column, as with "same" padding. An odd one is "valid"."""
    extra = (0, 1 - x.shape[1] % 2)
    return np.pad(x, [(0, 0), extra, extra, (0, 0)])


def patches(x):
    windows = sliding_window_view(padded(x), (3, 3), axis=(1, 2))[:, ::2, ::2]
    return windows.transpose(0, 1, 2, 4, 5, 3).reshape(*windows.shape[:3], -1)


def forward(layers, x):
    """The input, each convolution's result and the logits. A layer is (weights, bias)."""
    values = [x]
    for weights, bias in layers[:-1]:
        values.append(np.maximum(patches(values[-1]) @ weights.T + bias, 0))
    weights, bias = layers[-1]
    return [*values, values[-1].reshape(len(x), -1) @ weights.T + bias]


def gradients(layers, x, digits):
    """Of the mean cross-entropy."""
    *values, logits = forward(layers, x)
    error = np.exp(logits - logits.max(axis=1, keepdims=True))
    error = (error / error.sum(axis=1, keepdims=True) - np.eye(10, dtype="f4")[digits]) / len(x)
    found = [(error.T @ values[-1].reshape(len(x), -1), error.sum(axis=0))]
    error = (error @ layers[-1][0]).reshape(values[-1].shape)
    for index in reversed(range(len(layers) - 1)):
        given, side = values[index], error.shape[1]
        flat = (error * (values[index + 1] > 0)).reshape(-1, error.shape[3])
        found.insert(0, (flat.T @ patches(given).reshape(len(flat), -1), flat.sum(axis=0)))
        spread = (flat @ layers[index][0]).reshape(len(x), side, side, 3, 3, -1)
        error = np.zeros_like(padded(given))
        for y, z in np.ndindex(3, 3):
            error[:, y : y + 2 * side : 2, z : z + 2 * side : 2] += spread[:, :, :, y, z]
        error = error[:, : given.shape[1], : given.shape[1]]
    return found


def train(images, digits, random):
    """Adam with weight decay, at a rate that falls to nothing."""
    shapes = [*((o, 9 * i) for i, o in pairwise(CHANNELS)), (10, FEATURES)]
    layers = [
        (
            random.normal(0, (2 / inputs) ** 0.5, (outputs, inputs)).astype("f4"),
            np.zeros(outputs, "f4"),
        )
        for outputs, inputs in shapes
    ]
    parameters = [array for layer in layers for array in layer]
    moments = [np.zeros((2, *array.shape), "f4") for array in parameters]
    steps = EPOCHS * IMAGES // BATCH
    for step in range(steps):
        chosen = random.integers(IMAGES, size=BATCH)
        batch = images[chosen] + random.normal(0, 0.05, images[chosen].shape).astype("f4")
        slopes = [array for layer in gradients(layers, batch, digits[chosen]) for array in layer]
        rate = RATE * min(step / 200, 1 - step / steps)
        for array, slope, (mean, square) in zip(parameters, slopes, moments, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            array -= rate * (mean / (np.sqrt(square) + 1e-8) + 0.05 * array)
    return layers


def write(layers, samples, dtype):
    """`samples` calibrate an int8 model."""
    writer, quantised = Writer("armlab's digit classifier"), dtype == "int8"
    values = forward(layers, samples)
    ranges = [covering(value.min(), value.max()) if quantised else None for value in values]
    ranges[0] = covering(0, 1) if quantised else None  # so that a raw value is a pixel - 128
    x = writer.input((-1, SIDE, SIDE, 1), dtype, ranges[0], "image")
    for index, (weights, bias) in enumerate(layers):
        is_last = index == len(layers) - 1
        name = "logits" if is_last else f"conv{index + 1}"
        weights = weights if is_last else weights.reshape(len(weights), 3, 3, -1)
        constants = map(Constant.of, (weights.copy(), bias.copy()))
        if quantised:
            constants = quantize_layer(weights, bias, ranges[index], by_channel(weights))
        inputs = [x] + [
            writer.constant(constant.array, constant.info.quantization, name=f"{name}/{part}")
            for part, constant in zip(("weights", "bias"), constants, strict=True)
        ]
        x = writer.tensor((1, *values[index + 1].shape[1:]), dtype, ranges[index + 1], name)
        if is_last:
            writer.operator("FULLY_CONNECTED", inputs, [x], "FullyConnected")
            continue
        padding = tflite.Padding.VALID if values[index].shape[1] % 2 else tflite.Padding.SAME
        options = {"padding": padding, "stride_h": 2, "stride_w": 2}
        relu = tflite.ActivationFunctionType.RELU
        writer.operator("CONV_2D", inputs, [x], "Conv2D", fused_activation_function=relu, **options)
    result = writer.output((1, 10), dtype, (1 / 256, -128) if quantised else None, "probabilities")
    writer.operator("SOFTMAX", [x], [result], "Softmax", beta=1.0)
    about = "Reads one digit, light on dark, from 28 by 28 pixels. Trained on drawn digits only."
    tensors = {
        "image": TensorMetadata(name="image", content="image", mean=(0,), std=(255,)),
        "probabilities": TensorMetadata(name="probability", labels=tuple("0123456789")),
    }
    writer.describe(
        Metadata(name=f"Digit classifier ({dtype})", description=about, tensors=tensors)
    )
    return writer.pack()


def accuracy(model, images, digits):
    interpreter = Interpreter(model_content=model)
    given, result = interpreter.get_input_details()[0], interpreter.get_output_details()[0]
    scale, zero_point = given["quantization"]
    images = np.rint(images / scale + zero_point) if scale else images
    interpreter.resize_tensor_input(given["index"], images.shape)
    interpreter.allocate_tensors()
    interpreter.set_tensor(given["index"], images.astype(given["dtype"]))
    interpreter.invoke()
    return np.mean(interpreter.get_tensor(result["index"]).argmax(axis=1) == digits)


def main():
    images, digits = draw_digits(IMAGES, seed=0)
    images = images / np.float32(255)
    layers = train(images, digits, np.random.default_rng(0))
    unseen, answers = draw_digits(2000, seed=1)
    for dtype, name in (("float32", "digits"), ("int8", "digits_int8")):
        model = write(layers, images[:1000], dtype)
        (FOLDER / f"{name}.tflite").write_bytes(model)
        right = accuracy(model, unseen / np.float32(255), answers)
        print(f"{name}.tflite: {len(model):,} bytes, right on {right:.1%} of {len(answers):,}")


if __name__ == "__main__":
    main()
