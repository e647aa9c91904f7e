import gc

import numpy as np
import pytest
from helpers.counters import allocations, no_leak  # noqa: F401

from armlab import memory
from armlab.errors import ArgumentError, PlanError, StateError
from armlab.memory import Pool, Tensor, TensorInfo
from armlab.memory.event_log import latest_sequence
from armlab.memory.layout import validate
from armlab.memory.planners import PLANNERS
from armlab.memory.tensor import backing, in_use


def chain(group, *sizes):
    """Tensors that each live together with their two neighbours, as in a chain of layers."""
    tensors = [Tensor(TensorInfo((size,), "uint8"), name=f"n{i}") for i, size in enumerate(sizes)]
    for earlier, tensor in zip([None, *tensors], tensors, strict=False):
        tensor.manage(group)
        if earlier:
            earlier.allocate()
    tensors[-1].allocate()
    return tensors


def address(tensor):
    with in_use(tensor, False) as first:
        return first


@pytest.mark.parametrize("planner", [*PLANNERS, None])
def test_tensors_lie_where_the_layout_says(planner):
    pool = Pool(planner)
    tensors = chain(pool, 100, 200, 50, 300)
    layout = pool.layout
    validate(layout, 64)
    assert [(b.name, b.size, b.start, b.end) for b in layout.blocks] == [
        ("n0", 100, 0, 2),
        ("n1", 200, 1, 3),
        ("n2", 50, 2, 4),
        ("n3", 300, 3, 4),
    ]
    assert pool.nbytes == 0
    with pool.acquire():
        assert tuple(backing(tensor)[1] for tensor in tensors) == layout.offsets
        assert tensors[0].state == "acquired"
    assert pool.nbytes == layout.arena_bytes
    assert (layout.arena_bytes < 650) == (planner != "separate")


@pytest.mark.parametrize("blobs", [False, True])
def test_a_new_tensor_takes_the_bytes_freed_last(blobs):
    pool = Pool("pool", blobs=blobs)
    first, second, third = chain(pool, 64, 128, 256)
    with pool.acquire():
        first.copy_from(np.full(64, 1))
        second.copy_from(np.full(128, 2))
        third.copy_from(np.full(256, 3))
        assert (first.numpy() == 3).all()
        assert (second.numpy() == 2).all()
        assert backing(second)[0].size == (128 if blobs else 384)
    assert pool.nbytes == pool.layout.arena_bytes == 384


@pytest.mark.parametrize(("blobs", "shared"), [(False, 768), (True, 640 + 256)])
def test_groups_take_turns_with_the_same_bytes(blobs, shared):
    pool = Pool(blobs=blobs)
    one, other = pool.group("one"), pool.group("other")
    ones, others = chain(one, 128, 640), chain(other, 384, 256)
    validate(pool.layout)
    with one.acquire():
        start = min(map(address, ones))
        with pytest.raises(StateError, match=r"group 'other': 'one' has the pool's bytes"):
            other.acquire()
        with pytest.raises(StateError, match="acquired"):
            others[0].map()
    before = allocations()
    for group, tensors in 3 * [(other, others), (one, ones)]:
        with group.acquire():
            assert min(map(address, tensors)) == start
    assert allocations() == before
    assert pool.nbytes == pool.layout.arena_bytes == shared


def test_a_dropped_group_leaves_the_pool_and_the_others_keep_their_data():
    pool = Pool()
    small, large = pool.group(), pool.group()
    (kept,), (dropped,) = chain(small, 64), chain(large, 6400)
    with large.acquire():
        pass
    with small.acquire():
        kept.copy_from(np.arange(64))
    del large
    assert dropped.state == "freed"
    with small.acquire():
        assert (kept.numpy() == np.arange(64)).all()
    assert pool.nbytes == pool.layout.arena_bytes == 64
    del small
    assert (pool.nbytes, pool.layout.blocks) == (0, ())


def test_a_group_outlives_its_pool_and_forgets_dead_tensors():
    group = Pool().group()
    first, second = chain(group, 6400, 64)
    del first
    with group.acquire():
        assert backing(second)[0].size == 64


def test_a_view_keeps_its_contents_when_another_group_takes_over():
    pool = Pool()
    one, other = pool.group(), pool.group()
    (early,), (late,) = chain(one, 64), chain(other, 64)
    with one.acquire(), early.map() as view:
        view[:] = 1
    with other.acquire():
        late.copy_from(np.full(64, 2))
    del pool, one, other
    assert (view == 1).all()


@pytest.mark.parametrize("export", [np.asarray, np.from_dlpack])
def test_exports_never_point_into_a_pool(export):
    pool = Pool()
    (tensor,) = chain(pool, 64)
    with pool.acquire():
        array = export(tensor)
        tensor.copy_from(np.ones(64))
        with pytest.raises(ArgumentError, match="must be a copy") as refusal:
            export(tensor, copy=False)
    assert isinstance(refusal.value, BufferError)  # as DLPack asks
    assert not array.any()


def test_calls_out_of_turn_are_explained():
    pool = Pool()
    tensor = Tensor(TensorInfo((4,), "uint8"), name="x")
    with pytest.raises(StateError, match="not acquired"):
        pool.release()
    tensor.manage(pool)
    for call in (pool.acquire, lambda: pool.layout):
        with pytest.raises(StateError, match="lifetime of 'x' has not ended"):
            call()
    tensor.allocate()
    pool.acquire()
    with pytest.raises(StateError, match="acquired already"):
        pool.acquire()
    with pytest.raises(StateError, match="Release that first"):
        Tensor(tensor.info).manage(pool)
    with tensor.map(), pytest.raises(StateError, match="'x' is mapped"):
        pool.release()
    pool.release()
    assert tensor.state == "pooled"


def test_bad_pools_are_refused():
    with pytest.raises(ArgumentError, match="no planner"):
        Pool("tetris")
    with pytest.raises(ArgumentError, match="Blobs go with"):
        Pool("search", blobs=True)
    with pytest.raises(TypeError, match="manage takes a Pool"):
        Tensor(TensorInfo((4,), "uint8")).manage("pool")


def test_a_python_planner_is_validated_and_used():
    pool = Pool(lambda blocks, alignment: [alignment * i for i in range(len(blocks))])
    tensors = chain(pool, 65, 1)
    with pytest.raises(PlanError, match="overlaps"):
        pool.acquire()
    tensors[0].free()
    tensors += chain(pool, 1)
    with pool.acquire():
        assert address(tensors[2]) - address(tensors[1]) == 64


def test_a_pools_life_is_events():
    gc.collect()
    since = latest_sequence()
    pool = Pool()
    (tensor,) = chain(pool, 64)
    with pool.acquire():
        start = address(tensor)
    del pool
    assert [(e.kind, e.tensor, e.address, e.nbytes) for e in memory.events(since)] == [
        ("manage", "n0", 0, 64),
        ("allocate", "n0", 0, 64),
        ("allocate", "pool", start, 64),
        ("acquire", "pool", start, 64),
        ("release", "pool", start, 64),
        ("free", "n0", 0, 64),
        ("free", "pool", start, 64),
    ]
