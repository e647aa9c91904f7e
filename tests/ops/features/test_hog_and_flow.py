import cv2
import numpy as np
import pytest
from helpers.backends import assert_same, graph_of, noise
from numpy.lib.stride_tricks import sliding_window_view

import armlab as al
from armlab import ops


def hog_oracle(
    image, cell=8, block=2, bins=9, stride=1, signed=False, norm="l2_hys", border="replicate"
):
    padded = np.pad(image.astype(float), 1, border.replace("replicate", "edge"))
    gradient = padded[1:-1, 2:] - padded[1:-1, :-2] + 1j * (padded[2:, 1:-1] - padded[:-2, 1:-1])
    place = np.angle(gradient)[..., None] * bins / (2 * np.pi if signed else np.pi)
    distance = abs((place - np.arange(bins) - 0.5 + bins / 2) % bins - bins / 2)
    votes = abs(gradient)[..., None] * np.maximum(1 - distance, 0)
    cells = sliding_window_view(votes, (cell, cell), (0, 1))[::cell, ::cell].sum((-2, -1))
    blocks = sliding_window_view(cells, (block, block), (0, 1))[::stride, ::stride]
    blocks = np.moveaxis(blocks, 2, -1).reshape(*blocks.shape[:2], -1)
    if norm != "none":
        blocks = blocks / np.linalg.norm(blocks, 1 if norm == "l1" else 2, -1, keepdims=True)
    if norm == "l2_hys":
        blocks = np.minimum(blocks, 0.2)
        blocks /= np.linalg.norm(blocks, axis=-1, keepdims=True)
    return np.float32(blocks)


@pytest.mark.parametrize(
    ("dtype", "options"),
    [
        ("uint8", {}),
        ("float32", {"cell": 5, "block": 3, "stride": 2, "norm": "l2", "border": "reflect"}),
        ("uint8", {"bins": 18, "signed": True, "norm": "l1", "border": "constant"}),
        ("int16", {"cell": 1, "block": 1, "bins": 2, "norm": "none"}),
    ],
)
def test_hog(run, scene, dtype, options):
    image = scene((43, 61)).astype(dtype)
    expected = hog_oracle(image, **options)
    assert_same(run(lambda x: ops.hog(x, **options), image), expected, 1e-5 * expected.max())


def test_hog_of_a_flat_image_is_zero_and_carries_the_valid_region():
    blocks = ops.hog(np.full((2, 40, 48, 3), 9, np.uint8), border="undefined")
    assert_same(blocks.numpy(), np.zeros((2, 4, 5, 36), np.float32))
    assert blocks.info.valid_region == (slice(0, 2), slice(1, 3), slice(1, 4), slice(0, 36))


@pytest.fixture
def frames(scene):
    earlier = cv2.GaussianBlur(scene((150, 211)), (0, 0), 1.5)
    motion = np.array([[1.0, 0.01, 4.3], [-0.01, 1.0, -2.6]])
    later = cv2.warpAffine(earlier, motion, (211, 150), borderMode=cv2.BORDER_REFLECT)
    points = np.float32(np.random.default_rng(0).uniform(15, (195, 135), (150, 2)))
    return earlier, later, points, points @ motion[:, :2].T + motion[:, 2]


@pytest.mark.parametrize(("window", "levels"), [(21, 4), (15, 2), (31, 17)])
def test_flow_is_opencvs(run, frames, window, levels):
    *inputs, truth = frames
    moved, found, error = run(lambda *x: ops.optical_flow(*x, window, levels), *inputs)
    expected, status, expected_error = cv2.calcOpticalFlowPyrLK(
        *inputs, None, winSize=(window, window), maxLevel=levels - 1
    )
    assert_same(found, status.ravel() == 1)
    assert_same(moved, expected, 0.02)
    assert_same(error, expected_error.ravel(), 0.05)
    assert np.median(abs(moved - truth)) < 0.05


def test_points_outside_or_on_flat_ground_are_lost(frames):
    earlier, later, *_ = frames
    earlier[:50, :50] = 100
    points = np.float32([[-1, -1], [np.nan, 9], [np.inf, 1e30], [20, 20], [209, 80], [100, 100]])
    moved, found, error = (t.numpy() for t in ops.optical_flow(earlier, later, points))
    assert found.tolist() == [False] * 5 + [True]
    assert (moved[:5] == -1).all()
    assert not error[:5].any()
    assert not ops.optical_flow(earlier[:1, :1], later[:1, :1], [0, 0])[1].numpy()


def test_flow_reads_only_valid_pixels(frames):
    earlier, later, points, _ = frames
    blurred = ops.gaussian_blur(earlier, 9, border="undefined")
    points[0] = 2, 60
    moved, found, _ = (t.numpy() for t in ops.optical_flow(blurred, later, points))
    inner = ops.optical_flow(blurred.numpy()[4:-4, 4:-4], later[4:-4, 4:-4], points - 4)[0].numpy()
    assert found.tolist() == [False] + [True] * 149
    assert_same(moved, np.where(found[:, None], inner + 4, inner))


def test_flow_of_a_batch_is_the_same_on_any_number_of_threads(frames):
    earlier, later, points, _ = frames
    pairs = [(earlier, later), (later, earlier)]
    alone = np.stack([ops.optical_flow(*pair, points)[0].numpy() for pair in pairs])
    inputs = (*np.stack(pairs, 1)[..., None], np.stack([points, points]))
    for threads in (1, 2, 5):
        plan = al.compile(graph_of(ops.optical_flow, *inputs), threads=threads)
        assert_same(plan.run(*inputs)["0"], alone)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ops.hog(noise((1, 1))), "a block spans 16 pixels"),
        (lambda: ops.optical_flow(noise((9, 9)), noise((9, 8)), [[1, 1]]), "need one size"),
        (lambda: ops.optical_flow(noise((9, 9)), noise((9, 9)), [1, 1, 1]), r"\(any number, 2\)"),
        (lambda: ops.optical_flow(noise((9, 9)), noise((9, 9), "int8"), [1, 1]), "not int8"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(al.ArmlabError, match=message):
        call()
