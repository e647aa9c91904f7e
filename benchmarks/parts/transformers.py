"""Transformers and a detector against ONNX Runtime: their time, and how their results differ."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray

import armlab as al
from armlab.formats import hub
from benchmarks.section import Section, speedup
from benchmarks.settings import Settings
from benchmarks.subjects import data_files, scratch_file
from benchmarks.timing import paired_times

TOKENS = 128
MOST_FLOAT_ERROR = 1e-3
DINOV2 = Path(__file__).parents[2] / "build" / "dinov2_small.onnx"
MINILM = "hf://Xenova/all-MiniLM-L6-v2/onnx/"
ATTENTION = """<ir_version: 10, opset_import: ["": 17]>
    attention (float[32, 32] x) => (float[32, 32] y) { s = MatMul(x, x)  y = Softmax(s) }"""

Array = NDArray[Any]


def find_models(section: Section, settings: Settings) -> dict[str, Path]:
    if settings.trial:
        onnx.save(onnx.parser.parse_model(ATTENTION), path := scratch_file("attention.onnx"))
        return {"attention": path}
    if given := [path for path in settings.models if path.suffix == ".onnx"]:
        return {path.stem: path for path in given}
    found = {"DINOv2-small": DINOV2} if DINOV2.exists() else {}
    if not found:
        section.say("DINOv2-small was not there. `tools/export_dinov2.py` writes it.")
    try:
        found["MiniLM-L6"] = hub.download(MINILM + "model.onnx")
        found["MiniLM-L6, quantised"] = hub.download(MINILM + "model_quantized.onnx")
    except al.ArmlabError as error:
        section.say(f"MiniLM was left out: {error}.")
    return found | {path.stem: path for path in data_files("zoo/yolox_nano.onnx")}


def inputs_for(path: Path) -> dict[str, Array]:
    """Noise, or a sentence of random words."""
    random, inputs = np.random.default_rng(0), {}
    for each in session(path, 1).get_inputs():
        shape = [n if isinstance(n, int) else TOKENS if k else 1 for k, n in enumerate(each.shape)]
        if "int" not in each.type:
            inputs[each.name] = random.random(shape, np.float32)
        elif "input_ids" in each.name:
            inputs[each.name] = random.integers(1000, 20_000, shape)
        else:
            inputs[each.name] = np.full(shape, "mask" in each.name, np.int64)
    return inputs


def session(path: Path, threads: int, optimizes: bool = True) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    options.add_session_config_entry("session.force_spinning_stop", "1")  # or they slow armlab
    if not optimizes:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(path, options)


def distance(result: Array, peer: Callable[[], list[Array]]) -> float:
    """The largest difference in the first output, as a share of its largest value."""
    return float(np.abs(result - (expected := peer()[0])).max() / np.abs(expected).max())


def measure(section: Section, settings: Settings) -> None:
    section.say(f"""
        These are ONNX files. DINOv2-small is PyTorch's export for a photo of 224 by 224, and MiniLM
        is Xenova/all-MiniLM-L6-v2 on {TOKENS} tokens. The target is that no transformer is slower
        than in ONNX Runtime, on one thread.
    """)
    times, rows = {}, []
    for name, path in find_models(section, settings).items():
        inputs, times[name] = inputs_for(path), {}
        shapes = {key: array.shape for key, array in inputs.items()}
        for count in settings.threads:
            start = time.perf_counter()
            plan = al.compile(al.load(path), threads=count, shapes=shapes)
            seconds = time.perf_counter() - start
            peer = partial(session(path, count).run, None, inputs)
            ours = partial(plan.run, *inputs.values())
            times[name][count] = paired_times(ours, peer, settings.seconds(3))
        error = distance(next(iter(ours().values())), peer)
        own = distance(session(path, 1, optimizes=False).run(None, inputs)[0], peer)
        rows.append([name, f"{error:.1e}", f"{own:.1e}", f"{seconds:.2f}"])
        if not any("_q8" in step.kernel for step in plan.steps):
            section.require(error <= MOST_FLOAT_ERROR, f"{name} differs by {error:.1e}")
        if 1 in times[name] and any("softmax" in step.kernel for step in plan.steps):
            section.require(speedup(times[name][1]) >= 1, f"{name} is slower than ONNX Runtime")
    section.compare("ONNX Runtime", "ONNX transformers and YOLOX", times)
    section.say("""
        A difference is the largest in any element, as a share of the largest element. The second
        one is between ONNX Runtime with and without its own graph optimisations. Dynamic
        quantisation [magnifies one rounding](onnx.md#types-and-quantisation), hence that row.
    """)
    columns = ["Difference from ONNX Runtime", "Its difference from itself", "Load and compile (s)"]
    section.table(["Model", *columns], rows)
