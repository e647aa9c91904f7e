"""Models on each OpenCL and GLES device, beside `cpu`."""

from functools import partial

import armlab as al
from armlab.errors import BackendError
from armlab.memory import Device
from benchmarks.section import Section
from benchmarks.settings import Settings
from benchmarks.subjects import inputs_for, model_graphs
from benchmarks.timing import paired_times

POCL_CEILINGS = {"mobilenet_v1_025_224_f32": 3, "mobilenet_v2_224_i8": 6}
MODELS = (
    *POCL_CEILINGS,
    "face_detect_short_f16",
    "resnet8_f32",
    "vww_i8",
)


def all_devices(section: Section) -> list[Device]:
    found = []
    for backend in ("opencl", "gles"):
        try:
            found += al.devices(backend)
        except BackendError as error:
            section.say(f"`{backend}` was not timed: {error}")
    return found


def time_device(
    section: Section, device: Device, graphs: dict[str, al.Graph], seconds: float
) -> None:
    backend, rows = device.backend, []
    is_pocl = "pocl" in device.version.casefold() and not device.is_gpu
    for name, graph in graphs.items():
        plan = al.compile(graph, backends=[backend, "cpu"], options={backend: {"device": device}})
        runs = (partial(each.run, *inputs_for(each)) for each in (plan, al.compile(graph)))
        ours, cpu = paired_times(*runs, seconds)
        left = sum(step.backend != backend and step.kernel != "alias" for step in plan.steps)
        rows.append([name, f"{ours * 1e3:.2f}", f"{cpu * 1e3:.2f}", f"{ours / cpu:.1f}", left])
        if is_pocl and (ceiling := POCL_CEILINGS.get(name)):
            section.require(
                ours / cpu <= ceiling,
                f"{name} takes over {ceiling} times as long on PoCL as on `cpu`",
            )
    kind = (
        "It is a GPU."
        if device.is_gpu
        else "It is not a GPU: it runs on the processor, so it says nothing about a Mali."
    )
    section.say(f"This is `{backend}` on `{device.name}`, version `{device.version}`. {kind}")
    columns = ["Model", "Device (ms)", "`cpu` (ms)", "Times as long", "Steps left to `cpu`"]
    section.table(columns, rows)


def measure(section: Section, settings: Settings) -> None:
    floats, integers = POCL_CEILINGS.values()
    section.say(f"""
        Each model runs on a [device](backends.md), and on `cpu` with all its cores. A run takes
        host arrays and returns new ones, and building the device's programs is not timed. The
        targets are that float and int8 MobileNet take at most {floats} and {integers} times as long
        on PoCL as on `cpu`.
    """)
    if not (devices := all_devices(section)):
        section.skipped = "there is no OpenCL or GLES device"
        return
    graphs = model_graphs(section, settings, MODELS)
    for device in devices:
        time_device(section, device, graphs, settings.seconds(0.6))
