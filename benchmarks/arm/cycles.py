"""Runs the jobs in an aarch64 Python under qemu, and has llvm-mca model a sample of what ran."""

import json
import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.arm.results import Cost, Result
from benchmarks.parts.neon_estimates import MCA, output_of

CHECKOUT = Path(__file__).parents[2]
sys.path.append(str(CHECKOUT / "tests"))
from platforms import aarch64_python  # noqa: E402

set_up = aarch64_python.set_up
PROGRAMS = ("aarch64-linux-gnu-gcc", "qemu-aarch64", MCA, "llvm-mc-19")
_LEAST_KNOWN = 0.98  # the share of the sampled instructions that llvm-mca must have a cost for


class Core(NamedTuple):
    emulated_as: str  # by qemu
    modelled_as: str  # by llvm-mca
    part: int  # XNNPACK chooses its kernels by this number


CORES = {
    "cortex-a76": Core("cortex-a76", "neoverse-n1", 0xD0B),
    "cortex-a72": Core("cortex-a72", "cortex-a72", 0xD08),
    "cortex-a55": Core("cortex-a76", "cortex-a55", 0xD05),
}


def model(name: str, words: Sequence[str]) -> list[Result]:
    """`words` are those of emulated.py. `set_up` comes first."""
    with tempfile.TemporaryDirectory() as folder:
        jobs, regions = _emulate(CORES[name], words, Path(folder))
    costs = [_cost(region, CORES[name]) for region in regions]
    return [
        Result(name, group, job, ours, peer)
        for (group, job), ours, peer in zip(jobs, costs[::2], costs[1::2], strict=True)
    ]


def _emulate(core: Core, words: Sequence[str], folder: Path) -> tuple[list[list[str]], list[str]]:
    """Each job's group and name, and the lines of stretches.c."""
    plugin, regions, sysroot = folder / "stretches.so", folder / "regions", aarch64_python.SYSROOT
    source = str(Path(__file__).with_name("stretches.c"))
    output_of("cc", "-O2", "-fPIC", "-shared", "-o", str(plugin), source)
    printed = output_of(
        *("env", f"PYTHONHOME={sysroot}/usr", f"PYTHONPATH={aarch64_python.PACKAGES}:{CHECKOUT}"),
        *("OPENBLAS_NUM_THREADS=1", "PYTHONSAFEPATH=1", "PYTHONHASHSEED=0"),
        *("qemu-aarch64", "-cpu", core.emulated_as, "-plugin", f"{plugin},to={regions}"),
        *("-L", str(_posing_as(core, folder / "root")), f"{sysroot}/usr/bin/python3"),
        *("-m", "benchmarks.arm.emulated", *words),
    )
    return list(map(json.loads, printed.splitlines())), regions.read_text("ascii").splitlines()


def _posing_as(core: Core, root: Path) -> Path:
    """The sysroot, but with that core in /proc/cpuinfo."""
    info = aarch64_python.CPU_INFO.replace("0xd0b", hex(core.part))
    if core.emulated_as == "cortex-a72":
        info = info.replace(" atomics fphp asimdhp asimdrdm asimddp", "")
    (root / "proc").mkdir(parents=True)
    processors = (info.format(number=number) for number in range(os.cpu_count() or 1))
    (root / "proc/cpuinfo").write_text("".join(processors), "ascii")
    for name in ("etc", "lib", "usr"):
        (root / name).symlink_to(aarch64_python.SYSROOT / name)
    return root


def _cost(region: str, core: Core) -> Cost:
    count, _, sample = region.partition(" ")
    assembly = output_of(
        "llvm-mc-19", "-disassemble", "-triple=aarch64", "-mattr=+all", given=sample
    )
    report = output_of(
        *(MCA, "-mtriple=aarch64", f"-mcpu={core.modelled_as}", "-iterations=1", "-call-latency=1"),
        *("-skip-unsupported-instructions=any", "-all-views=false", "-summary-view"),
        given=assembly,
        quietly=True,
    )
    summary = dict(line.split(":") for line in report.splitlines() if ":" in line)
    known, cycles = int(summary["Instructions"]), int(summary["Total Cycles"])
    if known < _LEAST_KNOWN * len(sample.split()) / 4:
        raise RuntimeError(f"{MCA} knows too few of the instructions for {core.modelled_as}")
    return Cost(int(count), round(int(count) * cycles / known))
