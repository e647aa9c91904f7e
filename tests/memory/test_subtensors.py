import numpy as np
import pytest
from helpers.counters import no_leak  # noqa: F401
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import basic_indices

from armlab.errors import ArgumentError, ArmlabError, ShapeError, StateError
from armlab.memory import Quantization, Tensor, TensorInfo
from armlab.memory.tensor import backing, view_of


def allocated(info):
    tensor = Tensor(info, name="whole")
    tensor.allocate()
    return tensor


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.data())
def test_windows_pick_what_numpy_picks(data):
    values = np.arange(4 * 5 * 3, dtype="int16").reshape(4, 5, 3)
    quantization = Quantization([1, 2, 3, 4, 5], axis=1)
    info = TensorInfo(values.shape, "int16", layout="HWC", quantization=quantization)
    tensor = allocated(info.extend_padding(1, 2, 3, 4))
    tensor.copy_from(values)
    tensor.set_valid_region((slice(1, 3), slice(1, 5), slice(None)))
    valid = np.zeros(values.shape, bool)
    valid[tensor.info.valid_region] = True
    real = quantization.dequantize(values)
    for _ in range(2):
        index = data.draw(basic_indices(values.shape).filter(lambda i: values[i].size))  # noqa: B023
        tensor = tensor[index]
        values, valid, real = (np.asarray(array[index]) for array in (values, valid, real))
        np.testing.assert_array_equal(tensor.numpy(), values, strict=True)
        np.testing.assert_array_equal(tensor.info.quantization.dequantize(tensor), real)
        if values.ndim:
            marked = np.zeros(values.shape, bool)
            marked[tensor.info.valid_region] = True
            np.testing.assert_array_equal(marked, valid)


def test_one_element_is_a_number():
    tensor = Tensor.from_numpy(np.float32([[1.5, -7]]))
    assert (float(tensor[0, 0]), int(tensor[:, 1:])) == (1.5, -7)
    with pytest.raises(TypeError, match=r"\(1, 2\), so it is not one number"):
        int(tensor)


def test_a_window_has_its_parents_strides_and_its_own_offset():
    tensor = Tensor(TensorInfo.image((4, 6), "rgb").extend_padding(left=2), name="image")
    window = tensor[1:3, 2:4]
    assert (window.parent, window.name, window.state) == (tensor, "image[1:3, 2:4]", "declared")
    assert (window.info.strides, window.info.offset) == ((24, 3, 1), 24 + 12)
    assert (window.info.pixel_format, tensor[..., ::-1].info.pixel_format) == ("rgb", None)
    assert (tensor[..., 0].info.layout, tensor[0].info.layout) == ("HW", None)
    with pytest.raises(StateError, match="its parent has no memory"):
        window.map()
    tensor.allocate()
    del tensor
    window.copy_from(np.ones((2, 2, 3)))
    assert window.parent.numpy().sum() == 12


def test_sub_tensors_of_a_padded_concatenation_leave_their_neighbours_alone():
    whole = allocated(TensorInfo((2, 6), "uint8").extend_padding(1, 1, 1, 1))
    left, right = whole[:, :3], whole[:, 3:]
    right.copy_from(np.full((2, 3), 2))
    left.copy_from(np.full((2, 3), 1))
    left.fill_border("constant", 9)
    with pytest.raises(StateError, match="neighbours"):
        left.extend_padding(right=1)
    assert backing(whole)[0].tobytes() == np.pad(np.uint8([[1, 1, 1, 2, 2, 2]] * 2), 1).tobytes()


def test_memory_is_the_parents_business():
    whole = Tensor(TensorInfo((2, 6), "uint8"))
    window = whole[0]
    for call in (window.allocate, window.free, lambda: window.import_memory(bytearray(12))):
        with pytest.raises(StateError, match="Do that to the parent"):
            call()
    for call in (whole.auto_padding, lambda: whole.import_memory(bytearray(16), row_pitch=8)):
        with pytest.raises(StateError, match="sub-tensors rely on its strides"):
            call()
    whole.allocate()
    with window.map(), pytest.raises(StateError, match="mapped"):
        whole.free()


@pytest.mark.parametrize(
    ("index", "error"),
    [
        (2, IndexError),
        ((0, -7), IndexError),
        ((0, 0, 0), IndexError),
        (slice(1, 1), ShapeError),
        (slice(None, None, 0), TypeError),
        (slice(0.5), TypeError),
        (None, TypeError),
        ([0, 1], TypeError),
        (True, TypeError),
        ((..., ...), TypeError),
    ],
)
def test_bad_indices_are_explained(index, error):
    with pytest.raises(error, match="tensor 'whole'") as caught:
        allocated(TensorInfo((2, 6), "uint8"))[index]
    assert isinstance(caught.value, ArmlabError)


def test_a_view_of_an_arena_stays_inside_it():
    arena = allocated(TensorInfo((128,), "uint8"))
    info = TensorInfo((4, 4), "float32")
    view = view_of(arena, 64, info, "late")
    view[3].copy_from(np.ones(4))
    assert backing(view[3])[1] == 112
    assert arena.numpy().view("float32").tolist() == [0] * 28 + [1] * 4
    for offset in (-4, 68):
        with pytest.raises(ArgumentError, match="do not fit"):
            view_of(arena, offset, info, "outside")


@pytest.mark.parametrize(
    ("pixel_format", "expected"),
    [
        ("nv12", {"y": (0, 4, 6), "uv": (24, 2, 3, 2)}),
        ("nv21", {"y": (0, 4, 6), "vu": (24, 2, 3, 2)}),
        ("i420", {"y": (0, 4, 6), "u": (24, 2, 3), "v": (30, 2, 3)}),
        ("yuv444", {"y": (0, 4, 6), "u": (24, 4, 6), "v": (48, 4, 6)}),
    ],
)
def test_planes_are_sub_tensors(pixel_format, expected):
    picture = Tensor(TensorInfo.image((4, 6), pixel_format))
    planes = picture.planes
    picture.import_memory(bytes(range(72)))
    assert list(planes) == list(expected)
    for name, (start, *shape) in expected.items():
        assert planes[name].parent is picture
        ramp = start + np.arange(np.prod(shape)).reshape(shape)
        np.testing.assert_array_equal(planes[name].numpy(), ramp)


def test_planes_follow_a_row_pitch_and_the_valid_region():
    picture = Tensor(TensorInfo.image((2, 4), "nv12"))
    picture.import_memory(bytes(range(24)), row_pitch=8)
    picture.set_valid_region((slice(None), slice(1, 4)))
    assert picture.planes["uv"].numpy().tolist() == [[[16, 17], [18, 19]]]
    assert picture.planes["uv"].format("valid") == "18 19"


def test_planes_that_strides_cannot_describe_are_refused():
    i420 = TensorInfo.image((4, 6), "i420")
    with pytest.raises(ShapeError, match="without gaps"):
        _ = Tensor(i420.auto_padding()).planes
    with pytest.raises(ArgumentError, match="even row_pitch"):
        Tensor(i420).import_memory(bytes(99), row_pitch=7)
    with pytest.raises(ShapeError, match="have planes"):
        _ = Tensor(TensorInfo.image((4, 6), "rgb")).planes
