"""The Compare view: the error between two plans, layer by layer."""

import math
from collections.abc import Callable
from typing import Any

import traitlets

from armlab.errors import ArgumentTypeError
from armlab.runtime.comparison import Comparison, LayerDifference
from armlab.ui.shared.colours import tensor_colour
from armlab.ui.shared.display import comparison_html
from armlab.ui.shared.selection import Selection
from armlab.ui.shared.view import View


class CompareView(View):
    """Shows what `armlab.compare` found. A click on a layer selects its tensor."""

    _shown = traitlets.Dict().tag(sync=True)
    _can_follow = traitlets.Bool().tag(sync=True)
    _selected = traitlets.Unicode(None, allow_none=True).tag(sync=True)

    def __init__(
        self, comparison: Comparison | None = None, selection: Selection | None = None
    ) -> None:
        if not isinstance(comparison, Comparison | None):
            given = type(comparison).__name__
            raise ArgumentTypeError(f"CompareView shows what armlab.compare gives, not a {given}")
        self._selection = selection or Selection()
        self._comparison = comparison
        self._on_follow: Callable[[str], None] = self._on_select
        super().__init__("compare", _selected=self._selection.tensor)
        self._selection.observe(self._show_selection, "tensor")
        if comparison is None:
            self._say("Nothing has been compared yet; see armlab.compare.")
        else:
            self._show(comparison)

    def close(self) -> None:
        if getattr(self, "comm", None) is not None:
            self._selection.unobserve(self._show_selection, "tensor")
        super().close()

    def _still(self) -> str:
        return comparison_html(self._comparison) if self._comparison else ""

    def _say(self, hint: str) -> None:
        self._shown = {"layers": [], "unmatched": 0, "hint": hint}

    def _show(self, comparison: Comparison) -> None:
        layers = [_describe(layer) for layer in comparison.layers]
        self._shown = {"layers": layers, "unmatched": len(comparison.unmatched), "hint": ""}

    def _show_selection(self, _change: object) -> None:
        self._selected = self._selection.tensor

    def _on_select(self, name: str) -> None:
        self._selection.tensor = name


def _describe(layer: LayerDifference) -> dict[str, Any]:
    """JSON has no infinity, so such an error is null."""
    errors = {"max": layer.max_error, "rms": layer.rms_error, "relative": layer.relative_error}
    return {
        "name": layer.name,
        "otherName": layer.other_name,
        "colour": tensor_colour(layer.name),
        "operator": layer.operator,
        "shape": "×".join(map(str, layer.shape)),
        "steps": layer.steps,
        "diverges": layer.diverges,
    } | {key: error if math.isfinite(error) else None for key, error in errors.items()}
