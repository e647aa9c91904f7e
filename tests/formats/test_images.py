import contextlib
import io
import random

import cv2
import imagecodecs
import numpy as np
import pytest
from PIL import Image

import armlab as al
from armlab.formats.images import decode, encode
from armlab.formats.registry import endings
from armlab.formats.scene import draw_scene


def noise(shape, dtype="uint8"):
    return np.random.default_rng(0).integers(0, 1 << 16, shape).astype(dtype)


@pytest.mark.parametrize(
    ("suffixes", "pixels"),
    [
        (".png .PPM .pnm .bmp .tif .webp", noise((5, 7, 3))),
        (".png .pgm .ppm .bmp .tiff", noise((5, 7))),
        (".png .tif .webp", noise((5, 7, 4))),
        (".png .pgm .tif", noise((5, 7), "uint16")),
        (".png .ppm .tif", noise((5, 7, 3), "uint16")),
        (".png .tif", noise((3, 7, 4), "uint16")),
        (".png .pgm", noise((5, 7), ">u2")),
        (".pfm .tif", noise((5, 7), "float32") / 7),
        (".pbm", noise((5, 11)) // 128 * 255),
        (".png", noise((8, 9, 3))[::-2, 1::3, ::-1]),
    ],
)
def test_lossless_formats_give_the_pixels_back(tmp_path, suffixes, pixels):
    for suffix in suffixes.split():
        al.imwrite(path := tmp_path / f"photo é 1{suffix}", pixels)
        read = al.imread(path).numpy()
        assert read.dtype.name == pixels.dtype.name, suffix
        assert np.array_equal(read, pixels), suffix


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"P1\n2 2\n1 0\n01\n", [[0, 255], [255, 0]]),
        (b"P2\n# a comment\n3 1\n4\n0 1 4\n", [[0, 64, 255]]),
        (b"P2\r\n2 1\r\n255\r\n7\t9", [[7, 9]]),
        (b"\xef\xbb\xbfP2\n2 1\n255\n7 9\n", [[7, 9]]),
        (b"P2\n2 1\n65535\n258 65535\n", [[258, 65535]]),
        (b"P3\n1 1\n255\n1 2 3\n", [[[1, 2, 3]]]),
        (b"P3\n# deep\n1 1\n65535\n1 2 300\n", [[[1, 2, 300]]]),
        (b"P6\n1 1\n1023\n\0\0\0\1\3\xff", [[[0, 64, 65535]]]),
        (b"P4\n3 1\n\xa0", [[0, 255, 0]]),
        (b"P5\n2 1\n65535\n\x01\x02\xff\xff", [[258, 65535]]),
        (b"P6\n1 1\n255\n\n\r ", [[[10, 13, 32]]]),
    ],
)
def test_every_netpbm_form(data, expected):
    assert decode(data, "typed").tolist() == expected


def test_a_photo_is_turned_upright(tmp_path):
    pixels, exif = noise((4, 6, 3)), Image.Exif()
    exif[0x0112] = 6  # the camera was turned: show it a quarter turn clockwise
    Image.fromarray(pixels).save(tmp_path / "turned.png", exif=exif)
    assert np.array_equal(al.imread(tmp_path / "turned.png").numpy(), np.rot90(pixels, -1))


@pytest.mark.parametrize(
    ("suffix", "channels"), [(".png", 3), (".png", 4), (".tif", 3), (".ppm", 3)]
)
def test_ten_bit_colour_keeps_its_values_to_and_from_opencv(suffix, channels):
    pixels, order = noise((5, 7, channels), "uint16") // 64, [2, 1, 0, 3][:channels]
    data = cv2.imencode(suffix, pixels[..., order])[1].tobytes()
    assert np.array_equal(decode(data, "sensor"), pixels)
    written = np.frombuffer(encode(pixels, suffix), np.uint8)
    assert np.array_equal(cv2.imdecode(written, cv2.IMREAD_UNCHANGED)[..., order], pixels)
    with pytest.raises(al.ArmlabError, match="'cut'"):
        decode(data[: len(data) // 2], "cut")


def test_deep_planes_and_deep_gray_with_alpha():
    planes = noise((3, 5, 7), "uint16")
    data = imagecodecs.tiff_encode(planes, photometric="rgb", planarconfig="separate")
    assert np.array_equal(decode(data, "planar"), planes.transpose(1, 2, 0))
    data = imagecodecs.png_encode(np.uint16([[[300, 7]]]))
    assert decode(data, "alpha").tolist() == [[[300, 300, 300, 7]]]


@pytest.mark.parametrize("orientation", range(1, 9))
def test_deep_colour_is_turned_as_8_bits_are(orientation):
    pixels, exif, file = noise((4, 6, 3)), Image.Exif(), io.BytesIO()
    exif[0x0112] = orientation
    Image.fromarray(pixels).save(file, "PNG", exif=exif)
    shallow, deep = file.getvalue(), encode(pixels.astype("uint16") * 257, ".png")
    chunk = shallow[shallow.index(b"eXIf") - 4 : shallow.index(b"IDAT") - 4]
    turned = decode(deep[:33] + chunk + deep[33:], "deep")
    assert np.array_equal(turned // 257, decode(shallow, "shallow"))


def test_a_palette_becomes_colours_with_its_transparency(tmp_path):
    image = Image.frombytes("P", (2, 1), b"\0\1")
    image.putpalette([1, 2, 3, 4, 5, 6])
    image.save(tmp_path / "palette.png", transparency=0)
    assert al.imread(tmp_path / "palette.png").numpy().tolist() == [[[1, 2, 3, 0], [4, 5, 6, 255]]]


def test_the_contents_choose_the_reader_and_not_the_ending(tmp_path):
    (tmp_path / "really a png.jpg").write_bytes(encode(noise((3, 4)), ".png"))
    assert np.array_equal(al.imread(tmp_path / "really a png.jpg").numpy(), noise((3, 4)))


def test_a_missing_file(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"none\.png"):
        al.imread(tmp_path / "none.png")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "the file is empty"),
        (b"<html>Not found</html>", "it is not an image"),
        (b"P2\n2 2\n255\n1 2 3", "cut short or damaged"),
        (b"P2\n1 1\n255\n256\n", "cut short or damaged"),
        (b"P5\n13000 13000\n255\n", "past the limit of 150,000,000 pixels"),
        (b"P6\n100000 100000\n255\n", "past the limit of 150,000,000 pixels"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(data, message):
    with pytest.raises(al.ArmlabError, match=f"cannot read 'bad.ppm': .*{message}"):
        decode(data, "bad.ppm")


@pytest.mark.parametrize(
    "suffix", sorted(set(endings("picture", writable=True)) - {".pbm", ".pfm"})
)
def test_cut_files_are_refused_and_damaged_ones_raise_nothing_else(suffix):
    data, draw = encode(noise((24, 32)), suffix), random.Random(0)
    for length in range(1, len(data) * 3 // 4, 13):
        with pytest.raises(al.ArmlabError, match="'cut'"):
            decode(data[:length], "cut")
    for _ in range(30):
        damaged = bytearray(data)
        damaged[draw.randrange(len(data))] ^= 1 << draw.randrange(8)
        with contextlib.suppress(al.ArmlabError):
            assert decode(bytes(damaged), "damaged").ndim in (2, 3)


@pytest.mark.parametrize(
    ("name", "pixels", "message"),
    [
        ("a.png", noise((2, 2), "int16"), "not int16 gray; bring the values into 0 to 255"),
        ("a.jpg", noise((2, 2, 4)), "not uint8 RGBA; use .png"),
        ("a.pbm", noise((2, 2)), "black and white"),
        ("a.png", noise((2, 2, 2)), r"not \(2, 2, 2\)"),
        ("a.png", noise((0, 2)), "at least one pixel"),
        ("a.webp", noise((1, 20_000)), "at most 16,383 pixels a side"),
        ("a.txt", noise((2, 2)), ".txt is no image format"),
        ("a", noise((2, 2)), "it has no ending"),
    ],
)
def test_what_a_format_cannot_hold_changes_no_file(tmp_path, name, pixels, message):
    (tmp_path / name).write_bytes(b"old")
    with pytest.raises(al.ArmlabError, match=message):
        al.imwrite(tmp_path / name, pixels)
    assert (tmp_path / name).read_bytes() == b"old"


@pytest.mark.parametrize("size", [(1, 1), (3, 200), (97, 5), (480, 640)])
def test_the_scene_has_any_size_and_is_always_the_same(size):
    scene = draw_scene(*size)
    assert (scene.shape, scene.dtype) == ((*size, 3), np.uint8)
    assert np.array_equal(scene, draw_scene(*size))


def test_the_sample_image_is_the_scene():
    assert np.array_equal(al.sample_image(), draw_scene())
    assert al.sample_image((3, 5)).shape == (3, 5, 3)
    for size in (480, (0, 5), (3, 5, 3), (2.5, 4)):
        with pytest.raises(al.ArmlabError):
            al.sample_image(size)
