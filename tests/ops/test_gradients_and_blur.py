import cv2
import numpy as np
import pytest
from helpers.backends import BORDERS, assert_same, noise, saturate

import armlab as al
from armlab import ops

SHAPES = [(1, 1), (2, 5, 3), (33, 70), (17, 41, 4)]


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("size", [1, 3, 5, 9])
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_binomial_blur(run, dtype, size, border):
    taps = np.polynomial.polynomial.polypow([0.5, 0.5], size - 1)
    for shape in SHAPES:
        image = noise(shape, dtype)
        exact = cv2.sepFilter2D(image.astype(float), -1, taps, taps, borderType=BORDERS[border])
        ours = run(lambda x: ops.gaussian_blur(x, size, border=border), image)
        if dtype == "uint8":
            assert_same(ours, np.floor(exact + 0.5).astype(dtype))
        else:
            assert_same(ours, exact.astype(dtype), 1e-3)


@pytest.mark.parametrize(("size", "sigma"), [(5, 0.3), (7, 1.5), (21, 4), (63, 1000)])
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_blur_with_sigma_agrees_with_opencv(run, dtype, size, sigma):
    image = noise((50, 61, 3), dtype)
    expected = cv2.GaussianBlur(image, (size, size), sigma, borderType=cv2.BORDER_REPLICATE)
    ours = run(lambda x: ops.gaussian_blur(x, size, sigma), image)
    assert_same(ours, expected, 1 if dtype == "uint8" else 1e-3)


@pytest.mark.parametrize("size", range(1, 64, 2))
def test_blur_keeps_a_flat_image_flat(size):
    flat = np.full((5, 5), 255, np.uint8)
    for sigma in (None, 0.01, 3, 1000):
        assert_same(ops.gaussian_blur(flat, size, sigma).numpy(), flat)


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("size", [3, 5, 7])
@pytest.mark.parametrize(("dtype", "result"), [("uint8", "int16"), ("float32", "float32")])
def test_sobel_agrees_with_opencv(run, dtype, result, size, border):
    for shape in SHAPES:
        image = noise(shape, dtype)
        gradients = run(lambda x: ops.sobel(x, size, border=border), image)
        for ours, order in zip(gradients, [(1, 0), (0, 1)], strict=True):
            wide = image.astype(float)
            exact = cv2.Sobel(wide, -1, *order, ksize=size, borderType=BORDERS[border])
            assert_same(ours, saturate(exact, result), 0 if dtype == "uint8" else 0.05)


@pytest.mark.parametrize("dtype", ["int16", "float32"])
def test_magnitude(run, dtype):
    dx, dy = noise((9, 70), dtype, 1), noise((9, 70), dtype, 2)
    a, b = dx.astype(float), dy.astype(float)
    l1 = run(lambda x, y: ops.magnitude(x, y, "l1"), dx, dy)
    assert_same(l1, saturate(abs(a) + abs(b), dtype), 1e-4)
    error = np.abs(run(ops.magnitude, dx, dy) - np.minimum(np.hypot(a, b), 32767)).max()
    assert error <= (0.505 if dtype == "int16" else 1e-4)


def test_an_undefined_border_leaves_14_by_14_valid_and_all_of_it_computed():
    image = noise((16, 16))
    blurred = ops.gaussian_blur(image, border="undefined")
    valid = blurred.info.valid_region
    assert valid == (slice(1, 15), slice(1, 15))
    assert_same(blurred.numpy()[valid], cv2.GaussianBlur(image, (3, 3), 0)[valid])


def test_the_valid_region_carries_through_a_chain():
    blurred = ops.gaussian_blur(noise((16, 16)), 5, border="undefined")
    edges = ops.threshold(ops.magnitude(*ops.sobel(blurred)), 9)
    assert edges.info.valid_region == (slice(3, 13), slice(3, 13))


def test_wrong_operands_are_named():
    with pytest.raises(al.ArmlabError, match="size must be an odd number from 1 to 63, not 4"):
        ops.gaussian_blur(noise((4, 4)), 4)
    with pytest.raises(ValueError, match=r"needs an image .* not \(4,\)"):
        ops.sobel(noise(4))
    with pytest.raises(TypeError, match="float64 is not supported"):
        ops.sobel(np.zeros((4, 4)))
    with pytest.raises(ValueError, match="they need one shape"):
        ops.magnitude(noise((4, 4)), noise((4, 5)))
