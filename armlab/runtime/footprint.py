"""What a plan's working bytes are made of."""

from collections.abc import Mapping
from dataclasses import dataclass

from armlab.compiler.memory.lifetimes import Placement
from armlab.compiler.streaming.rings import Ring
from armlab.memory import Layout


@dataclass(frozen=True)
class Footprint:
    """It holds none of the plan's memory, so a profile can keep it."""

    arenas: Mapping[str, Layout]
    tensors: Mapping[str, Placement]
    working_bytes: int
    threads: int = 1

    @property
    def own_buffers(self) -> dict[str, int]:
        """The bytes of each input and output."""
        return {
            name: tensor.info.nbytes
            for name, tensor in self.tensors.items()
            if tensor.kind in ("input", "output") and tensor.storage == name
        }

    @property
    def rings(self) -> dict[str, Ring]:
        """By the name of each one's block."""
        owners = (tensor for name, tensor in self.tensors.items() if tensor.storage == name)
        return {tensor.storage: tensor.ring for tensor in owners if tensor.ring}

    @property
    def arena_bytes(self) -> int:
        return sum(layout.arena_bytes for layout in self.arenas.values())

    @property
    def parts(self) -> dict[str, int]:
        """They add up to the working bytes."""
        own = sum(self.own_buffers.values())
        scratch = self.working_bytes - self.arena_bytes - own
        parts = {"inputs and outputs": own, "scratch": scratch, "arena": self.arena_bytes}
        return {name: size for name, size in parts.items() if size}
