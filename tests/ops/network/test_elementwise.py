import math

import numpy as np
import pytest

import armlab as al
from armlab import ops

BINARY = {
    "add": np.add,
    "subtract": np.subtract,
    "multiply": np.multiply,
    "divide": np.divide,
    "floor_divide": lambda a, b: np.floor(a / b),
    "maximum": np.maximum,
    "minimum": np.minimum,
    "squared_difference": lambda a, b: (a - b) ** 2,
    "prelu": lambda a, b: np.where(a > 0, a, a * b),
}
UNARY = {
    "abs": np.abs,
    "negative": np.negative,
    "exp": np.exp,
    "log": np.log,
    "sqrt": np.sqrt,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "relu": lambda x: np.maximum(x, 0),
    "relu6": lambda x: np.clip(x, 0, 6),
    "leaky_relu": lambda x: np.where(x > 0, x, 0.2 * x),
    "hard_swish": lambda x: x * np.clip(x + 3, 0, 6) / 6,
    "logistic": lambda x: 1 / (1 + np.exp(-x)),
    "tanh": np.tanh,
    "gelu": lambda x: x * (1 + np.vectorize(math.erf)(x / math.sqrt(2))) / 2,
}
BROADCASTS = [
    ((2, 3, 5, 7), (2, 3, 5, 7)),
    ((2, 3, 50, 7), (2, 1, 1, 7)),
    ((2, 3, 50, 7), (3, 50, 1)),
    ((48, 6, 1), (1, 17)),
    ((4, 1), (300,)),
    ((), (3, 4)),
    ((2, 1, 3, 1, 2, 4), (3, 1, 2, 2, 1)),
]


@pytest.mark.parametrize("name", BINARY)
def test_float_arithmetic_broadcasts(run, rng, name):
    for shapes in BROADCASTS:
        a, b = (np.array(rng.normal(size=shape), np.float32) for shape in shapes)
        np.testing.assert_array_equal(run(getattr(ops, name), a, b), BINARY[name](a, b))


def test_broadcasting_copies_nothing():
    graph = al.Graph()
    x, gate = graph.input("x", (2, 8, 8, 16), "f4"), graph.input("gate", (2, 1, 1, 16), "f4")
    graph.output("y", ops.multiply(x, gate))
    assert len(al.compile(graph).steps) == 1


def test_channels_first_images_broadcast(rng):
    x, bias = rng.normal(size=(2, 3, 4, 5)).astype("f4"), np.float32([1, 2, 3]).reshape(3, 1, 1)
    graph = al.Graph()
    graph.output("y", ops.add(graph.input("x", x.shape, "f4", layout="NCHW"), bias))
    np.testing.assert_array_equal(al.compile(graph).run(x)["y"], x + bias)


def test_a_smaller_input_of_as_many_bytes_is_not_overwritten(run, quantized):
    (x, real), offsets = quantized((300, 4), "int8", 1, 0), np.arange(300, dtype="f4")[:, None]
    result = run(lambda x, b: ops.abs(ops.add(x, ops.negative(b))), x, offsets)
    np.testing.assert_array_equal(result, np.minimum(abs(np.maximum(real - offsets, -128)), 127))


@pytest.mark.parametrize(
    ("activation", "low", "high"), [("relu", 0, None), ("relu6", 0, 6), ("relu_n1_to_1", -1, 1)]
)
def test_fused_activations(run, rng, quantized, check_rounding, activation, low, high):
    for dtype in ("float32", "int32"):
        a, b = rng.normal(0, 5, (2, 9, 11)).astype(dtype)
        result = run(lambda a, b: ops.add(a, b, activation=activation), a, b)
        np.testing.assert_array_equal(result, np.clip(a + b, low, high), strict=True)
    x, real = quantized((9, 11), "uint8", 0.05, 120)
    result = run(lambda x: ops.multiply(x, x, 0.5, activation=activation), x)
    check_rounding(result, np.clip(real * real / 2, low, high), 0.05, 120)


@pytest.mark.parametrize("name", [name for name in BINARY if name not in ("prelu", "divide")])
def test_int32_is_exact(run, rng, name):
    a = rng.integers(-(2**31), 2**31, (5, 40), np.int32)
    b = rng.integers(-(2**31), 2**31, 40, np.int32) >> rng.integers(0, 32, 40, np.int32)
    a[0, :2], b[:2] = -(2**31), (-1, 0)
    with np.errstate(all="ignore"):
        expected = (np.floor_divide if name == "floor_divide" else BINARY[name])(a, b)
    np.testing.assert_array_equal(run(getattr(ops, name), a, b), expected, strict=True)


def test_int32_takes_whole_numbers(run):
    x = np.int32([2**30 + 1, -7, 7])
    assert run(lambda x: ops.add(x, 2), x).tolist() == [2**30 + 3, -5, 9]
    assert run(lambda x: ops.divide(x, [1, 2, 0]), x).tolist() == [2**30 + 1, -3, 0]
    for number in (0.5, 2**24 + 1):
        with pytest.raises(al.ArmlabError, match="whole numbers"):
            ops.add(x, number)


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16"])
@pytest.mark.parametrize("name", [name for name in BINARY if name != "floor_divide"])
def test_quantised_arithmetic(run, quantized, check_rounding, name, dtype):
    (a, real_a), (b, real_b) = (
        quantized((4, 9, 5), dtype, 0.02, 7),
        quantized((9, 1), dtype, 0.03, 90),
    )
    result = run(lambda a, b: getattr(ops, name)(a, b, quantization=(0.04, 20)), a, b)
    check_rounding(result, BINARY[name](real_a, real_b), 0.04, 20)


def test_quantised_ties_round_away_from_zero(run, quantized):
    x, real = quantized((600,), "int8", 0.1, -3)
    halves = np.round(real / 0.1) / 2
    result = run(lambda x: ops.quantize(x, (0.2, 5)), x)
    np.testing.assert_array_equal(result, np.trunc(halves + np.copysign(0.5, halves)) + 5)


@pytest.mark.parametrize("name", UNARY)
def test_float_functions(run, rng, name):
    wide = rng.choice([-1, 1], 500) * np.exp(rng.uniform(-100, 88, 500))
    x = np.float32([*rng.normal(0, 4, 500), *wide, 0, 88.7, -87, np.inf, np.nan])
    with np.errstate(all="ignore"):
        expected = UNARY[name](x.astype(np.float64)).astype(np.float32)
    tolerance = 2e-6 if name in ("gelu", "hard_swish") else 1e-37
    np.testing.assert_allclose(run(getattr(ops, name), x), expected, rtol=1e-6, atol=tolerance)


def test_erf_is_accurate_and_reaches_exactly_one(run):
    x = np.float32([*np.linspace(-5, 5, 2001), 1e-20, -1e30])
    ours = run(ops.erf, x)
    np.testing.assert_allclose(ours, np.vectorize(math.erf)(x.astype(float)), atol=1e-6)
    assert np.abs(ours).max() == 1 and (ours[0], ours[2000], ours[-1]) == (-1, 1, -1)


def test_approximate_gelu(run):
    x = np.linspace(-8, 8, 200, dtype="f4")
    expected = x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))) / 2
    np.testing.assert_allclose(run(lambda x: ops.gelu(x, True), x), expected, atol=2e-6)


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16"])
@pytest.mark.parametrize("name", UNARY)
def test_quantised_functions(run, quantized, check_rounding, name, dtype):
    lowest, scale = np.iinfo(dtype).min, 4 / np.iinfo(dtype).max
    x, real = quantized((3, 400), dtype, scale, lowest if name in ("log", "sqrt", "rsqrt") else 40)
    result = run(lambda x: getattr(ops, name)(x, quantization=(scale / 2, 50)), x)
    with np.errstate(all="ignore"):
        check_rounding(result, UNARY[name](real), scale / 2, 50)


@pytest.mark.parametrize(
    ("name", "dtype", "expected"),
    [
        ("logistic", "int8", (1 / 256, -128)),
        ("softmax", "uint8", (1 / 256, 0)),
        ("softmax", "int16", (1 / 32768, 0)),
        ("tanh", "uint8", (1 / 128, 128)),
        ("l2_normalize", "int8", (1 / 128, 0)),
        ("relu", "int8", (0.1, 3)),
    ],
)
def test_default_quantisations(quantized, name, dtype, expected):
    x, _ = quantized((4,), dtype, 0.1, 3)
    assert getattr(ops, name)(x).info.quantization == al.Quantization(*expected)


def test_quantize_and_dequantize(run, rng, quantized):
    x = np.float32([*rng.normal(0, 40, 300), 0.25, 0.75, np.nan, np.inf])
    for dtype in ("int8", "uint8", "int16"):
        expected = al.Quantization(0.5, 9).quantize(x, dtype)
        result = run(lambda x, dtype=dtype: ops.quantize(x, (0.5, 9), dtype), x)
        np.testing.assert_array_equal(result, expected, strict=True)
    image, real = quantized((5, 60), "uint8", 0.1, 100)
    np.testing.assert_allclose(run(ops.dequantize, image), real, rtol=1e-6)
    shifted = run(lambda x: ops.quantize(x, (0.1, -28)), image)
    np.testing.assert_array_equal(shifted, image.numpy().astype(int) - 128)


@pytest.mark.parametrize("dtype", ["int8", "int32"])
@pytest.mark.parametrize("axis", [0, 3])
def test_dequantize_by_channel(rng, axis, dtype):
    raw = rng.integers(-100, 100, (3, 2, 2, 3), dtype)
    quantization = al.Quantization([0.5, 0.25, 2], [0, 1, -2], axis)
    graph = al.Graph()
    graph.output("y", ops.dequantize(graph.input("x", raw.shape, dtype, quantization=quantization)))
    np.testing.assert_array_equal(al.compile(graph).run(raw)["y"], quantization.dequantize(raw))


def test_truncating_cast(run):
    def cast(x, dtype):
        return run(lambda x: ops.cast(x, dtype, truncate=True), x).tolist()

    assert cast(np.float32([1.9, -1.9, 2.5, 3e9]), "int32") == [1, -1, 2, 2**31 - 1]
    assert cast(np.int32([257, -1]), "uint8") == [1, 255]
    assert cast(np.int64([2**40 + 5, -3]), "int32") == [5, -3]
    assert cast(np.int32([2**30 + 1, -3]), "int64") == [2**30 + 1, -3]
    assert cast(np.float32([0.5, 0]), "bool") == [True, False]


def test_refusals(quantized):
    x, _ = quantized((4,), "int8", 0.1, 3)
    with pytest.raises(al.ArmlabError, match="quantised tensor with plain uint8"):
        ops.add(x, np.zeros(4, "uint8"))
    with pytest.raises(al.ArmlabError, match="no quantization; leave it out"):
        ops.exp(np.zeros(4, "f4"), quantization=(1, 0))
    with pytest.raises(al.ArmlabError, match="zero point 200 is outside"):
        ops.relu(x, quantization=(1, 200))
    with pytest.raises(al.ArmlabError, match="needs integers here"):
        ops.add(np.zeros(4, "i4"), np.zeros(4, "f4"))
