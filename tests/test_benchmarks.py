"""`make bench` works without peers or model files. Nothing here judges a time."""

import importlib
import sys
from pathlib import Path

import numpy as np
import pytest

import armlab as al

BENCHMARKS = Path(__file__).parent.parent / "benchmarks"


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    monkeypatch.delenv("ARMLAB_TEST_DATA", raising=False)
    yield importlib.import_module
    for path in BENCHMARKS.glob("*.py"):
        sys.modules.pop(path.stem, None)


@pytest.fixture
def no_peers(monkeypatch):
    for name in [*sys.modules, "cv2", "ai_edge_litert"]:
        if name.partition(".")[0] in ("cv2", "ai_edge_litert"):
            monkeypatch.setitem(sys.modules, name, None)


def test_it_says_what_it_skipped_and_goes_on_after_a_failure(script, no_peers, monkeypatch, capsys):
    everything, started = script("everything"), []
    monkeypatch.setattr(sys, "argv", ["everything.py"])
    monkeypatch.setattr(everything.subprocess, "call", lambda c: started.append(c[1].stem) or 1)
    with pytest.raises(SystemExit, match="1"):
        everything.main()
    assert started[:3] == ["kernels", "overheads", "devices"]
    assert all(script(name).main for name in started)  # they import no peer
    assert "pip install opencv-python-headless" in capsys.readouterr().out


def test_each_kernel_gets_its_share_of_the_roof(script, no_peers, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["kernels.py", "--threads", "1", "--seconds", "0"])
    script("kernels").main()
    rows = [line for line in capsys.readouterr().out.splitlines() if "% |" in line]
    for job in ("mobilenet_v2_random_i8", "mobilenet_v2_random_f32", "erode 3"):
        assert any(row.startswith(f"| {job} |") for row in rows)


def test_the_sample_files_are_the_sample_graphs(script):
    subjects = script("subjects")
    graphs = subjects.model_graphs([], ["absent"])
    for path in subjects.model_paths([], ["absent"]):
        built, loaded = al.compile(graphs[path.stem]), al.compile(al.load(path))
        image = subjects.noise(built.inputs["image"])
        np.testing.assert_equal(loaded.run(image), built.run(image))
