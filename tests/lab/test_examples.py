"""The ready pipelines under Open do what their guides say."""

import numpy as np
import pytest
from helpers.lab_messages import drop, picture, send

import armlab as al
from armlab.formats.images import encode
from armlab.formats.samples.scenes import PARCELS, PARTS_ON_THE_TRAY, draw_doorstep
from armlab.lab.examples import EXAMPLES


def opened(new_lab, name):
    lab = new_lab()
    send(lab, "example", name=name)
    assert lab._notice == "" and not any(node["fault"] for node in lab._pipeline["nodes"])
    return lab


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_has_a_guide_and_a_script_that_gives_its_results(new_lab, name):
    lab = opened(new_lab, name)
    assert lab._pipeline["guide"] and not lab._pipeline["decoder"]
    exec(lab.python, names := {})
    for output, ours in names["outputs"].items():
        np.testing.assert_allclose(ours, lab.outputs[output], atol=1e-3)


def test_the_doorbell_finds_the_labels_and_reads_the_best(new_lab):
    lab = opened(new_lab, "doorbell")
    shown, results = picture(lab), lab.outputs
    assert (shown["channel"], shown["width"], shown["summary"]) == ("boxes", 640, "label")
    centres = results["boxes"][0, : results["count"][0]].reshape(-1, 2, 2).mean(axis=1)[:, ::-1]
    true = np.array([(parcel.x, parcel.y) for parcel in PARCELS]) * 640
    np.testing.assert_allclose(centres[centres[:, 0].argsort()], true, atol=5)
    assert results["digit"].argmax() == PARCELS[abs(true - centres[0]).sum(axis=1).argmin()].digit
    lab.select("decode_mediapipe")  # whose boxes are those in the letterbox
    for ours, theirs in zip(picture(lab)["marks"], shown["marks"], strict=True):
        np.testing.assert_allclose(ours["at"], theirs["at"], atol=0.01)
        assert ours["label"] == theirs["label"] and len(ours["points"]) == 2

    drop(lab, "empty.png", encode(draw_doorstep((), 320), ".png"))
    lab.select("digit")
    assert lab.outputs["count"] == lab.outputs["coverage"] == 0
    assert (picture(lab)["ranking"], picture(lab)["summary"]) == ([], "nothing: the crop is empty")
    send(lab, "example", name="doorbell")
    assert lab.outputs["count"] == 2


def test_the_inspection_counts_the_parts(new_lab):
    lab = opened(new_lab, "inspection")
    assert lab.outputs["count"] == len(picture(lab)["marks"]) == PARTS_ON_THE_TRAY
    lab.set_parameters("connected_components", max_count=10)
    assert picture(lab)["summary"].startswith("20 components; only the first 10")
    gray, mask = (lab._tensors.contents[name].array for name in ("gray", "adaptive_threshold"))
    assert np.percentile(gray[mask == 0], 95) > np.percentile(gray[mask > 0], 5)
    drop(lab, "mosaic.png", encode(mosaic := np.full((40, 60), 9, np.uint8), ".png"))
    np.testing.assert_equal(lab.inputs["raw"], mosaic)


def test_state_is_a_block_that_lasts_through_every_step(new_lab):
    graph = al.Graph()
    x, total = graph.input("x", (8, 8), "float32"), graph.state("total", (8, 8))
    graph.update(total, total + x)
    graph.output("y", al.ops.sqrt(al.ops.gaussian_blur(total)))
    view = al.compile(graph).show()
    kept = [each for each in view._arena["occupants"] if each.state == "kept"]
    assert (kept[0].start, kept[0].end, kept[0].size) == (0, len(view._arena["steps"]), 256)
    assert {each.state for each in view._arena["occupants"]} == {"", "kept", "next"}
    view.close()
