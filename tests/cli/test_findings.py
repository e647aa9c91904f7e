"""`armlab run` prints boxes and components in the photo's pixels, and draws them."""

from pathlib import Path

import numpy as np

import armlab as al
from armlab import ops
from armlab.formats.samples.scenes import PARCELS, draw_doorstep
from armlab.lab.examples import EXAMPLES


def test_a_doorbell_prints_and_draws_what_it_finds(armlab, refused):
    example = EXAMPLES["doorbell"]
    example.build(*map(al.sample_model, example.models)).save("doorbell.json")
    Path("frames").mkdir()
    for name, parcels in (("one", PARCELS[:1]), ("none", ())):
        frame = ops.convert_color(draw_doorstep(parcels, 320), "rgb", "nv12")
        frame.numpy().tofile(f"frames/{name}_320x240.nv12")
    lines = armlab("run", "doorbell.json", "frames/one_320x240.nv12", "--draw", "a.png").out
    _, _, *sides = next(line.split() for line in lines.splitlines() if line.startswith("label"))
    np.testing.assert_allclose(np.float32(sides), [87, 138, 130, 182], atol=5)
    left, _, right, bottom = map(int, sides)
    edge = al.imread("a.png").numpy()[bottom - 2 : bottom + 2, (left + right) // 2]
    assert [0x56, 0xB4, 0xE9] in edge.tolist()

    lines = armlab("run", "doorbell.json", "frames", "--draw", "drawn").out
    assert (
        "none_320x240.nv12: nothing: the crop is empty" in lines and "one_320x240.nv12: 7 " in lines
    )
    assert sorted(path.suffix for path in Path("drawn").iterdir()) == [".png"] * 2
    assert "--draw needs boxes" in refused("run", "edges.json", "photo.ppm", "--draw", "b.png")
    assert "would overwrite" in refused("run", "doorbell.json", "a.png", "--draw", "a.png")


def test_components_are_listed_with_their_true_count(armlab):
    graph, mask = al.Graph(), np.zeros((8, 12), np.uint8)
    graph.output("count", ops.connected_components(graph.input("x", mask.shape), max_count=1)[4])
    graph.save("parts.json")
    mask[1:4, 2:6] = mask[6, 9] = 1
    al.imwrite("mask.png", mask)
    lines = armlab("run", "parts.json", "mask.png").out.splitlines()
    assert lines[2].split() == ["1", "12", "2", "1", "6", "4"]
    assert lines[-1].startswith("Found 2 components; only the first 1")
