"""Fits what the user drops to the pipeline: a photo, an array, a sound or labels."""

import math
from dataclasses import replace

import numpy as np
from PIL import Image

from armlab import ops
from armlab.errors import ShapeError
from armlab.formats.pixel_range import pixel_range
from armlab.formats.preprocessing import is_image_model, is_network, preprocess
from armlab.formats.scene import draw_scene
from armlab.graph.graph import Graph, graph_of, structure_of
from armlab.graph.inference import infer
from armlab.graph.structure import Structure
from armlab.memory import TensorInfo
from armlab.memory.info import describe
from armlab.runtime.compile import compile
from armlab.ui.answers import class_counts
from armlab.ui.editing import cameras
from armlab.ui.editing.draft import Draft, Feed, Fronted
from armlab.ui.shared.pictures import Array, eight_bits


def behind_photo(model: Graph, shape: tuple[int, ...]) -> Graph:
    return preprocess(model, shape, pixels=None if pixel_range(model) else (-1, 1))


def start(structure: Structure, earlier: Draft | None = None) -> Draft:
    """A draft of what was opened, on the user's own images from the `earlier` one if they fit."""
    draft = Draft.of(structure)
    given = [feed.photo or feed for feed in (earlier.feeds.values() if earlier else ())]
    own = [feed for feed in given if feed.kind == "image"]
    if not is_image_model(graph_of(structure)):
        if earlier:
            _take_images(draft, earlier)
    elif own and _is_image(own[0].array.shape) and own[0].array.ndim < 4:
        give(draft, None, own[0])
    else:
        _scale_the_scene(draft)
    cameras.follow_encodings(draft)
    return draft


def give(draft: Draft, name: str | None, feed: Feed) -> str:
    """Feeds the named input, or the first, and returns the name that the input then has."""
    if name not in draft.structure.inputs:
        name = next(iter(draft.structure.inputs), None)
    if name is None or not is_network(draft.structure):
        return draft.feed(name, feed)
    if cameras.encoding_read(draft.structure, name):
        return draft.feed(name, feed)
    if feed.pixel_format in cameras.YUV:
        return _give_frame(draft, name, feed)
    declared = draft.structure.inputs[name]
    array = feed.array
    if (array.shape, array.dtype) == (declared.shape, declared.dtype) and feed.kind != "sound":
        return draft.feed(name, feed)
    is_colour = array.dtype == np.uint8 and array.shape[2:] in ((3,), (4,))
    if feed.kind == "sound" or (feed.kind == "array" and not is_colour):
        fit = _fitted_array if feed.kind == "array" else _fitted_sound
        return draft.feed(name, replace(feed, array=fit(feed, name, draft.structure)))
    photo = replace(feed, array=eight_bits(feed.array))
    if draft.fronted and draft.fronted.is_unedited(draft.structure):
        return _put_behind(draft, draft.fronted.model, photo)
    if is_image_model(graph_of(draft.structure)):
        return _put_behind(draft, draft.complete(), photo)
    if not _is_image(declared.shape):
        raise ShapeError(
            f"'{feed.origin}' is an image, but the input {name!r} takes {describe(declared)}; "
            "give it a .npy file of that shape, or a .wav file if it takes sound"
        )
    # The layers' weights fix the number of channels.
    channels = declared.shape[-1] if len(declared.shape) > 2 else 1
    image = Image.fromarray(photo.array).convert({1: "L", 3: "RGB", 4: "RGBA"}[channels])
    pixels = np.asarray(image) if len(declared.shape) == 2 else np.atleast_3d(np.asarray(image))
    return draft.feed(name, replace(photo, array=pixels))


def give_labels(draft: Draft, labels: tuple[str, ...], file: str) -> str:
    """Names the classes of the output that has as many, and returns that output's value."""
    structure = draft.complete()
    counts = class_counts(structure, infer(structure).infos)
    fitting = [value for value, count in counts.items() if count in (len(labels), None)]
    if not fitting:
        has = " or ".join(f"{count:,}" for count in dict.fromkeys(counts.values()))
        off_by_one = {len(labels) - 1, len(labels) + 1} & set(counts.values())
        raise ShapeError(
            f"'{file}' has {len(labels):,} labels, but the model has {has or 'no'} classes"
            + ("; does only one of them count the background?" if off_by_one else "")
        )
    value, metadata = fitting[0], draft.structure.metadata
    meaning = replace(metadata.tensor(value), labels=labels)
    draft.structure.metadata = replace(metadata, tensors={**metadata.tensors, value: meaning})
    return value


def _is_image(shape: tuple[int, ...]) -> bool:
    return min(shape) > 1 if len(shape) == 2 else len(shape) in (3, 4) and shape[-1] in (1, 3, 4)


def _take_images(draft: Draft, earlier: Draft) -> None:
    """Keeps the user's own images for the inputs that can take them."""
    inputs = list(draft.structure.inputs.items())
    for (name, info), given in zip(inputs, earlier.feeds.values(), strict=False):
        feed = given.photo or given
        pixel = (len(info.shape), info.shape[2:], info.dtype)
        alike = pixel == (feed.array.ndim, feed.array.shape[2:], feed.array.dtype)
        if feed.kind != "sample" and (alike or _stands_in(draft, name, feed)):
            draft.feed(name, feed)


def _stands_in(draft: Draft, name: str, feed: Feed) -> bool:
    """Whether it is a photo for an input that is read as YUV, which it will be encoded to."""
    return feed.kind == "image" and cameras.encoding_read(draft.structure, name) is not None


def _give_frame(draft: Draft, name: str, frame: Feed) -> str:
    """Fits a model to the frame's picture, and converts the frame in front of that."""
    rgb = ops.convert_color(frame.array, frame.pixel_format, "rgb").numpy()
    name = draft.feed(give(draft, name, Feed(rgb, frame.origin)), frame)
    cameras.add_conversion(draft, name)
    return name


def _put_behind(draft: Draft, model: Structure, photo: Feed) -> str:
    model = model.copy()
    if draft.fronted:  # labels may have come since
        tensors = {**model.metadata.tensors, **draft.structure.metadata.tensors}
        model.metadata = replace(model.metadata, tensors=tensors)
    joined = structure_of(behind_photo(graph_of(model), photo.array.shape))
    if draft.fronted and list(joined.nodes) == list(draft.structure.nodes):
        joined.positions = draft.structure.positions
    draft.become(Draft.of(joined))
    draft.fronted = Fronted(model, joined)
    return draft.feed(None, photo)


def _scale_the_scene(draft: Draft) -> None:
    """Gives a bare model the test scene as it would get a photo."""
    ((name, info),) = draft.structure.inputs.items()
    opening = Structure({name: info}, outputs={name: name}, metadata=draft.structure.metadata)
    scene = draw_scene()
    front = compile(behind_photo(graph_of(opening), scene.shape))
    draft.feeds[name] = replace(draft.feeds[name], array=front.run(scene)[name])


def _fitted_array(feed: Feed, name: str, structure: Structure) -> Array:
    declared, array = structure.inputs[name], feed.array
    if array.size == math.prod(declared.shape) and array.squeeze().shape == _squeezed(declared):
        array = array.reshape(declared.shape)
    if array.dtype.kind == "f" and declared.quantization:
        return declared.quantization.quantize(array, declared.dtype)
    return array.astype(declared.dtype) if array.dtype.kind == declared.dtype.kind == "f" else array


def _squeezed(info: TensorInfo) -> tuple[int, ...]:
    return tuple(length for length in info.shape if length != 1)


def _fitted_sound(feed: Feed, name: str, structure: Structure) -> Array:
    """The start of the sound, or all of it and then silence."""
    declared, rate = structure.inputs[name], structure.metadata.tensor(name).sample_rate
    if not rate or declared.dtype.kind != "f":
        raise ShapeError(
            f"'{feed.origin}' is a sound, but the model does not say that {name!r} takes one; "
            f"give it a .npy file of {describe(declared)}"
        )
    if rate != feed.sample_rate:
        raise ShapeError(
            f"'{feed.origin}' has {feed.sample_rate:,} samples a second, but the model takes "
            f"{rate:,}; resample it first"
        )
    count = math.prod(declared.shape)
    samples = np.pad(feed.array[:count], (0, max(0, count - feed.array.size)))
    return samples.reshape(declared.shape).astype(declared.dtype)
