"""What the Quantise tab draws of a result: figures before and after, and a row for each layer."""

import math
from typing import Literal, NamedTuple

from armlab.graph.inference import infer
from armlab.lab.results.quantizing import Costs, Quantized, Study
from armlab.reports.units import format_bytes
from armlab.targets.target import Target
from armlab.transforms.builder import LAYERS
from armlab.ui.evaluation.mistakes import Mistakes, mistakes_of
from armlab.ui.quantize.uploads import without_temporary_folders
from armlab.ui.shared.colours import tensor_colour

Trend = Literal["better", "worse", "same"]
_NAMED_SKIPS = 3
_NOTABLE = 0.02  # of a size or a time


class Row(NamedTuple):
    label: str
    before: str
    after: str
    change: str = ""
    trend: Trend = "same"
    explanation: str = ""


class QuantizedLayer(NamedTuple):
    name: str
    colour: str
    operator: str
    is_float: bool
    has_weights: bool
    rank: int
    own: float | None
    clipped: float | None
    effect: float | None
    diverges: bool


class Result(NamedTuple):
    split: str
    quality: list[Row]
    layers: list[QuantizedLayer]
    mistakes: Mistakes
    notes: list[str]


class OnTarget(NamedTuple):
    title: str
    rows: list[Row]
    problem: str


def result_of(study: Study, quantized: Quantized) -> Result:
    trials, found, infos = study.trials, quantized.evaluation, infer(quantized.model).infos
    usable = sum(item.name not in trials.samples.skipped for item in trials.calibrated)
    split = f"{usable:,} to calibrate, {found.count:,} others to judge"
    notes = [*found.caveats]
    if not trials.is_held_out:
        split = f"{usable:,} to calibrate and judge"
        notes.append("With so few samples, the same ones judge the result, which flatters it.")
    if study.subject.is_guess:
        notes.append(f"The pixel range, {study.subject.pixels}, is a guess. Confirm it above.")
    skipped = [without_temporary_folders(each) for each in found.skipped]
    notes += [f"Skipped: {each}." for each in skipped[:_NAMED_SKIPS]]
    notes += [f"{more:,} more were skipped." for more in [len(skipped) - _NAMED_SKIPS] if more > 0]
    layers = [
        QuantizedLayer(
            name=layer.name,
            colour=tensor_colour(layer.name),
            operator=layer.operator,
            is_float=infos[layer.other_name].dtype.kind == "f",
            has_weights=layer.operator in LAYERS,
            rank=study.order[layer.name],
            own=_finite(layer.own_error),
            clipped=layer.clipped,
            effect=_finite(layer.effect),
            diverges=layer.diverges,
        )
        for layer in quantized.comparison.layers
        if infos[layer.other_name].dtype.kind == "f" or infos[layer.other_name].quantization
    ]
    return Result(split, _quality(study, quantized), layers, mistakes_of(found), notes)


def _finite(number: float | None) -> float | None:
    return number if number is not None and math.isfinite(number) else None


def _quality(study: Study, quantized: Quantized) -> list[Row]:
    before, after, rows = study.float_evaluation, quantized.evaluation, []
    shares = [("Top-1", before.top1, after.top1, "Samples whose label is the best class")]
    if len(after.classes) > 5:
        shares.append(("Top-5", before.top5, after.top5, "Or among the best five"))
    for label, old, new, explanation in shares:
        if old is not None and new is not None:
            change = f"{100 * (new - old):+.1f}".replace("-", "−") if new != old else "same"
            trend: Trend = "worse" if new < old else "same"  # a gain is only chance
            rows.append(Row(label, f"{old:.1%}", f"{new:.1%}", change, trend, explanation))
    if after.agreement is not None:
        explanation = "Samples on which both models choose the same class"
        rows.append(Row("Agreement", "", f"{after.agreement:.1%}", explanation=explanation))
    if after.snr is not None:
        ratio = f"{after.snr:.1f} dB" if after.snr < math.inf else "exact"
        explanation = "Of the outputs against the float model's. Each 6 dB halves the error"
        rows.append(Row("Signal to noise", "", ratio, explanation=explanation))
    return rows


def on_target(title: str, target: Target, before: Costs, after: Costs) -> OnTarget:
    def size(label: str, field: str, explanation: str) -> Row:
        old, new = getattr(before, field), getattr(after, field)
        texts = ("–" if each is None else format_bytes(each) for each in (old, new))
        return Row(label, next(texts), next(texts), *_change(old, new), explanation)

    rows = [size("File", "file", "As a .tflite")]
    if target.is_host:
        rows += [size("Working memory", "ram", "Of a run"), size("Weights", "flash", "As packed")]
    else:
        rows += [size("RAM", "ram", "Of the exported C"), size("Flash", "flash", "With the code")]
    label, explanation = "Time", "The median of a few runs"
    if target.is_estimated:
        label, explanation = "Time, estimated", "Modelled from exact counts of instructions"
    times = [each.time or ("–" if each.problem else "…") for each in (before, after)]
    rows.append(
        Row(label, times[0], times[1], *_change(before.seconds, after.seconds), explanation)
    )
    return OnTarget(title, rows, after.problem or before.problem)


def _change(old: float | None, new: float | None) -> tuple[str, Trend]:
    if not old or not new:
        return "", "same"
    if abs(new / old - 1) < _NOTABLE:
        return "same", "same"
    return (f"÷ {old / new:.2g}", "better") if new < old else (f"× {new / old:.2g}", "worse")
