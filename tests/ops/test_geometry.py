import cv2
import numpy as np
import pytest
from helpers.backends import BORDERS, assert_same, noise

import armlab as al
from armlab import ops

SHAPES = [(1, 1), (2, 5, 3), (23, 90), (21, 80, 3), (9, 41, 4), (4, 7, 2)]
TURN = np.array([[0.96, 0.26, -2.1], [-0.26, 0.96, 9.3]])
KEYSTONE = np.array([[1.1, 0.2, -3.2], [0.03, 0.9, 1.4], [0.002, -0.004, 1]])


def positions(matrix, height, width):
    rows, columns = np.mgrid[:height, :width]
    x, y, w = np.einsum("ij,jyx->iyx", np.linalg.inv(matrix), [columns, rows, np.ones_like(rows)])
    return x / w, y / w


def sampled(image, x, y, border, value=0):
    """Bilinear samples in float64, from an image that NumPy has padded."""
    margin, modes = 60, {"replicate": "edge", "reflect": "reflect", "constant": "constant"}
    options = {"constant_values": value} if border == "constant" else {}
    widths = [(margin, margin + 90)] * 2 + [(0, 0)]
    padded = np.pad(np.atleast_3d(image).astype(float), widths, modes[border], **options)
    (left, a), (top, b) = (np.divmod(p + margin, 1) for p in (x, y))
    total = sum(
        (wx * wy)[..., None] * padded[top.astype(int) + i, left.astype(int) + j]
        for i, wy in enumerate((1 - b, b))
        for j, wx in enumerate((1 - a, a))
    )
    return total.reshape(x.shape + image.shape[2:])


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize(("dtype", "within"), [("uint8", 0.54), ("float32", 0.02)])
def test_warps_sample_where_the_matrix_says(run, dtype, within, border):
    size, options = (25, 77), {"border": border, "border_value": 40}
    turned, keystoned = positions(np.vstack([TURN, (0, 0, 1)]), *size), positions(KEYSTONE, *size)
    maps = [p.astype(np.float32) for p in keystoned]
    for shape in SHAPES:
        image = noise(shape, dtype)
        ours = run(
            lambda x, map_x, map_y: (
                ops.warp_affine(x, TURN, size, **options),
                ops.warp_perspective(x, KEYSTONE, size, **options),
                ops.warp_perspective(x, np.linalg.inv(KEYSTONE), size, inverse=True, **options),
                ops.remap(x, map_x, map_y, **options),
            ),
            image,
            *maps,
        )
        for result, where in zip(ours, [turned, *[keystoned] * 3], strict=True):
            assert result.dtype == dtype
            np.testing.assert_allclose(result, sampled(image, *where, border, 40), 0, within)


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize(("interpolation", "within"), [("nearest", 0), ("bilinear", 8)])
def test_warps_follow_opencv(run, interpolation, within, border):
    image = noise((30, 90, 3))
    options = {"flags": int(interpolation == "bilinear"), "borderMode": BORDERS[border]}
    for ours, peer, matrix in [
        (ops.warp_affine, cv2.warpAffine, TURN),
        (ops.warp_perspective, cv2.warpPerspective, KEYSTONE),
    ]:
        result = run(lambda x: ours(x, matrix, None, interpolation, border=border), image)
        expected = peer(image, matrix, (90, 30), **options)
        assert (abs(result.astype(int) - expected) > within).mean() < 0.002


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32"])
def test_a_whole_shift_moves_values_untouched(run, dtype):
    image = noise((5, 70), dtype)
    if dtype == "float32":
        image[2, 9] = np.nan
    shifted = run(lambda x: ops.warp_affine(x, [[1, 0, 2], [0, 1, 1]], border="constant"), image)
    np.testing.assert_array_equal(shifted, np.pad(image, [(1, 0), (2, 0)])[:5, :70])


def test_remap_takes_any_number_and_serves_a_batch(run):
    batch = noise((2, 3, 4, 1), "int64")
    map_x = np.array([[np.nan, -np.inf, 1e30, 1.5, 0]], np.float32)
    options = {"border": "constant", "border_value": 7}
    ours = run(lambda x, m: ops.remap(x, m, [[1] * 5], "nearest", **options), batch, map_x)
    for result, image in zip(ours, batch, strict=True):
        assert result.ravel().tolist() == [7, 7, 7, image[1, 2, 0], image[1, 0, 0]]


def test_remap_of_a_planar_batch():
    graph, batch = al.Graph(), noise((2, 3, 4, 5))
    rows, columns = np.mgrid[3:-1:-1, :2]
    x = graph.input("x", batch.shape, "uint8", layout="NCHW")
    graph.output("y", ops.remap(x, columns, rows))
    assert_same(al.compile(graph).run(batch)["y"], batch[:, :, ::-1, :2])


@pytest.mark.parametrize("matrix", [np.eye(3), np.vstack([TURN, (0, 0, 1)]), KEYSTONE, -KEYSTONE])
def test_a_warps_valid_region_is_the_largest_that_reads_valid_pixels(matrix):
    image = ops.box_blur(noise((20, 24)), border="undefined")
    x, y = positions(matrix, 20, 24)
    good = (x >= 1) & (x <= 22) & (y >= 1) & (y <= 18)
    largest = max(
        good[top:bottom].all(0).sum() * (bottom - top)
        for top in range(20)
        for bottom in range(top + 1, 21)
    )
    inside = good[ops.warp_perspective(image, matrix).info.valid_region]
    assert inside.all() and inside.size == largest


def test_a_defined_border_keeps_a_warp_valid():
    image = noise((20, 24))
    assert ops.warp_affine(image, TURN).info.valid_region == (slice(0, 20), slice(0, 24))
    shifted = ops.warp_affine(image, [[1, 0, 2.5], [0, 1, -3]], border="undefined")
    assert shifted.info.valid_region == (slice(0, 17), slice(3, 24))


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_crop_flip_and_turn(run, dtype):
    for shape in SHAPES:
        image = noise(shape, dtype)
        flips = {"horizontal": 1, "vertical": 0, "both": (0, 1)}
        ours = run(
            lambda x: (
                *(ops.flip(x, direction) for direction in flips),
                *(ops.rotate90(x, turns) for turns in range(-1, 4)),
                ops.crop(x, (shape[0] // 2, shape[1] // 3)),
                ops.crop(x, (0, shape[1] - 1), (1, 1)),
            ),
            image,
        )
        expected = [np.flip(image, axis) for axis in flips.values()]
        expected += [np.rot90(image, turns) for turns in range(-1, 4)]
        expected += [image[shape[0] // 2 :, shape[1] // 3 :], image[:1, -1:]]
        for result, wanted in zip(ours, expected, strict=True):
            assert_same(result, wanted)


def test_two_pairs_pad_the_height_and_width(run):
    image = noise((5, 7, 3))
    ours = run(lambda x: ops.pad(x, [(1, 2), (3, 4)], "reflect"), image)
    assert_same(ours, cv2.copyMakeBorder(image, 1, 2, 3, 4, cv2.BORDER_REFLECT_101))


def test_the_valid_region_moves_with_the_pixels():
    image = ops.crop(ops.box_blur(noise((10, 12, 3)), 5, border="undefined"), (0, 3))
    assert image.info.valid_region[:2] == (slice(2, 8), slice(0, 7))
    assert ops.rotate90(image).info.valid_region[:2] == (slice(2, 9), slice(2, 8))


def test_letterbox(run):
    image = noise((30, 80, 3))
    small = cv2.resize(image, (32, 12))
    for align, top in (("center", 10), ("top_left", 0)):
        expected = np.pad(small, [(top, 21 - top), (0, 0), (0, 0)], constant_values=114)
        assert_same(
            run(lambda x: ops.letterbox(x, (33, 32), align=align, fill=114), image), expected, 1
        )
    assert run(lambda x: ops.letterbox(x, (4, 4)), noise((1, 99))).shape == (4, 4)


@pytest.mark.parametrize("original", [(120, 200), (200, 80)])
@pytest.mark.parametrize("align", ["center", "top_left"])
def test_a_box_found_in_a_letterbox_maps_back(run, original, align):
    image, size = np.zeros(original, np.uint8), (50, 50)
    image[20:100, 32:60] = 255
    rows, columns = np.nonzero(ops.letterbox(image, size, align=align).numpy())
    found = np.array(
        [[columns.min(), rows.min(), columns.max() + 1, rows.max() + 1], [0, 0, 50, 50]]
    )
    expected = np.array([[32, 20, 60, 100], [0, 0, *original[::-1]]], np.float32)
    swapped = expected[:, [1, 0, 3, 2]]
    options = {"order": "xyxy", "normalized": False, "align": align}
    pixels, shares = run(lambda b, x: ops.unletterbox(b, x, size, **options), found, image)
    assert_same(pixels, expected, 1e-3)
    assert_same(shares, swapped / np.float32(original * 2), 1e-6)
    detected = np.float32(found[None, :, [1, 0, 3, 2]] / 50)
    pixels, _ = run(lambda b, x: ops.unletterbox(b, x, size, align=align), detected, image)
    assert_same(pixels, swapped[None], 1e-3)


@pytest.mark.parametrize(("dtype", "within"), [("uint8", 0), ("float32", 1e-3)])
def test_pyramids_agree_with_opencv(run, dtype, within):
    image = noise((27, 70, 3), dtype)
    levels = run(lambda x: ops.gaussian_pyramid(x, 4, border="reflect"), image)
    details = run(lambda x: ops.laplacian_pyramid(x, 4, border="reflect"), image)
    expected = image
    for level, detail in zip(levels[:-1], details, strict=False):
        assert_same(level, expected, within)
        expected = cv2.pyrDown(expected)
        enlarged = cv2.pyrUp(expected, dstsize=level.shape[1::-1])
        difference = level.astype("int16" if dtype == "uint8" else dtype) - enlarged
        assert_same(detail[:-2, :-2], difference[:-2, :-2], within)
    assert_same(levels[-1], expected, within)
    assert_same(details[-1], expected, within)


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("dtype", ["uint8", "int8", "uint16", "float32"])
def test_a_laplacian_pyramid_gives_the_image_back(run, dtype, border):
    for shape, count in zip(SHAPES, [3, 1, 5, 2], strict=False):
        image = noise(shape, dtype)
        ours = run(
            lambda x: ops.reconstruct_pyramid(
                ops.laplacian_pyramid(x, count, border=border), border=border
            ),
            image,
        )
        assert_same(ours, image, 1e-3)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda x: ops.warp_affine(x, np.eye(3)), "2 rows of 3 finite numbers"),
        (lambda x: ops.warp_affine(x, [[1, 2, 0], [2, 4, 0]]), "no inverse"),
        (lambda x: ops.warp_perspective(x, np.zeros((3, 3))), "no inverse"),
        (lambda x: ops.remap(x, x, x[1:]), "one shape"),
        (lambda x: ops.crop(x, (2, 2), (7, 2)), r"8 x 8 does not hold 7 x 2 pixels at \(2, 2\)"),
        (lambda x: ops.crop(x, (8, 0)), "does not hold the origin"),
        (lambda x: ops.rotate90(x, 90), "from -3 to 3"),
        (lambda x: ops.unletterbox(x, x, (9, 9)), "a box's 4"),
        (lambda x: ops.reconstruct_pyramid([x[:4, :4], x]), r"must be \(2, 2\)"),
    ],
)
def test_refusals_name_the_cause(call, words):
    with pytest.raises(al.ArmlabError, match=words):
        call(noise((8, 8)))
