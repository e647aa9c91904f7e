"""The Compare view's still: the error of each layer, or of the worst ones."""

from collections.abc import Sequence

from armlab.evaluation.comparison import Comparison, LayerDifference, verdict_of
from armlab.ui.shared.colours import tensor_colour
from armlab.ui.still import Panel, Still
from armlab.ui.still.charts import bar_chart

_MOST_BARS = 20


def compare_still(comparison: Comparison | None, is_partial: bool, caveats: Sequence[str]) -> Still:
    if comparison is None or not comparison.layers:
        return Still("Compare", note="No layers have been compared.")
    layers, first = comparison.layers, comparison.first_divergence
    shown = worst_layers(comparison, _MOST_BARS)
    bars = [(layer.name, layer.effect or 0, tensor_colour(layer.name)) for layer in shown]
    label = "how far each layer's own error moves the outputs"
    if not any(layer.effect for layer in layers):
        bars = [(layer.name, layer.relative_error, tensor_colour(layer.name)) for layer in shown]
        label = "largest error, as a share of the layer's range"
    chart = bar_chart(bars, _percent, label)
    heading = f"The {len(shown)} worst layers" if len(shown) < len(layers) else "Error by layer"
    verdict = "only a part was compared" if is_partial and not first else verdict_of(comparison)
    title = f"Comparison of {len(layers):,} layers: {verdict}"
    return Still(title, [Panel(heading, chart)], " ".join(caveats))


def worst_layers(comparison: Comparison, most: int) -> list[LayerDifference]:
    """In the model's order. The first to diverge is always among them."""
    layers, first = comparison.layers, comparison.first_divergence
    worst = sorted(comparison.ranked, key=lambda layer: layer is not first)[:most]
    return [layer for layer in layers if layer in worst]


def _percent(share: float) -> str:
    return f"{100 * share:.3g}%"
