"""The parts of a script around its run: reading the inputs, and printing and saving the outputs."""

import base64
import zlib
from collections.abc import Mapping
from itertools import count
from pathlib import Path

import numpy as np

from armlab.formats.clips.sound import Pieces
from armlab.formats.scene import draw_scene
from armlab.graph.operator import OPERATORS
from armlab.graph.structure import Structure
from armlab.lab.commands.opening import file_name
from armlab.lab.inputs.feed import Feed
from armlab.lab.inputs.files import digest_of, has_digest
from armlab.lab.inputs.source import YUV_FORMATS, Array, Source
from armlab.lab.results.state import lead_in
from armlab.lab.script.expressions import call, literal, statement
from armlab.memory import TensorInfo
from armlab.reports.answers import holds_scores

# Functions that a script defines if it calls them.
HELPERS = {
    "read_dropped": '''def read_dropped(name, digits, **layout):
    """The file was dropped on the Lab, so it is written here. al.imread(path) reads another."""
    with tempfile.TemporaryDirectory() as folder:
        path = pathlib.Path(folder, name)
        path.write_bytes(base64.b64decode(digits))
        return al.imread(path, **layout)''',
    "unpack_array": '''def unpack_array(digits, shape, dtype):
    """The data that the Lab ran on, which is in no file."""
    return np.frombuffer(zlib.decompress(base64.b64decode(digits)), dtype).reshape(shape)''',
    "print_best": """def print_best(scores, scale=1, zero_point=0, labels=()):
    scores = (scores.ravel().astype(float) - zero_point) * scale
    for index in np.argsort(-scores, kind="stable")[:5]:
        print(f"{scores[index]:8.3f}", labels[index] if labels else f"class {index}")""",
}


def reading(feed: Feed) -> str:
    """An expression for the very array that the input has."""
    assert feed.array is not None
    if frames := _whole_clip(feed):
        return f"next(itertools.islice({frames}, {feed.source.frame}, None))"
    if feed.source.data and (text := _source(feed.source)):
        array = feed.source.data.array
        for conversion in feed.conversions:
            usual = {each.name: each.default for each in OPERATORS[conversion.operator].parameters}
            told = {key: v for key, v in conversion.parameters.items() if v != usual[key]}
            text, array = call(f"ops.{conversion.operator}", [text], told), conversion(array)
        if array.dtype == feed.array.dtype and array.tobytes() == feed.array.tobytes():
            is_same = array.shape == feed.array.shape
            return text if is_same else f"{text}.numpy().reshape({feed.array.shape})"
    return _packed(feed.array)


def reading_earlier(feed: Feed) -> str | None:
    """An expression for the frames before that one, which leave the state, if it can be short."""
    if frames := _whole_clip(feed):
        return f"itertools.islice({frames}, {feed.source.frame})"
    if isinstance(pieces := feed.clip, Pieces):
        return _packed(np.stack([pieces.piece(frame) for frame in lead_in(feed)]))
    return None


def reporting(
    structure: Structure, outputs: Mapping[str, str], infos: Mapping[str, TensorInfo]
) -> list[str]:
    """Prints each output, and saves it under a name that no file has."""
    lines, taken = [], set[str]()
    for name, value in outputs.items():
        info, result = infos[value], f"outputs[{name!r}]"
        if holds_scores(structure, value, info.shape):
            told: dict[str, object] = {"labels": structure.metadata.tensor(value).labels}
            if (quantization := info.quantization) and quantization.axis is None:
                told = {"scale": quantization.scale, "zero_point": quantization.zero_point} | told
            said = [f"{key}={literal(each)}" for key, each in told.items() if each]
            lines.append(statement("", "print_best", [result, *said]))
        else:
            lines.append(f"print({name!r}, {result}, sep='\\n')")
        is_image = info.dtype == np.uint8 and info.shape[2:] in ((), (3,), (4,))
        is_image = is_image and len(info.shape) > 1 and min(info.shape[:2]) > 1
        paths = (
            file_name(f"{name[-40:]}_result{f'_{n}' * (n > 1)}", ".png" if is_image else ".npy")
            for n in count(1)
        )
        taken.add(path := next(p for p in paths if p not in taken and not Path(p).exists()))
        lines.append(f"{'al.imwrite' if is_image else 'np.save'}({path!r}, {result})")
    return lines


def _whole_clip(feed: Feed) -> str | None:
    """An iterable of the frames of a clip on the disk, if the input takes them as they are read."""
    clip, file, array = feed.clip, feed.source.file, feed.array
    if not (clip and file and has_digest(file.path, digest_of(file.read()))) or array is None:
        return None
    if isinstance(clip, Pieces):
        if array.ndim > 1 or array.dtype not in ("float32", "int16"):
            return None
        told = {"piece": clip.length, "dtype": array.dtype.name}
        return call("al.read_sound", [repr(file.path), str(clip.sample_rate)], told)
    if feed.encoding and feed.encoding[1:] == (clip.standard, clip.full_range):
        is_yuv = feed.encoding.pixel_format in YUV_FORMATS
        return f"al.read_video({file.path!r}, {feed.encoding.pixel_format!r})" if is_yuv else None
    is_as_read = feed.source.data and array is feed.source.data.array
    return f"al.read_video({file.path!r})" if is_as_read else None


def _source(source: Source) -> str | None:
    data, file = source.data, source.file
    if data is None or data.clip:
        return None
    if file is None:
        size = data.array.shape[:2]
        is_scene = source.origin == "sample" and data.array.shape[2:] == (3,) and data.array.size
        is_scene = is_scene and np.array_equal(data.array, draw_scene(*size))
        return f"al.sample_image({size})" if is_scene else None
    layout = {name: value for name, value in vars(data.layout).items() if value is not None}
    if has_digest(file.path, digest_of(file.read())):
        return call("al.imread", [repr(file.path)], layout)
    return call("read_dropped", [repr(file.name), _digits(file.read())], layout)


def _packed(array: Array) -> str:
    digits = _digits(zlib.compress(array.tobytes(), 1))
    return f"unpack_array({digits}, {array.shape}, {array.dtype.name!r})"


def _digits(data: bytes) -> str:
    return repr(base64.b64encode(data).decode())
