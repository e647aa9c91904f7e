"""The models that the benchmarks time: the named files, the public test data, or the samples."""

import functools
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import armlab as al
from benchmarks.sample_models import as_tflite, mobilenets
from benchmarks.section import Section
from benchmarks.settings import Settings


def noise(info: al.TensorInfo) -> NDArray[Any]:
    pixels = np.random.default_rng(0).integers(0, 256, info.shape)
    return (pixels / 255 if info.dtype.kind == "f" else pixels).astype(info.dtype)


def inputs_for(plan: al.Plan) -> list[NDArray[Any]]:
    return [noise(info) for info in plan.inputs.values()]


def model_graphs(section: Section, settings: Settings, usual: Sequence[str]) -> dict[str, al.Graph]:
    """By name. It needs no peer."""
    paths = _files(section, settings, usual)
    return {path.stem: al.load(path) for path in paths} or mobilenets()


def model_paths(section: Section, settings: Settings, usual: Sequence[str]) -> list[Path]:
    """As .tflite files. It takes the names of the samples' options from LiteRT's schema."""
    if paths := _files(section, settings, usual):
        return paths
    for name, graph in mobilenets().items():
        paths.append(path := scratch_file(f"{name}.tflite"))
        path.write_bytes(as_tflite(graph))
    return paths


def scratch_file(name: str) -> Path:
    return Path(_scratch_folder().name, name)


def data_files(pattern: str) -> list[Path]:
    """Of the public test data, if ARMLAB_TEST_DATA names its folder."""
    folder = os.environ.get("ARMLAB_TEST_DATA")
    return sorted(Path(folder).glob(pattern)) if folder else []


def _files(section: Section, settings: Settings, usual: Sequence[str]) -> list[Path]:
    if settings.models:
        return list(settings.models)
    present = {path.stem: path for path in data_files("models/*.tflite")}
    paths = [present[name] for name in usual if name in present]
    if not paths:
        section.say("No model files were given, so these are samples with random weights.")
    elif absent := [name for name in usual if name not in present]:
        section.say(f"These models were not in the test data: {', '.join(absent)}.")
    return paths


_scratch_folder = functools.cache(tempfile.TemporaryDirectory)
