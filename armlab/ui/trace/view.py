"""The Trace tab: one element's arithmetic, from which any input can be followed further back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypedDict

import numpy as np

from armlab.errors import ArmlabError
from armlab.explain.context import show
from armlab.explain.explanation import Explanation, Index, NoTraceError
from armlab.explain.walk import Explainer
from armlab.graph.operator import OPERATORS
from armlab.graph.structure import Node, Structure
from armlab.lab.worker import Worker
from armlab.memory import Tensor
from armlab.ui.shared.contents import Contents
from armlab.ui.shared.messages import State
from armlab.ui.shared.selection import Selection
from armlab.ui.shared.view import SelectingView
from armlab.ui.still import Still
from armlab.ui.trace.stages import Read, ShownStage, brief, describe_element, every_stage
from armlab.ui.trace.still import arithmetic_still


class OtherValue(TypedDict):
    title: str
    real: str


class Shown(TypedDict):
    trail: list[Read]  # the elements that were followed; the last is explained
    operator: str | None
    ports: list[tuple[str, str]]  # the port of each constant that it reads
    other: OtherValue | None
    stages: list[ShownStage]
    worked: str | None
    remark: str


class _Place(NamedTuple):
    name: str
    position: Index


@dataclass(frozen=True)
class _Values:
    structure: Structure = field(default_factory=Structure)
    tensors: Mapping[str, Contents] = field(default_factory=dict)
    others: Mapping[str, Contents] = field(default_factory=dict)
    others_title: str = ""
    is_first_run: bool = True

    def holds(self, place: _Place) -> bool:
        contents = self.tensors.get(place.name)
        if contents is None or contents.array.ndim != len(place.position):
            return False
        sides = zip(place.position, contents.array.shape, strict=True)
        return all(0 <= at < length for at, length in sides)

    def other(self, name: str) -> Any:
        """The other model's real values in the shape of ours, if it has them."""
        ours, theirs = self.tensors[name].array, self.others.get(name)
        return (
            theirs.real.reshape(ours.shape) if theirs and theirs.array.size == ours.size else None
        )

    def most_telling(self, name: str) -> _Place:
        """The element that differs most from the other model's, or else the largest."""
        ours, theirs = self.tensors[name].real, self.other(name)
        wide = ours.astype(np.result_type(ours.dtype, np.float32))
        with np.errstate(invalid="ignore"):
            sizes = np.abs(wide if theirs is None or (wide == theirs).all() else wide - theirs)
        return _Place(name, tuple(map(int, np.unravel_index(sizes.argmax(), sizes.shape))))

    def describe(self, place: _Place) -> Read:
        contents = self.tensors[place.name]
        tensor = _packed(place.name, contents)
        return describe_element(*place, contents.array[place.position], tensor.info)


class TraceView(SelectingView):
    """Follows the selection while it is open. `on_bytes` shows an element in the arena."""

    _STILL_FOLLOWS = ("_shown",)
    _shown = State[Shown | None](None)

    def __init__(self, selection: Selection, on_bytes: Callable[[str, Index], None]) -> None:
        self._show_bytes = on_bytes
        self._values = _Values()
        self._trail: list[_Place] = []
        self._is_chosen = False  # whether the user picked the trail's first element
        self._is_open = False
        self._worker = Worker(self._guarded(self._draw), "trace")
        super().__init__("trace", selection)

    def close(self) -> None:
        self._worker.close()
        self._values = _Values()
        super().close()

    def set_open(self, is_open: bool) -> None:
        self._is_open = is_open
        self._redraw()

    def show(
        self,
        structure: Structure,
        tensors: Mapping[str, Contents],
        others: Mapping[str, Contents] | None = None,
        others_title: str = "",
        is_first_run: bool = True,
    ) -> None:
        """Sets a run's values, together with another model's for the same input, by our names.

        The structure's nodes are as they ran, with any computed parameters filled in.
        """
        self._values = _Values(
            structure, dict(tensors), dict(others or {}), others_title, is_first_run
        )
        self._redraw()

    def follow(self, name: str, index: Index | None = None) -> None:
        """Starts a trail. With no index, it starts where the two models differ most."""
        self._set_trail([] if index is None else [_Place(name, tuple(index))], name)

    def _still(self) -> Still:
        if (shown := self._shown) is None:
            return Still("Trace", note="No value is traced.")
        return arithmetic_still(shown["trail"][-1], shown["stages"], shown["remark"])

    def _follow_selection(self) -> None:
        self._redraw()

    def _redraw(self) -> None:
        if self._is_open:
            self._worker.request()

    def _set_trail(self, trail: list[_Place], name: str) -> None:
        with self._lock:  # or a drawing could see the new trail with the old selection
            self._trail, self._is_chosen = trail, bool(trail)
            self.selection.tensor = name
        self._redraw()

    def _on_follow(self, name: str, index: list[int]) -> None:
        self._set_trail([*self._trail, _Place(name, tuple(index))], name)

    def _on_back(self, length: int) -> None:
        if trail := self._trail[: max(1, length)]:
            self._set_trail(trail, trail[-1].name)

    def _on_bytes(self) -> None:
        if trail := self._trail:
            self._show_bytes(*trail[-1])

    def _draw(self) -> None:
        values = self._values
        with self._lock:
            name = self.selection.tensor or ""
            if name not in values.tensors:
                self._shown = None
                return
            trail = self._trail
            is_valid = trail and trail[-1].name == name and all(map(values.holds, trail))
            # The other model's values may come later than ours, and then decide where to start.
            if not is_valid or (name in values.others and not self._is_chosen):
                self._trail, self._is_chosen = [values.most_telling(name)], False
            trail = self._trail
        self._shown = _describe(values, trail)


def _describe(values: _Values, trail: list[_Place]) -> Shown:
    name, index = trail[-1]
    node, theirs = values.structure.producers().get(name), values.other(name)
    shown = Shown(
        trail=[values.describe(place) for place in trail],
        operator=node.operator if node else None,
        ports=_constant_ports(node, values.tensors),
        other=None,
        stages=[],
        worked=None,
        remark="",
    )
    if theirs is not None:
        shown["other"] = OtherValue(title=values.others_title, real=brief(theirs[index]))
    try:
        explanation, operands = _explain(node, trail[-1], values)
    except (NoTraceError, ArmlabError) as reason:
        shown["remark"] = str(reason)
    else:
        shown["stages"] = every_stage(explanation, {each.name: each.info for each in operands})
        shown["worked"] = show(explanation.value)
    return shown


def _constant_ports(node: Node | None, tensors: Mapping[str, Contents]) -> list[tuple[str, str]]:
    """A constant is better known by its port, such as "bias", than by its name."""
    if node is None or (operator := OPERATORS.get(node.operator)) is None:
        return []
    pairs = zip(node.operands, operator.ports, strict=False)
    return [(v, port) for v, port in pairs if v and v in tensors and tensors[v].is_constant]


def _explain(node: Node | None, place: _Place, values: _Values) -> tuple[Explanation, list[Tensor]]:
    tensors = values.tensors
    if node is None:
        kind = "a constant" if tensors[place.name].is_constant else "an input"
        raise NoTraceError(f"this is {kind} of the pipeline, so the trail ends here")
    if node.unsupported:
        raise NoTraceError(f"armlab does not know the arithmetic of {node.operator}")
    if missing := [name for name in node.inputs if name and name not in tensors]:
        raise NoTraceError(f"the values of its input {missing[0]} were not kept")
    operands = [_packed(name, tensors[name]) if name else None for name in node.inputs]
    explainer = Explainer(OPERATORS[node.operator], operands, node.parameters, values.is_first_run)
    explanation = explainer.explain(node.outputs.index(place.name), place.position)
    return explanation, [each for each in operands if each is not None]


def _packed(name: str, contents: Contents) -> Tensor:
    info, array = contents.info, np.require(contents.array, requirements="C")
    return Tensor.from_numpy(array, layout=info.layout, quantization=info.quantization, name=name)
