"""Operators on padded, imported and shared memory."""

import cv2
import numpy as np
import pytest

from armlab import ops
from armlab.memory import Tensor, TensorInfo
from armlab.memory.tensor import backing

IMAGE = np.random.default_rng(0).integers(0, 256, (16, 16)).astype("float32")
BLURRED = cv2.GaussianBlur(IMAGE, (3, 3), 0, borderType=cv2.BORDER_REPLICATE)
INFO = TensorInfo(IMAGE.shape, IMAGE.dtype)


def surrounded_by(value, info):
    tensor = Tensor(info)
    tensor.allocate()
    tensor.fill_border("constant", value)
    return tensor


@pytest.mark.parametrize("padding", [(0, 0, 0, 0), (1, 1, 1, 1), (4, 36, 4, 4)])
def test_memory_padding_is_not_a_filters_border(padding):
    source = surrounded_by(1e6, INFO.extend_padding(*padding))
    source.copy_from(IMAGE)
    np.testing.assert_array_equal(ops.gaussian_blur(source), BLURRED)


def test_an_undefined_border_leaves_a_valid_region_that_is_all_computed():
    result = ops.gaussian_blur(IMAGE, border="undefined")
    assert result.info.valid_region == np.s_[1:15, 1:15]
    np.testing.assert_array_equal(result[1:15, 1:15], BLURRED[1:15, 1:15])


def test_an_operator_reads_a_camera_buffer_where_it_lies():
    frame = np.full((16, 21), np.nan, "float32")
    source, target = Tensor(INFO), surrounded_by(0, INFO)
    blur = ops.gaussian_blur.configure(source, out=target)
    source.import_memory(frame, row_pitch=frame.strides[0])
    frame[:, :16] = IMAGE
    blur.run()
    np.testing.assert_array_equal(target, BLURRED)


def test_an_operator_writes_nothing_outside_its_sub_tensor():
    joined = surrounded_by(-1, TensorInfo((16, 40), "float32").extend_padding(1, 1, 1, 1))
    joined[:] = -1
    ops.gaussian_blur.configure(Tensor.from_numpy(IMAGE), out=joined[:, 3:19]).run()
    expected = np.pad(BLURRED, [(1, 1), (4, 22)], constant_values=-1)
    np.testing.assert_array_equal(backing(joined)[0].view("float32"), expected.ravel())
