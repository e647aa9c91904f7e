import json
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

import pytest

import armlab as al
from armlab import ops
from armlab.targets.host import current_isa


def test_profile_times_every_step_and_writes_a_trace(armlab):
    result = armlab("profile", "edges.json", "photo.ppm", "--runs=3", "--trace=t.json", "--json")
    report = json.loads(result.out)
    steps = al.compile(al.load("edges.json"), shapes={"image": (20, 30, 3)}).steps
    assert [step["kernel"] for step in report["steps"]] == [step.kernel for step in steps]
    assert report["inputs"] == {"image": {"shape": [20, 30, 3], "dtype": "uint8", "noise": False}}
    assert 0 < report["p10_ms"] <= report["median_ms"] <= report["p90_ms"]
    events = json.loads(Path("t.json").read_text())["traceEvents"]
    assert sum(event.get("cat") == "step" for event in events) == 3 * len(steps)


def test_profile_writes_a_table_and_a_report(armlab):
    armlab("profile", "edges.json", "--runs=2", "--csv=t.txt", "--report=r.html", "--budget=1 kB")
    assert Path("t.txt").read_text().startswith("step,node,")
    assert "Budget 1 kB" in Path("r.html").read_text(encoding="utf-8")


def test_profile_says_when_it_ran_on_noise(armlab):
    out = armlab("profile", "edges.json", "--runs=2", "--threads=1").out
    assert "Input 'image' was noise: uint8 (32, 48, 3)." in out
    assert "ms on 1 thread: the median of 2" in out


def test_memory_reports_the_plan_and_every_planner(armlab):
    report = json.loads(armlab("memory", "edges.json", "--planner=separate", "--json").out)
    plan = al.compile(al.load("edges.json"), planner="separate")
    assert report["working_bytes"] == plan.working_bytes
    assert [block["offset"] for block in report["blocks"]] == list(plan.memory.offsets)
    assert sum(b["size"] for b in report["blocks"] if b["at_peak"]) == report["peak_live_bytes"]
    arenas = {name: other["arena_bytes"] for name, other in report["planners"].items()}
    assert list(arenas) == ["separate", "pool", "first_fit", "best_fit", "search"]
    assert arenas["search"] == min(arenas.values()) < arenas["separate"] == report["arena_bytes"]


@pytest.mark.parametrize("command", ["memory", "profile --runs=1"])
def test_a_budget_is_enforced(armlab, command):
    words = *command.split(), "edges.json", "--threads=1", "--budget"
    needed = al.compile(al.load("edges.json"), threads=1).working_bytes
    fits, over = armlab(*words, str(needed)), armlab(*words, str(needed - 10), "--json")
    assert (fits.status, over.status) == (0, 1)
    assert f"({current_isa()}), 1 thread, a run needs {needed:,} bytes" in fits.out
    assert ": fits, 0 B to spare" in fits.out
    assert "the plan is 10 B over its budget" in over.err
    report = json.loads(over.out)
    assert (report["isa"], report["threads"], report["left_out"]) == (current_isa(), 1, [])
    assert report["budget"]["outcome"] == "over"


def test_a_figure_that_leaves_out_a_delegate_is_no_total(armlab):
    pytest.importorskip("ai_edge_litert")
    model = str(files("armlab.formats.samples") / "digits.tflite")
    result = armlab("memory", model, "--backend=litert", "--backend=cpu", "--budget=1GB")
    assert result.status == 1
    assert "needs at least" in result.out
    assert "leaves out the memory that litert keeps" in result.out
    assert "fits" not in result.out


def test_memory_of_a_plan_without_an_arena(armlab):
    assert "The arena is empty" in armlab("memory", "halve.json").out


@pytest.mark.parametrize("command", ["profile", "memory"])
def test_names_stay_text(armlab, command):
    name = "[bold]a[/x] :smile: " + "long" * 30
    graph = al.Graph()
    graph.output("out", ops.gaussian_blur(ops.gaussian_blur(graph.input("image", (8, 8)))))
    graph.save("named.json")
    text = Path("named.json").read_text()
    for place in ('"name": "{}"', '["{}"]'):
        text = text.replace(place.format("gaussian_blur"), place.format(name))
    Path("named.json").write_text(text)
    assert name in armlab(command, "named.json").out


def test_doctor_tries_the_back_ends(armlab):
    result = armlab("doctor")
    lines = [" ".join(line.split()) for line in result.out.splitlines()]
    assert result.status == 0
    assert {"back end cpu works", "back end reference works"} <= set(lines)
    assert any(line.startswith(f"instruction set {current_isa()} in use") for line in lines)


def test_doctor_names_a_wrong_setting(refused, monkeypatch):
    monkeypatch.setenv("ARMLAB_ISA", "mmx")
    assert "ARMLAB_ISA is 'mmx'" in refused("doctor")


def test_version_and_help(armlab):
    assert armlab("--version").out == f"armlab {version('armlab')}\n"
    assert "doctor" in armlab("--help").out


def test_the_reports_name_the_device_its_arena_and_its_edges(armlab, backend):
    graph = al.Graph()
    twice = ops.add(x := graph.input("image", (4, 4)), x)
    graph.output("thrice", ops.add(twice, x))
    graph.save("adds.json")
    options = "adds.json", f"--backend={backend}", "--backend=cpu"
    report = json.loads(armlab("memory", *options, "--json").out)
    assert any("add" in block["tensors"] for block in report["devices"][backend]["blocks"])
    assert [edge["target"] for edge in report["edges"]] == [backend, "output"]
    assert f"The arena on {backend} is" in armlab("memory", *options).out
    device = al.devices(backend)[0]
    assert device.name[:8] in armlab("profile", *options, "--runs=1").out
    assert f"{backend} device 0" in armlab("doctor").out
