from itertools import product

import cv2
import numpy as np
import pytest
from helpers.backends import assert_same, noise, saturate

import armlab as al
from armlab import ops

ORDERS = ["rgb", "bgr", "rgba", "bgra", "gray"]
YUV = ["nv12", "nv21", "i420", "yuyv", "uyvy"]
SIZES = [(2, 2), (6, 70), (4, 130)]  # 6 rows make I420's V start in the middle of a row


def pixels(height, width, order, dtype="uint8"):
    return noise((height, width) if order == "gray" else (height, width, len(order)), dtype)


def packed(y, u, v, name):
    """`u` and `v` have a value for each pixel, and are averaged here."""
    height, width = y.shape
    down = 1 if name in ("yuyv", "uyvy") else 2
    u, v = (c.reshape(height // down, down, -1, 2).mean((1, 3)) for c in (u, v))
    chroma = np.stack([v, u] if name == "nv21" else [u, v], 0 if name == "i420" else -1)
    chroma = chroma.reshape(-1, width)
    if down == 2:
        return np.vstack([y, chroma])
    return np.dstack([y, chroma] if name == "yuyv" else [chroma, y])


def yuv_planes(height, width):
    u, v = (np.kron(noise((height // 2, width // 2), seed=s), np.ones((2, 2))) for s in (1, 2))
    return noise((height, width)).astype(float), u, v


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
def test_orders_agree_with_opencv(run, dtype):
    for (source, target), size in product(product(ORDERS, ORDERS), [(1, 1), (3, 67)]):
        image = pixels(*size, source, dtype)
        code = getattr(cv2, f"COLOR_{source}2{target}".upper(), None)
        expected = image if source == target else cv2.cvtColor(image, code)
        ours = run(lambda x: ops.convert_color(x, source, target), image)
        assert_same(ours, expected, 0 if target != "gray" else 1e-4 if dtype == "float32" else 1)


@pytest.mark.parametrize("source", YUV)
def test_unpacking_agrees_with_opencv(run, source):
    for size, target in product(SIZES, ORDERS[:4]):
        frame = packed(*yuv_planes(*size), source).astype(np.uint8)
        expected = cv2.cvtColor(frame, getattr(cv2, f"COLOR_YUV2{target}_{source}".upper()))
        assert_same(run(lambda x: ops.convert_color(x, source, target), frame), expected, 1)


@pytest.mark.parametrize("full_range", [False, True])
@pytest.mark.parametrize(
    ("standard", "kr", "kb"), [("bt601", 0.299, 0.114), ("bt709", 0.2126, 0.0722)]
)
def test_both_ways_follow_the_standard(run, standard, kr, kb, full_range):
    options = {"standard": standard, "full_range": full_range}
    black, y_gain, c_gain = (0, 1, 1) if full_range else (16, 219 / 255, 224 / 255)
    for name, size in zip(YUV, SIZES[1:] * 3, strict=False):
        image = pixels(*size, "bgra")
        b, g, r, _ = np.moveaxis(image.astype(float), -1, 0)
        y = kr * r + (1 - kr - kb) * g + kb * b
        u, v = 128 + c_gain * (b - y) / (2 - 2 * kb), 128 + c_gain * (r - y) / (2 - 2 * kr)
        ours = run(lambda x: ops.convert_color(x, "bgra", name, **options), image)
        exact = packed(black + y_gain * y, u, v, name).clip(0, 255)
        np.testing.assert_allclose(ours, exact, rtol=0, atol=0.56)

        y, u, v = yuv_planes(*size)
        frame = packed(y, u, v, name).astype(np.uint8)
        y = np.maximum(y - black, 0) / y_gain
        r, b = y + (v - 128) * (2 - 2 * kr) / c_gain, y + (u - 128) * (2 - 2 * kb) / c_gain
        exact = np.dstack([r, (y - kr * r - kb * b) / (1 - kr - kb), b])
        for target, expected in (("rgb", exact), ("gray", y)):
            ours = run(lambda x: ops.convert_color(x, name, target, **options), frame)
            np.testing.assert_allclose(ours, expected.clip(0, 255), rtol=0, atol=0.56)


def test_repacking_loses_nothing(run):
    planes = yuv_planes(6, 70)
    for source, target in product(YUV, YUV):
        frame, expected = (packed(*planes, name).astype(np.uint8) for name in (source, target))
        assert_same(run(lambda x: ops.convert_color(x, source, target), frame), expected)


def test_gray_has_no_colour_in_yuv(run):
    gray = noise((4, 70))
    frame = run(lambda x: ops.convert_color(x, "gray", "nv12", full_range=True), gray)
    assert_same(frame, np.vstack([gray, np.full((2, 70), 128, np.uint8)]))


def test_hsv_agrees_with_opencv(run):
    image = noise((20, 67, 3))
    image[0], image[1, :, 1], image[2, 0] = image[0, :, :1], image[1, :, 0], 0
    expected = cv2.cvtColor(image, cv2.COLOR_BGR2HSV)
    hsv = run(lambda x: ops.convert_color(x, "bgr", "hsv"), image)
    assert_same(hsv[..., 1:], expected[..., 1:], 1)
    assert hsv[..., 0].max() < 180
    assert set(np.unique((hsv.astype(int) - expected)[..., 0] % 180)) <= {0, 1, 179}
    back = run(lambda x: ops.convert_color(x, "hsv", "bgr"), hsv)
    assert_same(back, cv2.cvtColor(hsv, cv2.COLOR_HSV2BGR), 1)

    image = image / np.float32(255)
    hsv = run(lambda x: ops.convert_color(x, "rgb", "hsv"), image)
    assert_same(hsv, cv2.cvtColor(image, cv2.COLOR_RGB2HSV), 1e-2)
    assert_same(run(lambda x: ops.convert_color(x, "hsv", "rgb"), hsv), image, 1e-5)


def test_every_pair_of_formats_converts_a_batch():
    formats, flat = [*ORDERS, "hsv", *YUV], np.full((2, 4, 6, 3), 90, np.uint8)
    flat[1] = 200
    images = {name: ops.convert_color(flat, "rgb", name).numpy() for name in formats}
    for source, target in product(formats, formats):
        assert_same(ops.convert_color(images[source], source, target).numpy(), images[target], 1)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "bool"])
@pytest.mark.parametrize("shape", [(1, 1, 1), (3, 67, 2), (3, 67, 3), (2, 70, 4), (2, 3, 6)])
def test_channels_come_apart_and_together(run, shape, dtype):
    image = noise(shape) > 99 if dtype == "bool" else noise(shape, dtype)
    assert_same(run(lambda x: ops.extract_channel(x, shape[2] - 1), image), image[..., -1])
    planes = [np.ascontiguousarray(image[..., c]) for c in range(shape[2])]
    assert_same(
        run(lambda *p: ops.combine_channels(p), *planes),
        image.squeeze(2) if shape[2] == 1 else image,
    )
    joined = run(lambda a, b: ops.combine_channels([a, b]), image, planes[0])
    assert_same(joined, np.dstack([image, planes[0]]))


def test_channels_of_a_planar_batch():
    graph, batch = al.Graph(), noise((2, 3, 4, 5))
    x = graph.input("x", batch.shape, "uint8", layout="NCHW")
    graph.output("y", ops.combine_channels([ops.extract_channel(x, c) for c in (2, 0)]))
    assert_same(al.compile(graph).run(batch)["y"], batch[:, [2, 0]])


def test_depth_conversion(run):
    image = noise((3, 67))
    wide = run(lambda x: ops.convert_depth(x, "uint16"), image)
    assert_same(wide, image * np.uint16(257))
    assert_same(run(lambda x: ops.convert_depth(x, "uint8"), wide), image)
    assert_same(
        run(lambda x: ops.convert_depth(x, "float32"), image), image / np.float32(255), 1e-6
    )
    exact = np.rint(wide / 16 - 3)
    for overflow, expected in (("saturate", saturate(exact, "uint8")), ("wrap", exact % 256)):
        ours = run(lambda x: ops.convert_depth(x, "uint8", 1 / 16, -3, overflow=overflow), wide)
        assert_same(ours, expected.astype(np.uint8))


def test_the_valid_region_follows_a_conversion():
    image = ops.box_blur(noise((8, 12, 3)), border="undefined")
    for target in ("bgra", "hsv", "gray"):
        valid = ops.convert_color(image, "rgb", target).info.valid_region
        assert valid[:2] == (slice(1, 7), slice(1, 11))
    for target in ("yuyv", "nv12"):
        valid = ops.convert_color(image, "rgb", target).info.valid_region
        assert valid[:2] == (slice(1, 7), slice(2, 10))


@pytest.mark.parametrize(
    ("shape", "dtype", "source", "target", "words"),
    [
        ((4, 4), "uint8", "rgb", "hsv", r"\(H, W, 3\), not \(4, 4\); try 'gray'"),
        ((4, 4), "uint8", "nv12", "rgb", r"H \* 3 // 2"),
        ((4, 3, 2), "uint8", "yuyv", "rgb", "even W"),
        ((1, 2, 3), "uint8", "rgb", "i420", "even height and width, not 1 x 2"),
        ((2, 2, 3), "float32", "rgb", "nv12", "YUV is uint8"),
        ((2, 2, 3), "uint16", "rgb", "hsv", "uint8 or float32"),
        ((2, 2, 3), "uint8", "rgb", "lab", "one of 'rgb'"),
    ],
)
def test_refusals_name_the_cause(shape, dtype, source, target, words):
    with pytest.raises(al.ArmlabError, match=words):
        ops.convert_color(noise(shape, dtype), source, target)
