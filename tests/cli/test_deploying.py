"""`armlab export`, `check` and `compare`."""

import json
from pathlib import Path

import pytest
from helpers.exports import with_custom_operators

import armlab as al

FOR_A_CORE = ("edges.json", "--target", "cortex-a53", "--threads", "1")


def test_export_writes_the_plan_for_the_files_size(armlab):
    result = armlab("export", *FOR_A_CORE, "photo.ppm", "-o", "out", "--name", "door")
    assert result.status == 0 and "Exported for cortex-a53" in result.out
    assert "#define DOOR_INPUT_0_SHAPE {20, 30, 3}" in Path("out/door.h").read_text()


@pytest.mark.parametrize("part", ["ram", "flash"])
def test_check_fails_one_byte_under_the_footprint(armlab, refused, part):
    plan = al.compile(al.load("edges.json"), target="cortex-a53", threads=1)
    needed = getattr(plan.footprint, part)
    result = armlab("check", *FOR_A_CORE, f"--{part}", str(needed), "--json")
    verdict = {"budget": needed, "needed": needed, "outcome": "fits"}
    assert (result.status, json.loads(result.out)["budgets"]) == (0, {part: verdict})
    assert (
        f"{part} is 1 b over" in refused("check", *FOR_A_CORE, f"--{part}", str(needed - 1)).lower()
    )


def test_check_needs_a_budget_unless_the_board_has_one(armlab, refused):
    assert "Give a budget" in refused("check", "edges.json", status=2)
    assert "RAM fits" in armlab("check", "edges.json", "--target", "raspberry-pi-3").out


def test_check_never_passes_what_it_cannot_count(refused):
    with_custom_operators().save("custom.json")
    assert "cannot be counted" in refused("check", "custom.json", "--ram", "1GB")


def test_check_times_real_runs(armlab, refused):
    assert armlab("check", "edges.json", "--time", "100s", "--runs", "2").status == 0
    assert "the time is" in refused("check", "edges.json", "--time", "0.001us", "--runs", "2")
    assert "really timed" in refused("check", "edges.json", "--time", "1s", "--clock", "1GHz")
    assert "not a time" in refused("check", "edges.json", "--time", "50")


def test_compare_gives_both_sides_and_the_outputs_difference(armlab):
    for file, level in (("low.json", 0), ("high.json", 255)):
        graph = al.Graph()
        graph.output("mask", al.ops.threshold(graph.input("image", (16, 16)), level))
        graph.save(file)
    report = json.loads(armlab("compare", "low.json", "high.json", "--json").out)
    assert report["a"]["working_bytes"] == report["b"]["working_bytes"] == 512
    assert [(each["a"], each["max_error"]) for each in report["outputs"]] == [("mask", 255)]
    assert "multiply-adds" in armlab("compare", "edges.json", "edges.json", "photo.ppm").out


def test_compare_says_when_it_has_no_common_input(armlab):
    report = json.loads(armlab("compare", "edges.json", "halve.json", "--json").out)
    assert report["outputs"] == [] and "shapes differ" in report["caveats"][0]
