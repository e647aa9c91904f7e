"""An evaluation's confusion matrix and its worst cases, as the views draw them."""

from collections import Counter
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from armlab.errors import ArmlabError
from armlab.evaluation.accuracy import Case, Evaluation
from armlab.formats import registry
from armlab.formats.files import read_bytes
from armlab.ui.shared.pictures import Bitmap, thumbnail
from armlab.ui.still import Panel, Still
from armlab.ui.still.panels import Cell, Grid, Picture

_MOST_CLASSES, _SIDE, _PICTURES_IN_A_STILL = 12, 96, 6
_OTHERS = "the others"


class Mistake(NamedTuple):
    name: str
    expected: str  # empty, as is `predicted`, unless the model is a classifier
    predicted: str
    error: float
    picture: Bitmap


class Mistakes(NamedTuple):
    truth: str  # what the rows are
    classes: list[str]
    counts: list[list[int]]
    worst: list[Mistake]


def mistakes_of(found: Evaluation) -> Mistakes:
    """Of many classes, the matrix has those with the most mistakes, and one for all the others."""
    errors, totals = Counter[int](), Counter[int]()
    for (expected, predicted), count in found._pairs.items():
        totals.update({expected: count, predicted: count})
        errors.update({expected: count, predicted: count} if expected != predicted else {})
    every = range(len(found.classes)) if len(found.classes) <= _MOST_CLASSES else totals
    ranked = sorted(every, key=lambda number: (-errors[number], -totals[number], number))
    shown = sorted(ranked[: _MOST_CLASSES - (len(ranked) > _MOST_CLASSES)])
    names = [_label(found, number) for number in shown] + [_OTHERS] * (len(shown) < len(ranked))
    counts = np.zeros((len(names), len(names)), int)
    for pair, count in found._pairs.items():
        counts[tuple(shown.index(number) if number in shown else -1 for number in pair)] += count
    worst = [
        Mistake(
            case.name,
            *(_label(found, case.expected), _label(found, case.predicted)),
            *(min(float(np.nan_to_num(case.error)), 1e30), _picture(case)),
        )
        for case in found.worst
    ]
    truth = "label" if found.top1 is not None else "float model"
    return Mistakes(truth, names, counts.tolist(), worst)


def _label(found: Evaluation, number: int | None) -> str:
    return "" if number is None else found.classes[number].partition(",")[0] or f"class {number}"


def _picture(case: Case) -> Bitmap:
    """The file's own picture, or else the model's first input, stretched from black to white."""
    with suppress(ArmlabError):  # the file may be gone by now
        if case.path and registry.kind_of(case.path.name) == "picture":
            photo = registry.read_data(read_bytes(case.path), str(case.path)).array
            return thumbnail(photo, None, _SIDE)
    values = np.atleast_2d(case.inputs[0].squeeze()).astype(np.float32)
    if values.ndim == 3 and len(values) == 3 < values.shape[2]:
        values = np.moveaxis(values, 0, 2)
    levels = (values - values.min()) * (255 / (np.ptp(values) or 1))
    return thumbnail(levels.astype(np.uint8), None, _SIDE)


def mistakes_still(title: str, mistakes: Mistakes) -> Still:
    cells = [
        [
            Cell(str(count or ""), "#bcd9ee" if row == column else "#f3c6a3" if count else "white")
            for column, count in enumerate(counts)
        ]
        for row, counts in enumerate(mistakes.counts)
    ]
    names = mistakes.classes
    panels = [Panel("Confusion", Grid(cells, names, [n[:3] for n in names]))] if cells else []
    for each in mistakes.worst[:_PICTURES_IN_A_STILL]:
        caption = f"{each.expected}, read as {each.predicted}" if each.expected else each.name
        panels.append(Panel(caption, Picture(**each.picture, side=_SIDE)))
    return Still(title, panels)
