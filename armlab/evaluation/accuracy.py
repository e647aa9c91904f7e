"""`armlab.evaluate`: how often a model is right, or agrees with the model that it was made from."""

import heapq
import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import mean
from typing import TYPE_CHECKING

import numpy as np

from armlab.errors import ArgumentError, ShapeError
from armlab.evaluation.classes import class_numbers, scores_output
from armlab.evaluation.comparison import paired_outputs
from armlab.evaluation.errors import ErrorSums
from armlab.evaluation.folders import Entry
from armlab.evaluation.inputs import converted, counterparts
from armlab.evaluation.layers import Array, Layer
from armlab.evaluation.progress_bar import showing_progress
from armlab.evaluation.samples import Given, Sample, Samples, shapes_for
from armlab.formats import registry
from armlab.formats.files import FilePath, read_bytes
from armlab.formats.pixel_range import given_range
from armlab.graph.graph import Graph, graph_of, structure_of
from armlab.graph.structure import Structure
from armlab.progress import report_progress
from armlab.runtime.compile import compile

if TYPE_CHECKING:
    from armlab.ui import EvaluationView

_WORST_KEPT, _NOISIEST_KEPT = 24, 4


@dataclass(frozen=True)
class Case:
    """One sample. `expected` is its label's class, or without labels the float model's choice."""

    name: str
    path: Path | None
    expected: int | None  # None, as is `predicted`, if the model is no classifier
    predicted: int | None
    error: float  # by which `predicted` outscores `expected`; else the outputs' relative rms error
    inputs: tuple[Array, ...] = field(repr=False, compare=False)


@dataclass(frozen=True, repr=False)
class Evaluation:
    """Shares run from 0 to 1. A figure is None where there is nothing to measure it against."""

    count: int
    top1: float | None  # the share whose label is the best class
    top5: float | None  # or among the best five
    float_top1: float | None  # the float model's
    agreement: float | None  # the share on which both models choose the same class
    snr: float | None  # in dB, of the outputs against the float model's; the mean of the outputs
    classes: tuple[str, ...]
    worst: tuple[Case, ...]  # the worst first; of a classifier, only those that it got wrong
    skipped: tuple[str, ...]  # a sentence for each file that was passed over
    caveats: tuple[str, ...]
    _pairs: Mapping[tuple[int, int], int]
    _model: Structure
    _noisiest: tuple[str, ...]  # the samples whose outputs are furthest from the float model's

    @property
    def confusion(self) -> Array:
        """Counts of samples, with a row for each expected class and a column for each predicted."""
        counts = np.zeros((len(self.classes), len(self.classes)), np.int64)
        for pair, count in self._pairs.items():
            counts[pair] = count
        return counts

    def show(self) -> "EvaluationView":
        """A widget with the confusion matrix and the worst cases, which open in a Lab."""
        from armlab.ui import EvaluationView

        return EvaluationView(self)

    def __repr__(self) -> str:
        figures = ", ".join(map(" ".join, figures_of(self)))
        head = f"{self.count:,} sample{'s' * (self.count != 1)}: {figures}"
        return "\n".join([head, *self.caveats, *(f"Skipped: {each}" for each in self.skipped)])


def figures_of(found: Evaluation) -> list[tuple[str, str]]:
    """The name and the text of each that is known."""
    shares = {
        "top-1": found.top1,
        "top-5": found.top5,
        "the float model's top-1": found.float_top1,
        "agreement": found.agreement,
    }
    figures = [(name, f"{share:.1%}") for name, share in shares.items() if share is not None]
    return figures + ([] if found.snr is None else [("signal to noise", f"{found.snr:.1f} dB")])


def evaluate(
    model: Graph,
    samples: Given,
    labels: Iterable[int | str] | None = None,
    *,
    reference: Graph | None = None,
    classes: FilePath | Sequence[str] | None = None,
    pixels: tuple[float, float] | None = None,
    mean: float | Sequence[float] | None = None,
    std: float | Sequence[float] | None = None,
    progress: bool = True,
) -> Evaluation:
    """Runs the model on samples, as `quantize` takes them, and says how good its answers are.

    A folder is labelled by a subfolder for each class, or by a .csv table of files and labels.
    Arrays take `labels`, one each. A label is the name of a class, or its number. `classes` has
    those names, or is a file of them, for a model that does not.

    `reference` is the float model to hold it against. What `quantize` returns knows its own.
    `pixels`, `mean` and `std` are as for `preprocess`.
    """
    structure = structure_of(model)
    exact = structure_of(reference) if reference is not None else model._float_model
    models = [each for each in (exact, structure) if each]
    read = Samples(
        samples, *models, pixels=given_range(pixels, mean, std), with_labels=labels is None
    )
    if labels is not None:
        read.set_labels(labels)
    if isinstance(classes, str | os.PathLike):
        classes = registry.read_labels(read_bytes(classes), str(classes))
    with showing_progress(progress):
        found = evaluate_on(structure, exact, read, read.items, classes)
    read.warn_of_skipped()
    return found


def evaluate_on(
    model: Structure,
    exact: Structure | None,
    samples: Samples,
    items: Iterable[Sample | Entry],
    classes: Sequence[str] | None = None,
) -> Evaluation:
    """`items` are some of the samples' own."""
    labels: set[str] = set()
    if isinstance(items, list):
        labels = {item.label for item in samples.items if item.label is not None}
        for item in (item for item in items if labels and item.label is None):
            samples.skipped[item.name] = f"'{item.path}' has no label"
        items = [item for item in items if not labels or item.label is not None]
    if not labels and exact is None:
        raise ArgumentError(
            "the samples have no labels, and there is no float model to agree with; sort them "
            "into a subfolder for each class, list them in a table, or give reference="
        )
    tally = None
    for number, sample in enumerate(samples.read(items)):
        report_progress("Evaluating", number / len(items) if isinstance(items, list) else None)
        tally = tally or _Tally(model, exact, sample, labels, classes)
        tally.add(sample)
    assert tally is not None
    skipped = tuple(samples.skipped.values())
    return replace(tally.result(), skipped=skipped, _model=samples.described(model))


class _Runner:
    def __init__(self, model: Structure, arrays: Sequence[Array]) -> None:
        if len(arrays) != len(model.inputs):
            raise ShapeError(f"one model takes {list(model.inputs)}, and the other {len(arrays)}")
        self.plan = compile(graph_of(model), shapes=shapes_for(model, arrays))
        self._streams = any(node.operator == "state" for node in model.nodes.values())

    def run(self, arrays: Sequence[Array], takers: Sequence[Structure]) -> list[Array]:
        """The real values of the outputs."""
        if not self._streams:
            self.plan.reset()
        types = zip(*(each.inputs.values() for each in takers), strict=True)
        inputs = map(converted, arrays, types, self.plan.inputs.values())
        results = zip(self.plan.outputs.items(), self.plan.run(*inputs).values(), strict=True)
        return [Layer(name, "output", info).real(array) for (name, info), array in results]


class _Tally:
    def __init__(
        self,
        model: Structure,
        exact: Structure | None,
        first: Sample,
        labels: set[str],
        names: Sequence[str] | None,
    ) -> None:
        self._models = [each for each in (exact, model) if each]
        self._exact = exact and _Runner(exact, first.arrays)
        self._runner, self._twins = _Runner(model, first.arrays), dict[int, int]()
        plan = self._runner.plan
        if self._exact:
            if counterparts(plan, self._exact.plan) != list(self._exact.plan.inputs):
                raise ShapeError("the two models take their inputs in different orders")
            self._twins = {i: j for (i, _), (j, _) in paired_outputs(plan, self._exact.plan)}
            if not self._twins:
                raise ShapeError("no output of the float model has the shape of one of the model's")
        self._sums = {index: ErrorSums() for index in self._twins}
        self._scores, self._note = -1, ""
        self._classes: tuple[str, ...] = ()
        self._numbers: dict[str, int] = {}
        self._noisiest: list[tuple[float, str]] = []
        if found := scores_output(model, plan):
            self._scores, count = list(plan.outputs).index(found[0]), found[1]
            names = names or model.metadata.tensor(model.outputs[found[0]]).labels
            if names and len(names) != count:
                raise ShapeError(
                    f"there are {len(names):,} names for the model's {count:,} classes"
                )
            self._numbers, self._note = class_numbers(labels, names, count)
            ours = {number: label for label, number in self._numbers.items()}
            self._classes = tuple(names) or tuple(ours.get(n, str(n)) for n in range(count))
        elif labels and not exact:
            shapes = ", ".join(f"{name!r} {info.shape}" for name, info in plan.outputs.items())
            raise ShapeError(f"labels need a classifier, but the outputs are {shapes}")
        self._counts: Counter[str] = Counter()
        self._pairs: Counter[tuple[int, int]] = Counter()
        self._worst: list[tuple[float, int, Case]] = []

    def add(self, sample: Sample) -> None:
        outputs = self._runner.run(sample.arrays, self._models)
        exact = self._exact.run(sample.arrays, self._models) if self._exact else []
        for index, sums in self._sums.items():
            sums.add(exact[self._twins[index]], outputs[index])
        self._counts["all"] += 1
        errors = (ErrorSums().add(exact[j], outputs[i]) for i, j in self._twins.items())
        error = max((each.relative_rms for each in errors), default=0.0)
        self._noisiest = heapq.nlargest(_NOISIEST_KEPT, [*self._noisiest, (error, sample.name)])
        if not self._classes:
            self._keep(sample, None, None, error)
            return
        scores = _as_scores(outputs[self._scores])
        order = np.argsort(-scores, kind="stable")[:5].tolist()
        expected = self._numbers.get(sample.label or "")
        if self._scores in self._twins:
            theirs = int(_as_scores(exact[self._twins[self._scores]]).argmax())
            self._counts.update(agreement=theirs == order[0], float_top1=theirs == expected)
            expected = theirs if expected is None else expected
        if expected is not None:
            self._counts.update(top1=order[0] == expected, top5=expected in order)
            self._pairs[expected, order[0]] += 1
            if order[0] != expected:
                self._keep(sample, expected, order[0], float(scores[order[0]] - scores[expected]))

    def _keep(self, sample: Sample, expected: int | None, found: int | None, error: float) -> None:
        case = Case(sample.name, sample.path, expected, found, error, sample.arrays)
        heapq.heappush(self._worst, (error, -self._counts["all"], case))
        if len(self._worst) > _WORST_KEPT:
            heapq.heappop(self._worst)

    def result(self) -> Evaluation:
        count, has_twin = self._counts["all"], self._scores in self._twins

        def share(name: str, is_known: object) -> float | None:
            return self._counts[name] / count if is_known else None

        return Evaluation(
            count,
            top1=share("top1", self._numbers),
            top5=share("top5", self._numbers),
            float_top1=share("float_top1", self._numbers and has_twin),
            agreement=share("agreement", has_twin),
            snr=mean(each.decibels for each in self._sums.values()) if self._sums else None,
            classes=self._classes,
            worst=tuple(case for *_, case in sorted(self._worst, reverse=True)),
            skipped=(),
            caveats=(self._note,) if self._note else (),
            _pairs=self._pairs,
            _model=self._models[-1],
            _noisiest=tuple(name for _, name in self._noisiest),
        )


def _as_scores(output: Array) -> Array:
    scores = output.ravel()
    return np.concatenate([1 - scores, scores]) if scores.size == 1 else scores
