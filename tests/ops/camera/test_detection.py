"""Decoders, keypoints and crops, against answers that are worked out by hand or by OpenCV."""

import cv2
import numpy as np
import pytest
from helpers.backends import assert_same, noise
from helpers.support import data_folder
from ops.camera.running import run

import armlab as al
from armlab import ops

# Centre x and y, width and height in a picture 64 wide and 32 high, and then 3 classes' scores.
CANDIDATES = np.float32(
    [
        [16, 16, 16, 8, 0.1, 0.8, 0],
        [17, 16, 16, 8, 0, 0.9, 0],  # hides the first
        [17, 16, 16, 8, 0, 0, 0.7],  # of another class, so it stays
        [48, 8, 8, 8, 0.2, 0, 0],
    ]
)
BOX = [12 / 32, 9 / 64, 20 / 32, 25 / 64]


def arrays(results):
    return [each.numpy() for each in results]


def assert_the_candidates(results):
    boxes, classes, scores, count = (each[0] for each in arrays(results)[:4])
    assert count == 2 and classes.tolist() == [1, 2, 0] and classes.dtype == count.dtype == np.int32
    np.testing.assert_allclose(boxes, [BOX, BOX, [0] * 4], atol=1e-6)
    np.testing.assert_allclose(scores, [0.9, 0.7, 0], atol=1e-6)


def test_decoded_boxes_compete_within_their_class():
    centres, sides, scores = np.split(CANDIDATES[None], [2, 4], axis=2)
    corners = np.dstack([centres - sides / 2, centres + sides / 2])
    forms = {"xywh": CANDIDATES[None, :, :4], "xyxy": corners, "yxyx": corners[..., [1, 0, 3, 2]]}
    for order, boxes in forms.items():
        assert_the_candidates(
            ops.suppress_detections(boxes, scores, order=order, size=(32, 64), most=3)
        )
    nothing = ops.suppress_detections(corners, scores, score_threshold=0.95)
    assert not any(each.any() for each in arrays(nothing))


def test_each_yolo_gives_the_same_boxes():
    rows = np.pad(CANDIDATES, ((0, 38), (0, 0)))[None]
    assert_the_candidates(ops.decode_yolo(rows.transpose(0, 2, 1), (32, 64), "v8", most=3))
    rows = np.insert(rows * np.float32([1] * 4 + [2] * 3), 4, 0.5, axis=2)
    assert_the_candidates(ops.decode_yolo(rows, (32, 64), "v5", most=3))
    shares = rows / np.float32([64, 32, 64, 32, 1, 1, 1, 1])
    assert_the_candidates(ops.decode_yolo(shares, (32, 64), "v5", normalized=True, most=3))
    cells = {9: (1, 1, 8), 37: (1, 1, 16), 41: (1, 0, 32), 0: (0, 0, 8)}
    grids = np.zeros_like(rows)
    for row, (index, (x, y, stride)) in zip(rows[0], cells.items(), strict=False):
        grids[0, index] = *(row[:2] / stride - (x, y)), *np.log(row[2:4] / stride), *row[4:]
    assert_the_candidates(ops.decode_yolo(grids, (32, 64), "yolox", most=3))


def test_a_yolos_keypoints_follow_their_box():
    points = np.arange(4 * 6, dtype="f4").reshape(4, 6)
    rows = np.pad(np.hstack([CANDIDATES, points]), ((0, 20), (0, 0))).T[None]
    results = ops.decode_yolo(rows, (32, 64), keypoints=2, most=3)
    assert_the_candidates(results)
    places, scores = arrays(results[4:])
    assert (places[0, 0] * (64, 32)).tolist() == [[6, 7], [9, 10]]
    assert scores[0].tolist() == [[8, 11], [14, 17], [0, 0]]


def test_mediapipe_blends_the_boxes_that_overlap():
    regressors, logits = np.zeros((1, 896, 6), "f4"), np.full((1, 896, 1), -9, "f4")
    first, second, far = 2 * (16 * 3 + 5), 2 * (16 * 3 + 6) + 1, 512 + 6 * (8 * 7 + 1) + 4
    regressors[0, [first, second, far]] = (
        [0, 0, 32, 16, 4, 2],
        [-4, 0, 32, 16, 0, 2],
        [1, 2, 8, 8, 0, 0],
    )
    logits[0, [first, second, far], 0] = np.log([9, 1.5, 3])  # chances of 0.9, 0.6 and 0.75
    results = ops.decode_mediapipe(regressors, logits, (128, 128), most=3)
    boxes, classes, scores, count, points = (each[0] for each in arrays(results))
    x = 44 + 4 * 0.6 / 1.5
    np.testing.assert_allclose(
        boxes * 128, [[20, x - 16, 36, x + 16], [118, 21, 126, 29], [0] * 4], atol=1e-4
    )
    np.testing.assert_allclose(points[:, 0] * 128, [[x + 4, 30], [24, 120], [0, 0]], atol=1e-4)
    np.testing.assert_allclose(scores, [0.9, 0.75, 0], atol=1e-6)
    assert count == 2 and not classes.any()


def test_an_ssd_has_tensorflows_anchors():
    encodings, logits = np.zeros((1, 1917, 4), "f4"), np.full((1, 1917, 3), -9, "f4")
    logits[0, [0, 19 * 19 * 3 + 1, 1916], [1, 2, 2]] = 3, 2, 1
    boxes, classes, _, count = (x[0] for x in arrays(ops.decode_ssd(encodings, logits, (300, 300))))
    sides = np.array([[0.1, 0.1], [0.35 / 2**0.5, 0.35 * 2**0.5], [0.95**0.5] * 2]) / 2
    centres = np.array([[0.5 / 19], [0.05], [0.5]])
    np.testing.assert_allclose(boxes[:3], np.hstack([centres - sides, centres + sides]), atol=1e-6)
    assert count == 3 and classes[:3].tolist() == [0, 1, 1]


def test_the_ssd_decoder_agrees_with_a_models_own():
    model = al.load(data_folder() / "models/ssd_mobilenet_v1_u8.tflite")
    raw = model.values["Squeeze"], model.values["convert_scores"]
    model.output("ours", ops.decode_ssd(*raw, (300, 300), logits=False, score_threshold=1e-8)[0])
    photo = cv2.imread(str(data_folder() / "photos/chelsea.png"))[..., ::-1]
    theirs, *_, ours = al.compile(model).run(cv2.resize(photo, (300, 300))[None]).values()
    np.testing.assert_allclose(ours, theirs, atol=0.01)  # its anchors are quantised


def test_keypoints_come_as_x_and_y():
    rows = np.float32([[[[0.2, 0.4, 0.9], [0.6, 0.8, 0.1]]]])
    points, scores = arrays(ops.decode_keypoints(rows))
    assert_same(points, rows[0][..., [1, 0]])
    assert_same(scores, rows[0, ..., 2])
    flat, presence = np.float32([[10, 10, 7, 20, 5, 7]]), np.float32([[0.25]])
    points, scores = arrays(ops.decode_keypoints(flat, presence, order="xyz", size=(20, 40)))
    assert points.tolist() == [[[0.25, 0.5], [0.5, 0.25]]] and scores.tolist() == [[0.25, 0.25]]
    angle = ops.keypoint_angles(points, np.zeros((10, 10), np.uint8), upright=-90).numpy()
    np.testing.assert_allclose(angle, [45], atol=1e-4)


def test_a_crop_of_a_boxs_own_size_is_a_slice():
    image, boxes = noise((30, 50, 3)), np.int32([[0, 0, 0, 0], [4, 7, 20, 39]])
    crop, coverage, _ = run(lambda x, b: ops.crop_box(x, b, size=(16, 32), index=1), image, boxes)
    assert_same(crop, image[4:20, 7:39])
    assert coverage == 1


def test_a_turned_crop_is_opencvs_and_maps_back():
    image = cv2.resize(noise((6, 9, 3)), (90, 60), interpolation=cv2.INTER_CUBIC)
    corners = np.float32([[0, 0], [1, 0], [0, 1]])

    def build(x, box, angle, points):
        crop, _, placement = ops.crop_box(x, box, angle, size=(20, 24), grow=1.5, square=True)
        return crop, ops.uncrop(points, x, placement)[0]

    crop, pixels = run(build, image, np.float32([0.25, 0.2, 0.5, 0.6]), np.float32([30]), corners)
    expected = cv2.boxPoints(((36, 22.5), (54, 54), 30))[[1, 2, 0]]
    np.testing.assert_allclose(pixels, expected, atol=1e-3)
    matrix = cv2.getAffineTransform(expected - 0.5, np.float32(corners * (24, 20) - 0.5))
    assert_same(crop, cv2.warpAffine(image, matrix, (24, 20)), within=1)


@pytest.mark.parametrize(
    ("box", "coverage"),
    [
        ((0, 0, 0, 0), 0),
        ((0.6, 0, 0.4, 1), 0),
        ((2, 2, 3, 3), 0),
        ((np.nan, 0, 1, 1), 0),
        ((0, 0, np.inf, 1), 0),
        ((0, 0.5, 1, 1.5), 0.5),
    ],
)
def test_what_is_not_in_the_picture_is_filled_and_counted(box, coverage):
    crop, found, _ = arrays(
        ops.crop_box(np.full((8, 8), 200, np.uint8), np.float32(box), size=(8, 8), fill=7)
    )
    assert found == coverage == (crop == 200).mean() == 1 - (crop == 7).mean()


def test_keypoints_leave_a_letterbox():
    image, points = np.zeros((50, 100), np.uint8), np.float32([[0.5, 0.25], [1, 0]])
    pixels, shares = arrays(ops.unletterbox(points, image, (64, 64)))
    assert pixels.tolist() == [[50, 0], [100, -25]] and shares.tolist() == [[0.5, 0], [1, -0.5]]
    with pytest.raises(al.ArmlabError, match="not complex64"):
        ops.unletterbox(points, image.astype(np.complex64), (64, 64))
