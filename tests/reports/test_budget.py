"""Budgets as people type them, and the tensors that break one."""

import random

import numpy as np
import pytest
from helpers.extending import Recorder

import armlab as al
from armlab import memory, ops, ui
from armlab.errors import ArgumentError, ArgumentTypeError
from armlab.reports.budget import find_remedies, judge, requirement


def edges_plan(**options):
    graph = al.Graph()
    gray = ops.convert_color(graph.input("image", (100, 100, 3)), "rgb", "gray")
    graph.output("edges", ops.threshold(ops.magnitude(*ops.sobel(gray)), 60))
    return al.compile(graph, threads=1, **options)


@pytest.mark.parametrize(
    ("typed", "count"),
    [
        *((text, 512_000) for text in ("512 kB", "512k", " 512KB ", "512,000", "512 000 bytes")),
        *((size, 512_000) for size in (".512 MB", "512_000", "512e3", 512e3, np.int32(512_000))),
        ("512\N{NO-BREAK SPACE}kB", 512_000),
        ("512 KiB", 524_288),
        ("1.005 MB", 1_005_000),
        ("2 GiB", 2 << 30),
    ],
)
def test_a_budget_is_read_as_people_type_it(typed, count):
    assert ui.MemoryView(budget=typed).budget == count


@pytest.mark.parametrize("typed", ["", "kB", "1,5 MB", "-3", "0", "5 kg", "9" * 5000, np.nan, 1e99])
def test_a_bad_budget_is_refused_and_the_old_one_stays(typed):
    view = ui.MemoryView(budget=1000)
    with pytest.raises(ArgumentError, match=r"size|budget"):
        view.budget = typed
    with pytest.raises(ArgumentTypeError, match="512 kB"):
        view.budget = True
    assert (view.budget, view._budget["text"]) == (1000, "1 kB")


def test_a_plan_fits_just_its_working_bytes():
    plan = edges_plan()
    view = ui.MemoryView(plan, budget=plan.working_bytes)
    assert view.over_budget == ()
    assert dict(view._budget["parts"])["inputs and outputs"] == 40_000
    view.budget = plan.working_bytes - 1
    assert view.over_budget
    view.budget = "35 kB"
    assert view.over_budget[0] == "image"
    view.set_plan(None)
    assert (view.budget, view.over_budget) == (35_000, ())


def test_without_the_breakers_every_step_fits():
    rng = random.Random(4)
    starts = [rng.randrange(30) for _ in range(60)]
    blocks = [
        memory.Block(f"b{n}", rng.randrange(1, 900), at, at + rng.randrange(1, 6))
        for n, at in enumerate(starts)
    ]
    layout = memory.plan(blocks, "best_fit", alignment=1)
    view = layout.show()
    for budget in range(500, layout.peak_live_bytes, 400):
        view.budget = budget
        breakers = [block for block in blocks if block.name in view.over_budget]
        others = [block for block in blocks if block not in breakers]
        assert memory.plan(others, "separate").peak_live_bytes <= budget
        for breaker in breakers:
            lives = range(breaker.start, breaker.end)
            assert any(sum(b.size for b in blocks if b.start <= s < b.end) > budget for s in lives)


def test_a_loose_packing_is_blamed_on_the_planner():
    blocks = [memory.Block(name, 64, at, at + 1) for at, name in enumerate("abc")]
    view = ui.MemoryView(memory.plan(blocks, "separate"), budget=128)
    assert view.over_budget == ("c",)
    assert "planner" in view._budget["verdict"].reason


def model_on(value):
    for _ in range(4):
        value = ops.gaussian_blur(ops.median_blur(value))
    return value


def photo_and_model():
    whole, alone = al.Graph(), al.Graph()
    whole.output("out", model_on(ops.scale(whole.input("photo", (580, 700)), (256, 256))))
    alone.output("out", model_on(alone.input("x", (256, 256))))
    return whole, alone


def test_the_verdict_names_the_photo_and_not_the_layers():
    plan = al.compile(photo_and_model()[0], threads=1, optimize="memory")
    verdict = judge(plan, 400_000)
    assert verdict.outcome == "over"
    assert verdict.reason.startswith("The input 'photo' takes 406 kB, ")
    assert [each.name for each in verdict.breakers] == ["photo"]


def test_each_remedy_is_what_compiling_gives_and_has_no_needless_change():
    whole, alone = photo_and_model()
    plan = al.compile(whole, threads=4)
    least = al.compile(alone, threads=1, optimize="memory").working_bytes
    for budget in (least, 400_000, plan.working_bytes - 1):
        remedies = find_remedies(plan, budget, alone)
        assert remedies
        for remedy in remedies:
            graph = alone if remedy.model_alone else whole
            again = al.compile(graph, threads=remedy.threads, optimize=remedy.optimize)
            assert remedy.fits
            assert again.working_bytes == remedy.working_bytes <= budget
    assert [each.text for each in find_remedies(plan, 400_000, alone)] == ["the model alone"]
    (nearest,) = find_remedies(plan, least - 1, alone)
    assert (nearest.fits, nearest.working_bytes) == (False, least)
    assert find_remedies(plan, plan.working_bytes, alone) == []


def test_a_remedy_is_applied_only_while_it_is_on_offer():
    whole, alone = photo_and_model()
    view, applied = ui.MemoryView(budget="400 kB"), []
    view.set_plan(al.compile(whole), model_alone=alone, apply=applied.append)
    (remedy,) = view.remedies
    view._on_remedy(remedy.text)
    view.budget = "1 GB"
    view._on_remedy(remedy.text)
    assert (applied, view.remedies) == ([remedy], ())


@pytest.mark.parametrize(
    ("backends", "not_run", "left_out"),
    [
        ([Recorder("sobel", name="npu"), "cpu"], [], "the memory that npu keeps for itself"),
        (["cpu"], ["ethos"], "1 node that did not run ('ethos')"),
    ],
)
def test_a_figure_that_leaves_something_out_never_fits(backends, not_run, left_out):
    plan = edges_plan(backends=backends)
    need = requirement(plan, not_run)
    assert need.text.startswith("at least ")
    assert all(part in need.sentence for part in ("at least", "1 thread", left_out))
    assert ("at least" in repr(plan)) == bool(plan.partitions)
    roomy, tight = judge(need, 10**9), judge(need, 1000)
    assert (roomy.outcome, tight.outcome) == ("unknown", "over")
    assert "fits" not in roomy.summary
    assert tight.summary.startswith("at least ")
    assert left_out in roomy.reason
    assert left_out in tight.reason
