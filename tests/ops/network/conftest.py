import numpy as np
import pytest

import armlab as al
from armlab.targets.host import available_isas


@pytest.fixture
def rng():
    return np.random.default_rng(4)


@pytest.fixture
def run(monkeypatch):
    """Runs an operator on every instruction set, in debug mode, and eagerly. All must agree."""

    def run_everywhere(function, *operands):
        graph, given = al.Graph(), []
        for index, operand in enumerate(operands):
            quantization = operand.info.quantization if isinstance(operand, al.Tensor) else None
            given.append(
                graph.input(f"x{index}", operand.shape, operand.dtype, quantization=quantization)
            )
        graph.output("y", function(*given))
        arrays = [np.asarray(operand) for operand in operands]
        expected = al.compile(graph, backends=["reference"]).run(*arrays)["y"]
        for isa in available_isas():
            with monkeypatch.context() as patch:
                patch.setenv("ARMLAB_ISA", isa)
                result = al.compile(graph, debug=True).run(*arrays)["y"]
            if result.dtype.kind == "f":
                np.testing.assert_allclose(result, expected, rtol=1e-5, atol=1e-5)
            else:
                np.testing.assert_array_equal(result, expected)
        np.testing.assert_array_equal(function(*operands).numpy(), result, strict=True)
        return result

    return run_everywhere


@pytest.fixture
def quantized(rng):
    """Makes a random quantised tensor, and the real values that it stands for."""

    def make(shape, dtype, scale, zero_point):
        limits = np.iinfo(dtype)
        raw = rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)
        tensor = al.Tensor(
            al.TensorInfo(shape, dtype, quantization=al.Quantization(scale, zero_point))
        )
        tensor.allocate()
        tensor.copy_from(raw)
        return tensor, (raw.astype(np.float64) - zero_point) * scale

    return make


@pytest.fixture
def check_rounding():
    """Holds each raw integer to the nearest one, give or take float32's error near a tie."""

    def check(result, real, scale, zero_point):
        limits = np.iinfo(result.dtype)
        exact = np.clip(real / scale + zero_point, limits.min, limits.max)
        assert result.shape == exact.shape
        assert np.abs(result - exact).max() <= 0.5 + 2e-6 * limits.max

    return check
