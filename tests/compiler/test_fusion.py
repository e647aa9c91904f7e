"""A fused step gives the bits of the steps that it replaces, and lists their values."""

import numpy as np
import pytest

import armlab as al
from armlab import ops

TYPES = ["float32", "int8", "uint8"]
SIDES = ((0, 0), (1, 2), (2, 1), (0, 0))
LAYERS = [
    (ops.conv2d, (20, 1, 1, 20)),
    (ops.conv2d, (20, 3, 3, 20)),
    (ops.depthwise_conv2d, (1, 3, 3, 20)),
    (ops.depthwise_conv2d, (1, 5, 5, 20)),
    (ops.transpose_conv2d, (20, 3, 3, 20)),
]


class Net:
    def __init__(self, dtype, channels=20):
        self.dtype, self.rng, self.graph = dtype, np.random.default_rng(0), al.Graph()
        self.image = self.numbers((2, 9, 11, channels))
        self.x = self.graph.input("x", self.image.shape, dtype, **self.type_of(0.05))

    def numbers(self, shape):
        if self.dtype == "float32":
            return self.rng.standard_normal(shape, np.float32)
        return self.rng.integers(0, 256, shape).astype(self.dtype)

    def scaled(self, scale):
        zero = 3 if self.dtype == "int8" else 120
        return {} if self.dtype == "float32" else {"quantization": (scale, zero)}

    def type_of(self, scale):
        return {name: al.Quantization(*pair) for name, pair in self.scaled(scale).items()}

    def convolve(self, x, shape, operator=ops.conv2d, **parameters):
        weights = al.Tensor.from_numpy(self.numbers(shape), **self.type_of(0.002))
        outputs = shape[3 if operator is ops.depthwise_conv2d else 0]
        bias = self.rng.integers(-3, 4, outputs).astype("int32" if self.scaled(1) else "float32")
        return operator(x, weights, bias, **self.scaled(0.1), **parameters)

    def steps(self, result, **options):
        """The operators of the steps, once it is sure that fusing changed nothing."""
        self.graph.output("y", result)
        plan = al.compile(self.graph, **options)
        watching = al.compile(self.graph, **options | {"watch": "all"})
        expected = watching.run(self.image)["y"]
        assert len(np.unique(expected)) > 8
        np.testing.assert_array_equal(plan.run(self.image)["y"], expected)
        listed = [
            {value for step in each.steps for value in step.values} for each in (plan, watching)
        ]
        assert listed[0] == listed[1] - {"x"}
        return [step.operator for step in plan.steps]


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(("operator", "shape"), LAYERS)
def test_a_residual_block_is_one_step(dtype, threads, operator, shape):
    net = Net(dtype)
    result = net.convolve(net.x, shape, operator, activation="relu6")
    total = ops.add(net.x, result, activation="relu6", **net.scaled(0.03))
    assert net.steps(total, threads=threads) == [operator.__name__]


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize(
    ("operator", "stride"), [(ops.conv2d, 1), (ops.conv2d, 2), (ops.transpose_conv2d, 2)]
)
def test_a_pad_and_activations_join_their_convolution(dtype, operator, stride):
    net = Net(dtype)
    result = net.convolve(ops.pad(net.x, SIDES), (7, 3, 3, 20), operator, stride=stride)
    assert net.steps(ops.relu6(ops.relu(result))) == [operator.__name__]


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(("operator", "shape"), LAYERS)
def test_hard_swish_joins_its_convolution_before_a_residual(dtype, threads, operator, shape):
    net = Net(dtype)
    result = ops.hard_swish(net.convolve(net.x, shape, operator), **net.scaled(0.07))
    total = ops.add(result, net.x, activation="relu6", **net.scaled(0.03))
    assert net.steps(total, threads=threads) == [operator.__name__]


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("channels", [8, 21])
def test_a_device_fuses_a_pad_and_hard_swish_too(backend, dtype, channels):
    net = Net(dtype)
    result = net.convolve(ops.pad(net.x, SIDES), (channels, 3, 3, 20))
    steps = net.steps(ops.hard_swish(result, **net.scaled(0.07)), backends=[backend])
    assert [step for step in steps if step != "transfer"] == ["conv2d"]


@pytest.mark.parametrize("dtype", TYPES)
def test_only_a_quantised_convolution_takes_any_activation(dtype):
    net = Net(dtype)
    result = ops.hard_swish(ops.gelu(net.convolve(net.x, (20, 1, 1, 20))))
    assert net.steps(result) == ["conv2d", "hard_swish"]
    # In float32, the two activations share the second step.
    assert ("gelu" in al.compile(net.graph).steps[0].values) == (dtype != "float32")


@pytest.mark.parametrize("dtype", TYPES)
def test_a_clamp_after_hard_swish_stays_after_it(dtype):
    net = Net(dtype)
    result = ops.relu(ops.hard_swish(net.convolve(net.x, (20, 1, 1, 20))))
    assert net.steps(result) == ["conv2d", "relu"]


def test_a_residual_with_fewer_channels_needs_no_pad():
    net = Net("float32")
    wider = ops.pad(net.x, ((0, 0), (0, 0), (0, 0), (0, 17)))
    total = ops.relu(ops.add(net.convolve(net.x, (37, 1, 1, 20)), wider))
    assert net.steps(total) == ["conv2d"]


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize(
    "padding",
    [
        {"widths": SIDES, "value": 1},
        {"widths": SIDES, "mode": "reflect"},
        {"widths": ((1, 0), (0, 0), (0, 0), (0, 0))},
    ],
)
def test_other_pads_stay(dtype, padding):
    net = Net(dtype)
    assert "pad" in net.steps(net.convolve(ops.pad(net.x, **padding), (7, 3, 3, 20)))


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize(
    "finish",
    [
        lambda x, y: ops.subtract(x, y),
        lambda x, y: ops.add(y, y),
        lambda x, y: ops.add(y, ops.mean(x, (1, 2), keepdims=True)),
        lambda x, y: ops.multiply(y, y),
        lambda x, y: ops.multiply(ops.relu(y), y),
    ],
)
def test_what_a_convolution_cannot_do_stays(dtype, finish):
    net = Net(dtype)
    result = net.convolve(net.x, (20, 1, 1, 20))
    net.steps(finish(net.x, result))
    assert result.name in al.compile(net.graph).tensors


def test_watching_a_value_or_the_reference_back_end_keeps_the_steps():
    net = Net("int8")
    result = net.convolve(net.x, (20, 1, 1, 20))
    assert net.steps(ops.add(net.x, result), watch=[result.name]) == ["conv2d", "add"]
    assert len(al.compile(net.graph, backends=["reference"]).steps) == 2
    (step,) = al.compile(net.graph).steps
    assert step.reason == "fused with 'add'"
