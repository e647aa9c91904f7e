"""The sample image and models. The tools/train_*.py scripts write the .tflite files here."""

from importlib.resources import files
from pathlib import Path

from armlab.errors import ArgumentError, FileError
from armlab.formats.files import FilePath, as_path, write_atomically
from armlab.formats.registry import encode_array, read_graph
from armlab.formats.samples.drawn_digits import draw_digits
from armlab.formats.samples.mobilenet import random_mobilenet_v2
from armlab.formats.samples.trained_mobilenet import trained_mobilenet_v2
from armlab.formats.scene import draw_scene
from armlab.graph.graph import Graph, graph_of
from armlab.memory import Tensor, TensorInfo

# These need no download.
SAMPLE_MODELS = (
    "digits",
    "digits_int8",
    "keywords",
    "mobilenet_v2_random",
    "mobilenet_v2_random_int8",
    "parcel_labels",
)
_MOST_DIGITS = 100_000


def sample_image(size: tuple[int, int] = (480, 640)) -> Tensor:
    """The Lab's test scene in RGB, drawn at (height, width)."""
    height, width, _ = TensorInfo.image(size, "rgb").shape
    return Tensor.from_numpy(draw_scene(height, width), layout="HWC", name="scene")


def sample_digits(folder: FilePath, count: int = 300) -> Path:
    """Draws labelled samples for the digit classifier into `folder`, a subfolder for each digit.

    It was trained on none of them. A file that is there already stays as it is.
    """
    if not isinstance(count, int) or not 1 <= count <= _MOST_DIGITS:
        raise ArgumentError(f"count must be from 1 to {_MOST_DIGITS:,}, not {count!r}")
    folder = as_path(folder)
    for number, (picture, digit) in enumerate(zip(*draw_digits(count, seed=8), strict=True)):
        if not (path := folder / str(digit) / f"{number:03}.png").exists():
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise FileError(f"cannot make '{path.parent}': {error.strerror}") from None
            write_atomically(path, encode_array(picture[..., 0], path.name))
    return folder


def sample_model(name: str) -> Graph:
    """A model that comes with armlab.

    "digits" and "digits_int8" read one digit, light on dark, from 28 by 28 pixels.
    "keywords" hears yes, no, stop and go in a second of `ops.mfcc`, but only synthetic voices.
    "parcel_labels" is the detector of the Lab's doorbell example, and knows only drawn parcels.
    "mobilenet_v2_random" and "mobilenet_v2_random_int8" have MobileNetV2's layers, time and
    memory, but random weights. "mobilenet_v2" is the trained one, which names the object in a
    photo. It needs the `hub` extra, and downloads 14 MB the first time.
    """
    if isinstance(name, str) and name == "mobilenet_v2":
        return trained_mobilenet_v2()
    if not isinstance(name, str) or name not in SAMPLE_MODELS:
        every = (*SAMPLE_MODELS, "mobilenet_v2")
        raise ArgumentError(f"there is no sample model {name!r}; choose from {every}")
    if name.startswith("mobilenet"):
        return random_mobilenet_v2(quantised=name.endswith("int8"))
    file = files(__name__) / f"{name}.tflite"
    return graph_of(read_graph(file.read_bytes(), file.name))
