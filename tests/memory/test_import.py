import io
import mmap
import os
import subprocess
import sys
import weakref
from multiprocessing.shared_memory import SharedMemory
from pathlib import Path

import numpy as np
import pytest
from helpers.counters import allocations, no_leak  # noqa: F401
from helpers.support import program

from armlab.errors import ArgumentError, ArmlabError, DTypeError, FileError, ShapeError, StateError
from armlab.memory import Tensor, TensorInfo
from armlab.memory.tensor import in_use

INFO = TensorInfo((3, 4), "uint16")
RAMP = np.arange(12, dtype="uint16").reshape(3, 4)
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has it")


def test_a_camera_buffer_with_a_row_pitch_is_imported_with_no_copy():
    pitch, before = 704, allocations()
    frame = bytearray(479 * pitch + 213 * 3)  # the last row has no gap after it
    tensor = Tensor(TensorInfo.image((480, 213), "rgb"))
    tensor.import_memory(frame, row_pitch=pitch)
    frame[2 * pitch + 5 * 3 + 1] = 7
    with tensor.map() as view:
        assert view.strides == (pitch, 3, 1)
        assert view[2, 5, 1] == 7
        view[:] = 1
    tensor.fill_border("constant", 9)
    assert sum(frame) == 480 * 213 * 3
    assert allocations() == before


def test_a_row_pitch_spaces_the_planes_too_and_ends_with_the_import():
    tensor = Tensor(TensorInfo((2, 3, 4), "uint16"))
    tensor.import_memory(bytearray(64), offset=4, row_pitch=10)
    assert tensor.info.strides == (30, 10, 2)
    tensor.import_memory(bytearray(48))
    assert tensor.info.strides == (24, 8, 2)
    tensor.import_memory(bytearray(64), row_pitch=10)
    tensor.free()
    tensor.allocate()
    assert tensor.info.strides == (24, 8, 2)


@pytest.mark.parametrize(
    ("source", "options", "words"),
    [
        (bytearray(23), {}, "needs 24 bytes, but the buffer has 23"),
        (b"", {}, "buffer has 0"),
        (bytearray(24), {"offset": 99}, "buffer has 0"),
        (bytearray(99), {"offset": -2}, "offset must be from 0"),
        (np.zeros(50, "uint16"), {"offset": 1}, "not aligned"),
        (bytearray(99), {"row_pitch": 6}, "less than a row's 8 bytes"),
        (bytearray(99), {"row_pitch": 9}, "multiples of its 2-byte"),
        (bytearray(27), {"row_pitch": 10}, "needs 28 bytes"),
        (bytearray(99), {"row_pitch": 1.5}, "whole number"),
        (np.zeros(99, "uint16")[::2], {}, "not contiguous"),
        (np.zeros(99, object), {}, "Python objects"),
        ("frame.raw", {}, "import a buffer"),
        (io.BytesIO(bytes(99)), {}, "no open file descriptor"),
        (-1, {}, "file descriptor must be from 0"),
        (True, {}, "whole number"),
        (2**31 - 1, {}, "cannot examine"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failed_import_keeps_the_earlier_one(source, options, words):
    tensor = Tensor(INFO, name="frame")
    tensor.import_memory(RAMP.copy())
    with pytest.raises(ArmlabError, match=f"tensor 'frame'.*{words}"):
        tensor.import_memory(source, **options)
    assert (tensor.state, tensor.info) == ("imported", INFO)
    assert (tensor.numpy() == RAMP).all()


def test_the_owner_lives_as_long_as_the_tensor_or_a_view():
    owner = RAMP.copy()
    alive = weakref.ref(owner)
    tensor = Tensor(INFO)
    tensor.import_memory(owner)
    del owner
    with tensor[1:].map() as view, pytest.raises(StateError, match="mapped"):
        tensor.import_memory(bytearray(24))
    tensor.import_memory(bytearray(24))
    assert (view == RAMP[1:]).all()
    assert alive() is not None
    del view
    assert alive() is None


def test_an_imported_buffer_cannot_be_resized_or_closed():
    growing, mapped = bytearray(24), mmap.mmap(-1, 24)
    for owner, change in ((growing, growing.clear), (mapped, mapped.close)):
        tensor = Tensor(INFO)
        tensor.import_memory(owner)
        with pytest.raises(BufferError):
            change()
        tensor.free()
        change()


def test_import_flags_limit_the_sources(tmp_path):
    (tmp_path / "frame").write_bytes(bytes(24))
    assert Tensor(INFO).import_flags == {"host", "file", "dma_buf"}
    with pytest.raises(ArgumentError, match="'host' is not among its import flags"):
        Tensor(INFO, import_flags=["file"]).import_memory(bytearray(24))
    with (tmp_path / "frame").open("rb") as file, pytest.raises(ArgumentError, match="'file'"):
        Tensor(INFO, import_flags=["host", "dma_buf"]).import_memory(file)


@pytest.mark.parametrize(
    "array",
    [
        RAMP,
        RAMP.T,
        RAMP[::-1, ::-2],
        np.broadcast_to(RAMP[1], (5, 4)),
        RAMP[1, 2, ...],
        RAMP[:, None],
    ],
    ids=["plain", "transposed", "flipped", "broadcast", "scalar", "new axis"],
)
def test_from_numpy_keeps_the_address_and_the_strides(array):
    tensor = Tensor.from_numpy(array)
    assert tensor.info.strides == array.strides
    with in_use(tensor, False) as address:
        assert address == array.ctypes.data
    np.testing.assert_array_equal(tensor.numpy(), array, strict=True)


def test_read_only_memory_gives_a_read_only_tensor():
    tensor = Tensor.from_numpy(np.frombuffer(RAMP.tobytes(), "uint16"))
    writes = (
        lambda: tensor.map("write"),
        lambda: tensor[:1].copy_from([1]),
        in_use(tensor, True).__enter__,
    )
    for write in writes:
        with pytest.raises(StateError, match="read-only"):
            write()
    with tensor.map() as view:
        assert not view.flags.writeable
    assert not np.asarray(tensor).flags.writeable
    assert not np.from_dlpack(tensor).flags.writeable


@pytest.mark.parametrize(
    ("array", "error", "words"),
    [
        (np.zeros(3), DTypeError, r"astype\('float32'\)"),
        (np.zeros(3, ">u2"), DTypeError, r"byte order.*astype\('uint16'\)"),
        (np.zeros((0, 3), "uint8"), ShapeError, "empty"),
        (np.zeros(9, "uint8")[1:].view("uint16"), ArgumentError, "not aligned"),
        (np.zeros(3, "u2,u1")["f0"], ArgumentError, "aligned memory"),
        ([1, 2], TypeError, "np.asarray"),
    ],
)
def test_from_numpy_says_what_to_do(array, error, words):
    with pytest.raises(error, match=words):
        Tensor.from_numpy(array)


def test_a_file_is_mapped_from_any_offset_and_may_be_closed(tmp_path):
    path = tmp_path / "frame"
    path.write_bytes(bytes(5000) + RAMP.tobytes())
    tensor = Tensor(INFO)
    with path.open("rb") as file:
        with pytest.raises(ArgumentError, match="the file has 5024"):
            tensor.import_memory(file, offset=5002)
        tensor.import_memory(file, offset=5000)
    assert (tensor.numpy() == RAMP).all()
    with pytest.raises(StateError, match="read-only"):
        tensor.copy_from(RAMP)
    with path.open("r+b") as file:
        tensor.import_memory(file, offset=2)
    tensor.copy_from(RAMP)
    assert path.read_bytes()[2:26] == RAMP.tobytes()


def test_a_file_that_is_cut_after_the_import_is_an_error_and_no_crash(tmp_path):
    tensor = Tensor(INFO)
    with (tmp_path / "frame").open("w+b") as file:
        file.truncate(24)
        tensor.import_memory(file)
        file.truncate(0)
    with pytest.raises(FileError, match="cut to 0 bytes"):
        tensor.numpy()
    tensor.free()


def test_a_pipe_is_refused():
    reader, writer = os.pipe()
    with pytest.raises(ArgumentError, match="cannot be mapped"):
        Tensor(INFO).import_memory(reader)
    os.close(reader)
    os.close(writer)


@linux_only
def test_a_memfd_is_shared_and_its_descriptor_is_not_leaked():
    descriptor = os.memfd_create("frame")
    os.ftruncate(descriptor, 24)
    first, second = Tensor(INFO), Tensor(INFO)
    first.import_memory(descriptor)
    second.import_memory(descriptor)
    os.close(descriptor)
    first.copy_from(RAMP)
    view = np.asarray(second)
    del first, second
    assert (view == RAMP).all()
    del view
    assert "memfd:frame" not in Path("/proc/self/maps").read_text()
    assert not any("memfd:frame" in str(link.resolve()) for link in Path("/proc/self/fd").iterdir())


def test_shared_memory_is_imported():
    shared = SharedMemory(create=True, size=24)
    try:
        tensor = Tensor(INFO)
        tensor.import_memory(shared.buf)
        tensor.copy_from(RAMP)
        tensor.free()
        assert bytes(shared.buf[:24]) == RAMP.tobytes()
    finally:
        shared.close()
        shared.unlink()


DMA_BUF_USER = """
import os
import numpy as np
from armlab import memory

descriptor = os.memfd_create("pretend-dma-buf")
os.ftruncate(descriptor, 4)
tensor = memory.Tensor(memory.TensorInfo((4,), "uint8"), import_flags=["dma_buf"])
tensor.import_memory(descriptor)
with tensor.map("write") as view:
    print("mapped", flush=True)
tensor.numpy()
print(np.shares_memory(np.asarray(tensor), view))
"""


@linux_only
def test_every_access_to_a_dma_buf_is_synchronised(tmp_path):
    library, source = tmp_path / "pretend.so", Path(__file__).with_name("pretend_dma_buf.c")
    compiler = [program("cc", "gcc"), "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC"]
    subprocess.run([*compiler, source, "-o", library], check=True)
    output = subprocess.check_output(
        [sys.executable, "-c", DMA_BUF_USER],
        env=os.environ | {"LD_PRELOAD": str(library)},
        cwd=tmp_path,
        text=True,
    )
    assert output.splitlines() == [
        *("start write", "mapped", "end write"),
        *("start read", "end read"),
        *("start read write", "end read write"),
        "False",
    ]
