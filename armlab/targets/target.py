"""The processors that a plan can be compiled for."""

from dataclasses import dataclass, field
from typing import Any

from armlab.errors import ArgumentError
from armlab.targets.costs import Costs
from armlab.targets.host import available_isas, current_isa, thread_count

HOST = "host"

# Each is as a common board has it: Raspberry Pi 5, Raspberry Pi 4, RK3588 and Raspberry Pi 3.
# No Arm core has been profiled, so the costs differ from the defaults only in the cache's size.
_PROCESSORS = {
    "cortex-a76": ("neondot", 4, Costs(cache_bytes=512 << 10)),
    "cortex-a72": ("neon", 4, Costs(cache_bytes=256 << 10)),
    "cortex-a55": ("neondot", 4, Costs(cache_bytes=128 << 10)),
    "cortex-a53": ("neon", 4, Costs(cache_bytes=128 << 10)),
}


@dataclass(frozen=True, init=False)
class Target:
    """A processor to compile for: "host", which is this machine, or a core such as "cortex-a76".

    `isa` is the best instruction set that its kernels may use, and `cores` the default `threads`.
    """

    name: str
    isa: str
    cores: int
    costs: Costs = field(repr=False)

    def __init__(self, name: str = HOST) -> None:
        if name not in (names := [HOST, *_PROCESSORS]):
            raise ArgumentError(f"there is no target {name!r}; choose from {', '.join(names)}")
        isa, cores, costs = _PROCESSORS.get(name) or (current_isa(), thread_count(), Costs())
        vars(self).update(name=name, isa=isa, cores=cores, costs=costs)

    @property
    def is_host(self) -> bool:
        return self.name == HOST

    @property
    def runs_here(self) -> bool:
        """Whether this machine's processor has the target's instructions."""
        return self.isa in available_isas()

    def __reduce__(self) -> tuple[Any, ...]:
        """By name, so that "host" is the machine that reads the pickle."""
        return Target, (self.name,)


def targets() -> dict[str, Target]:
    """The targets that `compile` takes, by name."""
    return {name: Target(name) for name in (HOST, *_PROCESSORS)}


def as_target(target: str | Target) -> Target:
    return target if isinstance(target, Target) else Target(target)
