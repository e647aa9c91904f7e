import json

import numpy as np
import pytest
from helpers.backends import assert_same, edges, graph_of, noise
from helpers.counters import allocations
from helpers.native_builds import BASES

import armlab as al
from armlab import memory
from armlab.runtime.profiling.trace import Trace
from armlab.targets.host import available_isas

IMAGE = noise((240, 320, 3))


GRAPH = graph_of(edges, IMAGE)


@pytest.fixture(scope="module")
def expected():
    return edges(IMAGE).numpy()


@pytest.mark.parametrize("threads", [1, 2, 3, 7])
def test_any_number_of_threads_gives_the_same_bits(run, threads, expected):
    assert_same(run(edges, IMAGE, threads=threads), expected)


def test_steps_name_their_kernel_and_simd_is_the_default(monkeypatch):
    monkeypatch.delenv("ARMLAB_ISA", raising=False)
    for step in al.compile(GRAPH).steps:
        assert step.backend == "cpu"
        assert not step.kernel.endswith(("reference", "portable")), step
    for isa in available_isas():
        monkeypatch.setenv("ARMLAB_ISA", isa)
        assert al.compile(GRAPH).steps[0].kernel.endswith(BASES.get(isa, isa))
    monkeypatch.setenv("ARMLAB_ISA", "mmx")
    with pytest.raises(al.ArmlabError, match="ARMLAB_ISA is 'mmx'"):
        al.compile(GRAPH)


def test_inputs_of_any_strides_and_by_name(expected):
    plan = al.compile(GRAPH)
    padded = al.Tensor(al.TensorInfo(IMAGE.shape, "uint8", layout="HWC").auto_padding())
    padded.allocate()
    padded.copy_from(IMAGE)
    for given in (np.asfortranarray(IMAGE), IMAGE[::-1].copy()[::-1], padded):
        assert_same(plan.run(in0=given)["0"], expected)


def test_results_never_point_into_the_arena(expected):
    plan = al.compile(GRAPH)
    first = plan.run(IMAGE)["0"]
    plan.run(np.zeros_like(IMAGE))
    del plan
    assert_same(first, expected)


def test_a_run_allocates_nothing_in_the_core():
    plan = al.compile(GRAPH)
    plan.run(IMAGE)
    before = allocations()
    plan.run(IMAGE)
    assert allocations() == before


@pytest.mark.parametrize(
    ("inputs", "error", "message"),
    [
        ([IMAGE[1:]], ValueError, r"compile it again with shapes=\{'in0': \(239, 320, 3\)\}"),
        ([IMAGE.astype("f4")], TypeError, "is float32, but this plan takes uint8"),
        (["photo.png"], TypeError, "armlab.imread"),
        ([], TypeError, "'in0' is missing"),
        ([al.Tensor(al.TensorInfo(IMAGE.shape, "uint8"))], RuntimeError, "no memory"),
    ],
)
def test_a_wrong_input_is_explained(inputs, error, message):
    with pytest.raises(error, match=message) as raised:
        al.compile(GRAPH).run(*inputs)
    assert isinstance(raised.value, al.ArmlabError)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"backends": ["npu"]}, "no back end 'npu'"),
        ({"threads": 0}, "from 1 to 256"),
        ({"watch": ["blur"]}, "no value 'blur' to watch; the graph has .*'gaussian_blur'"),
        ({"shapes": {"image": (4, 4)}}, "the inputs are"),
        ({"planner": "best"}, "no planner 'best'"),
    ],
)
def test_a_wrong_option_is_explained(options, message):
    with pytest.raises(al.ArmlabError, match=message):
        al.compile(GRAPH, **options)


def test_two_plans_share_one_pool(expected):
    pool, small = memory.Pool(), IMAGE[:100]
    plans = [al.compile(GRAPH, pool=pool, shapes={"in0": x.shape}) for x in (IMAGE, small)]
    for _ in range(2):
        assert_same(plans[0].run(IMAGE)["0"], expected)
        assert_same(plans[1].run(small)["0"], edges(small).numpy())
    assert pool.nbytes == plans[0].memory.arena_bytes


def test_a_profile_accounts_for_every_row_of_every_step():
    plan = al.compile(GRAPH, threads=2)
    profile = plan.profile(IMAGE, runs=4)
    assert profile.step_seconds.shape == (4, len(plan.steps))
    assert profile.dropped == 0
    assert (profile.step_seconds > 0).all()
    assert (profile.step_seconds.sum(1) <= profile.run_seconds).all()
    events = profile.events[profile.events["run"] == 3]
    for step in plan.steps:
        bands = events[events["step"] == step.index]
        rows = [row for band in bands for row in range(band["row_begin"], band["row_end"])]
        assert sorted(rows) == list(range(240))


def test_a_full_ring_counts_what_it_drops():
    plan, trace = al.compile(GRAPH, threads=1), Trace(1, 4)
    runner = plan._build.runner
    runner.run_into(runner.new_results(), [IMAGE], trace.handle)
    assert len(trace.drain()) == 4
    assert trace.dropped == 2 * len(plan.steps) + 1 - 4


def test_a_saved_profile_is_a_chrome_trace(tmp_path):
    plan = al.compile(GRAPH)
    plan.profile(IMAGE, runs=2).save(tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_bytes())["traceEvents"]
    steps = [event for event in events if event.get("cat") == "step"]
    assert [event["name"] for event in steps] == [step.node for step in plan.steps] * 2
    assert all(event["ph"] == "X" and event["ts"] >= 0 and event["dur"] > 0 for event in steps)
