"""The view of an evaluation: its figures, its confusion matrix and its worst cases."""

from typing import NamedTuple

from armlab.errors import ArgumentTypeError
from armlab.evaluation.accuracy import Evaluation, figures_of
from armlab.graph.graph import graph_of
from armlab.lab.commands.quantizing import show_case
from armlab.ui.evaluation.mistakes import Mistakes, mistakes_of, mistakes_still
from armlab.ui.lab.view import Lab
from armlab.ui.shared.messages import State
from armlab.ui.shared.view import View
from armlab.ui.still import Still


class Summary(NamedTuple):
    samples: int
    figures: list[tuple[str, str]]
    notes: list[str]


class Opened(NamedTuple):
    lab: str  # its `model_id`
    case: int


class EvaluationView(View):
    """Shows what `armlab.evaluate` found. A click on a picture opens it in a Lab below."""

    _summary = State[Summary](None)  # type: ignore[arg-type]
    _mistakes = State[Mistakes](None)  # type: ignore[arg-type]
    _opened = State[Opened | None](None)

    def __init__(self, evaluation: Evaluation) -> None:
        if not isinstance(evaluation, Evaluation):
            given = type(evaluation).__name__
            raise ArgumentTypeError(f"this view shows what armlab.evaluate gives, not a {given}")
        self._evaluation = evaluation
        self._lab: Lab | None = None
        notes = [*evaluation.caveats, *(f"Skipped: {each}." for each in evaluation.skipped)]
        summary = Summary(evaluation.count, figures_of(evaluation), notes)
        super().__init__("evaluation", _summary=summary, _mistakes=mistakes_of(evaluation))

    def close(self) -> None:
        if lab := getattr(self, "_lab", None):
            lab.close()
        super().close()

    def _still(self) -> Still:
        return mistakes_still(repr(self._evaluation).splitlines()[0], self._mistakes)

    def _on_open_case(self, index: int) -> None:
        self._lab = lab = self._lab or Lab(graph_of(self._evaluation._model))
        lab._session.apply(lambda document: show_case(document, self._evaluation.worst[index]))
        self._opened = Opened(lab.model_id, index)
