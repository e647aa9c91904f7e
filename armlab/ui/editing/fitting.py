"""Fits what the user drops to the pipeline: a photo, an array, a sound or labels."""

import math
from dataclasses import replace

import numpy as np
from PIL import Image

from armlab.errors import ShapeError
from armlab.formats.photos import behind_photo, is_image_model, is_network
from armlab.formats.scene import draw_scene
from armlab.graph.graph import graph_of, structure_of
from armlab.graph.inference import infer
from armlab.graph.structure import Structure
from armlab.memory import TensorInfo
from armlab.memory.info import describe
from armlab.runtime.compile import compile
from armlab.ui.answers import class_counts
from armlab.ui.editing.draft import Draft, Feed, Fronted
from armlab.ui.pictures import Array, Scale


def start(structure: Structure, earlier: Draft | None = None) -> Draft:
    """A draft of what was opened, on the user's own images from the `earlier` one if they fit."""
    draft = Draft.of(structure)
    own = [feed for feed in (earlier.feeds.values() if earlier else ()) if feed.kind == "image"]
    if not is_image_model(graph_of(structure)):
        if earlier:
            draft.take_images(earlier)
    elif own and _is_image(own[0].array.shape) and own[0].array.ndim < 4:
        give(draft, None, own[0])
    else:
        _scale_the_scene(draft)
    return draft


def give(draft: Draft, name: str | None, feed: Feed) -> str:
    """Feeds the named input, or the first, and returns the name that the input then has."""
    if name not in draft.structure.inputs:
        name = next(iter(draft.structure.inputs), None)
    if name is None or not is_network(draft.structure):
        return draft.feed(name, feed)
    declared = draft.structure.inputs[name]
    array = feed.array
    if (array.shape, array.dtype) == (declared.shape, declared.dtype) and feed.kind != "sound":
        return draft.feed(name, feed)
    is_colour = array.dtype == np.uint8 and array.shape[2:] in ((3,), (4,))
    if feed.kind == "sound" or (feed.kind == "array" and not is_colour):
        fit = _fitted_array if feed.kind == "array" else _fitted_sound
        return draft.feed(name, replace(feed, array=fit(feed, name, draft.structure)))
    photo = replace(feed, array=_eight_bits(feed.array))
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


def _eight_bits(pixels: Array) -> Array:
    return (Scale(0, 65535) if pixels.dtype == np.uint16 else Scale.of(pixels)).levels(pixels)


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
