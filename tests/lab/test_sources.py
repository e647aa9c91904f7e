"""Raw frames, .npy files and streams in the Lab."""

import itertools
import queue
import threading

import numpy as np
import pytest
from browser.harness import wait_until
from helpers.backends import graph_of, noise
from helpers.lab_messages import send

import armlab as al
from armlab import ops


@pytest.fixture
def lab(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lab = al.Lab(graph_of(ops.gaussian_blur, noise((9, 8))))
    yield lab
    lab.close()


def shows(lab, frame):
    return np.array_equal(lab.outputs["0"], ops.gaussian_blur(frame))


def test_raw_frames_open_by_the_form_or_by_arguments(lab):
    frames = noise((2, 9, 10))
    frames[0, 0, 0] = ord("{")
    frames.tofile("a.yuv")
    for name, text in {"width": " 8", "height": "6", "format": "NV12", "frame": "0"}.items():
        send(lab, "raw_field", name=name, text=text)
    send(lab, "open", path="a.yuv")
    assert "180 bytes" in lab._notice
    send(lab, "raw_field", name="pitch", text="10")
    send(lab, "open", path="a.yuv")
    assert shows(lab, frames[0, :, :8])
    lab.load("a.yuv", size=(6, 8), pixel_format="nv12", pitch=10, frame=1)
    assert shows(lab, frames[1, :, :8])
    np.save("b.npy", frames[1].astype("float32"))
    assert lab._on_list() == [("a.yuv", "raw frame"), ("b.npy", "array")]
    lab._on_open("b.npy")
    assert shows(lab, frames[1].astype("float32"))


def test_every_frame_runs_and_only_another_size_compiles(lab):
    frames = [noise(shape, seed=seed) for seed, shape in enumerate([(9, 8)] * 3 + [(5, 7, 3)] * 2)]
    seen = []

    def camera():
        for frame in frames:
            yield frame
            seen.append((shows(lab, frame), lab.plan))

    lab.feed(camera())
    wait_until(lambda: not lab.live, "the end of the frames")
    shown, plans = zip(*seen, strict=True)
    assert shown == (True,) * 5
    assert [plans.index(plan) for plan in plans] == [0, 0, 0, 3, 3]
    assert (lab._notice, lab._pipeline["canUndo"]) == ("", False)


def unplugged():
    yield noise((9, 8))
    raise OSError("unplugged")


@pytest.mark.parametrize(
    ("frames", "message"),
    [
        (unplugged, "frame 1: OSError: unplugged"),
        (lambda: [noise((9, 8)), None], "frame 1: a frame must be an array, not NoneType"),
        (lambda: [np.array(["text"])], "frame 0"),
        (list, "no frames"),
    ],
)
def test_a_failing_feed_stops_live_and_says_why(lab, frames, message):
    lab.feed(frames())
    wait_until(lambda: not lab.live, "the feed to fail")
    assert message in lab._notice
    assert lab.plan is not None


def test_a_blocked_feed_holds_up_nothing(lab):
    blocked, late = queue.Queue(), noise((3, 3))
    lab.feed(blocked.get() for _ in itertools.count())
    lab.live = False
    lab.feed([noise((4, 4))])
    wait_until(lambda: not lab.live, "the second feed to end")
    blocked.put(late)
    wait_until(lambda: "armlab-feed" not in [t.name for t in threading.enumerate()], "threads")
    assert shows(lab, noise((4, 4)))
    lab.feed(blocked.get() for _ in itertools.count())
    lab.close()
    blocked.put(late)


def test_live_pauses_and_resumes_the_frames(lab):
    paused = threading.Event()

    def video():
        yield noise((4, 4))
        lab.live = False
        paused.set()
        yield noise((5, 5))

    lab.feed(video())
    assert paused.wait(60)
    assert shows(lab, noise((4, 4)))
    lab.live = True
    wait_until(lambda: not lab.live, "the end of the frames")
    assert shows(lab, noise((5, 5)))


@pytest.mark.parametrize("wrong", [3, "video.mp4", noise((4, 4, 3))])
def test_what_is_no_stream_is_refused(lab, wrong):
    with pytest.raises(al.ArmlabError, match="iterable of arrays"):
        lab.feed(wrong)
