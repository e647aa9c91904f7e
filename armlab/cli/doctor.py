"""`armlab doctor`: what this machine offers."""

import os
import platform
import shutil
from importlib.metadata import version
from importlib.util import find_spec

import click
import numpy as np

import armlab as al
from armlab.cli.course import shipped_notebooks
from armlab.cli.printing import print_table
from armlab.deploy.emulator import qemu
from armlab.errors import BackendError
from armlab.formats.scene import draw_scene
from armlab.memory.devices import DEVICE_BACKENDS, Device
from armlab.runtime.backends import BACKENDS
from armlab.targets.host import available_isas, current_isa, thread_count

_NEEDS = {
    "x86_64": {
        "avx2": "a processor with AVX2 and FMA",
        "avx512": "a processor with AVX-512",
        "avx512vnni": "AVX-512 with VNNI, as in Ice Lake and Zen 4",
    },
    "aarch64": {
        "neonfp16": "Armv8.2 float16 arithmetic, as in Cortex-A55 and A76",
        "neondot": "Armv8.2 dot products, as in Cortex-A55 and A76",
        "neoni8mm": "Armv8.6 int8 matrices, as in Cortex-A510 and A710",
    },
}


@click.command()
def doctor() -> None:
    """List the instruction sets and devices, and try each back end."""
    found, absent = {}, {}
    for backend in DEVICE_BACKENDS:
        try:
            found[backend] = al.devices(backend)
        except BackendError as error:
            absent[backend] = str(error)
    checks = {backend: _try_backend(backend) for backend in BACKENDS if backend not in absent}
    rows = [
        ("armlab", version("armlab")),
        ("Python", f"{platform.python_version()} on {platform.system()} {platform.machine()}"),
        ("JupyterLab", version("jupyterlab")),
        ("notebooks", len(shipped_notebooks()) or "missing: install armlab again"),
        ("threads", thread_count()),
        *_instruction_sets(),
        *_emulators(),
        *((f"back end {name}", fault or "works") for name, fault in checks.items()),
        *((f"back end {name}", advice) for name, advice in absent.items()),
        *(_describe(device) for devices in found.values() for device in devices),
    ]
    print_table(["part", "found"], rows)
    if failed := [name for name, fault in checks.items() if fault]:
        raise BackendError(f"back end {failed[0]!r}: {checks[failed[0]]}")


def _instruction_sets() -> list[tuple[str, str]]:
    found, chosen = available_isas(), current_isa()
    capped = f" (ARMLAB_ISA={os.environ['ARMLAB_ISA']})" if chosen != found[-1] else ""
    needs = _NEEDS.get(platform.machine().replace("arm64", "aarch64"), {})
    states = {isa: f"in use{capped}" if isa == chosen else "available" for isa in found}
    states |= {isa: f"needs {what}" for isa, what in needs.items() if isa not in found}
    return [(f"instruction set {isa}", state) for isa, state in states.items()]


def _emulators() -> list[tuple[str, str]]:
    has_zig = find_spec("ziglang") is not None
    has_all = has_zig and all(map(find_spec, ("unicorn", "elftools", "capstone")))
    extra = "needs pip install 'armlab[targets]'"
    for_helium = [extra] * (not has_zig) + [qemu.ADVICE] * (not shutil.which(qemu.PROGRAM))
    return [
        ("emulating Cortex-A, M4 and M7", "available" if has_all else extra),
        ("emulating Cortex-M55", "; ".join(for_helium) or f"available, with {qemu.PROGRAM}"),
    ]


def _describe(device: Device) -> tuple[str, str]:
    facts = [
        device.name,
        device.version,
        "a GPU" if device.is_gpu else "no GPU",
        "shares the host's memory" if device.shares_memory else "has memory of its own",
        f"tensors up to {device.limits.binding_bytes / 2**20:,.0f} MiB",
    ]
    return f"{device.backend} device {device.index}", "; ".join(facts)


def _try_backend(backend: str) -> str:
    """What is wrong with the back end, if anything."""
    image = draw_scene(48, 64)
    graph = al.Graph()
    floats = al.ops.cast(graph.input("image", image.shape), "float32")
    graph.output("half", al.ops.scale(floats, (24, 32), "area"))
    try:
        half = al.compile(graph, backends=[backend, "cpu"]).run(image)["half"]
    except al.ArmlabError as error:
        return str(error)
    error_in_levels = np.abs(half - image.reshape(24, 2, 32, 2, 3).mean(axis=(1, 3))).max()
    return "" if error_in_levels <= 1 else f"halving an image is off by {error_in_levels:g} levels"
