"""Prints what results say: a classifier's best classes, boxes, keypoints and components."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from armlab.cli.inputs import Prepared
from armlab.cli.options import shown_names
from armlab.cli.printing import print_line, print_table, shortened
from armlab.cli.watching import DRAWING
from armlab.formats.preprocessing import is_network
from armlab.reports import answers
from armlab.reports.findings import EMPTY_CROP, Finder
from armlab.reports.framing import coverages

_SIDES = ("left", "top", "right", "bottom")
_HEADINGS = {
    "boxes": ["found", "score", *_SIDES],
    "components": ["component", "area", *_SIDES],
    "keypoints": ["keypoint", "score", "x", "y"],
}


class Answer(NamedTuple):
    """A table, and the same in a few words for a folder's listing."""

    headings: list[str]
    rows: list[list[object]]
    summary: str
    remark: str = ""

    def print(self) -> None:
        if self.rows:
            print_table(self.headings, self.rows, numeric=self.headings[1:])
        if self.remark:
            print_line(self.remark)


def find_answers(
    prepared: Prepared, results: Mapping[str, NDArray[Any]], has_files: bool
) -> list[Answer]:
    """Without `has_files`, which would hold them, it shows a network's other vectors too."""
    structure, real = prepared.structure, _real_values(prepared, results)
    finders = (each for each in prepared.watched.finders if each.kind != "crop")
    found, producers = [_table(each, real) for each in finders], structure.producers()
    shows_vectors = not (has_files or found) and is_network(structure)
    titles = map(shortened, shown_names(structure.outputs, structure.output_aliases()))
    for title, value in zip(titles, structure.outputs.values(), strict=True):
        shape, meaning = real[value].shape, structure.metadata.tensor(value)
        is_ranking = answers.holds_scores(structure, value, shape)
        if is_ranking and not all(real[each] for each in coverages(value, producers)):
            found.append(Answer([], [], EMPTY_CROP, f"{title} says {EMPTY_CROP}."))
        elif is_ranking:
            best = answers.best_classes(real[value], meaning)
            found.append(_ranking([title, "score"], [(c.label, c.score) for c in best]))
        elif shows_vectors and (answers.is_vector(shape) or math.prod(shape) == 1):
            best = answers.best_classes(real[value], meaning)
            rows = [(f"element {c.number}", c.score) for c in best]
            found.append(_ranking([title, "highest values"], rows))
    return found


def run_and_draw(prepared: Prepared) -> dict[str, NDArray[Any]]:
    """The plan's results, and under the name DRAWING the picture that --draw asks for."""
    results, watched = dict(prepared.plan.run(**prepared.arrays)), prepared.watched
    if watched.photo:
        from armlab.ui.preview.marks import drawn_on

        real = _real_values(prepared, results)
        on_it = [each for each in watched.finders if each.framing.photo == watched.photo]
        found = [finding for each in on_it for finding in each.read(real).found]
        results[DRAWING] = drawn_on(
            real[watched.photo], on_it[0].infos[watched.photo].layout, found
        )
    return results


def _real_values(
    prepared: Prepared, results: Mapping[str, NDArray[Any]]
) -> dict[str, NDArray[Any]]:
    real = {}
    for name, value in (*prepared.structure.outputs.items(), *prepared.watched.outputs):
        quantization = prepared.plan.outputs[name].quantization
        real[value] = quantization.dequantize(results[name]) if quantization else results[name]
    return real


def _ranking(headings: list[str], best: list[tuple[str, float]]) -> Answer:
    rows: list[list[object]] = [[label, f"{score:.3f}"] for label, score in best]
    return Answer(headings, rows, "{} {}".format(*rows[0]))


def _table(finder: Finder, real: Mapping[str, NDArray[Any]]) -> Answer:
    """Places are in the photo's pixels or, where there is none, in shares of the sides."""
    found, summary, remark = finder.read(real)
    digits = 3 if finder.size == (1, 1) else 0

    def shown(places: NDArray[Any]) -> list[str]:
        return [f"{each:.{digits}f}" for each in places.ravel()]

    rows: list[list[object]] = []
    for each in found:
        if each.corners is None:
            scores = np.ones(len(each.points)) if each.point_scores is None else each.point_scores
            sure = np.flatnonzero(np.isfinite(each.points).all(axis=1))
            rows += ([str(k), f"{scores[k]:.3f}", *shown(each.points[k])] for k in sure)
            continue
        sides = np.array([each.corners.min(0), each.corners.max(0)]).clip(0, finder.size[::-1])
        measure = f"{each.score:.3f}" if each.score is not None else each.area or ""
        rows.append([each.label, measure, *shown(sides)])
    if rows and "classes" in finder.fields:
        summary = ", ".join(f"{label} {score}" for label, score, *_ in rows)
    remark = "; ".join(
        filter(None, [f"found {summary}" * (not rows or finder.kind == "components"), remark])
    )
    return Answer(
        _HEADINGS[finder.kind], rows, summary, remark and f"{remark[0].upper()}{remark[1:]}."
    )
