import itertools

import numpy as np
import pytest

import armlab as al
from armlab import ops

AXES = [None, (), *(c for n in (1, 2, 3) for c in itertools.combinations(range(4), n)), (-1, 3)]


@pytest.mark.parametrize("name", ["sum", "mean", "max", "min"])
def test_float_reductions_over_any_axes(run, rng, name):
    x = rng.normal(size=(2, 3, 70, 5)).astype("f4")
    for index, axes in enumerate(AXES):
        keep = bool(index % 2)
        result = run(lambda x, a=axes, k=keep: getattr(ops, name)(x, a, keepdims=k), x)
        expected = getattr(np, name)(
            x.astype("f8"), axes and tuple({a % 4 for a in axes}), keepdims=keep
        )
        assert result.shape == expected.shape
        np.testing.assert_allclose(result, expected, atol=2e-5)


def test_a_long_mean_stays_accurate():
    x = np.full((600, 700, 3), 0.1, "f4")
    assert ops.mean(x).numpy() == pytest.approx(0.1, rel=1e-5)


def test_integer_reductions(run, rng):
    x = rng.integers(-(2**31), 2**31, (6, 50), np.int32)
    exact = x.sum(1, np.int64)
    np.testing.assert_array_equal(run(lambda x: ops.sum(x, 1), x), exact.astype("i4"), strict=True)
    np.testing.assert_array_equal(run(lambda x: ops.mean(x, 1), x), np.trunc(exact / 50))
    np.testing.assert_array_equal(run(lambda x: ops.max(x, 0), x), x.max(0))
    image = rng.integers(0, 256, (300, 300), np.uint8)
    assert run(ops.sum, image) == image.sum()
    assert run(ops.mean, image) == round(image.mean())


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16"])
@pytest.mark.parametrize("name", ["sum", "mean", "max", "min"])
def test_quantised_reductions(run, quantized, check_rounding, name, dtype):
    x, real = quantized((2, 7, 7, 20), dtype, 0.1, 100)
    scale = 3.1 if name == "sum" else 0.13
    result = run(lambda x: getattr(ops, name)(x, (1, 2), quantization=(scale, 60)), x)
    check_rounding(result, getattr(np, name)(real, (1, 2)), scale, 60)


@pytest.mark.parametrize("dtype", ["float32", "int8", "uint8", "int32"])
@pytest.mark.parametrize("name", ["argmax", "argmin"])
def test_the_first_extreme_wins(run, rng, name, dtype):
    x = rng.integers(0, 4, (3, 4, 30, 17)).astype(dtype)
    if dtype == "float32":
        x[rng.random(x.shape) < 0.03] = np.nan
    for axis in range(4):
        result = run(lambda x, axis=axis: getattr(ops, name)(x, axis, "int64"), x)
        np.testing.assert_array_equal(result, getattr(np, name)(x, axis), strict=True)


def windows(x, size, stride, sides):
    padded = np.pad(x.astype("f8"), [(0, 0), *sides, (0, 0)], constant_values=np.nan)
    every = np.lib.stride_tricks.sliding_window_view(padded, size, (1, 2))
    return every[:, :: stride[0], :: stride[1]]


@pytest.mark.parametrize(
    ("size", "stride", "padding", "sides"),
    [
        ((2, 2), (2, 2), "valid", ((0, 0), (0, 0))),
        ((3, 3), (2, 2), "same", ((1, 1), (0, 1))),
        ((2, 5), (1, 3), ((1, 0), (2, 4)), ((1, 0), (2, 4))),
        ((7, 10), (1, 1), "valid", ((0, 0), (0, 0))),
    ],
)
def test_pooling(run, rng, quantized, size, stride, padding, sides):
    def pool(operator, x, **options):
        return run(lambda x: operator(x, size, stride=stride, padding=padding, **options), x)

    x = rng.normal(size=(2, 7, 10, 9)).astype("f4")
    means, peaks = (f(windows(x, size, stride, sides), (-2, -1)) for f in (np.nanmean, np.nanmax))
    np.testing.assert_allclose(pool(ops.average_pool, x), means, atol=1e-6)
    np.testing.assert_array_equal(pool(ops.max_pool, x, activation="relu"), np.maximum(peaks, 0))
    for dtype in ("int8", "uint8"):
        image, _ = quantized(x.shape, dtype, 0.1, 10)
        every = windows(image.numpy(), size, stride, sides)
        means = np.nanmean(every, (-2, -1))
        rounded = np.trunc(means + np.copysign(0.5, means))
        np.testing.assert_array_equal(pool(ops.average_pool, image), rounded)
        limited = np.clip(np.nanmax(every, (-2, -1)), 10, 70)
        np.testing.assert_array_equal(pool(ops.max_pool, image, activation="relu6"), limited)


def softmax(x, axis, beta):
    powers = np.exp(beta * (x - x.max(axis, keepdims=True)))
    return powers / powers.sum(axis, keepdims=True)


@pytest.mark.parametrize(("shape", "axis"), [((1, 1001), -1), ((2, 5, 6, 21), -1), ((4, 9, 3), 0)])
def test_softmax_and_l2_normalize(run, rng, quantized, check_rounding, shape, axis):
    x = rng.normal(500, 5, shape).astype("f4")
    result = run(lambda x: ops.softmax(x, axis, beta=0.5), x)
    np.testing.assert_allclose(result, softmax(x.astype("f8"), axis, 0.5), rtol=1e-5)
    result = run(lambda x: ops.l2_normalize(x, axis), x)
    np.testing.assert_allclose(result, x / np.linalg.norm(x, axis=axis, keepdims=True), rtol=1e-5)
    scores, real = quantized(shape, "int8", 0.2, -10)
    check_rounding(
        run(lambda x: ops.softmax(x, axis), scores), softmax(real, axis, 1), 1 / 256, -128
    )
    unit = real / np.linalg.norm(real, axis=axis, keepdims=True)
    check_rounding(run(lambda x: ops.l2_normalize(x, axis), scores), unit, 1 / 128, 0)


def test_refusals():
    x = np.zeros((4, 4), "f4")
    with pytest.raises(al.ArmlabError, match="has no axis 2"):
        ops.mean(x, 2)
    with pytest.raises(al.ArmlabError, match="spans 5 rows, but x has 4"):
        ops.max_pool(x, 5)
    with pytest.raises(al.ArmlabError, match="padding must be less"):
        ops.average_pool(x, 2, padding=2)
