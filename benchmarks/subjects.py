"""The models that the benchmarks time: the named files, the public test data, or the samples."""

import functools
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from samples import as_tflite, mobilenets

import armlab as al


def noise(info: al.TensorInfo) -> NDArray[Any]:
    pixels = np.random.default_rng(0).integers(0, 256, info.shape)
    return (pixels / 255 if info.dtype.kind == "f" else pixels).astype(info.dtype)


def model_graphs(given: list[Path], usual: Sequence[str]) -> dict[str, al.Graph]:
    """By name. It needs no peer."""
    return {path.stem: al.load(path) for path in given or _test_data(usual)} or mobilenets()


def model_paths(given: list[Path], usual: Sequence[str]) -> list[Path]:
    """As .tflite files. LiteRT's schema writes those of the samples."""
    if paths := given or _test_data(usual):
        return paths
    for name, graph in mobilenets().items():
        paths.append(path := Path(_scratch_folder().name, f"{name}.tflite"))
        path.write_bytes(as_tflite(graph))
    return paths


def _test_data(names: Sequence[str]) -> list[Path]:
    if not (folder := os.environ.get("ARMLAB_TEST_DATA")):
        print("These are samples with random weights. For others, name .tflite files.\n")
        return []
    paths = [Path(folder, "models", f"{name}.tflite") for name in names]
    if missing := [path.name for path in paths if not path.is_file()]:
        print(f"Skipped, since ARMLAB_TEST_DATA/models lacks them: {', '.join(missing)}.\n")
    return [path for path in paths if path.is_file()]


_scratch_folder = functools.cache(tempfile.TemporaryDirectory)
