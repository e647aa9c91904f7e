"""However an exporter spells a softmax or a layer norm, it becomes one step."""

import numpy as np
import pytest

import armlab as al
from armlab import ops

RANDOM = np.random.default_rng(0)
GAIN, SHIFT = RANDOM.standard_normal((2, 37), np.float32)


def kernels(build, *arrays, **options):
    """Those that do work, once it is sure that the results are the reference's."""
    graph = al.Graph()
    inputs = [graph.input(f"x{k}", each.shape, "float32") for k, each in enumerate(arrays)]
    graph.output("y", build(*inputs))
    plan = al.compile(graph, **options)
    expected = al.compile(graph, backends=["reference"]).run(*arrays)["y"]
    np.testing.assert_allclose(plan.run(*arrays)["y"], expected, 1e-5, 2e-5)
    return [step.kernel.rpartition("_")[0] for step in plan.steps if step.kernel != "alias"]


def noise(*shape):
    return RANDOM.standard_normal(shape, np.float32) * 3 + 5


def mean(x, axis=-1):
    return ops.mean(x, axis=axis, keepdims=True)


def as_pytorch(x, axis=-1):
    centred = x - mean(x, axis)
    return centred / ops.sqrt(mean(ops.power(centred, 2), axis) + 1e-5) * GAIN + SHIFT


def as_keras(x):
    centre = mean(x)
    factor = ops.rsqrt(mean(ops.squared_difference(x, centre)) + 1e-3) * GAIN
    return x * factor + (SHIFT - centre * factor)


@pytest.mark.parametrize("shape", [(5, 37), (2, 5, 37), (2, 3, 5, 37)])
@pytest.mark.parametrize(
    "build", [as_pytorch, as_keras, ops.layer_norm, lambda x: ops.layer_norm(x, GAIN, SHIFT)]
)
def test_a_layer_norm(build, shape):
    assert kernels(build, noise(*shape)) == ["layer_norm_f32"]


@pytest.mark.parametrize("mask_shape", [(1, 1, 1, 37), (1, 1, 5, 37), (1, 3, 5, 37)])
def test_attention_takes_in_its_scale_its_mask_and_the_guard_for_a_masked_row(mask_shape):
    def attention(scores, mask):
        shares = ops.softmax(scores / 8 + mask)
        return ops.where(ops.not_equal(shares, shares), 0, shares)

    mask = np.where(noise(*mask_shape) > 5, np.float32(0), -np.inf)
    mask[0, 0, 1:2] = -np.inf
    assert kernels(attention, noise(1, 3, 5, 37), mask) == ["softmax_f32"]


def test_a_masked_score_has_no_share_at_all_and_nan_spoils_only_its_row():
    scores = noise(3, 20)
    scores[0, 3], scores[1, 19] = -1e9, np.nan
    shares = ops.softmax(scores).numpy()
    assert shares[0, 3] == 0 and np.isnan(shares[1]).all()
    np.testing.assert_allclose(shares[[0, 2]].sum(1), 1, 1e-6)


def test_a_mask_for_each_item_of_a_batch_stays_a_step_of_its_own():
    found = kernels(lambda x, mask: ops.softmax(x + mask), noise(2, 3, 5, 37), noise(2, 1, 1, 37))
    assert found[-1] == "softmax_f32"


@pytest.mark.parametrize("build", [lambda x: ops.softmax(x, -2), lambda x: as_pytorch(x, -2)])
def test_another_axis_is_left_alone(build):
    assert not {"softmax_f32", "layer_norm_f32"} & set(kernels(build, noise(2, 37, 37)))


def test_a_device_keeps_the_steps_apart(backend):
    found = kernels(as_pytorch, noise(2, 5, 37), backends=[backend])
    assert ("layer_norm_f32" in found) == (backend == "cpu")
