"""The Trace tab of a Lab."""

import numpy as np
import pytest
from helpers.lab_messages import add, send

import armlab as al
from armlab import ops
from armlab.formats.scene import draw_scene


def traced(lab):
    lab._session.wait()
    lab._panels.wait()
    lab._panels.trace._worker.wait()
    return lab._panels.trace._shown


def test_the_worst_value_of_a_layer_is_traced_back_to_its_bytes(new_lab):
    lab = new_lab(al.sample_model("digits_int8"))
    send(lab, "sample", name="digits", role="compare")
    traced(lab)
    layer = [each for each in lab._panels.compare._shown["layers"] if each["operator"] == "conv2d"][
        1
    ]
    send(lab._panels.compare, "follow", name=layer["name"])
    shown = traced(lab)
    (element,) = shown["trail"]
    assert shown["worked"] == element["value"]
    ours, theirs = (float(e["real"].replace("−", "-")) for e in (element, shown["other"]))
    assert abs(ours - theirs) == pytest.approx(layer["max"], abs=1e-3)

    pixel, weight = next(
        r["reads"] for r in shown["stages"][0]["rows"][1:] if "bytes" in r["reads"][0]
    )
    send(lab._panels.trace, "follow", name=pixel["name"], index=pixel["index"])
    assert traced(lab)["trail"] == [element, pixel]
    assert lab.plan
    send(lab._panels.trace, "bytes")
    assert lab._tab == "Memory"
    held = lab._panels.memory._bytes.tensor.numpy().tobytes()
    assert held[pixel["offset"] :][:1].hex() == pixel["bytes"]

    send(lab, "tab", tab="Trace")
    send(lab._panels.trace, "back", length=1)
    send(lab._panels.trace, "follow", name=weight["name"], index=weight["index"])
    assert "constant" in traced(lab)["remark"]
    send(lab._panels.trace, "bytes")
    assert "weights lie outside" in lab._panels.trace._failure.text


def test_a_click_in_the_picture_picks_the_value_to_trace(new_lab):
    lab = new_lab()
    add(lab, "flip")
    send(lab, "tab", tab="Trace")
    traced(lab)
    lab._preview._worker.wait()
    send(lab._preview, "pick", row=5, column=7)
    (read,) = traced(lab)["stages"][0]["rows"][0]["reads"]
    assert (read["name"], read["index"], read["value"]) == (
        "image",
        [5, 632, 0],
        str(draw_scene()[5, 632, 0]),
    )


def test_following_a_layer_opens_the_same_element_after_other_threads_and_back(new_lab):
    lab = new_lab(al.sample_model("digits_int8"))
    send(lab, "sample", name="digits", role="compare")
    opened = []
    for threads in (1, 2, 1):
        lab.threads = threads
        send(lab, "tab", tab="Compare")
        traced(lab)
        send(lab._panels.compare, "follow", name="conv2")
        shown = traced(lab)
        opened.append((shown["trail"], shown["other"]))
    assert opened[0][1] and opened == 3 * opened[:1]


def test_a_magnitude_reads_the_complex_number_at_its_own_index(new_lab):
    graph = al.Graph()
    spectrum = ops.rfft2(graph.input("x", (3, 4, 16), "float32"), name="spectrum")
    graph.output("size", ops.complex_abs(spectrum, name="size"))
    lab = new_lab(graph)
    send(lab, "tab", tab="Trace")
    lab._panels.trace.follow("size", (2, 3, 7))
    shown = traced(lab)
    reads = [read for stage in shown["stages"] for row in stage["rows"] for read in row["reads"]]
    places = {(read["name"], *read["index"]) for read in reads if "bytes" in read}
    assert places == {("spectrum", 2, 3, 7)}
    assert np.float32(shown["worked"]) == np.float32(shown["trail"][0]["value"])
    assert lab._panels.trace._still().title == f"size[2, 3, 7] = {shown['worked']}"
