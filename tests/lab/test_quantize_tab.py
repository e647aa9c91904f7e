from pathlib import Path

from helpers.lab_messages import send

import armlab as al


def settled(lab):
    lab._session.wait()
    lab._panels.wait()
    return lab._panels.quantize


def costs(tab):
    return {row.label: row.after for row in tab._costs.rows}


def test_the_tab_follows_ticks_models_and_undo(new_lab):
    al.sample_digits("digits", 20)
    lab = new_lab()
    send(lab, "tab", tab="Quantise")
    tab = settled(lab)
    assert send(tab, "folders") == ["digits"]
    send(tab, "use_folder", path="digits")  # before there is a model
    assert settled(lab)._hint.startswith("Open a float model")

    send(lab, "sample", name="digits")
    assert settled(lab)._result.split == "10 to calibrate, 10 others to judge"
    assert tab._result.quality[0][:3] == ("Top-1", "100.0%", "100.0%")
    before = costs(tab)
    send(tab, "keep", layer="conv2", is_kept=True)
    assert (
        not tab._is_current
        and send(tab, "save", path="a.tflite", replace=False)["status"] == "failed"
    )
    assert [layer.name for layer in settled(lab)._result.layers if layer.is_float] == ["conv2"]
    assert costs(tab)["Weights"] != before["Weights"]

    Path("a.tflite").write_text("mine")
    assert send(tab, "save", path="a.tflite", replace=False)["status"] == "exists"
    send(tab, "open_model")
    assert lab.graph.values["conv1"].dtype == "int8"
    send(lab, "undo")
    send(lab, "tab", tab="Quantise")
    assert settled(lab)._chosen.keep_float == ["conv2"] and tab._is_current

    send(tab, "use_folder", path="nowhere")
    assert settled(lab)._result is None and "no such folder" in tab._hint
    assert send(tab, "start_upload", key=1, files=[{"path": "../a.png", "size": 1}]) is None
