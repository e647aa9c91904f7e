"""The Rings tab, against the whole tensors of a plan that does not stream."""

import numpy as np
import pytest
from helpers.view_state import sent

import armlab as al
from armlab import ops
from armlab.errors import ArgumentError, StateError

IMAGE = np.random.default_rng(0).integers(0, 256, (384, 128, 3), dtype=np.uint8)


def edges():
    graph = al.Graph()
    gray = ops.convert_color(graph.input("image", IMAGE.shape), "rgb", "gray")
    graph.output("edges", ops.magnitude(*ops.sobel(ops.gaussian_blur(gray, 5))))
    return graph


def grey(picture):
    return np.frombuffer(picture["pixels"], np.uint8).reshape(-1, picture["columns"], 4)[..., 0]


def looks_like(picture, values):
    return np.corrcoef(picture.ravel(), values.ravel())[0, 1] > 0.999


@pytest.mark.parametrize("threads", [1, 2])
def test_rings_hold_the_rows_of_the_whole_tensors(threads):
    whole = al.compile(edges(), watch="all")
    whole.run(IMAGE)
    plan = al.compile(edges(), optimize="memory", threads=threads)
    view = plan.show(IMAGE)
    (stream,) = plan.streams
    for turn in len(stream.turns), 9, len(stream.turns) // 2:
        view.turn = turn
        assert (view.tab, view.turn, view.position) == ("Rings", turn, stream.steps.start)
        columns = zip(view._stream["columns"], view._moment["rings"]["slots"], strict=True)
        rings = {column["name"]: (column, slots) for column, slots in columns if slots}
        assert set(rings) == set(stream.rings)
        for name, (column, slots) in rings.items():
            rows, values = np.array(slots["rows"]), whole.watched[name]
            assert looks_like(grey(column["picture"]), values[::3])
            if (rows >= 0).any():
                assert looks_like(grey(slots["picture"])[rows >= 0], values[rows[rows >= 0]])
            assert column["ring"]["bytes"] < column["bytes"] == values.nbytes
            passed = np.flatnonzero(np.array(column["turns"]) <= turn) * 3
            done = stream.turns[:turn][np.isin(stream.turns["step"][:turn], column["writers"])]
            written = {row for *_, begin, end in done.tolist() for row in range(begin, end)}
            assert set(passed) == {row for row in written if row % 3 == 0}


def test_choosing_keeps_the_turn_and_stepping_goes_back_to_the_arena():
    plan = al.compile(edges(), optimize="memory", threads=1)
    view = plan.show(IMAGE)
    view.turn = 5
    view.selection.tensor = plan.streams[0].rings[0]
    assert view.turn == 5
    view.step()
    assert (view.tab, view.turn, view._stream) == ("Arena", 0, None)
    assert "a ring of" in view._bytes._note
    with pytest.raises(ArgumentError, match="turn must be from 0 to"):
        view.turn = 10**6
    view.tab = "Rings"
    view.set_plan(al.compile(edges(), watch="all"), [IMAGE])
    assert view._moment["rings"] is None
    with pytest.raises(StateError, match="optimize='memory'"):
        view.turn = 1


def test_scratch_in_the_arena_overwrites_like_any_tensor():
    plan = al.compile(al.sample_model("digits"), optimize="memory", threads=1)
    scratch = [
        each for each in sent(plan.show(), "_arena")["occupants"] if "/scratch" in each["name"]
    ]
    assert scratch
    assert all(each["writes"] for each in scratch)
