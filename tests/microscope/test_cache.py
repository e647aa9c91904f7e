"""The simulated caches give the textbook counts."""

from types import SimpleNamespace

import numpy as np
import pytest

from armlab.errors import ArgumentError
from armlab.microscope.cache import CACHES, levels_of, simulate
from armlab.targets.target import targets


def simulated(addresses, sizes, ways, size=4, line=64):
    addresses = np.array(addresses, np.int64).ravel()
    log = SimpleNamespace(
        address=addresses,
        size=np.full_like(addresses, size),
        region=np.zeros_like(addresses),
        regions=[SimpleNamespace(name="x")],
    )
    return simulate(log, levels_of("cortex-a72", sizes, ways, line), line)


def test_a_walk_in_order_misses_once_a_line():
    for line in (16, 64):
        cache = simulated(range(0, 8192, 4), [1024, 4096], 2, line=line)
        assert cache.misses == cache.misses_by_tensor["x"] == (8192 // line,) * 2
        assert cache.lookups == (2048, 8192 // line)


@pytest.mark.parametrize(("lines", "misses"), [(16, 16), (17, 3 * 17)])
def test_a_loop_that_is_one_line_too_long_always_misses(lines, misses):
    assert simulated([range(0, 64 * lines, 64)] * 3, [1024, 4096], 16).misses == (misses, lines)


@pytest.mark.parametrize(("ways", "misses"), [(1, 30), (2, 30), (4, 3)])
def test_three_lines_of_one_set_need_three_ways(ways, misses):
    assert simulated([0, 1024, 2048] * 10, [1024], ways).misses == (misses,)


def test_the_line_used_least_recently_goes():
    assert simulated(np.array([0, 1, 0, 2, 0, 1]) * 64, [128], 2).misses == (4,)


@pytest.mark.parametrize(("pitch", "misses"), [(256, 64 * 16), (320, 64)])
def test_columns_conflict_until_the_rows_are_padded(pitch, misses):
    columns = np.arange(16)[:, None] * 4 + np.arange(64) * pitch
    assert simulated(columns, ["8KiB"], 2).misses == (misses,)


def test_an_access_across_two_lines_looks_up_both():
    assert simulated([56], [1024], 2, size=16).lookups == (2,)


@pytest.mark.parametrize(
    ("sizes", "ways", "line"),
    [
        ([], 2, 64),
        ([32], 2, 64),
        ([1 << 40], 2, 64),
        (["big"], 2, 64),
        (None, 0, 64),
        (None, 2, 48),
    ],
)
def test_impossible_caches_are_refused(sizes, ways, line):
    with pytest.raises(ArgumentError):
        levels_of("cortex-a72", sizes, ways, line)


def test_every_cortex_a_has_caches():
    assert {t.core for t in targets().values() if t.core.startswith("cortex-a")} == set(CACHES)
