"""Drives handles, views, pools and the garbage collector in any order, against NumPy."""

import gc
import tempfile
import weakref
from dataclasses import dataclass, field

import numpy as np
import pytest
from helpers.backends import DEVICES, device_of
from helpers.counters import live
from hypothesis import HealthCheck, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from armlab import ops
from armlab.errors import ArgumentError, StateError
from armlab.memory import Pool, Tensor, TensorInfo
from armlab.memory.tensor import backing
from armlab.runtime import function

VACANT = ("declared", "freed")
picks = st.integers(0, 99)
infos = st.builds(
    lambda shape, dtype, padding: TensorInfo(shape, dtype).extend_padding(*padding),
    st.lists(st.integers(1, 4), min_size=2, max_size=3),
    st.sampled_from(["uint8", "int16", "int32", "uint64"]),
    st.tuples(*[st.integers(0, 2)] * 4),
)


@dataclass(eq=False)
class Turns:
    """The model of a pool."""

    resident: "Group | None" = None
    acquired: bool = False


@dataclass(eq=False)
class Group:
    real: object
    turns: Turns
    changed: bool = False
    clock: int = 0

    @property
    def acquired(self):
        return self.turns.acquired and self.turns.resident is self


@dataclass(eq=False)
class Root:
    """The model of a tensor that is no sub-tensor."""

    info: TensorInfo
    real: weakref.ref
    state: str = "declared"
    buffer: np.ndarray | None = None  # all the bytes, which other pooled tensors may share
    start: int = 0
    address: int = 0  # of the real buffer
    read_only: bool = False
    group: Group | None = None
    lifetime: list = field(default_factory=list)
    maps: int = 0

    @property
    def has_memory(self):
        return self.state in ("allocated", "imported") or (
            self.state == "pooled" and self.group.acquired
        )

    def elements(self):
        info = self.info
        return np.ndarray(
            info.shape, info.dtype, self.buffer, self.start + info.offset, info.strides
        )

    def vacate(self):
        if self.group:
            self.group.changed = True
        self.state, self.buffer, self.start = "freed", None, 0
        self.group, self.read_only = None, False


@dataclass(eq=False)
class Entry:
    real: Tensor
    root: Root
    indices: tuple = ()

    def elements(self):
        elements = self.root.elements()
        for index in self.indices:
            elements = elements[index]
        return elements


@dataclass(eq=False)
class View:
    real: np.ndarray
    elements: np.ndarray
    buffer: np.ndarray
    mapping: object = None
    root: Root | None = None


def attempt(allowed, call, *arguments, error=StateError):
    """Calls, and checks that it is refused exactly when the model says so."""
    try:
        result = call(*arguments)
    except error:
        assert not allowed
        return None
    assert allowed
    return True if result is None else result


def choose(items, pick):
    return items[pick % len(items)]


class Memory(RuleBasedStateMachine):
    def __init__(self, backend):
        super().__init__()
        self.backend = backend
        function._compile_shared.cache_clear()
        self.before = live()
        self.random = np.random.default_rng(0)
        self.roots, self.entries, self.views, self.groups = [], [], [], []

    def noise(self, like):
        return self.random.integers(0, 100, like.shape).astype(like.dtype)

    @initialize(first=st.lists(infos, min_size=3, max_size=3), blobs=st.booleans())
    def begin(self, first, blobs):
        """Starts with one tensor in each of two groups, since chance seldom gets that far."""
        self.add_pool(blobs)
        for number, info in enumerate(first):
            self.declare(info)
            if number < 2:
                self.manage(number, number)
            self.allocate(number)

    @rule(info=infos)
    def declare(self, info):
        tensor = Tensor(info, self.backend)
        self.roots.append(Root(info, weakref.ref(tensor)))
        self.entries.append(Entry(tensor, self.roots[-1]))

    @precondition(lambda self: len(self.groups) < 2)
    @rule(blobs=st.booleans())
    def add_pool(self, blobs):
        pool, turns = (
            Pool("pool" if blobs else "best_fit", blobs=blobs, backend=self.backend),
            Turns(),
        )
        self.groups += [Group(pool, turns), Group(pool.group(), turns)]

    @rule(pick=picks, step=st.sampled_from([1, 2, -1]), drop_axis=st.booleans())
    def take_window(self, pick, step, drop_axis):
        entry = choose(self.entries, pick)
        starts = self.random.integers(entry.real.shape).tolist()
        index = tuple(slice(start, None, step) for start in starts)
        if drop_axis and len(index) > 1:
            index = (starts[0], *index[1:])
        self.entries.append(Entry(entry.real[index], entry.root, (*entry.indices, index)))

    @rule(pick=picks)
    def allocate(self, pick):
        entry = choose(self.entries, pick)
        root = entry.root
        if not attempt(
            not entry.indices and root.state in (*VACANT, "managed"), entry.real.allocate
        ):
            return
        if root.state == "managed":
            root.state = "pooled"
            root.lifetime.append(root.group.clock)
        else:
            root.state, root.buffer = "allocated", np.zeros(root.info.nbytes, "uint8")

    @rule(pick=picks, source=st.sampled_from(["bytearray", "bytes", "file", "short"]))
    def import_memory(self, pick, source):
        entry = choose(self.entries, pick)
        root = entry.root
        content = self.noise(np.empty(root.info.nbytes, "uint8"))
        free_to = root.state in VACANT or (root.state == "imported" and not root.maps)
        allowed = free_to and not entry.indices
        if source == "short" or not entry.root.real().import_flags:
            errors = (ArgumentError, StateError)
            attempt(False, entry.real.import_memory, bytes(content[1:]), error=errors)
            return
        if source == "file":
            with tempfile.TemporaryFile(buffering=0) as file:
                file.write(content)
                imported = attempt(allowed, entry.real.import_memory, file)
        else:
            owner = bytes(content) if source == "bytes" else bytearray(content)
            imported = attempt(allowed, entry.real.import_memory, owner)
        if imported:
            root.state, root.buffer, root.read_only = "imported", content, source == "bytes"

    @precondition(lambda self: self.groups)
    @rule(pick=picks, which=picks)
    def manage(self, pick, which):
        entry, group = choose(self.entries, pick), choose(self.groups, which)
        allowed = not entry.indices and entry.root.state in VACANT and not group.acquired
        if attempt(allowed, entry.real.manage, group.real):
            entry.root.state, entry.root.group = "managed", group
            entry.root.lifetime = [group.clock]
            group.clock += 1
            group.changed = True

    @rule(pick=picks)
    def free(self, pick):
        entry = choose(self.entries, pick)
        root = entry.root
        if attempt(not (entry.indices or root.state in VACANT or root.maps), entry.real.free):
            root.vacate()

    def members(self, group):
        return [root for root in self.roots if root.group is group]

    @precondition(lambda self: self.groups)
    @rule(which=picks)
    def acquire(self, which):
        group = choose(self.groups, which)
        members = [root for root in self.members(group) if root.real() is not None]
        allowed = not group.turns.acquired and all(root.state == "pooled" for root in members)
        if not attempt(allowed, group.real.acquire):
            return
        returning = group.turns.resident is group
        unchanged = returning and not group.changed and members == self.members(group)
        # Only the group that had the bytes last may get those that a view still shows.
        blobs = {
            root.address: root.buffer
            for root in members
            if returning and any(view.buffer is root.buffer for view in self.views)
        }
        for root in members:
            if unchanged:
                assert np.array_equal(root.real().numpy(), root.elements())
            flat, first = backing(root.real())
            root.address, root.start = flat.ctypes.data, first - root.info.offset
            root.buffer = blobs.setdefault(root.address, flat.copy())
        self.check_apart(members)
        group.turns.resident, group.turns.acquired, group.changed = group, True, False

    @staticmethod
    def check_apart(members):
        def meet(a, b):
            return a[0] < b[1] and b[0] < a[1]

        spans = [(r.address + r.start, r.address + r.start + r.info.nbytes) for r in members]
        for i, root in enumerate(members):
            for j in range(i):
                assert not (meet(root.lifetime, members[j].lifetime) and meet(spans[i], spans[j]))

    @precondition(lambda self: self.groups)
    @rule(which=picks)
    def release(self, which):
        group = choose(self.groups, which)
        allowed = group.acquired and not any(root.maps for root in self.members(group))
        if attempt(allowed, group.real.release):
            group.turns.acquired = False

    @precondition(lambda self: self.groups)
    @rule(which=picks, pick=picks)
    def take_a_turn(self, which, pick):
        self.acquire(which)
        self.map(pick, "readwrite")
        self.copy_in(pick)
        if self.views:
            self.unmap(-1)
        self.release(which)

    @rule(pick=picks)
    def copy_in(self, pick):
        entry = choose(self.entries, pick)
        values = self.noise(entry.real)
        if attempt(
            entry.root.has_memory and not entry.root.read_only, entry.real.copy_from, values
        ):
            entry.elements()[...] = values

    @rule(pick=picks)
    def copy_from_itself_reversed(self, pick):
        entry = choose(self.entries, pick)
        allowed = entry.root.has_memory and not entry.root.read_only
        if attempt(allowed, entry.real.copy_from, entry.real[::-1]):
            entry.elements()[...] = entry.elements()[::-1].copy()

    @precondition(lambda self: self.backend != "cpu")
    @rule(pick=picks)
    def copy_on_the_device(self, pick):
        """A kernel reads the tensor, and another writes it back reversed."""
        entry = choose(self.entries, pick)
        root = entry.root
        if not root.has_memory or root.read_only:
            return
        mapped = any(view.mapping and view.buffer is root.buffer for view in self.views)
        result = attempt(not mapped, ops.reshape, entry.real, entry.real.shape)
        if result is not None:
            ops.reshape.configure(result, shape=result.shape, out=entry.real[::-1]).run()
            entry.elements()[...] = entry.elements()[::-1].copy()
        function._compile_shared.cache_clear()

    @rule(pick=picks)
    def fill_border(self, pick):
        entry = choose(self.entries, pick)
        root = entry.root
        allowed = root.has_memory and not root.read_only
        if attempt(allowed, entry.real.fill_border, "reflect") and not entry.indices:
            top, right, bottom, left = root.info.padding
            sides = [(0, 0), (top, bottom), (left, right)][-len(root.info.shape) :]
            padded = np.pad(root.elements(), sides, "reflect").ravel().view("uint8")
            root.buffer[root.start :][: padded.size] = padded

    @rule(pick=picks, mode=st.sampled_from(["read", "write", "readwrite"]))
    def map(self, pick, mode):
        entry = choose(self.entries, pick)
        root = entry.root
        allowed = root.has_memory and (mode == "read" or not root.read_only)
        if mapping := attempt(allowed, entry.real.map, mode):
            assert mapping.array.flags.writeable == (mode != "read")
            root.maps += 1
            self.views.append(View(mapping.array, entry.elements(), root.buffer, mapping, root))

    @rule(pick=picks, export=st.sampled_from([np.asarray, np.from_dlpack]))
    def export(self, pick, export):
        entry = choose(self.entries, pick)
        array = attempt(entry.root.has_memory, export, entry.real)
        if array is not None and (entry.root.group or entry.real.device):
            self.views.append(View(array, entry.elements().copy(), array))
        elif array is not None:
            self.views.append(View(array, entry.elements(), entry.root.buffer))

    @precondition(lambda self: self.views)
    @rule(pick=picks)
    def unmap(self, pick):
        view = choose(self.views, pick)
        if view.mapping:
            view.mapping.unmap()
            assert not view.real.flags.writeable
            view.root.maps -= 1
            view.mapping = None

    @precondition(lambda self: self.views)
    @rule(pick=picks)
    def write_through_view(self, pick):
        view = choose(self.views, pick)
        if view.real.flags.writeable:
            view.real[...] = view.elements[...] = self.noise(view.real)

    @precondition(lambda self: self.views)
    @rule(pick=picks)
    def drop_view(self, pick):
        self.unmap(pick)
        self.views.remove(choose(self.views, pick))

    @precondition(lambda self: len(self.entries) > 1)
    @rule(pick=picks, into_cycle=st.booleans())
    def drop_tensor(self, pick, into_cycle):
        garbage = [self.entries.pop(pick % len(self.entries)).real]
        if into_cycle:
            garbage.append(garbage)

    @precondition(lambda self: self.groups)
    @rule(which=picks)
    def drop_group(self, which):
        group = self.groups.pop(which % len(self.groups))
        group.turns.acquired &= not group.acquired
        group.real = None
        for root in self.members(group):
            root.vacate()

    @rule()
    def collect(self):
        gc.collect(0)

    @invariant()
    def everything_matches_the_model(self):
        for entry in self.entries:
            root = entry.root
            acquired = root.state == "pooled" and root.group.acquired
            assert entry.real.state == ("acquired" if acquired else root.state)
            values = attempt(root.has_memory, entry.real.numpy)
            if values is not None:
                assert np.array_equal(values, entry.elements())
                assert np.array_equal(backing(entry.real)[0], root.buffer)
        for view in self.views:
            assert np.array_equal(view.real, view.elements)

    def teardown(self):
        for group in self.groups:
            group.real = None
        self.entries.clear()
        gc.collect(0)
        orphans_kept_their_contents = all(np.array_equal(v.real, v.elements) for v in self.views)
        self.views.clear()
        assert orphans_kept_their_contents
        assert live() == self.before


@pytest.fixture
def collector_by_hand():
    gc.collect()
    gc.disable()
    yield
    gc.enable()


@pytest.mark.usefixtures("collector_by_hand")
@pytest.mark.parametrize("name", ["cpu", *DEVICES])
def test_handles_views_and_pools_match_numpy_in_any_order(name):
    backend = name if name == "cpu" else device_of(name)
    budget = settings(
        max_examples=150 if name == "cpu" else 40,
        stateful_step_count=60,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(3)(lambda: Memory(backend)), settings=budget)
