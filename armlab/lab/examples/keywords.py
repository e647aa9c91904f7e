"""Hears a few words in a sound, a tenth of a second at a time."""

from dataclasses import replace
from importlib.resources import files

from armlab import ops
from armlab.formats.registry import read_data
from armlab.graph.graph import Graph
from armlab.lab.examples.example import Example
from armlab.lab.inputs.source import Source

_PIECE, _OVERLAP = 1600, 160  # a frame of 480 samples reaches this far past its hop of 320


def build(model: Graph) -> Graph:
    graph = Graph()
    sound = graph.input("sound", (_PIECE,), "int16")
    frames = ops.mfcc(ops.sliding_window(sound, _PIECE + _OVERLAP, name="overlapped"))
    graph.output("probabilities", model(ops.sliding_window(frames, 49, name="last_second")))
    return graph


def _speech() -> Source:
    """At the moment when it hears the first word."""
    file = files("armlab.formats.samples") / "keywords.flac"
    return replace(
        Source("synthetic voices", read_data(file.read_bytes(), file.name), "sample"), frame=6
    )


EXAMPLE = Example(
    "Keyword spotter",
    "A microphone's samples, MFCCs, a sliding window and a classifier",
    (
        "The voices say yes, no, hello, stop and go. Press play under the pipeline, or drag the "
        "slider, and watch the best class change.",
        "A run takes a tenth of a second of sound. Select mfcc to see its five new frames, and "
        "last_second to see the 49 that the model gets. If you change the piece beside the slider, "
        "keep overlapped 160 samples longer than it.",
        "Open Memory. The two sliding windows are state, so the plan never holds a whole second "
        "of samples. Drop a .wav file of any rate and depth to try your own.",
        "This small model has heard only synthetic voices, and often mistakes people's. For them, "
        "select last_second and drop MLPerf Tiny's kws_ref_model.tflite, which takes these MFCCs.",
        "Choose an Arm core as the target, and Export writes all of it as one folder of C.",
    ),
    build,
    _speech,
    ("keywords",),
)
