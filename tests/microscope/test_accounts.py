"""What is said of an instruction, and of a plan that cannot be examined. No emulator is needed."""

import sys

import numpy as np
import pytest
from helpers.backends import edges, graph_of

import armlab as al
from armlab.errors import ArgumentError, MissingExtraError
from armlab.microscope.lanes.meaning import meaning_of

PHOTO = np.zeros((8, 16, 3), np.uint8)


@pytest.mark.parametrize(
    ("text", "kind", "words"),
    [
        ("ld3 {v0.16b, v1.16b, v2.16b}, [x0], #48", "load", "48 bytes and deals them out"),
        ("stp q0, q1, [x0, #-0x20]", "store", "32 bytes from q0 and q1"),
        ("umlal2 v0.8h, v1.16b, v2.16b", "multiply", "upper half of v1 by the upper half of v2"),
        ("sqrshrun v0.8b, v1.8h, #6", "arithmetic", "rounding, saturating and narrowing 16 bits"),
        ("fmla v0.8h, v1.8h, v2.h[5]", "multiply", "by lane 5 of v2, and adds the products"),
        ("uzp2 v0.8h, v1.8h, v2.8h", "shuffle", "odd lanes of v1 and v2"),
        ("fadd s0, s1, s2", "scalar", "Adds s1 and s2"),
        ("b.ne #0x40", "scalar", "found not equal"),
        ("aese v0.16b, v1.16b", "arithmetic", "no account of this instruction"),
        ("vmlal.s16 q8, d0, d1[2]", "multiply", "lane 2 of d1"),
    ],
)
def test_an_instruction_has_a_kind_and_an_account(text, kind, words):
    meaning = meaning_of(text, text.startswith("v"))
    assert meaning.kind == kind and words in meaning.account


def test_sdot_sums_four_of_each_and_the_earlier_sum():
    ((*_, last),) = meaning_of("sdot v0.4s, v1.16b, v2.4b[1]", False).feeds
    assert last == (*((0, k) for k in range(12, 16)), *((1, k) for k in range(4, 8)), (2, 3))


def test_a_plan_for_this_machine_names_the_targets_to_choose():
    with pytest.raises(ArgumentError, match=r"Cortex-A code.*cortex-a76"):
        al.compile(graph_of(edges, PHOTO)).examine(PHOTO)


@pytest.mark.parametrize("step", [99, "nothing", 1.5, range(99), range(0, 4, 2)])
def test_a_step_that_is_not_there_is_refused_before_any_build(step):
    with pytest.raises(ArgumentError, match=r"the plan has 0 \('gaussian_blur'\)"):
        al.compile(graph_of(edges, PHOTO), target="cortex-a72").examine(PHOTO, step=step)


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "ziglang", None)
    with pytest.raises(MissingExtraError, match=r"armlab\[targets\]"):
        al.compile(graph_of(edges, PHOTO), target="cortex-a72").examine(PHOTO)
    explorer = al.explore("gaussian_blur")
    explorer._on_microscope(True)
    assert explorer._microscope.recording is None
    assert "pip install 'armlab[targets]'" in explorer._microscope._empty
    explorer.close()
