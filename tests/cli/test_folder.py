from pathlib import Path

import numpy as np
import pytest
from helpers.backends import noise

import armlab as al
from armlab import ops

SIZES = {"a.png": (8, 12, 3), "b é.PPM": (20, 6, 3), "c[red].bmp": (8, 12, 3), "z.png": (4, 4)}


@pytest.fixture
def photos(armlab):
    Path("photos/deeper.png").mkdir(parents=True)
    Path("photos/notes.txt").write_text("no image")
    Path("photos/.hidden.png").write_text("no image")
    for name, shape in SIZES.items():
        al.imwrite(f"photos/{name}", noise(shape))


def names(folder):
    return sorted(path.name for path in Path(folder).iterdir())


def test_each_file_is_run_at_its_own_size(armlab, photos):
    result = armlab("run", "halve.json", "photos", "-o", "out/small")
    assert result.status == 0
    assert result.out == "Ran 4 files of 'photos', and passed over 2 other names.\n"
    assert "4/4" in result.err
    assert names("out/small") == list(SIZES)
    for name in SIZES:
        expected = ops.scale(al.imread(f"photos/{name}"), None, "area", factor=0.5)
        np.testing.assert_array_equal(al.imread(f"out/small/{name}"), expected)


def test_bad_files_are_named_and_the_rest_is_kept(armlab, photos):
    Path("photos/a.png").write_bytes(Path("photos/a.png").read_bytes()[:60])
    Path("photos/gone.jpg").symlink_to("nowhere")
    Path("out/c[red].png").mkdir(parents=True)
    result = armlab("run", "edges.json", "photos", "-o", "out", "--ending", "PNG")
    assert result.status == 1
    *causes, total = (line for line in result.err.splitlines() if line.startswith("armlab: "))
    bad = ["a.png", "c[red].bmp", "gone.jpg", "z.png"]  # the last is gray already
    assert all(f"'photos/{name}'" in cause for name, cause in zip(bad, causes, strict=True))
    assert total == "armlab: 4 of 5 files failed"
    assert names("out") == ["b é.png", "c[red].png"]


def test_results_get_a_format_that_holds_them_and_never_one_name(armlab, photos):
    graph = al.Graph()
    x, offset = graph.input("image", (8, 8, 3)), graph.input("offset", (1,))
    graph.output("same", ops.add(x, offset))
    graph.output("real", ops.cast(x, "float32"))
    graph.save("two.json")
    np.save("offset.npy", np.zeros(1, np.uint8))
    for name in ("a.ppm", "a.ppm.png"):
        al.imwrite(f"photos/{name}", noise((2, 2, 3)))
    assert armlab("run", "two.json", "photos", "offset.npy", "-o", "s", "-o", "r").status == 0
    assert len(names("s")) == 6
    assert names("r")[:4] == ["a.png.npy", "a.ppm.npy", "a.ppm.png.npy", "b é.npy"]
    np.testing.assert_array_equal(np.load("r/a.png.npy"), al.imread("photos/a.png"))


def test_a_classifier_names_each_files_class(armlab, photos):
    al.sample_model("digits_int8").save("digits.json")
    lines = armlab("run", "digits.json", "photos", "-o", "scores").out.splitlines()
    alone = armlab("run", "digits.json", "photos/z.png").out.splitlines()[2].split()
    assert lines[3] == f"photos/z.png: {' '.join(alone)}"
    assert np.load("scores/z.npy").shape == (1, 10)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("photos -o photos/../photos", "would overwrite 'photos'"),
        ("photos -o halve.json", "would overwrite 'halve.json'"),
        ("photos -o edges.json", "needs a folder too"),
        ("photos/deeper.png -o out", "holds no images"),
        ("photos -o out --backend npu", "there is no back end 'npu'"),
    ],
)
def test_a_mistake_is_said_once_before_any_file(refused, photos, words, message):
    assert message in refused("run", "halve.json", *words.split())
    assert not Path("out").exists()
