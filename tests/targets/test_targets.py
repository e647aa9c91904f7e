import pickle
import sys

import pytest
from helpers.backends import edges, graph_of, noise

import armlab as al
from armlab.errors import ArgumentError, BackendError, MissingExtraError

PHOTO = noise((240, 320))[..., None].repeat(3, axis=2)
GRAPH = graph_of(edges, PHOTO)
CORES = ["cortex-a76", "cortex-a72", "cortex-a55", "cortex-a53", "cortex-a7"]


@pytest.mark.parametrize("name", CORES)
def test_a_plan_has_its_targets_kernels_and_cores(name, monkeypatch):
    monkeypatch.setenv("ARMLAB_ISA", "portable")  # which caps only the host
    plan = al.compile(al.sample_model("digits_int8"), target=name)
    isa = "neondot" if name in ("cortex-a76", "cortex-a55") else "neon"
    assert f"convolution_q8_{isa}" in [step.kernel for step in plan.steps]
    assert (plan.target, plan.threads) == (al.Target(name), 4)
    assert plan.image.packed_bytes > 0


def test_the_host_is_the_default():
    assert al.compile(GRAPH).target == al.targets()["host"] == al.Target()
    assert bytes(al.compile(GRAPH).image) == bytes(al.compile(GRAPH, target=al.Target()).image)


def test_a_smaller_cache_makes_smaller_tensors_worth_streaming():
    host, small = (al.compile(GRAPH, target=name, threads=1) for name in ("host", "cortex-a53"))
    assert len(host.streams) == 0 < len(small.streams)


def test_the_arena_for_another_processor_does_not_depend_on_this_ones_speed():
    plan = al.compile(GRAPH, target="cortex-a76", optimize="memory")
    assert plan.memory.planner == "repeatable_search"


def test_resizing_and_pickling_keep_the_target():
    plan = al.compile(GRAPH, target="cortex-a72")
    plan.resize({"in0": (48, 64, 3)})
    copy = pickle.loads(pickle.dumps(plan))
    assert copy.target.name == "cortex-a72"
    assert bytes(copy.image) == bytes(plan.image)


@pytest.mark.skipif(al.Target("cortex-a76").runs_here, reason="this processor has its instructions")
@pytest.mark.parametrize(
    ("method", "debug"), [("run", True), ("profile", True), ("stepper", False)]
)
def test_a_plan_for_an_absent_processor_says_why_it_cannot_be_debugged(method, debug):
    plan = al.compile(GRAPH, target="cortex-a76", debug=debug)
    with pytest.raises(BackendError, match=r"for cortex-a76.*without target="):
        getattr(plan, method)(PHOTO)


@pytest.mark.parametrize("target", ["cortex-a77", None, ["host"]])
def test_an_unknown_target_gets_the_list(target):
    with pytest.raises(ArgumentError, match="choose from host, cortex-a76"):
        al.compile(GRAPH, target=target)


def test_only_the_host_has_this_machines_devices():
    with pytest.raises(BackendError, match="opencl belongs to this machine"):
        al.compile(GRAPH, target="cortex-a76", backends=["opencl", "cpu"])


@pytest.mark.parametrize("missing", ["ziglang", "unicorn", "elftools"])
@pytest.mark.parametrize("method", ["run", "profile"])
def test_a_32_bit_core_is_always_emulated_which_needs_the_extra(method, missing, monkeypatch):
    monkeypatch.setitem(sys.modules, missing, None)
    with pytest.raises(MissingExtraError, match=r"for cortex-a7 .*pip install 'armlab\[targets]'"):
        getattr(al.compile(GRAPH, target="cortex-a7"), method)(PHOTO)


def test_a_board_is_its_core_with_sizes():
    board, core = al.targets()["raspberry-pi-4"], al.Target("cortex-a72")
    assert (board.isa, board.costs, board.ram) == (core.isa, core.costs, 1 << 30)
    own = al.Target("cortex-a53", ram="512kB", flash=2_000_000, clock="480MHz")
    assert (own.ram, own.flash, own.clock) == (512_000, 2_000_000, 480_000_000)
    assert pickle.loads(pickle.dumps(own)) == own


@pytest.mark.parametrize("size", [{"ram": "lots"}, {"flash": 0}, {"clock": 480}, {"clock": "480"}])
def test_a_size_or_clock_that_makes_no_sense_is_refused(size):
    with pytest.raises(al.errors.ArgumentError):
        al.Target("cortex-a53", **size)
