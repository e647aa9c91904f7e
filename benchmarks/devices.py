"""Models on each OpenCL and GLES device beside `cpu`, as a Markdown table.

A ratio is the device's time over that of `cpu`, so above 1 the device is slower. Every run takes
host arrays and hands back new ones. The exit status is 1 if float MobileNet on PoCL, which has the
same cores as `cpu`, is past the ceiling.
"""

import argparse
import sys
from functools import partial
from pathlib import Path

from subjects import model_graphs, noise
from timing import paired_times

import armlab as al
from armlab.errors import BackendError
from armlab.memory import Device

POCL_CEILING = 8
FLOAT_MOBILENET = "mobilenet_v1_025_224_f32"
MODELS = (
    FLOAT_MOBILENET,
    "mobilenet_v2_224_i8",
    "face_detect_short_f16",
    "resnet8_f32",
    "vww_i8",
)


def all_devices(backends: list[str]) -> list[Device]:
    found = []
    for backend in backends:
        try:
            found += al.devices(backend)
        except BackendError as error:
            print(f"{backend} was not timed: {error}\n")
    return found


def measure(name: str, graph: al.Graph, device: Device, seconds: float) -> float:
    """Prints the model's row, and returns its ratio."""
    backend = device.backend
    plan = al.compile(graph, backends=[backend, "cpu"], options={backend: {"device": device}})
    inputs = [noise(info) for info in plan.inputs.values()]
    ours, cpu = paired_times(
        partial(plan.run, *inputs), partial(al.compile(graph).run, *inputs), seconds
    )
    left = sum(step.backend != backend and step.kernel != "alias" for step in plan.steps)
    cells = f"{ours * 1e3:.2f} | {cpu * 1e3:.2f} | {ours / cpu:.1f} | {left}"
    print(f"| {name} | {cells} |", flush=True)
    return ours / cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path, help=".tflite files")
    parser.add_argument("--backends", nargs="+", default=["opencl", "gles"])
    parser.add_argument("--seconds", type=float, default=0.6, help="for each model and device")
    args = parser.parse_args()
    devices, faults = all_devices(args.backends), []
    graphs = model_graphs(args.models, MODELS) if devices else {}
    for device in devices:
        kind = "a GPU" if device.is_gpu else "not a GPU"
        print(f"`{device.backend}` on {device.name}, which is {kind}:\n")
        print("| Model | Device (ms) | `cpu` (ms) | Ratio | Steps left to `cpu` |")
        print(f"| --- |{' ---: |' * 4}")
        ratios = {name: measure(name, g, device, args.seconds) for name, g in graphs.items()}
        print()
        is_pocl = "pocl" in device.version.casefold() and not device.is_gpu
        if is_pocl and ratios.get(FLOAT_MOBILENET, 0) > POCL_CEILING:
            faults.append(f"{FLOAT_MOBILENET} takes over {POCL_CEILING} times cpu's time on PoCL")
    if faults:
        sys.exit("; ".join(faults))


if __name__ == "__main__":
    main()
