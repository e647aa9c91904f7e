"""Threads, forks and interrupts each leave a plan, and the process, usable."""

import gc
import itertools
import os
import signal
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest
from helpers.backends import assert_same, edges, graph_of, noise

import armlab as al
from armlab import memory, ops
from armlab.errors import CancelledError, ShapeError, StateError

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
swallowed_in_generators = pytest.mark.filterwarnings(
    "ignore::pytest.PytestUnraisableExceptionWarning"
)
IMAGE = noise((240, 320, 3))


GRAPH = graph_of(edges, IMAGE)


@pytest.fixture(scope="module")
def expected():
    return edges(IMAGE).numpy()


def tensor_of(array):
    tensor = al.Tensor(al.TensorInfo(array.shape, array.dtype))
    tensor.allocate()
    tensor.copy_from(array)
    return tensor


# Each takes other locks on its way through a run.
@pytest.fixture(params=["array", "tensor", "watched tensor", "pool"])
def way(request):
    """A plan, and what turns an array into its input."""
    options = {"watched tensor": {"watch": ["0"]}, "pool": {"pool": memory.Pool()}}
    plan = al.compile(GRAPH, threads=2, **options.get(request.param, {}))
    return plan, np.asarray if request.param == "array" else tensor_of


def endless_plan():
    """Minutes of work, in one native call."""

    def build(x):
        for _ in range(300):
            x = ops.gaussian_blur(x, 63, 20)
        return x

    return al.compile(graph_of(build, IMAGE), backends=["reference"], threads=2)


@contextmanager
def paused_in_a_run(given, **options):
    """Another thread stands in the middle of the plan's run. Yields the plan and that run."""
    reached, go_on = threading.Event(), threading.Event()

    @al.custom_op("pause_once")
    class Pause:
        def prepare(self, context, x):
            return x

        def invoke(self, context, inputs, outputs):
            if not reached.is_set():
                reached.set()
                go_on.wait()
            outputs[0][...] = inputs[0]

    held = [al.compile(graph_of(lambda x: edges(Pause(x)), IMAGE), threads=2, **options)]
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(held[0].run, given)
        assert reached.wait(60)
        try:
            yield held.pop(), running
        finally:
            go_on.set()


def holds_in_a_forked_child(check):
    if not (child := os.fork()):
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(60)
            os._exit(0 if check() else 1)
        finally:
            os._exit(2)
    return os.waitpid(child, 0)[1] == 0


def test_two_threads_can_run_one_plan(way, expected):
    plan, convert = way
    inputs = [convert(IMAGE), convert(np.zeros_like(IMAGE)), IMAGE[::-1].copy()[::-1]] * 15
    with ThreadPoolExecutor(3) as threads:
        results = [outputs["0"] for outputs in threads.map(plan.run, inputs)]
    assert all(np.array_equal(result, expected) for result in results[::3] + results[2::3])
    assert not any(result.any() for result in results[1::3])


def test_two_threads_can_run_two_plans_of_one_pool(expected):
    pool = memory.Pool()
    plans = [al.compile(GRAPH, pool=pool) for _ in range(2)]
    with ThreadPoolExecutor(2) as threads:
        for result in threads.map(lambda plan: plan.run(IMAGE)["0"], plans * 20):
            assert_same(result, expected)


def test_resizing_during_runs_gives_each_a_whole_plan(expected):
    plan = al.compile(GRAPH, threads=2)
    with ThreadPoolExecutor(1) as thread:
        resizing = thread.submit(lambda: [plan.resize({"in0": IMAGE.shape}) for _ in range(10)])
        while not resizing.done():
            assert_same(plan.run(IMAGE)["0"], expected)
    resizing.result()


def test_a_profile_that_a_resize_overtakes_keeps_its_size_and_can_be_cancelled():
    small = IMAGE[:8, :8].copy()
    plan = al.compile(graph_of(edges, small), threads=1)
    runner, started, go_on = plan._build.runner, threading.Event(), threading.Event()
    run_into = runner.run_into

    def paused(*arguments):
        started.set()
        go_on.wait()
        run_into(*arguments)

    runner.run_into, working_bytes = paused, plan.working_bytes
    with ThreadPoolExecutor(2) as threads:
        short, long = (threads.submit(plan.profile, small, runs=runs) for runs in (3, 100_000))
        assert started.wait(60)
        plan.resize({"in0": (2000, 2000, 3)})
        go_on.set()
        assert short.result()._footprint.working_bytes == working_bytes
        plan.cancel()
        with pytest.raises(CancelledError):
            long.result()


class Identity:
    def prepare(self, context, x):
        return x

    def invoke(self, context, inputs, outputs):
        outputs[0][...] = inputs[0]


SIZES = [noise((8, 8, 3)), noise((96, 128, 3))]


def stepped(plan, image):
    stepper = plan.stepper(image)
    stepper.seek(1)


METHODS = {
    "run": lambda plan, image: assert_same(plan.run(image)["0"], edges(image).numpy()),
    "run_with": lambda plan, image: assert_same(
        plan.run_with(lambda *_: None, image)["0"], edges(image).numpy()
    ),
    "profile": lambda plan, image: plan.profile(image, runs=20),
    "stepper": stepped,
    "resize": lambda plan, image: plan.resize({"in0": image.shape}),
    "reset": lambda plan, image: plan.reset(),
    "cancel": lambda plan, image: plan.cancel(),
    "close": lambda plan, image: plan.close(),
    "read": lambda plan, image: (repr(plan), plan.outputs, plan.partitions, plan.__reduce__()),
}


@pytest.mark.parametrize("custom", [False, True])
def test_every_pair_of_methods_on_two_threads_ends_rightly_or_says_why_not(custom):
    first = al.custom_op("identity_for_threads")(Identity) if custom else lambda x: x
    graph = graph_of(lambda x: edges(first(x)), SIZES[0])

    def repeat(name):
        for image in SIZES * 2:
            with suppress(ShapeError, CancelledError, *[StateError] * custom):
                METHODS[name](plan, image)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(2) as threads:
            for pair in itertools.combinations_with_replacement(METHODS, 2):
                plan = al.compile(graph, threads=1)
                list(threads.map(repeat, pair, timeout=60))
                if not (custom and "close" in pair):
                    METHODS["run"](plan, noise(plan.inputs["in0"].shape))
    finally:
        sys.setswitchinterval(interval)


def test_an_input_cannot_be_freed_during_a_run(expected):
    tensor = tensor_of(IMAGE)
    with paused_in_a_run(tensor) as (_, running), pytest.raises(StateError, match="by a run"):
        tensor.free()
    assert_same(running.result()["0"], expected)
    tensor.free()


def test_nor_during_a_run_that_stays_in_the_core():
    plan, tensor = endless_plan(), al.Tensor.from_numpy(IMAGE)
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(plan.run, tensor)
        try:
            with pytest.raises(StateError, match="by a run"):
                while True:
                    tensor.import_memory(IMAGE)
                    assert not running.done()
        finally:
            while not running.done():
                plan.cancel()
    tensor.free()


def test_a_run_outlives_every_other_reference_to_its_plan_pool_and_input(expected):
    with paused_in_a_run(tensor_of(IMAGE), pool=memory.Pool()) as (plan, running):
        gone = weakref.ref(plan)
        del plan
        gc.collect()
    assert_same(running.result()["0"], expected)
    gc.collect()
    assert gone() is None


def test_closing_waits_for_the_run(expected):
    with ThreadPoolExecutor(1) as thread, paused_in_a_run(IMAGE) as (plan, running):
        closing = thread.submit(plan.close)
        with pytest.raises(TimeoutError):
            closing.result(0.05)
    assert_same(running.result()["0"], expected)
    with pytest.raises(StateError, match="closed"):
        plan.run(IMAGE)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets a thread choose its cores")
def test_a_worker_keeps_off_one_core_and_the_caller_keeps_them_all():
    plan, cores = al.compile(GRAPH, threads=2), os.sched_getaffinity(0)

    def check():
        plan.run(IMAGE)
        (worker,) = {int(task.name) for task in Path("/proc/self/task").iterdir()} - {os.getpid()}
        own = os.sched_getaffinity(worker)
        return own <= cores == os.sched_getaffinity(0) and len(own) == max(1, len(cores) - 1)

    assert holds_in_a_forked_child(check)


def test_a_forked_child_starts_threads_of_its_own(expected):
    plan = al.compile(GRAPH, threads=2)
    plan.run(IMAGE)
    assert holds_in_a_forked_child(lambda: np.array_equal(plan.run(IMAGE)["0"], expected))


@pytest.mark.parametrize("pooled", [False, True])
def test_a_child_can_run_the_plan_that_a_lost_thread_was_in(expected, pooled):
    tensor = tensor_of(IMAGE)
    with paused_in_a_run(tensor, pool=memory.Pool() if pooled else None) as (plan, running):
        assert holds_in_a_forked_child(lambda: np.array_equal(plan.run(tensor)["0"], expected))
    assert_same(running.result()["0"], expected)


def test_forking_at_any_moment_of_another_threads_runs(way, expected):
    plan, convert = way
    given, done = convert(IMAGE), threading.Event()

    def is_right():
        return np.array_equal(plan.run(given)["0"], expected)

    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(lambda: all(is_right() for _ in iter(done.is_set, True)))
        try:
            assert all(holds_in_a_forked_child(is_right) for _ in range(5))
        finally:
            done.set()
    assert running.result()


def test_another_thread_cancels_a_run():
    plan = endless_plan()
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(plan.run, IMAGE)
        while not running.done():
            plan.cancel()
    with pytest.raises(CancelledError, match="gaussian_blur"):
        running.result()
    plan.stepper(IMAGE).step()


@pytest.mark.parametrize("convert", [np.asarray, tensor_of])
def test_ctrl_c_interrupts_a_run(expected, convert):
    plan, given = endless_plan(), convert(IMAGE)
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
        plan.run(given)
    assert_same(al.compile(GRAPH, threads=2).run(IMAGE)["0"], expected)


def interrupts_of(action):
    """Interrupts it wherever Python looks for signals: at each call, and after each native one."""
    for moment in itertools.count():
        moments = iter(range(moment, -1, -1))

        def watch(frame, event, argument, moments=moments):
            if event in ("call", "c_return") and next(moments, None) == 0:
                raise KeyboardInterrupt

        try:
            try:
                sys.setprofile(watch)
                action()
            finally:
                sys.setprofile(None)
        except KeyboardInterrupt:
            yield  # with the traceback alive, as in a notebook
        if next(moments, None) is not None:
            assert moment > 1
            return


@swallowed_in_generators
def test_an_interrupt_at_any_point_leaves_the_plan_usable(way, expected):
    plan, convert = way
    given = convert(IMAGE)
    with ThreadPoolExecutor(1) as other:  # which would wait for ever for a lock that was kept
        for _ in interrupts_of(lambda: plan.run(given)):
            assert_same(other.submit(plan.run, given).result(60)["0"], expected)


@swallowed_in_generators
def test_an_interrupt_at_any_point_gives_a_functions_tensors_back():
    source, target = tensor_of(IMAGE[:4, :4]), tensor_of(IMAGE[:4, :4])
    for _ in interrupts_of(ops.erode.configure(source, out=target).run):
        for tensor in (source, target):
            tensor.free()
            tensor.allocate()


def test_no_python_runs_when_tensors_are_dropped_so_no_interrupt_is_lost():
    pool, tensor = memory.Pool(), tensor_of(IMAGE)
    part = tensor[:2]
    held = [pool, pool.group(), tensor, part, part.map(), np.asarray(tensor), edges(IMAGE)]
    del pool, tensor, part
    gc.collect()
    called = []
    sys.setprofile(lambda frame, event, _: event == "call" and called.append(frame.f_code))
    held.clear()
    sys.setprofile(None)
    assert called == []


def test_an_interrupt_while_a_plan_is_dropped_arrives_afterwards():
    held, frames = [al.compile(GRAPH)], []

    def interrupt(frame, event, _):
        if event == "call":
            frames.append(frame.f_code)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sys.setprofile(interrupt)
        held.clear()
        sys.setprofile(None)
    assert len(frames) == 1
