"""Plans for absent Arm cores, built by Zig and run in Unicorn."""

import json
import os
import pickle
import re
import signal
import threading
from pathlib import Path

import numpy as np
import pytest
import unicorn
from helpers.backends import edges, graph_of, noise
from helpers.exports import with_custom_operators

import armlab as al
from armlab import ops
from armlab.cli import main
from armlab.errors import BackendError, CallbackError, CancelledError, CompileError, StateError

pytestmark = pytest.mark.skipif(al.Target("cortex-a72").runs_here, reason="Arm code runs directly")

CORES = ["cortex-a76", "cortex-a72", "cortex-a7"]
PHOTO = noise((96, 128, 3))
EDGES = graph_of(edges, PHOTO)


class Misbehaving:
    """Its first element chooses how. With 0 it copies, and with 6 it takes `x[1]` more turns."""

    c = """
    static const int32_t constant[] = {1};
    static int deeper(volatile int *last) {
      volatile int own[256] = {*last + 1};
      return *last < 0 ? 0 : deeper(own) + own[1];
    }
    const char *invoke(const al_context *context, const al_tensor *in, const al_tensor *out) {
      const volatile int32_t *x = in[0].data;
      int32_t *volatile nowhere = (int32_t *)16, *volatile fixed = (int32_t *)constant;
      volatile int first = 0;
      if (x[0] == 1) *nowhere = 1;
      if (x[0] == 2) *fixed = 1;
      if (x[0] == 3) __builtin_trap();
      if (x[0] == 4) deeper(&first);
      while (x[0] == 5) continue;
    #if defined(__aarch64__)
      int32_t turns = x[1];
      if (x[0] == 6) __asm__ volatile("1: nop; subs %w0, %w0, 1; b.ge 1b" : "+r"(turns) : : "cc");
      if (x[0] == 7) __asm__ volatile("svc 0");
    #endif
      memcpy(out[0].data, in[0].data, 8);
      return NULL;
    }
    """

    def prepare(self, context, x):
        return x


@pytest.fixture(scope="module", autouse=True)
def cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ARMLAB_CACHE", str(folder := tmp_path_factory.mktemp("cache")))
        yield folder / "builds"


def plan_with(operator, target="cortex-a72"):
    graph = al.Graph()
    odd = al.custom_op("odd", dtypes=["int32"])(operator)
    graph.output("y", odd(graph.input("x", (2,), "int32")))
    return al.compile(graph, target=target)


def pair(*values):
    return np.array(values, "int32")


def assert_same(found, expected):
    assert found.keys() == expected.keys()
    for name in expected:
        np.testing.assert_array_equal(found[name], expected[name], name, strict=True)


@pytest.mark.parametrize("core", CORES)
def test_every_layer_of_an_int8_model_has_the_hosts_bits(core):
    model = al.sample_model("digits_int8")
    plan, host = (al.compile(model, target=each, watch="all") for each in (core, "host"))
    x = noise((1, 28, 28, 1)).view("int8")
    assert_same(plan.run(x), host.run(x))
    assert_same(plan.watched, host.watched)
    assert plan.threads == 4 and len(plan.watched) > 3


@pytest.mark.parametrize("core", CORES)
def test_a_streamed_pipeline_has_the_hosts_bits_and_a_count_for_each_step(core):
    plan = al.compile(EDGES, target=core, optimize="memory", threads=2)
    assert plan.streams
    for photo in (PHOTO, PHOTO[::-1], al.Tensor.from_numpy(PHOTO)):
        assert_same(plan.run(photo), al.compile(EDGES).run(photo))
    profile = plan.profile(PHOTO)
    assert all(profile.step_instructions[each] > 96 for s in plan.streams for each in s.steps)
    assert profile.step_instructions.tolist() == plan.profile(PHOTO).step_instructions.tolist()


@pytest.mark.parametrize("core", ["cortex-a76", "cortex-a7"])
def test_the_total_is_what_counting_one_instruction_at_a_time_gives(core, monkeypatch):
    plan = al.compile(EDGES, target=core, optimize="memory", shapes={"in0": (8, 40, 3)})
    total, seen = plan.profile(PHOTO[:8, :40]).instructions, []
    start = unicorn.Uc.emu_start

    def counting(engine, *arguments):
        engine.hook_add(unicorn.UC_HOOK_CODE, lambda *facts: seen.append(facts[2]))
        start(engine, *arguments)

    monkeypatch.setattr(unicorn.Uc, "emu_start", counting)
    plan.run(PHOTO[:8, :40])
    assert seen == [4] * total


def test_a_loops_instructions_go_to_its_own_step():
    plan = plan_with(Misbehaving)
    few, many = (plan.profile(pair(6, turns)) for turns in (10, 1010))
    assert (many.step_instructions - few.step_instructions).tolist() == [3000]
    assert many.executor_instructions == few.executor_instructions > 0


def test_the_estimate_is_a_marked_range_that_follows_the_work_and_the_clock():
    few, many = (plan_with(Misbehaving).profile(pair(6, turns)) for turns in (0, 1_000))
    (before,), (after,) = few.step_estimates, many.step_estimates
    # Each turn of the loop takes a cycle, for which the next one's subtraction waits.
    assert after.low_seconds - before.low_seconds == pytest.approx(850 / 1.5e9, rel=0.01)
    assert after.low_seconds == pytest.approx(0.85 * many.step_cycles[0] / 1.5e9)
    assert after.low_seconds < many.estimate.low_seconds < many.estimate.high_seconds
    assert re.fullmatch(r"an estimate of [\d.]+ to [\d.]+ µs at 1.5 GHz", str(many.estimate))
    assert str(many).endswith(f"Nothing was timed. A model gives {many.estimate!r}.")
    slow = plan_with(Misbehaving, al.Target("raspberry-pi-4", clock="750MHz")).profile(pair(6, 0))
    assert slow.estimate.low_seconds == pytest.approx(2 * few.estimate.low_seconds)


def test_the_command_line_counts_and_judges_by_the_whole_range(tmp_path, capsys):
    EDGES.save(file := str(tmp_path / "edges.json"))
    options = [
        "--target",
        "cortex-a72",
        "--optimize",
        "memory",
        "--threads",
        "2",
        "--clock",
        "1GHz",
    ]

    def said(*words, status=0):
        assert main([*words, *options]) == status
        return capsys.readouterr()

    report = json.loads(said("profile", file, "--json").out)
    assert report["clock"] == 10**9 and "median_ms" not in report
    in_steps = sum(step["instructions"] for step in report["steps"])
    assert report["instructions"] == in_steps + report["executor_instructions"]
    assert (
        "Nothing was timed. For 2 threads, a model gives an estimate" in said("profile", file).out
    )
    assert "needs measured times" in said("profile", file, "--csv", f"{file}.csv", status=1).err
    low, high = report["estimated_low_ms"], report["estimated_high_ms"]
    for budget, verdict in [
        (low / 2, "is over"),
        ((low + high) / 2, "may not fit"),
        (high * 2, "fits"),
    ]:
        text = said("check", file, "--time", f"{budget:.6f}ms", status=verdict != "fits").out
        assert re.search(f"The time {verdict} its budget of .*, by an estimate of", text)
    both = json.loads(said("compare", file, file, "--json").out)
    assert both["b"]["instructions"] == report["instructions"] and both["a"]["ram"] > 0
    assert both["outputs"][0]["max_error"] == 0


def test_a_machine_that_runs_the_code_is_not_timed_in_the_targets_place(monkeypatch):
    monkeypatch.setattr(al.Target, "runs_here", True)
    plan = al.compile(
        graph_of(ops.bitwise_not, PHOTO),
        target="cortex-a72",
        backends=["reference"],
        shapes={"in0": (2, 8, 3)},
    )
    assert plan.profile(PHOTO[:2, :8]).instructions > 48


def test_a_profile_has_no_times_for_anything_to_show(tmp_path):
    profile = pickle.loads(pickle.dumps(plan_with(Misbehaving).profile(pair(0, 0))))
    assert re.search(
        rf"{profile.instructions:,} 100.0% +{profile.estimate.text}  in all", str(profile)
    )
    assert "emulated cortex-a72" in repr(profile) and "not times" in profile._repr_html_()
    view = profile.show()
    assert view._counts["instructions"] == profile.instructions and view._times is None
    assert "Nothing was timed" in view._still().note and view._still().draw().height > 50
    for use in (
        *(lambda name=name: getattr(profile, name) for name in ("run_seconds", "events")),
        *(
            lambda name=name: profile.save(tmp_path / name)
            for name in ("a.json", "a.csv", "a.html")
        ),
        *(
            profile.roofline,
            view.pin,
            lambda: view.pin(profile),
            lambda: view.save(tmp_path / "a.csv"),
        ),
    ):
        with pytest.raises(StateError, match="no times, because cortex-a72 was emulated"):
            use()
    assert not list(tmp_path.iterdir())


def test_state_lasts_until_a_reset_and_a_profile_leaves_it():
    graph = al.Graph()
    x = graph.input("x", (8, 8), "float32")
    last, earlier, total = (graph.state(name, (8, 8), "float32") for name in ("a", "b", "c"))
    graph.update(last, x)
    graph.update(earlier, last)
    graph.update(total, new_total := ops.add(total, x))
    for name, value in {"last": last, "earlier": earlier, "total": new_total, "x": x}.items():
        graph.output(name, value)
    plan, host = al.compile(graph, target="cortex-a72"), al.compile(graph)
    for _ in range(2):
        for frame in noise((3, 8, 8)).astype("float32"):
            plan.profile(frame)
            assert_same(plan.run(frame), host.run(frame))
        plan.reset(), host.reset()


def test_a_custom_operator_keeps_its_state_and_its_message():
    graph = with_custom_operators()
    plan, host = al.compile(graph, target="cortex-a72"), al.compile(graph)
    x = np.ones((4, 8), "float32")
    for _ in range(3):
        assert_same(plan.run(x), host.run(x))
    with pytest.raises(CallbackError, match=r"cortex-a72, node 'running_total.*failed: too low$"):
        plan.run(x * -1e9)
    plan.close()
    with pytest.raises(StateError, match="freed"):
        plan.run(x)


def test_a_fault_names_its_node_and_the_plan_runs_again():
    plan = plan_with(Misbehaving)
    for choice, what in {
        1: "wrote to the address 0x10, where there is no memory",
        2: "which holds a constant",
        3: "trapped",
        4: "overflowed its stack",
        7: "called the operating system",
    }.items():
        for method in (plan.run, plan.profile)[: 1 if choice == 4 else 2]:
            with pytest.raises(BackendError, match=f"emulated cortex-a72, node 'odd'.*{what}"):
                method(pair(choice, 0))
        assert plan.run(pair(0, choice))["y"].tolist() == [0, choice]


@pytest.mark.parametrize("method", ["run", "profile"])
@pytest.mark.parametrize("error", [CancelledError, KeyboardInterrupt])
def test_an_endless_loop_can_be_stopped(method, error, monkeypatch):
    plan, start = plan_with(Misbehaving), unicorn.Uc.emu_start
    plan.run(pair(0, 0))
    stop = plan.cancel if error is CancelledError else lambda: os.kill(os.getpid(), signal.SIGINT)

    def stopped_soon(*arguments):
        threading.Timer(0.1, stop).start()
        start(*arguments)

    with monkeypatch.context() as patch, pytest.raises(error):
        patch.setattr(unicorn.Uc, "emu_start", stopped_soon)
        getattr(plan, method)(pair(5, 0))
    assert plan.run(pair(0, 9))["y"].tolist() == [0, 9]


def test_other_weights_and_a_second_plan_build_nothing(cache):
    def run(table):
        graph = al.Graph()
        graph.output("y", ops.add(graph.input("x", (8, 8), "float32"), table))
        return al.compile(graph, target="cortex-a72").run(np.ones((8, 8), "float32"))["y"]

    def files():
        return {path: path.stat().st_mtime_ns for path in cache.iterdir()}

    table = noise((8, 8)).astype("float32")
    run(table)
    before = files()
    np.testing.assert_array_equal(run(table.T.copy()), table.T + 1)
    assert files() == before


def test_a_long_build_says_so_and_a_cancelled_one_leaves_nothing(tmp_path, monkeypatch):
    plan, said = al.compile(EDGES, target="cortex-a72"), []

    class Listener:
        def write(self, text):
            said.append(text), plan.cancel()

        def flush(self):
            pass

    monkeypatch.setenv("ARMLAB_CACHE", str(tmp_path))
    monkeypatch.setattr("armlab.deploy.emulator.toolchain._QUIET_SECONDS", 0)
    monkeypatch.setattr("sys.stderr", Listener())
    with pytest.raises(CancelledError):
        plan.run(PHOTO)
    assert "building this plan's code for cortex-a72" in said[0]
    assert {path.suffix for path in (tmp_path / "builds").iterdir()} <= {".o"}


def test_c_that_is_wrong_only_for_arm_is_caught():
    class Mistyped(Misbehaving):
        c = "#if defined(__aarch64__)\nint x = mistyped;\n#endif\n" + Misbehaving.c

    with pytest.raises(CompileError, match=r"(?s)does not build for cortex-a72.*mistyped"):
        plan_with(Mistyped).run(pair(0, 0))


def test_the_manuals_example_runs(capsys):
    """It is marked "py", which keeps it from the quick suite, where the extra is not installed."""
    variables = {"al": al, "model": al.sample_model("digits_int8")}
    for name in ("targets", "estimates"):
        page = (Path(__file__).parents[2] / f"docs/{name}.md").read_text("utf-8")
        (example,) = re.findall(r"^```py\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
        exec(example, variables)
    printed = capsys.readouterr().out
    assert "on an emulated cortex-a76" in printed and "on an emulated raspberry-pi-4" in printed


@pytest.mark.parametrize("core", ["cortex-a72", "cortex-a7"])
def test_the_stand_ins_for_the_c_library_agree_with_the_hosts(core):
    class Library:
        c = """
        const char *invoke(const al_context *context, const al_tensor *in, const al_tensor *out) {
          const float *x = in[0].data;
          float *y = out[0].data;
          for (int64_t i = 0; i < in[0].count; i += 8, x += 8, y += 8) {
            y[0] = rintf(*x), y[1] = (float)rint(*x / 3.0);
            y[2] = fabsf(*x) < 0x1p62f ? (float)llrintf(*x) : 0;
            y[3] = ldexpf(*x, (int)(i % 1000) - 500);
            y[4] = *x == 0 ? 0 : (float)ilogbf(*x);
            y[5] = nextafterf(*x, INFINITY), y[6] = nextafterf(*x, 0);
            const char *found = memchr(x, 0, (size_t)(i / 8 % 5));
            y[7] = found ? (float)(found - (const char *)x) : -1;
          }
          return NULL;
        }
        """

        def prepare(self, context, x):
            return x

    any_bits = noise(2000, "int32").view("float32")
    special = [0, -0.0, np.inf, -np.inf, 1e-45, -1e-45, 2**23 - 0.5, *np.arange(-9, 9) / 2]
    x = np.array([*special, *any_bits[np.isfinite(any_bits)]], "float32").repeat(8)
    graph = graph_of(al.custom_op("library")(Library), x)
    found, expected = (al.compile(graph, target=each).run(x)["0"] for each in (core, "host"))
    np.testing.assert_array_equal(found.view("uint32"), expected.view("uint32"))
