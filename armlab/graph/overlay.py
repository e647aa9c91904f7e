"""What an operator's outputs mean, where they can be drawn over an image."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Overlay:
    """Each field but `kind` names one of the operator's ports or outputs.

    The last axis of `places` holds, for "points" and "flow", x and y in pixels, whose centres are
    whole. For "boxes" it holds top, left, bottom and right as shares of the image's sides, and for
    "components" in pixels. For "keypoints" it holds x and y as shares, and for a "crop" the places
    are the matrix that takes its shares to the image's.
    """

    kind: Literal["points", "flow", "boxes", "components", "keypoints", "crop"]
    places: str
    over: str | None = None  # the image; without it, the one that the operator's inputs came from
    count: str | None = None  # how many of the places are filled, from the first
    found: str | None = None  # or else a flag for each place
    starts: str | None = None  # where each arrow of a flow begins
    scores: str | None = None
    classes: str | None = None
    areas: str | None = None
    keypoints: str | None = None  # of each box, in its units
    keypoint_scores: str | None = None
    source: str | None = None  # what it only moves: the node that gave that knows the rest
