"""Whole models against LiteRT with XNNPACK."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray

import armlab as al
from benchmarks.section import Section, Times, speedup, threads
from benchmarks.settings import Settings
from benchmarks.subjects import inputs_for, model_paths
from benchmarks.timing import paired_times

TARGETS = {"quantised": 1.4, "float": 1.1}  # for the mean
FLOOR = 0.85  # for any one model
MOST_SECONDS_TO_COMPILE = 1
MODELS = (
    "mobilenet_v2_224_i8",
    "mobilenet_v2_224_u8",
    "ssd_mobilenet_v1_u8",
    "movenet_lightning_i8",
    "vww_i8",
    "resnet8_i8",
    "mobilenet_v1_025_224_f32",
    "deeplabv3_257_f32",
    "hand_landmark_lite_f16",
    "face_detect_short_f16",
    "resnet8_f32",
)

Array = NDArray[Any]


def litert(
    path: Path, threads: int, inputs: Sequence[Array], delegates: Sequence[object] = ()
) -> Callable[[], list[Array]]:
    interpreter = Interpreter(str(path), num_threads=threads, experimental_delegates=delegates)
    interpreter.allocate_tensors()
    sources = [detail["index"] for detail in interpreter.get_input_details()]
    results = [detail["index"] for detail in interpreter.get_output_details()]

    def run() -> list[Array]:
        for index, array in zip(sources, inputs, strict=True):
            interpreter.set_tensor(index, array)
        interpreter.invoke()
        return [interpreter.get_tensor(index) for index in results]

    return run


def kind_of(plan: al.Plan) -> str:
    """By the type of the step with the most arithmetic."""
    heaviest = max(plan.steps, key=lambda step: step.multiply_adds)
    return "float" if plan.tensors[heaviest.outputs[0]].info.dtype.kind == "f" else "quantised"


def measure(section: Section, settings: Settings) -> None:
    section.say(f"""
        LiteRT runs with XNNPACK, which is its default, and both sides get the same noise. The tests
        compare their results. The targets are a mean of {TARGETS["quantised"]} for quantised models
        and {TARGETS["float"]} for float ones, no model below {FLOOR}, and at most
        {MOST_SECONDS_TO_COMPILE} s to load and compile a model.
    """)
    times: dict[str, dict[str, Times]] = defaultdict(dict)
    seconds_to_compile: dict[str, float] = defaultdict(float)
    for path in model_paths(section, settings, MODELS):
        name, pairs = path.stem, {}
        for count in settings.threads:
            start = time.perf_counter()
            plan = al.compile(al.load(path), threads=count)
            seconds_to_compile[name] = max(seconds_to_compile[name], time.perf_counter() - start)
            inputs = inputs_for(plan)
            calls = partial(plan.run, *inputs), litert(path, count, inputs)
            pairs[count] = paired_times(*calls, settings.seconds(0.8))
            section.require(
                speedup(pairs[count]) >= FLOOR, f"{name} is below {FLOOR} on {threads(count)}"
            )
        times[kind_of(plan)][name] = pairs
        section.require(
            seconds_to_compile[name] <= MOST_SECONDS_TO_COMPILE,
            f"{name} takes over {MOST_SECONDS_TO_COMPILE} s to load and compile",
        )
    for kind, of_kind in times.items():
        section.say(f"{kind.capitalize()} models:")
        means = section.compare("LiteRT", f"{kind.capitalize()} models", of_kind)
        target = TARGETS[kind]
        section.require(min(means.values()) >= target, f"the {kind} mean is below {target}")
    section.say("From the file to a plan that is ready to run:")
    rows = [(name, f"{seconds:.2f}") for name, seconds in seconds_to_compile.items()]
    section.table(["Model", "Load and compile (s)"], rows)
