"""Raw camera frames and .npy files, through imread."""

import cv2
import numpy as np
import pytest
from helpers.backends import noise

import armlab as al
from armlab.memory.pixels import PIXEL_FORMATS


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", sorted(set(PIXEL_FORMATS) - {"i420"}))
def test_padded_rows_are_packed(name):
    frame = noise(al.TensorInfo.image((6, 8), name).shape)
    np.pad(frame.reshape(len(frame), -1), ((0, 0), (0, 5)), constant_values=9).tofile("dump.bin")
    read = al.imread("dump.bin", size=(6, 8), pixel_format=name, pitch=frame[0].size + 5)
    assert read.info == al.TensorInfo.image((6, 8), name)
    np.testing.assert_array_equal(read, frame)


def test_i420_has_half_the_pitch_for_u_and_v():
    frame = cv2.cvtColor(noise((6, 8, 3)), cv2.COLOR_RGB2YUV_I420)
    luma = np.pad(frame[:6], ((0, 0), (0, 4)))
    chroma = np.pad(frame[6:].reshape(6, 4), ((0, 0), (0, 2)))
    np.concatenate([luma.ravel(), chroma.ravel()]).tofile("a.i420")
    np.testing.assert_array_equal(al.imread("a.i420", size=(6, 8), pitch=12), frame)


@pytest.mark.parametrize("name", ["a_8x6.nv12", "Café 8X6.NV12", "cam-NV12-8×6.yuv"])
def test_a_name_gives_the_size_and_the_format(name):
    noise((9, 8)).tofile(name)
    np.testing.assert_array_equal(al.imread(name), noise((9, 8)))


def test_a_frame_is_picked_from_several():
    noise((3, 9, 8)).tofile("a_8x6.nv12")
    np.testing.assert_array_equal(al.imread("a_8x6.nv12", frame=2), noise((3, 9, 8))[2])


@pytest.mark.parametrize(
    ("name", "length", "given", "cause"),
    [
        ("a.nv12", 72, {}, "does not say its size"),
        ("a_8x6.yuv", 72, {}, "does not say its pixel format"),
        ("a_8x6.yuv", 72, {"pixel_format": "nv13"}, "must be one of gray"),
        ("a_8x6.nv12", 90, {}, "its pitch is 10"),
        ("a_8x6.nv12", 72, {"pitch": 10}, "its pitch is 8"),
        ("a_8x6.nv12", 72, {"pitch": 7}, "a row of 8 nv12 pixels has 8"),
        ("a_8x6.nv12", 96, {}, "it is 8 high; or it is uv or yuyv or uyvy"),
        ("a_8x6.nv12", 216, {}, "it holds 3 frames"),
        ("a_8x6.nv12", 216, {"frame": 3}, "the last is 2"),
        ("a_8x6.nv12", 71, {}, "cut short"),
        ("a_8x6.nv12", 0, {}, "cut short"),
        ("a_8x5.nv12", 60, {}, "even height"),
        ("a_8x6.i420", 81, {"pitch": 9}, "even pitch"),
        ("a.nv12", 72, {"size": (0, 8)}, "size must be"),
        ("a.png", 72, {"size": (6, 8)}, "not a raw frame"),
    ],
)
def test_a_wrong_layout_names_its_cause(name, length, given, cause):
    np.zeros(length, np.uint8).tofile(name)
    with pytest.raises(al.ArmlabError, match=f"'{name}'.*{cause}"):
        al.imread(name, **given)


def test_npy_files_keep_their_values():
    array = noise((2, 3, 4, 5), "int16")
    np.save("a.npy", np.asfortranarray(array.astype(">i2")))
    np.testing.assert_array_equal(al.imread("a.npy"), array, strict=True)
    np.save("words.npy", np.array(["a"]))
    with pytest.raises(al.ArmlabError, match=r"words\.npy"):
        al.imread("words.npy")


@pytest.mark.parametrize("height", [4, 6])
def test_a_padded_i420_frame_is_imported_in_place(tmp_path, height):
    width, pitch = 6, 16
    buffer = np.random.default_rng(0).integers(0, 256, height * 3 // 2 * pitch, np.uint8)
    buffer.tofile(path := tmp_path / f"a_{width}x{height}.i420")
    packed = al.imread(path, pitch=pitch)
    frame = al.Tensor(packed.info)
    frame.import_memory(buffer, row_pitch=pitch)
    for name, plane in frame.planes.items():
        assert np.shares_memory(np.asarray(plane), buffer)
        assert np.array_equal(plane, packed.planes[name])
    assert np.array_equal(frame, packed)

    rgb, graph = al.ops.convert_color(packed, "i420", "rgb"), al.Graph()
    graph.output("rgb", al.ops.convert_color(graph.input("x", frame.shape), "i420", "rgb"))
    assert np.array_equal(al.ops.convert_color(frame, "i420", "rgb"), rgb)
    for shapes in (None, {"x": frame.info}):
        assert np.array_equal(al.compile(graph, shapes=shapes).run(frame)["rgb"], rgb)
    for whole in (frame.map, lambda: frame[1:]):
        with pytest.raises(al.ArmlabError, match="pitch of their own"):
            whole()

    before = buffer.copy()
    frame.copy_from(~packed.numpy())
    assert np.array_equal(frame, ~packed.numpy())
    assert (buffer != before).sum() == packed.numpy().size  # the gaps are the owner's
