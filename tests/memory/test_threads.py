import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import numpy as np
import pytest
from helpers.counters import no_leak  # noqa: F401

from armlab.errors import StateError
from armlab.memory import Pool, Tensor, TensorInfo
from armlab.memory.tensor import in_use


@contextmanager
def running(tensor, writes, last_act=lambda: None):
    """A run on another thread, which ends when the event that this yields is set."""
    started, finish = threading.Event(), threading.Event()

    def run():
        with in_use(tensor, writes):
            started.set()
            finish.wait()
            last_act()

    with ThreadPoolExecutor(1) as executor:
        future = executor.submit(run)
        assert started.wait(30)
        try:
            yield finish
        finally:
            finish.set()
            future.result()


def mapped_copy(tensor):
    with tensor.map("read") as view:
        return view.copy()


@pytest.mark.parametrize("read", [mapped_copy, Tensor.numpy, np.array])
def test_reading_waits_for_a_run_that_writes(read):
    array = np.zeros(4, "uint8")
    tensor = Tensor.from_numpy(array)
    with running(tensor, True, lambda: array.fill(7)) as finish:
        threading.Timer(0.08, finish.set).start()
        assert read(tensor[1:]).tolist() == [7, 7, 7]


@pytest.mark.parametrize(
    ("writes", "mode", "ready"),
    [(True, "read", False), (True, "write", False), (False, "write", False), (False, "read", True)],
)
def test_a_non_blocking_map_says_when_it_is_ready(writes, mode, ready):
    tensor = Tensor.from_numpy(np.zeros(4, "uint8"))
    with running(tensor, writes) as finish:
        mapping = tensor.map(mode, blocking=False)
        assert mapping.ready == ready
        finish.set()
        mapping.wait()
        assert mapping.ready


def test_a_map_waits_neither_for_its_own_threads_run_nor_for_later_ones():
    tensor = Tensor.from_numpy(np.zeros(4, "uint8"))
    with in_use(tensor, True):
        mapping = tensor.map(blocking=False)
        with running(tensor, True):
            assert mapping.ready


def test_a_waiting_map_can_be_interrupted():
    tensor = Tensor.from_numpy(np.zeros(4, "uint8"))
    with running(tensor, True), pytest.raises(KeyboardInterrupt):
        threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
        tensor.map()
    tensor.free()
    assert tensor.state == "freed"


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_does_not_wait_for_its_parents_threads():
    tensor = Tensor.from_numpy(np.zeros(4, "uint8"))
    with running(tensor, True):
        if (child := os.fork()) == 0:
            ready = False
            try:
                ready = tensor.map(blocking=False).ready
            finally:
                os._exit(0 if ready else 1)
        assert os.waitpid(child, 0)[1] == 0


def test_racing_threads_see_whole_values_or_errors():
    tensor, pool, sevens = Tensor(TensorInfo((4096,), "uint8")), Pool(), np.full(4096, 7, "uint8")
    seen = set()

    def pooled():
        tensor.manage(pool)
        tensor.allocate()

    def acquired():
        pool.acquire()
        seen.update(np.unique(tensor[::512].numpy()))

    calls = [
        tensor.allocate,
        tensor.free,
        pooled,
        acquired,
        pool.release,
        lambda: tensor.import_memory(sevens.copy()),
        lambda: tensor.copy_from(sevens),
        lambda: seen.update(np.unique(mapped_copy(tensor))),
    ]

    def race(seed):
        for choice in np.random.default_rng(seed).integers(len(calls), size=1500):
            with suppress(StateError):
                calls[choice]()

    with ThreadPoolExecutor(4) as executor:
        list(executor.map(race, range(4)))
    assert seen == {0, 7}
