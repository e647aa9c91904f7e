"""The edge detector."""

from armlab import ops
from armlab.graph.graph import Graph
from armlab.lab.examples.example import Example


def build() -> Graph:
    graph = Graph()
    gray = ops.convert_pixels(graph.input("image", (480, 640, 3)), "gray", name="gray")
    gradient = ops.magnitude(*ops.sobel(ops.gaussian_blur(gray, 5)), "l1")
    graph.output("edges", ops.threshold(gradient, 100))
    return graph


EXAMPLE = Example(
    "Edge detector",
    "Gray, blur, Sobel and a threshold",
    (
        "Click each node to see its picture. Select threshold and drag its slider.",
        "Drop a photo of your own on the canvas. The pipeline follows its size.",
        "Open Memory, and switch the toolbar from speed to memory. Rows then pass through small "
        "rings, and no picture in between is ever whole.",
        "Choose an Arm core as the target, and Export writes this plan as a folder of C.",
    ),
    build,
)
