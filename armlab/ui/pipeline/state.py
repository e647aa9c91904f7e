"""A document as the editor shows it: its nodes, and the guesses and choices that it rests on."""

from typing import TypedDict

from armlab.formats.pixel_range import USUAL_RANGES
from armlab.lab.commands.decoding import offered_decoder
from armlab.lab.commands.editing import unconverted_frames
from armlab.lab.commands.models import why_labels_wait
from armlab.lab.document import Document
from armlab.lab.history import History
from armlab.lab.preprocessing import GUESS
from armlab.memory.pixels import PIXEL_FORMATS
from armlab.ui.pipeline.nodes import PipelineNode, describe_nodes


class FolderState(TypedDict):
    title: str
    names: list[str]
    index: int


class PixelRangeState(TypedDict):
    entry: str
    range: str
    source: str
    isGuess: bool
    choices: list[str]


class RawFrameState(TypedDict):
    input: str
    format: str
    choices: list[str]  # the formats in which its bytes make a picture of the same size
    unconverted: bool


class PipelineState(TypedDict):
    nodes: list[PipelineNode]
    file: str  # that was opened, or last saved
    title: str  # what a model's author calls it
    description: str
    signature: str
    signatures: list[str]
    isDrawn: bool  # a dropped model follows the selection, and replaces nothing
    folder: FolderState | None
    pixelRanges: list[PixelRangeState]
    rawFrames: list[RawFrameState]
    waitingLabels: str
    decoder: str  # the title of one that the outputs suggest
    guide: list[str]  # of an example
    canUndo: bool
    canRedo: bool


def describe_pipeline(document: Document, history: History) -> PipelineState:
    about, origin = document.structure.metadata, document.origin
    return PipelineState(
        nodes=describe_nodes(document),
        file=origin.path.name if origin.digest else origin.title,
        title=about.name,
        description=about.description,
        signature=about.signature,
        signatures=list(about.signatures) if origin.model_file else [],
        isDrawn=document.is_drawn,
        folder=_folder(document),
        pixelRanges=_pixel_ranges(document),
        rawFrames=_raw_frames(document),
        waitingLabels=_waiting_labels(document),
        decoder=decoder.title if (decoder := offered_decoder(document)) else "",
        guide=list(origin.guide),
        canUndo=bool(history.past),
        canRedo=bool(history.future),
    )


def _folder(document: Document) -> FolderState | None:
    for feed in document.feeds.values():
        if folder := feed.source.folder:
            names = [file.name for file in folder.files]
            return FolderState(title=folder.title, names=names, index=feed.source.index)
    return None


def _pixel_ranges(document: Document) -> list[PixelRangeState]:
    titles = {str(each): title for title, each in USUAL_RANGES.items()}
    return [
        PixelRangeState(
            entry=each.entry,
            range=titles.get(str(each.range), str(each.range)),
            source=each.source,
            isGuess=each.source == GUESS,
            choices=list(USUAL_RANGES),
        )
        for each in document.pixel_ranges
    ]


def _raw_frames(document: Document) -> list[RawFrameState]:
    frames, unconverted = [], unconverted_frames(document)
    for name, feed in document.feeds.items():
        if stated := feed.source.data and feed.source.data.pixel_format:
            size = PIXEL_FORMATS[stated].shape(2, 2)
            alike = [key for key, each in PIXEL_FORMATS.items() if each.shape(2, 2) == size]
            is_raw = name in unconverted
            frames.append(
                RawFrameState(input=name, format=stated, choices=alike, unconverted=is_raw)
            )
    return frames


def _waiting_labels(document: Document) -> str:
    if (labels := document.waiting_labels) is None:
        return ""
    return str(why_labels_wait(document) or f"The labels of '{labels.file}' wait for a model")
