"""Runs operators on every back end and instruction set that this machine has."""

import cv2
import numpy as np
import pytest
from helpers.suites import DEVICES, refuse_in_quick_suite
from helpers.support import missing

import armlab as al
from armlab.errors import BackendError
from armlab.memory.devices import choose_device
from armlab.targets.host import available_isas

BORDERS = {
    "replicate": cv2.BORDER_REPLICATE,
    "reflect": cv2.BORDER_REFLECT_101,
    "constant": cv2.BORDER_CONSTANT,
}

*OLDER_ISAS, BEST_ISA = available_isas()


def on_other_platforms(parameter, **options):
    return pytest.param(parameter, marks=pytest.mark.platforms, **options)


def device_of(backend):
    refuse_in_quick_suite(f"a driver for {backend}", "devices")
    try:
        return choose_device(backend)
    except BackendError as error:
        return missing(str(error))


@pytest.fixture(params=DEVICES)
def backend(request):
    """The name of each back end that has a device."""
    return device_of(request.param).backend


def graph_of(build, *arrays):
    """The graph of `build(*inputs)`, with inputs like `arrays` and outputs "0", "1" and so on."""
    graph = al.Graph()
    inputs = []
    for index, array in enumerate(arrays):
        quantization = array.info.quantization if isinstance(array, al.Tensor) else None
        inputs.append(
            graph.input(f"in{index}", array.shape, array.dtype, quantization=quantization)
        )
    results = build(*inputs)
    for index, value in enumerate(results if isinstance(results, tuple) else (results,)):
        graph.output(str(index), value)
    return graph


@pytest.fixture(params=["reference", *map(on_other_platforms, OLDER_ISAS), BEST_ISA, *DEVICES])
def run(request, monkeypatch):
    """`run(build, *arrays)` compiles `build` for one target, and returns its result or results."""
    backends = ["reference" if request.param == "reference" else "cpu"]
    if request.param in DEVICES:
        backends.insert(0, device_of(request.param).backend)
    elif backends == ["cpu"]:
        monkeypatch.setenv("ARMLAB_ISA", request.param)

    def run(build, *arrays, **options):
        plan = al.compile(graph_of(build, *arrays), backends=backends, **options)
        results = tuple(plan.run(*arrays).values())
        return results[0] if len(results) == 1 else results

    return run


def noise(shape, dtype="uint8", seed=0):
    """Integers over the type's whole range, or floats from -100 to 100."""
    generator = np.random.default_rng(seed)
    if np.dtype(dtype).kind == "f":
        return generator.uniform(-100, 100, shape).astype(dtype)
    limits = np.iinfo(dtype)
    return generator.integers(limits.min, limits.max, shape, dtype, endpoint=True)


def quantized(array, quantization):
    tensor = al.Tensor(al.TensorInfo(array.shape, array.dtype, quantization=quantization))
    tensor.allocate()
    tensor.copy_from(array)
    return tensor


def saturate(values, dtype):
    if np.dtype(dtype).kind == "f":
        return np.asarray(values).astype(dtype)
    limits = np.iinfo(dtype)
    return np.clip(np.rint(values), limits.min, limits.max).astype(dtype)


def assert_same(ours, expected, within=0):
    assert (ours.shape, ours.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_allclose(ours.astype(float), expected.astype(float), rtol=0, atol=within)


def edges(x):
    """A pipeline of several steps, for tests of the runtime."""
    gray = al.ops.convert_color(al.ops.gaussian_blur(x, 5), "rgb", "gray")
    return al.ops.threshold(al.ops.magnitude(*al.ops.sobel(gray)), 60)
