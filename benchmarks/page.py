"""Puts docs/performance.md together: the summary, the machine, the method and the sections."""

import datetime
import os
import platform
import re
import subprocess
from collections.abc import Sequence
from importlib.metadata import distributions
from pathlib import Path

from armlab.targets.host import current_isa, thread_count
from benchmarks.catalogue import PARTS
from benchmarks.section import Section, table, threads, wrap

PACKAGES = ("armlab", "numpy", "opencv-python-headless", "ai-edge-litert", "jupyterlab")


def describe_machine() -> str:
    """Call it before the parts run, so that the load is not their own."""
    versions = {each.name.lower().replace("_", "-"): each.version for each in distributions()}
    packages = [f"{name} {versions[name]}" for name in PACKAGES if name in versions]
    rows = [
        ("Processor", f"{_processor()} ({platform.machine()})"),
        ("Cores", thread_count()),
        ("armlab's kernels", f"`{current_isa()}`"),
        ("System", _system()),
        ("C compiler", _output(*os.environ.get("CC", "cc").split(), "--version").splitlines()[0]),
        ("Python and packages", ", ".join([f"Python {platform.python_version()}", *packages])),
        ("Date", datetime.date.today()),
        ("Load average at the start", f"{os.getloadavg()[0]:.1f}"),
    ]
    note = "The figures say nothing about other processors."
    if platform.machine() not in ("aarch64", "arm64"):
        note += " In particular, this is not an Arm processor, so no NEON kernel was timed."
    return f"## The machine\n\n{table(['What', 'This run'], rows, words=2)}\n\n{wrap(note)}\n"


def _output(*command: str) -> str:
    environment = os.environ | {"LC_ALL": "C"}
    return subprocess.check_output(command, text=True, env=environment).strip()


def _processor() -> str:
    if platform.system() == "Darwin":
        return _output("sysctl", "-n", "machdep.cpu.brand_string")
    details = _output("lscpu")
    name = " and ".join(re.findall(r"^\s*Model name:\s*(.*)", details, re.MULTILINE))
    return name + ", in a virtual machine" * ("Hypervisor vendor" in details)


def _system() -> str:
    if Path("/etc/os-release").exists():
        return platform.freedesktop_os_release()["PRETTY_NAME"]
    return platform.platform(terse=True)


def summary(sections: Sequence[Section]) -> str:
    blocks = ["## Summary"]
    if headlines := [(each, section) for section in sections for each in section.headlines]:
        columns = ["Jobs", "Against", *map(threads, headlines[0][0].speedups)]
        rows = [
            [_link(each.jobs, section), each.peer, *(f"{x:.2f}" for x in each.speedups.values())]
            for each, section in headlines
        ]
        blocks += [
            "This is how many times as fast armlab is, as a geometric mean of the jobs.\n"
            "Each section also lists the jobs that armlab loses.",
            table(columns, rows, words=2),
        ]
    notes = []
    for section in sections:
        name = _link(section.title, section)
        notes += [f"- {name}: {miss}." for miss in section.misses]
        notes += [f"- {name} was not measured, because {section.skipped}."] * bool(section.skipped)
        notes += [f"- {name} failed to run."] * bool(section.failure)
    if notes:
        blocks += ["These parts missed a target, or did not run:", "\n".join(notes)]
    else:
        blocks.append("Every part met its targets.")
    return "\n\n".join(blocks) + "\n"


def _link(text: str, section: Section) -> str:
    return f"[{text}](#{section.title.lower().replace(' ', '-')})"


def whole(machine: str, sections: Sequence[Section]) -> str:
    names = ", ".join(f"`{name}`" for name in PARTS)
    return (Path(__file__).with_suffix(".md").read_text("utf-8")).format(
        summary=summary(sections),
        machine=machine,
        sections="\n".join(section.markdown() for section in sections),
        parts=wrap(f"The parts, in the order of this page, are {names}."),
    )
