"""Each TFLite operator, with each of its options and types, against LiteRT."""

import os

import pytest
from helpers.litert_judge import EVERY, PLAIN, assert_agrees, load, opinions, run
from helpers.operator_cases import CASES, Case

from armlab.formats.tflite.context import CUSTOM_TRANSLATIONS, TRANSLATIONS

SEEDS = int(os.environ.get("ARMLAB_TEST_SEEDS", "12"))


@pytest.mark.parametrize(
    ("kind", "dtype"), [(kind, dtype) for kind, (_, dtypes) in CASES.items() for dtype in dtypes]
)
def test_agrees_with_litert(kind, dtype):
    for seed in range(SEEDS):
        model = Case(kind, dtype, seed)
        CASES[kind][0](model)
        data = model.pack()
        theirs = opinions(data, model.arrays, EVERY if model.asks_xnnpack else PLAIN)
        graph = load(data)
        for backend in ("cpu", "reference"):
            ours = run(graph, *model.arrays, backends=[backend])
            for result, expected in zip(ours, theirs, strict=True):
                assert_agrees(result, expected, f"seed {seed} on {backend}", **model.tolerance)


def test_every_translation_has_a_case():
    assert {*TRANSLATIONS, *CUSTOM_TRANSLATIONS} - set(CASES) == {"DENSIFY"}  # see test_importer.py
