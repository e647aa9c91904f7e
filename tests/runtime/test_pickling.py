import copy
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers.backends import assert_same, graph_of, noise

import armlab as al
from armlab import memory, ops
from armlab.graph.graph import structure_of

IMAGE = noise((24, 32, 3))
GRAPH = graph_of(lambda x: ops.gaussian_blur(ops.convert_color(x, "rgb", "gray", name="g")), IMAGE)
GAIN = """
import armlab as al

@al.custom_op("travelling_gain")
class Gain:
    def __init__(self, gain: int = 2): self.gain = gain
    def prepare(self, context, x): return x
    def invoke(self, context, inputs, outputs): outputs[0][...] = inputs[0] * self.gain
"""


def travelled(thing):
    return pickle.loads(pickle.dumps(thing))


def out_of_band(thing):
    """As Dask sends it: each array in a buffer of its own, here writable and at an odd address."""
    buffers = []
    data = pickle.dumps(thing, 5, buffer_callback=buffers.append)
    moved = [memoryview(bytearray(b"x" + bytes(each.raw())))[1:] for each in buffers]
    return pickle.loads(data, buffers=moved)


@pytest.mark.parametrize("clone", [travelled, out_of_band, copy.copy, copy.deepcopy])
@pytest.mark.parametrize("name", ["digits", "digits_int8"])
def test_a_model_and_its_plan_give_the_same_bits_after_the_trip(clone, name):
    graph = al.sample_model(name)
    plan = al.compile(graph)
    image = noise((1, 28, 28, 1)).astype(plan.inputs["image"].dtype)
    other = clone(graph)
    for arrived in (al.compile(other), clone(plan)):
        np.testing.assert_equal(arrived.run(image), plan.run(image))
    assert other.labels == graph.labels
    assert not any(c.array.flags.writeable for c in structure_of(other).constants.values())
    other.output("more", other.inputs["image"])
    assert "more" not in graph.outputs


def test_a_plan_keeps_its_options_and_its_latest_shapes():
    backends, wide = ["reference"], noise((10, 50, 3))
    plan = al.compile(GRAPH, backends=backends, threads=3, watch=["g"], planner="pool", debug=True)
    backends[0] = "cpu"
    plan.resize({"in0": wide.shape})
    other = travelled(travelled(plan))
    assert (other.steps, other.threads, other.memory) == (plan.steps, 3, plan.memory)
    assert_same(other.run(wide)["0"], plan.run(wide)["0"])
    assert list(other.watched) == ["g"]
    with pytest.raises(al.ArmlabError, match="debug"):
        other.profile(wide)


def test_a_plan_keeps_an_inputs_pitch():
    info = al.TensorInfo(IMAGE.shape, "uint8", layout="HWC").extend_padding(1, 2, 3, 4)
    plan = al.compile(GRAPH, shapes={"in0": info})
    assert travelled(plan).inputs == plan.inputs
    assert_same(travelled(plan).run(IMAGE)["0"], plan.run(IMAGE)["0"])


def test_the_other_machine_chooses_its_own_kernels_and_threads(monkeypatch):
    data = pickle.dumps(al.compile(GRAPH))
    monkeypatch.setenv("ARMLAB_ISA", "portable")
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: range(5), raising=False)
    plan = pickle.loads(data)
    assert plan.threads == 5
    assert all(step.kernel.endswith("portable") for step in plan.steps)


def test_a_profile_travels():
    profile = al.compile(GRAPH).profile(IMAGE, runs=2)
    assert travelled(profile).roofline() == profile.roofline()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: al.compile(GRAPH, pool=memory.Pool()), "compile it without pool="),
        (memory.Pool, "pool: it cannot be pickled"),
        (lambda: al.compile(GRAPH).stepper(IMAGE), "pickle its plan"),
        (lambda: ops.erode.configure(IMAGE), "build a graph"),
    ],
)
def test_what_cannot_travel_says_so(make, message):
    with pytest.raises(al.ArmlabError, match=message):
        pickle.dumps(make())


def test_a_custom_operators_module_is_imported_on_the_other_side(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    Path("travelling.py").write_text(GAIN)
    from travelling import Gain

    graph = graph_of(lambda x: Gain(x, gain=3), np.ones(4, "uint8"))
    Path("plan.pickle").write_bytes(pickle.dumps(al.compile(graph)))
    receiver = """if True:
        import pickle, sys, numpy, armlab
        data, here = open("plan.pickle", "rb").read(), sys.path.pop(0)
        try:
            pickle.loads(data)
        except armlab.ArmlabError as error:
            print(error)
        sys.path.append(here)
        print(pickle.loads(data).run(numpy.ones(4, "uint8"))["0"])
    """
    refusal, result = subprocess.check_output(
        [sys.executable, "-c", receiver], text=True
    ).splitlines()
    assert "no operator 'travelling_gain'" in refusal
    assert result == "[3 3 3 3]"
