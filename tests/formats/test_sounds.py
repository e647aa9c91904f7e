"""A sound gives the same samples however it was saved, and a plan can take it in pieces."""

import numpy as np
import pytest
import soundfile

import armlab as al
from armlab import ops
from armlab.errors import FormatError


def chord(rate, seconds=0.5):
    times = np.arange(int(rate * seconds)) / rate
    return sum(np.sin(2 * np.pi * hertz * times) for hertz in (440, 3000)) / 4


@pytest.mark.parametrize(
    ("rate", "channels", "form", "depth"),
    [
        (16000, 1, "WAV", "PCM_16"),
        (8000, 1, "WAV", "PCM_U8"),
        (8000, 1, "WAV", "ULAW"),
        (11025, 2, "WAV", "PCM_16"),
        (22050, 1, "WAV", "PCM_32"),
        (44100, 2, "WAVEX", "PCM_24"),
        (48000, 6, "WAVEX", "FLOAT"),
        (96000, 2, "RF64", "DOUBLE"),
        (44100, 2, "FLAC", "PCM_24"),
    ],
)
def test_every_rate_and_depth_gives_the_same_sound(tmp_path, rate, channels, form, depth):
    samples = np.tile(chord(rate)[:, None], channels)
    soundfile.write(path := tmp_path / "a.wav", samples, rate, depth, format=form)
    read = al.read_sound(path)
    assert read.dtype == "float32" and abs(len(read) - 8000) <= 1
    tolerance = 0.02 if rate == 8000 else 1e-3  # they have 8 bits
    np.testing.assert_allclose(read[400:7600], chord(16000)[400:7600], atol=tolerance)


def test_a_pitch_that_the_new_rate_cannot_hold_does_not_fold_down(tmp_path):
    whistle = np.sin(2 * np.pi * 9000 * np.arange(48000) / 48000) / 2
    soundfile.write(path := tmp_path / "a.wav", whistle, 48000, "FLOAT")
    assert abs(al.read_sound(path)[400:-400]).max() < 1e-3


def test_pieces_have_a_microphones_own_numbers_and_end_in_silence(tmp_path):
    numbers = np.array([-32768, -1, 0, 1, 32767], np.int16)
    soundfile.write(path := tmp_path / "a.wav", numbers, 16000)
    pieces = al.read_sound(path, piece=3, dtype="int16")
    assert pieces.tolist() == [[-32768, -1, 0], [1, 32767, 0]]


def test_a_cut_file_is_refused_but_one_from_a_pipe_is_read(tmp_path):
    soundfile.write(path := tmp_path / "a.wav", chord(16000), 16000)
    whole = path.read_bytes()
    for length in (0, 20, 44, 5000):
        path.write_bytes(whole[:length])
        with pytest.raises(FormatError, match=r"a\.wav"):
            al.read_sound(path)
    path.write_bytes(whole[:4] + b"\xff" * 4 + whole[8:40] + b"\xff" * 4 + whole[44:])
    assert len(al.read_sound(path)) == 8000


def test_slaneys_bands_have_equal_areas_and_peak_where_they_should():
    tone = np.sin(2 * np.pi * 1000 * np.arange(2048) / 16000).astype("f4")
    click = np.eye(1, 2048, 1024, "f4")[0]  # its spectrum is flat, and 1 high
    options = {"frame": 2048, "bands": 29, "low": 0, "high": 1000 * 6.4 ** (15 / 27), "power": 2}
    levels = [ops.log_mel(x, scale="slaney", **options).numpy()[0] for x in (tone, click)]
    assert levels[0].argmax() == 14  # the edges are a mel apart, and 1 kHz is 15 mels
    np.testing.assert_allclose(np.exp(levels[1]), 2048 / 16000, rtol=0.01)


def front_end():
    graph = al.Graph()
    sound = ops.sliding_window(graph.input("sound", (1600,), "int16"), 1760)
    graph.output("features", ops.sliding_window(ops.mfcc(sound), 49))
    return graph


def test_pieces_give_the_features_of_the_whole_second_in_under_16_kb():
    sound = np.random.default_rng(0).integers(-9000, 9000, 32000, np.int16)
    plan = al.compile(front_end(), threads=1)
    last = [plan.run(piece)["features"] for piece in sound.reshape(-1, 1600)][-1]
    np.testing.assert_allclose(last, ops.mfcc(sound[-15840:]).numpy(), atol=1e-4)
    # The stack is the program's, whatever it runs.
    assert sum(part.bytes for part in plan.footprint.ram_parts if part.name != "stack") < 16_000
