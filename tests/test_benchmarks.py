"""Each part of `make bench` works, with tiny counts. Nothing here judges a time."""

import re
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers.backends import DEVICES, device_of
from helpers.benchmark_trial import try_part
from helpers.support import program

import armlab as al
from benchmarks import __main__ as command
from benchmarks import catalogue, subjects
from benchmarks.section import Section
from benchmarks.settings import Settings

PAGE = Path(__file__).parents[1] / "docs" / "performance.md"
NEED_MORE_THAN_PIP = {"devices", *(name for name, p in catalogue.PARTS.items() if p.programs)}


@pytest.fixture
def no_peers(monkeypatch):
    monkeypatch.delenv("ARMLAB_TEST_DATA", raising=False)
    for name in [*sys.modules, "cv2", "ai_edge_litert"]:
        if name.partition(".")[0] in ("cv2", "ai_edge_litert"):
            monkeypatch.setitem(sys.modules, name, None)


@pytest.mark.parametrize("name", [n for n in catalogue.PARTS if n not in NEED_MORE_THAN_PIP])
def test_a_part_writes_its_tables(name):
    try_part(name)


@pytest.mark.devices
def test_each_device_gets_a_table():
    names = [device_of(backend).name for backend in DEVICES]
    text = " ".join(try_part("devices").split())
    assert all(name in text for name in names)


@pytest.mark.platforms
def test_neon_loops_are_estimated_and_spill_nothing():
    program("llvm-mca-19", "llvm-19"), program("aarch64-linux-gnu-gcc", "gcc-aarch64-linux-gnu")
    assert "Missed target" not in try_part("neon_estimates")


@pytest.mark.platforms
def test_an_export_is_timed_beside_its_plan():
    try_part("exports")


def test_it_says_what_it_skipped_and_goes_on_after_a_failure(no_peers, monkeypatch, tmp_path):
    def run(name, settings):
        part = catalogue.PARTS[name]
        return Section(part.title, skipped=part.lack(), failure="broken" * (name == "planners"))

    monkeypatch.setattr(command, "run_in_new_process", run)
    monkeypatch.setattr(command, "PAGE", written := tmp_path / "performance.md")
    monkeypatch.setattr(command.os, "environ", dict(command.os.environ))
    assert command.main(["limits"]) == 0 and not written.exists()
    assert command.main([]) == 1
    text = written.read_text("utf-8")
    assert "pip install opencv-python-headless" in text
    assert "[Planners](#planners) failed to run" in text
    headings = re.compile(r"^## .*", re.MULTILINE)
    assert headings.findall(text) == headings.findall(PAGE.read_text("utf-8"))


def test_a_part_that_raises_in_its_own_process_is_reported(tmp_path):
    settings = Settings(problems=[tmp_path / "absent.csv"], trial=True)
    assert catalogue.run_in_new_process("planners", settings).failure.startswith("FileNotFound")


def test_a_comparison_names_its_losses_and_takes_the_geometric_mean():
    section = Section("Jobs")
    means = section.compare("Peer", "Jobs", {"won": {1: (1, 8)}, "lost": {1: (2, 1)}})
    assert means == {1: pytest.approx(2)}
    assert "On 1 thread, Peer is faster in 1 of 2: lost (0.50)." in section.markdown()


def test_each_kernel_gets_its_share_of_the_roof_with_no_peer_or_model_file(no_peers):
    rows = [line for line in try_part("kernels", models=()).splitlines() if "% |" in line]
    for job in ("mobilenet_v2_random_i8", "mobilenet_v2_random_f32", "erode 3"):
        assert any(row.startswith(f"| {job} |") for row in rows)


def test_the_sample_files_are_the_sample_graphs():
    asked = Section("Models"), Settings(), ["absent"]
    graphs = subjects.model_graphs(*asked)
    for path in subjects.model_paths(*asked):
        built, loaded = al.compile(graphs[path.stem]), al.compile(al.load(path))
        image = subjects.noise(built.inputs["image"])
        np.testing.assert_equal(loaded.run(image), built.run(image))
