import cv2
import numpy as np
import pytest
from helpers.backends import assert_same, noise, saturate

import armlab as al
from armlab import ops

SHAPE = (5, 67, 3)
INTEGERS = ["uint8", "int8", "uint16", "int16"]


def pair(dtype):
    return noise(SHAPE, dtype), noise(SHAPE, dtype, seed=1)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_arithmetic_saturates_or_wraps(run, dtype):
    a, b = pair(dtype)
    wide = a.astype(np.int64)
    for operator, exact in [
        (ops.add, wide + b),
        (ops.subtract, wide - b),
        (ops.multiply, wide * b),
        (ops.absolute_difference, abs(wide - b)),
    ]:
        held, wrapped = run(lambda a, b: (operator(a, b), operator(a, b, overflow="wrap")), a, b)
        assert_same(held, saturate(exact, dtype))
        assert_same(wrapped, exact.astype(dtype))


def test_wrapping_with_numbers_and_a_scale(run):
    a, b = pair("uint8")
    assert_same(run(lambda x: ops.add(x, 200, overflow="wrap"), a), a + np.uint8(200))
    exact = np.rint(a + 200.25).astype(int).astype(np.uint8)
    assert_same(run(lambda x: ops.add(x, 200.25, overflow="wrap"), a), exact)
    exact = np.rint(a / 8 * b).astype(int).astype(np.uint8)
    assert_same(run(lambda a, b: ops.multiply(a, b, 1 / 8, overflow="wrap"), a, b), exact)


@pytest.mark.parametrize(("dtype", "within"), [("uint8", 1), ("int16", 1), ("float32", 1e-4)])
def test_blend_and_difference_agree_with_opencv(run, dtype, within):
    a, b = pair(dtype)
    assert_same(run(ops.absolute_difference, a, b), cv2.absdiff(a, b))
    assert_same(
        run(lambda a, b: ops.blend(a, b, 0.3), a, b), cv2.addWeighted(a, 0.3, b, 0.7, 0), within
    )
    ours = run(lambda a, b: ops.blend(a, b, 1.5, -0.5, 9), a, b)
    assert_same(ours, cv2.addWeighted(a, 1.5, b, -0.5, 9), within)


@pytest.mark.parametrize("dtype", [*INTEGERS, "int32", "uint32", "bool"])
def test_bitwise_operators(run, dtype):
    a, b = (each > 99 for each in pair("uint8")) if dtype == "bool" else pair(dtype)
    ours = run(
        lambda a, b: (
            ops.bitwise_and(a, b),
            ops.bitwise_or(a, b),
            ops.bitwise_xor(a, b),
            ops.bitwise_not(a),
        ),
        a,
        b,
    )
    for result, expected in zip(ours, (a & b, a | b, a ^ b, ~a), strict=True):
        assert_same(result, expected)


def test_a_number_masks_bits(run):
    image = noise(SHAPE)
    assert_same(run(lambda x: ops.bitwise_and(x, 0xF0), image), image & 0xF0)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32"])
@pytest.mark.parametrize("shape", [(1, 1), (5, 67), (5, 67, 3), (5, 67, 6)])
def test_in_range_needs_every_channel(run, shape, dtype):
    image, channels = noise(shape).astype(dtype), (*shape, 1)[2]
    low, high = range(10, 10 + channels), 230
    if dtype == "float32":
        image.flat[0] = np.nan
    inside = ((np.atleast_3d(image) >= low) & (np.atleast_3d(image) <= high)).all(-1)
    assert_same(run(lambda x: ops.in_range(x, list(low), high), image), inside * np.uint8(255))


def test_lookup(run):
    image, table = noise(SHAPE), noise((256,), seed=3)
    assert_same(run(lambda x: ops.lookup(x, table), image), cv2.LUT(image, table))
    assert_same(run(lambda x: ops.lookup(x, (255, 0)), image), 255 - image)
    ours = run(lambda x: ops.lookup(x, (0, 1, 0), "float32"), image)
    assert_same(ours, np.float32(1 - abs(image / 127.5 - 1)), 1e-6)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda x: ops.bitwise_or(x, np.float32(x)), "not float32"),
        (lambda x: ops.bitwise_or(x, np.int16(x)), "one type"),
        (lambda x: ops.bitwise_not(np.float32(x)), "not float32"),
        (lambda x: ops.bitwise_and(x, 256), "from 0 to 255"),
        (lambda x: ops.in_range(x, (1, 2), 9), "low has 2 numbers"),
        (lambda x: ops.lookup(np.int16(x), (0, 1)), "uint8"),
        (lambda x: ops.lookup(x, list(range(257))), "2 to 256"),
        (lambda x: ops.extract_channel(x, 3), "from 0 to 2"),
        (lambda x: ops.combine_channels([x, x[1:]]), "channels only"),
        (lambda x: ops.combine_channels([x, np.int16(x)]), "one type"),
    ],
)
def test_refusals_name_the_cause(call, words):
    with pytest.raises(al.ArmlabError, match=words):
        call(noise(SHAPE))
