from dataclasses import replace

import cv2
import numpy as np
import pytest

import armlab as al
from armlab import ops
from armlab.errors import PixelRangeError
from armlab.formats.pixel_range import USUAL_RANGES, pixel_range
from armlab.formats.samples import SAMPLE_MODELS
from armlab.graph.graph import structure_of
from armlab.graph.metadata import TensorMetadata

PHOTO = np.random.default_rng(0).integers(0, 256, (4, 6, 3), np.uint8)


def model_of(dtype="float32", quantization=None, shape=(1, 4, 6, 3), **meaning):
    """It gives the real values of its input."""
    graph = al.Graph()
    quantization = quantization and al.Quantization(*quantization)
    x = graph.input("x", shape, dtype, quantization=quantization)
    graph.output("y", ops.dequantize(x))
    structure = structure_of(graph)
    structure.metadata = replace(structure.metadata, tensors={"x": TensorMetadata(**meaning)})
    return graph


def seen(model, image=PHOTO, **options):
    return al.compile(al.preprocess(model, image, **options)).run(image)["y"][0]


@pytest.mark.parametrize(
    ("model", "source", "expected"),
    [
        (model_of(mean=(0,), std=(255,)), "metadata", PHOTO / 255),
        (model_of("int8", (1 / 255, -128)), "quantisation", PHOTO / 255),
        (model_of("uint8", (1 / 128, 128)), "quantisation", PHOTO / 128 - 1),
        (model_of("int16", (1 / 64, 0), mean=(100,), std=(2,)), "metadata", PHOTO / 2 - 50),
        (model_of("uint8"), "type", PHOTO),
        (model_of("int32"), "type", PHOTO),
        (model_of("int8"), "type", PHOTO - 128.0),
    ],
)
def test_the_model_says_its_range(model, source, expected):
    found = pixel_range(model)
    assert found.source == source
    np.testing.assert_allclose((PHOTO - np.array(found.mean)) / found.std, expected, atol=1e-4)
    np.testing.assert_allclose(seen(model), expected, atol=1e-4)


@pytest.mark.parametrize("model", [model_of(), model_of("int16", (1 / 32767, 0))])
def test_where_nothing_says_it_asks(model):
    assert pixel_range(model) is None
    with pytest.raises(PixelRangeError, match=r"'x'.*pixels=\(0, 1\)"):
        al.preprocess(model, PHOTO)


def test_a_float_interface_and_a_twin_say_it_by_their_quantisation():
    graph = al.Graph()
    graph.output("y", ops.quantize(graph.input("x", (1, 4, 6, 3), "float32"), (1 / 255, -128)))
    assert str(pixel_range(graph)) == "0 to 1"
    found = pixel_range(model_of(), twin=model_of("int8", (1, -128)))
    assert (found, found.source) == (USUAL_RANGES["0 to 255"], "twin")
    assert pixel_range(model_of(), twin=model_of("uint8")) is None


def test_arguments_overrule_the_file():
    told = model_of(mean=(0,), std=(255,))
    np.testing.assert_allclose(seen(told, pixels=(-1, 1)), PHOTO / 127.5 - 1, atol=1e-6)
    np.testing.assert_allclose(seen(told, pixels=(1, 0)), 1 - PHOTO / 255, atol=1e-6)
    np.testing.assert_allclose(seen(told, mean=(1, 2, 3), std=2), (PHOTO - [1, 2, 3]) / 2)
    quantised = model_of("uint8", (1 / 128, 128))
    np.testing.assert_allclose(seen(quantised, pixels=(0, 0.5)), PHOTO / 510, atol=1 / 255)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"pixels": (1, 1)}, "two different values"),
        ({"pixels": 255}, "two different values"),
        ({"mean": (0.485, 0.456, 0.406), "std": 0.225}, "multiply them by 255"),
        ({"mean": 0}, "both mean and std"),
        ({"pixels": (0, 1), "std": 1}, "either pixels"),
        ({"mean": 0, "std": 0}, "std must not be 0"),
        ({"pixels": (0, 1), "pixel_format": "yuyv"}, "holds no yuyv picture"),
    ],
)
def test_a_wrong_argument_is_named(options, cause):
    with pytest.raises(al.ArmlabError, match=cause):
        al.preprocess(model_of(), PHOTO, **options)


@pytest.mark.parametrize("shape", [(1, 4, 6, 3), (1, 4, 6, 1), (1, 3, 4, 6)])
def test_one_graph_serves_every_kind_of_photo(shape):
    graph = al.preprocess(model_of("uint8", shape=shape), (9, 9))
    gray = cv2.cvtColor(PHOTO, cv2.COLOR_RGB2GRAY)
    for image, rgb in [
        (PHOTO, PHOTO),
        (np.dstack([PHOTO, gray]), PHOTO),
        (PHOTO.astype("uint16") * 257, PHOTO),
        (gray, np.dstack([gray] * 3)),
        (gray[..., None], np.dstack([gray] * 3)),
    ]:
        plan = al.compile(graph, shapes={"photo": al.TensorInfo(image.shape, image.dtype)})
        expected = {3: rgb, 1: gray[..., None], 6: rgb.transpose(2, 0, 1)}[shape[3]]
        np.testing.assert_allclose(plan.run(image)["y"], expected[None], atol=shape[3] == 1)


def test_a_model_of_any_size_gets_the_whole_photo():
    model = model_of("uint8", shape=(1, 1, 1, 3), free_axes=(1, 2))
    assert np.array_equal(seen(model), PHOTO)
    assert seen(model_of("uint8", shape=(1, 2, 1, 3), free_axes=(2,))).shape == (2, 6, 3)


def test_a_frame_is_converted(tmp_path):
    frame = cv2.cvtColor(PHOTO, cv2.COLOR_RGB2YUV_I420)
    frame.tofile(tmp_path / "a_6x4.i420")
    expected, model = cv2.cvtColor(frame, cv2.COLOR_YUV2RGB_I420), model_of("uint8")
    np.testing.assert_allclose(seen(model, frame, pixel_format="i420"), expected, atol=1)
    np.testing.assert_allclose(seen(model, al.imread(tmp_path / "a_6x4.i420")), expected, atol=1)


@pytest.mark.parametrize("name", [name for name in SAMPLE_MODELS if name != "keywords"])
def test_the_sample_models_need_no_option(name):
    assert pixel_range(al.sample_model(name)).source == "metadata"


def test_pixels_of_the_wrong_type_are_sent_to_preprocess():
    model = model_of("int8", (1 / 255, -128))
    with pytest.raises(al.ArmlabError, match=r"armlab\.preprocess"):
        al.compile(model).run(PHOTO[None])
    with pytest.raises(al.ArmlabError, match=r"armlab\.preprocess"):
        model(al.Graph().input("photo", PHOTO.shape))
