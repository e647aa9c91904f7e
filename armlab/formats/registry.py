"""Every format that armlab knows: how a file is recognised, what it holds, and its reader.

The Lab, the command line and the browser ask this module, and know no file ending themselves.
To add a format, write its reader in a module of its own and give it a row in `FORMATS`.
"""

import mimetypes
import re
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, Literal

from numpy.typing import NDArray

from armlab.errors import ArgumentError, FormatError
from armlab.extras import require_extra
from armlab.formats import labels, npy, pipeline, raw
from armlab.formats.files import SIGNATURE_BYTES
from armlab.formats.raw import NO_LAYOUT, RawLayout
from armlab.graph.structure import Structure
from armlab.memory.exhaustion import memory_to

if TYPE_CHECKING:
    from armlab.formats.clips.sound import Sound
    from armlab.formats.clips.video import Video

Kind = Literal["pipeline", "model", "picture", "raw frame", "array", "sound", "video", "labels"]
GRAPH_KINDS: tuple[Kind, ...] = ("pipeline", "model")
FRAME_KINDS: tuple[Kind, ...] = ("picture", "raw frame", "array")
CLIP_KINDS: tuple[Kind, ...] = ("sound", "video")
DATA_KINDS: tuple[Kind, ...] = (*FRAME_KINDS, *CLIP_KINDS)


@dataclass(frozen=True, eq=False)
class Data:
    """The contents of a file of one of the `DATA_KINDS`."""

    kind: Kind
    array: NDArray[Any]
    layout: RawLayout = NO_LAYOUT  # of a raw frame, always with its size and pixel format
    clip: "Sound | Video | None" = None  # `array` has all its samples, or one frame in RGB

    @property
    def pixel_format(self) -> str | None:
        return self.layout.pixel_format


@dataclass(frozen=True)
class Format:
    title: str  # as in "it is a PNG picture"
    kind: Kind
    endings: tuple[str, ...]
    signature: bytes | None  # a regular expression for the start of the file
    read: Callable[..., Any]  # takes the bytes and the file's name, and for a raw frame its layout
    write: Callable[[Any, str], bytes] | None = None  # takes the contents and the file's name


def _deferred(module: str, function: str) -> Callable[..., Any]:
    """Imports the module at the first call, so that a program pays only for its own formats."""

    def call(*arguments: Any, **options: Any) -> Any:
        return getattr(import_module(f"armlab.formats.{module}"), function)(*arguments, **options)

    return call


_read_tflite, _read_picture = _deferred("tflite.importer", "loads"), _deferred("images", "decode")
_read_sound, _read_video = _deferred("clips.sound", "decode"), _deferred("clips.video", "Video")
_encode_picture = _deferred("images", "encode")


def _write_tflite(structure: Structure, name: str) -> bytes:
    from armlab.formats.tflite import exporter

    return exporter.dumps(structure, name)


def _read_onnx(data: bytes, name: str, **options: Any) -> Structure:
    require_extra("onnx", "onnx", f"opening '{name}'")
    from armlab.formats.onnx import importer

    return importer.loads(data, name, **options)


def _write_pipeline(structure: Structure, name: str) -> bytes:
    return pipeline.dumps(structure).encode()


def _write_picture(array: NDArray[Any], name: str) -> bytes:
    return bytes(_encode_picture(array, PurePath(name).suffix, f"'{name}'"))


def _picture(title: str, endings: str, signature: bytes) -> Format:
    every = tuple(endings.split())
    return Format(f"a {title} picture", "picture", every, signature, _read_picture, _write_picture)


_BOM = rb"(\xef\xbb\xbf)?"
_MP4 = rb"....ftyp(?!hei|mif1|msf1|avi[fs]|M4A|crx)"  # those brands are photos and music
_PIPELINE = Format(
    "a pipeline file",
    "pipeline",
    (".json",),
    _BOM + rb'\s*\{.*"armlab-pipeline"',
    pipeline.loads,
    _write_pipeline,
)
_RAW = Format("a raw frame", "raw frame", tuple(raw.ENDINGS), None, raw.decode)
FORMATS = (
    _PIPELINE,
    Format("a TFLite model", "model", (".tflite",), rb"....TFL3", _read_tflite, _write_tflite),
    Format("an ONNX model", "model", (".onnx",), rb"\x08[\x01-\x1f][\x12\x1a\x22(2:B]", _read_onnx),
    _picture("PNG", ".png", rb"\x89PNG"),
    _picture("JPEG", ".jpg .jpeg", rb"\xff\xd8\xff"),
    _picture("Netpbm", ".ppm .pnm .pgm .pbm .pfm", _BOM + rb"P[1-6f]\s+(#|\d+\s+\d+\s)"),
    _picture("BMP", ".bmp", rb"BM....\0\0\0\0"),
    _picture("TIFF", ".tif .tiff", rb"II[*+]\0|MM\0[*+]"),
    _picture("WebP", ".webp", rb"RIFF....WEBP"),
    Format("a GIF picture", "picture", (".gif",), rb"GIF8[79]a", _read_picture),
    _RAW,
    Format("a NumPy array", "array", (".npy",), rb"\x93NUMPY", npy.decode, npy.encode),
    Format("a WAV sound", "sound", (".wav",), rb"(RIF[FX]|RF64)....WAVE", _read_sound),
    Format("a FLAC sound", "sound", (".flac",), rb"fLaC", _read_sound),
    Format("an MP4 video", "video", (".mp4", ".mov", ".m4v"), _MP4, _read_video),
    Format("a Matroska video", "video", (".mkv", ".webm"), rb"\x1a\x45\xdf\xa3", _read_video),
    Format("an AVI video", "video", (".avi",), rb"RIFF....AVI ", _read_video),
    Format("an MPEG-TS video", "video", (".mts", ".m2ts"), rb"(G.{187}){8}", _read_video),
    Format("a Y4M video", "video", (".y4m",), rb"YUV4MPEG2 ", _read_video),
    Format("a list of labels", "labels", (".txt", ".labels", ".names"), None, labels.decode_lines),
    Format("a table of labels", "labels", (".csv", ".tsv"), None, labels.decode_table),
)
_BY_ENDING = {ending: each for each in FORMATS for ending in each.endings}


def format_of(name: str, data: bytes = b"", layout: RawLayout = NO_LAYOUT) -> Format | None:
    """The format that the content shows, or else the one that the name's ending promises.

    A raw frame can begin with any bytes, so its ending always counts. A file of no known format
    is a raw frame if it has a `layout`.
    """
    named = _BY_ENDING.get(PurePath(name).suffix.lower())
    if named is _RAW:
        return named
    start = data[:SIGNATURE_BYTES]
    for each in FORMATS:
        if each.signature and re.match(each.signature, start, re.DOTALL):
            return each
    return named or (_RAW if layout != NO_LAYOUT else None)


def kind_of(name: str, data: bytes = b"", layout: RawLayout = NO_LAYOUT) -> Kind | None:
    """What the file holds, or None if armlab does not know. Without `data`, the name decides."""
    found = format_of(name, data, layout)
    return found.kind if found else None


def endings(*kinds: Kind, writable: bool = False) -> tuple[str, ...]:
    """The endings of these kinds, or of all, in lower case and with their dots."""
    return tuple(
        ending
        for ending, each in _BY_ENDING.items()
        if (each.kind in kinds or not kinds) and (each.write or not writable)
    )


def read_graph(data: bytes, name: str, **options: Any) -> Structure:
    """A pipeline or a model. The `options` go to a model's importer."""
    found = format_of(name, data)
    if (found is None or found.kind == "labels") and b"{" in data[:16]:
        found = _PIPELINE  # it looks like JSON, so that reader says best what is wrong
    found = _require(found, GRAPH_KINDS, name, "a model or a pipeline")
    with memory_to(f"open '{name}'"):
        structure: Structure = found.read(data, name, **(options if found.kind == "model" else {}))
    return structure


def files_beside(data: bytes, name: str) -> list[str]:
    """The other files that a model keeps its weights in, as paths from its own folder."""
    if (found := format_of(name, data)) is None or found.read is not _read_onnx:
        return []
    require_extra("onnx", "onnx", f"opening '{name}'")
    from armlab.formats.onnx import importer

    return importer.weight_files(data)


def read_data(
    data: bytes, name: str, layout: RawLayout = NO_LAYOUT, defaults: RawLayout = NO_LAYOUT
) -> Data:
    """A picture, a raw frame, an array, a sound or a video.

    Only a raw frame heeds the last two. `layout` was given for this file, and beats its name;
    `defaults` were given for other files, and fill in only what its name leaves open.
    """
    found = format_of(name, data, defaults if layout == NO_LAYOUT else layout)
    found = _require(found, DATA_KINDS, name, "an image, a frame, an array, a sound or a video")
    if found.kind == "raw frame":
        return Data(found.kind, *found.read(data, name, layout, defaults))
    if found.kind == "sound":
        sound = found.read(data, name)
        return Data(found.kind, sound.samples, clip=sound)
    if found.kind == "video":
        video = found.read(data, name)
        return Data(found.kind, video.frame(0).rgb(), clip=video)
    return Data(found.kind, found.read(data, name))


def read_labels(data: bytes, name: str) -> tuple[str, ...]:
    """The names of a model's classes. A file of no known format is read as one label a line."""
    found = _require(format_of(name, data) or _BY_ENDING[".txt"], ("labels",), name, "labels")
    return tuple(found.read(data, name))


def encode_array(array: NDArray[Any], name: str) -> bytes:
    """The bytes of a file of that name, in the format that its ending promises."""
    found = format_of(name)
    if found is None or found.write is None or found.kind not in DATA_KINDS:
        ending = PurePath(name).suffix
        raise ArgumentError(
            f"cannot write '{name}': "
            f"{f'armlab writes no image or array as {ending}' if ending else 'it has no ending'}; "
            f"use one of {' '.join(endings(*DATA_KINDS, writable=True))}"
        )
    return found.write(array, name)


def encode_graph(structure: Structure, name: str) -> bytes:
    """The bytes of a file of that name. An ending that promises nothing gets a pipeline file."""
    found = format_of(name)
    if found and found.write and found.kind in GRAPH_KINDS:
        return found.write(structure, name)
    check_ending(name, ".json", _PIPELINE.title)
    return _write_pipeline(structure, name)


# Other tools' formats that `mimetypes` does not know.
_FOREIGN_ENDINGS = (".h5", ".ipynb", ".keras", ".npz", ".pb", ".pt", ".pth", ".safetensors")


def check_ending(name: str, ending: str, title: str) -> None:
    """Refuses to write a text file, whose usual ending is given, under another format's name."""
    given = PurePath(name).suffix.lower()
    types = mimetypes.MimeTypes().types_map[True]  # Python's own table, the same on every machine
    if given in (ending, ".txt") or types.get(given, "") == types[ending]:
        return
    is_vague = types.get(given) in (None, "application/octet-stream")
    if given in _BY_ENDING or given in _FOREIGN_ENDINGS or not is_vague:
        raise ArgumentError(
            f"cannot write '{name}': it would be {title}, but {given} promises another format; "
            f"end its name with {ending}"
        )


def _require(found: Format | None, kinds: tuple[Kind, ...], name: str, wanted: str) -> Format:
    if found is None:
        raise FormatError(
            f"cannot read '{name}': it is not {wanted} that armlab knows; "
            f"it reads {' '.join(endings(*kinds))}"
        )
    if found.kind not in kinds:
        raise FormatError(f"cannot read '{name}': it is {found.title}, not {wanted}")
    return found
