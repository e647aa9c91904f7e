"""Commands that move through a video or a sound."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from armlab.errors import ArgumentError
from armlab.formats.clips.sound import Pieces
from armlab.lab.commands.data import give
from armlab.lab.document import Document
from armlab.memory import TensorInfo

# How much of a sound a run may take. No seconds stand for all of it.
PIECES = {"20 ms": 0.02, "100 ms": 0.1, "250 ms": 0.25, "1 s": 1, "all": 0}


def seek(document: Document, frame: int) -> Document:
    """Goes to a frame of the clip, or to the nearest that it has. Nothing else changes."""
    feeds = {
        name: feed.at(frame, document.structure, name) for name, feed in document.feeds.items()
    }
    return replace(document, feeds=feeds)


def frames_ahead(current: Callable[[], Document]) -> Iterator[int]:
    """The frame after whichever is shown, until the clip ends. From its end, it starts again."""
    is_first = True
    while (feed := current().computation.played_feed) and feed.clip:
        following = (feed.source.frame + 1) % feed.clip.count
        if not (following or is_first):
            return
        is_first = False
        yield following


def set_piece(document: Document, name: str, choice: str) -> Document:
    """Changes how much of its sound an input takes in a run, and stays at the same moment."""
    feed, structure = document.feeds[name], document.structure.copy()
    if not isinstance(pieces := feed.clip, Pieces) or choice not in PIECES:
        raise ArgumentError(f"{name!r} must hold a sound, and a piece be one of {list(PIECES)}")
    length = round(PIECES[choice] * pieces.sample_rate) or len(pieces.samples)
    declared = structure.inputs[name]
    structure.inputs[name] = TensorInfo((*declared.shape[:-1], length), declared.dtype)
    source = feed.source.at(feed.source.frame * pieces.length // length)
    return give(replace(document, structure=structure), source, name)
