"""Which back end gets each node, how tensors cross between them, and when the host waits."""

import json
import random
import threading

import numpy as np
import pytest
from helpers.backends import assert_same, device_of, graph_of, noise
from helpers.counters import allocations

import armlab as al
from armlab import memory, ops
from armlab.errors import ArgumentError, BackendError, CancelledError, FormatError
from armlab.runtime.gpu import programs
from armlab.runtime.gpu.kernels import KERNELS
from armlab.ui.memory.occupancy import plan_occupants

IMAGE = noise((9, 11)) // 8
NO_IMPORT = {"opencl": {"import_memory": False}}


def doubling(*hints):
    """Nodes "n0", "n1" and so on, each of which doubles the one before."""
    graph = al.Graph()
    value = graph.input("image", IMAGE.shape)
    for index, hint in enumerate(hints):
        value = ops.add(value, value, name=f"n{index}")
        graph.hint(value, hint)
    graph.output("out", value)
    return graph


def doubled(times):
    return np.minimum(IMAGE.astype(int) << times, 255).astype("uint8")


def strategies(plan):
    return [(edge.source, edge.target, edge.strategy) for edge in plan.edges]


def test_a_refusal_is_recorded_and_the_next_back_end_runs(backend, monkeypatch):
    monkeypatch.setitem(KERNELS, "filter", [lambda request: "it has no filter kernel"])
    graph = graph_of(lambda x: ops.gaussian_blur(ops.add(x, x)), IMAGE)
    plan = al.compile(graph, backends=[backend, "cpu"])
    placed = {step.node: step for step in plan.steps if step.operator != "transfer"}
    assert (placed["add"].kernel, placed["add"].refusals) == (f"elementwise_{backend}", ())
    assert placed["gaussian_blur"].backend == "cpu"
    assert placed["gaussian_blur"].refusals == ((backend, "it has no filter kernel"),)
    assert f"{backend} refused: it has no filter kernel" in placed["gaussian_blur"].reason
    assert_same(plan.run(IMAGE)["0"], ops.gaussian_blur(doubled(1)).numpy())
    with pytest.raises(BackendError, match=f"'gaussian_blur': {backend} refused"):
        al.compile(graph, backends=[backend])


def test_a_hint_comes_first_and_is_saved(backend, tmp_path):
    doubling(None, backend, "npu").save(tmp_path / "hinted.json")
    graph = al.load(tmp_path / "hinted.json")
    plan = al.compile(graph)
    steps = [step for step in plan.steps if step.operator == "add"]
    assert [step.backend for step in steps] == ["cpu", backend, "cpu"]
    assert "hint" in steps[1].reason
    assert steps[2].refusals == (("npu", "there is no such back end"),)
    assert plan.devices == {backend: device_of(backend)}
    assert_same(plan.run(IMAGE)["out"], doubled(3))
    graph.hint("n1", None)
    assert not al.compile(graph).devices


def test_bad_hints_and_options_are_explained(tmp_path):
    graph = doubling("gles")
    with pytest.raises(al.ArmlabError, match="no node 'image'"):
        graph.hint("image", "gles")
    with pytest.raises(ArgumentError, match="gles has no option 'import_memory'; it has device"):
        al.compile(graph, options={"gles": {"import_memory": False}})
    with pytest.raises(TypeError, match="options go by back end"):
        al.compile(graph, options={"device": 0})
    graph.save(path := tmp_path / "hinted.json")
    path.write_text(path.read_text().replace('"gles"', "3"))
    with pytest.raises(FormatError, match="'backend' must be text"):
        al.load(path)


def test_a_device_is_chosen_by_index_or_name(backend, monkeypatch):
    device, graph = device_of(backend), doubling(backend)
    for choice in (device.index, device.name[1:6].upper(), device):
        assert al.compile(graph, options={backend: {"device": choice}}).devices[backend] is device
    with pytest.raises(ArgumentError, match=f"device is 99, but the devices of {backend} are 0"):
        al.compile(graph, options={backend: {"device": 99}})
    monkeypatch.setenv(f"ARMLAB_{backend.upper()}_DEVICE", "no such")
    with pytest.raises(ArgumentError, match="_DEVICE is 'no such'"):
        al.compile(graph)


def test_back_ends_on_the_host_meet_directly():
    plan = al.compile(doubling("cpu", "reference"))
    assert strategies(plan) == [("cpu", "reference", "direct")]
    assert (plan.edges[0].writer, plan.edges[0].readers) == ("n0", ("n1",))


@pytest.mark.devices
def test_a_device_that_shares_memory_needs_no_copy():
    if not device_of("opencl").shares_memory:
        pytest.skip("the OpenCL device has memory of its own")
    plan = al.compile(doubling("opencl", "opencl", "cpu"))
    assert strategies(plan) == [("input", "opencl", "export"), ("opencl", "cpu", "export")]
    assert [step.waits for step in plan.steps] == [False, False, True]
    since = memory.event_log.latest_sequence()
    assert_same(plan.run(IMAGE)["out"], doubled(3))
    traffic = [event for event in memory.events(since) if event.backend == "opencl"]
    assert [(event.kind, event.tensor) for event in traffic] == [
        ("import", "image"),
        ("import", "n1"),
    ]
    assert traffic[0].address == IMAGE.ctypes.data


def test_copies_are_steps_and_events(backend):
    plan = al.compile(doubling("cpu", backend, backend, "cpu"), options=NO_IMPORT)
    assert strategies(plan) == [("cpu", backend, "copy"), (backend, "cpu", "copy")]
    assert all(("import_memory" in e.reason) == (backend == "opencl") for e in plan.edges)
    assert [step.kernel for step in plan.steps[1:5:3]] == ["upload", "download"]
    since = memory.event_log.latest_sequence()
    assert_same(plan.run(IMAGE)["out"], doubled(4))
    assert [(e.kind, e.detail, e.nbytes, e.backend) for e in memory.events(since)] == [
        ("copy", "to the device", IMAGE.size, backend),
        ("copy", "from the device", IMAGE.size, backend),
    ]


@pytest.mark.devices
def test_each_device_has_an_arena_and_they_meet_on_the_host():
    device_of("opencl"), device_of("gles")
    plan = al.compile(doubling("opencl", "opencl", "gles", "gles"), options=NO_IMPORT)
    assert set(plan.arenas) == {"host", "opencl", "gles"}
    assert [plan.tensors[name].memory for name in ("n0", "n3")] == ["opencl", "gles"]
    assert plan.working_bytes == sum(a.arena_bytes for a in plan.arenas.values()) + 2 * IMAGE.size
    assert_same(plan.run(IMAGE)["out"], doubled(4))
    before = allocations()
    plan.run(IMAGE)
    assert allocations() == before


def test_the_host_waits_only_for_what_it_needs(backend):
    graph = al.Graph()
    x = graph.input("image", IMAGE.shape)
    graph.hint(on_device := ops.add(x, x, name="device"), backend)
    graph.output("out", ops.add(ops.add(x, x, name="beside"), on_device, name="join"))
    plan = al.compile(graph)
    # On GLES the download itself waits.
    assert [step.node for step in plan.steps if step.waits] == ["join"] * (backend == "opencl")
    assert_same(plan.run(IMAGE)["out"], doubled(2))


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.devices
def test_any_placement_gives_the_same_results(seed):
    device_of("opencl"), device_of("gles")
    draw, image = random.Random(seed), noise((8, 12), seed=seed) // 16
    padded = al.TensorInfo(image.shape, "uint8").extend_padding(right=4 * (seed % 2))
    graph = al.Graph()
    values = [graph.input("image", image.shape)]
    makers = [
        ops.add,
        ops.add,
        lambda a, b: ops.reshape(ops.reshape(a, (4, 24)), (8, 12)),
        lambda a, b: ops.concatenate([ops.split(a, 2, axis=0)[1], ops.split(b, 2, axis=0)[0]], 0),
    ]
    for _ in range(10):
        values.append(draw.choice(makers)(values[-1], draw.choice(values)))
    for index in {len(values) - 1, *draw.sample(range(len(values)), 2)}:
        graph.output(f"out{index}", values[index])
    expected = al.compile(graph).run(image)
    for node in graph._structure.nodes:
        graph.hint(node, draw.choice([None, "cpu", "opencl", "opencl", "gles"]))
    options = {"options": NO_IMPORT if seed % 3 == 0 else None, "shapes": {"image": padded}}
    for debug in (False, True):
        plan = al.compile(graph, backends=["opencl", "cpu"], debug=debug, **options)
        for name, ours in plan.run(image).items():
            assert_same(ours, expected[name])


def test_programs_are_built_once_whatever_their_numbers_and_sizes(backend):
    def plan_for(level, shape):
        graph = graph_of(lambda x: ops.threshold(x, level), np.empty(shape, "uint8"))
        return al.compile(graph, backends=[backend])

    plan_for(5, (30, 40))
    built = programs.build.cache_info().misses
    plan = plan_for(9, IMAGE.shape)
    assert programs.build.cache_info().misses == built
    assert_same(plan.run(IMAGE)["0"], np.where(IMAGE > 9, 255, 0).astype("uint8"))


@pytest.mark.devices
def test_a_grid_with_too_many_groups_is_split():
    count = 4 * 64 * device_of("gles").limits.groups[0] + 1000
    if count > 2**26:
        pytest.skip("this device takes more groups than a quick test can fill")
    line = np.resize(np.arange(101, dtype="uint8"), count)
    plan = al.compile(graph_of(lambda x: ops.add(x, x), line), backends=["gles"])
    assert np.array_equal(plan.run(line)["0"], 2 * line)


def test_stepping_shows_the_device_arena(backend):
    plan = al.compile(doubling(backend, backend, "cpu"))
    stepper = plan.stepper(IMAGE)
    stepper.seek(1 + next(step.index for step in plan.steps if step.values == ("n0",)))
    assert stepper.tensor("n0").device is stepper.arenas[backend].device is device_of(backend)
    assert_same(stepper.tensor("n0").numpy(), doubled(1))
    stepper.seek(0)
    assert not stepper.arenas[backend].numpy().any()
    seen = {}
    plan.run_with(lambda step, values: seen.update(values), IMAGE)
    assert_same(seen["n1"], doubled(2))


def test_the_memory_view_draws_no_device_tensor_in_the_hosts_arena(backend):
    names = [
        occupant.name for occupant in plan_occupants(al.compile(doubling(backend, backend, "cpu")))
    ]
    assert "n2" in names
    assert "n0" not in names


def test_a_pool_on_the_device_lends_its_arena(backend):
    pool = memory.Pool(backend=backend)
    plans = [al.compile(doubling(None, None), backends=[backend], pool=pool) for _ in range(2)]
    for plan in plans * 2:
        assert_same(plan.run(IMAGE)["out"], doubled(2))
    assert pool.nbytes == plans[0].arenas[backend].arena_bytes


def test_a_run_is_cancelled_and_the_next_one_is_right(backend):
    image = np.ones((1024, 1024), "uint8")
    graph = al.Graph()
    value = graph.input("image", image.shape)
    for _ in range(7):
        value = ops.add(value, value)
    graph.output("out", value)
    plan, stopped = al.compile(graph, backends=[backend]), threading.Event()

    def cancel():
        while not stopped.wait(0.0005):
            plan.cancel()

    (thread := threading.Thread(target=cancel)).start()
    try:
        with pytest.raises(CancelledError):
            for _ in range(1000):
                plan.run(image)
    finally:
        stopped.set()
        thread.join()
    assert (plan.run(image)["out"] == 128).all()


def test_a_profile_has_building_transfers_and_kernels_apart(backend, tmp_path):
    programs.build.cache_clear()
    plan = al.compile(doubling(backend, backend, "cpu"), options=NO_IMPORT)
    profile = plan.profile(IMAGE, runs=3)
    assert profile.dropped == 0
    assert [(each.kind, each.step) for each in profile.preparations] == [("build", 1)]
    events = profile.device_events
    lane = events[(events["run"] == 2) & (events["kind"] != "wait")]
    assert lane["kind"].tolist() == ["transfer", "kernel", "kernel", "transfer"]
    assert (lane["start_ns"][1:] >= lane["end_ns"][:-1]).all()
    seconds = (lane["end_ns"] - lane["start_ns"]) * 1e-9
    np.testing.assert_allclose(profile.step_seconds[2, :4], seconds)
    assert 0 < seconds.sum() < profile.run_seconds[2]

    profile.save(tmp_path / "trace.json")
    trace = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    on_device = [event for event in trace if event["pid"] == 2000]
    names = [event["args"]["name"] for event in on_device if event["name"].endswith("_name")]
    assert names == [f"{backend}: {device_of(backend).name}", "building", "transfers", "kernels"]
    lanes = {(event["cat"], event["tid"]) for event in on_device if event["ph"] == "X"}
    assert lanes == {("build", 2000), ("transfer", 2001), ("kernel", 2002)}
    *_, last_run = (event for event in trace if event.get("cat") == "run")
    *_, last_kernel = (event for event in trace if event.get("cat") == "kernel")
    assert abs(last_kernel["ts"] - last_run["ts"]) < last_run["dur"] + 1e5  # on one clock
