"""What a model's metadata says of its boxes and scores is read, saved and applied."""

import numpy as np
import pytest
from helpers.litert_judge import load
from helpers.support import data_folder

import armlab as al
from armlab.errors import FormatError
from armlab.formats.tflite.writer import Writer
from armlab.graph.metadata import Metadata, TensorMetadata
from armlab.graph.postprocessing import box_corners, calibrated_scores

ROWS = ((0.9, 2.0, -1.0), (), (1.0, 0.5, 0.25, 0.3))


def described(**fields):
    writer = Writer()
    x, y = writer.input((1, 4), "float32", name="x"), writer.output((1, 4), "float32", name="y")
    writer.operator("NEG", [x], [y])
    writer.describe(Metadata(name="A", author="B", tensors={"y": TensorMetadata(**fields)}))
    return writer


@pytest.mark.parametrize(
    "fields",
    [
        {"content": "boxes", "box_type": "center", "box_coordinates": "pixels"},
        {"content": "boxes", "box_type": "top_left", "box_order": (1, 0, 3, 2)},
        {"content": "audio", "sample_rate": 16000, "score_threshold": 0.25},
        {
            "labels": ("a", "b"),
            "score_calibration": (*ROWS, ()),
            "score_transform": "logit",
            "default_score": 0.5,
        },
    ],
)
def test_it_survives_the_model_and_the_pipeline_file(fields, tmp_path):
    load(described(**fields).pack()).save(tmp_path / "saved.json")
    metadata = al.load(tmp_path / "saved.json").metadata
    assert (metadata.name, metadata.author) == ("A", "B")
    assert metadata.tensor("y") == TensorMetadata(**fields)


def test_a_published_detectors_boxes_are_corners_already():
    graph = al.load(data_folder() / "models" / "ssd_mobilenet_v1_u8.tflite")
    metadata, boxes = graph.metadata.tensor(next(iter(graph.outputs))), np.float32([[1, 2, 3, 4]])
    assert (metadata.box_type, metadata.box_coordinates) == ("corners", "fractions")
    np.testing.assert_array_equal(box_corners(boxes, metadata, (300, 300)), boxes)


@pytest.mark.parametrize(
    ("fields", "box"),
    [
        ({}, [0.2, 0.1, 0.6, 0.4]),
        ({"box_order": (0, 2, 1, 3)}, [0.2, 0.6, 0.1, 0.4]),
        ({"box_type": "top_left"}, [0.2, 0.1, 0.4, 0.3]),
        ({"box_type": "center", "box_order": (1, 0, 3, 2)}, [0.25, 0.4, 0.3, 0.4]),
        ({"box_type": "center", "box_coordinates": "pixels"}, [80, 25, 80, 30]),
    ],
)
def test_each_kind_of_box_gives_the_same_corners(fields, box):
    corners = box_corners([[box]], TensorMetadata(content="boxes", **fields), (100, 200))
    np.testing.assert_allclose(corners, [[[0.1, 0.2, 0.4, 0.6]]], atol=1e-6)


@pytest.mark.parametrize(
    ("transform", "of_half"), [("identity", 0.5), ("log", np.log(0.5)), ("logit", 0)]
)
def test_scores_are_calibrated_by_their_class(transform, of_half):
    metadata = TensorMetadata(
        score_calibration=ROWS, score_transform=transform, default_score=0.125
    )
    first, third = 0.9 / (1 + np.exp(1 - 2 * of_half)), 1 / (1 + np.exp(-0.25 - of_half / 2))
    by_axis = calibrated_scores([[0.5, 0.5, 0.5], [0.5, 1, 0.25]], metadata)
    np.testing.assert_allclose(by_axis, [[first, 0.125, third], [first, 0.125, 0.125]], 1e-6)
    by_class = calibrated_scores([0.5, 0.5, 0.5], metadata, classes=np.float32([2, 0, 7]))
    np.testing.assert_allclose(by_class, [third, first, 0.125], 1e-6)
    assert np.isfinite(calibrated_scores([[0, 0, 0], [1, 1, 1]], metadata)).all()


def test_without_a_calibration_scores_stay():
    assert calibrated_scores([0.5, 2], TensorMetadata()).tolist() == [0.5, 2]


def test_a_calibration_saved_on_windows_reads_the_same():
    text = "\ufeff0.9, 2, -1\r\n\r\n1,.5,0.25,3e-1\r\n"
    graph = load(described(score_calibration=ROWS).pack({"calibration.txt": text}))
    assert graph.metadata.tensor("y").score_calibration == ROWS


@pytest.mark.parametrize(
    ("text", "cause"),
    [("1,2", "has 2 numbers"), ("1,2,x", "lines of numbers"), ("1,2,inf", "finite")],
)
def test_a_damaged_calibration_is_refused(text, cause):
    with pytest.raises(FormatError, match=cause):
        load(described(score_calibration=ROWS).pack({"calibration.txt": text}))
