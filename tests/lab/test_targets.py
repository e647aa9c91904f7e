"""The Lab with a target other than this machine: its figures, its footprint and its export."""

import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from helpers.lab_messages import add, send

import armlab as al
from armlab.errors import ArgumentError, ArgumentTypeError, StateError
from armlab.progress import report_progress
from armlab.reports.units import format_bytes
from armlab.runtime.runners.emulated import EmulatedRunner

BOARD = al.Target("cortex-a53", ram="20kB", flash="1MB")


@pytest.fixture(autouse=True)
def without_the_emulator(monkeypatch):
    monkeypatch.setitem(sys.modules, "ziglang", None)


@pytest.fixture
def lab(new_lab):
    lab = new_lab(al.sample_model("digits_int8"))
    lab.threads = 1
    assert lab.plan.target.is_host
    return lab


def settled(lab):
    """The plan, once every view has been told of it."""
    plan = lab.plan
    lab._panels.wait()
    return plan


def test_another_target_is_planned_and_never_timed(lab):
    outputs = lab.outputs
    lab.live = True
    send(lab, "options", target="raspberry-pi-5")
    plan = settled(lab)
    assert plan.target == lab.target == al.Target("raspberry-pi-5") and not lab.live
    assert any(step["kernel"].endswith("neondot") for step in lab.memory_view._arena["steps"])
    assert lab.memory_view._arena["address"] is None
    assert lab._figures["seconds"] is None and lab._node_seconds == []
    assert lab._figures["bytes"].startswith(f"{format_bytes(plan.footprint.ram)} RAM")
    np.testing.assert_equal(lab.outputs, outputs)

    send(lab, "run")
    lab._deployment._worker.wait()
    assert lab.profile_view._shown is None and "[targets]" in lab.profile_view._why_no_runs
    assert not lab._notice
    for action, values in [("live", {"live": True}), ("step", {})]:
        send(lab, "dismiss")
        send(lab, action, **values)
        assert "Choose this machine" in lab._notice and not lab.live
    with pytest.raises(StateError, match="is emulated"):
        lab.feed([])

    send(lab, "undo")
    assert settled(lab).target.is_host and lab._options["target"] == "this machine"
    assert lab._figures["seconds"] > 0 and not lab.profile_view._why_no_runs


def test_nothing_waits_for_a_build_and_the_next_edit_stops_it(lab, monkeypatch):
    building = threading.Event()

    def build_for_ever(runner, check_cancelled):
        while not building.set():
            report_progress("Building", 0.5)
            threading.Event().wait(0.01)

    monkeypatch.setattr(EmulatedRunner, "_make_program", build_for_ever)
    for name in ("cortex-a53", "cortex-a76"):
        building.clear()
        lab.target = name
        assert lab.plan.target.name == name and building.wait(60)
    lab.target = "host"
    assert lab.plan.target.is_host and not lab._notice and lab._figures["seconds"] > 0


def test_a_target_that_cannot_be_used_changes_nothing(lab):
    with pytest.raises(ArgumentError, match="cortex-a76"):
        lab.target = "cortex-a77"
    with pytest.raises(ArgumentTypeError):
        lab.target = 53
    assert lab.target.is_host
    lab.threads = 8
    lab.target = "cortex-a7"
    assert lab.threads == 4


def test_a_delegate_belongs_to_this_machine():
    class Npu(al.Delegate):
        name = "npu"

    lab = al.Lab(delegates=[Npu()])
    lab.target = "cortex-a53"
    with pytest.raises(ArgumentError, match="belongs to this machine"):
        lab.backend = "npu"
    assert lab.backend == "cpu"
    lab.close()


def test_the_script_compiles_for_the_target_and_gives_the_labs_result(lab):
    lab.target = BOARD
    variables = {}
    exec(lab.python, variables)
    assert variables["plan"].target == BOARD
    assert variables["plan"].footprint == lab.plan.footprint
    np.testing.assert_equal(list(variables["outputs"].values()), list(lab.outputs.values())[:1])


def test_the_footprint_has_each_targets_parts_and_their_layers(lab):
    lab.target, view = BOARD, lab._panels.footprint
    send(lab, "tab", tab="Footprint")
    send(view, "beside", target="raspberry-pi-5", shown=True)
    plan = settled(lab)
    own, other = view._footprints
    assert own.target == lab._options["target"] == "cortex-a53 (20 kB RAM, 1 MB flash)"
    assert [(bar.bytes, bar.outcome) for bar in own.bars] == [
        (plan.footprint.ram, "over"),
        (plan.footprint.flash, "fits"),
    ]
    expected = al.compile(lab.graph, target="raspberry-pi-5", threads=1).footprint
    assert [bar.bytes for bar in other.bars] == [expected.ram, expected.flash]
    parts = {each.kind: each for bar in own.bars for each in bar.segments}
    assert parts["code"].basis == "estimate" and all(each.about for each in parts.values())
    assert sum(share.bytes for share in parts["packed weights"].shares) == plan.image.packed_bytes
    for kind in ("arena", "steps and tables"):
        assert 0 < sum(share.bytes for share in parts[kind].shares) <= parts[kind].bytes
    assert not view._stale and lab._still().below.title == "Footprint of the export"
    assert view._still().draw().height > 100

    lab.target = "raspberry-pi-5"
    settled(lab)
    assert [each.target for each in view._footprints] == ["raspberry-pi-5"]
    assert own.target in view._offered


def test_the_budget_is_held_against_the_exports_ram(lab):
    lab.target = "cortex-a53"
    plan, memory = settled(lab), lab.memory_view
    assert plan.working_bytes < plan.footprint.ram - 1
    for spare, outcome in [(0, "fits"), (-1, "over")]:
        memory.budget = plan.footprint.ram + spare
        assert memory._budget["verdict"].outcome == outcome
    assert "export's RAM" in memory._budget["verdict"].reason


def test_export_writes_the_targets_folder(lab):
    lab.target = "cortex-a76"
    assert send(lab, "export", folder="out", name="digits")["status"] == "saved"
    assert "cortex-a76" in Path("out/README.md").read_text() and Path("out/digits.h").exists()
    assert send(lab, "export", folder="other", name="2 words")["status"] == "failed"
    assert not Path("other").exists()


def test_a_pipeline_with_a_fault_is_not_exported(new_lab):
    lab = new_lab()
    assert "nothing to export" in send(lab, "export", folder="out", name="model")["message"]
    add(lab, "scale")
    send(lab, "add_at", operator="dilate", x=0, y=0, others=[])
    assert "'dilate'" in send(lab, "export", folder="out", name="model")["message"]
    assert not Path("out").exists()


def test_a_step_that_cannot_be_c_is_named_and_never_fits(new_lab):
    @al.custom_op("copy_in_python")
    class Copy:
        def prepare(self, context, x):
            return x

        def invoke(self, context, inputs, outputs):
            outputs[0][...] = inputs[0]

    lab = new_lab()
    add(lab, "copy_in_python")
    lab.target, lab.memory_view.budget = "cortex-a53", "1 GB"
    send(lab, "tab", tab="Footprint")
    settled(lab)
    (shown,) = lab._panels.footprint._footprints
    refusal = send(lab, "export", folder="out", name="model")["message"]
    assert "node 'copy_in_python'" in refusal and not Path("out").exists()
    assert (shown.bars, shown.note, lab._figures["note"]) == ([], refusal, refusal)
    assert lab.memory_view._budget["verdict"].outcome == "unknown"
