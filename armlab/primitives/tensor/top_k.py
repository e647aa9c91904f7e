"""The top k primitive."""

from dataclasses import dataclass

from armlab.primitives.primitive import Primitive


@dataclass(frozen=True)
class TopK(Primitive):
    """The places of each plane's largest or smallest elements, in order."""

    smallest: bool

    irregular = "each element's place depends on all the others"
