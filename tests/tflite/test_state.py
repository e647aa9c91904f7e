"""An LSTM remembers between runs, and only a finished run changes what it remembers."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers.litert_judge import assert_agrees, litert, load
from helpers.operator_cases import CASES, Case

import armlab as al
from armlab import ops
from armlab.errors import ShapeError

KIND = "UNIDIRECTIONAL_SEQUENCE_LSTM"
RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(2, 3, 4)).astype("f4")
WEIGHTS = [RANDOM.normal(size=shape).astype("f4") for shape in [(20, 4), (20, 5), (20,)]]


def pieces(count):
    """What `count` runs on X must give: one run over as many copies of it."""
    return np.split(ops.lstm(np.tile(X, (1, count, 1)), *WEIGHTS).numpy(), count, axis=1)


def plan_of(**options):
    graph = al.Graph()
    graph.output("y", ops.lstm(graph.input("x", X.shape, "float32"), *WEIGHTS))
    return al.compile(graph, **options)


def assert_close(ours, expected):
    np.testing.assert_allclose(ours, expected, atol=1e-5)


@pytest.mark.parametrize("seed", range(6))
def test_later_runs_agree_with_litert_and_reset_starts_again(seed):
    CASES[KIND][0](model := Case(KIND, "float32", seed))
    plan, theirs = al.compile(load(model.pack())), litert(model.pack())
    expected = [theirs(*model.arrays) for _ in range(3)]
    for _ in range(2):
        for results in expected:
            assert_agrees(*plan.run(*model.arrays).values(), results, "a later run")
        plan.reset()


@pytest.mark.parametrize("options", [{}, {"debug": True}, {"watch": "all"}])
def test_a_run_goes_on_from_the_last(options):
    plan = plan_of(**options)
    assert (list(plan.inputs), list(plan.outputs)) == (["x"], ["y"])
    assert_close([plan.run(X)["y"] for _ in range(3)], pieces(3))


def test_profiling_stepping_comparing_and_failing_leave_the_state_alone():
    plan, expected = plan_of(), pieces(3)
    plan.run(X)
    plan.profile(X, runs=3)
    al.compare(plan, plan, X)
    stepper = plan.stepper(X)
    for position in (len(plan.steps), 1, len(plan.steps)):
        stepper.seek(position)
    assert_close(stepper.tensor("lstm").numpy(), expected[1])
    with pytest.raises(ZeroDivisionError):
        plan.run_with(lambda step, values: 1 / (len(plan.steps) - 1 - step.index), X)
    assert_close(plan.run_with(lambda step, values: None, X)["y"], expected[1])
    assert_close(plan.run(X)["y"], expected[2])


def test_threads_take_turns_with_the_state():
    plan = plan_of()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(plan.run, [X] * 11))
    assert_close(plan.run(X)["y"], pieces(12)[-1])


def test_each_configured_function_has_a_state_of_its_own():
    first, second = (ops.lstm.configure(X, *WEIGHTS, out=np.empty((2, 3, 5), "f4")) for _ in "ab")
    first.run()
    first.run()
    second.run()
    assert_close([second.outputs[0].numpy(), first.outputs[0].numpy()], pieces(2))
    first.reset()
    first.run()
    assert_close(first.outputs[0].numpy(), pieces(1)[0])


def test_the_state_follows_the_batch():
    plan = plan_of(shapes={"x": (1, 3, 4)})
    assert_close([plan.run(X[1:])["y"] for _ in range(2)], [piece[1:] for piece in pieces(2)])


def test_the_plan_says_why_the_recurrence_is_plain_c():
    (step,) = [step for step in plan_of().steps if step.kernel.startswith("lstm")]
    assert "stays on the CPU" in step.reason


def test_weights_that_do_not_fit_are_named():
    with pytest.raises(ShapeError, match=r"bias must be \(20,\), not \(19,\)"):
        ops.lstm(X, *WEIGHTS[:2], WEIGHTS[2][1:])


def test_a_recurrent_plan_shows_a_run_given_its_inputs_alone():
    view = plan_of().show(X)
    view.position = 1
    assert view.position == 1
    view.close()


def test_the_fast_path_and_the_long_way_share_one_state():
    plan, expected = plan_of(), pieces(6)
    assert_close(plan._fast_path((X,), {})["y"], expected[0])
    stepper = plan.stepper(X)  # it keeps the state that it began with
    assert_close(plan.run(X)["y"], expected[1])
    assert_close(plan.run(X)["y"], expected[2])
    assert_close(plan.run(np.asfortranarray(X))["y"], expected[3])
    assert_close(plan.run(X, out={"y": np.empty_like(expected[4])})["y"], expected[4])
    assert_close(plan.run(x=X)["y"], expected[5])
    for _ in plan.steps:
        stepper.step()
    assert_close(stepper.tensor(plan._build.outputs["y"]).numpy(), expected[1])
