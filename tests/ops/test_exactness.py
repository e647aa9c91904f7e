"""Results that rounding, or a misread size, once spoiled."""

import json

import numpy as np
import pytest
from helpers.backends import device_of

import armlab as al
from armlab import ops

RANDOM = np.random.default_rng(0)


@pytest.fixture(params=["cpu", "reference", "opencl", "gles"])
def on(request):
    """Runs a function of one array, wholly on one back end."""
    if request.param in ("opencl", "gles"):
        device_of(request.param)

    def run(function, x):
        graph = al.Graph()
        results = function(graph.input("x", x.shape, x.dtype))
        for number, value in enumerate(results if isinstance(results, tuple) else [results]):
            graph.output(f"out{number}", value)
        return list(al.compile(graph, backends=[request.param]).run(x).values())

    return run


@pytest.mark.parametrize("level", [np.uint16(60001), np.float32(1000.1)])
def test_a_flat_image_has_its_level_and_no_deviation(on, level):
    assert on(ops.mean_deviation, np.full((1080, 300), level)) == [level, 0]


def test_an_infinite_pixel_gives_an_infinite_mean(on):
    mean, deviation = on(ops.mean_deviation, np.float32([[1, np.inf], [2, 3]]))
    assert mean == np.inf and np.isnan(deviation)


@pytest.mark.parametrize("shape", [(20_000, 8), (8, 20_000)])
def test_long_float_sums_do_not_drift(on, shape):
    axis = int(np.argmax(shape))
    (total,) = on(lambda x: ops.sum(x, axis), np.full(shape, 0.1, "float32"))
    np.testing.assert_allclose(total, float(np.float32(0.1)) * 20_000, rtol=5e-7)


@pytest.mark.parametrize(
    ("shape", "size"), [((3001, 70), (1, 1)), ((50, 5000), (3, 7)), ((1100, 9), (7, 20))]
)
def test_an_area_resize_keeps_a_flat_image_flat(on, shape, size):
    (result,) = on(lambda x: ops.scale(x, size, "area"), np.full(shape, 65521, "uint16"))
    np.testing.assert_array_equal(result, np.full(size, 65521))


@pytest.mark.parametrize(("length", "count"), [(1000, 7), (97, 3), (1031, 1), (200, 6), (131, 4)])
def test_a_strong_area_resize_is_the_true_mean(length, count):
    row = RANDOM.random((2, length), "float32")
    means = row.astype(float).repeat(count, axis=1).reshape(2, count, length).mean(axis=2)
    np.testing.assert_allclose(ops.scale(row, (2, count), "area"), means, rtol=1e-6)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: ops.gaussian_blur(x, 9, 1.7),
        lambda x: ops.box_blur(x, 7, border="constant", border_value=9),
        lambda x: ops.filter2d(x, np.full((3, 5), 1 / 14)),
        lambda x: ops.separable_filter(x, (0.3, 0.4, 0.3), (0.1, 0.7, 0.2), dtype="float16"),
        lambda x: ops.convert_color(x, "rgb", "gray"),
    ],
)
def test_filters_of_16_bits_have_the_same_bits_everywhere(on, function):
    image = np.random.default_rng(1).integers(0, 65536, (40, 70, 3), "uint16")
    np.testing.assert_array_equal(on(function, image)[0], function(image))


@pytest.mark.parametrize("value", [np.int64(2**62 + 1), np.int64(1 - 2**63), np.uint64(2**64 - 1)])
def test_pad_keeps_every_digit_of_its_value(on, value):
    (padded,) = on(lambda x: ops.pad(x, (1, 0), value=int(value)), np.zeros(1, value.dtype))
    assert padded.tolist() == [value, 0]


@pytest.mark.parametrize("value", [2**63, 2**70 + 1])
def test_pad_refuses_a_value_past_its_type(value):
    with pytest.raises(al.ArmlabError, match="int64 cannot hold"):
        ops.pad(np.zeros(1, "int64"), (1, 0), value=value)


def test_a_histogram_of_2_to_the_31_pixels_counts_in_int64():
    graph = al.Graph()
    assert ops.histogram(graph.input("under", (2**15, 2**16 - 1), "uint8")).dtype == "int32"
    vast = graph.input("vast", (2**15, 2**16), "uint8")
    assert ops.histogram(vast).dtype == "int64"
    with pytest.raises(al.ArmlabError, match=r"under 2\*\*31 pixels"):
        ops.equalize_histogram(vast)


@pytest.mark.parametrize("pixel_format", ["nv12", "i420", "yuv444", "yuyv"])
def test_unletterbox_takes_the_size_of_a_frames_picture(pixel_format):
    frame, box = (
        al.Tensor(al.TensorInfo.image((36, 64), pixel_format)),
        np.float32([[0.3, 0.1, 0.7, 0.6]]),
    )
    frame.allocate()
    expected = ops.unletterbox(box, np.zeros((36, 64, 3), "uint8"), (30, 30))
    np.testing.assert_array_equal(ops.unletterbox(box, frame, (30, 30)), expected)


def test_geometry_does_not_take_chroma_for_rows():
    frame = al.Tensor(al.TensorInfo.image((36, 64), "nv12"))
    frame.allocate()
    for move in (lambda x: ops.letterbox(x, (30, 30)), ops.rotate90, ops.flip):
        with pytest.raises(al.ArmlabError, match="use convert_color on it first"):
            move(frame)


@pytest.mark.parametrize("size_is_saved", [True, False])
def test_saved_maps_refuse_a_picture_of_another_size(tmp_path, size_is_saved):
    graph, path = al.Graph(), tmp_path / "remap.json"
    map_y, map_x = np.indices((3, 4), "float32") * 2
    graph.output("y", ops.remap(graph.input("x", (6, 8), "uint8"), map_x, map_y))
    graph.save(path)
    document = json.loads(path.read_text())
    assert document["nodes"][0]["parameters"]["source_size"] == [6, 8]
    if not size_is_saved:
        del document["nodes"][0]["parameters"]["source_size"]
        path.write_text(json.dumps(document))
    image = RANDOM.integers(0, 256, (6, 8), "uint8")
    np.testing.assert_array_equal(al.compile(al.load(path)).run(image)["y"], image[::2, ::2])
    with pytest.raises(al.ArmlabError, match=r"made for pictures of \(6, 8\).*not \(12, 16\)"):
        al.compile(al.load(path), shapes={"x": (12, 16)})
