"""What needs no connection: hosts that are refused, and the choice of the big cores."""

import os
import subprocess
import sys

import pytest
from helpers.boards import DOT, linux_files

import armlab as al
from armlab.cli import main
from armlab.errors import ArgumentError, BoardError
from armlab.targets import host
from armlab.targets.linux_cores import big_cores, cores_in
from armlab.targets.ssh import check_host

A53, A55, A72, A76, OTHER = 0xD03, 0xD05, 0xD08, 0xD0B, 0xFFF


@pytest.fixture(autouse=True)
def no_ssh(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))


@pytest.mark.parametrize(
    "text",
    ["", "-V", "-oUser=a", "pi@-V", "ssh://-V", "a b", "a;b", "$(a)", "a\nb", "a@b@c", "a/b", 7],
)
def test_a_host_is_never_an_option_or_shell_text(text):
    with pytest.raises(ArgumentError, match="not a host for ssh"):
        al.Board(text)


def test_hosts_as_people_write_them():
    for text in ("garage", "pi@a-b.local", "a.b@192.0.2.7", "ssh://pi@a:2222", "pi@fe80::1%eth0"):
        assert check_host(f" {text}\n") == text
    with pytest.raises(ArgumentError, match=r"ssh://pi@garage:2222$"):
        al.Board("pi@garage:2222")
    with pytest.raises(BoardError, match="needs the program ssh"):
        al.Board("pi@garage")


def test_a_mistyped_core_is_not_taken_for_a_host(capsys):
    assert main(["memory", "model.tflite", "--target", "cortex-a99"]) == 1
    assert "there is no target 'cortex-a99'" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("cores", "big"),
    [
        ([(A72, 1024)] * 4, [0, 1, 2, 3]),
        ([(A53, None)] * 2, [0, 1]),
        ([(A55, 414)] * 2 + [(A76, 1024), (A76, 1002)], [2, 3]),
        ([(A53, None), (A53, None), (A72, None)], [2]),
        ([(OTHER, 1024), (OTHER, 280), (OTHER, 860)], [0, 2]),
    ],
)
def test_little_cores_are_left_out(cores, big):
    files = linux_files(*((part, DOT, capacity) for part, capacity in cores))
    assert [core.number for core in big_cores(cores_in(files))] == big


def test_armlab_itself_counts_only_the_big_cores_that_it_may_use(tmp_path, monkeypatch):
    for path, text in linux_files(*[(A55, DOT, 414)] * 4, *[(A76, DOT, 1024)] * 2).items():
        (tmp_path / path[1:]).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path[1:]).write_text(text)
    monkeypatch.setattr(os, "uname", lambda: os.uname_result(["Linux", "", "", "", "aarch64"]))
    big = host.own_big_cores(tmp_path)
    monkeypatch.setattr(host, "own_big_cores", lambda: big)
    monkeypatch.setattr(host, "cpu_quota", lambda: None)
    for usable, count in [(range(6), 2), ((3, 4), 1), ((0, 1, 2), 3)]:
        monkeypatch.setattr(host, "usable_cores", lambda usable=usable: set(usable))
        assert host.thread_count() == count


@pytest.mark.skipif(sys.platform != "linux" or len(host.usable_cores()) < 2, reason="one core")
def test_a_run_moves_its_caller_to_a_big_core_and_leaves_it_free():
    little, big = sorted(host.usable_cores())[:2]
    code = f"""if True:
        import os, threading, armlab as al, numpy as np
        from armlab._native import lib
        graph = al.Graph()
        graph.output("y", al.ops.median_blur(graph.input("x", (480, 640))))
        plan, before = al.compile(graph, threads=2), set(os.listdir("/proc/self/task"))
        lib.al_threads_prefer([{big}], 1)
        os.sched_setaffinity(0, [{little}]), os.sched_setaffinity(0, [{little}, {big}])
        plan.run(np.zeros((480, 640), "uint8"))
        (worker,) = set(os.listdir("/proc/self/task")) - before
        print(*os.sched_getaffinity(int(worker)), len(os.sched_getaffinity(0)))
    """
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == f"{little} 2\n"
