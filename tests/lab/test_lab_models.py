"""Models in the Lab: photos in front, answers, feature maps and comparisons."""

import io
import json
import wave
from importlib.resources import files

import numpy as np
import pytest
from helpers import support
from helpers.lab_messages import add, drop, node, picture, send, set_parameter, tensors

import armlab as al
from armlab import ops
from armlab.formats.images import encode
from armlab.graph.graph import structure_of
from armlab.lab.inputs.samples import drawn_seven
from armlab.ui import CompareView, Selection

DIGITS = (files("armlab.formats.samples") / "digits_int8.tflite").read_bytes()
SEVEN = drawn_seven().data.array
WORDS = "zero one two three four five six sept eight nine"


def best(lab):
    return picture(lab)["ranking"][0].label


def layers(lab, operator):
    return [each for each in lab._pipeline["nodes"] if each["origin"] == operator]


def compared(lab):
    lab._session.wait()
    lab._panels.wait()
    return lab._panels.compare._shown


@pytest.fixture
def digits(new_lab):
    lab = new_lab()
    send(lab, "sample", name="digits_int8")
    return lab


@pytest.fixture
def on_photo(new_lab):
    def open_model(model, photo="chelsea.png"):
        lab = new_lab(support.data_folder() / "photos" / photo)
        lab.load(support.data_folder() / f"{model}.tflite")
        return lab

    return open_model


@pytest.mark.parametrize("order", [1, -1], ids=["model first", "photo first"])
def test_a_model_and_a_photo_give_the_answer_in_either_order(new_lab, order):
    lab = new_lab()
    for name, data in [("Mein Modell.TFLITE", DIGITS), ("7.png", encode(SEVEN, ".png"))][::order]:
        drop(lab, name, data)
    assert best(lab) == "7"
    assert lab.plan.inputs["photo"].shape == SEVEN.shape
    assert lab.plan.steps[0].node == "resize"
    np.testing.assert_equal(al.compile(lab.graph).run(SEVEN), lab.outputs)


@pytest.mark.parametrize("edited", [False, True])
def test_the_next_photo_may_be_of_any_kind_and_keeps_the_users_edits(digits, edited):
    if edited:
        set_parameter(digits, "resize", "interpolation", "nearest")
    rgb = np.dstack([SEVEN] * 3)
    for image in rgb, np.dstack([rgb, SEVEN | 255]), SEVEN.astype(np.uint16) * 257, SEVEN[::2]:
        drop(digits, "next.png", encode(image, ".png"))
        assert (digits._notice, best(digits)) == ("", "7")
        assert (node(digits, "resize")["parameters"]["interpolation"] == "nearest") == edited


def test_a_saved_model_opens_again_with_its_labels(digits):
    drop(digits, "words.txt", WORDS.replace(" ", "\r\n").encode("utf-8-sig"))
    drop(digits, "7.png", encode(np.dstack([SEVEN] * 3), ".png"))
    assert best(digits) == "sept"
    assert digits._on_save("pipeline", "mine.json", False)["status"] == "saved"
    send(digits, "sample", name="digits")
    digits.load("mine.json")
    assert best(digits) == "sept"


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("cut.tflite", DIGITS[:5000], "cut.tflite"),
        ("nine.txt", b"a\n" * 9, "9 labels, but the model has 10 classes"),
        ("x.wav", b"RIFF", "x.wav"),
    ],
    ids=["model", "labels", "sound"],
)
def test_a_file_that_does_not_fit_gives_its_message_and_loses_nothing(digits, name, data, cause):
    before = digits._session.document
    drop(digits, name, data)
    assert cause in digits._notice
    assert digits._session.document is before


def test_a_layer_holds_its_weights_and_tells_its_costs(digits):
    conv = layers(digits, "conv2d")[0]
    weights, bias = (structure_of(digits.graph).constants[p["source"]] for p in conv["ports"][1:])
    assert conv["ports"][1]["constant"] == "×".join(map(str, weights.array.shape))
    assert all(each["kind"] != "constant" for each in digits._pipeline["nodes"])
    assert digits.plan
    made = tensors(digits)[conv["name"]].array
    costs = next(n["costs"] for n in digits._placement["nodes"] if n["name"] == conv["name"])
    assert costs["multiplyAdds"] == made.size * weights.array[0].size
    assert costs["parameters"] == weights.array.size + bias.array.size
    assert costs["bytesWritten"] == made.nbytes
    digits.select(conv["ports"][1]["source"])
    assert picture(digits)["height"] == len(weights.array)


def test_feature_maps_are_a_grid_with_raw_and_real_values(digits):
    name = layers(digits, "conv2d")[0]["name"]
    digits.select(name)
    tiles, contents = picture(digits)["tiles"]._asdict(), tensors(digits)[name]
    assert (1, tiles["height"], tiles["width"], tiles["maps"]) == contents.array.shape
    _, y, x, channel = map(int, np.unravel_index(contents.array.argmax(), contents.array.shape))
    down, across = divmod(channel, tiles["columns"])
    place = down * tiles["height"] + y, across * tiles["width"] + x
    raw, quantization = int(contents.array.max()), contents.info.quantization
    real = quantization.scale * (raw - quantization.zero_point)
    assert digits._preview._viewport.read(*place) == f"[{y}, {x}, {channel}] = {raw} → {real:.4g}"
    assert digits._preview._viewport.plane[place] == pytest.approx(real)
    send(digits._preview, "raw", raw=True)
    assert picture(digits)["raw"]
    assert digits._preview._viewport.plane[place] == raw


def test_an_edit_sends_only_the_thumbnails_that_changed(new_lab):
    lab, names = new_lab(), []
    add(lab, "scale", "gaussian_blur", "threshold")
    picture(lab)
    lab._thumbnails._emit = lambda news, _: names.extend(p["name"] for p in news["pictures"])
    set_parameter(lab, "gaussian_blur", "size", 5)
    picture(lab)
    assert names == ["gaussian_blur", "threshold"]


@pytest.mark.parametrize(("shape", "layout"), [((8, 8, 3), "HWC"), ((1, 3, 8, 8), "NCHW")])
def test_another_image_keeps_the_inputs_layout_and_quantization(new_lab, shape, layout):
    graph, quantization = al.Graph(), al.Quantization(0.5, 3)
    x = graph.input("x", shape, "uint8", layout=layout, quantization=quantization)
    graph.output("y", ops.dequantize(x))
    lab, image = new_lab(graph), np.arange(90, dtype=np.uint8).reshape(5, 6, 3)
    drop(lab, "other.png", encode(image, ".png"))
    assert lab.graph.inputs["x"].info.layout == layout
    expected = image.transpose(2, 0, 1)[None] if layout == "NCHW" else image
    np.testing.assert_array_equal(lab.outputs["y"], (expected - 3.0) / 2)


def test_a_port_refuses_what_does_not_fit(digits):
    conv = layers(digits, "conv2d")[0]
    assert (conv["name"], 0) in digits._on_refusing_ports("photo")
    assert ("resize", 0) not in digits._on_refusing_ports("photo")
    send(digits, "connect", value="photo", node=conv["name"], port=0)
    assert "'photo' does not fit" in digits._notice
    assert node(digits, conv["name"]) == conv


def test_compare_holds_the_pipeline_against_a_back_end_or_a_model(digits):
    assert not compared(digits)["layers"]
    send(digits, "tab", tab="Compare")
    same = compared(digits)["layers"]
    assert same[0]["name"] == "resize"
    assert {layer["steps"] for layer in same if layer["operator"] == "conv2d"} == {0}

    send(digits, "sample", name="digits", role="compare")
    convolutions = [each for each in compared(digits)["layers"] if each["operator"] == "conv2d"]
    assert len(convolutions) == len(layers(digits, "conv2d"))
    assert all(0 < layer["relative"] < 0.1 for layer in convolutions)
    send(digits._panels.compare, "select", tensor=convolutions[0]["name"])
    assert picture(digits)["name"] == convolutions[0]["name"]

    send(digits, "sample", name="mobilenet_v2_random", role="compare")
    assert "no tensor here has that shape" in compared(digits)["hint"]


def test_compare_holds_each_layer_against_litert(digits):
    send(digits, "compare_backend", backend="litert")
    convolutions = [each for each in compared(digits)["layers"] if each["operator"] == "conv2d"]
    assert len(convolutions) == len(layers(digits, "conv2d"))
    assert all(layer["steps"] <= 2 for layer in convolutions)
    assert digits._options["rival"] == "litert"


def test_compare_shows_the_error_of_float16_or_why_there_is_none(digits):
    send(digits, "compare_backend", backend="float16")
    assert "would change nothing" in compared(digits)["hint"]
    send(digits, "sample", name="digits")
    send(digits, "compare_backend", backend="float16")
    assert 0 < max(layer["relative"] for layer in compared(digits)["layers"]) < 0.02


def test_a_comparison_shows_itself():
    def plan(std):
        graph = al.Graph()
        x = ops.scale(graph.input("x", (8, 8)), factor=0.5, name="<b>")
        graph.output("y", ops.normalize(x, 0, std))
        return al.compile(graph)

    comparison = al.compare(plan(1), plan(1e-38), np.full((8, 8), 9, np.uint8))
    assert "first to diverge is 'normalize'" in comparison._repr_html_().replace("&#x27;", "'")
    assert "&lt;b&gt;" in comparison._repr_html_()
    shown = json.loads(json.dumps(comparison.show()._shown, allow_nan=False))["layers"]
    assert [(layer["max"], layer["diverges"]) for layer in shown] == [(0, False), (None, True)]
    selection = Selection()
    view = CompareView(comparison, selection)
    selection.tensor = "normalize"
    assert view._selected == "normalize"


def test_points_and_flow_are_drawn_over_their_image(new_lab):
    square = np.zeros((60, 80), np.uint8)
    square[20:40, 30:50] = 200
    graph = al.Graph()
    image = graph.input("image", square.shape)
    points, *_ = ops.harris_corners(image, 8)
    later = ops.warp_affine(image, [[1, 0, 2], [0, 1, 0]], square.shape)
    graph.output("moved", ops.optical_flow(image, later, points)[0])
    lab = new_lab(graph)
    drop(lab, "square.png", encode(square, ".png"))
    flow = picture(lab)
    lab.select("harris_corners")
    corners = [mark["at"] for mark in picture(lab)["marks"]]
    assert (flow["channel"], picture(lab)["channel"], flow["width"]) == ("flow", "points", 80)
    np.testing.assert_allclose(sorted(corners), [[30, 20], [30, 40], [50, 20], [50, 40]], atol=1)
    arrows = [[x, y, x + 2, y] for x, y in corners]
    np.testing.assert_allclose([mark["at"] for mark in flow["marks"]], arrows, atol=0.1)


def test_a_detector_draws_labelled_boxes_over_the_photo(on_photo):
    shown = picture(on_photo("models/ssd_mobilenet_v1_u8", "astronaut.png"))
    assert (shown["channel"], shown["height"], shown["width"]) == ("boxes", 512, 512)
    left, top, _, _, right, bottom, _, _ = shown["marks"][0]["at"]
    assert shown["marks"][0]["label"].startswith("person")
    assert left < 220 < right < 450
    assert top < 120 < bottom


@pytest.mark.parametrize(
    ("model", "label"), [("deeplabv3_257_f32", "person"), ("selfie_segment_f16", "selfie")]
)
def test_a_segmenter_draws_its_mask_over_the_photo(on_photo, model, label):
    lab = on_photo(f"models/{model}", "astronaut.png")
    assert picture(lab)["channel"] == "mask"
    assert lab._preview._viewport.read(120, 220) == label
    assert lab._preview._viewport.read(20, 490) == "background"


def test_an_audio_model_takes_a_sound_and_refuses_a_photo(on_photo):
    lab = on_photo("models/yamnet_i8")
    assert best(lab) != "Silence"
    drop(lab, "7.png", encode(SEVEN, ".png"))
    assert "is an image, but" in lab._notice
    for rate in 44100, 16000:
        with wave.open(file := io.BytesIO(), "wb") as sound:
            sound.setparams((2, 2, rate, 0, "NONE", ""))
            sound.writeframes(bytes(4000))
        drop(lab, "quiet.wav", file.getvalue())
        assert (lab._notice, best(lab)) == ("", "Silence")


@pytest.mark.parametrize("model", ["edgetpu", "ethosu", "face_attention"])
def test_a_model_with_unknown_operators_is_drawn_with_them_marked(on_photo, model):
    lab = on_photo(f"unsupported/{model}")
    assert "armlab lacks" in node(lab, lab._selected)["fault"]
    assert lab.plan.steps
    assert lab._notice == ""


def test_each_node_has_a_time_or_the_step_that_it_is_folded_into():
    lab = al.Lab(al.sample_model("mobilenet_v2_random_int8"))
    steps = lab.plan.steps
    folded = {each["name"]: each["foldedInto"] for each in lab._placement["nodes"]}
    for name in (each["name"] for each in lab._pipeline["nodes"] if each["name"] != "image"):
        assert name in dict(lab._node_seconds) or name in steps[folded[name]].values
    assert steps[folded["block_2/add"]].node == "block_2/project"
    lab.close()
