"""The sample models, joined graphs, the per-layer callback, compare and the command line."""

import json
from importlib.resources import files

import numpy as np
import pytest
from helpers.litert_judge import assert_agrees, litert, run
from PIL import Image, ImageDraw, ImageFont

import armlab as al
from armlab import ops
from armlab.cli import main
from armlab.errors import ArgumentError, ArgumentTypeError, DTypeError, ShapeError
from armlab.formats.samples.drawn_digits import draw_digits

SAMPLES = files("armlab.formats.samples")
PIXELS, DIGITS = draw_digits(100, seed=2)
REAL, RAW = PIXELS / np.float32(255), (PIXELS.astype(int) - 128).astype("int8")
LAYERS = ["conv1", "conv2", "conv3", "logits", "probabilities"]


def typed(digit, mode="RGB"):
    picture = Image.new(mode, (140, 140), "black")
    ImageDraw.Draw(picture).text((70, 70), str(digit), "white", ImageFont.load_default(130), "mm")
    return np.asarray(picture)


@pytest.mark.parametrize(("name", "images"), [("digits", REAL), ("digits_int8", RAW)])
def test_the_digit_classifiers_are_real_files_that_read_digits(name, images):
    (scores,) = run(al.sample_model(name), images, shapes={"image": images.shape})
    assert np.mean(scores.argmax(axis=1) == DIGITS) >= 0.98
    assert_agrees(scores[:1], litert((SAMPLES / f"{name}.tflite").read_bytes())(images[:1]), name)


@pytest.mark.parametrize("name", ["digits", "digits_int8"])
@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA"])
def test_a_photo_of_any_kind_goes_in_front_of_a_model(name, mode):
    graph = al.preprocess(al.sample_model(name), typed(0, mode).shape)
    plan, labels = al.compile(graph), graph.labels["probabilities"]
    read = [labels[plan.run(typed(digit, mode))["probabilities"].argmax()] for digit in range(10)]
    assert "".join(read) == "0123456789"


def test_the_random_mobilenet_has_the_real_ones_size_and_says_what_it_is():
    graph = al.sample_model("mobilenet_v2_random")
    assert "random weights" in repr(graph)
    plan = al.compile(al.preprocess(graph, (140, 140)), watch=["features"])
    assert sum(step.multiply_adds for step in plan.steps) == 300_774_272
    assert 3_480_000 < sum(step.parameters for step in plan.steps) < 3_500_000
    assert plan.run(typed(3, "L"))["random_scores"].sum() == pytest.approx(1)
    assert 0.1 < plan.watched["features"].std() < 6


def test_the_int8_random_mobilenet_follows_the_float_one():
    models = (al.sample_model(f"mobilenet_v2_random{end}") for end in ("", "_int8"))
    plans = [al.compile(al.preprocess(model, (140, 140)), watch=["features"]) for model in models]
    for plan in plans:
        plan.run(typed(3, "L"))
    assert plans[1].watched["features"].dtype == np.int8
    assert np.corrcoef([plan.watched["features"].ravel() for plan in plans])[0, 1] > 0.9


def test_an_unknown_sample_lists_the_others():
    with pytest.raises(ArgumentError, match="digits_int8"):
        al.sample_model("mnist")


def test_a_model_joins_a_graph_twice_and_is_not_changed():
    model, graph = al.sample_model("digits"), al.Graph()
    for name in "ab":
        graph.output(name, model(image=ops.normalize(graph.input(name, (28, 28)), 0, 255)))
    plan = al.compile(graph, watch=["conv1", "conv1_2"])
    joined = plan.run(*PIXELS[:2, ..., 0])
    for result, image in zip(joined.values(), REAL, strict=False):
        assert_agrees(result, run(model, image[None]), "the joined model")
    assert list(graph.labels) == ["a", "b"]
    assert repr(model) == repr(al.sample_model("digits"))


def test_a_join_that_does_not_fit_changes_nothing():
    graph = al.Graph()
    real, colour = graph.input("x", (28, 28, 1), "float32"), graph.input("c", (9, 9, 3), "int8")
    before, model = repr(graph), al.sample_model("digits_int8")
    with pytest.raises(DTypeError, match=r"input 'image' takes int8.*ops\.quantize"):
        model(real)
    with pytest.raises(ShapeError, match="node 'logits'"):
        model(colour)
    with pytest.raises(ArgumentTypeError, match=r"armlab\.compile"):
        model(RAW[:1])
    assert repr(graph) == before


def test_the_callback_sees_each_layer_before_the_arena_reuses_it():
    model, seen = al.sample_model("digits_int8"), {}
    outputs = al.compile(model).run_with(lambda step, values: seen.update(values), image=RAW[:1])
    watching = al.compile(model, watch=LAYERS)
    np.testing.assert_equal(outputs, watching.run(RAW[:1]))
    np.testing.assert_equal(seen, watching.watched)


@pytest.mark.parametrize("given", [REAL[:1], RAW[:1]], ids=["real", "raw"])
def test_a_float_and_a_quantised_model_compare_in_real_values(given):
    real, quantised = (al.compile(al.sample_model(name)) for name in ("digits", "digits_int8"))
    found = al.compare(real, quantised, given)
    assert [layer.name for layer in found.layers] == LAYERS
    assert all(0 < layer.rms_error <= layer.max_error for layer in found.layers)
    assert found.first_divergence is None
    assert al.compare(real, quantised, given, tolerance=1e-4).first_divergence.name == "conv1"


def test_compare_finds_the_first_layer_that_diverges():
    def plan(offset, *names):
        graph = al.Graph()
        x = ops.negative(graph.input("x", (4,), "float32"), name=names[0])
        graph.output("y", ops.abs(ops.add(x, offset, name=names[1]), name=names[2]))
        return al.compile(graph, watch="all")

    found = al.compare(plan(1, *"abc"), plan(1.5, *"pqr"), np.float32([0, 5, np.nan, np.inf]))
    errors = [(layer.name, layer.other_name, layer.max_error) for layer in found.layers]
    assert errors == [("a", "p", 0), ("b", "q", 0.5), ("c", "r", 0.5)]
    assert found.first_divergence.relative_error == 0.125
    assert repr(found).endswith("The first to diverge is 'b'.")
    with pytest.raises(ArgumentTypeError, match="compile it"):
        al.compare(al.Graph(), al.Graph())


def test_the_command_line_takes_a_model_and_a_photo(tmp_path, capsys):
    def armlab(command, *words):
        assert main([command, str(SAMPLES / "digits_int8.tflite"), *map(str, words)]) == 0
        return capsys.readouterr().out

    al.imwrite(seven := tmp_path / "seven.png", typed(7))
    assert armlab("run", seven).splitlines()[2].split()[0] == "7"
    np.save(tmp_path / "in.npy", RAW[:3])
    armlab("run", tmp_path / "in.npy", "-o", tmp_path / "out.npy")
    assert np.load(tmp_path / "out.npy").argmax(axis=1).tolist() == [0, 1, 2]
    first = json.loads(armlab("profile", "--runs", 2, "--json"))["steps"][0]
    assert (first["multiply_adds"], first["parameters"]) == (14 * 14 * 12 * 9, 12 * 10)
    assert "21,168" in armlab("profile", seven, "--runs", 2)
    assert "conv1" in armlab("memory")
