"""The Fourier transform and box suppression, called as users call them."""

import numpy as np
import pytest
from helpers.backends import noise

from armlab import ops
from armlab.errors import ArgumentError, DTypeError, ShapeError
from armlab.ui.shared.pictures import as_plane


@pytest.mark.parametrize("size", [None, (1, 1), (4, 1), (1, 2), (2, 64)])
def test_rfft2_and_its_magnitude_are_numpys(run, size):
    x = noise((2, 3, 5, 13), "float32")
    spectrum, magnitude = run(lambda x: (z := ops.rfft2(x, size), ops.complex_abs(z)), x)
    expected = np.fft.rfft2(x.astype(float), size or (8, 16))
    assert (spectrum.dtype, spectrum.shape) == ("complex64", expected.shape)
    np.testing.assert_allclose(spectrum, expected, atol=1e-3)
    np.testing.assert_allclose(magnitude, np.abs(expected), atol=1e-3)


def test_complex_numbers_can_be_arranged_but_not_computed_with():
    z = ops.rfft2(noise((4, 8), "float32"))
    np.testing.assert_allclose(ops.complex_abs(z.numpy().T[::2]), np.abs(z.numpy().T[::2]), 1e-6)
    np.testing.assert_array_equal(ops.transpose(z), z.numpy().T)
    for compute in (ops.abs, ops.sum, ops.dequantize, ops.rfft2, lambda z: ops.cast(z, "int8")):
        with pytest.raises(DTypeError, match="complex64"):
            compute(z)
    with pytest.raises(ArgumentError, match="powers of two"):
        ops.rfft2(noise((4, 8), "float32"), (4, 6))


def test_a_box_hides_a_worse_one_that_it_overlaps():
    anchors = np.float32([[0.5, 0.5, 0.4, 0.4], [0.52, 0.5, 0.4, 0.4], [0.1, 0.1, 0.2, 0.2]])
    scores = np.float32([[[0.8, 0], [0, 0.9], [0.6, 0.1]], [[0.4, 0], [np.nan, 0], [0, 0]]])
    given = np.zeros((2, 3, 4), "f4"), scores, anchors
    boxes, classes, best, count = map(
        np.asarray, ops.detect_boxes(*given, detections=3, background=False)
    )
    np.testing.assert_allclose(
        boxes[0], [[0.32, 0.3, 0.72, 0.7], [0, 0, 0.2, 0.2], [0] * 4], atol=1e-6
    )
    np.testing.assert_allclose(best, [[0.9, 0.6, 0], [0, 0, 0]])
    assert (classes[0].tolist(), count.tolist()) == ([1, 0, 0], [2, 0])
    assert ops.detect_boxes(*given, background=False, per_class=5)[3].numpy().tolist() == [3, 0]
    with pytest.raises(ShapeError, match="anchors"):
        ops.detect_boxes(*given[:2], anchors[:2])


def test_a_spectrum_is_drawn_by_its_magnitudes():
    assert as_plane(np.complex64([[3 + 4j, -2j]])).tolist() == [[[5], [2]]]
