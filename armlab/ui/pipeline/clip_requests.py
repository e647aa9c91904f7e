"""The scrubber of a video or a sound, and the frames of the browser's camera."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np

from armlab.errors import ArgumentError
from armlab.formats.clips.sound import Pieces
from armlab.lab.commands import clips
from armlab.lab.document import Document
from armlab.lab.results.values import Values
from armlab.lab.session import Session
from armlab.ui.shared.messages import State
from armlab.ui.shared.view import SelectingView

_SECONDS_FOR_A_CAMERA_FRAME = 0.5


class SoundState(TypedDict):
    input: str
    rate: int
    piece: str
    choices: list[str]  # none if a model fixes the length


class ClipState(TypedDict):
    title: str
    frame: int
    count: int
    seconds: float
    problem: str  # why it ends early
    sound: SoundState | None


class ClipRequests(SelectingView):
    _session: Session
    _camera_is_on = False
    _clip = State[ClipState | None](None)
    _state_since = State[float | None](None)  # the clip's time at which its state began afresh

    def _on_seek(self, frame: int) -> None:
        self._session.advance(lambda document: clips.seek(document, frame))

    def _on_piece(self, name: str, choice: str) -> None:
        self._session.apply(lambda document: clips.set_piece(document, name, choice))

    def _on_camera_frame(self, width: int, height: int, buffers: Sequence[memoryview]) -> bool:
        """It is RGBA. The answer comes once it has run, and the browser then sends the next."""
        pixels = np.frombuffer(buffers[0], np.uint8)
        if min(width, height) < 1 or pixels.size != height * width * 4:
            raise ArgumentError(f"the camera's frame is not {width} by {height} pixels")
        frame = np.ascontiguousarray(pixels.reshape(height, width, 4)[..., :3])
        self._camera_is_on = True
        self._session.feed_frame(frame, None, "camera")
        self._session.wait(_SECONDS_FOR_A_CAMERA_FRAME)
        return True

    def _on_camera_off(self) -> None:
        self._camera_is_on = False
        self._session.refresh()


def describe_clip(document: Document) -> ClipState | None:
    for name, feed in document.feeds.items():
        if clip := feed.clip:
            return ClipState(
                title=feed.source.name,
                frame=feed.source.frame,
                count=clip.count,
                seconds=clip.seconds(feed.source.frame),
                problem="" if isinstance(clip, Pieces) else clip.problem,
                sound=_sound(document, name, clip) if isinstance(clip, Pieces) else None,
            )
    return None


def state_since(values: Values) -> float | None:
    """None unless the values lack the state that the clip's first frames would have left."""
    feed, earlier = values.computation.played_feed, values.earlier_frames
    if feed is None or feed.clip is None or earlier is None or earlier >= feed.source.frame:
        return None
    return feed.clip.seconds(feed.source.frame - earlier)


def _sound(document: Document, name: str, pieces: Pieces) -> SoundState:
    lengths = {
        round(s * pieces.sample_rate) or len(pieces.samples): key for key, s in clips.PIECES.items()
    }
    piece = lengths.get(pieces.length, f"{1000 * pieces.length / pieces.sample_rate:,.0f} ms")
    is_fixed = document.structure.metadata.tensor(name).sample_rate
    choices = [] if is_fixed else list(clips.PIECES)
    return SoundState(input=name, rate=pieces.sample_rate, piece=piece, choices=choices)
