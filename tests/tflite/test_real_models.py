"""Published models, with each layer judged by LiteRT on armlab's own inputs to that layer."""

import copy

import flatbuffers
import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from helpers.litert_judge import EVERY, assert_agrees, opinions, run
from helpers.support import data_folder
from PIL import Image

import armlab as al
from armlab.graph.graph import structure_of

MODELS = """
    ad01_f32 ad01_i8 deeplabv3_257_f32 face_detect_short_f16 face_detect_sparse_f16
    hand_landmark_lite_f16 hello_world_i8 kws_dr kws_i8 micro_speech_i8 mnist_lstm_f32
    mobilenet_v1_025_224_f32 mobilenet_v2_035_embed_dr mobilenet_v2_224_i8 mobilenet_v2_224_u8
    movenet_lightning_i8 person_detect_i8 resnet8_f32 resnet8_i8 selfie_segment_f16
    ssd_mobilenet_v1_u8 vww_f32 vww_i8 yamnet_i8
"""


def path_of(name, folder="models"):
    return data_folder() / folder / f"{name}.tflite"


def photo(name):
    return np.asarray(al.imread(data_folder() / "photos" / f"{name}.png"))


def input_for(value):
    """A photo if it has the shape of one, and else noise."""
    if len(value.shape) == 4 and value.shape[3] == 3:
        pixels = np.asarray(Image.fromarray(photo("astronaut")).resize(value.shape[2:0:-1]))[None]
    else:
        pixels = np.random.default_rng(0).integers(0, 256, value.shape)
    if value.dtype.kind == "f":
        return (pixels / 255).astype(value.dtype)
    return (pixels.astype(int) + np.iinfo(value.dtype).min).astype(value.dtype)


def with_layers_apart(data):
    """The model with every layer reading inputs of its own, and the names of inputs and outputs."""
    model = schema.ModelT.InitFromPackedBuf(data, 0)
    graph, model.signatureDefs = model.subgraphs[0], None
    for tensor in graph.tensors:
        if tensor.quantization and tensor.shape is not None and len(tensor.shape) == 1:
            tensor.quantization.quantizedDimension = 0  # LiteRT refuses old files' biases
    live, graph.inputs, graph.outputs = set(graph.inputs), [], []
    for operator in graph.operators:
        operator.inputs = list(operator.inputs)
        for place, index in enumerate(operator.inputs):
            if index in live:
                operator.inputs[place] = len(graph.tensors)
                graph.inputs.append(len(graph.tensors))
                graph.tensors.append(copy.copy(graph.tensors[index]))
                graph.outputs += [output for output in operator.outputs if output not in live]
                live.update(operator.outputs)
    ends = graph.inputs, graph.outputs
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output()), *([graph.tensors[i].name.decode() for i in end] for end in ends)


@pytest.mark.parametrize("name", MODELS.split())
def test_every_layer_agrees_with_litert(name):
    graph = al.load(path_of(name))
    inputs = [input_for(value) for value in graph.inputs.values()]
    watching = al.compile(graph, watch="all")
    outputs = watching.run(*inputs)
    data, given, layers = with_layers_apart(path_of(name).read_bytes())
    theirs = opinions(data, [watching.watched[value] for value in given], EVERY)
    operators = {value: node.operator for value, node in structure_of(graph).producers().items()}
    for layer, expected in zip(layers, theirs, strict=True):
        ours = watching.watched[layer]
        if operators[layer] == "detect_boxes" and not layer.endswith((":2", ":3")):
            continue  # boxes with equal scores may change places, so only scores and count tell
        # LiteRT quantises the activations of a layer with dynamic-range weights; armlab does not.
        assert_agrees(ours, expected, layer, share=0.05 if name.endswith("_dr") else 1e-4)
    for ours, watched in zip(run(graph, *inputs), outputs.values(), strict=True):
        assert_agrees(ours, [watched], "the unwatched run", steps=0, share=5e-3)


@pytest.mark.parametrize("name", ["kws_i8", "mnist_lstm_f32", "resnet8_f32", "micro_speech_i8"])
def test_the_reference_agrees_with_the_simd_kernels(name):
    graph = al.load(path_of(name))
    plans = [al.compile(graph, backends=[backend]) for backend in ("cpu", "reference")]
    found = al.compare(*plans, *map(input_for, graph.inputs.values()))
    assert found.first_divergence is None
    assert not found.unmatched


@pytest.mark.parametrize(
    "name", ["mobilenet_v2_224_i8", "mobilenet_v2_224_u8", "mobilenet_v1_025_224_f32"]
)
def test_a_classifier_names_what_is_in_a_photo(name):
    picture = photo("coffee")
    graph = al.preprocess(al.load(path_of(name)), picture.shape)
    ((output, labels),) = graph.labels.items()
    assert labels[al.compile(graph).run(picture)[output].argmax()] == "espresso"


def test_a_detector_finds_the_cat():
    picture = photo("chelsea")
    graph = al.preprocess(al.load(path_of("ssd_mobilenet_v1_u8")), picture.shape)
    boxes, classes, _, _ = (graph.metadata.tensor(value.name) for value in graph.outputs.values())
    assert (boxes.content, boxes.box_order, classes.labels_name_values) == (
        "boxes",
        (1, 0, 3, 2),
        True,
    )
    assert classes.labels[int(run(graph, picture)[1][0, 0])] == "cat"


def test_a_float_and_a_quantised_model_pair_up_layer_by_layer():
    real, quantised = (al.compile(al.load(path_of(f"resnet8_{kind}"))) for kind in ("f32", "i8"))
    pixels = np.asarray(Image.fromarray(photo("chelsea")).resize((32, 32)), np.float32)[None]
    found = al.compare(real, quantised, pixels)
    assert len(found.layers) == 16
    assert 0 < found.layers[0].relative_error < 0.02


@pytest.mark.parametrize("name", ["kws_dr", "mnist_lstm_f32", "yamnet_i8", "ssd_mobilenet_v1_u8"])
def test_a_model_saved_as_a_pipeline_is_whole(name, tmp_path):
    graph = al.load(path_of(name))
    graph.save(tmp_path / "model.json")
    again = al.load(tmp_path / "model.json")
    assert again.metadata == graph.metadata
    inputs = [input_for(value) for value in graph.inputs.values()]
    np.testing.assert_equal(run(again, *inputs), run(graph, *inputs))


@pytest.mark.parametrize("name", ["resnet8_i8", "kws_dr", "ad01_f32"])
def test_a_batch_gives_the_results_of_its_items(name):
    graph = al.load(path_of(name))
    ((input_name, value),) = graph.inputs.items()
    items = [input_for(value), input_for(value)[:, ::-1]]
    (together,) = run(graph, np.concatenate(items), shapes={input_name: (2, *value.shape[1:])})
    assert_agrees(
        together, [np.concatenate([run(graph, item)[0] for item in items])], name, steps=0
    )


@pytest.mark.parametrize(
    ("name", "unsupported"),
    [
        ("edgetpu", ["edgetpu-custom-op"]),
        ("ethosu", ["ethos-u"]),
        (
            "face_attention",
            ["Landmarks2TransformMatrix", "TransformTensorBilinear", "TransformLandmarks"],
        ),
    ],
)
def test_a_model_with_vendor_operators_opens_and_names_them(name, unsupported):
    graph = al.load(path_of(name, "unsupported"))
    assert all(value.shape for value in graph.outputs.values())
    with pytest.raises(al.ArmlabError) as raised:
        al.compile(graph)
    assert [
        line.split(",")[0].strip() for line in str(raised.value).splitlines()[1:]
    ] == unsupported
