"""Counts and measures the parts on a tray, from a sensor's Bayer mosaic."""

from armlab import ops
from armlab.formats.registry import Data
from armlab.formats.samples.scenes import draw_tray
from armlab.graph.graph import Graph
from armlab.lab.examples.example import Example
from armlab.lab.inputs.source import Source

_GAINS, _BARREL = (1.8, 1, 1.5), -0.3
_CAMERA = ((600, 0, 319.5), (0, 600, 239.5), (0, 0, 1))


def build() -> Graph:
    graph = Graph()
    rgb = ops.convert_color(graph.input("raw", (480, 640)), "bayer_rggb", "rgb", name="demosaic")
    rgb = ops.white_balance(rgb, _GAINS, dtype="uint8")
    straight = ops.undistort(rgb, _CAMERA, (_BARREL, 0, 0, 0))
    even = ops.clahe(ops.convert_color(straight, "rgb", "gray", name="gray"))
    _, *measures = ops.connected_components(ops.adaptive_threshold(even, 101, -20), max_count=64)
    for name, value in zip(("boxes", "areas", "centres", "count"), measures, strict=True):
        graph.output(name, value)
    return graph


EXAMPLE = Example(
    "Inspection",
    "Bayer, white balance, undistort, CLAHE, threshold and components",
    (
        "A sensor's Bayer mosaic becomes a numbered list of parts. Select raw and zoom in to see "
        "the mosaic, and then click along the nodes.",
        "The light falls off to the lower right, so no one level parts the tray from the parts. "
        "Select gray, and add threshold from the list to try.",
        "Select connected_components, and lower max_count to 10. The count stays true, which is "
        "how a caller knows that some parts were not measured.",
        "A dropped gray file is read as a mosaic, and a colour photo stands in for one. Packed "
        "RAW10 needs unpack_raw in front, and 10 bits in white_balance.",
        "Choose an Arm core as the target, and Export writes all of it as one folder of C.",
    ),
    build,
    lambda: Source("drawn tray", Data("picture", draw_tray(_GAINS, _BARREL)), "sample"),
)
