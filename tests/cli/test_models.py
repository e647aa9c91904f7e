import os
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

import armlab as al
from armlab import ops
from armlab.graph.graph import structure_of
from armlab.graph.metadata import TensorMetadata

RED = np.tile(np.uint8([200, 100, 50]), (4, 6, 1))


def describe(graph, **tensors):
    structure = structure_of(graph)
    structure.metadata = replace(structure.metadata, tensors=tensors)


@pytest.fixture(autouse=True)
def models(armlab):
    """Networks that say nothing, and whose results are the means of their input's channels."""
    for file, last in (("means.json", ops.dequantize), ("classifier.json", ops.softmax)):
        graph = al.Graph()
        means = ops.mean(graph.input("x", (1, 2, 2, 3), "float32"), (1, 2))
        graph.output("y", last(ops.fully_connected(means, np.eye(3, dtype="float32"))))
        graph.save(file)
    Path("photos").mkdir()
    al.imwrite("photos/red.png", RED)
    cv2.cvtColor(RED, cv2.COLOR_RGB2YUV_I420).tofile("photos/red_6x4.i420")


def rows(result):
    assert result.status == 0, result.err
    return [" ".join(line.split()) for line in result.out.splitlines() if line.strip("─- ")]


@pytest.mark.parametrize("source", ["photos/red.png", "photos"])
def test_it_asks_once_for_a_range_that_the_file_does_not_say(armlab, source):
    result = armlab("run", "means.json", source, "-o", "out" if source == "photos" else "o.npy")
    assert (result.status, result.err.count("--pixels 0 1")) == (1, 1)
    assert not {"out", "o.npy"} & set(os.listdir())  # noqa: PTH208
    assert armlab("memory", "means.json", "photos/red.png").status == 0


@pytest.mark.parametrize("file", ["red.png", "red_6x4.i420"])
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--pixels -255 255", [145, -55, -155]),
        ("--mean 100 --std 2", [50, 0, -25]),
        ("--mean 100 50 0 --std 1,2,-1", [100, 25, -50]),
    ],
)
def test_the_range_is_given(armlab, file, options, expected):
    armlab("run", "means.json", *options.split(), f"photos/{file}", "-o", "o.npy")
    np.testing.assert_allclose(np.load("o.npy")[0], expected, atol=2.1 if "i420" in file else 1e-4)


def test_a_classifier_prints_its_classes_with_labels_or_without(armlab, refused):
    words = "run", "classifier.json", "photos/red.png", "--pixels", "0", "5.1"
    assert rows(armlab(*words)) == ["y score", "class 0 0.844", "class 1 0.114", "class 2 0.042"]
    Path("names.txt").write_text("red\n\ngreen\n\nblue\n")
    assert rows(armlab(*words, "--labels", "names.txt"))[1:3] == ["red 0.844", "green 0.114"]
    Path("names.txt").write_text("colour\nred\ngreen\nblue\n")
    assert "if 'colour' is a heading" in refused(*words, "--labels", "names.txt")


def test_scores_are_calibrated_as_the_author_asks(armlab):
    graph = al.load("classifier.json")
    meaning = TensorMetadata(score_calibration=((0.2, 0, 0), (1, 0, 0), ()))
    describe(graph, **{graph.outputs["y"].name: meaning})
    graph.save("calibrated.json")
    printed = rows(armlab("run", "calibrated.json", "photos/red.png", "--pixels", "0", "1"))
    assert printed[1:] == ["class 1 0.500", "class 0 0.100", "class 2 0.000"]


def test_a_model_of_any_size_gets_the_whole_photo(armlab, refused):
    graph, weights = al.Graph(), np.ones((1, 1, 1, 3), "float32")
    graph.output("y", ops.conv2d(graph.input("x", (1, 1, 1, 3), "float32"), weights))
    describe(graph, x=TensorMetadata(free_axes=(1, 2), mean=(0,), std=(1,)))
    graph.save("free.json")
    assert armlab("run", "free.json", "photos", "-o", "out").status == 0
    assert np.array_equal(np.load("out/red.npy"), np.full((1, 4, 6, 1), 350))
    assert "for only (1, 1, 1, 3)" in armlab("memory", "free.json").out
    assert "--budget needs its file" in refused("memory", "free.json", "--budget", "1MB")


def test_other_vectors_are_not_called_classes(armlab):
    printed = rows(armlab("run", "means.json", "photos/red.png", "--pixels", "0", "255"))
    assert printed[:2] == ["y highest values", "element 0 200.000"]


def test_a_detector_prints_its_boxes_in_the_photos_pixels(armlab):
    if not (data := os.environ.get("ARMLAB_TEST_DATA")):
        pytest.skip("ARMLAB_TEST_DATA is not set")
    model, photo = f"{data}/models/ssd_mobilenet_v1_u8.tflite", f"{data}/photos/astronaut.png"
    heading, first, *_ = rows(armlab("run", model, photo))
    label, score, left, top, right, bottom = first.split()
    assert (heading, label) == ("found score left top right bottom", "person")
    assert float(score) > 0.5
    assert int(left) < 100 < 300 < int(right) <= 512 and int(top) < 100 < 400 < int(bottom) <= 512


def test_a_signatures_names_pick_files(armlab, refused):
    graph = al.load("means.json")
    value = graph.outputs["y"].name
    named = {"x": "image", value: "means"}
    describe(graph, **{key: TensorMetadata(signature_names=(name,)) for key, name in named.items()})
    graph.save("signed.json")
    words = "run", "signed.json", "image=photos/red.png", "--pixels", "0", "255"
    assert rows(armlab(*words, "-o", "means=o.npy")) == ["o.npy: means, float32 (1, 3)"]
    assert "'x' is given twice" in refused(*words, "x=photos/red.png")


@pytest.mark.parametrize("declared", ["nv12", "rgb"])
def test_a_pipeline_reads_a_frame_in_the_frames_own_format(armlab, declared):
    graph = al.Graph()
    x = graph.input("frame", al.TensorInfo.image((2, 2), declared).shape)
    graph.output("bgr", ops.convert_color(x, declared, "bgr"))
    graph.save("camera.json")
    assert armlab("run", "camera.json", "photos/red_6x4.i420", "-o", "o.npy").status == 0
    np.testing.assert_allclose(np.load("o.npy"), RED[..., ::-1], atol=1)


def test_in_a_folder_a_frames_name_beats_the_options(armlab):
    words = "--format", "nv21", "--width", "2", "--height", "12", "--pixels", "0", "255"
    assert armlab("run", "means.json", "photos", "-o", "out", *words).status == 0
    np.testing.assert_allclose(np.load("out/red_6x4.npy")[0], RED[0, 0], atol=1)
