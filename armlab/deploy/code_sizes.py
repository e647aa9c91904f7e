"""The code and the stack that a plan's kernels take, from what compilers made of each.

tools/measure_code_sizes.py writes code_sizes.json. For each architecture it has the runtime's
bytes, and the bytes of all other code by the kernels that lead to it. So a function that two
kernels share counts once. It also has the deepest chain of calls under each kernel.
"""

import json
import platform
import statistics
from collections.abc import Collection
from functools import cache
from importlib.resources import files
from typing import Any

from armlab.deploy.sources import Kernel
from armlab.targets.target import CORTEX_A7, Target

# Above a kernel, the executor's frames. Below it, the C library's, which on Linux include the
# dynamic linker's when a function is first called.
_AROUND_ON_A_MICROCONTROLLER, _AROUND_ON_LINUX = 512, 14_336
_AROUND_HOOKS = 1024  # their errors, and the tensors that they are handed
_OTHER_COMPILERS = 1.1  # times the measured frames


def architecture_of(target: Target) -> str:
    if target.is_microcontroller:
        return "armv8.1-m" if target.isa == "helium" else "armv7e-m"
    if target.core == CORTEX_A7:
        return "armv7-a"
    is_x86 = target.is_host and platform.machine().lower() in ("x86_64", "amd64")
    return "x86-64" if is_x86 else "armv8-a"


def code_bytes(target: Target, kernels: Collection[Kernel]) -> int:
    """A kernel that was not measured is taken to be of the usual size."""
    measured = _measured()[architecture_of(target)]
    names, pieces = {_name(kernel) for kernel in kernels}, measured["code"]
    known = sum(size for users, size in pieces.items() if not names.isdisjoint(users.split()))
    usual = statistics.median_low(size for users, size in pieces.items() if " " not in users)
    return int(measured["runtime"] + known + usual * len(names - measured["stack"].keys()))


def stack_bytes(target: Target, kernels: Collection[Kernel], has_hooks: bool) -> int:
    """For each thread. A kernel that was not measured is taken to be the deepest."""
    depths = _measured()[architecture_of(target)]["stack"]
    deepest = max((depths.get(_name(each), max(depths.values())) for each in kernels), default=0)
    around = _AROUND_ON_A_MICROCONTROLLER if target.is_microcontroller else _AROUND_ON_LINUX
    total = around + _AROUND_HOOKS * has_hooks + int(_OTHER_COMPILERS * deepest)
    return total + -total % 64


def _name(kernel: Kernel) -> str:
    return f"{kernel.name}_{kernel.isa}"


@cache
def _measured() -> dict[str, Any]:
    return dict(json.loads((files("armlab.deploy") / "code_sizes.json").read_text("utf-8")))
