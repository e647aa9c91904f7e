import re
import tempfile
from pathlib import Path

import numpy as np
import pytest

import armlab as al
from armlab.formats.tflite.writer import Writer

WEIGHTS = np.random.default_rng(0).normal(size=(512, 1024)).astype(np.float32)
X = np.ones((1, 1024), np.float32)


@pytest.fixture
def file(tmp_path):
    model = Writer()
    operands = [model.input(X.shape, "float32"), model.constant(WEIGHTS), -1]
    model.operator("FULLY_CONNECTED", operands, [model.output((1, 512), "float32", name="y")])
    (tmp_path / "dense.tflite").write_bytes(model.pack())
    return tmp_path / "dense.tflite"


def check(graph):
    np.testing.assert_allclose(al.compile(graph).run(X)["y"], X @ WEIGHTS.T, atol=1e-3)


@pytest.mark.skipif(not Path("/proc/self/smaps").exists(), reason="only Linux lists resident pages")
def test_only_the_packed_weights_stay_in_memory(file, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    graph = al.load(file)
    plan = al.compile(graph)
    assert plan.image.packed_bytes >= WEIGHTS.nbytes
    mapping = re.escape(str(tmp_path)) + r".*?\nRss: +(\d+)"
    assert re.findall(mapping, Path("/proc/self/smaps").read_text(), re.DOTALL) == ["0"]
    del plan
    check(graph)


def test_a_loaded_model_outlives_any_change_to_its_file(file):
    graph = al.load(file)
    file.write_bytes(b"")
    check(graph)


def test_a_model_opens_with_nowhere_to_keep_its_copy(file, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    check(al.load(file))
