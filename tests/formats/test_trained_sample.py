"""The sample that downloads its weights, here from a stand-in for the Hub."""

import json

import numpy as np
import pytest
from safetensors.numpy import save_file

import armlab as al
from armlab.formats.samples.mobilenet import STAGES


def timm_weights():
    """Zeros in timm's names and shapes, but for a bias that picks the second of three classes."""
    layers, channels = [("conv_stem", "bn1", (32, 3, 3, 3))], 32
    for stage, (expansion, outputs, count, _) in enumerate(STAGES):
        for index in range(count):
            wide, block = channels * expansion, f"blocks.{stage}.{index}"
            shapes = [(wide, channels, 1, 1), (wide, 1, 3, 3), (outputs, wide, 1, 1)]
            keys = ["conv_pw", "conv_dw", "conv_pwl"] if expansion > 1 else ["conv_dw", "conv_pw"]
            for place, (key, shape) in enumerate(zip(keys, shapes[-len(keys) :], strict=True), 1):
                layers.append((f"{block}.{key}", f"{block}.bn{place}", shape))
            channels = outputs
    weights = {
        "classifier.weight": np.zeros((3, 8), "f4"),
        "classifier.bias": np.float32([0, 5, 0]),
    }
    for key, norm, shape in [*layers, ("conv_head", "bn2", (8, channels, 1, 1))]:
        weights[f"{key}.weight"] = np.zeros(shape, "f4")
        for part in ("weight", "bias", "running_mean", "running_var"):
            weights[f"{norm}.{part}"] = np.zeros(shape[0], "f4")
    return weights


def test_it_knows_its_preprocessing_and_its_classes(tmp_path, monkeypatch):
    save_file(timm_weights(), tmp_path / "model.safetensors")
    names = {"0": "tench, Tinca tinca", "1": "goldfish, Carassius auratus", "2": "shark"}
    (tmp_path / "config.json").write_text(json.dumps({"id2label": names}))
    monkeypatch.setattr(
        "huggingface_hub.hf_hub_download", lambda _, file, revision: tmp_path / file
    )
    model, photo = al.sample_model("mobilenet_v2"), al.sample_image()
    scores = al.compile(al.preprocess(model, photo)).run(photo)["probabilities"]
    assert model.labels["probabilities"][scores.argmax()] == "goldfish"
    (tmp_path / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(al.ArmlabError, match="the download of 'mobilenet_v2' is damaged"):
        al.sample_model("mobilenet_v2")
