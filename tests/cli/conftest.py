from types import SimpleNamespace

import numpy as np
import pytest

import armlab as al
from armlab import ops
from armlab.cli import main


@pytest.fixture
def armlab(tmp_path, monkeypatch, capsys):
    """Runs a command line in a folder that holds two pipelines and a photo."""
    monkeypatch.chdir(tmp_path)
    graph = al.Graph()
    graph.output("small", ops.scale(graph.input("image", (8, 8, 3)), None, "area", factor=0.5))
    graph.save("halve.json")

    graph = al.Graph()
    gray = ops.convert_color(graph.input("image", (32, 48, 3)), "rgb", "gray")
    dx, dy = ops.sobel(ops.gaussian_blur(gray))
    graph.output("edges", ops.threshold(ops.magnitude(dx, dy), 60))
    graph.save("edges.json")

    blocks = np.random.default_rng(0).integers(0, 256, (10, 15, 3), np.uint8)
    al.imwrite("photo.ppm", blocks.repeat(2, 0).repeat(2, 1))

    def call(*words):
        status = main(words)
        return SimpleNamespace(status=status, **capsys.readouterr()._asdict())

    return call


@pytest.fixture
def refused(armlab):
    """The one line with which a command line fails."""

    def call(*words, status=1):
        result = armlab(*words)
        assert result.status == status
        assert result.err.startswith("armlab: ")
        assert result.err.count("\n") == 1
        return result.err

    return call
