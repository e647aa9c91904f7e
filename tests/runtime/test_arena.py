"""Reuse, aliases and in-place steps, and that none of them changes a result."""

import itertools
import random
from dataclasses import replace

import numpy as np
import pytest
from helpers.backends import assert_same, graph_of, noise

import armlab as al
from armlab import ops
from armlab.compiler import driver
from armlab.errors import PlanError
from armlab.memory.planners import PLANNERS
from armlab.runtime.stepping.workspace import POISON

IMAGE = noise((16, 16))


def three_blurs(x):
    for name in "abc":
        x = ops.gaussian_blur(x, name=name)
    return ops.gaussian_blur(x)


def test_the_arena_overwrites_intermediates_and_watching_keeps_them():
    graph, first = graph_of(three_blurs, IMAGE), ops.gaussian_blur(IMAGE).numpy()
    plan, watching = al.compile(graph), al.compile(graph, watch="all")
    stepper = plan.stepper(IMAGE)
    stepper.step()
    assert_same(stepper.tensor("a").numpy(), first)
    stepper.seek(3)
    assert_same(stepper.tensor("a").numpy(), stepper.tensor("c").numpy())
    stepper.seek(1)
    assert_same(stepper.tensor("a").numpy(), first)

    assert_same(watching.run(IMAGE)["0"], plan.run(IMAGE)["0"])
    assert_same(watching.watched["a"], first)
    assert_same(watching.watched["in0"], IMAGE)


def test_two_tensors_alive_together_make_the_peak():
    def build(x):
        wide = ops.cast(ops.scale(x, factor=4, name="large"), "float32", name="wide")
        return ops.threshold(ops.scale(wide, factor=0.25), 0)

    layout = al.compile(graph_of(build, IMAGE)).memory
    assert {block.name for block in layout.peak_blocks} == {"large", "wide"}
    assert layout.arena_bytes == layout.peak_live_bytes == 64 * 64 * 5


def test_a_reshape_aliases_and_an_elementwise_step_runs_in_place():
    def build(x):
        flat = ops.reshape(ops.gaussian_blur(x, name="blurred"), (8, 32), name="flat")
        return ops.gaussian_blur(ops.add(flat, 3, name="brighter"))

    plan = al.compile(graph_of(build, IMAGE))
    assert plan.steps[1].kernel == "alias"
    assert "in place" in plan.steps[2].reason
    assert plan.memory.arena_bytes == IMAGE.size
    assert_same(plan.run(IMAGE)["0"], build(IMAGE).numpy())


def test_an_input_is_never_overwritten():
    image = IMAGE.copy()
    plan = al.compile(graph_of(lambda x: ops.add(ops.add(ops.reshape(x, (-1,)), 1), 1), image))
    plan.run(image)
    assert_same(image, IMAGE)


@pytest.mark.parametrize("axis", [0, 1])
def test_producers_write_into_a_concatenation_and_spare_their_neighbours(run, axis):
    def build(x):
        return ops.concatenate([ops.gaussian_blur(x, size) for size in (3, 5, 7)], axis)

    image = noise((9, 13))
    plan = al.compile(graph_of(build, image))
    assert [step.kernel == "alias" for step in plan.steps] == [False, False, False, True]
    assert plan.memory.arena_bytes == 0
    parts = [ops.gaussian_blur(image, size).numpy() for size in (3, 5, 7)]
    assert_same(run(build, image, debug=True), np.concatenate(parts, axis))


def random_program(seed):
    """Builds the same tangle of shared, joined and reshaped values from a graph or an array."""

    def build(x):
        choose, values = random.Random(seed), [x]
        for _ in range(choose.randint(2, 12)):
            a = choose.choice(values[-4:])
            b = choose.choice([value for value in values if value.shape == a.shape])
            height, width, channels = a.shape
            values.append(
                choose.choice(
                    [
                        lambda a, b: ops.add(ops.multiply(a, 0.5), b),
                        lambda a, b: ops.multiply(a, b, 1 / 200),
                        lambda a, b: ops.cast(ops.cast(a, "float32"), "uint8"),
                        lambda a, b: ops.gaussian_blur(a),
                        lambda a, b, shape=(width, channels, height): ops.reshape(a, shape),
                        lambda a, b: ops.concatenate([a, b], choose.randrange(3)),
                    ]
                )(a, b)
            )
        return values[-1], choose.choice(values)

    return build


@pytest.mark.parametrize("seed", range(120))
def test_sharing_memory_changes_no_result(seed):
    image, build = noise((3, 5, 2), seed=seed), random_program(seed)
    graph, planner = graph_of(build, image), PLANNERS[seed % len(PLANNERS)]
    for debug in (False, True):
        results = al.compile(graph, planner=planner, debug=debug).run(image)
        for ours, eager in zip(results.values(), build(image), strict=True):
            assert_same(ours, np.asarray(eager))


def test_a_users_planner_is_validated_and_run():
    def backwards(blocks, alignment):
        return [*itertools.accumulate(block.size for block in blocks)][::-1]

    graph = graph_of(three_blurs, IMAGE)
    plan = al.compile(graph, planner=backwards)
    assert (plan.memory.planner, plan.memory.offsets) == ("backwards", (768, 512, 256))
    assert_same(plan.run(IMAGE)["0"], three_blurs(IMAGE).numpy())
    with pytest.raises(PlanError, match=r"overlaps '[ab]' .* and '[ab]'"):
        al.compile(graph, planner=lambda blocks, alignment: [0] * len(blocks))


def test_the_validator_does_not_trust_the_passes(monkeypatch):
    share_memory = driver.share_memory

    def careless(program):
        homes = share_memory(program)
        return homes | {"b": homes["a"]}

    monkeypatch.setattr(driver, "share_memory", careless)
    with pytest.raises(PlanError, match="would overwrite 'a', which is still needed"):
        al.compile(graph_of(three_blurs, IMAGE))


def test_debug_mode_poisons_dead_bytes():
    plan = al.compile(graph_of(three_blurs, IMAGE), planner="separate", debug=True)
    stepper = plan.stepper(IMAGE)
    stepper.seek(3)
    assert (stepper.tensor("a").numpy() == POISON).all()
    assert not (stepper.tensor("c").numpy() == POISON).all()


def test_debug_mode_names_the_step_that_writes_outside_its_tensor():
    plan = al.compile(graph_of(three_blurs, IMAGE), planner="separate", debug=True)
    # No kernel strays, so the plan is told that "b" is a row shorter than its step writes.
    tensors = plan._compiled.tensors
    tensors["b"] = replace(tensors["b"], info=al.TensorInfo((15, 16), "uint8"))
    with pytest.raises(
        PlanError, match=r"step 1 \('b', .* outside its output 'b', first at byte 49"
    ):
        plan.run(IMAGE)
