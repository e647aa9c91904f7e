"""The Compare view: the error between two plans, layer by layer."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import TypedDict

from armlab.errors import ArgumentTypeError
from armlab.evaluation.comparison import Comparison, LayerDifference
from armlab.reports.runs import describe_not_run
from armlab.ui.compare.still import compare_still
from armlab.ui.shared.colours import tensor_colour
from armlab.ui.shared.messages import State
from armlab.ui.shared.selection import Selection
from armlab.ui.shared.view import SelectingView
from armlab.ui.still import Still


class Layer(TypedDict):
    """JSON has no infinity, so such an error is None."""

    name: str
    alias: str  # what a model's signature calls it
    other_name: str
    colour: str
    operator: str
    shape: str
    max: float | None
    rms: float | None
    relative: float | None
    steps: int | None
    diverges: bool
    own: float | None  # None, as are the next two, if the layer cannot be run alone
    clipped: float | None
    effect: float | None
    rank: int  # by effect, from 0


class Shown(TypedDict):
    layers: list[Layer]
    samples: int
    unmatched: int
    is_partial: bool
    caveats: list[str]
    can_follow: bool
    hint: str


_HUGE = 1e30  # it is drawn as infinite
_NOTHING = Shown(
    layers=[], samples=0, unmatched=0, is_partial=False, caveats=[], can_follow=False, hint=""
)


class CompareView(SelectingView):
    """Shows what `armlab.compare` found. A click on a layer selects its tensor."""

    _shown = State[Shown](_NOTHING)

    def __init__(
        self, comparison: Comparison | None = None, selection: Selection | None = None
    ) -> None:
        if not isinstance(comparison, Comparison | None):
            given = type(comparison).__name__
            raise ArgumentTypeError(f"CompareView shows what armlab.compare gives, not a {given}")
        super().__init__("compare", selection)
        if comparison is None:
            self.clear("Nothing has been compared yet; see armlab.compare.")
        else:
            self.set_comparison(comparison)

    def set_comparison(
        self,
        comparison: Comparison,
        *,
        not_run: Sequence[str] = (),
        follow: Callable[[str], None] | None = None,
    ) -> None:
        """`not_run` names the nodes that neither plan holds. "Follow it" calls `follow(name)`."""
        left_out = [f"This leaves out {describe_not_run(not_run)}."] if not_run else []
        ranks = {layer.name: rank for rank, layer in enumerate(comparison.ranked)}
        with self._lock, self.hold_sync():
            self._comparison: Comparison | None = comparison
            self._follow = follow
            self._shown = Shown(
                layers=[
                    _describe(layer, ranks[layer.name], comparison._signature_names)
                    for layer in comparison.layers
                ],
                samples=comparison.samples,
                unmatched=len(comparison.unmatched),
                is_partial=bool(not_run),
                caveats=[*left_out, *comparison.caveats],
                can_follow=follow is not None,
                hint="",
            )
            self._mark_current()

    def clear(self, hint: str) -> None:
        """Shows `hint` in place of a comparison."""
        with self._lock, self.hold_sync():
            self._comparison = self._follow = None
            self._shown = {**_NOTHING, "hint": hint}
            self._mark_current()

    def _still(self) -> Still:
        return compare_still(self._comparison, self._shown["is_partial"], self._shown["caveats"])

    def _on_follow(self, name: str) -> None:
        if follow := self._follow:
            follow(name)


def _describe(layer: LayerDifference, rank: int, signature_names: Mapping[str, str]) -> Layer:
    return Layer(
        name=layer.name,
        alias=signature_names.get(layer.name, ""),
        other_name=layer.other_name,
        colour=tensor_colour(layer.name),
        operator=layer.operator,
        shape="×".join(map(str, layer.shape)),
        max=_finite(layer.max_error),
        rms=_finite(layer.rms_error),
        relative=_finite(layer.relative_error),
        steps=layer.steps,
        diverges=layer.diverges,
        own=_measured(layer.own_error),
        clipped=layer.clipped,
        effect=_measured(layer.effect),
        rank=rank,
    )


def _measured(error: float | None) -> float | None:
    return None if error is None else min(error, _HUGE)


def _finite(error: float) -> float | None:
    return error if math.isfinite(error) else None
