"""What an operator's outputs mean, where they can be drawn over an image."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Overlay:
    """Each field but `kind` names one of the operator's ports or outputs.

    The last axis of `places` holds, for "points" and "flow", x and y in pixels, whose centres are
    whole. For "boxes" it holds top, left, bottom and right, as shares of the image's sides.
    """

    kind: Literal["points", "flow", "boxes"]
    places: str
    over: str | None = None  # the image; without it, the one that the operator's inputs came from
    count: str | None = None  # how many of the places are filled, from the first
    found: str | None = None  # or else a flag for each place
    starts: str | None = None  # where each arrow of a flow begins
    scores: str | None = None
    classes: str | None = None
