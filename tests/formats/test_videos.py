"""Videos are read upright, in their true colours and to their last good frame."""

import av
import numpy as np
import pytest
from helpers.clips import COLOUR, number_of, picture, write_clip

import armlab as al
from armlab import ops
from armlab.errors import FormatError

KINDS = {"mp4": "libx264", "mkv": "libx264", "mts": "libx264", "avi": "mjpeg", "y4m": "rawvideo"}


@pytest.mark.parametrize("ending", KINDS)
def test_frames_come_in_order_and_in_any_order(tmp_path, ending):
    video = al.read_video(write_clip(tmp_path / f"a.{ending}", 70, KINDS[ending]))
    assert [number_of(frame) for frame in video] == list(range(70))
    assert (video.count, video.rate, video.size, video.problem) == (70, 25, (48, 64), "")
    wanted = [69, 3, 4, 4, 40, 37, 0, 68]
    assert [number_of(video.frame(k).rgb()) for k in wanted] == wanted
    assert video.seconds(50) == pytest.approx(2)


@pytest.mark.parametrize(("turn", "mirror"), [(90, 0), (180, 0), (270, 0), (0, 1), (90, 1)])
def test_a_phones_turn_is_honoured(tmp_path, turn, mirror):
    path = write_clip(tmp_path / "a.mov", 1, turn=turn, mirror=mirror)
    upright = np.rot90(picture(0), turn // 90)[:, :: -1 if mirror else 1].astype(int)
    (rgb,), (nv12,) = al.read_video(path), al.read_video(path, "nv12")
    assert abs(rgb - upright).mean() < 2
    assert abs(ops.convert_color(nv12, "nv12", "rgb").numpy() - upright).mean() < 2


def test_yuv_is_the_decoders_own_unless_the_pipeline_means_another_standard(tmp_path):
    video = al.read_video(path := write_clip(tmp_path / "a.mp4", 1, bt709=True), "i420")
    with av.open(path) as file:
        np.testing.assert_array_equal(*video, next(file.decode(video=0)).to_ndarray())
    assert (video.standard, video.full_range) == ("bt709", False)
    as_bt601 = ops.convert_color(video.frame(0).yuv("nv12", "bt601", False), "nv12", "rgb")
    for rgb in (video.frame(0).rgb(), as_bt601.numpy()):
        np.testing.assert_allclose(rgb[4, 4], COLOUR, atol=4)


@pytest.mark.parametrize("ending", ["mp4", "mkv", "avi"])
def test_a_cut_file_gives_its_good_frames_and_then_an_error(tmp_path, ending):
    options = {"movflags": "faststart"} if ending == "mp4" else {}
    path = write_clip(tmp_path / f"a.{ending}", 70, KINDS[ending], **options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    video, numbers = al.read_video(path), []
    with pytest.raises(
        FormatError, match=rf"a\.{ending}' is cut short or damaged after \d+ frames"
    ):
        numbers.extend(number_of(frame) for frame in video)
    assert 10 < len(numbers) == video.count < 70 and "cut short" in video.problem
    assert numbers == sorted(set(numbers)) and numbers[:10] == list(range(10))


def test_what_is_no_video_is_refused_by_name(tmp_path):
    whole = write_clip(tmp_path / "whole.mp4").read_bytes()
    playlist = b"ffconcat version 1.0\nfile whole.mp4\n"
    for data in (b"", b"hello", whole[:900], playlist):
        (tmp_path / "a.mp4").write_bytes(data)
        with pytest.raises(FormatError, match=r"cannot read '.*a\.mp4'"):
            al.read_video(tmp_path / "a.mp4")
    with pytest.raises(FormatError, match=r"use al\.read_video"):
        al.imread(tmp_path / "whole.mp4")


@pytest.mark.parametrize("ending", ["mp4", "webm"])
def test_a_written_clip_reads_back(tmp_path, ending):
    al.write_video(
        path := tmp_path / f"a.{ending}", (picture(k, (47, 63)) for k in (0, 20, 40)), 10
    )
    video = al.read_video(path)
    assert (video.rate, video.size) == (10, (48, 64))
    np.testing.assert_allclose([number_of(frame) for frame in video], [0, 20, 40], atol=1)
    np.testing.assert_allclose(video.frame(0).rgb()[4, 4], COLOUR, atol=6)


@pytest.mark.parametrize(
    "frames", [[], picture(0), [picture(0), picture(1, (8, 8))], [np.zeros((8, 8))], 3]
)
def test_a_clip_that_cannot_be_written_leaves_the_old_file(tmp_path, frames):
    (path := tmp_path / "a.mp4").write_bytes(b"old")
    with pytest.raises(al.ArmlabError):
        al.write_video(path, frames)
    assert path.read_bytes() == b"old"
