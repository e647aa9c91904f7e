"""Plans on a board: a real ssh and sshd on loopback, with the runner under qemu."""

import json
import os
import pickle
import signal
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from helpers.backends import edges, graph_of, noise
from helpers.boards import DOT, HOST, fake_board
from helpers.exports import with_custom_operators
from helpers.lab_messages import send

import armlab as al
from armlab.cli import main
from armlab.errors import (
    AllocationError,
    BackendError,
    BoardError,
    CallbackError,
    CancelledError,
)
from armlab.targets import board as board_module

PHOTO = noise((240, 320, 3))
EDGES = graph_of(edges, PHOTO)


class Misbehaving:
    """Its element chooses how. With 0 it only prints."""

    c = """
    #include <unistd.h>
    const char *invoke(const al_context *context, const al_tensor *in, const al_tensor *out) {
      const volatile int32_t *x = in[0].data;
      if (*x == 1) *(volatile int32_t *)16 = 1;
      while (*x == 2) continue;
      *(int32_t *)out[0].data = (int32_t)write(1, "chatter", 7);
      return NULL;
    }
    """

    def prepare(self, context, x):
        return x


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with fake_board(tmp_path_factory.mktemp("board")) as fake:
        yield fake


@pytest.fixture
def fake(server, monkeypatch):
    server.reset()
    monkeypatch.setenv("PATH", server.path)
    monkeypatch.setattr(board_module, "_boards", {})
    return server


@pytest.fixture
def odd_plan(fake):
    odd = al.custom_op("odd", dtypes=["int32"])(Misbehaving)
    with al.compile(graph_of(odd, choice(0)), target=al.Board(HOST)) as plan:
        yield plan


def choice(number):
    return np.array([number], "int32")


def assert_same(found, expected):
    assert found.keys() == expected.keys()
    for name in expected:
        np.testing.assert_array_equal(found[name], expected[name], name, strict=True)


def wait_until(is_so):
    deadline = time.monotonic() + 120
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(pid):
    return not Path(f"/proc/{pid}/exe").exists()


def test_a_board_is_known_by_its_big_cores_and_a_pickle_connects_nowhere(fake):
    board = al.Board(HOST, flash="1MB")
    assert (board.core, board.isa, board.cores, board.big_cores) == (
        "cortex-a76",
        "neondot",
        1,
        (1,),
    )
    assert (board.ram, board.flash, board.clock) == (512_000_000, 1_000_000, 2_048_000_000)
    assert "1 × cortex-a55, 1 × cortex-a76" in repr(board)
    clients = fake.clients
    plan = pickle.loads(pickle.dumps(al.compile(EDGES, target=board)))
    assert plan.target == board and plan.footprint.ram and fake.clients == clients
    fake.become("aarch64", "max", *[(0xD81, f"{DOT} i8mm", None)] * 3)
    assert repr(al.Board(f"ssh://{HOST}")).endswith("3 × cortex-a720; neoni8mm on 3 threads>")
    fake.become("armv7l", "cortex-a7", (0xD03, "neon vfpv4 idiva", None))
    assert al.Board(HOST).core == "cortex-a7"


def test_a_pipeline_runs_and_is_timed_there_on_the_big_core(fake, tmp_path):
    with al.compile(EDGES, target=al.Board(HOST), optimize="memory") as plan:
        for photo in (PHOTO, PHOTO, PHOTO[::-1], al.Tensor.from_numpy(PHOTO)):
            assert_same(plan.run(photo), al.compile(EDGES).run(photo))
        pid = fake.runner_pid
        assert os.sched_getaffinity(pid) == {1}
        assert not list(fake.temporary.iterdir())
        profile = plan.profile(PHOTO, runs=3)
        with pytest.raises(BackendError, match=f"{HOST}, and runs only there"):
            plan.stepper(PHOTO)
    wait_until(lambda: has_ended(pid))
    assert profile.step_seconds.shape == (3, len(plan.steps)) and profile.run_seconds.min() > 0
    assert all(rate.share is None for rate in profile.roofline())
    profile.save(tmp_path / "report.html", budget=plan.footprint.ram - 1)
    page = (tmp_path / "report.html").read_text()
    assert f"{HOST}: cpu (neondot), 1 thread" in page and "1 B over" in page
    assert "RAM of the export" in page and f"{plan.footprint.ram:,} bytes" in page


def test_the_manuals_example_runs(fake, capsys):
    page = (Path(__file__).parents[2] / "docs/boards.md").read_text("utf-8")
    example = page.split("```py\n")[1].split("```")[0].replace("pi@raspberrypi.local", HOST)
    model, digit = al.sample_model("digits_int8"), noise((1, 28, 28, 1)).view("int8")
    exec(example, {"al": al, "model": model, "digit": digit})
    assert str(al.compile(model).run(digit)) in capsys.readouterr().out


def test_more_threads_than_big_cores_take_the_little_ones_too(fake):
    with al.compile(EDGES, target=al.Board(HOST), threads=2) as plan:
        assert_same(plan.run(PHOTO), al.compile(EDGES).run(PHOTO))
        assert 0 in os.sched_getaffinity(fake.runner_pid)
        assert plan.profile(PHOTO, runs=2).threads == 2


def test_state_outlasts_a_failure_and_a_lost_connection(fake):
    graph, x = with_custom_operators(), np.ones((4, 8), "float32")
    plan, host = al.compile(graph, target=al.Board(HOST)), al.compile(graph)
    assert_same(plan.run(x), host.run(x))
    with pytest.raises(CallbackError, match=f"on {HOST}, node 'running_total.*failed: too low$"):
        plan.run(x * -1e9)
    assert len(plan.profile(x, runs=5000).run_seconds) == 5000
    assert_same(plan.run(x), host.run(x))
    os.kill(client := fake.clients[-1], signal.SIGTERM)
    wait_until(lambda: has_ended(client))
    assert_same(plan.run(x), host.run(x))


def test_a_crash_a_stop_and_a_lost_connection_end_the_run_and_the_runner(fake, odd_plan):
    with pytest.raises(BoardError, match=f"{HOST}: the plan crashed"):
        odd_plan.run(choice(1))
    for stop, error, message in (
        (odd_plan.cancel, CancelledError, "cancelled"),
        (lambda: os.kill(fake.clients[-1], signal.SIGTERM), BoardError, f"to {HOST} was lost"),
    ):
        assert odd_plan.run(choice(0))["0"] == 7
        threading.Timer(0.3, stop).start()
        with pytest.raises(error, match=message):
            odd_plan.run(choice(2))
        wait_until(lambda: has_ended(fake.runner_pid))


def test_a_board_that_cannot_take_the_program_says_why(fake, odd_plan):
    for command, script, message in (
        ("head", '/usr/bin/head "$@" >/dev/full', "its disk is full"),
        ("chmod", "true", "may not run programs from that folder"),
        ("uname", "echo Linux armv7l", "wrong architecture.*is now 'Linux armv7l'"),
    ):
        fake.replace(command, script)
        with pytest.raises(BoardError, match=message):
            odd_plan.run(choice(0))
        wait_until(lambda: not list(fake.temporary.iterdir()))
        fake.reset()
    assert odd_plan.run(choice(0))["0"] == 7


def test_a_folder_is_only_a_name_and_a_plan_must_fit(fake):
    folder = fake.folder / "a 'b' $(c); d"
    plan = al.compile(EDGES, target=(board := al.Board(HOST, folder=str(folder))))
    with pytest.raises(BoardError, match="cannot write a file there"):
        plan.run(PHOTO)
    vars(board)["memory_bytes"] = 1000
    with pytest.raises(AllocationError, match=f"{HOST} has 1,000"):
        al.compile(EDGES, target=board).run(PHOTO)


@pytest.mark.parametrize(
    ("key", "known", "message"),
    [
        ("key", None, "host key is not known yet; run `ssh pi@bench`"),
        ("key", "other_key", "host key has changed"),
        ("other_key", "host_key", "never asks for a password; run `ssh-copy-id pi@bench`"),
    ],
)
def test_ssh_asks_nothing_and_trusts_no_new_key(fake, key, known, message):
    fake.log_in_with(key, knowing=known)
    before = (fake.folder / "known_hosts").read_text()
    with pytest.raises(BoardError, match=message):
        al.Board(HOST)
    assert (fake.folder / "known_hosts").read_text() == before


def test_the_wrong_architecture_is_named(fake):
    fake.become("armv6l", "arm1176", (0xB76, "vfp", None))
    with pytest.raises(BoardError, match="wrong architecture: it is 'Linux armv6l'"):
        al.Board(HOST)
    fake.become("armv7l", "cortex-a8", (0xC08, "neon vfpv3", None))
    with pytest.raises(BoardError, match="its cortex-a8 lacks idiva and vfpv4"):
        al.Board(HOST)


def test_the_command_line_times_a_board(fake, tmp_path, capsys):
    EDGES.save(file := str(tmp_path / "edges.json"))
    options = [file, "--target", HOST, "--optimize", "memory", "--runs", "2"]
    assert main(["profile", *options]) == 0
    assert f"ms on 1 thread of {HOST}: the median of 2" in capsys.readouterr().out
    assert main(["check", *options, "--time", "1us", "--json"]) == 1
    budgets = json.loads(capsys.readouterr().out)["budgets"]
    assert [each["outcome"] for each in budgets.values()] == ["fits", "over"]


def test_the_lab_connects_when_asked_and_outlasts_a_lost_connection(fake, new_lab):
    clients, lab = fake.clients, new_lab(EDGES)
    lab.optimize = "memory"
    send(lab, "targets")
    assert lab.plan and fake.clients == clients
    send(lab, "board", host="-V")
    wait_until(lambda: "not a host" in lab._notice)
    send(lab, "board", host=HOST)
    wait_until(lambda: lab._figures and "on the board" in lab._figures["timing"])
    assert HOST in new_lab()._options["targets"] and f"al.Board({HOST!r})" in lab.python
    lab.live = True
    wait_until(lambda: lab.profile_view._runs > 5)
    fake.log_in_with("key", knowing=None)
    os.kill(fake.clients[-1], signal.SIGTERM)
    wait_until(lambda: HOST in lab._notice and not lab.live)
    fake.reset()
    runs, lab.live = lab.profile_view._runs, True
    wait_until(lambda: lab.profile_view._runs > runs)
    lab.close()
    wait_until(lambda: has_ended(fake.runner_pid))
