"""A model's raw outputs get a decoder with one click, and its answers are drawn on the photo."""

import numpy as np
import pytest
from helpers.lab_messages import drop, drop_all, picture, send
from helpers.support import data_folder

import armlab as al
from armlab import ops
from armlab.formats.decoders import suggest_decoder
from armlab.graph.graph import structure_of
from armlab.graph.inference import infer


def model_with(size, *shapes):
    graph = al.Graph()
    x = ops.conv2d(graph.input("x", (1, *size, 3), "float32"), np.ones((1, 1, 1, 3), "f4"))
    for number, shape in enumerate(shapes):
        graph.output(f"out{number}", ops.broadcast_to(ops.mean(x), shape))
    return graph


@pytest.mark.parametrize(
    ("size", "shapes", "title"),
    [
        ((64, 96), [(1, 126, 85)], "YOLOX"),
        ((64, 96), [(1, 378, 6)], "YOLOv5"),
        ((64, 96), [(1, 84, 126)], "YOLOv8"),
        ((192, 192), [(1, 2016, 1), (1, 2016, 18)], "MediaPipe's detector"),
        ((300, 300), [(1, 1917, 91), (1, 1917, 4)], "SSD"),
        ((8, 8), [(1, 1, 17, 3)], "a pose"),
        ((8, 8), [(1, 63), (1, 1)], "a hand"),
        ((64, 96), [(1, 127, 85)], None),
        ((8, 8), [(1, 63)], None),
    ],
)
def test_shapes_suggest_a_decoder(size, shapes, title):
    structure = structure_of(model_with(size, *shapes))
    decoder = suggest_decoder(structure, infer(structure).infos)
    assert (decoder and decoder.title) == title


def test_the_click_settles_the_range_and_the_labels_and_can_be_undone(new_lab):
    lab = new_lab(model_with((64, 96), (1, 126, 7)))
    photo = al.formats.images.encode(np.full((50, 70, 3), 1, np.uint8), ".png")
    drop_all(lab, {"photo.png": photo, "names.txt": b"cat\ndog\n"})
    assert lab._pipeline["pixelRanges"][0]["isGuess"] and lab._pipeline["waitingLabels"]
    send(lab, "decode")
    assert list(lab.outputs) == ["boxes", "classes", "scores", "count"]
    assert lab._pipeline["pixelRanges"][0]["range"] == "0 to 255"
    assert (picture(lab)["summary"], picture(lab)["width"]) == ("cat", 70)
    assert not lab._pipeline["decoder"] and not lab._pipeline["isDrawn"]
    send(lab, "undo")
    assert lab._pipeline["decoder"] == "YOLOX"


def test_keypoints_in_a_turned_crop_are_drawn_where_they_lie(new_lab):
    graph = al.Graph()
    image = ops.crop(graph.input("image", (480, 640, 3)), (100, 200))
    crop, _, placement = ops.crop_box(
        image, np.int32([20, 40, 60, 80]), np.float32([90]), size=(8, 8)
    )
    found = ops.mean(ops.cast(crop, "float32")) * 0 + np.float32([[[0, 0, 0.9], [1, 1, 0.1]]])
    ops.uncrop(ops.decode_keypoints(found)[0], image, placement)
    lab = new_lab(graph)
    for node in ("decode_keypoints", "uncrop"):
        lab.select(node)
        shown = picture(lab)
        np.testing.assert_allclose(shown["marks"][0]["points"], [[280, 120]], atol=1e-3)
        assert (shown["width"], shown["summary"]) == (
            640,
            "1 keypoint; 1 with a score under 0.3 left out",
        )


@pytest.mark.parametrize(
    ("model", "summary", "inside"),
    [
        ("models/face_detect_short_f16.tflite", "face", (224, 120)),
        ("zoo/yolox_nano.onnx", "class 0", (200, 300)),
        ("models/movenet_lightning_i8.tflite", "6 keypoints", None),
        ("models/hand_landmark_lite_f16.tflite", "no keypoints", None),
    ],
)
def test_published_models_answer_on_the_photo(new_lab, model, summary, inside):
    lab = new_lab(data_folder() / model)
    send(lab, "decode")
    drop(lab, "photo.png", (data_folder() / "photos/astronaut.png").read_bytes())
    shown = picture(lab)
    assert shown["summary"].startswith(summary) and shown["width"] == 512 and not shown["isGuess"]
    if inside:
        corners = np.reshape(shown["marks"][0]["at"], (4, 2))
        assert (corners[0] < inside).all() and (inside < corners[2]).all()
