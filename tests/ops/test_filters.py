import cv2
import numpy as np
import pytest
from helpers.backends import BORDERS, assert_same, noise, saturate

import armlab as al
from armlab import ops

SHAPES = [(1, 1), (2, 5, 3), (13, 150), (9, 41, 4), (4, 7, 5)]
EDGES = {"replicate": "edge", "reflect": "reflect", "constant": "constant"}


def windows(image, height, width, border, value=0):
    """Each pixel's window on the last two axes, straight from NumPy."""
    widths = [(side // 2, (side - 1) // 2) for side in (height, width)] + [(0, 0)] * (
        image.ndim - 2
    )
    options = {"constant_values": value} if border == "constant" else {}
    padded = np.pad(image, widths, EDGES[border], **options)
    return np.lib.stride_tricks.sliding_window_view(padded, (height, width), (0, 1))


def correlated(image, kernel, border, value=0):
    return (windows(image.astype(float), *kernel.shape, border, value) * kernel).sum((-2, -1))


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32"])
def test_box_blur_is_the_rounded_mean(run, dtype, border):
    for shape, size in zip(SHAPES * 2, [3, 3, 3, 5, 1, 63, 7, 15, 17, 9], strict=True):
        image = noise(shape, dtype)
        exact = windows(image.astype(float), size, size, border, 9).mean((-2, -1))
        ours = run(lambda x: ops.box_blur(x, size, border=border, border_value=9), image)
        assert_same(ours, saturate(exact, dtype), {"uint8": 0, "int16": 1}.get(dtype, 1e-3))


@pytest.mark.parametrize("size", range(3, 64, 6))
def test_box_blur_rounds_every_sum(size):
    ramp = np.arange(256 * size + 200) // size
    image = np.minimum((ramp + np.arange(size)[:, None] / size), 255.9).astype(np.uint8)
    image[0, ::2] = image[0, ::2] // 2 * 2
    sums = cv2.boxFilter(image, cv2.CV_32S, (size, size), None, None, False, cv2.BORDER_REPLICATE)
    assert_same(ops.box_blur(image, size).numpy(), saturate(sums / size**2, "uint8"))


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize(
    ("dtype", "result", "within"),
    [
        ("uint8", None, 0.6),
        ("uint8", "int16", 0.6),
        ("uint8", "float32", 1e-2),
        ("int16", None, 0.6),
    ],
)
def test_filter2d(run, dtype, result, within, border):
    kernels = [(3, 3, 0.005), (1, 1, 0.02), (2, 4, 0.003), (7, 5, 0.001), (3, 1, 0.5)]
    for shape, (height, width, gain) in zip(SHAPES, kernels, strict=True):
        image, kernel = noise(shape, dtype), noise((height, width), float) * gain
        ours = run(
            lambda x: ops.filter2d(x, kernel, dtype=result, border=border, border_value=7), image
        )
        exact = correlated(image, kernel, border, 7)
        if ours.dtype.kind != "f":
            exact = exact.clip(np.iinfo(ours.dtype).min, np.iinfo(ours.dtype).max)
        assert ours.dtype == (result or dtype)
        np.testing.assert_allclose(ours, exact, rtol=0, atol=within)


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_an_even_kernel_is_centred_as_in_opencv(run, dtype):
    image, kernel = noise((9, 70, 3), dtype), np.array([[1, 0, -2, 3], [0, 1, -1, -1]], float)
    ours = run(lambda x: ops.filter2d(x, kernel, border="reflect"), image)
    assert_same(ours, cv2.filter2D(image, -1, kernel), 1e-3)


@pytest.mark.parametrize(
    ("vertical", "horizontal", "result"),
    [
        ((0.25, 0.5, 0.25), (0.125, 0.75, 0.125), None),
        ((1, 2, 1), (-1, 0, 1), "int16"),
        ((0.3, 0.7), (0.1, 0.2, 0.4, 0.2, 0.1), None),
        ((300,), (1, -1), "int16"),
    ],
)
def test_separable_filter(run, vertical, horizontal, result):
    for shape in SHAPES:
        image = noise(shape)
        ours = run(lambda x: ops.separable_filter(x, vertical, horizontal, dtype=result), image)
        exact = correlated(image, np.outer(vertical, horizontal), "replicate")
        assert ours.dtype == (result or "uint8")
        np.testing.assert_allclose(ours, exact.clip(-32768, 32767), rtol=0, atol=0.501)


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize(("dtype", "result"), [("uint8", "int16"), ("float32", "float32")])
def test_scharr_and_laplacian_agree_with_opencv(run, dtype, result, border):
    within = 0 if dtype == "uint8" else 0.05
    for shape, size in zip(SHAPES, [1, 5, 1, 3, 7], strict=True):
        image = noise(shape, dtype)
        wide, edge = image.astype(float), BORDERS[border]
        dx, dy, curvature = run(
            lambda x: (*ops.scharr(x, border=border), ops.laplacian(x, size, border=border)), image
        )
        assert_same(dx, saturate(cv2.Scharr(wide, -1, 1, 0, borderType=edge), result), within)
        assert_same(dy, saturate(cv2.Scharr(wide, -1, 0, 1, borderType=edge), result), within)
        exact = cv2.Laplacian(wide, -1, ksize=size, borderType=edge)
        assert_same(curvature, saturate(exact, result), within)


def test_phase_stays_under_a_whole_turn(run):
    dx, dy = noise((9, 70), "float32"), noise((9, 70), "float32", seed=1)
    dx[0, :5], dy[0, :5] = [0, 1, -1, 0, 1], [0, 0, 0, -1, -1e-20]
    degrees, radians = run(lambda a, b: (ops.phase(a, b), ops.phase(a, b, "radians")), dx, dy)
    assert degrees[0, :5].tolist() == [0, 0, 180, 270, 0]
    exact = np.arctan2(dy, dx)[1:] % (2 * np.pi)
    assert_same(radians[1:], exact, 1e-5)
    assert_same(degrees[1:], np.degrees(exact), 1e-3)


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32"])
def test_ranks_under_a_mask(run, dtype, border):
    masks = [noise((3, 3)) > 99, np.ones((5, 5)), np.ones((3, 3)), noise((4, 7)) > 99, [[1, 1]]]
    for shape, mask in zip(SHAPES, map(np.array, masks), strict=True):
        image, options = noise(shape, dtype), {"mask": mask, "border": border, "border_value": 50}
        ranks = (ops.erode, ops.median_blur, ops.dilate)
        ours = run(lambda x: tuple(rank(x, **options) for rank in ranks), image)
        ordered = np.sort(windows(image, *mask.shape, border, 50)[..., mask != 0])
        for result, index in zip(ours, (0, ordered.shape[-1] // 2, -1), strict=True):
            assert_same(result, ordered[..., index])


@pytest.mark.parametrize("size", [1, 3, 5, 7, 17])
def test_ranks_agree_with_opencv(run, size):
    image = noise((11, 50, 3))
    assert_same(run(lambda x: ops.median_blur(x, size), image), cv2.medianBlur(image, size))
    shapes = {"rectangle": cv2.MORPH_RECT, "cross": cv2.MORPH_CROSS, "ellipse": cv2.MORPH_ELLIPSE}
    for shape, code in shapes.items():
        element = cv2.getStructuringElement(code, (size, size))
        low, high = run(lambda x: (ops.erode(x, size, shape), ops.dilate(x, size, shape)), image)
        assert_same(low, cv2.erode(image, element))
        assert_same(high, cv2.dilate(image, element))


def test_nan_ranks_as_infinity(run):
    image = np.array([[1, np.nan, 2, 3]], np.float32)
    low, high = run(lambda x: (ops.erode(x), ops.dilate(x)), image)
    assert (low.tolist(), high.tolist()) == ([[1, 1, 2, 2]], [[np.inf, np.inf, np.inf, 3]])


def test_the_valid_region_shrinks_through_a_chain():
    x = ops.box_blur(noise((16, 16)), border="undefined")
    assert x.info.valid_region == (slice(1, 15), slice(1, 15))
    x = ops.erode(ops.filter2d(x, np.ones((1, 5))), mask=np.ones((3, 1)))
    assert ops.laplacian(ops.median_blur(x)).info.valid_region == (slice(4, 12), slice(5, 11))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda x: ops.box_blur(x, 4097), "whole number from 1 to 4096"),
        (lambda x: ops.filter2d(x, [[1, 2], [3]]), "1 to 63 rows of 1 to 63 finite numbers"),
        (lambda x: ops.filter2d(x, np.ones((64, 3))), "1 to 63 rows"),
        (lambda x: ops.filter2d(x, [[np.nan]]), "finite"),
        (lambda x: ops.separable_filter(x, [1] * 64, [1]), "1 to 63 weights"),
        (lambda x: ops.erode(x, mask=[[0]]), "0 everywhere"),
        (lambda x: ops.dilate(x, border="constant", border_value=256), "from 0 to 255"),
        (lambda x: ops.median_blur(x[0]), r"shape \(H, W\)"),
    ],
)
def test_refusals_name_the_cause(call, words):
    with pytest.raises(al.ArmlabError, match=words):
        call(noise((8, 8)))
