import cv2
import numpy as np
import pytest
from helpers.backends import assert_same, noise

import armlab as al
from armlab import ops

SHAPES = [(1, 1), (1, 70), (33, 1), (37, 53), (9, 11, 3), (5, 7, 5), (2, 6, 9, 2)]


def by_channel(image):
    """(..., H, W), with the images and channels in front."""
    return image if image.ndim == 2 else np.moveaxis(image, -1, -3)


def for_each_channel(function, image):
    planes = by_channel(image)
    results = np.array([function(plane) for plane in planes.reshape(-1, *planes.shape[-2:])])
    return results.reshape(planes.shape[:-2] + results.shape[1:])


@pytest.mark.parametrize("shape", [*SHAPES, (500, 401)])
def test_histogram_counts_each_level(run, shape):
    image = noise(shape)
    expected = for_each_channel(lambda plane: np.bincount(plane.ravel(), minlength=256), image)
    assert_same(run(ops.histogram, image, threads=2), np.int32(expected))


@pytest.mark.parametrize("dtype", ["uint8", "int16", "uint16", "float16", "float32"])
@pytest.mark.parametrize(("bins", "low", "high"), [(7, 10, 80), (1000, -90.5, 30000), (1, 0, 1)])
def test_histogram_leaves_out_what_is_outside_its_range(run, dtype, bins, low, high):
    image = noise((40, 51), dtype)
    image[0, :3] = 10, 80, np.nan if "float" in dtype else 20
    places = np.floor((image.astype(float) - low) * bins / (high - low))
    expected = np.bincount(places[(places >= 0) & (places < bins)].astype(int), minlength=bins)
    assert_same(run(lambda x: ops.histogram(x, bins, low, high), image), np.int32(expected))


@pytest.mark.parametrize("shape", [*SHAPES, (500, 401)])
def test_equalize_is_opencvs(run, shape):
    image = noise(shape) // 16 * (noise(shape, seed=1) // 32) + 20
    expected = for_each_channel(cv2.equalizeHist, image)
    assert_same(by_channel(run(ops.equalize_histogram, image, threads=2)), expected)


@pytest.mark.parametrize("level", [0, 77, 255])
def test_equalize_leaves_one_level_alone(level):
    image = np.full((4, 5), level, np.uint8)
    assert_same(ops.equalize_histogram(image).numpy(), image)


@pytest.mark.parametrize("shape", [*SHAPES, (300, 401)])
@pytest.mark.parametrize("dtype", ["uint8", "int32", "float32"])
def test_integral_image_sums_above_and_left(run, shape, dtype):
    image, wide = noise(shape, dtype), "float32" if dtype == "float32" else "int32"
    expected = for_each_channel(
        lambda plane: np.pad(plane, (1, 0)).cumsum(0, wide).cumsum(1, wide), image
    )
    assert_same(by_channel(run(ops.integral_image, image, threads=2)), expected)


def test_integral_image_is_opencvs():
    image = noise((20, 31, 3))
    assert_same(ops.integral_image(image).numpy(), cv2.integral(image))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("dtype", ["uint8", "int16", "float16", "float32"])
def test_mean_and_deviation(run, shape, dtype):
    image = noise(shape, dtype)
    planes, within = by_channel(image).astype(float), 1e-2 if dtype == "int16" else 1e-4
    mean, deviation = run(ops.mean_deviation, image)
    assert_same(mean, np.float32(planes.mean((-2, -1))), within)
    assert_same(deviation, np.float32(planes.std((-2, -1))), within)


@pytest.mark.parametrize("shape", [(150, 701), (2, 40_000)])
def test_the_deviation_of_bytes_is_exact_over_many_patches(run, shape):
    nearly_white = np.full(shape, 255, np.uint8)
    nearly_white[-1, -3:] = 254
    for image in (nearly_white, noise(shape) // 128 * 255):
        mean, deviation = run(ops.mean_deviation, image)
        assert mean == pytest.approx(image.mean(), rel=1e-6)
        assert deviation == pytest.approx(image.std(), rel=1e-5)


def test_a_small_deviation_survives_a_large_mean(run):
    image = noise((600, 800), "float32") / 100 + 10000
    mean, deviation = run(ops.mean_deviation, image)
    assert mean == pytest.approx(image.mean(dtype=float), rel=1e-6)
    assert deviation == pytest.approx(image.std(dtype=float), rel=1e-3)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("dtype", ["uint8", "int16", "float16", "float32"])
def test_min_max_location_names_the_first_of_equals(run, shape, dtype):
    image = (noise(shape) // 8).astype(dtype)
    minimum, maximum, places = run(ops.min_max_location, image)
    assert_same(minimum, by_channel(image).min((-2, -1)))
    assert_same(maximum, by_channel(image).max((-2, -1)))
    expected = for_each_channel(
        lambda plane: [divmod(i, plane.shape[1])[::-1] for i in (plane.argmin(), plane.argmax())],
        image,
    )
    assert_same(places, np.int32(expected))


def test_only_valid_pixels_count():
    blurred = ops.gaussian_blur(noise((20, 30)), 5, border="undefined")
    inner = blurred.numpy()[2:-2, 2:-2]
    assert_same(ops.histogram(blurred).numpy(), ops.histogram(inner).numpy())
    assert ops.mean_deviation(blurred)[0].numpy() == pytest.approx(inner.mean())
    places = ops.min_max_location(blurred)[2].numpy()
    assert_same(places, np.int32(cv2.minMaxLoc(inner)[2:]) + 2)
    equalized = ops.equalize_histogram(blurred)
    assert equalized.info.valid_region == blurred.info.valid_region
    assert_same(equalized.numpy()[2:-2, 2:-2], cv2.equalizeHist(inner))
    assert (
        ops.integral_image(blurred).numpy()[ops.integral_image(blurred).info.valid_region].size == 0
    )


def test_channels_may_come_first():
    image = noise((2, 6, 9, 3))
    first = al.Tensor(al.TensorInfo((2, 3, 6, 9), "uint8", layout="NCHW"))
    first.allocate()
    first.copy_from(by_channel(image))
    assert_same(ops.histogram(first).numpy(), ops.histogram(image).numpy())
    assert_same(ops.min_max_location(first)[2].numpy(), ops.min_max_location(image)[2].numpy())
    for operator in (ops.equalize_histogram, ops.integral_image, lambda x: ops.canny(x, 40, 100)):
        assert operator(first).info.layout == "NCHW"
        assert_same(operator(first).numpy(), by_channel(operator(image).numpy()))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ops.histogram(noise((4, 4)), 8, 5, 5), "low must be less than high"),
        (lambda: ops.histogram(noise((4, 4)), 0), "from 1 to 65536"),
        (lambda: ops.histogram(noise((4,))), "needs an image"),
        (lambda: ops.equalize_histogram(noise((4, 4), "int16")), "takes uint8, not int16"),
        (
            lambda: ops.mean_deviation(ops.gaussian_blur(noise((2, 9)), border="undefined")),
            "no pixel is valid",
        ),
    ],
)
def test_refusals(call, message):
    with pytest.raises(al.ArmlabError, match=message):
        call()
