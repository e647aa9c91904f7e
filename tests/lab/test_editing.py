"""Copy and paste, edits from Python, models in drawn pipelines, folders, and long work."""

import copy
import gc
import sys
import threading
import weakref

import numpy as np
import pytest
from browser.harness import wait_until
from helpers.lab_messages import add, drop, node, paste, send, set_parameter
from ipywidgets.widgets.widget import _instances as open_widgets

import armlab as al
from armlab import ops
from armlab.formats.images import encode
from armlab.formats.scene import draw_scene
from armlab.graph.graph import structure_of
from armlab.lab.inputs.samples import drawn_seven

PHOTO = draw_scene(60, 80)
FRAME = ops.convert_color(PHOTO, "rgb", "nv12").numpy()


def sources(lab, name):
    return [port["source"] for port in node(lab, name)["ports"]]


def test_pasted_nodes_keep_their_settings_and_their_wires(new_lab):
    lab, other = new_lab(), new_lab()
    add(lab, "scale", "sobel", "magnitude")
    set_parameter(lab, "sobel", "size", 5)
    copied = send(lab, "copy", names=["image", "sobel", "magnitude"])
    assert paste(lab, copied) == ["sobel_2", "magnitude_2"]
    assert sources(lab, "sobel_2") == ["scale"]
    assert sources(lab, "magnitude_2") == ["sobel_2.dx", "sobel_2.dy"]
    np.testing.assert_array_equal(lab.outputs["magnitude_2"], lab.outputs["magnitude"])
    send(lab, "remove", names=["sobel", "magnitude", "scale"])
    send(lab, "undo")
    assert list(lab.outputs) == ["magnitude", "magnitude_2"]

    assert paste(other, copied) == ["sobel", "magnitude"]
    assert (sources(other, "sobel"), node(other, "sobel")["parameters"]["size"]) == ([None], 5)


def test_a_layer_is_pasted_and_deleted_with_its_weights(new_lab):
    model, lab = new_lab(al.sample_model("digits")), new_lab()
    layer = next(n["name"] for n in model._pipeline["nodes"] if n["origin"] == "conv2d")
    (pasted,) = paste(lab, send(model, "copy", names=[layer]))
    assert len(lab.graph.constants) == 2
    send(lab, "remove", names=[pasted])
    assert not lab.graph.constants


def test_python_and_the_canvas_edit_one_graph(new_lab):
    lab = new_lab()
    graph = lab.graph
    add(lab, "scale")
    frozen = copy.copy(graph)
    graph.output("threshold", ops.threshold(graph.values["scale"], 60))
    assert sources(lab, "threshold") == ["scale"]
    lab.set_parameters("scale", factor=0.25, interpolation="area")
    assert node(lab, "scale")["parameters"]["factor"] == 0.25
    expected = ops.threshold(ops.scale(draw_scene(), None, "area", factor=0.25), 60).numpy()
    np.testing.assert_equal(lab.outputs, {"threshold": expected})
    with pytest.raises(al.ArmlabError, match="interpolation"):
        lab.set_parameters("scale", factor=1, interpolation="cubic")
    send(lab, "undo")
    assert graph.outputs["threshold"].shape == (240, 320, 3)

    ops.add(graph.values["scale"], graph.input("other", (240, 320, 3)))
    assert lab.outputs["add"].shape == lab.inputs["other"].shape
    assert list(structure_of(frozen).nodes) == ["scale"]
    lab.graph = frozen
    assert list(lab.outputs) == list(graph.outputs) == ["scale"]


@pytest.mark.parametrize("pixel_format", ["nv12", "i420", "yuyv"])
def test_a_photo_stands_in_for_a_cameras_frame(new_lab, pixel_format):
    lab = new_lab()
    add(lab, "convert_color")
    lab.set_parameters("convert_color", source=pixel_format, target="rgb")
    assert node(lab, "image")["origin"] == f"test scene as {pixel_format}"
    reopened = new_lab(lab.graph)
    np.testing.assert_equal(reopened.outputs, lab.outputs)
    drop(lab, "odd.png", encode(draw_scene(61, 81), ".png"))
    frame = ops.convert_color(draw_scene(61, 81)[:60, :80], "rgb", pixel_format).numpy()
    np.testing.assert_array_equal(lab.inputs["image"], frame)
    lab.set_parameters("convert_color", source="rgb")
    np.testing.assert_array_equal(lab.inputs["image"], draw_scene(61, 81))


def test_a_raw_frame_is_offered_its_conversion_and_a_model_gets_it(new_lab):
    lab, model = new_lab(), new_lab(al.sample_model("digits"))
    add(lab, "scale")
    for each in (lab, model):
        drop(each, "a_80x60.nv12", FRAME.tobytes())
    (ours,), (theirs,) = (each._pipeline["rawFrames"] for each in (lab, model))
    assert (ours["input"], ours["format"], ours["unconverted"]) == ("image", "nv12", True)
    assert not theirs["unconverted"]
    send(lab, "convert_frame", name="image")
    rgb = ops.convert_color(FRAME, "nv12", "rgb").numpy()
    np.testing.assert_array_equal(lab.outputs["scale"], ops.scale(rgb, factor=0.5))
    on_rgb = new_lab(al.sample_model("digits"))
    drop(on_rgb, "a.png", encode(rgb, ".png"))
    np.testing.assert_equal(model.outputs, on_rgb.outputs)


@pytest.mark.parametrize("sample", ["digits", "digits_int8"])
@pytest.mark.parametrize("before", [["letterbox"], ["letterbox", "normalize"]])
def test_a_model_follows_a_drawn_node_through_what_it_lacks(new_lab, sample, before):
    lab = new_lab()
    drop(lab, "seven.png", encode(np.dstack([drawn_seven().data.array] * 3), ".png"))
    add(lab, *before)
    if "normalize" in before:
        lab.set_parameters("normalize", mean=0, std=255)
    send(lab, "sample", name=sample, role="follow")
    assert lab._notice == ""
    assert list(lab.graph.labels) == list(lab.outputs) == ["probabilities"]
    assert lab.outputs["probabilities"].argmax() == 7
    send(lab, "undo")
    assert list(lab.outputs) == before[-1:]


def test_a_model_needs_a_node_that_runs_to_follow(new_lab):
    lab = new_lab()
    add(lab, "add")
    send(lab, "sample", name="digits", role="follow")
    assert "select the node that is to feed the model" in lab._notice
    assert len(lab._pipeline["nodes"]) == 2


def test_a_folder_is_stepped_through_past_a_bad_file_and_undo(new_lab, tmp_path):
    (folder := tmp_path / "frames").mkdir()
    for number in (1, 2, 10):
        al.imwrite(folder / f"f{number}.png", PHOTO[number:])
    (folder / "f0.png").write_bytes(b"")
    (folder / "notes.txt").write_text("not an image")
    lab = new_lab(folder)
    assert ("frames/", "folder") in lab._on_list()
    assert lab._pipeline["folder"]["names"] == ["f0.png", "f1.png", "f2.png", "f10.png"]
    add(lab, "flip", "sobel")
    send(lab, "step_folder", by=2)
    send(lab, "undo")
    np.testing.assert_array_equal(lab.inputs["image"], PHOTO[1:])
    send(lab, "redo")
    send(lab, "remove", names=["sobel"])
    np.testing.assert_equal(lab.outputs, {"flip": PHOTO[10:, ::-1]})
    send(lab, "step_folder", by=1)
    assert "f0.png" in node(lab, "image")["fault"]
    assert (lab.inputs, lab.outputs, lab.plan, lab._thumbnails.sent) == ({}, {}, None, {})
    send(lab, "step_folder", by=1)
    assert (node(lab, "image")["fault"], len(lab.outputs["flip"])) == (None, 59)
    drop(lab, "one.png", encode(PHOTO, ".png"))
    assert lab._pipeline["folder"] is None
    (tmp_path / "empty").mkdir()
    with pytest.raises(al.ArmlabError, match="holds no image"):
        lab.load("empty")


def test_long_work_is_announced_and_can_be_stopped(new_lab):
    graph = al.Graph()
    x = graph.input("x", (240, 320))
    lab = new_lab(graph)
    lab.backend = "reference"
    for _ in range(200):  # many seconds of work
        x = ops.median_blur(x, 9)
    graph.output("y", x)
    lab.graph = graph
    wait_until(lambda: lab._job, "the announcement")
    wait_until(lambda: send(lab, "stop") or lab._notice.startswith("Stopped"), "it to stop")
    assert (lab.outputs, lab._job, lab._notice[:7]) == ({}, None, "Stopped")
    send(lab, "run")
    wait_until(lambda: lab._job, "it to go on")
    lab.close()
    assert not [thread for thread in threading.enumerate() if "armlab-" in thread.name]


def test_closed_labs_leave_nothing_behind():
    graph = al.Graph()
    graph.output("y", ops.flip(graph.input("x", (8, 8))))

    def open_and_close(count):
        for _ in range(count):
            lab = al.Lab(graph)
            plan = weakref.ref(lab.plan)
            lab.close()
        watched = weakref.ref(lab)
        del lab
        gc.collect()
        assert watched() is plan() is None
        return len(open_widgets), threading.active_count(), sys.getallocatedblocks()

    *before, blocks = open_and_close(10)
    *after, more_blocks = open_and_close(40)
    assert after == before
    assert more_blocks - blocks < 20 * 40, "an open Lab holds thousands"
