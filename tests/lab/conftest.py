from importlib.resources import files

import numpy as np
import pytest

import armlab as al
from armlab import ops
from armlab.lab.inputs.samples import drawn_seven

WORDS = "zero one two three four five six sept eight nine"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder, with a model, labels, pipelines, frames and a folder of photos."""
    monkeypatch.chdir(tmp_path)
    for name in ("digits.tflite", "digits_int8.tflite"):
        (tmp_path / name).write_bytes((files("armlab.formats.samples") / name).read_bytes())
    (tmp_path / "words.txt").write_text(WORDS.replace(" ", "\n"))
    gray = drawn_seven().data.array[::2, ::2]
    rgb = np.dstack([gray, gray, gray // 2 + 20])
    al.imwrite("seven.png", rgb)
    for pixel_format in ("nv12", "nv21", "i420"):
        ops.convert_color(rgb, "rgb", pixel_format).numpy().tofile(f"seven_56x56.{pixel_format}")
    (tmp_path / "photos").mkdir()
    al.imwrite("photos/1_gray.png", gray)
    al.imwrite("photos/2_rgb.png", rgb[4:])
    (tmp_path / "photos/3_cut.png").write_bytes((tmp_path / "seven.png").read_bytes()[:60])
    al.imwrite("photos/4_rgba.png", np.dstack([rgb, gray | 255])[:, 6:])

    edges = al.Graph()
    x = ops.convert_color(edges.input("image", (48, 64, 3)), "rgb", "gray")
    edges.output("edges", ops.magnitude(*ops.sobel(x)))
    edges.save("edges.json")
    camera = al.Graph()
    camera.output("rgb", ops.convert_color(camera.input("frame", (72, 64)), "nv12", "rgb"))
    camera.save("camera.json")
    return tmp_path
