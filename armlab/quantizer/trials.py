"""Quantises on some of the samples, and judges the result on the others."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cache

from armlab.errors import ArgumentError
from armlab.evaluation.accuracy import Evaluation, evaluate_on
from armlab.evaluation.comparison import Comparison, compare_keeping
from armlab.evaluation.samples import Samples
from armlab.graph.graph import graph_of
from armlab.graph.structure import Structure
from armlab.progress import report_progress
from armlab.quantizer.calibration import Calibration
from armlab.runtime.compile import compile

_FEWEST_TO_SPLIT = 8
_MOST_CALIBRATED, _SPREAD = 256, 4


class Trials:
    """A model that is fitted to samples does better on those, so it is judged on others."""

    def __init__(self, model: Structure, samples: Samples) -> None:
        self.samples = samples
        items = samples.items = list(samples.items)
        self.is_held_out = len(items) >= _FEWEST_TO_SPLIT
        # Each label gives its share, even if the samples take turns by class.
        order = sorted(range(len(items)), key=lambda index: items[index].label or "")
        step = max(2, len(items) // _MOST_CALIBRATED) if self.is_held_out else 1
        chosen = set(order[::step])
        self.calibrated = [item for index, item in enumerate(items) if index in chosen]
        self.judged = [item for index, item in enumerate(items) if index not in chosen] or items
        read = samples.read(self.calibrated)
        self.calibration = Calibration(model, samples, read, len(self.calibrated))

    def evaluate(self, small: Structure) -> Evaluation:
        return evaluate_on(small, self.calibration.model, self.samples, self.judged)

    def compare(self, small: Structure, judged: Evaluation) -> Comparison:
        """On a few samples. The hardest are among them, since a sure answer hides any error."""
        usable = [item for item in self.judged if item.name not in self.samples.skipped]
        names = {*judged._noisiest, *(each.name for each in usable[:: -(-len(usable) // _SPREAD)])}
        some = [item for item in usable if item.name in names]
        plans = [compile(graph_of(each), threads=1) for each in (self.calibration.model, small)]

        def advance(done: float) -> None:
            report_progress("Comparing the layers", done / len(some))

        arrays = (sample.arrays for sample in self.samples.read(some))
        return compare_keeping(plans[0], plans[1], arrays, advance=advance)[0]

    def reach(
        self, accuracy: float | None, snr: float | None, keep_float: Collection[str], float_io: bool
    ) -> Structure:
        """Keeps in float as few of the layers with the largest effects as meet the targets."""

        @cache
        def trial(count: int) -> tuple[Structure, bool]:
            small = self.calibration.quantize([*keep_float, *suspects[:count]], float_io)
            return small, not _shortfall(self.evaluate(small), accuracy, snr)

        suspects: Sequence[str] = ()
        small, is_enough = trial(0)
        if is_enough:
            return small
        if short := _shortfall(self.evaluate(self.calibration.model), accuracy, None):
            raise ArgumentError(f"even the float model has only {short}")
        suspects = _with_their_readers(self.compare(small, self.evaluate(small)))
        too_few, enough = 0, 1
        while not trial(enough)[1]:
            if enough >= len(suspects):
                short = _shortfall(self.evaluate(trial(enough)[0]), accuracy, snr)
                raise ArgumentError(f"with every layer in float, the model has only {short}")
            too_few, enough = enough, min(2 * enough, len(suspects))
        while (middle := (too_few + enough) // 2) > too_few:
            too_few, enough = (too_few, middle) if trial(middle)[1] else (middle, enough)
        return trial(enough)[0]


def _with_their_readers(found: Comparison) -> list[str]:
    """A float layer's result is still rounded while an int8 layer reads it."""
    readers = defaultdict(list)
    for name, inputs in found._reads.items():
        for value in inputs:
            readers[value].append(name)
    names = (name for layer in found.ranked for name in (layer.name, *readers[layer.name]))
    return list(dict.fromkeys(names))


def _shortfall(found: Evaluation, accuracy: float | None, snr: float | None) -> str:
    """What is below its target, if anything is."""
    reached = found.agreement if found.top1 is None else found.top1
    if accuracy is not None:
        if reached is None:
            raise ArgumentError("accuracy is a target for a classifier; give this model an snr")
        if reached < accuracy:
            return f"an accuracy of {reached:.1%} on {found.count:,} of the samples"
    is_noisy = snr is not None and found.snr is not None and found.snr < snr
    return f"{found.snr:.1f} dB" if is_noisy else ""
