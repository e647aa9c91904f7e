"""The source of the kernel that runs a step: the core's C, a device's program or a user's code."""

import inspect
import re
from typing import Literal, NamedTuple

from armlab.compiler.steps import Step
from armlab.deploy.sources import installed_sources
from armlab.graph.operator import OPERATORS
from armlab.memory.devices import HOST_BACKENDS
from armlab.runtime.gpu.launch import DeviceKernel
from armlab.runtime.gpu.source import program_source
from armlab.runtime.plan import Plan
from armlab.targets.target import MICROCONTROLLER_ISAS

_INCLUDE = re.compile(r'^#include "(primitives/\w+/[^"]+)"', re.MULTILINE)
_TASK = r"^[\w ]*\bvoid (?:AL_OWN\()?{}(?:_run)?\)?\(\s*const al_task"


class Listing(NamedTuple):
    name: str
    text: str
    line: int = 1  # where the work starts
    language: Literal["c", "python"] = "c"


def listings_of(plan: Plan, step: Step) -> list[Listing]:
    """The most telling first. A transfer, an alias or a delegate's partition has none."""
    code = plan._compiled.kernels[step.index].code
    if isinstance(code, DeviceKernel):
        texts = [program_source(each, plan.devices[step.backend]) for each in code.launches]
        return [
            Listing(f"launch {number} of {len(texts)}", text, _line(text, r"^void compute\("))
            for number, text in enumerate(texts, start=1)
        ]
    operator = OPERATORS.get(step.operator)
    if operator and (custom := operator.custom) and step.kernel.startswith(f"{operator.name}_"):
        if custom.c and step.kernel.endswith("_c"):
            return [Listing(f"{custom.made_by.__name__}.c", custom.made_by.c)]
        try:
            text = inspect.getsource(custom.made_by.invoke)
        except (OSError, TypeError):  # it was typed at a prompt
            return []
        return [Listing(f"{custom.made_by.__name__}.invoke", text, language="python")]
    name, _, isa = step.kernel.rpartition("_")
    return core_listings(name, isa) if step.backend in HOST_BACKENDS and name else []


def core_listings(kernel: str, isa: str) -> list[Listing]:
    """The file with the kernel's run function, its list's, their headers and the vector header."""
    sources = installed_sources()
    if isa in MICROCONTROLLER_ISAS:
        first = next(name for name in sources if name.endswith(f"/cortex_m/{kernel}.c"))
        shown = [*_with_headers(first), "simd/cortex_m.h", f"simd/cortex_m/{isa}.h"]
        starts = _TASK.format("run")
        return [Listing(f"native/{n}", sources[n], _line(sources[n], starts)) for n in shown]
    own = [
        name for name in sources if ("/reference.c" if isa == "reference" else "/kernels") in name
    ]
    entry = re.compile(rf'[{{(]\s*"{re.escape(kernel)}",((?:[^}}()]|\(\w+\))*)')
    listed = next(((name, match) for name in own if (match := entry.search(sources[name]))), None)
    if listed is None:
        return []
    table, run = listed[0], re.findall(r"\w+", listed[1][1])[-1]
    task = _TASK.format(run)
    near = [*_with_headers(table), *own]
    first = next((name for name in near if re.search(task, sources[name], re.MULTILINE)), table)
    family = re.sub("vnni|dot|i8mm", "", isa)
    vectors = [name for name in sources if name.startswith("simd/") and f"{family}.h" in name]
    names = dict.fromkeys([*_with_headers(first), table, *vectors])
    return [
        Listing(f"native/{name}", sources[name], _line(sources[name], task, entry.pattern))
        for name in names
    ]


def _with_headers(name: str) -> list[str]:
    names = [name]
    for each in names:
        names += [
            header for header in _INCLUDE.findall(installed_sources()[each]) if header not in names
        ]
    return names


def _line(text: str, *patterns: str) -> int:
    """Of the first pattern that is found."""
    matches = (re.search(pattern, text, re.MULTILINE) for pattern in patterns)
    return next((text.count("\n", 0, match.start()) + 1 for match in matches if match), 1)
