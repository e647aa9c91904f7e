"""The sound files that fuzzing starts from, and what must hold for any file."""

import warnings
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np
from helpers.onnx_models import MODELS
from helpers.operator_cases import CASES, Case, sparse_model
from robustness.fuzz.damage import damage_model, damage_pipeline
from robustness.fuzz.damage_onnx import damage_onnx

import armlab as al
from armlab.explain.samples import make_sample, usual_forms
from armlab.formats import pipeline
from armlab.formats.registry import read_graph
from armlab.formats.tflite.writer import Writer
from armlab.graph.graph import add_node, graph_of, structure_of
from armlab.graph.metadata import Metadata, TensorMetadata
from armlab.graph.operator import OPERATORS

SAVED = Path(__file__).parents[2] / "saved"
# A larger plan is compiled but not run: it may rightly take long.
SMALL_BYTES, SMALL_MULTIPLY_ADDS = 1 << 18, 1 << 22


def sound_models():
    for kind, (write, dtypes) in CASES.items():
        for seed, dtype in enumerate(dtypes):
            write(model := Case(kind, dtype, seed))
            yield model.pack()
    yield sparse_model()
    writer = Writer()
    x, shape = writer.input((-1, 3), "float32"), writer.tensor((2,), "int32")
    writer.operator("SHAPE", [x], [shape])
    writer.operator("RESHAPE", [x, shape], [writer.output((-1, 3), "float32")])
    writer.sign("serving_default", {"x": x}, {"y": 2})
    scores = TensorMetadata(content="boxes", labels=("a", "b"), score_calibration=((1, 2, 3), ()))
    writer.describe(Metadata(tensors={"t0": TensorMetadata(mean=(0,), std=(1,)), "t2": scores}))
    yield writer.pack()


def sound_pipelines():
    for operator in OPERATORS.values():
        for kind, form in usual_forms(operator).items():
            if kind in ("uint8", "float32", "quantised int8") or len(usual_forms(operator)) < 3:
                yield _pipeline_of(make_sample(operator, form))
    yield from (path.read_bytes() for path in sorted(SAVED.glob("*.json")))


def _pipeline_of(sample):
    graph, operands = al.Graph(), []
    for port, values in sample.operands.items():
        if values is None or port in ("weights", "bias"):
            operands.append(values and values.tensor(port))
        else:
            shape, dtype = values.array.shape, values.array.dtype
            operands.append(graph.input(port, shape, dtype, quantization=values.quantization))
    for value in add_node(sample.operator, operands, sample.parameters, None):
        graph.output(value.name, value)
    return pipeline.dumps(structure_of(graph)).encode()


# By kind of file: the seeds, the change that is made to them, and a name for the file.
TARGETS = {
    "models": (sound_models, damage_model, "fuzzed.tflite"),
    "onnx": (lambda: (each.pack() for each in MODELS.values()), damage_onnx, "fuzzed.onnx"),
    "pipelines": (sound_pipelines, damage_pipeline, "fuzzed.json"),
}


def try_file(data, name):
    """Opens, saves, compiles and runs it, and says how far it got. Any exception is a fault."""
    reached = "refused"
    with warnings.catch_warnings(action="error", category=RuntimeWarning), suppress(al.ArmlabError):
        structure = read_graph(data, name)
        reached = "opened"
        _check_saving(structure)
        random = np.random.default_rng(zlib.crc32(data))
        options = [{}, {"optimize": "memory"}, {"backends": ["reference"]}, {"watch": "all"}]
        plan = al.compile(
            graph_of(structure), threads=random.integers(1, 3), **options[random.integers(4)]
        )
        reached = "compiled"
        if _is_small(plan):
            plan.run(*(_noise(info, random) for info in plan.inputs.values()))
            reached = "ran"
    return reached


def _check_saving(structure):
    try:
        pipeline.loads(pipeline.dumps(structure).encode(), "saved.json")
    except al.ArmlabError as error:
        raise AssertionError(f"what was opened cannot be saved and opened: {error}") from None


def _is_small(plan):
    work = sum(step.multiply_adds for step in plan.steps)
    return plan.working_bytes <= SMALL_BYTES and work <= SMALL_MULTIPLY_ADDS


def _noise(info, random):
    """Any bits, so also NaN, infinity and indices that point nowhere; or else small numbers."""
    if info.dtype == bool or random.integers(2):
        return random.integers(4, size=info.shape).astype(info.dtype)
    count = int(np.prod(info.shape)) * info.dtype.itemsize
    return np.frombuffer(random.bytes(count), info.dtype).reshape(info.shape)
