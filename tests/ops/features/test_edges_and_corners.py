import cv2
import numpy as np
import pytest
from helpers.backends import assert_same, graph_of, noise
from numpy.lib.stride_tricks import sliding_window_view

import armlab as al
from armlab import ops
from armlab.graph.operator import OPERATORS

BORDERS = {
    "replicate": cv2.BORDER_REPLICATE,
    "reflect": cv2.BORDER_REFLECT_101,
    "constant": cv2.BORDER_CONSTANT,
}


@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (40, 1), (67, 131), (45, 70, 3), (20, 9, 2)])
@pytest.mark.parametrize(("size", "norm"), [(3, "l1"), (3, "l2"), (5, "l1"), (5, "l2")])
def test_canny_is_opencvs(run, scene, shape, size, norm):
    image, (low, high) = scene(shape), (40.5, 200) if size == 3 else (2500, 500)
    expected = cv2.Canny(image, low, high, apertureSize=size, L2gradient=norm == "l2")
    assert_same(run(lambda x: ops.canny(x, low, high, size=size, norm=norm), image), expected)


@pytest.mark.parametrize("border", BORDERS)
def test_canny_takes_each_border(scene, border):
    image = scene((40, 50))
    dx, dy = (cv2.Sobel(image, cv2.CV_16S, x, 1 - x, borderType=BORDERS[border]) for x in (1, 0))
    assert_same(ops.canny(image, 40, 200, border=border).numpy(), cv2.Canny(dx, dy, 40, 200))


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_canny_follows_a_long_weak_edge_on_any_number_of_threads(threads):
    image = np.zeros((400, 600), np.uint8)
    turn = np.linspace(0, 30 * np.pi, 4000)
    spiral = np.int32([300 + 2 * turn * np.cos(turn), 200 + 2 * turn * np.sin(turn)]).T
    cv2.polylines(image, [spiral], False, 30, 4)
    y, x = np.ogrid[-200:200, -300:300]
    image = np.uint8(image * (1 + 4 * np.exp(-(x * x + y * y) / 1000)))  # strong in the middle only
    plan = al.compile(graph_of(lambda x: ops.canny(x, 40, 300), image), threads=threads)
    edges = plan.run(image)["0"]
    assert_same(edges, cv2.Canny(image, 40, 300))
    assert np.count_nonzero(edges) > 5000
    assert any("irregular" in step.reason for step in plan.steps if "hysteresis" in step.kernel)


def test_an_invalid_edge_strengthens_nothing():
    image = np.zeros((12, 20), np.uint8)
    image[6:] = 20
    image[6:, 0] = 255
    assert ops.canny(image, 40, 300).numpy()[2:-2, 2:-2].any()
    edges = ops.canny(image, 40, 300, border="undefined")
    assert edges.info.valid_region == (slice(2, 10), slice(2, 18))
    assert not edges.numpy().any()
    tiny = ops.canny(image[:3], 40, 300, border="undefined")
    assert tiny.numpy()[tiny.info.valid_region].size == 0


@pytest.mark.parametrize("ties", ["keep", "last", "drop"])
@pytest.mark.parametrize(
    ("shape", "dtype", "border"),
    [((1, 1), "uint8", "constant"), ((19, 45), "uint8", "edge"), ((7, 9, 3), "float32", "reflect")],
)
def test_non_max_suppression(run, ties, shape, dtype, border):
    image = (noise(shape) // 40 + 1).astype(dtype)
    padded = np.pad(image, [(1, 1), (1, 1), (0, 0)][: image.ndim], border)
    around = sliding_window_view(padded, (3, 3), (0, 1)).reshape(*shape, 9)
    earlier, later = around[..., :4].max(-1), around[..., 5:].max(-1)
    kept = (image > earlier if ties == "drop" else image >= earlier) & (
        image >= later if ties == "keep" else image > later
    )
    border = border.replace("edge", "replicate")
    assert_same(run(lambda x: ops.non_max_suppression(x, ties, border=border), image), image * kept)


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize(
    ("dtype", "block", "size"), [("uint8", 3, 3), ("uint8", 5, 7), ("float32", 7, 5)]
)
def test_harris_response_is_opencvs(run, scene, border, dtype, block, size):
    image = scene((37, 53)).astype(dtype)
    expected = cv2.cornerHarris(image, block, size, 0.05, borderType=BORDERS[border])
    ours = run(lambda x: ops.harris_response(x, block, 0.05, size=size, border=border), image)
    assert_same(ours, expected, 1e-5 * abs(expected).max())


def assert_list(ours, corners, capacity):
    """`corners` are (x, y, score), in any order."""
    best = sorted(corners, key=lambda c: (-c[2], c[1], c[0]))[:capacity]
    table = np.float32(best + [(-1, -1, 0)] * (capacity - len(best)))
    for actual, expected in zip(
        ours, (table[:, :2], table[:, 2], np.int32(len(best))), strict=True
    ):
        assert_same(np.asarray(actual), expected)


@pytest.mark.parametrize(
    ("capacity", "quality", "spacing"), [(500, 0.01, 1), (7, 0, 3), (90, 0.1, 0), (40, 1, 9)]
)
def test_harris_corners_are_the_highest_peaks(run, scene, capacity, quality, spacing):
    image = np.tile(scene((31, 43)), (2, 2))  # so that there are equal scores
    response = run(ops.harris_response, image)
    highest = cv2.dilate(response, np.ones((2 * spacing + 1,) * 2))
    peaks = (response == highest) & (response > 0) & (response >= quality * response.max())
    corners = [(x, y, response[y, x]) for y, x in np.argwhere(peaks)]
    assert corners
    ours = run(lambda x: ops.harris_corners(x, capacity, quality, spacing), image)
    assert_list(ours, corners, capacity)


def test_harris_finds_each_corner_of_a_square_once():
    image = np.zeros((40, 50, 3), np.uint8)
    image[10:30, 15:35] = 255
    points, _, count = (t.numpy() for t in ops.harris_corners(image))
    assert sorted(points[:count].tolist()) == [[15, 10], [15, 29], [34, 10], [34, 29]]
    assert ops.harris_corners(image, spacing=30)[2].numpy() == 1


def opencv_fast(image, threshold, suppress=True):
    found = cv2.FastFeatureDetector_create(threshold, suppress).detect(image)
    return [(*point.pt, point.response) for point in found]


@pytest.mark.parametrize("shape", [(1, 1), (6, 40), (7, 7), (30, 21), (67, 131)])
@pytest.mark.parametrize(("threshold", "capacity"), [(1, 2000), (20, 500), (10, 5)])
def test_fast_corners_are_opencvs(run, scene, shape, threshold, capacity):
    image = scene(shape)
    ours = run(lambda x: ops.fast_corners(x, threshold, capacity), image)
    assert_list(ours, opencv_fast(image, threshold), capacity)


@pytest.mark.parametrize("border", BORDERS)
def test_fast_corners_reach_the_edge_with_a_border(run, border):
    image = noise((20, 45))
    padded = cv2.copyMakeBorder(image, 3, 3, 3, 3, BORDERS[border], value=200)
    points, _, count = run(
        lambda x: ops.fast_corners(x, 30, 900, suppress=False, border=border, border_value=200),
        image,
    )
    expected = {(x - 3, y - 3) for x, y, _ in opencv_fast(padded, 30, suppress=False)}
    assert set(map(tuple, points[:count].tolist())) == expected


@pytest.mark.parametrize("corners", [ops.fast_corners, ops.harris_corners])
def test_each_image_of_a_batch_has_its_list_on_any_number_of_threads(scene, corners):
    images = np.stack([scene((200, 300, 3), seed) for seed in range(3)])
    alone = [[t.numpy() for t in corners(image)] for image in images]
    for threads in (1, 2, 5):
        results = al.compile(graph_of(corners, images), threads=threads).run(images).values()
        for ours, expected in zip(results, zip(*alone, strict=True), strict=True):
            assert_same(ours, np.stack(expected))


@pytest.mark.parametrize("shape", [(1, 1), (2, 3, 4)])
def test_a_tiny_flat_image_has_no_corners(shape):
    for border in ("replicate", "undefined"):
        assert_list(ops.harris_corners(np.ones(shape, np.uint8), 3, border=border), [], 3)


@pytest.mark.parametrize(
    "defined",
    [o for o in OPERATORS.values() if o.family in ("Statistics", "Features")],
    ids=lambda defined: defined.name,
)
@pytest.mark.parametrize("shape", [(48, 64), (48, 64, 3)])
def test_a_new_node_works_on_an_ordinary_image_and_is_saved(tmp_path, scene, defined, shape):
    def build(x):
        operands = [ops.fast_corners(x)[0] if port == "points" else x for port in defined.ports]
        initial = {parameter.name: parameter.initial() for parameter in defined.parameters}
        return getattr(ops, defined.name)(*operands, **initial)

    image = scene(shape)
    graph_of(build, image).save(tmp_path / "graph.json")
    loaded = list(al.compile(al.load(tmp_path / "graph.json"), watch="all").run(image).values())
    eager = build(image)
    for ours, expected in zip(loaded, eager if isinstance(eager, tuple) else [eager], strict=True):
        assert_same(ours, expected.numpy())
    assert any(result.any() for result in loaded)


def test_overlays_name_ports_and_outputs():
    for defined in OPERATORS.values():
        if defined.overlay:
            named = {name for field, name in vars(defined.overlay).items() if field != "kind"}
            given = {
                p.name: 1 if p.name == "keypoints" else p.initial() for p in defined.parameters
            }
            outputs = defined.output_names(given)
            assert named <= {None, *defined.ports, *outputs}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ops.canny(noise((9, 9), "float32"), 1, 2), "takes uint8, not float32"),
        (lambda: ops.canny(noise((9, 9)), -1, 2), "low must be a number from 0 to"),
        (lambda: ops.fast_corners(noise((9, 9, 2))), "has 2 channels"),
        (lambda: ops.harris_corners(noise((9, 9)), 0), "from 1 to 1048576"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(al.ArmlabError, match=message):
        call()
