"""`working_bytes` against the bytes that are really allocated."""

import gc
import tracemalloc

import pytest
from helpers.backends import assert_same, noise
from helpers.counters import allocations, live
from helpers.support import data_folder

import armlab as al

BUDGET = 512_000


@pytest.fixture(scope="module", params=["sample", "trained"])
def mobilenet(request):
    if request.param == "sample":
        return al.sample_model("mobilenet_v2_random_int8")
    return al.load(data_folder() / "models" / "mobilenet_v2_224_i8.tflite")


def tables_and_turns(plan):
    """A quantised layer's table has a float for each channel."""
    channels = sum(plan.tensors[step.outputs[0]].info.shape[-1] for step in plan.steps)
    return 4 * channels + sum(stream.turns.nbytes for stream in plan.streams)


def test_mobilenet_fits_512_kb_and_allocates_what_it_says(mobilenet):
    first = al.compile(mobilenet, threads=1)  # it packs the weights, which the others share
    (image,) = (noise(info.shape, info.dtype) for info in first.inputs.values())
    (expected,), uncounted = first.run(image).values(), []
    for optimize, threads in [("speed", 1), ("speed", 2), ("memory", 1), ("memory", 2)]:
        gc.collect()
        before = live()[0]
        plan = al.compile(mobilenet, threads=threads, optimize=optimize)
        in_the_core, count = live()[0] - before, allocations()
        plan.run(image)
        tracemalloc.start()
        (result,) = plan.run(image).values()
        in_python = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert allocations() == count
        assert result.nbytes <= in_python < result.nbytes + 8192
        assert_same(result, expected)
        assert optimize == "speed" or plan.working_bytes <= BUDGET
        counted = plan.working_bytes + plan.image.program_bytes
        assert plan.image.program_bytes - tables_and_turns(plan) <= 2048 * len(plan.steps)
        uncounted.append(in_the_core + image.nbytes + result.nbytes - counted)
        del plan
    # That is the loader's list of kernels and buffers, which is the same whatever the plan's bytes.
    assert 0 <= min(uncounted) <= 64 * len(first.steps)
    assert max(uncounted) - min(uncounted) < 256


def test_a_plan_for_memory_runs_in_a_pool():
    graph, image = al.sample_model("digits_int8"), noise((1, 28, 28, 1), "int8")
    pool = al.memory.Pool()
    plan = al.compile(graph, optimize="memory", pool=pool)
    assert any("scratch" in block.name for block in plan.memory.blocks)
    assert_same(*plan.run(image).values(), *al.compile(graph).run(image).values())
    assert pool.nbytes == plan.memory.arena_bytes
