import itertools

import numpy as np
import pytest

import armlab as al
from armlab import ops


def counting(*shape, dtype="int32"):
    return np.arange(np.prod(shape)).astype(dtype).reshape(shape)


def check(result, expected):
    np.testing.assert_array_equal(result, expected, strict=True)


def test_axes_come_and_go(run):
    x = counting(1, 3, 1, 2)
    check(run(ops.squeeze, x), x.squeeze())
    check(run(lambda x: ops.squeeze(x, -2), x), x.squeeze(-2))
    check(run(lambda x: ops.expand_dims(x, -1), x), x[..., None])
    check(run(ops.shape, x), np.int32(x.shape))


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_transpose(run, dtype):
    x = counting(2, 19, 3, 21, dtype=dtype)
    for axes in itertools.permutations(range(4)):
        check(run(lambda x, axes=axes: ops.transpose(x, axes), x), x.transpose(axes))
    check(run(ops.transpose, x), x.T)


def test_slices_follow_python(run, rng):
    x, tried = counting(4, 5, 6), 0
    while tried < 30:
        start, stop = rng.integers(-8, 8, (2, 3))
        step = rng.choice([-3, -1, 1, 1, 2], 3)
        expected = x[tuple(map(slice, start, stop, step))]
        if expected.size:
            tried += 1
            bounds = start, stop, step
            check(run(lambda x, b=bounds: ops.strided_slice(x, *b), x), expected)
            check(run(lambda x, b=bounds: ops.negative(ops.strided_slice(x, *b)), x), -expected)
    check(run(lambda x: ops.strided_slice(x, (1, -2), drop=1), x), x[1:, -2])
    check(run(lambda x: ops.strided_slice(x, step=(-1,)), x), x[::-1])


def test_split_and_join(run):
    x = counting(2, 6, 3)
    check(run(lambda x: ops.concatenate(ops.split(x, 3, 1)[::-1], 1), x), x[:, [4, 5, 2, 3, 0, 1]])
    check(run(lambda x: ops.split(x, axis=1, sizes=(1, -1, 2))[1], x), x[:, 1:4])
    check(run(lambda x: ops.stack(ops.unstack(x, 3, -1), 0), x), x.transpose(2, 0, 1))
    check(run(lambda x: ops.stack([x, x], -1), x), np.stack([x, x], -1))
    check(run(lambda x: ops.stack(ops.unstack(x, 6)), counting(6)), counting(6))


def test_a_slice_is_a_view_that_keeps_its_source_alive():
    graph, image = al.Graph(), counting(8, 6, 3, dtype="f4")
    x = ops.negative(graph.input("x", image.shape, "f4"))
    top, bottom = ops.split(x, name="halves")
    graph.output("whole", ops.abs(ops.add(x, 1)))
    graph.output("y", ops.subtract(top, bottom))
    plan = al.compile(graph, debug=True)
    assert [step.kernel for step in plan.steps if step.node == "halves"] == ["alias", "alias"]
    check(plan.run(image)["y"], image[4:] - image[:4])


def test_concatenation_requantises(run, quantized, check_rounding):
    (a, real_a), (b, real_b) = (
        quantized((3, 4), "uint8", 0.1, 5),
        quantized((3, 9), "uint8", 0.3, 99),
    )
    result = run(lambda a, b: ops.concatenate([a, b], 1, quantization=(0.3, 99)), a, b)
    check_rounding(result, np.hstack([real_a, real_b]), 0.3, 99)


@pytest.mark.parametrize("mode", ["constant", "replicate", "reflect", "symmetric"])
def test_pad(run, rng, mode):
    options = {"constant_values": 7} if mode == "constant" else {}
    for rank, dtype in enumerate(["int64", "uint8", "float32", "int8", "int16"], start=1):
        x, widths = counting(*rng.integers(1, 5, rank), dtype=dtype), rng.integers(0, 5, (rank, 2))
        expected = np.pad(x, widths, mode.replace("replicate", "edge"), **options)
        check(run(lambda x, widths=widths: ops.pad(x, widths, mode, 7), x), expected)


def test_quantised_padding_is_the_zero_point(run, quantized):
    x, _ = quantized((2, 3), "int8", 0.5, -9)
    check(run(lambda x: ops.pad(x, 1), x), np.pad(x.numpy(), 1, constant_values=-9))


@pytest.mark.parametrize("dtype", ["int32", "int64"])
def test_gather(run, rng, dtype):
    x, indices = counting(3, 4, 5, 2, dtype="f4"), rng.integers(-2, 2, (3, 6), dtype)
    for axis in range(4):
        check(run(lambda x, i, a=axis: ops.gather(x, i, a), x, indices), x.take(indices, axis))
    for axis in (1, 2):
        expected = np.stack([part.take(i, axis - 1) for part, i in zip(x, indices, strict=True)])
        check(run(lambda x, i, a=axis: ops.gather(x, i, a, batch_dims=1), x, indices), expected)
    for depth in (1, 3, 4):
        points = indices[:, :depth].copy()
        check(run(ops.gather_nd, x, points), x[tuple(points.T)])
    check(run(lambda x: ops.gather(x, 1), x), x[1])


def test_indices_are_clamped_or_refused(run):
    x = counting(4, 2)
    check(run(ops.gather, x, np.int64([4, -5, 2**62, -(2**63)])), x[[3, 0, 3, 0]])
    check(run(ops.gather_nd, x, np.int32([[1, 9], [2**31 - 1, -9]])), np.int32([3, 6]))
    with pytest.raises(al.ArmlabError, match="index 4 is outside an axis of 4"):
        ops.gather(x, [0, 4])


def test_blocks(run):
    x = counting(2, 4, 6, 3)
    corners = [x[:, row::2, column::2] for row in (0, 1) for column in (0, 1)]
    check(run(ops.space_to_depth, x), np.concatenate(corners, -1))
    check(run(ops.depth_to_space, np.concatenate(corners, -1)), x)
    padded, sides = np.pad(x, [(0, 0), (1, 1), (0, 3), (0, 0)]), ((1, 1), (0, 3))
    batches = np.concatenate([padded[:, r::2, c::3] for r in range(2) for c in range(3)])
    check(run(lambda x: ops.space_to_batch(x, (2, 3), sides), x), batches)
    check(run(lambda x: ops.batch_to_space(x, (2, 3), sides), batches), x)
    check(run(lambda x: ops.space_to_batch(x, 2), x[0]), np.vstack([x[0, :, ::2], x[0, :, 1::2]]))


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16"])
@pytest.mark.parametrize("sampling", ["center", "top_left", "align_corners"])
def test_quantised_scale(run, quantized, sampling, dtype):
    x, _ = quantized((1, 5, 6, 8), dtype, 0.1, 3)
    expected = ops.scale(x.numpy().astype("f4"), (10, 9), sampling=sampling).numpy()
    for rounded in (False, True):
        result = ops.scale(x, (10, 9), sampling=sampling, float_positions=rounded)
        assert result.info.quantization == x.info.quantization
        assert np.abs(result.numpy() - expected).max() < 0.55


def test_float_positions_pick_what_float32_picks():
    row = counting(1, 26)
    picked = ops.scale(row, (1, 22), "nearest", sampling="top_left", float_positions=True)
    expected = np.arange(22, dtype="f4") * (np.float32(26) / np.float32(22))
    check(picked.numpy()[0], expected.astype("i4"))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda x: ops.squeeze(x, 0), "longer than 1"),
        (lambda x: ops.transpose(x, (0, 0, 1)), "each of the 3 axes once"),
        (lambda x: ops.strided_slice(x, (2,), (1,)), "takes nothing from axis 0"),
        (lambda x: ops.strided_slice(x, step=(0,)), "must not be 0"),
        (lambda x: ops.split(x, 3), "3 equal parts"),
        (lambda x: ops.split(x, sizes=(-1, -1)), "does not split"),
        (lambda x: ops.unstack(x, 3), "count must be 4"),
        (lambda x: ops.pad(x, [(1, 1)] * 4), "one pair or 3"),
        (lambda x: ops.pad(x, -1), "not negative"),
        (lambda x: ops.pad(x, 1, value=0.5), "cannot hold"),
        (lambda x: ops.gather(x, [0.5]), "whole numbers"),
        (lambda x: ops.gather_nd(x, [0, 0, 0, 0]), "at most 3"),
        (ops.depth_to_space, "3 channels do not divide"),
        (lambda x: ops.batch_to_space(x, 2, 6), "leaves nothing"),
    ],
)
def test_refusals(call, words):
    with pytest.raises(al.ArmlabError, match=words):
        call(counting(4, 6, 3))
