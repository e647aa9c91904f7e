import platform
import sys
import tracemalloc

import numpy as np
import pytest
from helpers.litert_judge import EVERY, assert_agrees, load, opinions, run
from helpers.onnx_models import Model

import armlab as al
from armlab import ops
from armlab.cli import main
from armlab.errors import ArgumentError, PixelRangeError, ShapeError
from armlab.formats.registry import encode_graph
from armlab.graph.graph import structure_of
from armlab.quantizer.rounding import _rounded
from armlab.transforms.builder import LAYERS


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).normal(size=shape).astype("f4")


def types_of_layers(graph):
    values = graph.values
    return {
        n.outputs[0]: values[n.outputs[0]].dtype.name for n in graph.nodes if n.operator in LAYERS
    }


def assert_litert_agrees(graph, *real):
    inputs = [
        x.info.quantization.quantize(array, "int8") if x.info.quantization else array
        for x, array in zip(graph.inputs.values(), real, strict=True)
    ]
    theirs = opinions(encode_graph(structure_of(graph), "a.tflite"), inputs, EVERY)
    for ours, expected in zip(run(graph, *inputs), theirs, strict=True):
        # A layer may round a tie the other way, and later layers can magnify that one step.
        gap = min(np.sqrt(np.mean((ours.astype(float) - each) ** 2)) for each in expected)
        assert gap <= (1.5 if ours.dtype == "int8" else 0.02 * ours.std())


def test_it_is_all_int8_and_closer_than_plain_ranges(digits, drawn, small):
    assert {value.dtype.name for value in small.values.values()} == {"int8"}
    for node in (node for node in small.nodes if node.operator in LAYERS):
        weights = small.constants[node.inputs[1]]
        assert weights.info.quantization.axis == LAYERS[node.operator]
        assert weights.numpy().min() >= -127
    unseen, plain = drawn[0][30:], al.sample_model("digits_int8")
    assert al.evaluate(small, unseen).snr > al.evaluate(plain, unseen, reference=digits).snr + 2
    assert small.labels == digits.labels
    assert_litert_agrees(small, unseen[0])


@pytest.mark.platforms
@pytest.mark.skipif(
    (sys.platform, platform.machine(), sys.version_info[:2]) != ("linux", "x86_64", (3, 11)),
    reason="tflite-micro is installed only where its wheel is known to exist",
)
def test_tflite_micro_runs_it(small, drawn):
    from tflite_micro.python.tflite_micro import runtime

    micro = runtime.Interpreter.from_bytes(encode_graph(structure_of(small), "a.tflite"))
    raw = small.inputs["image"].info.quantization.quantize(drawn[0][0], "int8")
    micro.set_input(raw, 0)
    micro.invoke()
    assert_agrees(run(small, raw)[0], [micro.get_output(0)], "the scores", steps=4)


def test_weak_channels_are_equalised():
    """With one scale for both, the weak channel would round to nothing."""
    graph, gains = al.Graph(), np.float32([1, 0.04])
    x = graph.input("x", (1, 6, 6, 2), "float32")
    uneven = ops.conv2d(x, np.diag(gains).reshape(2, 1, 1, 2), activation="relu", name="uneven")
    graph.output("y", ops.depthwise_conv2d(uneven, (1 / gains).reshape(1, 1, 1, 2)))
    small = al.quantize(graph, normal(16, 6, 6, 2))
    assert small.metadata.tensor("uneven").channel_gains == (1, pytest.approx(15, abs=3))
    assert al.evaluate(small, normal(16, 6, 6, 2)).snr > 36
    mixed = al.quantize(graph, normal(16, 6, 6, 2), keep_float=["uneven"])
    assert al.evaluate(mixed, normal(16, 6, 6, 2)).snr > 36


def test_rounding_minds_the_output():
    inputs = normal(500, 4) @ normal(4, 40) + 0.1 * normal(500, 40)
    covariance, weights = np.cov(inputs.T), 20 * normal(8, 40).astype(float)
    careful = _rounded(weights[None, None], covariance[None, None])[0, 0]
    errors = [np.std(inputs @ (weights - each).T) for each in (careful, np.rint(weights))]
    assert np.array_equal(careful, np.rint(careful)) and errors[0] < errors[1] / 2


NETWORKS = {
    "residual": """a = Conv<pads=[1,1,1,1], strides=[2,2]>(x, W(6,4,3,3));
        b = BatchNormalization(a, W(6), W(6), W(6), L(1,2,3,4,5,6)); c = Relu(b);
        d = MaxPool<kernel_shape=[3,3], pads=[1,1,1,1]>(c);
        e = Conv<pads=[2,2,2,2], dilations=[2,2], group=6>(d, W(6,1,3,3), W(6)); f = Add(d, e);
        g = GlobalAveragePool(f); h = Flatten(g); y = Gemm<transB=1>(h, W(3,6), W(3))""",
    "branches": """a = Conv<group=2>(x, W(4,2,1,1)); b = HardSwish(a); c = Sigmoid(a);
        d = Mul(a, c); e = Concat<axis=1>(b, d, c); f = Resize(e, , L(1,1,2,2));
        g = ConvTranspose<strides=[2,2], pads=[1,1,1,1]>(f, W(12,2,3,3)); y = Tanh(g)""",
    "sequence": """a = Reshape(x, I(1,4,64)); b = Conv<pads=[2,0], strides=[2]>(a, W(6,4,3), W(6));
        c = Elu(b); d = Transpose<perm=[0,2,1]>(c); e = MatMul(d, W(6,5)); y = Add(e, W(5))""",
}


@pytest.mark.parametrize("name", NETWORKS)
def test_an_onnx_model_becomes_one_that_litert_runs(name):
    model, samples = Model("float[1,4,8,8] x", NETWORKS[name]).load(), normal(12, 4, 8, 8)
    small = al.quantize(model, samples)
    assert set(types_of_layers(small).values()) == {"int8"}
    assert small.inputs["x"].shape == (1, 4, 8, 8)
    assert al.evaluate(small, samples).snr > 22
    assert_litert_agrees(small, samples[:1])
    again = load(encode_graph(structure_of(small), "a.tflite"))
    found = al.compare(al.compile(model), al.compile(again), samples[:2])
    assert found.first_divergence is None and len(found.layers) > 3


def test_keep_float_takes_any_name_of_a_layer():
    model, samples = Model("float[1,4,8,8] x", NETWORKS["residual"]).load(), normal(4, 4, 8, 8)
    small = al.quantize(model, samples, keep_float=["a", "y"])
    assert list(types_of_layers(small).values()) == ["float32", "int8", "float32"]
    assert small.inputs["x"].dtype == small.outputs["y"].dtype == "float32"
    assert_litert_agrees(small, samples[:1])
    with pytest.raises(ArgumentError, match="no layer 'head'"):
        al.quantize(model, samples, keep_float=["head"])


def test_a_target_keeps_the_layer_that_spoils_the_result():
    """The second layer's small differences are lost in the range of its large sums."""
    graph, eye = al.Graph(), np.eye(8, dtype="f4")
    x = ops.fully_connected(graph.input("x", (4, 8), "float32"), eye, name="first")
    x = ops.fully_connected(x, eye, np.full(8, 300, "f4"), name="shifted")
    x = ops.fully_connected(ops.add(x, -300.0, name="back") * 1.0, eye, name="last")
    graph.output("y", x)
    structure_of(graph).outputs["middle"] = "shifted"  # or the sum would be folded away
    samples = normal(16, 4, 8)
    with pytest.raises(ArgumentError, match="for a classifier"):
        al.quantize(graph, samples, accuracy=0.9)
    small = al.quantize(graph, samples, snr=45)
    assert types_of_layers(small) == {"first": "int8", "shifted": "float32", "last": "int8"}


def test_several_inputs_state_and_float_ends():
    graph = al.Graph()
    a, b = (graph.input(name, (1, 6), "float32") for name in "ab")
    memory = graph.state("memory", (1, 4))
    y = ops.fully_connected(ops.concatenate([a, b, memory], 1), normal(4, 16) / 4)
    graph.update(memory, y)
    graph.output("y", y)
    samples = list(zip(normal(20, 6), normal(20, 6, seed=1), strict=True))
    small = al.quantize(graph, iter(samples), float_io=True)
    assert {each.dtype.name for each in (small.inputs | small.outputs).values()} == {"float32"}
    assert al.evaluate(small, samples).snr > 30


def test_a_pipeline_keeps_its_pixels_and_a_model_learns_their_range(digits, folder, tmp_path):
    pipeline = al.quantize(al.preprocess(digits, (28, 28)), folder)
    assert pipeline.inputs["photo"].dtype == "uint8"
    assert al.evaluate(pipeline, folder).top1 == 1

    bare = al.Graph()
    bare.output("y", ops.conv2d(bare.input("x", (1, 8, 8, 1), "float32"), normal(2, 3, 3, 1)))
    with pytest.raises(PixelRangeError):
        al.quantize(bare, folder)
    al.quantize(bare, folder, pixels=(-1, 3)).save(tmp_path / "a.tflite")
    again = al.load(tmp_path / "a.tflite")
    assert again.metadata.tensor("x").std == (63.75,)
    assert again.inputs["x"].info.quantization.scale == pytest.approx(4 / 255)


def test_memory_does_not_grow_with_the_samples():
    graph = al.Graph()
    x = ops.conv2d(graph.input("x", (1, 64, 64, 4), "float32"), normal(8, 1, 1, 4))
    graph.output("y", ops.conv2d(x, normal(2, 1, 1, 8)))
    peaks = []
    for count in (8, 32):
        tracemalloc.start()
        al.quantize(graph, (normal(1, 64, 64, 4, seed=n) for n in range(count)))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


@pytest.mark.parametrize(
    ("samples", "error", "message"),
    [
        ([], ArgumentError, "there are no samples"),
        ([np.full((28, 28), 0.5)] * 3, ArgumentError, "constant: every number in them is 0.5"),
        ([normal(28, 28), np.full((28, 28), np.nan)], ArgumentError, "sample 1: it holds NaN"),
        ([normal(28, 27)], ShapeError, r"sample 0: its shape is \(28, 27\).*\(1, 28, 28, 1\)"),
    ],
)
def test_bad_samples_are_named(digits, samples, error, message):
    with pytest.raises(error, match=message):
        al.quantize(digits, samples)


def test_a_quantised_model_is_refused(small, drawn):
    with pytest.raises(ArgumentError, match="quantised already"):
        al.quantize(small, drawn[0])


def test_the_command_names_and_skips_an_unreadable_file(digits, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    digits.save("digits.tflite")
    (al.sample_digits("photos", 10) / "3" / "torn.png").write_bytes(b"\x89PNG")
    assert main(["quantize", "digits.tflite", "photos", "-o", "digits.tflite"]) == 1
    assert (
        main(["quantize", "digits.tflite", "photos", "-o", "s.tflite", "--keep-float=conv1"]) == 0
    )
    assert main(["evaluate", "s.tflite", "photos", "--reference", "digits.tflite"]) == 0
    out, err = capsys.readouterr()
    assert "In float: conv1" in out and "10 samples: top-1 100.0%" in out
    assert "would overwrite" in err and err.count("torn.png") == 2
