"""Moving a slider before a model prepares none of the model's weights again."""

from importlib import import_module

import numpy as np
import pytest
from helpers import support
from helpers.backends import device_of
from helpers.lab_messages import picture, set_parameter

import armlab as al
from armlab import ops
from armlab._native import lib
from armlab.graph import folding
from armlab.runtime.gpu.loader import DeviceLoader

RANDOM = np.random.default_rng(0)
WEIGHTS = RANDOM.random((64, 3, 3, 64), np.float32) / 300


def counted(monkeypatch, owner, name):
    calls, function = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(given) or function(*given))
    return calls


def settle(lab):
    picture(lab)
    return lab.plan


@pytest.fixture
def graph():
    graph = al.Graph()
    x = ops.leaky_relu(graph.input("x", (1, 8, 8, 64), "float32"), 0.1, name="early")
    x = ops.conv2d(x, WEIGHTS, np.zeros(64, np.float32))
    x = ops.leaky_relu(x, 0.1, name="late")
    graph.output("y", ops.conv2d(x, WEIGHTS.astype("float16")))
    return graph


def move_sliders(lab):
    plans = [settle(lab).steps]
    for node, value in [("late", 0.2), ("early", 0.2), ("late", 0.3)]:
        set_parameter(lab, node, "slope", value + 0.05, moving=True)
        picture(lab)
        set_parameter(lab, node, "slope", value)
        plans.append(settle(lab).steps)
    assert len({id(steps) for steps in plans}) == 4


def test_on_the_cpu(new_lab, graph):
    start = lib.al_weight_bytes_packed()
    settle(lab := new_lab(graph))
    before = lib.al_weight_bytes_packed()
    move_sliders(lab)
    assert lib.al_weight_bytes_packed() == before > start


@pytest.mark.devices
def test_on_a_device(new_lab, graph, monkeypatch):
    device_of("opencl")
    lab = new_lab(graph)
    lab.backend = "opencl"
    assert settle(lab).devices
    packs = counted(
        monkeypatch, import_module("armlab.runtime.gpu.kernels.convolution"), "_pack_now"
    )
    uploads = counted(monkeypatch, DeviceLoader, "_buffer")
    move_sliders(lab)
    assert not packs
    assert sum(nbytes for *_, nbytes in uploads) < WEIGHTS.nbytes / 4


def test_before_a_model_whose_weights_are_widened_first(new_lab, monkeypatch):
    model = al.load(support.data_folder() / "models/face_detect_short_f16.tflite")
    graph = al.Graph()
    x = ops.leaky_relu(graph.input("x", (1, 128, 128, 3), "float32"), name="early")
    graph.output("y", model(x)[0])
    start = lib.al_weight_bytes_packed()
    lab = new_lab(graph)
    lab.optimize = "memory"
    settle(lab)
    before, folds = lib.al_weight_bytes_packed(), counted(monkeypatch, folding, "evaluate")
    set_parameter(lab, "early", "slope", 0.5)
    settle(lab)
    assert lib.al_weight_bytes_packed() == before > start
    assert not folds
