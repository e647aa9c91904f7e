"""Commands that give an input its data, and choose how its pixels are read."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePath

import numpy as np

from armlab.errors import ArgumentError, GraphError
from armlab.formats.pixel_range import PixelRange
from armlab.formats.preprocessing import is_image_model
from armlab.formats.registry import Data
from armlab.graph.graph import graph_of
from armlab.graph.structure import Structure
from armlab.lab.document import Document
from armlab.lab.inputs.feed import fit
from armlab.lab.inputs.files import File
from armlab.lab.inputs.samples import sample_for
from armlab.lab.inputs.source import Array, Source
from armlab.lab.preprocessing import (
    USER,
    behind_photo,
    first_fed_entry,
    model_alone,
    with_range,
    with_stated_range,
)
from armlab.memory import TensorInfo


def give(document: Document, source: Source, name: str | None = None) -> Document:
    """Feeds the named input, or else the first. An image model gets its preprocessing."""
    structure, made = document.structure.copy(), document.preprocessing
    if source.data and made and made.is_unedited(structure):
        structure, made = model_alone(structure, made.entry, made.model_input), None
    if source.data and is_image_model(graph_of(structure)):
        structure = with_stated_range(structure)
        if _needs_preprocessing(structure, source):
            structure, made = behind_photo(structure, source.data.array, source.yuv_format)
        present = {*structure.inputs, *structure.nodes}
        structure.positions |= {
            n: p for n, p in document.structure.positions.items() if n in present
        }
    if not structure.inputs:
        structure.inputs[structure.free_name("image")] = TensorInfo((), "uint8")
    name = name if name in structure.inputs else next(iter(structure.inputs))
    feeds = {each: feed for each, feed in document.feeds.items() if each in structure.inputs}
    feeds[name], structure.inputs[name] = fit(structure, name, source)
    return replace(document, structure=structure, feeds=feeds, preprocessing=made)


def with_structure(document: Document, structure: Structure) -> Document:
    """Ends every edit: each input gets data, in the form that the edited pipeline reads."""
    feeds = {}
    for name in structure.inputs:
        feed = document.feeds.get(name)
        if feed is None or feed.is_outdated(structure, name):
            source = feed.source if feed else sample_for(structure, name)
            if feed and feed.encoding and source.data:  # its type was that of a frame until now
                structure.inputs[name] = TensorInfo(
                    source.data.array.shape, source.data.array.dtype
                )
            feed, structure.inputs[name] = fit(structure, name, source)
        feeds[name] = feed
    unwanted = document.unwanted & structure.producers().keys()
    return replace(document, structure=structure, feeds=feeds, unwanted=frozenset(unwanted))


def step_folder(document: Document, by: int = 0, index: int | None = None) -> Document:
    """Goes to another file of the folder. Each input that has a folder steps."""
    for name, feed in document.feeds.items():
        if folder := feed.source.folder:
            wanted = feed.source.index + by if index is None else index
            document = give(document, Source.in_folder(folder, wanted % len(folder.files)), name)
    return document


def set_frame_format(document: Document, name: str, pixel_format: str) -> Document:
    """Reads an input's raw frame in another format, and its folder's with the same ending too."""
    source = document.feeds[name].source
    if source.file is None:
        raise ArgumentError(f"{name!r} holds no raw frame")
    ending = PurePath(source.name).suffix

    def reread(file: File) -> File:
        layout = replace(file.layout, pixel_format=pixel_format)
        return replace(file, layout=layout) if PurePath(file.name).suffix == ending else file

    folder = source.folder and replace(source.folder, files=(*map(reread, source.folder.files),))
    again = Source.of_file(reread(source.file))
    return give(document, replace(again, folder=folder, index=source.index), name)


def set_pixel_range(
    document: Document, entry: str, chosen: PixelRange, source: str = USER
) -> Document:
    applied = next((each for each in document.pixel_ranges if each.entry == entry), None)
    if applied is None:
        raise GraphError(f"no node here scales the pixels for {entry!r}")
    structure, made = with_range(document.structure, entry, chosen, source), document.preprocessing
    if applied.node is None:
        return give(replace(document, structure=structure), sample_for(structure, entry))
    if made and made.is_unedited(structure):
        (feed,) = document.feeds.values()
        if feed.source.data:
            return give(replace(document, structure=structure), feed.source)
    structure.set_parameter(applied.node, "mean", chosen.mean)
    structure.set_parameter(applied.node, "std", chosen.std)
    return replace(document, structure=structure)


def run_model_alone(document: Document, values: Mapping[str, Array]) -> Document:
    """Takes away all that is in front of the first model, and feeds it what that gave."""
    if (entry := first_fed_entry(document.computation.structure)) is None:
        raise GraphError("no model here has nodes in front of it")
    made = document.preprocessing
    name = made.model_input if made and made.entry == entry else entry
    model = model_alone(document.structure, entry, name)
    alone = with_structure(replace(document, feeds={}, preprocessing=None), model)
    if entry not in values:
        return alone
    # As a sample, it does not pass to the next model, which may want other preprocessing.
    title = f"{next(iter(document.feeds.values())).source.name}, preprocessed"
    return give(alone, Source(title, Data("array", values[entry]), "sample"))


def _needs_preprocessing(model: Structure, source: Source) -> bool:
    """A gray array counts as a photo unless it is the model's own input already."""
    ((_, wanted),) = model.inputs.items()
    if source.data is None or source.is_photo or source.yuv_format:
        return True
    array = source.data.array
    is_own = array.dtype == wanted.dtype and array.size == np.prod(wanted.shape)
    return array.ndim == 2 and array.dtype == np.uint8 and not is_own
