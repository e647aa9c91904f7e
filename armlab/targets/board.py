"""A real board, reached through ssh: a target whose plans run there."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from armlab.errors import ArgumentError, BoardError
from armlab.targets.linux_cores import FILES, LinuxCore, big_cores, cores_in
from armlab.targets.ssh import Connection, check_host
from armlab.targets.target import CORTEX_A7, Target

_MEMORY, _STATUS = "/proc/meminfo", "/proc/self/status"
_ASKING = f"uname -sm; grep -s . {_MEMORY} {_STATUS} {' '.join(FILES)}; echo"
_SYSTEMS = {"Linux aarch64": 64, "Linux armv8l": 32, "Linux armv7l": 32}
_ARMV7_FEATURES = {"neon", "vfpv4", "idiva"}
# For a core that is no target, by whether it has the dot product and whether it runs in order.
_NEAREST = {
    (True, False): "cortex-a76",
    (False, False): "cortex-a72",
    (True, True): "cortex-a55",
    (False, True): "cortex-a53",
}

_boards: dict[str, "Board"] = {}


@dataclass(frozen=True, init=False, repr=False)
class Board(Target):
    """A target with Linux that `ssh host` reaches without asking anything, such as "pi@garage".

    Making it connects, to learn the processor. Plans for it run and are timed there, and it needs
    no Python and no compiler. `cores` counts its big cores, and `core` is the nearest one that
    armlab knows. Its program lies for a moment in `folder`, by default the temporary one. `ram`
    and `flash` are budgets, as for a `Target`, and the first is by default all that it has.
    """

    system: str  # as `uname -sm` gives it
    processor: str  # how many it has of each kind of core
    big_cores: tuple[int, ...]  # by Linux's numbers
    memory_bytes: int
    folder: str = field(repr=False)

    def __init__(
        self,
        host: str,
        *,
        ram: int | str | None = None,
        flash: int | str | None = None,
        folder: str = "",
    ) -> None:
        host = check_host(host)
        if not isinstance(folder, str) or not folder.isprintable() or folder.startswith("-"):
            raise ArgumentError(f"folder is a path on the board, like '/var/tmp', not {folder!r}")
        Target(ram=ram, flash=flash)  # a mistake in them is found before any connection
        system, files = _ask(host)
        cores = _usable_cores(host, system, files)
        big = big_cores(cores)
        features = frozenset.intersection(*(each.features for each in cores))
        core = _NEAREST[{"asimddp", "asimdhp"} <= features, big[0].is_in_order]
        memory = re.search(r"^MemTotal:\s*(\d+) kB", files[_MEMORY], re.MULTILINE)
        memory_bytes = int(memory[1]) << 10 if memory else 1 << _SYSTEMS[system]
        super().__init__(
            core if _SYSTEMS[system] == 64 else CORTEX_A7,
            ram=memory_bytes if ram is None else ram,
            flash=flash,
            clock=big[0].hertz,
        )
        kinds = Counter(each.name for each in cores)
        vars(self).update(
            name=host,
            isa="neoni8mm" if self.isa == "neondot" and "i8mm" in features else self.isa,
            cores=len(big),
            system=system,
            processor=", ".join(f"{count} × {name}" for name, count in kinds.items()),
            big_cores=tuple(each.number for each in big),
            memory_bytes=memory_bytes,
            folder=re.sub(r"^~(?=/|$)", ".", folder),  # a login starts at home
        )
        _boards[host] = self

    @property
    def runs_here(self) -> bool:
        return False

    @property
    def is_remote(self) -> bool:
        return True

    def __reduce__(self) -> tuple[Any, ...]:
        """With all that it has learnt, so that reading a pickle connects nowhere."""
        return object.__new__, (Board,), dict(vars(self))

    def __repr__(self) -> str:
        threads = f"{self.cores} thread{'s' * (self.cores > 1)}"
        return f"<Board {self.name}: {self.processor}; {self.isa} on {threads}>"


def known_boards() -> list[Board]:
    """Those that this process has connected to."""
    return list(_boards.values())


def _ask(host: str) -> tuple[str, dict[str, str]]:
    connection, files = Connection(host, _ASKING), defaultdict[str, str](str)
    try:
        system = connection.receive_line().decode(errors="replace").strip()
        while (line := connection.receive_line()) != b"\n":
            path, _, text = line.decode(errors="replace").partition(":")
            files[path] += text
    finally:
        connection.close()
    return system, files


def _usable_cores(host: str, system: str, files: dict[str, str]) -> list[LinuxCore]:
    needs = "armlab needs Linux on 64-bit Arm, or on 32-bit Arm with NEON and VFPv4"
    if system not in _SYSTEMS:
        raise BoardError(f"{host} has the wrong architecture: it is {system!r}, and {needs}")
    cores = cores_in(files)
    if allowed := re.search(r"^Cpus_allowed:\s*([\da-f,]+)", files[_STATUS], re.MULTILINE):
        cores = [each for each in cores if int(allowed[1].replace(",", ""), 16) >> each.number & 1]
    if not cores:
        raise BoardError(f"cannot tell what processor {host} has, since /proc/cpuinfo lists none")
    if _SYSTEMS[system] == 32 and (lacking := _ARMV7_FEATURES - cores[0].features):
        raise BoardError(
            f"{host} has the wrong architecture: its {cores[0].name} lacks "
            f"{' and '.join(sorted(lacking))}, and {needs}"
        )
    return cores
