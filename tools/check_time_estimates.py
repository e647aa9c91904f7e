"""Holds the estimate of time against published timings and against llvm-mca, as Markdown tables.

docs/estimates.md has them. It needs the extra `targets` and Debian's llvm-19, and MLPerf Tiny's
models in the folder that ARMLAB_TEST_DATA names. Any arguments are the cores to check.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np

import armlab as al
from armlab import ops
from armlab.deploy.timing.decoding import split_instructions

# XNNPACK's README of February 2020: float MobileNetV2 on four threads, with 32-bit Linux.
XNNPACK = [("cortex-a72", "1.5GHz", 44), ("cortex-a53", "1.4GHz", 79), ("cortex-a7", "900MHz", 197)]
# MLPerf Tiny v1.0: the fastest and the slowest entry of each, in milliseconds.
MLPERF_TINY = {
    ("cortex-m4", "120MHz"): {"vww_i8": (209, 301), "resnet8_i8": (173, 390)},
    ("cortex-m7", "216MHz"): {"vww_i8": (57.0,), "resnet8_i8": (64.8,)},
}
# llvm-mca's name for each core. It has no model of the Cortex-A7.
MCA_CORES = {
    "cortex-a76": "neoverse-n1",
    **{name: name for name in ("cortex-a72", "cortex-a55", "cortex-a53", "cortex-m7", "cortex-m4")},
}
WINDOWS, WINDOW_INSTRUCTIONS = 200, 500
# Each stage's expansion, channels, repeats and first stride.
STAGES = [
    *((1, 16, 1, 1), (6, 24, 2, 2), (6, 32, 3, 2), (6, 64, 4, 2)),
    *((6, 96, 3, 1), (6, 160, 3, 2), (6, 320, 1, 1)),
]


def mobilenet_v2():
    """Its weights are noise, on which no count of instructions depends."""
    random, graph = np.random.default_rng(0), al.Graph()

    def weights(*shape):
        return random.normal(0, 0.05, shape).astype("float32")

    def convolve(x, channels, size=1, activation="relu6", **options):
        filters = weights(channels, size, size, x.shape[-1])
        return ops.conv2d(x, filters, weights(channels), activation=activation, **options)

    x = convolve(graph.input("image", (1, 224, 224, 3), "float32"), 32, 3, stride=(2, 2))
    for expansion, channels, repeats, first_stride in STAGES:
        for stride in [first_stride] + [1] * (repeats - 1):
            y = convolve(x, expansion * x.shape[-1]) if expansion > 1 else x
            wide = y.shape[-1]
            y = ops.depthwise_conv2d(
                y,
                weights(1, 3, 3, wide),
                weights(wide),
                stride=(stride, stride),
                activation="relu6",
            )
            y = convolve(y, channels, activation="none")
            x = ops.add(x, y) if x.shape == y.shape else y
    x = ops.average_pool(convolve(x, 1280), (7, 7))
    graph.output("logits", convolve(x, 1001, activation="none"))
    return graph


def camera_pipeline():
    graph = al.Graph()
    rgb = ops.convert_color(graph.input("frame", (360, 320), "uint8"), "nv12", "rgb")
    gray = ops.convert_color(ops.scale(rgb, (160, 213)), "rgb", "gray")
    graph.output("edges", ops.magnitude(*ops.sobel(ops.gaussian_blur(gray, 5)), norm="l1"))
    return graph


def inputs_of(plan):
    random = np.random.default_rng(0)
    return [random.integers(0, 127, info.shape).astype(info.dtype) for info in plan.inputs.values()]


def print_row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def hold_against_published(name, graph, core, clock, milliseconds):
    """Those runtimes store every layer's whole result, so this plan does too."""
    plan = al.compile(graph, target=al.Target(core, clock=clock), watch="all")
    estimate = plan.profile(*inputs_of(plan)).estimate
    ends = (
        1e3 * each / min(milliseconds) for each in (estimate.low_seconds, estimate.high_seconds)
    )
    published = f"{' to '.join(map(str, milliseconds))} ms"
    ratios = " and ".join(f"{each:.2f}" for each in ends)
    print_row(name, f"`{core}` at {estimate.clock_text}", estimate.text, published, ratios)


def output_of(*command, given):
    return subprocess.run(command, input=given, capture_output=True, text=True, check=True).stdout


def over_llvm_mca(graph, core):
    """The model's cycles an instruction, over llvm-mca's for windows of the same run, in order."""
    plan = al.compile(graph, target=core, threads=1)
    profile, trace = plan.profile(*inputs_of(plan)), []
    emulation = plan._build.runner._program
    emulation._call("run", lambda: None, lambda *block: trace.append(block))
    machine, words = emulation._machine, []
    code = {x: split_instructions(machine.read(*x), machine.core.encoding) for x in set(trace)}
    ends = np.cumsum([len(code[block]) for block in trace])
    for start in np.linspace(0, ends[-1] - WINDOW_INSTRUCTIONS, WINDOWS).astype(int):
        first, last = np.searchsorted(ends, [start, start + WINDOW_INSTRUCTIONS], "right")
        words += [word for block in trace[first:last] for word in code[block]]
    triple = "aarch64" if machine.core.encoding == "a64" else "thumbv7em"
    options = f"-mtriple={triple}", f"-mcpu={MCA_CORES[core]}"
    text = " ".join(map(hex, b"".join(words)))
    text = output_of("llvm-mc-19", "--disassemble", f"-triple={triple}", options[1], given=text)
    options += ("-iterations=1", "-call-latency=1", "-skip-unsupported-instructions=any")
    report = output_of("llvm-mca-19", *options, "-all-views=false", "-summary-view", given=text)
    count, cycles = (
        int(re.search(rf"{x}:\s+(\d+)", report)[1]) for x in ("Instructions", "Cycles")
    )
    assert count > 0.95 * len(words), "llvm-mca does not know these instructions"
    return profile.step_cycles.sum() / profile.step_instructions.sum() / (cycles / count)


def tiny_model(name):
    return al.load(Path(os.environ["ARMLAB_TEST_DATA"], "models", f"{name}.tflite"))


if __name__ == "__main__":
    cores = sys.argv[1:] or al.targets()
    for core, clock, milliseconds in XNNPACK:
        if core in cores:
            hold_against_published("Float MobileNetV2", mobilenet_v2(), core, clock, [milliseconds])
    for (core, clock), times in MLPERF_TINY.items():
        for name in times if core in cores else ():
            hold_against_published(f"`{name}`", tiny_model(name), core, clock, times[name])
    print()
    graphs = tiny_model("vww_i8"), tiny_model("resnet8_f32"), camera_pipeline()
    for core in (each for each in MCA_CORES if each in cores):
        print_row(f"`{core}`", *(f"{over_llvm_mca(graph, core):.2f}" for graph in graphs))
