"""The conversion to hue, saturation and value."""

from dataclasses import dataclass

from armlab.primitives.primitive import Primitive


@dataclass(frozen=True)
class Hsv(Primitive):
    """From uint8 RGB, or BGR, to HSV with 180 hues."""

    blue_first: bool
