"""A doorbell that finds a parcel's label in a camera's frame, and reads the flat's number."""

from dataclasses import replace

from armlab import ops
from armlab.formats.registry import Data
from armlab.formats.samples.scenes import draw_doorstep
from armlab.graph.graph import Graph, structure_of
from armlab.graph.metadata import TensorMetadata
from armlab.lab.examples.example import Example
from armlab.lab.inputs.source import Source

_SIZE = (128, 128)


def build(detector: Graph, classifier: Graph) -> Graph:
    graph = Graph()
    rgb = ops.convert_color(graph.input("frame", (720, 640)), "nv12", "rgb", name="rgb")
    raw = detector(ops.normalize(ops.letterbox(rgb, _SIZE), 127.5, 127.5))
    found = ops.decode_mediapipe(*raw, _SIZE, strides=[8], most=4, score_threshold=0.9)
    boxes, classes, scores, count, points = found
    pixels, shares = ops.unletterbox(boxes, rgb, _SIZE)
    # A letterbox keeps the picture's proportions, so the angles are the same in both.
    angles = ops.keypoint_angles(points, graph.values["letterbox"])
    crop, coverage, _ = ops.crop_box(rgb, shares, angles, size=(28, 28))
    gray = ops.convert_color(crop, "rgb", "gray", name="gray")
    digit = classifier(ops.normalize(gray, 0, 255, name="to_float"))
    results = {
        "boxes": pixels,
        "scores": scores,
        "count": count,
        "coverage": coverage,
        "digit": digit,
    }
    for name, value in results.items():
        graph.output(name, value)
    structure = structure_of(graph)
    tensors = {**structure.metadata.tensors, classes.name: TensorMetadata(labels=("label",))}
    structure.metadata = replace(structure.metadata, name="", description="", tensors=tensors)
    return graph


EXAMPLE = Example(
    "Doorbell",
    "NV12, letterbox, detector, crop and classifier",
    (
        "A camera's NV12 frame is letterboxed for a detector, which finds the parcels' labels. "
        "Preview draws the boxes in the frame's own coordinates.",
        "Select crop_box: it cuts out the best box, turned upright by two keypoints. The last "
        "node reads its digit.",
        "Select decode_mediapipe, and raise score_threshold to 1. The count and the coverage "
        "become 0, which is how a caller knows that the classifier saw nothing.",
        "Both models are tiny, and were trained on drawings only. For real photos, drop a detector "
        "of your own on the letterbox node, and take the decoder that the Lab offers.",
        "Choose an Arm core as the target, and Export writes all of it as one folder of C.",
    ),
    build,
    lambda: Source("drawn doorstep", Data("picture", draw_doorstep()), "sample"),
    ("parcel_labels", "digits"),
)
