"""Convolutions and matrix products against NumPy, on every back end and instruction set."""

import math

import numpy as np
import pytest
from helpers.backends import quantized

import armlab as al
from armlab import ops
from armlab.targets.host import available_isas

LIMITS = {"none": (-np.inf, np.inf), "relu": (0, np.inf), "relu6": (0, 6), "relu_n1_to_1": (-1, 1)}
# The image's type and the weights'.
TYPES = ["float32 float32", "float32 float16", "float32 int8", "int8 int8", "uint8 uint8"]


def operand(rng, shape, dtype, scale=0.02, axis=None):
    """A tensor, and what it stands for."""
    if dtype.startswith("float"):
        array = rng.normal(size=shape).astype(dtype)
        return quantized(array, None), array.astype(float)
    raw = rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)
    if axis is None or dtype == "uint8":
        quantization = al.Quantization(scale, int(rng.integers(100, 127)))
    else:
        quantization = al.Quantization(rng.uniform(0.5, 1, shape[axis]) * scale, 0, axis)
    return quantized(raw, quantization), quantization.dequantize(raw).astype(float)


def results(monkeypatch, operator, x, others, **parameters):
    """Eagerly, then with constant weights on each instruction set and on the reference."""
    yield operator(x, *others, **parameters).numpy()
    graph = al.Graph()
    given = graph.input("x", x.shape, x.dtype, quantization=x.info.quantization)
    graph.output("y", operator(given, *others, **parameters))
    yield al.compile(graph, backends=["reference"]).run(x.numpy())["y"]
    for isa in available_isas():
        monkeypatch.setenv("ARMLAB_ISA", isa)
        yield al.compile(graph, threads=3).run(x.numpy())["y"]


def check(monkeypatch, operator, oracle, shapes, types, axis, **parameters):
    rng = np.random.default_rng(math.prod(shapes[0]))
    x_type, weight_type = types.split()
    x, real_x = operand(rng, shapes[0], x_type)
    weights, real_weights = operand(rng, shapes[1], weight_type, 0.004, axis)
    expected, others = oracle(real_x, real_weights), [weights]
    if operator is not ops.batch_matmul and x_type == "float32":
        others.append(rng.normal(size=expected.shape[-1]).astype("f4"))
        expected = expected + others[-1]
    elif operator is not ops.batch_matmul:
        others.append(rng.integers(-5000, 5000, expected.shape[-1], "i4"))
        expected = expected + others[-1] * 0.02 * np.array(weights.info.quantization.scale)
    expected = np.clip(expected, *LIMITS[parameters.get("activation", "none")])
    tolerance = 2e-5 * np.abs(expected).max()
    if x_type != "float32":
        scale, zero_point = parameters["quantization"] = np.abs(expected).max() / 150, 110
        limits = np.iinfo(x_type)
        expected, tolerance = np.clip(expected / scale + zero_point, limits.min, limits.max), 0.501
    found = list(results(monkeypatch, operator, x, others, **parameters))
    for result in found:
        assert (result.shape, result.dtype) == (expected.shape, x_type)
        assert np.abs(result - expected).max() <= tolerance
        assert x_type == "float32" or np.array_equal(result, found[0])


def convolve(x, weights, stride=(1, 1), dilation=(1, 1), padding="same", **_):
    reach = [(k - 1) * d + 1 for k, d in zip(weights.shape[1:3], dilation, strict=True)]
    if padding == "same":
        sizes = zip(x.shape[-3:-1], reach, stride, strict=True)
        totals = [max((math.ceil(n / s) - 1) * s + r - n, 0) for n, r, s in sizes]
        padding = [(total // 2, total - total // 2) for total in totals]
    if padding != "valid":
        x = np.pad(x, [(0, 0)] * (x.ndim - 3) + list(padding) + [(0, 0)])
    windows = np.lib.stride_tricks.sliding_window_view(x, reach, (-3, -2))
    windows = windows[..., :: stride[0], :: stride[1], :, :: dilation[0], :: dilation[1]]
    groups = x.shape[-1] // weights.shape[-1]
    windows = windows.reshape(*windows.shape[:-3], groups, -1, *windows.shape[-2:])
    sums = np.einsum(
        "...gihw,gohwi->...go", windows, weights.reshape(groups, -1, *weights.shape[1:])
    )
    return sums.reshape(*sums.shape[:-2], -1)


@pytest.mark.parametrize("types", TYPES)
@pytest.mark.parametrize(
    ("x", "weights", "parameters"),
    [
        ((1, 33, 30, 3), (24, 3, 3, 3), {"stride": (2, 2), "activation": "relu6"}),
        ((3, 13, 21, 20), (36, 3, 3, 20), {"activation": "relu"}),
        ((2, 7, 7, 96), (200, 1, 1, 96), {}),
        ((1, 60, 50, 16), (12, 1, 1, 16), {"activation": "relu"}),
        ((9, 11, 5), (1, 2, 4, 5), {"padding": "valid", "dilation": (3, 2)}),
        ((1, 8, 9, 12), (18, 3, 2, 4), {"padding": ((0, 3), (4, 1)), "stride": (1, 3)}),
        ((1, 1, 1, 7), (9, 5, 5, 7), {"activation": "relu_n1_to_1"}),
    ],
)
def test_conv2d(monkeypatch, x, weights, parameters, types):
    def oracle(x, weights):
        return convolve(x, weights, **parameters)

    check(monkeypatch, ops.conv2d, oracle, (x, weights), types, 0, **parameters)


@pytest.mark.parametrize("types", TYPES)
@pytest.mark.parametrize(
    ("x", "weights", "parameters"),
    [
        ((1, 40, 45, 72), (1, 3, 3, 72), {"activation": "relu6"}),
        ((2, 7, 7, 300), (1, 5, 5, 300), {"stride": (2, 2)}),
        ((1, 17, 19, 20), (1, 3, 3, 20), {"dilation": (4, 4)}),
        ((12, 10, 3), (1, 4, 2, 15), {"padding": "valid", "stride": (2, 1)}),
        ((1, 20, 16, 1), (1, 10, 8, 8), {"stride": (2, 2)}),
    ],
)
def test_depthwise_conv2d(monkeypatch, x, weights, parameters, types):
    def oracle(x, weights):
        return convolve(x, weights.transpose(3, 1, 2, 0), **parameters)

    check(monkeypatch, ops.depthwise_conv2d, oracle, (x, weights), types, 3, **parameters)


@pytest.mark.parametrize("types", TYPES)
@pytest.mark.parametrize(
    ("kernel", "parameters", "kept"),
    [
        ((2, 2), {"stride": (2, 2)}, np.s_[:10, :12]),
        ((4, 3), {"stride": (2, 2)}, np.s_[1:11, :12]),
        ((3, 3), {"stride": (2, 2), "size": (9, 11)}, np.s_[1:10, 1:12]),
        ((3, 1), {"stride": (1, 3), "padding": "valid", "size": (7, 18)}, np.s_[:7, :18]),
        ((3, 3), {"stride": (3, 2), "padding": ((2, 0), (1, 1))}, np.s_[2:15, 1:12]),
    ],
)
def test_transpose_conv2d(monkeypatch, kernel, parameters, kept, types):
    def oracle(x, weights):
        (down, across), canvas = parameters["stride"], np.zeros((2, 20, 20, 10))
        for y, column in np.ndindex(kernel):
            canvas[:, y::down, column::across][:, :5, :6] += x @ weights[:, y, column].T
        return canvas[:, kept[0], kept[1]]

    shapes = (2, 5, 6, 7), (10, *kernel, 7)
    check(monkeypatch, ops.transpose_conv2d, oracle, shapes, types, 0, **parameters)


@pytest.mark.parametrize("types", TYPES)
@pytest.mark.parametrize(
    ("x", "weights", "keep_dims"),
    [
        ((1, 640), (1001, 640), False),
        ((3, 2, 5), (4, 10), False),
        ((3, 9, 5), (20, 5), True),
        ((5,), (1, 5), True),
    ],
)
def test_fully_connected(monkeypatch, x, weights, keep_dims, types):
    def oracle(x, weights):
        return (x if keep_dims else x.reshape(-1, weights.shape[1])) @ weights.T

    check(monkeypatch, ops.fully_connected, oracle, (x, weights), types, 0, keep_dims=keep_dims)


@pytest.mark.parametrize("types", TYPES)
@pytest.mark.parametrize(
    ("a", "b", "adjoint_a", "adjoint_b"),
    [
        ((5, 7), (7, 30), False, False),
        ((3, 7, 5), (3, 9, 7), True, True),
        ((2, 1, 4, 6), (3, 6, 5), False, False),
        ((6, 6), (2, 2, 6, 17), True, False),
        ((2, 3, 1, 8), (4, 8), False, True),
    ],
)
def test_batch_matmul(monkeypatch, a, b, adjoint_a, adjoint_b, types):
    def oracle(a, b):
        return (a.swapaxes(-1, -2) if adjoint_a else a) @ (b.swapaxes(-1, -2) if adjoint_b else b)

    axis, adjoints = len(b) - 1 - adjoint_b, {"adjoint_a": adjoint_a, "adjoint_b": adjoint_b}
    check(monkeypatch, ops.batch_matmul, oracle, (a, b), types, axis, **adjoints)


def test_a_vast_dilation_takes_no_vast_scratch():
    graph, x = al.Graph(), np.ones((3, 3, 32), "f4")
    filters = np.ones((2, 3, 3, 32), "f4")
    graph.output("y", ops.conv2d(graph.input("x", x.shape, "float32"), filters, dilation=1024))
    plan = al.compile(graph)
    assert plan.working_bytes < 10_000
    assert "plain loop" in plan.steps[0].reason
    assert (plan.run(x)["y"] == 32).all()


@pytest.mark.parametrize("x", [(1, 1, 1280), (7, 7, 160)])
def test_few_rows_are_shared_out(x):
    graph, filters = al.Graph(), np.ones((1000, 1, 1, x[2]), "f4")
    graph.output("y", ops.conv2d(graph.input("x", x, "float32"), filters))
    assert len(al.compile(graph, threads=8).profile(np.ones(x, "f4"), runs=1).events) >= 8


def test_ties_round_to_even():
    x = quantized(np.arange(-5, 6, dtype="i1")[:, None], al.Quantization(1))
    one = quantized(np.ones((1, 1), "i1"), al.Quantization(1))
    halves = ops.fully_connected(x, one, quantization=(2, 1)).numpy()
    assert halves.ravel().tolist() == [-1, -1, -1, 0, 1, 1, 1, 2, 3, 3, 3]


def test_any_strides_and_weights_that_change():
    rng = np.random.default_rng(0)
    x, weights = (rng.normal(size=shape).astype("f4") for shape in [(6, 9, 8), (4, 3, 3, 5)])
    x, weights = x[::-1, :, ::2], weights.transpose(3, 1, 2, 0)
    function = ops.conv2d.configure(x, weights)
    function.outputs[0].allocate()
    for _ in range(2):
        weights += 1
        function.run()
        np.testing.assert_allclose(function.outputs[0].numpy(), convolve(x, weights), atol=1e-4)


def test_a_saved_graph_counts_its_arithmetic(tmp_path):
    graph, x = al.Graph(), np.ones((8, 8, 3), "f4")
    weights, bias = np.ones((4, 3, 3, 3), "f4"), np.ones(4, "f4")
    y = ops.conv2d(graph.input("x", x.shape, "float32"), weights, bias, stride=2, padding=(1, 2))
    graph.output("y", y)
    graph.save(tmp_path / "layer.json")
    plan = al.compile(al.load(tmp_path / "layer.json"))
    (step,) = plan.steps
    assert (step.multiply_adds, step.parameters) == (4 * 5 * 4 * 27, 4 * 27 + 4)
    assert np.array_equal(
        plan.run(x)["y"], convolve(x, weights, (2, 2), padding=((1, 1), (2, 2))) + 1
    )


@pytest.mark.parametrize("operator", [ops.conv2d, ops.transpose_conv2d])
@pytest.mark.parametrize("stride", [1, 2, 3])
def test_the_valid_region_is_what_no_invalid_pixel_reaches(operator, stride):
    x = al.Tensor.from_numpy(np.full((14, 15, 1), np.nan, "f4"))
    np.asarray(x)[2:, 3:12] = 1
    x.set_valid_region(np.s_[2:, 3:12, :])
    y = operator(x, np.ones((1, 3, 4, 1), "f4"), stride=stride)
    valid = np.zeros(y.shape, bool)
    valid[y.info.valid_region] = True
    assert np.array_equal(valid, ~np.isnan(y.numpy()))


IMAGE, FILTERS = np.zeros((5, 5, 4), "f4"), np.zeros((6, 3, 3, 4), "f4")


def as_int8(array, quantization=None):
    return quantized(array.astype("i1"), quantization or al.Quantization(1))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ops.conv2d(IMAGE[0], FILTERS), r"\(H, W, C\)"),
        (lambda: ops.conv2d(IMAGE, FILTERS[..., :3]), "4 channels"),
        (lambda: ops.conv2d(IMAGE, FILTERS, [1, 2]), r"bias must be \(6,\)"),
        (lambda: ops.conv2d(IMAGE, FILTERS, dilation=3, padding="valid"), "at least 7 rows"),
        (lambda: ops.conv2d(IMAGE, FILTERS, padding=(1, 2, 3, 4)), "top, bottom"),
        (lambda: ops.conv2d(IMAGE, FILTERS, stride=0), "from 1 to 1024"),
        (lambda: ops.conv2d(IMAGE.astype("u1"), FILTERS), "cast it to float32"),
        (lambda: ops.conv2d(IMAGE, FILTERS.astype("i1")), "not plain int8"),
        (lambda: ops.conv2d(IMAGE, FILTERS, quantization=(1, 0)), "leave it out"),
        (lambda: ops.conv2d(as_int8(IMAGE), as_int8(FILTERS)), "needs quantization="),
        (lambda: ops.conv2d(as_int8(IMAGE), as_int8(FILTERS), [0] * 6), "bias of int32"),
        (lambda: ops.conv2d(IMAGE, as_int8(FILTERS, al.Quantization([1] * 4, 0, 3))), "axis 0"),
        (lambda: ops.depthwise_conv2d(IMAGE, FILTERS), "multiplier"),
        (lambda: ops.transpose_conv2d(IMAGE, FILTERS, stride=2, size=(12, 10)), "12 rows"),
        (lambda: ops.fully_connected(IMAGE, np.zeros((2, 7), "f4")), "7 inputs"),
        (lambda: ops.batch_matmul(IMAGE, IMAGE), "4 columns.*5 rows"),
        (lambda: ops.batch_matmul(IMAGE, IMAGE[:2], adjoint_b=True), "do not broadcast"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(al.ArmlabError, match=message):
        call()
