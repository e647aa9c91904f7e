"""From a sensor's bytes to a list of parts, against OpenCV."""

import cv2
import numpy as np
import pytest
from helpers.backends import BORDERS, assert_same, graph_of, noise
from ops.camera.running import run

import armlab as al
from armlab import ops

CAMERA = np.array([[70, 0, 41.5], [0, 72, 24], [0, 0, 1]])


def smooth(height, width, channels=None, seed=0):
    coarse = noise((height // 6 + 2, width // 6 + 2, channels or 1), seed=seed)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
def test_a_demosaic_is_opencvs(dtype):
    raw, patterns = noise((7, 133), dtype), ("rggb", "grbg", "gbrg", "bggr")
    forms = [(pattern, order) for pattern in patterns for order in ("rgb", "bgr")]
    found = run(lambda x: tuple(ops.convert_color(x, f"bayer_{p}", o) for p, o in forms), raw)
    for ours, (pattern, order) in zip(found, forms, strict=True):
        code = getattr(cv2, f"COLOR_Bayer{pattern.upper()}2{order.upper()}")
        assert_same(ours, cv2.cvtColor(raw, code))


def test_a_mosaic_keeps_each_pixels_own_colour():
    rgb = noise((5, 6, 3))
    mosaic = ops.convert_color(rgb, "rgb", "bayer_gbrg").numpy()
    for (row, column), channel in zip(np.ndindex(2, 2), (1, 2, 0, 1), strict=True):
        assert_same(mosaic[row::2, column::2], rgb[row::2, column::2, channel])


@pytest.mark.parametrize(("bits", "group"), [(10, 4), (12, 2)])
def test_packed_rows_give_their_pixels(bits, group):
    pixels = (noise((3, 11, group), "uint16") >> (16 - bits)).astype(int)
    low = ((pixels % 2 ** (bits - 8)) << (bits - 8) * np.arange(group)).sum(2, keepdims=True)
    rows = np.dstack([pixels >> (bits - 8), low]).reshape(3, -1).astype(np.uint8)
    expected = pixels.reshape(3, -1).astype(np.uint16)
    assert_same(run(lambda x: ops.unpack_raw(x, bits), rows), expected)
    padded = np.pad(rows, ((0, 0), (0, 7)))
    assert_same(run(lambda x: ops.unpack_raw(x, bits, 21), padded), expected[:, :21])


def test_pairs_of_bytes_are_little_endian():
    pixels = noise((3, 7), "uint16")
    assert_same(ops.unpack_raw(pixels.astype("<u2").view(np.uint8), 16).numpy(), pixels)


def test_white_balance():
    raw = noise((9, 37, 3), "uint16") >> 6
    ours = ops.white_balance(raw, (2, 1, 1.5), black=64, bits=10, dtype="uint8").numpy()
    expected = np.clip((raw - 64.0) * (2, 1, 1.5) * 255 / 959, 0, 255)
    assert ours.dtype == np.uint8 and abs(ours - expected).max() <= 0.501
    tinted = (noise((2, 9, 37, 3)) * [[[[0.3, 0.7, 0.5]]], [[[0.6, 0.4, 0]]]]).astype(np.uint8)
    means = ops.white_balance(tinted).numpy().mean(axis=(1, 2))
    assert np.ptp(means[0]) < 0.5 and abs(means[1, 0] - means[1, 1]) < 0.5 and means[1, 2] == 0


@pytest.mark.parametrize("count", [4, 5, 12])
def test_undistort_is_opencvs(count):
    image, wider = smooth(50, 83, 3), CAMERA * [[0.8, 1, 1], [1, 0.8, 1], [1, 1, 1]]
    lens = np.array([[-0.3, 0.1, 0.01, -0.02, 0.03, 0.1, 0.02, 0.01, 0.01, 0.02, -0.01, 0.01]])
    lens, new = lens[:, :count], wider if count == 5 else None
    ours = run(lambda x: ops.undistort(x, CAMERA, lens, new_camera_matrix=new), image)
    wrong = abs(ours - cv2.undistort(image, CAMERA, lens, None, new).astype(int))
    assert (wrong > 1).mean() < 1e-3 and (wrong > 0).mean() < 0.02  # positions on a tie


@pytest.mark.parametrize(
    ("size", "limit", "tiles"),
    [((64, 144), 2, (8, 8)), ((48, 131), 3.5, (3, 5)), ((9, 70), 0, (1, 2))],
)
def test_clahe_is_opencvs(size, limit, tiles):
    image = smooth(*size) // 3 + 40
    expected = cv2.createCLAHE(limit, tiles[::-1]).apply(image)
    ours = run(lambda x: ops.clahe(x, limit, tiles), image)
    assert_same(ours, expected, within=1)
    assert (ours != expected).mean() < 0.01


def test_otsus_level_is_opencvs():
    images = [smooth(30, 41, seed=seed) // (1 + seed % 3) + seed for seed in range(12)]
    images.append(np.full((30, 41), 9, np.uint8))

    def build(x):
        return (level := ops.otsu_level(x)), ops.threshold(x, level)

    levels, masks = run(build, np.stack(images)[..., None])
    for image, level, mask in zip(images, levels, masks, strict=True):
        expected = cv2.threshold(image, 0, 255, cv2.THRESH_OTSU)
        assert level == expected[0]
        assert_same(mask[..., 0], expected[1])


def test_otsus_sums_do_not_overflow_in_a_large_image():
    image = np.tile(smooth(30, 40) // 4 + 190, (130, 70))
    assert ops.otsu_level(image).numpy() == cv2.threshold(image, 0, 255, cv2.THRESH_OTSU)[0]


def test_a_level_may_be_a_tensor():
    image = smooth(20, 70)
    expected = cv2.threshold(image, 0, 255, cv2.THRESH_OTSU)[1]
    assert_same(ops.threshold(image, ops.otsu_level(image)).numpy(), expected)
    assert_same(
        ops.threshold_at(image, np.array(99.5, "f4")).numpy(), ops.threshold(image, 99).numpy()
    )


@pytest.mark.parametrize(
    ("method", "size", "offset"),
    [
        ("mean", 3, 2),
        ("mean", 11, 2.5),
        ("mean", 101, -3),
        ("gaussian", 7, 0),
        ("gaussian", 9, 1.5),
        ("gaussian", 11, 2),
        ("gaussian", 75, 2),
    ],
)
def test_an_adaptive_threshold_is_opencvs(method, size, offset):
    image, kind = smooth(40, 133), getattr(cv2, f"ADAPTIVE_THRESH_{method.upper()}_C")
    for invert in (False, True):
        ours = ops.adaptive_threshold(image, size, offset, method, invert=invert).numpy()
        assert (
            ours != cv2.adaptiveThreshold(image, 255, kind, int(invert), size, offset)
        ).mean() < 1e-3


@pytest.mark.parametrize("border", BORDERS)
def test_a_box_may_have_any_size(border):
    sizes = (2, 2), (17, 17), (70, 5), (1, 201)
    for image, within in ((noise((21, 45, 3)), 1), (noise((21, 45), "float32"), 1e-3)):
        blurs = run(
            lambda x: tuple(ops.box_blur(x, h, width=w, border=border) for h, w in sizes), image
        )
        for ours, size in zip(blurs, sizes, strict=True):
            assert_same(ours, cv2.blur(image, size[::-1], borderType=BORDERS[border]), within)


def test_the_largest_box_does_not_overflow():
    assert (ops.box_blur(np.full((2, 3), 255, np.uint8), 4096).numpy() == 255).all()


@pytest.mark.parametrize("connectivity", [4, 8])
@pytest.mark.parametrize(("width", "share"), [(1, 0.5), (64, 0.45), (131, 0.6), (128, 1)])
def test_components_are_opencvs(connectivity, width, share):
    mask = np.maximum(noise((23, width)), 1) * (noise((23, width), seed=1) < 256 * share)
    results = ops.connected_components(mask, connectivity, 999)
    labels, boxes, areas, centres, count = (each.numpy() for each in results)
    total, expected, stats, middles = cv2.connectedComponentsWithStatsWithAlgorithm(
        mask, connectivity, cv2.CV_32S, cv2.CCL_SAUF
    )
    assert_same(labels, expected)
    left, top, wide, high, pixels = stats[1:].T
    assert count == total - 1 and not boxes[count:].any() and not areas[count:].any()
    assert_same(boxes[:count], np.c_[top, left, top + high, left + wide])
    assert_same(areas[:count], pixels)
    np.testing.assert_allclose(centres[:count], middles[1:], atol=1e-4)


def test_any_channel_puts_a_pixel_in_the_mask():
    mask = np.zeros((2, 4, 3), np.uint8)
    mask[0, 0, 0] = mask[0, 1, 2] = mask[1, 3, 1] = 9
    assert ops.connected_components(mask)[0].numpy().tolist() == [[1, 1, 0, 0], [0, 0, 0, 2]]


def test_too_many_components_or_none_show_in_the_count():
    masks = np.zeros((2, 5, 9, 1), bool)
    masks[0, ::2, ::2] = True
    labels, _, areas, _, count = (x.numpy() for x in ops.connected_components(masks, max_count=4))
    assert count.tolist() == [15, 0] and labels.max() == 15
    assert areas.tolist() == [[1] * 4, [0] * 4]


def test_the_steps_before_a_histogram_stream():
    def build(x):
        rgb = ops.convert_color(ops.unpack_raw(x), "bayer_rggb", "rgb")
        rgb = ops.white_balance(rgb, (2, 1, 1.5), bits=10, dtype="uint8")
        return ops.adaptive_threshold(ops.convert_color(rgb, "rgb", "gray"), 21)

    graph = graph_of(build, raw := noise((240, 400)))
    small, plain = al.compile(graph, optimize="memory", threads=1), al.compile(graph, debug=True)
    assert all(
        step.streaming.startswith("streams") for step in small.steps if step.kernel != "alias"
    )
    assert_same(small.run(raw)["0"], plain.run(raw)["0"])


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda x: ops.unpack_raw(x), "if the rows are padded"),
        (lambda x: ops.unpack_raw(x, width=9), "hold 4 pixels"),
        (lambda x: ops.convert_color(x[:2], "bayer_rggb", "rgb"), "at least 3 by 3"),
        (lambda x: ops.undistort(x, CAMERA.T, [0] * 4), "a camera matrix is"),
        (lambda x: ops.undistort(x, CAMERA, [0.1] * 14), "a tilted sensor"),
        (lambda x: ops.clahe(x), "too small for"),
        (lambda x: ops.white_balance(x, black=255), "less than white"),
    ],
)
def test_mistakes_are_named(call, words):
    with pytest.raises(al.ArmlabError, match=words):
        call(noise((8, 8)))
