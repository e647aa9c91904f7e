"""`armlab run` on a video or a sound."""

from importlib.resources import files
from itertools import groupby
from pathlib import Path

import numpy as np
from helpers.clips import number_of, write_clip

import armlab as al
from armlab import ops
from armlab.lab.examples import keywords


def test_state_carries_through_a_video_in_the_decoders_own_yuv(armlab):
    graph = al.Graph()
    gray = ops.convert_color(graph.input("frame", (12, 8)), "nv12", "gray")
    graph.output("before", before := graph.state("before", (48, 64), "uint8"))
    graph.update(before, ops.scale(gray, (48, 64)))
    graph.save("late.json")
    write_clip("a.mp4", 4)
    for name in ("late.npy", "late.mkv"):
        ran = armlab("run", "late.json", "a.mp4", "-o", name)
        assert ran.out == f"Ran 4 frames of 'a.mp4', and wrote {name}.\n"
    assert [number_of(frame) for frame in np.load("late.npy")[1:]] == [0, 1, 2]
    assert al.read_video("late.mkv").count == 4


def test_a_cut_video_keeps_its_good_frames_and_fails(armlab):
    whole = Path(write_clip("a.mkv", 40)).read_bytes()
    Path("a.mkv").write_bytes(whole[: len(whole) * 3 // 4])
    ran = armlab("run", "edges.json", "a.mkv", "-o", "edges.mp4")
    count = al.read_video("edges.mp4").count
    assert ran.status == 1 and f"cut short or damaged after {count} frames" in ran.err
    assert "cannot hold" in armlab("run", "edges.json", "a.mkv", "-o", "edges.png").err
    assert "would overwrite" in armlab("run", "edges.json", "a.mkv", "-o", "a.mkv").err


def test_the_keyword_spotter_hears_its_words_in_order(armlab):
    keywords.build(al.sample_model("keywords")).save("spotter.json")
    ran = armlab("run", "spotter.json", str(files("armlab.formats.samples") / "keywords.flac"))
    heard = [word for word, _ in groupby(line.split()[2] for line in ran.out.splitlines()[:-1])]
    assert [word for word in heard if word not in ("other", "silence")] == [
        "yes",
        "no",
        "stop",
        "go",
    ]
