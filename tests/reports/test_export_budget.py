"""For a target other than this machine, a budget is held against the RAM of the export."""

import json

from click.testing import CliRunner

import armlab as al
from armlab import ops
from armlab.cli.memory import memory
from armlab.reports.budget import find_remedies, judge, requirement


def blurs():
    graph = al.Graph()
    x = graph.input("frame", (240, 320), "uint8")
    graph.output("out", ops.dilate(ops.gaussian_blur(ops.erode(x))))
    return graph


def test_a_verdict_and_its_remedies_count_the_exports_ram():
    plan = al.compile(blurs(), target="cortex-a53")
    ram = plan.footprint.ram
    assert f"the export needs {ram:,} bytes of RAM" in requirement(plan).sentence
    assert [judge(plan, budget).outcome for budget in (ram, ram - 1)] == ["fits", "over"]
    remedy = find_remedies(plan, ram - 1)[0]
    other = al.compile(
        blurs(), target="cortex-a53", threads=remedy.threads, optimize=remedy.optimize
    )
    assert remedy.fits and remedy.working_bytes == other.footprint.ram


def test_the_command_line_takes_a_target(tmp_path):
    blurs().save(path := tmp_path / "blurs.json")
    plan = al.compile(blurs(), target="cortex-a53")
    for spare in (0, -1):
        budget = str(plan.footprint.ram + spare)
        arguments = [str(path), "--target", "cortex-a53", "--budget", budget, "--json"]
        result = CliRunner().invoke(memory, arguments)
        report = json.loads(result.stdout)
        assert (result.exit_code, report["export_ram_bytes"]) == (-spare, plan.footprint.ram)
        assert report["working_bytes"] == plan.working_bytes
