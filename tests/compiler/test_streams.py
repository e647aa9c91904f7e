"""Streams give the bits that whole tensors give, and a plan that is wrong about one is refused."""

import json
import random
import threading
from dataclasses import replace

import numpy as np
import pytest
from helpers.backends import assert_same, graph_of, noise
from helpers.counters import allocations
from helpers.random_pipelines import random_pipeline

import armlab as al
from armlab import ops
from armlab.compiler import driver
from armlab.compiler.streaming import choice, stream
from armlab.errors import ArgumentError, CancelledError, PlanError
from armlab.targets.host import available_isas

IMAGE = noise((96, 128, 3))


def edges(x):
    gray = ops.convert_color(x, "rgb", "gray", name="gray")
    dx, dy = ops.sobel(ops.gaussian_blur(gray, 5, name="blurred"))
    return ops.threshold(ops.magnitude(dx, dy, "l1"), 60)


GRAPH = graph_of(edges, IMAGE)
EDGES = edges(IMAGE).numpy()


def choose_with(monkeypatch, choose):
    """Replaces the cost model: `choose(candidates)` gives the streams."""
    build_dataflow = stream.build_dataflow  # with no least size for a ring
    monkeypatch.setattr(stream, "build_dataflow", lambda *given: build_dataflow(*given[:-1], 0))

    def fastest(chooser):
        streams = [each for each in chooser._candidates if each.stop > each.first + 1]
        return choice.Route(0, 0, choose(streams))

    monkeypatch.setattr(choice.Chooser, "fastest", fastest)


@pytest.fixture
def one_stream(monkeypatch):
    """A plan for speed is then one stream, in three bands and two lanes."""

    def longest(candidates):
        each = max(candidates, key=lambda each: each.stop - each.first)
        return [choice.Choice(slice(each.first, each.stop), rows=2, lanes=2, bands=3)]

    choose_with(monkeypatch, longest)


def assert_same_results(plan, whole, array, seed):
    expected = whole.run(array)
    for name, result in plan.run(array).items():
        assert result.tobytes() == expected[name].tobytes(), f"seed {seed}"


def test_any_choice_of_streams_gives_the_bits_of_whole_tensors(monkeypatch):
    def at_random(candidates):
        choices, taken = [], set()
        for each in sorted(candidates, key=lambda each: (each.first - each.stop) * rng.random()):
            if taken.isdisjoint(steps := range(each.first, each.stop)):
                taken.update(steps)
                rows, lanes = rng.choice([1, 1, 2, 3, 8]), rng.randint(1, 3)
                bands = min(rng.randint(1, 4), each.height)
                choices.append(choice.Choice(slice(each.first, each.stop), rows, lanes, bands))
        return sorted(choices, key=lambda each: each.steps.start)

    choose_with(monkeypatch, at_random)
    kernels, isas, seen = set(), available_isas(), set()
    for seed in range(120):
        rng, (graph, array) = random.Random(seed), random_pipeline(seed)
        monkeypatch.setenv("ARMLAB_ISA", rng.choice(isas))
        options = {"backends": ["reference" if seed % 13 == 0 else "cpu"], "threads": 3}
        plan = al.compile(graph, debug=seed % 5 == 0, **options)
        assert_same_results(plan, al.compile(graph, watch="all", **options), array, seed)
        for step in plan.steps:
            tensors = [plan.tensors[name] for name in (*step.inputs, *step.outputs)]
            if any(tensor.ring for tensor in tensors):
                kernels.add(step.kernel.rsplit("_", 1)[0])
                seen.update(word for word in ("skips", "written in its") if word in repr(step))
    assert seen == {"skips", "written in its"}
    for family in (
        *("alias", "copy", "elementwise", "lookup", "pad", "reduce", "mix", "yuv", "filter", "box"),
        *("stencil", "rank", "extreme", "median", "resize_nearest", "resize_u8", "resize_f32"),
        *("depthwise_f32", "depthwise_q8", "convolution_f32", "convolution_q8"),
        "convolution_winograd",
    ):
        assert any(kernel.startswith(family) for kernel in kernels), family


def test_plans_for_memory_give_the_same_bits_in_fewer_bytes():
    savings = []
    for seed in range(200, 240):
        graph, array = random_pipeline(seed)
        fast = al.compile(graph, threads=2)
        small = al.compile(graph, threads=2, optimize="memory", debug=seed % 3 == 0)
        assert_same_results(small, fast, array, seed)
        savings.append(fast.working_bytes / small.working_bytes)
    assert min(savings) > 0.99
    assert max(savings) > 2


def test_every_step_says_whether_it_streams_and_why():
    def build(x):
        return ops.gaussian_blur(ops.equalize_histogram(ops.erode(edges(x), name="eroded")))

    image = noise((480, 640, 3))
    plan = al.compile(graph_of(build, image), threads=1, optimize="memory", watch=["gray"])
    said = {step.node: step.streaming for step in plan.steps}
    assert said["gray"] == "does not stream: 'gray' is an output or is watched, so it is kept whole"
    assert said["blurred"].startswith("streams, since that saves memory")
    assert "into a ring of" in said["blurred"]
    for step in plan.steps:
        assert step.streaming.startswith("streams") == (step.stream is not None)
        assert step.stream is None or step.index in plan.streams[step.stream].steps
    assert "too few to gain" in al.compile(GRAPH).steps[0].streaming
    plan.run(image)
    assert_same(plan.watched["gray"], ops.convert_color(image, "rgb", "gray").numpy())


def test_rows_that_a_downscale_does_not_read_are_skipped():
    frame = noise((1080 * 3 // 2, 1920))

    def build(x):
        return ops.scale(ops.convert_color(x, "nv12", "rgb", name="rgb"), (100, 100))

    plan = al.compile(graph_of(build, frame), threads=1)
    assert_same(plan.run(frame)["0"], build(frame).numpy())
    assert "skips 880 rows" in plan.steps[0].streaming
    events = plan.profile(frame, runs=1).events
    assert (events["row_end"] - events["row_begin"])[events["step"] == 0].sum() == 200
    seen = []
    plan.run_with(lambda step, values: seen.extend(values), frame)
    assert seen == ["scale"]


def test_steps_are_ordered_for_memory():
    def build(x):
        large = [ops.scale(x, factor=3 + k) for k in range(4)]
        return tuple(ops.histogram(each) for each in large)

    graph = graph_of(build, gray := IMAGE[..., 0])
    fast, small = (al.compile(graph, optimize=goal) for goal in ("speed", "memory"))
    assert_same_results(small, fast, gray, 0)
    assert small.memory.arena_bytes < fast.memory.arena_bytes / 2


@pytest.mark.parametrize("debug", [False, True])
def test_a_stepper_pauses_between_turns_with_the_rows_in_the_rings(one_stream, debug):
    plan, blurred = al.compile(GRAPH, threads=2, debug=debug), al.compile(GRAPH, watch="all")
    blurred.run(IMAGE)
    blurred, stepper, (only,) = blurred.watched["blurred"], plan.stepper(IMAGE), plan.streams
    ring = plan.tensors["blurred"].ring
    assert (ring.whole.shape, ring.height, ring.row_bytes) == ((96, 128), 96, 128)
    assert (stepper.rows("blurred") == -1).all()
    for turn in (10, 11, 200, 50, len(only.turns)):
        stepper.seek(0, turn)
        rows, slots = stepper.rows("blurred").ravel(), stepper.tensor("blurred").numpy()
        assert (stepper.position, stepper.turn, rows.max() >= 0) == (0, turn, True)
        assert_same(slots[rows >= 0], blurred[rows[rows >= 0]])
    stepper.seek(0, 30)
    stepper.step()
    assert_same(stepper.tensor(plan.steps[-1].outputs[0]).numpy(), EDGES)
    with pytest.raises(ArgumentError, match="turn must be from 0 to 0 at step 1"):
        stepper.seek(1, 1)
    with pytest.raises(ArgumentError, match="'in0' is not in a ring"):
        stepper.rows("in0")


def test_callbacks_and_comparisons_get_whole_values_out_of_rings(one_stream):
    plan, whole = al.compile(GRAPH, threads=2), al.compile(GRAPH, watch="all")
    whole.run(IMAGE)
    seen = {}
    assert_same(plan.run_with(lambda step, values: seen.update(values), IMAGE)["0"], EDGES)
    assert len(seen) == len(plan.steps)
    for name, value in seen.items():
        assert_same(value, whole.watched[name])
    assert [each.max_error for each in al.compare(plan, whole, IMAGE).layers] == [0] * len(seen)


def test_a_profile_gives_each_streamed_step_its_time(one_stream, tmp_path):
    plan = al.compile(GRAPH, threads=2)
    profile, (only,) = plan.profile(IMAGE, runs=3), plan.streams
    assert profile.dropped == 0
    assert (profile.step_seconds > 0).all()
    assert (profile.step_seconds.sum(1) <= profile.run_seconds).all()
    fields = ["step", "row_begin", "row_end"]
    taken = profile.events[profile.events["run"] == 2][fields]
    assert sorted(taken.tolist()) == sorted(only.turns[fields].tolist())
    profile.save(tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_bytes())["traceEvents"]
    assert [event["name"] for event in events if event.get("cat") == "stream"] == ["stream 0"] * 3
    assert {e["name"] for e in events if e.get("cat") == "rows"} == {s.node for s in plan.steps}


def test_a_streamed_run_allocates_nothing(one_stream):
    plan = al.compile(GRAPH, threads=2)
    plan.run(IMAGE)
    before = allocations()
    assert_same(plan.run(IMAGE)["0"], EDGES)
    assert allocations() == before


def test_a_stream_is_cancelled_between_turns(one_stream):
    def build(x):
        for _ in range(30):
            x = ops.gaussian_blur(x, 63, 20)
        return x

    image = noise((1000, 400, 3))
    plan = al.compile(graph_of(build, image), backends=["reference"], threads=2)
    assert [len(each.steps) for each in plan.streams] == [30]
    threading.Timer(0.1, plan.cancel).start()
    with pytest.raises(CancelledError):
        plan.run(image)


def test_streams_run_between_custom_steps():
    @al.custom_op("invert")
    class Invert:
        def prepare(self, context, x):
            return x

        def invoke(self, context, inputs, outputs):
            outputs[0][...] = 255 - inputs[0]

    def build(x):
        return ops.dilate(ops.erode(ops.median_blur(Invert(edges(x)))))

    image = noise((480, 640, 3))
    fast, small = (al.compile(graph_of(build, image), optimize=o) for o in ("speed", "memory"))
    assert small.streams
    assert "invert works on whole tensors" in small.steps[6].streaming
    assert_same_results(small, fast, image, 0)


def test_streams_run_beside_a_device(backend, monkeypatch):
    def build(x):
        return ops.dilate(ops.erode(ops.median_blur(edges(x), name="far")))

    graph = graph_of(build, IMAGE)
    graph.hint("far", backend)
    choose_with(monkeypatch, lambda _: [choice.Choice(slice(*s), 2, 2, 2) for s in streams])
    streams = []
    whole = al.compile(graph, threads=2)
    streams += [(0, 6), (len(whole.steps) - 2, len(whole.steps))]
    plan = al.compile(graph, threads=2)
    assert [step.backend for step in plan.steps if step.stream is None][-1] == backend
    assert any("only the CPU's kernels stream" in step.streaming for step in plan.steps)
    assert_same_results(plan, whole, IMAGE, 0)
    assert_same(plan.run_with(lambda *_: None, IMAGE)["0"], whole.run(IMAGE)["0"])


def _shrink_rings(turns, ring_rows):
    ring_rows |= {storage: rows - (rows > 2) for storage, rows in ring_rows.items()}
    return turns


def _move_a_seam(turns, ring_rows):
    turns["band"][np.flatnonzero(turns["band"] == 1)[0]] = 0
    return turns


def _overrun(turns, ring_rows):
    turns["row_end"][-1] += 1
    return turns


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (_shrink_rings, "which is not in its ring"),
        (_move_a_seam, "which is not in its ring"),
        (lambda turns, _: turns[1:].copy(), r"step 1 \('blurred'\): row 0 would read row 0"),
        (lambda turns, _: turns[:-1].copy(), "stop short of its last row"),
        (lambda turns, _: np.append(turns, turns[-1:]), "miss or repeat row 94"),
        (lambda turns, _: turns[::-1].copy(), "out of the order of the bands"),
        (_overrun, "not in one plane"),
    ],
)
def test_the_core_refuses_a_wrong_schedule(one_stream, monkeypatch, spoil, message):
    schedule = stream.schedule

    def careless(*arguments):
        right = schedule(*arguments)
        return right._replace(turns=spoil(right.turns, right.ring_rows))

    monkeypatch.setattr(stream, "schedule", careless)
    with pytest.raises(ArgumentError, match=message):
        al.compile(GRAPH, threads=2)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"end": 2}, "does not live through its stream"),
        ({"ring": None}, "is not a ring of its own stream"),
        ({"ring": None, "storage": "threshold"}, "while its stream is writing it"),
        ({"storage": "blurred"}, "would overwrite 'gray'"),
    ],
)
def test_the_validator_refuses_wrong_rings(one_stream, monkeypatch, change, message):
    find_lifetimes = driver.find_lifetimes

    def careless(program, homes):
        tensors = find_lifetimes(program, homes)
        if change == {"storage": "blurred"}:
            tensors["gray"] = replace(tensors["gray"], info=tensors["blurred"].info)
        return tensors | {"gray": replace(tensors["gray"], **change)}

    monkeypatch.setattr(driver, "find_lifetimes", careless)
    with pytest.raises(PlanError, match=message):
        al.compile(GRAPH, threads=2)


def test_the_core_refuses_scratch_that_is_too_small(monkeypatch):
    def stingy(program, homes, indices, info):
        add_scratch(program, homes, indices, al.TensorInfo((info.shape[0], 64), "uint8"))

    add_scratch = stream._add_scratch
    monkeypatch.setattr(stream, "_add_scratch", stingy)
    with pytest.raises(ArgumentError, match="no aligned room for"):
        al.compile(graph_of(lambda x: ops.gaussian_blur(x, 9), IMAGE), optimize="memory")
