"""Canny's hysteresis."""

from dataclasses import dataclass

from armlab.primitives.primitive import Primitive


@dataclass(frozen=True)
class Hysteresis(Primitive):
    """Keeps the weak marks that are joined to a strong one."""

    irregular = "it follows edges from pixel to pixel"
