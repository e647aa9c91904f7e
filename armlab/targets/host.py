"""What this machine offers: its instruction sets, and the cores that this process may use."""

import functools
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import numpy as np

from armlab._native import lib, text
from armlab.errors import ArgumentError, BackendError
from armlab.targets.linux_cores import FILES, big_cores, cores_in

ISA_CODES = {text(lib.al_isa_name(code)): code for code in range(1, lib.AL_ISA_COUNT)}
_AVAILABLE = [name for name, code in ISA_CODES.items() if lib.al_isa_available(code)]


def available_isas() -> list[str]:
    """The instruction sets that this processor runs, the best last."""
    return list(_AVAILABLE)


def current_isa() -> str:
    """The best instruction set, or the best that ARMLAB_ISA allows."""
    cap = os.environ.get("ARMLAB_ISA", "").strip().lower()
    if not cap:
        return _AVAILABLE[-1]
    if cap not in ISA_CODES:
        raise BackendError(f"ARMLAB_ISA is {cap!r}, but must be one of {', '.join(ISA_CODES)}")
    same_family = [name for name in _AVAILABLE[1:] if name[:3] == cap[:3]]
    if cap != "portable" and not same_family:
        raise BackendError(f"ARMLAB_ISA is {cap!r}, but this processor has {', '.join(_AVAILABLE)}")
    return [name for name in _AVAILABLE if ISA_CODES[name] <= ISA_CODES[cap]][-1]


def thread_count(threads: int | None = None) -> int:
    """By default, the big cores that this process may use, within its container's CPU quota."""
    limit: int = lib.AL_MAX_THREADS
    if threads is None:
        cores = usable_cores()
        return min(len(own_big_cores().intersection(cores) or cores), cpu_quota() or limit, limit)
    if not isinstance(threads, int | np.integer) or not 1 <= threads <= limit:
        raise ArgumentError(f"threads must be a whole number from 1 to {limit}, not {threads!r}")
    return int(threads)


def usable_cores() -> set[int]:
    has_affinity = hasattr(os, "sched_getaffinity")
    return os.sched_getaffinity(0) if has_affinity else set(range(os.cpu_count() or 1))


@functools.cache
def own_big_cores(root: Path = Path("/")) -> frozenset[int]:
    """Empty unless this is an Arm machine with little cores too."""
    files = {}
    for pattern in FILES if os.uname().machine.startswith(("aarch64", "arm")) else ():
        for path in root.glob(pattern.lstrip("/")):
            with suppress(OSError):
                files[f"/{path.relative_to(root)}"] = path.read_text(errors="replace")
    big = big_cores(cores := cores_in(files))
    return frozenset(each.number for each in big if len(big) < len(cores))


@functools.cache
def cpu_quota(root: Path = Path("/")) -> int | None:
    """How many cores' worth of time Linux's control groups allow this process, if they limit it.

    It is rounded down, since one throttled thread holds up every step of a run.
    """
    quotas = []
    for folder in _cpu_groups(root):
        for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):  # versions 2 and 1
            with suppress(OSError, ValueError):  # no limit is "max" in version 2, and -1 in 1
                words = " ".join((folder / name).read_text() for name in names).split()
                quota, period = map(int, words)
                if quota > 0:
                    quotas.append(max(1, quota // period))
    return min(quotas, default=None)


def _cpu_groups(root: Path) -> Iterator[Path]:
    """The process's own and their ancestors. A container may see its own group as the top one."""
    with suppress(OSError):
        for line in os.fsdecode((root / "proc/self/cgroup").read_bytes()).splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or "cpu" in controllers.split(","):
                mount = root / "sys/fs/cgroup" / ("cpu" if controllers else "")
                group = PurePosixPath(path.lstrip("/"))
                yield from (mount / each for each in (group, *group.parents))


lib.al_threads_prefer(list(own_big_cores()), len(own_big_cores()))
