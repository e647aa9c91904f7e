"""Prints the estimates for float MobileNetV2 beside the times that XNNPACK's README gave for it.

Those are of February 2020, on four threads and 32-bit Linux. docs/targets.md has the result.
"""

import numpy as np

import armlab as al
from armlab import ops

PUBLISHED = [
    ("cortex-a72", "1.5GHz", 44),
    ("cortex-a53", "1.4GHz", 79),
    ("cortex-a7", "900MHz", 197),
]
# Each stage's expansion, channels, repeats and first stride.
STAGES = [
    *((1, 16, 1, 1), (6, 24, 2, 2), (6, 32, 3, 2), (6, 64, 4, 2)),
    *((6, 96, 3, 1), (6, 160, 3, 2), (6, 320, 1, 1)),
]


def mobilenet_v2():
    """Its weights are noise, on which no count of instructions depends."""
    random, graph = np.random.default_rng(0), al.Graph()

    def weights(*shape):
        return random.normal(0, 0.05, shape).astype("float32")

    def convolve(x, channels, size=1, activation="relu6", **options):
        filters = weights(channels, size, size, x.shape[-1])
        return ops.conv2d(x, filters, weights(channels), activation=activation, **options)

    x = convolve(graph.input("image", (1, 224, 224, 3), "float32"), 32, 3, stride=(2, 2))
    for expansion, channels, repeats, first_stride in STAGES:
        for stride in [first_stride] + [1] * (repeats - 1):
            y = convolve(x, expansion * x.shape[-1]) if expansion > 1 else x
            wide = y.shape[-1]
            y = ops.depthwise_conv2d(
                y,
                weights(1, 3, 3, wide),
                weights(wide),
                stride=(stride, stride),
                activation="relu6",
            )
            y = convolve(y, channels, activation="none")
            x = ops.add(x, y) if x.shape == y.shape else y
    x = ops.average_pool(convolve(x, 1280), (7, 7))
    graph.output("logits", convolve(x, 1001, activation="none"))
    return graph


if __name__ == "__main__":
    model, image = mobilenet_v2(), np.ones((1, 224, 224, 3), "float32")
    for core, clock, milliseconds in PUBLISHED:
        profile = al.compile(model, target=al.Target(core, clock=clock), threads=4).profile(image)
        print(f"{profile!r}: {profile.estimate}, and XNNPACK took {milliseconds} ms", flush=True)
