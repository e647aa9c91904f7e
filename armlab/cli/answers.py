"""Prints what a model's results say: a classifier's best classes, and a detector's boxes."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from numpy.typing import NDArray

from armlab.cli.inputs import Prepared
from armlab.cli.options import shown_names
from armlab.cli.printing import print_line, print_table, shortened
from armlab.formats.preprocessing import is_network
from armlab.reports import answers

_SIDES = ("left", "top", "right", "bottom")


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
    structure, real = prepared.structure, {}
    for name, value in structure.outputs.items():
        quantization = prepared.plan.outputs[name].quantization
        real[value] = quantization.dequantize(results[name]) if quantization else results[name]
    found = []
    for _, _, fields in answers.overlays(structure):
        if "classes" in fields and real.keys() >= set(fields.values()):
            found.append(_detections(answers.detections(structure, fields, real), prepared))
    shows_vectors = not (has_files or found) and is_network(structure)
    titles = map(shortened, shown_names(structure.outputs, structure.output_aliases()))
    for title, value in zip(titles, structure.outputs.values(), strict=True):
        shape, meaning = real[value].shape, structure.metadata.tensor(value)
        if answers.holds_scores(structure, value, shape):
            best = answers.best_classes(real[value], meaning)
            found.append(_ranking([title, "score"], [(c.label, c.score) for c in best]))
        elif shows_vectors and (answers.is_vector(shape) or math.prod(shape) == 1):
            best = answers.best_classes(real[value], meaning)
            rows = [(f"element {c.number}", c.score) for c in best]
            found.append(_ranking([title, "highest values"], rows))
    return found


def _ranking(headings: list[str], best: list[tuple[str, float]]) -> Answer:
    rows: list[list[object]] = [[label, f"{score:.3f}"] for label, score in best]
    return Answer(headings, rows, "{} {}".format(*rows[0]))


def _detections(found: list[answers.Detection], prepared: Prepared) -> Answer:
    """Boxes are in the picture's pixels, or else in shares of the sides."""
    height, width = prepared.picture_size or (1, 1)
    digits = 0 if prepared.picture_size else 3
    strong = [each for each in found if each.score >= answers.LEAST_BOX_SCORE]
    rows: list[list[object]] = []
    for _, label, score, box in strong:
        top, left, bottom, right = (min(max(share, 0), 1) for share in box)
        sides = left * width, top * height, right * width, bottom * height
        rows.append([label, f"{score:.3f}", *(f"{side:.{digits}f}" for side in sides)])
    summary = ", ".join(f"{label} {score}" for label, score, *_ in rows) or "nothing"
    remark = (
        "" if strong else f"Nothing was found with a score of {answers.LEAST_BOX_SCORE} or more."
    )
    if strong and (weak := len(found) - len(strong)):
        remark = f"Left out: {weak:,} with a score under {answers.LEAST_BOX_SCORE}."
    return Answer(["found", "score", *_SIDES], rows, summary, remark)
