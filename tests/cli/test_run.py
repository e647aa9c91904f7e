from pathlib import Path

import numpy as np
import pytest

import armlab as al
from armlab import ops


@pytest.fixture
def two_by_two(armlab):
    graph = al.Graph()
    a, b = (graph.input(name, (2, 3), "float32") for name in "ab")
    graph.output("sum", ops.add(a, ops.add(b, b)))
    graph.output("product", ops.multiply(a, b))
    graph.save("two.json")
    np.save("a.npy", np.full((4, 5), 3, np.float32))
    np.save("b.npy", np.full((4, 5), 5, np.float32))


def test_halves_a_photo_of_another_size(armlab):
    result = armlab("run", "halve.json", "photo.ppm", "-o", "petite é=1.PNG")
    assert (result.status, result.out) == (0, "petite é=1.PNG: small, uint8 (10, 15, 3)\n")
    expected = al.imread("photo.ppm").numpy()[::2, ::2]
    assert np.array_equal(al.imread("petite é=1.PNG").numpy(), expected)


def test_a_pipeline_saved_on_colour_takes_gray(armlab):
    graph = al.Graph()
    graph.output("blurred", ops.gaussian_blur(graph.input("image", (8, 8, 3), layout="HWC")))
    graph.save("blur.json")
    al.imwrite("gray.pgm", np.full((5, 6), 9, np.uint8))
    assert armlab("run", "blur.json", "gray.pgm", "-o", "out.NPY").status == 0
    assert np.array_equal(np.load("out.NPY"), np.full((5, 6), 9))


@pytest.mark.parametrize(
    "words",
    [
        "a.npy b.npy -o s.npy -o p.npy",
        "b=b.npy a=a.npy -o product=p.npy -o sum=s.npy",
        "b.npy a=a.npy -o p.npy -o sum=s.npy --backend reference --threads 1 --planner pool",
    ],
)
def test_files_go_by_position_or_by_name(armlab, two_by_two, words):
    assert armlab("run", "two.json", *words.split()).status == 0
    assert np.array_equal(np.load("s.npy"), np.full((4, 5), 13))
    assert np.array_equal(np.load("p.npy"), np.full((4, 5), 15))


def test_one_output_can_be_picked(armlab, two_by_two):
    np.save("a.npy", np.arange(20, dtype=">f4").reshape(5, 4).T)
    assert armlab("run", "two.json", "a.npy", "b.npy", "-o", "product=p.npy").status == 0
    assert np.array_equal(np.load("p.npy"), 5 * np.load("a.npy"))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("none.json photo.ppm -o o.png", "'none.json': there is no such file"),
        ("photo.ppm halve.json -o o.png", "it is a Netpbm picture, not a model"),
        ("halve.json none.png -o o.png", "'none.png': there is no such file"),
        ("halve.json edges.json -o o.png", "it is a pipeline file, not an image"),
        ("halve.json . -o o.png", "'.' is a folder, so -o needs a folder too"),
        ("halve.json a.npy -o o.png", "'a.npy' holds float32, but input 'image' takes uint8"),
        ("halve.json photo.ppm photo.ppm -o o.png", "no input is left for 'photo.ppm'"),
        ("halve.json photo.ppm -o o.txt", "no image or array as .txt"),
        ("halve.json photo.ppm -o none/o.png", "its folder does not exist"),
        ("halve.json photo.ppm -o o.png --backend npu", "there is no back end 'npu'"),
        ("halve.json photo.ppm -o o.png --threads 0", "threads must be"),
        ("edges.json gray.pgm -o o.png", "cannot compile 'edges.json' for 'gray.pgm' (5, 6)"),
        ("two.json a.npy -o s.npy -o p.npy", "input 'b' has no file"),
        ("halve.json photo.ppm -o o.png --pixels 0 1", "goes into 'halve.json' as it is"),
        ("halve.json -o o.png", "input 'image' has no file"),
        ("two.json a=a.npy a=b.npy -o s.npy", "input 'a' is given twice"),
        ("two.json a.npy b.npy -o s.npy", "the graph's outputs are ['sum', 'product']"),
        ("two.json a.npy b.npy -o s.npy -o ./s.npy", "would both be written"),
        ("two.json a.npy b.npy -o s.npy -o p.png", "not float32 gray"),
        ("two.json cut.npy b.npy -o sum=s.npy", "'cut.npy': it is not a whole .npy file"),
        ("two.json objects.npy b.npy -o sum=s.npy", "'objects.npy': it is not a whole .npy"),
        ("two.json empty.npy b.npy -o sum=s.npy", "'empty.npy': shape (0, 5) is empty"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(refused, two_by_two, words, message):
    al.imwrite("gray.pgm", np.zeros((5, 6), np.uint8))
    Path("cut.npy").write_bytes(Path("a.npy").read_bytes()[:-1])
    np.save("objects.npy", np.array([{}]))
    np.save("empty.npy", np.zeros((0, 5), np.float32))
    before = set(Path().iterdir())
    assert message in refused("run", *words.split())
    assert set(Path().iterdir()) == before


def test_wrong_usage_points_to_the_help(refused):
    assert "See `armlab run --help`" in refused("run", "halve.json", "photo.ppm", status=2)


def test_control_characters_in_a_name_are_escaped(refused):
    assert r"'\x1b[2J.json'" in refused("run", "\x1b[2J.json", "-o", "o.png")


def test_raw_frames_take_their_layout_from_options(armlab, refused):
    frame = np.random.default_rng(0).integers(0, 256, (4, 6, 3), np.uint8)
    np.pad(frame.reshape(4, 18), ((0, 0), (0, 2))).tofile("frame.raw")
    words = ("run", "halve.json", "frame.raw", "-o", "small.npy", "--format", "RGB", "--width", "6")
    assert "both the width and the height" in refused(*words)
    assert "its pitch is 20" in refused(*words, "--height", "4")
    assert armlab(*words, "--height", "4", "--pitch", "20").status == 0
    expected = al.ops.scale(frame, None, "area", factor=0.5)
    np.testing.assert_array_equal(np.load("small.npy"), expected)
