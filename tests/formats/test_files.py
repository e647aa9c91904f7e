import os
import resource
import stat

import numpy as np
import pytest

import armlab as al
from armlab.formats.files import MAX_FILE_BYTES, read_bytes, write_atomically


def test_a_failed_write_keeps_the_old_file_and_leaves_no_draft(tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    path = tmp_path / "kept"
    path.write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(al.ArmlabError, match=r"cannot write '.*kept': No space left"):
        write_atomically(path, b"new")
    assert path.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [path]


def saved_graph(path, length):
    graph = al.Graph()
    graph.output("y", al.ops.add(graph.input("x", (length,)), np.ones(length, "uint8")))
    graph.save(path)


def saved_image(path, length):
    al.imwrite(path, np.ones((1, length), "uint8"))


def saved_trace(path, length):
    graph = al.Graph()
    graph.output("y", al.ops.abs(graph.input("x", (1,))))
    al.compile(graph).profile(np.ones(1, "uint8"), runs=length // 10).save(path)


@pytest.mark.parametrize(
    ("name", "save"), [("a.json", saved_graph), ("a.pgm", saved_image), ("t.json", saved_trace)]
)
def test_a_save_that_runs_out_of_room_half_way_keeps_the_earlier_file(tmp_path, name, save):
    save(path := tmp_path / name, 10)
    earlier, limits = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, limits[1]))
    try:
        with pytest.raises(al.ArmlabError, match=f"cannot write '.*{name}': File too large"):
            save(path, 5000)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (earlier, [path])
    save(path, 5000)
    assert len(path.read_bytes()) > 5000


def test_a_file_with_no_end_is_refused(monkeypatch):
    monkeypatch.setattr("armlab.formats.files.MAX_FILE_BYTES", 1 << 22)
    with pytest.raises(al.ArmlabError, match="'/dev/zero': it goes on past the limit"):
        al.load("/dev/zero")


def test_a_write_keeps_links_and_permissions(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.write_bytes(b"old")
    target.chmod(0o640)
    link.symlink_to(target)
    write_atomically(link, b"new")
    assert link.is_symlink()
    assert (target.read_bytes(), stat.S_IMODE(target.stat().st_mode)) == (b"new", 0o640)


def test_a_pipe_is_written_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_atomically(pipe, b"through")
        assert reader.read() == b"through"
    assert pipe.is_fifo()


def test_the_longest_name_and_the_home_folder_work(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    write_atomically("~/" + "n" * 255, b"data")
    assert read_bytes(tmp_path / ("n" * 255)) == b"data"


def test_missing_files_and_folders_raise_the_built_in_error(tmp_path):
    with pytest.raises(FileNotFoundError, match="none': there is no such file"):
        read_bytes(tmp_path / "none")
    with pytest.raises(FileNotFoundError, match="its folder does not exist"):
        write_atomically(tmp_path / "none" / "file", b"")


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(al.ArmlabError, match="past the limit"):
        read_bytes(tmp_path / "huge")


@pytest.mark.parametrize(
    ("path", "message"), [(3, "not int"), ("a\0b", "null character"), (".", "Is a directory")]
)
def test_what_is_not_a_file_is_named(path, message):
    with pytest.raises(al.ArmlabError, match=message):
        read_bytes(path)
