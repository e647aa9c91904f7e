"""Turns a source into the array that an input gets, in the form that the pipeline reads."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from armlab import ops
from armlab.errors import ArmlabError, ShapeError
from armlab.formats.clips.sound import USUAL_RATE, Pieces, Sound, stated_rate
from armlab.formats.clips.video import Video
from armlab.formats.preprocessing import is_network
from armlab.formats.registry import Kind
from armlab.graph.inference import infer
from armlab.graph.structure import Structure
from armlab.lab.inputs.source import YUV_FORMATS, Array, Source
from armlab.memory import TensorInfo
from armlab.memory.info import describe
from armlab.ops.image.bayer import BAYER_FORMATS

_PIXELS = {(): "gray", (1,): "gray", (3,): "rgb", (4,): "rgba"}  # by the shape after H and W


class Encoding(NamedTuple):
    """A YUV or Bayer format, as `convert_color` names it."""

    pixel_format: str
    standard: str
    full_range: bool


class Conversion(NamedTuple):
    """A call of an operator, kept as data so that the Code tab can write it."""

    operator: str
    parameters: Mapping[str, Any]

    def __call__(self, array: Array) -> Array:
        return np.asarray(getattr(ops, self.operator)(array, **self.parameters).numpy())


@dataclass(frozen=True, eq=False)
class Feed:
    source: Source
    array: Array | None = field(repr=False)  # None while the input has nothing to run on
    conversions: tuple[Conversion, ...] = ()
    encoding: Encoding | None = None  # how the pipeline read the input when this was made
    problem: str = ""
    clip: Video | Pieces | None = None  # of which the array is the source's frame

    def at(self, frame: int, structure: Structure, name: str) -> "Feed":
        """At another frame of its clip, or at the nearest that it has. With no clip, the same."""
        nearest = min(max(frame, 0), self.clip.count - 1) if self.clip else self.source.frame
        if nearest == self.source.frame:
            return self
        source = self.source.at(nearest)
        if isinstance(self.clip, Pieces):
            return replace(self, source=source, array=self.clip.piece(nearest))
        return fit(structure, name, source)[0]

    def shares_clip(self, other: "Feed") -> bool:
        """Whether both are frames of one video, or pieces of one sound."""
        ours, theirs = (each.source.data and each.source.data.clip for each in (self, other))
        return bool(self.clip and other.clip) and ours is theirs

    def is_outdated(self, structure: Structure, name: str) -> bool:
        """Whether the pipeline now reads the input in another way."""
        if isinstance(self.clip, Pieces):
            return self.clip.sample_rate != (stated_rate(structure, name) or USUAL_RATE)
        return self.encoding != encoding_of(structure, name)

    @property
    def title(self) -> str:
        """As in "cat.png as nv12"."""
        forms = [f" as {each.parameters['target']}" for each in self.conversions[-1:]]
        return "".join([self.source.name, *forms])


def encoding_of(structure: Structure, name: str) -> Encoding | None:
    """How a node reads the input, if as a camera's frame."""
    for node in structure.nodes.values():
        given = node.parameters.get
        reads_it = node.operator == "convert_color" and node.inputs == (name,)
        if reads_it and (source := given("source")) in (*YUV_FORMATS, *BAYER_FORMATS):
            return Encoding(source, given("standard", "bt601"), given("full_range", False))
    return None


def fit(structure: Structure, name: str, source: Source) -> tuple[Feed, TensorInfo]:
    """The feed, and the type that the input has with it.

    Data that cannot be given to the input is refused, unless it is one step through a folder.
    """
    declared, encoding = structure.inputs[name], encoding_of(structure, name)
    try:
        if source.data is None:
            raise ArmlabError(source.problem)
        array, clip, kind = source.data.array, source.data.clip, source.data.kind
        if isinstance(clip, Sound):
            pieces = Pieces(clip, structure, name, is_fixed=is_network(structure))
            source = replace(source, frame=min(source.frame, pieces.count - 1))
            array = pieces.piece(source.frame)
            return Feed(source, array, clip=pieces), _retyped(declared, array)
        if encoding and clip and encoding.pixel_format in YUV_FORMATS:
            array, conversions = clip.frame(source.frame).yuv(*encoding), []
        elif encoding:
            conversions = _to_yuv(source, array, encoding)
        else:
            conversions = _to_pixels(structure, name, source, array)
        for convert in conversions:
            array = convert(array)
        array = _shaped(structure, name, source, kind, array)
    except ArmlabError as error:
        if source.folder is None:
            raise
        return Feed(source, None, encoding=encoding, problem=str(error)), declared
    return Feed(source, array, tuple(conversions), encoding, clip=clip), _retyped(declared, array)


def takes_pictures(info: TensorInfo) -> bool:
    return _pixels_of(info) is not None and (len(info.shape) == 4 or min(info.shape[:2]) > 1)


def _to_pixels(structure: Structure, name: str, source: Source, array: Array) -> list[Conversion]:
    """A photo goes in as it is, unless the pipeline runs only on the channels that it had before.

    A network gives no sign of wrong values, so it always gets 8-bit gray or colours.
    """
    declared, first = structure.inputs[name], []
    wanted = _pixels_of(declared) if declared.dtype == np.uint8 else None
    if wanted and source.yuv_format and is_network(structure):
        first = [Conversion("convert_color", {"source": source.yuv_format, "target": "rgb"})]
    elif not (wanted and source.is_photo and array.dtype in (np.uint8, np.uint16)):
        return []
    elif array.dtype != np.uint8 and is_network(structure):
        first = [Conversion("convert_pixels", {"target": _PIXELS[array.shape[2:]]})]
    array = first[0](array) if first else array
    if _PIXELS.get(array.shape[2:]) == wanted and array.dtype == np.uint8:
        return first

    def count_faults(given: Array) -> int:
        return len(infer(structure, {name: _retyped(declared, _batched(given, declared))}).faults)

    convert, faults = Conversion("convert_pixels", {"target": wanted}), count_faults(array)
    return [*first, convert] if faults and count_faults(convert(array)) < faults else first


def _to_yuv(source: Source, array: Array, encoding: Encoding) -> list[Conversion]:
    """A photo stands in for a camera's frame, and a frame of another format is repacked."""
    target, standard, full_range = encoding
    told = {"target": target, "standard": standard, "full_range": full_range}
    if given := source.yuv_format:
        return [] if given == target else [Conversion("convert_color", {"source": given, **told})]
    is_mosaic = target in BAYER_FORMATS and array.ndim == 2
    if is_mosaic or not source.is_photo or min(array.shape[:2]) < 2:
        return []
    even = tuple(length // 2 * 2 for length in array.shape[:2])
    is_rgb = array.dtype == np.uint8 and array.shape[2:] == (3,)
    return [
        *([] if is_rgb else [Conversion("convert_pixels", {"target": "rgb"})]),
        *([] if even == array.shape[:2] else [Conversion("crop", {"size": even})]),
        Conversion("convert_color", {"source": "rgb", **told}),
    ]


def _pixels_of(info: TensorInfo) -> str | None:
    if len(info.shape) == 4:
        return _PIXELS.get((info.shape[1 if info.layout == "NCHW" else 3],))
    return _PIXELS.get(info.shape[2:]) if len(info.shape) > 1 else None


def _shaped(structure: Structure, name: str, source: Source, kind: Kind, array: Array) -> Array:
    """A network's weights fix what it takes, whereas a drawn pipeline follows its data."""
    declared = structure.inputs[name]
    if not is_network(structure):
        return _batched(array, declared)
    if kind == "array" and not source.is_photo:
        return _array(array, declared)
    if not takes_pictures(declared):
        raise ShapeError(
            f"'{source.name}' is an image, but the input {name!r} takes {describe(declared)}; "
            "give it a .npy file of that shape, or a .wav file if it takes sound"
        )
    return _batched(array, declared)


def _batched(array: Array, declared: TensorInfo) -> Array:
    if len(declared.shape) != 4 or array.ndim not in (2, 3):
        return array
    array = np.atleast_3d(array)[np.newaxis]
    return np.ascontiguousarray(np.moveaxis(array, 3, 1)) if declared.layout == "NCHW" else array


def _array(array: Array, declared: TensorInfo) -> Array:
    if array.squeeze().shape == tuple(length for length in declared.shape if length != 1):
        array = array.reshape(declared.shape)
    elif array.ndim + 1 == len(declared.shape) and declared.shape[0] == 1:
        array = array[np.newaxis]
    if array.dtype.kind == "f" and declared.quantization:
        return declared.quantization.quantize(array, declared.dtype)
    return array.astype(declared.dtype) if array.dtype.kind == declared.dtype.kind == "f" else array


def _retyped(declared: TensorInfo, array: Array) -> TensorInfo:
    """The array's type, with as much of the declared layout and quantisation as still holds."""
    if (declared.shape, declared.dtype) == (array.shape, array.dtype):
        return declared
    layout = declared.layout
    if layout and len(layout) != array.ndim:
        layout = {2: "HW", 3: "HWC"}.get(array.ndim)
    quantization = declared.quantization if declared.dtype == array.dtype else None
    if quantization and (axis := quantization.axis) is not None:
        same = array.shape[axis : axis + 1] == declared.shape[axis : axis + 1]
        quantization = quantization if same else None
    return TensorInfo(array.shape, array.dtype, layout=layout, quantization=quantization)
