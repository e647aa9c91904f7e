import numpy as np
import pytest

import armlab as al
from armlab.formats import registry
from armlab.formats.raw import RawLayout
from armlab.graph.graph import structure_of

GRAY = np.arange(24, dtype=np.uint8).reshape(4, 6)


@pytest.mark.parametrize("ending", sorted({*registry.endings("picture", "array")} - {".gif"}))
def test_the_content_beats_the_name(ending):
    array = {".pbm": GRAY > 9, ".pfm": GRAY.astype("float32")}.get(ending, GRAY)
    data = registry.encode_array(array, f"a{ending}")
    for name in ("no ending", "a.tflite", "a.txt"):
        assert registry.format_of(name, data) is registry.format_of(f"A{ending.upper()}")
        assert registry.read_data(data, name).array.shape[:2] == GRAY.shape


@pytest.mark.parametrize(
    ("name", "data", "kind"),
    [
        ("cars.txt", b"BMW\nAudi", "labels"),
        ("a.txt", b"P1 south\nP2 north", "labels"),
        ("a.txt", b"{0: 'tench'}", "labels"),
        ("a_2x2.gray", b"\x89PNG", "raw frame"),
        ("model", b"\x1c\0\0\0TFL3", "model"),
        ("model.bin", b"\x08\x07\x12\x07pytorch", "model"),
        ("a.txt", b'\xef\xbb\xbf {"version": 1,\n"format": "armlab-pipeline"}', "pipeline"),
        ("notes.md", b"# Notes", None),
    ],
)
def test_what_only_looks_like_a_header(name, data, kind):
    assert registry.kind_of(name, data) == kind


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.tflite", b"\x89PNG\r\n", "it is a PNG picture, not a model"),
        ("a.onnx", b"\x08\x07\x12\x07pytorch", "no graph with outputs, so it is cut short"),
        ("a.h5", b"\x89HDF", r"not a model or a pipeline .*\.tflite"),
        ("a.pipeline", b"{1", "JSON"),
    ],
)
def test_what_is_no_model_is_named(name, data, cause):
    with pytest.raises(al.ArmlabError, match=cause):
        registry.read_graph(data, name)


def test_a_name_beats_defaults_and_loses_to_arguments():
    data, typed = bytes(36), RawLayout((2, 12), "nv12", 16, 3)
    assert registry.read_data(data, "a_6x4.nv21", defaults=typed).layout == RawLayout(
        (4, 6), "nv21"
    )
    assert registry.read_data(data, "a_6x4.yuv", defaults=typed).layout == RawLayout((4, 6), "nv12")
    assert registry.read_data(data, "a.i420", defaults=typed).layout == RawLayout((2, 12), "i420")
    assert registry.read_data(bytes(48 * 4), "a.yuv", defaults=typed).layout == typed
    given = RawLayout((2, 12), "i420")
    assert registry.read_data(data, "a_6x4.nv21", given, typed).layout == given


@pytest.mark.parametrize("ending", [".ONNX", ".png", ".npy", ".csv", ".html", ".h5"])
def test_a_graph_is_not_saved_under_another_formats_ending(tmp_path, ending):
    with pytest.raises(al.ArmlabError, match=r"promises another format; end its name with \.json"):
        al.sample_model("digits").save(tmp_path / f"a{ending}")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["a.JSON", "a", "a.pipeline", "a.v2", "a.txt"])
def test_an_ending_that_promises_nothing_holds_a_pipeline(tmp_path, name):
    model = al.sample_model("digits")
    model.save(tmp_path / name)
    assert list(structure_of(al.load(tmp_path / name)).nodes) == list(structure_of(model).nodes)
