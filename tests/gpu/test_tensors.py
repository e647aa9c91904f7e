"""Tensors on devices, and operators on them."""

import pickle
import threading

import numpy as np
import pytest
from helpers.backends import assert_same, device_of, graph_of, noise
from helpers.counters import no_leak  # noqa: F401

import armlab as al
from armlab import Tensor, TensorInfo, memory, ops
from armlab.errors import ArgumentError, BackendError, StateError
from armlab.memory.event_log import latest_sequence
from armlab.runtime import function
from armlab.runtime.gpu.kernels import KERNELS

IMAGE = noise((5, 7)) // 4


@pytest.fixture(autouse=True)
def empty_caches(no_leak):  # noqa: F811
    yield
    function._compile_shared.cache_clear()


def holding(array, backend, **padding):
    tensor = Tensor(TensorInfo(array.shape, array.dtype).extend_padding(**padding), backend)
    tensor.allocate()
    tensor.copy_from(array)
    return tensor


def test_an_eager_call_stays_on_the_device(backend):
    tensor = holding(IMAGE, backend)
    since = latest_sequence()
    result = ops.add(ops.add(tensor, tensor), tensor)
    assert (result.backend, result.device) == (backend, device_of(backend))
    assert "copy" not in [event.kind for event in memory.events(since)]
    assert_same(result.numpy(), 3 * IMAGE)
    assert_same(ops.add(IMAGE, result[:, ::-1][:, ::-1]).numpy(), 4 * IMAGE)
    assert f"on {backend}" in repr(result)
    assert result.format() == Tensor.from_numpy(3 * IMAGE).format()
    assert pickle.loads(pickle.dumps(result)).device is result.device


@pytest.mark.parametrize("refused", [False, True])
def test_a_function_writes_its_window_and_no_neighbour(backend, refused, monkeypatch):
    if refused:
        monkeypatch.setitem(KERNELS, "elementwise", [lambda request: "it refuses this step"])
    source = holding(IMAGE, backend, left=1, right=2, top=1)
    canvas = np.full((7, 10), 9, "uint8")
    whole = holding(canvas, backend)
    for debug in (False, True):
        add = ops.add.configure(source, source, out=whole[1:6, 1:8], debug=debug)
        assert ("cpu" in [step.backend for step in add.steps]) == refused
        for offset in (0, 1):
            with source.map() as view:
                view[...] = IMAGE + offset
            add.run()
            canvas[1:6, 1:8] = 2 * (IMAGE + offset)
            assert_same(whole.numpy(), canvas)


def test_a_function_may_work_in_place_or_write_to_the_host(backend):
    tensor, target = holding(IMAGE, backend), np.zeros((5, 14), "uint8")
    ops.add.configure(tensor, tensor, out=tensor).run()
    ops.add.configure(tensor, tensor, out=target[:, :7]).run()
    assert_same(target, np.pad(4 * IMAGE, ((0, 0), (0, 7))))


def test_running_on_a_mapped_tensor_is_an_error(backend):
    tensor = holding(IMAGE, backend)
    plan = al.compile(graph_of(lambda x: ops.add(x, x), IMAGE))
    with tensor[1:].map():
        for run in (lambda: ops.add(tensor, tensor), lambda: plan.run(tensor)):
            with pytest.raises(StateError, match=r"while it is still mapped.*unmap\(\)"):
                run()
    assert_same(plan.run(tensor)["0"], 2 * IMAGE)


def test_a_view_keeps_its_contents_after_the_unmap_and_the_tensor(backend):
    result = ops.add(tensor := holding(IMAGE, backend), tensor)
    with result.map() as view:
        pass
    del result
    assert not view.flags.writeable
    assert_same(view, 2 * IMAGE)


@pytest.mark.devices
def test_the_mirror_of_a_gles_tensor_is_copied_only_when_it_differs():
    result = ops.add(tensor := holding(IMAGE, device_of("gles")), tensor)
    since = latest_sequence()
    for mode in ("read", "read", "write"):
        result.map(mode).unmap()
    assert [(event.kind, event.detail) for event in memory.events(since)] == [
        ("copy", "from the device"),
        *[("map", "read"), ("unmap", "read")] * 2,
        ("map", "write"),
        ("copy", "to the device"),
        ("unmap", "write"),
    ]


@pytest.mark.devices
def test_opencl_imports_with_no_copy(tmp_path):
    if not device_of("opencl").shares_memory:
        pytest.skip("the OpenCL device has memory of its own")
    camera = bytearray(3 + 5 * 9)
    tensor = Tensor(TensorInfo(IMAGE.shape, "uint8"), "opencl")
    tensor.import_memory(camera, offset=3, row_pitch=9)
    (tmp_path / "frame").write_bytes(IMAGE.tobytes())
    frame = Tensor(TensorInfo(IMAGE.shape, "uint8"), "opencl")
    with (tmp_path / "frame").open("rb") as file:
        frame.import_memory(file)
    ops.add.configure(frame, frame, out=tensor).run()
    rows = np.frombuffer(camera, "uint8", offset=3).reshape(5, 9)
    assert_same(rows, np.pad(2 * IMAGE, ((0, 0), (0, 2))))
    with tensor.map() as view:
        assert view.ctypes.data == rows.ctypes.data


@pytest.mark.devices
def test_gles_says_that_it_cannot_import():
    tensor = Tensor(TensorInfo((4,), "uint8"), device_of("gles"))
    assert not tensor.import_flags
    with pytest.raises(ArgumentError, match="copy_from"):
        tensor.import_memory(bytearray(4))
    with pytest.raises(BackendError, match="cannot import 'host' memory"):
        Tensor(tensor.info, "gles", import_flags=["host"])


def test_functions_run_on_a_device_pool(backend):
    pool = memory.Pool(backend=backend)
    a, b = (Tensor(TensorInfo(IMAGE.shape, "uint8"), backend) for _ in range(2))
    with pytest.raises(ArgumentError, match=f"is on {backend}, but the pool's is on cpu"):
        a.manage(memory.Pool())
    for tensor in (a, b):
        tensor.manage(pool)
    for tensor in (a, b):
        tensor.allocate()
    add = ops.add.configure(a, a, out=b)
    with pool.acquire():
        a.copy_from(IMAGE)
        add.run()
        a.copy_from(0 * IMAGE)
        assert_same(b.numpy(), 2 * IMAGE)
        with b.map(), pytest.raises(StateError, match="another tensor in its pool's buffer"):
            ops.add(a, a)


def test_threads_share_a_device_and_may_drop_each_others_tensors(backend):
    made, faults = [holding(IMAGE, backend)], []

    def work(number):
        try:
            for _ in range(30):
                tensor = holding(IMAGE + number, backend)
                made[0] = result = ops.add(tensor, tensor)
                assert_same(result.numpy(), 2 * (IMAGE + number))
        except Exception as error:
            faults.append(error)

    threads = [threading.Thread(target=work, args=(number,)) for number in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert not faults
