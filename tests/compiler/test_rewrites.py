"""Each rule removes the steps that it should, and leaves the results and the user's names."""

import numpy as np
import pytest

import armlab as al
from armlab import ops

TO_NHWC, TO_NCHW = (0, 2, 3, 1), (0, 3, 1, 2)


class Net:
    """Builds an NCHW network as an importer would, with a transpose on each side of a layer."""

    def __init__(self, dtype="float32", shape=(2, 8, 5, 7), layout=None):
        self.rng, self.graph = np.random.default_rng(1), al.Graph()
        self.scaled = {} if dtype == "float32" else {"quantization": al.Quantization(0.1, 3)}
        self.dtype, self.image = (
            dtype,
            (self.floats(*shape) * (30 if self.scaled else 1)).astype(dtype),
        )
        self.x = self.graph.input("x", shape, dtype, layout=layout, **self.scaled)

    def floats(self, *shape):
        return self.rng.standard_normal(shape, np.float32)

    def constant(self, *shape):
        return ops.quantize(self.floats(*shape), (0.1, 0)) if self.scaled else self.floats(*shape)

    def nhwc_conv(self, x, **options):
        weights = self.floats(8, 3, 3, x.shape[-1]) / 8
        if self.scaled:
            weights = ops.quantize(weights, (0.004, 0))
        return ops.conv2d(x, weights, **self.scaled, **options)

    def conv(self, x):
        return ops.transpose(self.nhwc_conv(ops.transpose(x, TO_NHWC)), TO_NCHW)

    def kernels(self, result, tolerance=0, **options):
        """The operators that do work, once it is sure that the rules kept results and names."""
        if not self.graph.outputs:
            self.graph.output("y", result)
        self.plan = plan = al.compile(self.graph, **options)
        watching = al.compile(self.graph, **options | {"watch": "all"})
        expected = watching.run(self.image)["y"]
        assert len(np.unique(expected)) > 8
        np.testing.assert_allclose(plan.run(self.image)["y"], expected, tolerance, tolerance)
        listed = [
            [value for step in each.steps for value in step.values] for each in (plan, watching)
        ]
        assert set(listed[0]) - {"x"} == set(listed[1]) - {"x"}
        assert len(set(listed[0])) == len(listed[0])
        return [step.operator for step in plan.steps if step.kernel != "alias"]


@pytest.mark.parametrize("dtype", ["float32", "int8"])
@pytest.mark.parametrize("layout", [None, "NCHW"])
def test_three_convolutions_take_three_kernels_and_a_transpose_at_each_end(dtype, layout):
    net = Net(dtype, layout=layout)
    x = net.x
    for _ in range(3):
        x = ops.relu(net.conv(x))
    net.kernels(x)
    assert [step.operator for step in net.plan.steps] == ["transpose", *["conv2d"] * 3, "transpose"]
    assert net.plan.steps[1].reason == "fused with 'relu'"


def test_a_device_gains_from_the_rules_too(backend):
    net = Net()
    kernels = net.kernels(ops.relu(net.conv(ops.relu(net.conv(net.x)))), backends=[backend])
    assert [k for k in kernels if k != "transfer"] == ["transpose", "conv2d", "conv2d", "transpose"]


def test_the_reference_runs_each_operator_as_it_stands():
    net = Net()
    result = ops.relu(ops.multiply(net.conv(net.conv(net.x)), 2))
    net.kernels(result, backends=["reference"])
    assert len(net.plan.steps) == 8


def test_a_value_that_was_rewritten_away_answers_to_its_name():
    net = Net()
    middle = ops.relu(net.conv(net.x), name="middle")
    net.kernels(net.conv(middle))
    plan, reference = net.plan, al.compile(net.graph, backends=["reference"], watch="all")
    assert "middle" not in plan.tensors
    note = plan.value_notes["middle"]
    assert (note.kind, note.step) == ("rewritten", 1)
    assert "axes in another order" in note.text
    assert "middle" in [layer.name for layer in al.compare(plan, reference, net.image).layers]
    watching = al.compile(net.graph, watch=["middle"])
    watching.run(net.image)
    reference.run(net.image)
    np.testing.assert_allclose(watching.watched["middle"], reference.watched["middle"], atol=1e-5)


@pytest.mark.parametrize(
    ("second", "expected"),
    [((0, 3, 1, 2), ["exp", "tanh"]), ((1, 0, 3, 2), ["exp", "transpose", "tanh"])],
)
def test_two_transposes_merge_or_cancel(second, expected):
    net = Net()
    moved = ops.transpose(ops.transpose(ops.exp(net.x), TO_NHWC), second)
    assert net.kernels(ops.tanh(moved)) == expected


@pytest.mark.parametrize("dtype", ["float32", "int8"])
@pytest.mark.parametrize(
    "between",
    [
        lambda net, y: ops.relu(ops.add(y, net.x)),
        lambda net, y: ops.multiply(y, ops.logistic(y)),
        lambda net, y: ops.maximum(y, net.constant(8, 1, 1)),
        lambda net, y: ops.add(y, net.constant(5, 1)),
        lambda net, y: ops.concatenate([ops.tanh(y, **net.scaled), net.conv(net.x)], 1),
        lambda net, y: ops.add(*ops.split(y, 2, 1)),
        lambda net, y: ops.multiply(y, ops.strided_slice(y, (), (2, 8, 1, 1))),
    ],
)
def test_transposes_sink_through_branches_and_broadcasts(dtype, between):
    net = Net(dtype)
    assert net.kernels(net.conv(between(net, net.conv(net.x)))).count("transpose") == 2


def test_branches_share_one_transpose():
    net = Net()
    left, right = (ops.transpose(net.x, TO_NHWC) for _ in range(2))
    assert net.kernels(ops.add(net.nhwc_conv(left), net.nhwc_conv(right))).count("transpose") == 1


def test_a_transpose_stays_where_sinking_would_add_one():
    net = Net()
    moved = ops.transpose(net.x, TO_NHWC)
    net.graph.output("y", ops.exp(moved))
    net.graph.output("z", ops.tanh(moved))
    assert net.kernels(None) == ["transpose", "exp", "tanh"]


def batch_norm(net, y, *axes):
    mean, gain, offset = (net.floats(y.shape[-1 - len(axes)], *axes) for _ in range(3))
    scaled = ops.multiply(ops.divide(ops.subtract(y, mean), np.abs(gain) + 1), gain)
    return ops.add(offset, scaled, activation="relu6")


@pytest.mark.parametrize(
    ("operator", "weights"),
    [
        (ops.conv2d, (6, 3, 3, 7)),
        (ops.depthwise_conv2d, (1, 3, 3, 14)),
        (ops.transpose_conv2d, (6, 3, 3, 7)),
        (ops.fully_connected, (6, 7)),
        (ops.batch_matmul, (8, 7, 6)),
    ],
)
def test_a_batch_norm_folds_into_the_layer_before_it(operator, weights):
    net = Net(shape=(1, 8, 5, 7))
    result = batch_norm(net, operator(net.x, net.floats(*weights)))
    assert net.kernels(result, 1e-5) == [operator.__name__]


def test_a_batch_norm_folds_across_transposes():
    net = Net()
    result = batch_norm(net, net.conv(net.x), 1, 1)
    assert net.kernels(result, 1e-5) == ["transpose", "conv2d", "transpose"]


def test_plans_share_the_scaled_weights():
    net = Net()
    net.kernels(ops.subtract(1, ops.multiply(net.nhwc_conv(net.x, name="conv"), 3)), 1e-5)
    programs = [p._compiled.program for p in (net.plan, al.compile(net.graph))]
    first, second = (each.constants[each.operations[0].inputs[1]] for each in programs)
    assert first is second


@pytest.mark.parametrize(
    ("dtype", "finish"),
    [
        ("int8", lambda net, y: ops.multiply(y, ops.quantize(np.float32([0.7]), (0.01, 0)))),
        ("float32", lambda net, y: ops.multiply(ops.relu(y), -2)),
        ("float32", lambda net, y: ops.multiply(y, net.floats(5, 1))),
        ("float32", lambda net, y: ops.divide(2, y)),
        ("float32", lambda net, y: ops.divide(y, [0, *[1] * 7])),
        ("float32", lambda net, y: ops.multiply(y, y)),
    ],
)
def test_what_is_no_float_scale_and_shift_keeps_its_step_and_its_bits(dtype, finish):
    net = Net(dtype)
    assert len(net.kernels(finish(net, net.nhwc_conv(net.x)))) == 2


def test_a_node_with_a_hint_of_its_own_is_not_folded():
    net = Net()
    result = ops.multiply(net.nhwc_conv(net.x), 3)
    net.graph.hint(result.name, "reference")
    assert net.kernels(result) == ["conv2d", "multiply"]


@pytest.mark.parametrize("dtype", ["float32", "int8"])
def test_a_convolution_with_no_bias_adds_a_residual(dtype):
    net = Net(dtype, shape=(2, 5, 7, 8))
    assert net.kernels(ops.add(net.nhwc_conv(net.x), net.x)) == ["conv2d"]


def test_a_row_of_float_operators_becomes_one_step():
    net = Net(shape=(2, 5, 7, 8))
    x = net.nhwc_conv(net.x) + net.floats(7, 1)
    gelu = x * (ops.erf(x / 1.4142135) + 1) * 0.5
    assert len(net.kernels(gelu * ops.logistic(gelu))) == 2


def test_programs_stay_apart_at_an_integer_a_second_reader_and_their_limit():
    net = Net(shape=(2, 5, 7, 8))
    rounded = ops.cast(abs(net.nhwc_conv(net.x)) * 9, "int16") / 2
    assert len(net.kernels(rounded - ops.mean(rounded, 1, keepdims=True))) == 5
    net = Net(shape=(2, 5, 7, 8))
    x = abs(net.nhwc_conv(net.x))
    for number in range(2, 12):
        x = x + number
    assert len(net.kernels(x)) == 3


@pytest.mark.parametrize(
    ("activation", "steps"),
    [
        (lambda x: x * ops.clip(x + 3, 0, 6) / 6, 1),
        (lambda x: ops.hard_sigmoid(x) * x, 1),
        (lambda x: ops.hard_sigmoid(x, 0.2) * x, 2),
    ],
)
def test_a_hard_swish_is_found_and_fused(activation, steps):
    net = Net(shape=(2, 5, 7, 8))
    assert len(net.kernels(activation(net.nhwc_conv(net.x)), 1e-6)) == steps


def test_a_broadcast_is_left_to_the_step_that_reads_it():
    net = Net()
    spread = ops.broadcast_to(ops.max(net.x, 1, keepdims=True), net.x.shape)
    assert net.kernels(net.x - spread) == ["max", "subtract"]


def test_pads_and_global_pools_between_layers_need_no_transposes():
    net = Net()
    x = ops.relu(net.conv(ops.pad(net.conv(net.x), (0, 0, 0, 0, 1, 2, 3, 0))))
    gate = ops.logistic(ops.mean(x, (2, 3), keepdims=True))
    kernels = net.kernels(net.conv(x * gate), 1e-5)
    assert kernels.count("transpose") == 2
    assert "pad" not in kernels


@pytest.mark.parametrize("groups", [2, 4])
def test_a_shuffle_of_channels_becomes_a_slice(groups):
    net = Net(shape=(1, 8, 5, 7))
    pairs = ops.transpose(ops.reshape(net.conv(net.x), (8 // groups, groups, 35)), (1, 0, 2))
    picked = ops.reshape(pairs, (groups, 1, 8 // groups, 5, 7))[1]
    assert net.kernels(net.conv(picked)).count("transpose") == 2


@pytest.mark.parametrize("seed", range(40))
def test_any_row_of_reshapes_transposes_and_slices_keeps_its_elements(seed):
    random, graph = np.random.default_rng(seed), al.Graph()
    array = given = np.arange(96, dtype="f4").reshape(2, 4, 12)
    x = graph.input("x", array.shape, "float32")
    for kind in random.integers(3, size=5):
        if kind == 0:
            order = random.permutation(3).tolist()
            x, array = ops.transpose(x, order), array.transpose(order)
        elif kind == 1:
            first = random.choice([n for n in range(1, 13) if array.size % n == 0])
            shape = random.permutation([first, np.gcd(array.size // first, 4), -1]).tolist()
            x, array = ops.reshape(x, shape), array.reshape(shape)
        else:
            key = tuple(slice(None, None, int(step)) for step in random.choice([1, -1, 2], 3))
            x, array = x[key], array[key]
    graph.output("y", x)
    np.testing.assert_array_equal(al.compile(graph).run(given)["y"], array)
