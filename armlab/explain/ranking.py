"""The primitives that pick the best: top k, and the suppression of overlapping boxes."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from armlab.explain.context import Rule, RuleContext, show
from armlab.explain.explanation import Element
from armlab.primitives import NonMaxSuppression, TopK

_MOST_LISTED = 24
_SIDES = ("top", "left", "bottom", "right")


def _top_k(context: RuleContext, top: TopK) -> Any:
    plane, _, _, rank = context.index
    values = context.walk.computed(context.term.inputs[0])[plane, 0, 0]
    # Sorting keeps equals in order, and puts NaN last. So the largest come from the end.
    order = np.argsort(values if top.smallest else values[::-1], kind="stable")
    order = order if top.smallest else len(values) - 1 - order[::-1]
    context.stage.title = (
        f"Rank {len(values):,} values, the {'smallest' if top.smallest else 'largest'} first"
    )
    for place in range(max(0, rank - _MOST_LISTED), rank + 1):
        context.row(context.read((plane, 0, 0, int(order[place]))), working=f"has rank {place}")
    return context.line(f"the index at rank {rank}", "", np.int32(order[rank]))


class _Candidate(NamedTuple):
    box: int
    label: int
    corners: NDArray[np.float32]
    hidden_by: "tuple[_Candidate, Any] | None"  # a better box, and how much they overlap


class _Suppression:
    def __init__(self, context: RuleContext, options: NonMaxSuppression) -> None:
        self.context, self.options, self.plane = context, options, context.index[0]
        codes, scores, anchors = map(context.walk.computed, context.term.inputs)
        self.codes, self.anchors = codes[self.plane, 0], anchors[0, 0]
        self.background = scores.shape[3] - options.classes
        self.scores = scores[self.plane, 0, :, self.background :]

    def corners(self, box: int) -> NDArray[np.float32]:
        if self.options.takes_corners:
            return np.sort(self.codes[box, :4].reshape(2, 2), axis=0).ravel()
        moves = self.codes[box, :4].astype(float) / np.array(self.options.scales, np.float32)
        centre, sides = self.anchors[box].reshape(2, 2)
        centre = (moves[:2] * sides + centre).astype(np.float32)
        half = (0.5 * np.exp(moves[2:]) * sides).astype(np.float32)
        return np.concatenate([centre - half, centre + half])

    def contest(self, labels: range, most: int) -> list[_Candidate]:
        """The boxes that were looked at, from the best score among these classes down."""
        scores = np.nan_to_num(self.scores[:, labels], nan=-np.inf, posinf=np.inf, neginf=-np.inf)
        best = scores.max(axis=1)
        met: list[_Candidate] = []
        kept: list[_Candidate] = []
        for box in np.argsort(-best, kind="stable").tolist():
            if len(kept) == most or best[box] < np.float32(self.options.score_threshold):
                break
            corners, limit = self.corners(box), np.float32(self.options.iou_threshold)
            overlaps = ((each, _overlap(each.corners, corners)) for each in kept)
            hidden_by = next((pair for pair in overlaps if pair[1] > limit), None)
            met.append(_Candidate(box, labels[scores[box].argmax()], corners, hidden_by))
            kept += met[-1:] * (hidden_by is None)
        return met

    def candidates(self) -> list[_Candidate]:
        """Best first, whether kept or not."""
        options = self.options
        if not options.per_class:
            return self.contest(range(options.classes), options.detections)
        most = min(options.per_class, options.detections)
        met = [each for c in range(options.classes) for each in self.contest(range(c, c + 1), most)]
        return sorted(met, key=lambda each: -self.scores[each.box, each.label])

    def score(self, box: int, label: int) -> Element:
        return self.context.read((self.plane, 0, box, self.background + label), 1)

    def list_contest(self, met: list[_Candidate]) -> None:
        for each in met[-_MOST_LISTED:]:
            verdict = "is kept"
            if each.hidden_by:
                better, overlap = each.hidden_by
                verdict = f"is dropped: its IoU with box {better.box} is {overlap:.3f}"
            self.context.row(self.score(each.box, each.label), working=f"box {each.box} {verdict}")

    def side(self, found: _Candidate, side: int) -> Any:
        context, axis, box = self.context, side % 2, found.box
        codes = [context.read((self.plane, 0, box, axis + at)) for at in (0, 2)]
        context.row(*codes)
        a, b = (show(each.value) for each in codes)
        numbers = f"{'min' if side < 2 else 'max'}({a}, {b})"
        if not self.options.takes_corners:
            anchor = [context.read((0, 0, box, axis + at), 2) for at in (0, 2)]
            context.row(*anchor, working="the anchor's centre and side")
            centre, length = (show(each.value) for each in anchor)
            move, growth = (show(float(each)) for each in self.options.scales[axis::2])
            numbers = (
                f"{a} ÷ {move} × {length} + {centre} {'−' if side < 2 else '+'} "
                f"exp({b} ÷ {growth}) × {length} ÷ 2"
            )
        return context.line(f"{_SIDES[side]} of box {box}", numbers, found.corners[side])


def _overlap(a: NDArray[np.float32], b: NDArray[np.float32]) -> Any:
    """Intersection over union."""
    first, second = ((box[2:] - box[:2]).prod() for box in (a, b))
    shared = np.fmax(np.fmin(a[2:], b[2:]) - np.fmax(a[:2], b[:2]), 0).prod()
    return 0 if first <= 0 or second <= 0 else shared / (first + second - shared)


def _suppress(context: RuleContext, options: NonMaxSuppression) -> Any:
    search, at = _Suppression(context, options), context.index[3]
    context.stage.title = f"Suppress overlaps among {len(search.scores):,} boxes, best first"
    limits = f"score ≥ {options.score_threshold:.6g}, IoU ≤ {options.iou_threshold:.6g}"
    context.stage.lines.append(("a box is kept with", limits))
    met, entries = search.candidates(), options.detections * options.classes_per_box
    kept = [place for place, each in enumerate(met) if not each.hidden_by][: options.detections]
    field, entry = divmod(at, entries)
    entry, side = divmod(at, 4) if field < 4 else (entry, 0)
    number, rank = divmod(entry, 1 if options.per_class else options.classes_per_box)
    if field == 6 or number >= len(kept) or rank >= options.classes:
        search.list_contest(met)
        count = context.line("boxes kept", "", np.float32(len(kept)))
        return count if field == 6 else context.line("this place is unused", "", np.float32(0))
    search.list_contest(met[: kept[number] + 1])
    found = met[kept[number]]
    label = int(np.argsort(-search.scores[found.box], kind="stable")[rank]) if rank else found.label
    if field < 4:
        return search.side(found, side)
    if field == 5:
        return context.line(f"score of box {found.box}", "", search.score(found.box, label).value)
    what, value = ("number", found.box) if options.takes_corners else ("class", label)
    return context.line(f"{what} of box {found.box}", "", np.float32(value))


RULES: dict[type, Rule] = {TopK: _top_k, NonMaxSuppression: _suppress}
