"""Trains the packaged keyword spotter on synthetic voices, and writes it and a sound to try it on.

    .venv/bin/python tools/train_keywords.py

It needs espeak-ng, and takes about a minute. The accuracy that it prints is on other synthetic
voices and, if ARMLAB_TEST_DATA has keywords.npz, on MLPerf Tiny's recordings of people.
"""

import os
import subprocess
from pathlib import Path

import numpy as np
import soundfile
from numpy.lib.stride_tricks import sliding_window_view

import armlab as al
from armlab import ops
from armlab.formats.clips.sound import decode
from armlab.graph.graph import structure_of
from armlab.graph.metadata import Metadata, TensorMetadata

FOLDER = Path(__file__).parent.parent / "armlab" / "formats" / "samples"
LABELS = ("silence", "other", "yes", "no", "stop", "go")
OTHERS = (
    *("up", "down", "left", "right", "on", "off", "hello", "one", "two", "three", "four", "five"),
    *("six", "seven", "eight", "nine", "zero", "bed", "bird", "cat", "dog", "happy", "house"),
    *("tree", "wow", "yellow", "light", "please", "music", "open", "close", "water", "what"),
    "time",
)
ACCENTS = ("en-us", "en-gb", "en-gb-scotland", "en-gb-x-rp", "en-029", "en-gb-x-gbclan")
VOICES = ("m1", "m2", "m3", "m4", "m5", "m6", "f1", "f2", "f3", "f5", "klatt", "klatt2", "klatt3")
UNHEARD_VOICES = ("m7", "f4")
RATE = 16_000
LAYERS = ((5, 2, 32), (7, 1, 32))  # each convolution's frames, stride and channels
EPOCHS, BATCH, LEARNING_RATE = 16, 64, 4e-3


def say(word, voice, random):
    accent, pitch, speed = (
        random.choice(ACCENTS),
        random.integers(20, 80),
        random.integers(100, 200),
    )
    command = ["espeak-ng", "--stdout", f"-v{accent}+{voice}", f"-p{pitch}", f"-s{speed}", word]
    samples = decode(subprocess.check_output(command), word).at_rate(RATE)
    loud = np.flatnonzero(abs(samples) > 0.005)
    return samples[loud[0] : loud[-1]][: RATE * 3 // 4] / abs(samples).max()


def examples(voices, spoken, count, random):
    """The features of seconds in which a word is whole, cut off or absent, and their classes."""
    words = [*LABELS[2:] * spoken, *random.choice(OTHERS, 3 * spoken)]
    said = [say(word, random.choice(voices), random) for word in words]
    sounds, classes = np.zeros((count, 3 * RATE), np.float32), np.zeros(count, int)
    for k, pick in enumerate(random.integers(len(words), size=count)):
        if (chance := random.random()) < 0.1:
            continue
        length = int(len(said[pick]) * random.uniform(0.85, 1.15))  # a larger or smaller speaker
        word = np.interp(
            np.linspace(0, len(said[pick]), length), range(len(said[pick])), said[pick]
        )
        word = np.convolve(word, [1, *random.normal(0, 0.3, 3)], "same")  # and another microphone
        classes[k] = LABELS.index(words[pick]) if words[pick] in LABELS else 1
        start = RATE + random.integers(RATE - length)
        if chance < 0.3:
            inside, classes[k] = int(length * random.uniform(0.1, 0.6)), 1
            start = random.choice([RATE + inside - length, 2 * RATE - inside])
        sounds[k, start : start + length] = word * 10 ** random.uniform(-1.3, 0)
    noise = random.standard_normal((count, RATE), np.float32)
    noise[::2] = noise[::2] + 4 * np.roll(noise[::2], 1, 1) + 4 * np.roll(noise[::2], 2, 1)
    level = 10 ** random.uniform(-5, -2.5, (count, 1)) * (random.random((count, 1)) > 0.15)
    features = np.array(ops.mfcc(sounds[:, RATE:-RATE] + noise * level.astype("f4")).numpy())
    for k in np.flatnonzero(classes == 0)[::2]:  # a sliding window starts from zeros
        features[k, : random.integers(49)] = 0
    return features, classes


def gradients(weights, x, classes):
    """Of the cross entropy, through two convolutions along time, a maximum and a dense layer."""
    patches, values = [], [x]
    for (frames, stride, _), w, bias in zip(LAYERS, weights[::2], weights[1::2], strict=False):
        windows = sliding_window_view(values[-1], frames, 1)[:, ::stride].swapaxes(2, 3)
        patches.append(windows.reshape(*windows.shape[:2], -1))
        values.append(np.maximum(patches[-1] @ w + bias, 0))
    pooled = values[-1].max(1)
    logits = pooled @ weights[4] + weights[5]
    error = np.exp(logits - logits.max(1, keepdims=True))
    error = (error / error.sum(1, keepdims=True) - np.eye(len(LABELS), dtype="f4")[classes]) / len(
        x
    )
    found = [pooled.T @ error, error.sum(0)]
    error = (error @ weights[4].T)[:, None] * (values[-1] == pooled[:, None])
    for layer in (1, 0):
        error = error * (values[layer + 1] > 0)
        found[:0] = np.tensordot(patches[layer], error, ([0, 1], [0, 1])), error.sum((0, 1))
        if layer:
            spread = (error @ weights[2].T).reshape(*error.shape[:2], LAYERS[1][0], -1)
            error = np.zeros_like(values[1])
            for tap in range(LAYERS[1][0]):
                error[:, tap : tap + spread.shape[1]] += spread[:, :, tap]
    return found


def train(features, classes, random):
    """With Adam, on features of unit spread. The first layer's weights then take in that scale."""
    spread = features.std((0, 1))
    shapes = [(LAYERS[0][0] * 10, 32), (LAYERS[1][0] * 32, 32), (32, len(LABELS))]
    weights = []
    for shape in shapes:
        weights += [
            random.normal(0, shape[0] ** -0.5, shape).astype("f4"),
            np.zeros(shape[1], "f4"),
        ]
    moments = [np.zeros((2, *each.shape), "f4") for each in weights]
    steps = EPOCHS * len(features) // BATCH
    for step in range(steps):
        batch = random.integers(len(features), size=BATCH)
        found = gradients(weights, features[batch] / spread, classes[batch])
        rate = LEARNING_RATE * min(1, step / 100) * (1 - step / steps)
        for each, (mean, square), gradient in zip(weights, moments, found, strict=True):
            mean += (gradient - mean) / 10
            square += (gradient**2 - square) / 200
            each -= rate * (mean / (np.sqrt(square) + 1e-6) + each / 20)
    weights[0] /= np.tile(spread, LAYERS[0][0])[:, None]
    return weights


def as_graph(weights):
    graph = al.Graph()
    x = graph.input("features", (1, 49, 10, 1), "float32")
    for k, (frames, stride, channels) in enumerate(LAYERS):
        filters = weights[2 * k].T.reshape(channels, frames, *x.shape[2:]).copy()
        options = {"stride": (stride, 1), "padding": "valid", "activation": "relu"}
        x = ops.conv2d(x, filters, weights[2 * k + 1], name=f"conv{k + 1}", **options)
    x = ops.max(x, axis=(1, 2), name="pool")
    x = ops.fully_connected(x, weights[4].T.copy(), weights[5], name="logits")
    graph.output("probabilities", ops.softmax(x, name="probabilities"))
    structure_of(graph).metadata = Metadata(
        name="Keyword spotter",
        description="Hears yes, no, stop and go in a second of MFCCs. Trained on synthetic voices.",
        tensors={"probabilities": TensorMetadata(name="probability", labels=LABELS)},
    )
    return graph


def accuracy(features, classes):
    plan = al.compile(al.sample_model("keywords"))
    heard = [plan.run(x.reshape(1, 49, 10, 1))["probabilities"].argmax() for x in features]
    return f"right on {np.mean(heard == classes):.1%} of {len(classes):,}"


def main():
    random = np.random.default_rng(0)
    weights = train(*examples(VOICES, 80, 10_000, random), random)
    as_graph(weights).save(FOLDER / "keywords.tflite")
    print("Other synthetic voices:", accuracy(*examples(UNHEARD_VOICES, 10, 1000, random)))
    sound = np.zeros(7 * RATE, np.float32)
    for k, word in enumerate(("yes", "no", "hello", "stop", "go")):
        samples = say(word, UNHEARD_VOICES[k % 2], random) / 2
        sound[RATE * (3 + 12 * k) // 10 :][: len(samples)] = samples
    soundfile.write(FOLDER / "keywords.flac", sound, RATE)
    if (recordings := Path(os.environ.get("ARMLAB_TEST_DATA", ""), "keywords.npz")).exists():
        print("People:", accuracy(*people(recordings)))


def people(path):
    """MLPerf Tiny's features are the int8 input of its own model, which has twelve classes."""
    data = np.load(path)
    (taken,) = al.load(path.parent / "models" / "kws_i8.tflite").inputs.values()
    names = [
        "down",
        "go",
        "left",
        "no",
        "off",
        "on",
        "right",
        "stop",
        "up",
        "yes",
        "silence",
        "other",
    ]
    classes = [LABELS.index(names[k]) if names[k] in LABELS else 1 for k in data["labels"]]
    return taken.info.quantization.dequantize(data["features"]), np.array(classes)


if __name__ == "__main__":
    main()
