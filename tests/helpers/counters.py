"""The core's allocation counters, for proving "no leak" and "no allocation"."""

import gc

import pytest

from armlab._native import lib
from armlab.runtime.gpu import programs


def live():
    counters = lib.al_allocator_read()
    cached = programs.build.cache_info().currsize
    return counters.live_bytes, counters.live_allocations, counters.live_records - cached


def allocations():
    return lib.al_allocator_read().total_allocations


def has_grown(before):
    return any(now > then for now, then in zip(live(), before, strict=True))


@pytest.fixture(autouse=True)
def no_leak():
    """Imported by a test module, it fails each test there that leaves memory in the core."""
    before = live()
    yield
    if has_grown(before):
        gc.collect()
    assert not has_grown(before)
