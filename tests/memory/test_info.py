import json
import pickle

import numpy as np
import pytest
from helpers.support import data_folder

from armlab.errors import AllocationError, ArgumentError, ArmlabError, DTypeError, ShapeError
from armlab.memory import Quantization, TensorInfo
from armlab.memory.info import dense, describe, is_dense, with_strides, with_valid_region


def placement(info):
    return info.strides, info.offset, info.nbytes


def test_a_3x3_filters_padding_surrounds_each_plane():
    info = TensorInfo((3, 40, 40), "float32").extend_padding(1, 1, 1, 1)
    assert placement(info) == ((7056, 168, 4), 172, 3 * 7056)


@pytest.mark.parametrize(
    ("layout", "shape", "padded_shape", "first"),
    [
        ("HW", (3, 5), (7, 11), (1, 4)),
        ("HWC", (3, 5, 2), (7, 11, 2), (1, 4, 0)),
        ("NHWC", (2, 3, 5, 2), (2, 7, 11, 2), (0, 1, 4, 0)),
        ("NCHW", (2, 2, 3, 5), (2, 2, 7, 11), (0, 0, 1, 4)),
        (None, (2, 1, 2, 2, 3, 5), (2, 1, 2, 2, 7, 11), (0, 0, 0, 0, 1, 4)),
    ],
)
def test_padding_goes_round_height_and_width(layout, shape, padded_shape, first):
    info = TensorInfo(shape, "int16", layout=layout).extend_padding(1, 2, 3, 4)
    whole = np.empty(padded_shape, "int16")
    assert placement(info) == (whole.strides, np.dot(first, whole.strides), whole.nbytes)


def test_padding_only_grows():
    info = TensorInfo((3, 5), "uint8").extend_padding(1, 2, 3, 4)
    assert info.extend_padding(top=2, right=1, left=5).padding == (2, 2, 3, 5)
    assert info.auto_padding().padding == (4, 36, 4, 4)
    assert placement(TensorInfo(7, "float32").auto_padding()) == ((4,), 16, 188)
    assert TensorInfo((), "float32").auto_padding().nbytes == 4


def test_padding_matches_compute_library():
    cases = json.loads((data_folder() / "compute_library.json").read_text())["tensor_info"]
    for case in cases:
        dtype = {"U8": "uint8", "F32": "float32"}[case["dtype"]]
        info = TensorInfo(case["plain"]["shape"][::-1], dtype).auto_padding()
        theirs = case["auto_padding"]
        expected = tuple(theirs["strides"][::-1]), theirs["offset"], theirs["total_size"]
        assert placement(info) == expected
    assert cases


def test_infos_are_values():
    def make():
        info = TensorInfo([4, 6], np.int8, quantization=Quantization(0.5, 3))
        return with_valid_region(info.extend_padding(left=1), (slice(1, 3), slice(None)))

    info = make()
    assert len({info, make(), pickle.loads(pickle.dumps(info))}) == 1
    assert info.valid_region == (slice(1, 3), slice(0, 6))
    assert info != dense(info)
    assert dense(info).valid_region == info.valid_region
    assert (is_dense(info), is_dense(dense(info))) == (False, True)
    assert describe(info) == "int8 4×6"
    assert "valid_region=[1:3, 0:6]" in repr(info)
    with pytest.raises(AttributeError):
        info.shape = (1,)


def test_foreign_strides_cannot_be_padded():
    flipped = with_strides(TensorInfo((3, 5), "uint8"), (-5, 1), 10)
    assert flipped.nbytes == 15
    with pytest.raises(ArgumentError, match="cannot be padded"):
        flipped.extend_padding(top=1)
    with pytest.raises(ArgumentError, match="before the buffer"):
        with_strides(flipped, (-5, 1), 9)


@pytest.mark.parametrize(
    ("shape", "dtype", "options", "error", "words"),
    [
        ((1,) * 7, "uint8", {}, ShapeError, "at most 6 axes"),
        ((3, 0), "uint8", {}, ShapeError, "empty"),
        ((3, -1), "uint8", {}, ShapeError, "at least one"),
        ((3, 1.5), "uint8", {}, ShapeError, "whole numbers"),
        ((2**31,), "uint8", {}, ShapeError, "limit"),
        ((2**20,) * 3, "uint8", {}, AllocationError, "16 GiB"),
        ((3,), "float64", {}, DTypeError, "astype"),
        ((3,), "complex128", {}, DTypeError, "one of bool"),
        ((3,), "pixels", {}, DTypeError, "one of bool"),
        ((3,), None, {}, DTypeError, "one of bool"),
        ((3, 4), "uint8", {"layout": "CHW"}, ArgumentError, "HW, HWC"),
        ((3, 4), "uint8", {"layout": "HWC"}, ShapeError, "3 axes"),
        ((3, 4), "uint8", {"quantization": 0.5}, TypeError, "Quantization"),
        ((3, 4), "float32", {"quantization": Quantization(1)}, DTypeError, "integer"),
        ((3, 4), "uint8", {"quantization": Quantization(1, -1)}, ArgumentError, "zero point -1"),
        ((3, 4), "int8", {"quantization": Quantization([1, 2], axis=1)}, ShapeError, "2 scales"),
        ((4, 4), "uint8", {"pixel_format": "nv12"}, ShapeError, "TensorInfo.image"),
        ((4, 4, 3), "int8", {"pixel_format": "rgb"}, DTypeError, "uint8"),
        ((4, 4), "uint8", {"pixel_format": "cmyk"}, ArgumentError, "nv12"),
    ],
)
def test_bad_infos_are_explained(shape, dtype, options, error, words):
    with pytest.raises(error, match=words) as caught:
        TensorInfo(shape, dtype, **options)
    assert isinstance(caught.value, ArmlabError)


@pytest.mark.parametrize(
    ("shape", "padding", "error"),
    [
        ((3, 5), {"top": -1}, ArgumentError),
        ((3, 5), {"left": 0.5}, ArgumentError),
        ((3, 5), {"right": 10**30}, ShapeError),
        ((1, 1), {"right": 2**31}, ShapeError),
        ((3, 5), {"top": 2**20, "right": 2**20}, AllocationError),
        ((5,), {"top": 1}, ShapeError),
    ],
)
def test_bad_padding_is_refused(shape, padding, error):
    with pytest.raises(error):
        TensorInfo(shape, "uint8").extend_padding(**padding)


@pytest.mark.parametrize(
    ("pixel_format", "shape"),
    [
        ("gray", (4, 6)),
        ("rgb", (4, 6, 3)),
        ("rgba", (4, 6, 4)),
        ("uv", (4, 6, 2)),
        ("yuyv", (4, 6, 2)),
        ("uyvy", (4, 6, 2)),
        ("nv12", (6, 6)),
        ("nv21", (6, 6)),
        ("i420", (6, 6)),
        ("yuv444", (12, 6)),
    ],
)
def test_pixel_formats_have_their_shapes(pixel_format, shape):
    assert TensorInfo.image((4, 6), pixel_format).shape == shape


def test_subsampled_pictures_have_even_sizes():
    with pytest.raises(ShapeError, match="even height and width"):
        TensorInfo.image((5, 6), "nv12")
    with pytest.raises(ShapeError, match="even width"):
        TensorInfo.image((4, 5), "yuyv")


def test_quantising_rounds_to_even_and_saturates():
    values = [0.25, 0.75, -0.25, 1e9, -np.inf, np.nan]
    assert Quantization(0.5, 10).quantize(values, "uint8").tolist() == [10, 12, 10, 255, 0, 10]
    assert Quantization(0.5, 10).dequantize([10, 13]).tolist() == [0, 1.5]
    assert Quantization(1).quantize([1e30, -1e30], "int64").tolist() == [2**63 - 1, -(2**63)]


def test_quantising_by_channel():
    quantization = Quantization([1, 0.5, 0.25], [0, 1, 2], axis=0)
    raw = quantization.quantize(np.ones((3, 2)), "int8")
    assert raw.tolist() == [[1, 1], [3, 3], [6, 6]]
    assert (quantization.dequantize(raw) == 1).all()


def test_fixed_point_is_a_power_of_two_scale():
    assert Quantization.fixed_point(4).quantize([1.5, 100], "int8").tolist() == [24, 127]
    assert Quantization.fixed_point(12).dequantize(np.int16(-6144)) == -1.5


@pytest.mark.parametrize(
    "arguments",
    [
        (0,),
        (np.nan,),
        ("1",),
        (1, 0.5),
        ([1, 2],),
        (1, 0, 0),
        ([1, 2], [0], 0),
        ([1], 0, -1),
        ([1, [2]], 0, 0),
    ],
)
def test_bad_quantisation_is_refused(arguments):
    with pytest.raises(ArgumentError):
        Quantization(*arguments)
