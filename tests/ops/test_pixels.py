import cv2
import numpy as np
import pytest
from helpers.backends import assert_same, noise, saturate

import armlab as al
from armlab import ops

SHAPE = (7, 45, 3)


@pytest.mark.parametrize("source", ["rgb", "bgr", "rgba", "bgra"])
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_gray_agrees_with_opencv(run, dtype, source):
    image = noise((7, 45, len(source)), dtype)
    expected = cv2.cvtColor(image, getattr(cv2, f"COLOR_{source.upper()}2GRAY"))
    ours = run(lambda x: ops.convert_color(x, source, "gray"), image)
    assert_same(ours, expected, 1 if dtype == "uint8" else 1e-4)


@pytest.mark.parametrize("dtype", ["uint8", "int8", "int16", "float32"])
@pytest.mark.parametrize("other", [SHAPE, (3,), (7, 1, 1), (45, 1)])
def test_add_and_multiply_broadcast_and_saturate(run, dtype, other):
    a, b = noise(SHAPE, dtype, 1), noise(other, dtype, 2)
    assert_same(run(ops.add, a, b), saturate(a.astype("f4") + b, dtype))
    product = run(lambda x, y: ops.multiply(x, y, 1 / 128), a, b)
    assert_same(product, saturate(a.astype("f4") * b / 128, dtype))


def test_a_number_or_a_list_keeps_the_images_type(run):
    image = noise(SHAPE)
    assert_same(run(lambda x: ops.add(x, -40), image), saturate(image - 40.0, "uint8"))
    gains = [0.5, 1, 1.75]
    assert_same(run(lambda x: ops.multiply(gains, x), image), saturate(image * gains, "uint8"))


@pytest.mark.parametrize("level", [-1, 60, 60.5, 255])
@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32"])
def test_threshold(run, dtype, level):
    image = noise(SHAPE, dtype)
    assert_same(run(lambda x: ops.threshold(x, level), image), np.uint8(image > level) * 255)


def test_normalize_by_channel_in_both_layouts(run):
    image, mean, std = noise(SHAPE), [123.7, 116.3, 103.5], [58.4, 57.1, 57.4]
    expected = ((image - np.array(mean)) / std).astype("f4")
    assert_same(run(lambda x: ops.normalize(x, mean, std), image), expected, 1e-5)
    planar = al.Tensor.from_numpy(image.transpose(2, 0, 1)[None].copy(), layout="NCHW")
    assert_same(ops.normalize(planar, mean, std).numpy()[0].transpose(1, 2, 0), expected, 1e-5)


@pytest.mark.parametrize("target", ["uint8", "int8", "int16", "int32", "float16", "float32"])
@pytest.mark.parametrize("source", ["uint8", "int16", "float32"])
def test_cast_rounds_and_saturates(run, source, target):
    image = noise(SHAPE, source)
    assert_same(run(lambda x: ops.cast(x, target), image), saturate(image.astype(float), target))


def test_cast_of_halves_infinities_and_nan(run):
    values = np.float32([0.5, 1.5, 2.5, -7, 1e30, np.inf, -np.inf, np.nan] * 9)
    assert run(lambda x: ops.cast(x, "uint8"), values).tolist() == [0, 2, 2, 0, 255, 255, 0, 0] * 9


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ops.add(noise((4, 4)), noise((4, 5))), r"\(4, 4\) and \(4, 5\) do not match"),
        (lambda: ops.add(noise((4, 4)), "3"), "needs an array"),
        (lambda: ops.add(noise((4, 4)), None), "b needs an array"),
        (lambda: ops.normalize(noise(SHAPE), [1, 2], 1), "mean has 2 numbers"),
        (lambda: ops.normalize(noise(SHAPE), 0, 0), "std must not be 0"),
        (lambda: ops.convert_color(noise((4, 4, 4)), "rgb", "gray"), "try 'rgba'"),
        (lambda: ops.cast(noise(SHAPE), "float64"), "dtype must be one of"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(al.ArmlabError, match=message):
        call()
