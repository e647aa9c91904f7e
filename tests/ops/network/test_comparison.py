"""`where` and the comparisons, against NumPy."""

import numpy as np
import pytest
from helpers.backends import device_of, graph_of, noise

import armlab as al
from armlab import ops

RELATIONS = ["equal", "not_equal", "less", "less_equal", "greater", "greater_equal"]
EDGES = {
    "bool": [False, True],
    "int8": [-128, -1, 0, 127],
    "float32": [-np.inf, -0.0, 0, 1e-30, 2**24, np.inf, np.nan],
    "int32": [-(2**31), 0, 2**24, 2**24 + 1, 2**31 - 1],
    "uint32": [0, 2**31 - 1, 2**31, 2**32 - 1],
    "int64": [-(2**63), -(2**32), -1, 0, 2**31, 2**32 - 1, 2**32, 2**62, 2**62 + 1],
    "uint64": [0, 2**31, 2**32, 2**63 - 1, 2**63, 2**64 - 2, 2**64 - 1],
}


@pytest.fixture(params=["cpu", "reference", "opencl", "gles"])
def any_backend(request):
    if request.param in ("opencl", "gles"):
        device_of(request.param)
    return request.param


@pytest.mark.parametrize("dtype", EDGES)
def test_comparisons_are_exact_at_the_ends_of_each_type(dtype):
    b = np.array(EDGES[dtype], dtype)
    for name in RELATIONS:
        expected = getattr(np, name)(b[:, None], b)
        np.testing.assert_array_equal(
            getattr(ops, name)(b[:, None], b).numpy(), expected, strict=True
        )


@pytest.mark.parametrize("dtype", ["float32", "int64"])
def test_every_back_end_compares(any_backend, dtype):
    b = np.array(EDGES[dtype], dtype)
    plan = al.compile(graph_of(ops.less_equal, b[:, None], b), backends=[any_backend])
    np.testing.assert_array_equal(*plan.run(b[:, None], b).values(), b[:, None] <= b, strict=True)


def test_numbers_are_compared_as_numpy_does():
    assert ops.greater(np.uint8([2, 3]), 2.5).numpy().tolist() == [False, True]
    assert ops.less(-1, np.uint8([0, 255])).numpy().tolist() == [True, True]
    assert ops.equal(np.float16([0.1, 0.2]), 0.1).numpy().tolist() == [True, False]
    assert ops.equal(np.uint64([7, 2**32 + 7]), 7).numpy().tolist() == [True, False]
    with pytest.raises(al.ArmlabError, match="whole numbers"):
        ops.equal(np.int32([2**24]), 2**24 + 1)


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "int64"])
@pytest.mark.parametrize(
    "shapes",
    [[(5, 37, 3)] * 3, [(5, 37, 1), (5, 37, 3), (3,)], [(2, 1, 1, 6, 1), (3, 4, 1, 5), ()]],
)
def test_where_is_numpys(any_backend, dtype, shapes):
    mask = np.asarray(noise(shapes[0]) > 127)
    a, b = (np.asarray(noise(shape, dtype, seed)) for seed, shape in enumerate(shapes[1:]))
    plan = al.compile(graph_of(ops.where, mask, a, b), backends=[any_backend])
    np.testing.assert_array_equal(*plan.run(mask, a, b).values(), np.where(mask, a, b), strict=True)


def test_a_number_takes_the_other_type():
    image = noise((4, 5, 3))
    mask = ops.threshold(image[..., :1], 100)
    expected = np.where(image[..., :1] > 100, np.uint8([255, 0, 9]), image)
    np.testing.assert_array_equal(
        ops.where(mask, [255, 0, 9], image).numpy(), expected, strict=True
    )
    assert ops.where(np.float32([0.5, 0]), 1, 2).numpy().tolist() == [1, 2]
    with pytest.raises(al.ArmlabError, match="uint8 cannot hold 256"):
        ops.where(mask, image, 256)
    with pytest.raises(al.ArmlabError, match="one type"):
        ops.where(mask, image, image.astype("int16"))
