"""A video or a sound as the Lab's input."""

import threading
from importlib.resources import files

import numpy as np
import pytest
from helpers.clips import number_of, write_clip
from helpers.lab_messages import add, drop, new_lab, send, set_parameter  # noqa: F401

import armlab as al
from armlab import ops
from armlab.formats.registry import encode_array
from armlab.lab.examples import keywords

SPEECH = files("armlab.formats.samples") / "keywords.flac"


@pytest.fixture
def lab(new_lab):  # noqa: F811
    return new_lab()


def play_to_the_end(lab):
    ended = threading.Event()
    lab.observe(lambda change: change.new or ended.set(), "_is_live")
    send(lab, "play", live=True)
    assert ended.wait(60)


def saved_clip(lab, path):
    assert send(lab, "save", what="clip", path=path, replace=False)["status"] == "working"
    for thread in threading.enumerate():
        thread.name == "armlab-clip" and thread.join()
    return list(al.read_video(path))


def test_a_video_is_scrubbed_and_played_with_one_plan_and_no_edits(lab):
    lab.load(write_clip("a.mp4", 6))
    add(lab, "flip")
    plan = lab.plan
    send(lab, "seek", frame=3)
    assert number_of(*lab.outputs.values()) == 3
    assert (lab._clip["frame"], lab._clip["count"], lab._clip["seconds"]) == (3, 6, 0.12)
    assert "al.read_video('a.mp4'), 3, None)" in lab.python
    play_to_the_end(lab)
    assert (number_of(*lab.outputs.values()), lab._notice, lab._tab) == (5, "", "Memory")
    assert lab.plan is plan
    send(lab, "undo")
    assert not lab.graph.nodes


def test_a_pipeline_that_takes_yuv_gets_the_decoders_own(new_lab):  # noqa: F811
    graph = al.Graph()
    graph.output("rgb", ops.convert_color(graph.input("frame", (12, 8)), "nv12", "rgb"))
    lab = new_lab(graph)
    lab.load(write_clip("a.mp4", 3))
    send(lab, "seek", frame=99)
    np.testing.assert_array_equal(lab.inputs["frame"], list(al.read_video("a.mp4", "nv12"))[2])


def test_a_result_is_saved_for_every_frame_and_replaces_no_file_unasked(lab):
    lab.load(write_clip("a.mp4", 4))
    add(lab, "flip")
    assert send(lab, "save", what="clip", path="a.mp4", replace=False)["status"] == "exists"
    assert send(lab, "save", what="clip", path="b.png", replace=False)["status"] == "failed"
    assert [number_of(frame) for frame in saved_clip(lab, "b.mp4")] == [0, 1, 2, 3]
    lab.select("image")
    assert len(saved_clip(lab, "c.mp4")) == 4


def test_a_saved_clip_has_the_boxes_drawn_on_its_frames(lab):
    lab.load(write_clip("a.mp4", 2))
    add(lab, "convert_color", "threshold", "connected_components")
    lab.set_parameters("threshold", threshold=60)
    for drawn, plain in zip(saved_clip(lab, "b.mp4"), al.read_video("a.mp4"), strict=True):
        changed = abs(drawn.astype(int) - plain).max(axis=2) > 40
        assert changed[:16, 14:18].any() and not changed[32:].any()


def test_a_sound_follows_the_rate_of_its_pipeline_and_the_chosen_piece(lab):
    drop(lab, "speech.flac", SPEECH.read_bytes())
    add(lab, "mfcc")
    send(lab, "seek", frame=1)
    expected = ops.mfcc(al.read_sound(SPEECH, piece=16000)[1]).numpy()
    np.testing.assert_allclose(lab.outputs["mfcc"], expected, atol=1e-4)
    send(lab, "piece", name="image", choice="100 ms")
    assert (lab._clip["frame"], lab._clip["count"]) == (10, 70)
    set_parameter(lab, "mfcc", "sample_rate", 8000)
    np.testing.assert_array_equal(lab.inputs["image"], al.read_sound(SPEECH, 8000, piece=1600)[10])


def test_a_half_filled_raw_size_stops_only_a_raw_frame(lab):
    send(lab, "raw_field", name="width", text="640")
    drop(lab, "a.png", encode_array(np.zeros((5, 7), np.uint8), "a.png"))
    assert (lab._notice, lab.inputs["image"].shape) == ("", (5, 7))
    drop(lab, "a.nv12", bytes(6))
    assert "cannot read 'a.nv12': give both the width and the height" in lab._notice


def test_state_carries_while_a_sound_plays_and_starts_a_little_earlier_after_a_jump(lab):
    graph = keywords.build(al.sample_model("keywords"))
    plan, pieces = al.compile(graph), al.read_sound(SPEECH, piece=1600, dtype="int16")
    expected = [plan.run(piece)["probabilities"] for piece in pieces]
    lab.graph = graph
    lab.load(SPEECH)
    for frame, since in ((8, None), (9, None), (25, None), (58, 3.8), (59, 3.8), (20, None)):
        send(lab, "seek", frame=frame)
        np.testing.assert_allclose(lab.outputs["probabilities"], expected[frame], atol=1e-4)
        assert lab._state_since == since
    stepped = lab.plan and lab.memory_view._walkthrough.stepper
    stepped.seek(len(lab.plan.steps))
    np.testing.assert_allclose(stepped.tensor("probabilities").numpy(), expected[20], atol=1e-4)
    exec(lab.python, names := {})
    np.testing.assert_allclose(names["outputs"]["probabilities"], expected[20], atol=1e-4)


def test_state_carries_between_fed_frames_and_trace_says_so(new_lab):  # noqa: F811
    graph = al.Graph()
    total = graph.state("total", (2, 2), "float32")
    graph.output("sum", added := ops.add(total, graph.input("x", (2, 2), "float32")))
    graph.update(total, added)
    lab, ended = new_lab(graph), threading.Event()
    lab.observe(lambda change: change.new or ended.set(), "_is_live")
    lab.feed(np.ones((3, 2, 2), "float32"))
    assert ended.wait(60) and lab.outputs["sum"].tolist() == [[3, 3], [3, 3]]
    send(lab, "tab", tab="Trace")
    lab.select("total")
    lab._panels.trace._worker.wait()
    assert "the frame before" in lab._panels.trace._shown["remark"]
