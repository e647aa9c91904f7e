"""The filter bank: a band's sum over the spectrum. The transform itself is taken as computed."""

from dataclasses import replace
from typing import Any

import numpy as np

from armlab.explain.context import Rule, RuleContext, show
from armlab.explain.explanation import Element
from armlab.memory import TensorInfo
from armlab.primitives import FilterBank, Term
from armlab.primitives.evaluation import evaluate
from armlab.primitives.tensor.filter_bank import Band


def _band(context: RuleContext, bank: FilterBank) -> Any:
    plane, _, frame, band = context.index
    (first, weights), start = bank.bands[band], frame * bank.hop
    context.stage.title = f"Band {band} of the spectrum of frame {frame}"
    samples = context.walk.computed(context.term.inputs[0])[plane, 0, 0, start:][: len(bank.window)]
    taken = f"samples {start} to {start + len(samples) - 1}, windowed and padded to {bank.length}"
    context.stage.lines.append(("Fourier transform of", taken))
    bins = tuple(Band(k, (1,)) for k in range(bank.length // 2 + 1))
    source = Term(TensorInfo((1, 1, 1, len(samples)), samples.dtype))
    spectrum = Term(
        TensorInfo((1, 1, 1, len(bins)), "float32"), replace(bank, bands=bins), (source,)
    )
    strengths, total = evaluate(spectrum, [samples]).ravel(), np.float32(0)
    for k, weight in enumerate(np.array(weights, np.float32), start=first):
        strength = Element("power" if bank.squares else "magnitude", (k,), strengths[k])
        context.row(strength, working=f"× {show(weight)} = {show(weight * strengths[k])}")
        total += weight * strengths[k]
    return context.line("sum", "", total)


RULES: dict[type, Rule] = {FilterBank: _band}
