import cv2
import numpy as np
import pytest
from helpers.backends import assert_same, noise

import armlab as al
from armlab import ops

PAD_MODES = {"replicate": "edge", "reflect": "reflect", "constant": "constant"}
SIZES = [((9, 14), (4, 7)), ((5, 3), (12, 17)), ((1, 1), (3, 2)), ((40, 70), (31, 99))]


def positions(source, target, sampling):
    index = np.arange(target)
    if sampling == "align_corners":
        return index * (source - 1) / max(target - 1, 1)
    centre = 0.5 if sampling == "center" else 0
    return (index + centre) * source / target - centre


def bilinear(image, size, sampling, border, value):
    options = {"constant_values": value} if border == "constant" else {}
    result = np.pad(image.astype(float), [(2, 2), (2, 2), (0, 0)], PAD_MODES[border], **options)
    for axis in (0, 1):
        at = positions(image.shape[axis], size[axis], sampling) + 2
        result = np.apply_along_axis(lambda v, at=at: np.interp(at, range(len(v)), v), axis, result)
    return result


@pytest.mark.parametrize("border", PAD_MODES)
@pytest.mark.parametrize("sampling", ["center", "top_left", "align_corners"])
@pytest.mark.parametrize("dtype", ["uint8", "float32", "int16"])
def test_bilinear_is_the_rounded_interpolation(run, dtype, sampling, border):
    options = {"sampling": sampling, "border": border, "border_value": 9}
    for channels, (source, size) in enumerate(SIZES, start=1):
        image = noise((*source, channels), dtype)
        ours = run(lambda x, size=size: ops.scale(x, size, **options), image)
        assert ours.dtype == dtype
        error = np.abs(ours - bilinear(image, size, sampling, border, 9)).max()
        assert error <= (1e-3 if dtype == "float32" else 0.51)


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
@pytest.mark.parametrize(("source", "size"), SIZES)
def test_area_is_the_true_mean(run, dtype, source, size):
    image = noise((*source, 3), dtype)
    fine = image.astype(float).repeat(size[0], 0).repeat(size[1], 1)
    mean = fine.reshape(size[0], source[0], size[1], source[1], 3).mean((1, 3))
    ours = run(lambda x: ops.scale(x, size, "area"), image)
    assert np.abs(ours - mean).max() <= (1e-3 if dtype == "float32" else 0.501)


@pytest.mark.parametrize("dtype", ["uint8", "float32", "int16", "int32"])
@pytest.mark.parametrize(("source", "size"), SIZES)
def test_nearest_moves_elements_untouched(run, dtype, source, size):
    image = noise((*source, 3), dtype)
    for sampling, half in (("center", 1), ("top_left", 0)):
        rows, columns = (
            (2 * np.arange(n) + half) * m // (2 * n) for m, n in zip(source, size, strict=True)
        )
        ours = run(lambda x, s=sampling: ops.scale(x, size, "nearest", sampling=s), image)
        assert_same(ours, image[rows][:, columns])


@pytest.mark.parametrize("size", [(29, 67), (53, 151)])
def test_bilinear_bytes_keep_their_bound_and_their_bits_at_full_contrast(run, size):
    image = (noise((40, 100, 3)) > 127) * np.uint8(255)
    ours = run(lambda x: ops.scale(x, size), image)
    assert np.abs(ours - bilinear(image, size, "center", "replicate", 0)).max() <= 0.512
    assert_same(ours, ops.scale(image, size).numpy())


def test_bilinear_agrees_with_opencv(run):
    image = noise((90, 160, 3))
    assert_same(run(lambda x: ops.scale(x, (60, 107)), image), cv2.resize(image, (107, 60)), 1)


@pytest.mark.parametrize(
    ("sampling", "start"),
    [("top_left", [5, 4.2, 3.4]), ("align_corners", [5, 4.56, 4.11]), ("center", [5, 5, 5, 4.2])],
)
def test_why_resize_differs_between_frameworks(sampling, start):
    result = ops.scale(np.float32([[5, 1], [1, 5]]), (10, 10), sampling=sampling).numpy()
    assert result[0, : len(start)] == pytest.approx(start, abs=0.005)


def test_an_undefined_border_shrinks_the_valid_region():
    result = ops.scale(noise((4, 4)), factor=2, border="undefined")
    assert result.info.valid_region == (slice(1, 7), slice(1, 7))


def test_a_batch_is_scaled_image_by_image_in_both_layouts():
    batch = noise((2, 8, 6, 3))
    expected = np.stack([ops.scale(image, (5, 9)).numpy() for image in batch])
    assert_same(ops.scale(batch, (5, 9)).numpy(), expected)
    planar = al.Tensor.from_numpy(batch.transpose(0, 3, 1, 2).copy(), layout="NCHW")
    assert_same(ops.scale(planar, (5, 9)).numpy(), expected.transpose(0, 3, 1, 2))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either size"),
        ({"size": (2, 2), "factor": 2}, "only one"),
        ({"size": (0, 4)}, "from 1 to 65536"),
        ({"factor": float("nan")}, "factor must be a number from"),
        ({"factor": 2, "interpolation": "cubic"}, "'nearest', 'bilinear', 'area'"),
        ({"factor": 2, "border": "constant", "border_value": 300}, "from 0 to 255"),
        ({"factr": 2}, "factr"),
    ],
)
def test_a_wrong_parameter_names_what_is_allowed(options, message):
    with pytest.raises(al.ArmlabError, match=f"scale: .*{message}"):
        ops.scale(noise((4, 4)), **options)
