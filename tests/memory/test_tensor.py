import copy
import gc
import pickle

import numpy as np
import pytest
from helpers.counters import live, no_leak  # noqa: F401

from armlab import memory
from armlab.errors import (
    ArgumentError,
    ArmlabError,
    BackendError,
    DTypeError,
    ShapeError,
    StateError,
)
from armlab.memory import Quantization, Tensor, TensorInfo
from armlab.memory.event_log import latest_sequence
from armlab.memory.info import DTYPE_NAMES
from armlab.memory.tensor import backing, in_use

INFO = TensorInfo((3, 5), "uint8")
RAMP = np.arange(15, dtype="uint8").reshape(3, 5)


def filled(info=INFO, values=RAMP):
    tensor = Tensor(info, name="x")
    tensor.allocate()
    tensor.copy_from(values)
    return tensor


@pytest.mark.parametrize("dtype", DTYPE_NAMES)
@pytest.mark.parametrize("shape", [(), (7,), (3, 5), (2, 1, 2, 3, 2, 4)])
def test_values_survive_a_padded_tensor(shape, dtype):
    values = np.random.default_rng(0).integers(0, 100, shape).astype(dtype)
    tensor = filled(TensorInfo(shape, dtype).auto_padding(), values)
    np.testing.assert_array_equal(tensor.numpy(), values, strict=True)


def test_copy_from_respects_padding_that_a_plain_copy_would_scramble():
    values = np.arange(1, 4801, dtype="float32").reshape(3, 40, 40)
    tensor = filled(TensorInfo(values.shape, "float32").extend_padding(1, 1, 1, 1), values)
    flat, first = backing(tensor)
    assert first == 172
    expected = np.pad(values, [(0, 0), (1, 1), (1, 1)])
    np.testing.assert_array_equal(flat.view("float32").reshape(3, 42, 42), expected)


def test_fresh_memory_is_aligned_and_zero():
    for _ in range(20):
        tensor = Tensor(TensorInfo((1000,), "uint8"))
        tensor.allocate()
        with tensor.map() as view:
            assert view.ctypes.data % 64 == 0
            assert not view.any()
            view[:] = 255


def in_state(state, pool):
    tensor = Tensor(INFO, name="x")
    if state in ("allocated", "freed"):
        tensor.allocate()
    if state == "freed":
        tensor.free()
    if state == "imported":
        tensor.import_memory(bytearray(15))
    if state in ("managed", "pooled"):
        tensor.manage(pool)
    if state == "pooled":
        tensor.allocate()
    assert tensor.state == state
    return tensor


@pytest.mark.parametrize(
    ("state", "calls", "words"),
    [
        ("declared", "map numpy copy_from format", "no memory yet"),
        ("declared", "free", "only declared"),
        ("allocated", "allocate manage import_memory extend_padding", "memory of its own"),
        ("allocated", "unmap", "not mapped"),
        ("imported", "allocate manage extend_padding", "imported memory"),
        ("managed", "manage import_memory extend_padding", "manages it already"),
        ("managed", "map", "end its lifetime"),
        ("pooled", "allocate manage import_memory extend_padding", "place in a pool"),
        ("pooled", "map numpy", "pool.acquire"),
        ("freed", "free", "freed already"),
        ("freed", "map fill_border", "was freed"),
    ],
)
def test_a_call_in_the_wrong_state_explains_and_changes_nothing(state, calls, words):
    pool = memory.Pool()
    tensor = in_state(state, pool)
    arguments = {
        "manage": [pool],
        "import_memory": [bytearray(15)],
        "copy_from": [RAMP],
        "extend_padding": [1],
    }
    for call in calls.split():
        with pytest.raises(StateError, match=f"tensor 'x'.*{words}"):
            getattr(tensor, call)(*arguments.get(call, []))
        assert (tensor.state, tensor.info) == (state, INFO)


def test_bad_declarations_are_explained():
    with pytest.raises(TypeError, match="from_numpy"):
        Tensor(RAMP)
    with pytest.raises(BackendError, match="cpu, reference, opencl, gles"):
        Tensor(INFO, backend="tpu")
    with pytest.raises(ArgumentError, match="host, file, dma_buf"):
        Tensor(INFO, import_flags="host")


def test_padding_grows_until_there_is_memory():
    tensor = Tensor(INFO)
    tensor.extend_padding(top=9)
    tensor.auto_padding()
    tensor.allocate()
    tensor.extend_padding(top=2)
    assert tensor.info.padding == (9, 36, 4, 4)
    assert backing(tensor)[0].size == 16 * 45


def test_a_view_outlives_its_unmap_and_its_tensor():
    before = live()
    tensor = filled()
    with tensor.map() as view:
        row = view[1]
    tensor.free()
    del tensor
    others = [filled(values=RAMP + 100) for _ in range(10)]
    assert (view == RAMP).all()
    with pytest.raises(ValueError, match="read-only"):
        view[0, 0] = 1
    with pytest.raises(ValueError, match="WRITEABLE"):
        view.flags.writeable = True
    del view, others
    assert (row == RAMP[1]).all()
    assert live()[0] <= before[0] + 15


def test_dropping_a_mapped_tensor_unmaps_it():
    view = filled().map().array
    assert not view.flags.writeable
    assert (view == RAMP).all()


def test_maps_nest_and_hold_off_free():
    tensor = filled()
    outer, inner = tensor.map("write"), tensor.map("read")
    assert (outer.array.flags.writeable, inner.array.flags.writeable) == (True, False)
    tensor.unmap()
    with pytest.raises(StateError, match="was unmapped"):
        inner.unmap()
    with pytest.raises(StateError, match="while it is mapped"):
        tensor.free()
    outer.unmap()
    with in_use(tensor, False), pytest.raises(StateError, match="used by a run"):
        tensor.free()
    with pytest.raises(ArgumentError, match="read, write, readwrite"):
        tensor.map("rw")
    tensor.free()


def test_a_finaliser_in_a_garbage_cycle_cannot_reach_a_destroyed_handle():
    outcomes = []

    class Holder:
        def __del__(self):
            try:
                outcomes.append(self.tensor.numpy().shape)
            except TypeError:
                outcomes.append("refused")

    tensor = filled()
    holder = Holder()
    holder.tensor, holder.cycle = tensor, holder
    del tensor, holder
    gc.collect()
    assert outcomes in (["refused"], [(3, 5)])


def test_copy_from_converts_only_what_fits():
    tensor = filled(values=RAMP.astype("float64").tolist())
    for wrong in (RAMP + 0.5, RAMP.astype(int) - 1, np.full((3, 5), np.nan), RAMP.astype(str)):
        with pytest.raises(DTypeError, match="tensor 'x'"):
            tensor.copy_from(wrong)
    for wrong in (RAMP.T, RAMP[0], [[1], [1, 2]]):
        with pytest.raises(ShapeError, match="tensor 'x'"):
            tensor.copy_from(wrong)
    assert (tensor.numpy() == RAMP).all()
    half = filled(TensorInfo((2,), "float16"), [0.1, np.inf])
    assert half.numpy()[0] == np.float16(0.1)
    with pytest.raises(DTypeError, match="does not fit float16"):
        half.copy_from([1e6, 0])


def test_a_copy_may_overlap_its_source():
    tensor = filled()
    tensor.copy_from(tensor[::-1, ::-1])
    assert (tensor.numpy() == RAMP[::-1, ::-1]).all()


@pytest.mark.parametrize(
    ("border", "options"),
    [
        ("replicate", {"mode": "edge"}),
        ("reflect", {"mode": "reflect"}),
        ("constant", {"constant_values": 9}),
    ],
)
def test_fill_border_surrounds_the_valid_region(border, options):
    values = np.arange(2 * 4 * 5 * 3, dtype="int16").reshape(2, 4, 5, 3)
    info = TensorInfo(values.shape, "int16", layout="NHWC").extend_padding(1, 9, 2, 3)
    tensor = filled(info, values)
    tensor.set_valid_region((slice(None), slice(1, 4), slice(0, 4), slice(None)))
    tensor.fill_border(border, 9)
    expected = np.pad(values[:, 1:, :4], [(0, 0), (2, 2), (3, 10), (0, 0)], **options)
    assert backing(tensor)[0].tobytes() == expected.tobytes()


@pytest.mark.parametrize(
    "region", [np.s_[1:2], np.s_[1:2,], np.s_[1, 1:2], np.s_[::2, :], np.s_[0.5:, :], np.s_[::0, :]]
)
def test_a_bad_valid_region_is_explained(region):
    tensor = filled()
    with pytest.raises(ArmlabError, match="valid region"):
        tensor.set_valid_region(region)
    assert tensor.info == INFO


def test_assigning_to_an_index_copies_into_it():
    tensor = filled(INFO.auto_padding())
    tensor[0, 0] = 99
    tensor[1:, ::4] = 77
    tensor[0, 1:3] = [88, 66]
    with pytest.raises(DTypeError, match="300 does not fit"):
        tensor[2] = 300
    assert tensor.numpy().tolist() == [[99, 88, 66, 3, 4], [77, 6, 7, 8, 77], [77, 11, 12, 13, 77]]
    assert (88 in tensor, 0 in tensor) == (True, False)


def test_fill_border_refuses_what_it_cannot_fill():
    tensor = filled()
    with pytest.raises(DTypeError, match="300 does not fit"):
        tensor.fill_border("constant", 300)
    tensor.set_valid_region((slice(0), slice(0)))
    with pytest.raises(StateError, match="valid region is empty"):
        tensor.fill_border()
    assert tensor.format("valid") == ""


@pytest.mark.parametrize("export", [np.asarray, np.from_dlpack])
def test_exports_share_the_bytes_and_keep_them(export):
    tensor = filled(INFO.auto_padding())
    array = export(tensor)
    tensor.copy_from(RAMP + 1)
    tensor.free()
    assert array.strides == tensor.info.strides
    assert (array == RAMP + 1).all()


def test_np_array_copies_and_converts():
    tensor = filled()
    np.array(tensor)[:] = 0
    np.testing.assert_array_equal(np.asarray(tensor, "float64"), RAMP.astype(float), strict=True)


def test_dlpack_import_shares_the_bytes():
    array = RAMP.copy()
    Tensor.from_dlpack(array[:, ::2]).copy_from(np.zeros((3, 3)))
    assert not array[:, ::2].any()
    assert Tensor.from_dlpack(filled()).numpy().tolist() == RAMP.tolist()
    with pytest.raises(TypeError, match="DLPack"):
        Tensor.from_dlpack([1])


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda t: pickle.loads(pickle.dumps(t))]
)
def test_clones_have_memory_of_their_own(clone):
    tensor = filled(TensorInfo((3, 5), "uint8", quantization=Quantization(0.5)).auto_padding())
    twin = clone(tensor[1:])
    tensor.copy_from(0 * RAMP)
    assert (twin.numpy() == RAMP[1:]).all()
    assert twin.info.quantization == Quantization(0.5)
    assert clone(Tensor(INFO)).state == "declared"


def test_format_shows_each_region():
    tensor = filled(TensorInfo((2, 2), "int8").extend_padding(top=1, right=1), [[1, -20], [3, 4]])
    tensor.set_valid_region((slice(1, 2), slice(0, 2)))
    assert tensor.format("valid") == "3 4"
    assert tensor.format() == "  1 -20\n  3   4"
    options = {"align": False, "delimiter": ",", "row_delimiter": ";"}
    assert tensor.format("full", **options) == "0,0,0;1,-20,0;3,4,0"
    for wrong in ({"region": "all"}, {"precision": -1}, {"delimiter": 1}):
        with pytest.raises(ArgumentError):
            tensor.format(**wrong)


def test_format_follows_the_layout_and_the_precision():
    values = np.arange(4, dtype="float32").reshape(2, 1, 2) / 4
    assert Tensor.from_numpy(values).format(precision=2) == "0.00 0.25\n\n0.50 0.75"
    assert Tensor.from_numpy(values, layout="HWC").format(align=False) == "0.0 0.25\n0.5 0.75"
    assert Tensor.from_numpy(np.array(True)).format("valid") == "True"


def test_printing_works_in_any_state_and_stays_short():
    assert str(Tensor(INFO, name="x")) == "<Tensor 'x': uint8 3×5, declared>"
    assert str(filled()).endswith("\n10 11 12 13 14")
    assert len(str(Tensor.from_numpy(np.zeros((1080, 1920, 3), "uint8")))) < 2000
    assert len(str(Tensor.from_numpy(np.zeros((6,) * 6, "uint8")))) < 20000


def test_every_step_of_a_life_is_an_event():
    gc.collect()
    since = latest_sequence()
    tensor = filled(INFO.extend_padding(top=1))
    with tensor.map("read") as view:
        backing(tensor)
    tensor.numpy()
    tensor.free()
    tensor.import_memory(bytearray(20))
    del tensor
    events = memory.events(since)
    assert [(event.kind, event.detail) for event in events] == [
        ("allocate", ""),
        ("copy", "in"),
        ("map", "read"),
        ("unmap", "read"),
        ("copy", "out"),
        ("free", ""),
        ("import", "host"),
        ("free", "no longer referred to"),
    ]
    assert len({(event.tensor, event.handle, event.backend) for event in events}) == 1
    assert (events[0].address + 5, events[0].nbytes) == (view.ctypes.data, 20)
    assert (events[2].address, events[2].nbytes) == (view.ctypes.data, 15)
    assert events == sorted(events, key=lambda event: event.time_ns) == memory.events(since)
    assert memory.events(events[-1].sequence) == memory.events(2**70) == []


def test_the_ring_keeps_the_latest_events():
    tensor = Tensor(INFO, name="é" * 500)
    for _ in range(2100):
        tensor.allocate()
        tensor.free()
    events = memory.events()
    latest = latest_sequence()
    assert [event.sequence for event in events] == list(range(latest - 4095, latest + 1))
    assert tensor.name.startswith(events[-1].tensor[:60])
