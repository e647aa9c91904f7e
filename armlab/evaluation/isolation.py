"""Tells a layer's own error from what it inherits, and measures what that does to the outputs.

Of the two plans, the one with fewer quantised layers, or else the one in float32, is the exact one.
A layer of the other, rough one is run alone on the exact inputs, rounded to its own types. The
exact layer is run on those same rounded inputs. What they then differ by is the layer's own error.
That error alone is added to the exact network, which is run on from there.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from typing import Any

import numpy as np

from armlab.errors import ArmlabError
from armlab.evaluation.errors import ErrorSums
from armlab.evaluation.layers import Array, Layer, structure_behind
from armlab.graph.graph import graph_of
from armlab.graph.structure import Node, Structure
from armlab.memory import TensorInfo
from armlab.memory.devices import HOST_BACKENDS
from armlab.runtime.compile import compile
from armlab.runtime.plan import Plan
from armlab.transforms.builder import LAYERS, RESHAPES

_NEGLIGIBLE = 1e-5  # of a layer's range: float32 kernels differ by this much in their order of sums
_MOST_TRACED, _MOST_LAYER_RUNS = 16, 200_000  # samples, and runs of a layer, to find the effects
_FLATTENING = ("softmax", "logistic", "tanh", "hard_swish", "hard_sigmoid", "relu", "relu6")
_STATEFUL = ("lstm", "state", "update_state")

Values = Mapping[str, Array]


@dataclass
class Finding:
    """`own` has counted nothing if the layer cannot be run alone."""

    own: ErrorSums = field(default_factory=ErrorSums)
    flattened: ErrorSums = field(default_factory=ErrorSums)  # after an activation that follows
    above_floor: ErrorSums = field(default_factory=ErrorSums)  # of what a softmax reads
    within_range: ErrorSums = field(default_factory=ErrorSums)
    clipped: int = 0
    nonzero: int = 0
    effects: dict[str, ErrorSums] = field(default_factory=lambda: defaultdict(ErrorSums))

    def add(self, expected: Array, found: Array, rough: Layer) -> None:
        self.own.add(expected, found)
        is_clipped = rough.clips(expected)
        self.clipped += int(np.count_nonzero(is_clipped))
        self.nonzero += int(np.count_nonzero(expected))
        if rough.info.quantization:
            self.within_range.add(np.where(is_clipped, found, expected), found)

    @property
    def own_error(self) -> float | None:
        """Clipping that a following activation hides is no error, and nor is a softmax's of scores
        that are too low to matter."""
        if not self.flattened.count:
            return self.own.relative_rms if self.own.count else None
        seen = max(self.flattened.relative_rms, self.above_floor.relative_rms)
        return min(self.own.relative_rms, seen)

    @property
    def effect(self) -> float | None:
        if not self.own.count:
            return None
        return max((each.relative_rms for each in self.effects.values()), default=0.0)


class _Segment:
    """The nodes that compute one value from the nearest values that both plans have."""

    def __init__(self, side: "Side", value: str) -> None:
        self._side, self._value = side, value
        self.inputs: dict[str, None] = {}
        self.nodes: dict[str, Node] = {}
        self._plan: Plan | None = None
        waiting = [side.producers[value]] if value in side.producers else []
        while waiting:
            node = waiting.pop()
            self.nodes[node.name] = node
            for read in filter(None, node.inputs):
                if read in side.layers:
                    self.inputs[read] = None
                elif read in side.producers and side.producers[read].name not in self.nodes:
                    waiting.append(side.producers[read])
        self.operators = [node.operator for node in self.nodes.values()]
        self.is_stateful = any(operator in _STATEFUL for operator in self.operators)

    def run(self, values: Values) -> Array:
        if self._plan is None:
            side = self._side
            read = {value for node in self.nodes.values() for value in node.inputs if value}
            known = side.structure.constants
            piece = Structure(
                {name: side.layers[name].info for name in self.inputs},
                {name: known[name] for name in read & known.keys()},
                self.nodes,
                {"result": self._value},
            )
            has_layer = any(operator in LAYERS for operator in self.operators)
            keywords = side.keywords if has_layer else side.keywords | {"precision": "float32"}
            self._plan = compile(graph_of(piece), **keywords)
        if self.is_stateful:
            self._plan.reset()
        return self._plan.run(*(values[name] for name in self.inputs))["result"]


class Side:
    """One plan. `layers` has its inputs and its paired values, in the order of the pairs."""

    def __init__(self, plan: Plan, layers: Sequence[Layer]) -> None:
        self.structure = structure_behind(plan)
        self.producers = self.structure.producers()
        self.layers = {layer.name: layer for layer in layers}
        self.segments = {
            name: _Segment(self, name) for name in self.layers if name in self.producers
        }
        # An emulator, a device or a delegate would need a build, or a call of its own, a layer.
        is_here = all(step.backend in HOST_BACKENDS for step in plan.steps)
        self.can_run_alone = plan.target.runs_here and is_here and not plan.partitions
        given = plan._arguments.keywords if self.can_run_alone else {}
        self.keywords: dict[str, Any] = {**given, "watch": None, "pool": None, "threads": 1}
        self.keywords |= {"optimize": "speed", "planner": None}
        self._outputs = plan.outputs
        self.quantised = sum(layer.info.quantization is not None for layer in layers)

    def main_operator(self, name: str) -> str | None:
        operators = self.segments[name].operators if name in self.segments else []
        return next((each for each in operators if each in LAYERS), None)

    def types_in(self, name: str) -> set[bool]:
        """Whether a layer reads or makes quantised values, plain ones, or both."""
        segment, layers = self.segments[name], self.layers
        inside = [True for operator in segment.operators if operator == "quantize"]
        return {
            *inside,
            *(bool(layers[each].info.quantization) for each in (name, *segment.inputs)),
        }

    def add_outputs(self) -> dict[str, Layer]:
        """Makes segments for the outputs that have no counterpart, and gives all outputs."""
        found = {}
        for name, value in self.structure.outputs.items():
            info = self._outputs[name]
            plain = TensorInfo(info.shape, info.dtype, quantization=info.quantization)
            if value in self.producers:
                found[value] = self.layers.get(value) or Layer(value, "output", plain)
                self.segments.setdefault(value, _Segment(self, value))
        return found


class Isolation:
    """`findings` go by the exact side's names."""

    def __init__(self, exact: Side, rough: Side) -> None:
        self._exact, self._rough = exact, rough
        self._twins = dict(zip(exact.layers, rough.layers, strict=True))
        self._originals = dict(zip(rough.layers, exact.layers, strict=True))
        self.findings = {name: Finding() for name in exact.segments}
        self._outputs = exact.add_outputs()
        self._order = _in_order(exact.segments)
        self._readers: dict[str, list[str]] = defaultdict(list)
        for name, segment in exact.segments.items():
            for value in segment.inputs:
                self._readers[value].append(name)
        self._to_trace = min(_MOST_TRACED, max(1, _MOST_LAYER_RUNS // (len(self._order) ** 2 or 1)))

    def add(self, exact: Values, rough: Values, advance: Callable[[float], None]) -> None:
        """Takes the values of one sample."""
        agree = {name for name in self._twins if self._agrees(name, exact, rough)}
        baseline: Values | None = None
        for place, (name, finding) in enumerate(self.findings.items()):
            advance(place / len(self.findings))
            try:
                if (measured := self._measure(name, exact, rough, agree)) is None:
                    continue
                expected, found = measured
                finding.add(expected, found, self._rough.layers[self._twins[name]])
                if ErrorSums().add(expected, found).relative_largest > _NEGLIGIBLE:
                    self._flatten(name, expected, found, finding)
                    if self._to_trace > 0:
                        baseline = baseline or self._run_on(
                            dict(exact), set(self._exact.structure.inputs)
                        )
                        self._trace(name, expected, found, baseline, finding.effects)
            except ArmlabError:  # such as for an operator that only a delegate has
                self.findings[name] = Finding()
        self._to_trace -= 1

    def _agrees(self, name: str, exact: Values, rough: Values) -> bool:
        twin = self._twins[name]
        ours, theirs = self._exact.layers[name], self._rough.layers[twin]
        if ours.form != theirs.form:
            return False
        errors = ErrorSums().add(ours.real(exact[name]), theirs.real(rough[twin]))
        return errors.relative_largest <= _NEGLIGIBLE

    def _measure(
        self, name: str, exact: Values, rough: Values, agree: set[str]
    ) -> tuple[Array, Array] | None:
        """The real values that the exact layer and the rough one give for the same inputs."""
        ours, theirs = self._exact, self._rough
        twin, expected = self._twins[name], exact[name]
        if twin not in theirs.segments:
            return None
        segment, found = theirs.segments[twin], rough[twin]
        if differing := [each for each in segment.inputs if self._originals[each] not in agree]:
            if segment.is_stateful or ours.segments[name].is_stateful:
                return None
            given, seen = dict(rough), dict(exact)
            for value in differing:
                original, form = ours.layers[self._originals[value]], theirs.layers[value]
                if theirs.can_run_alone:
                    given[value] = _as(form, original, exact[original.name])
                seen[original.name] = _as(original, form, given[value])
            if theirs.can_run_alone:
                found = segment.run(given)
            if any(seen[each] is not exact[each] for each in ours.segments[name].inputs):
                expected = ours.segments[name].run(seen)
        return ours.layers[name].real(expected), theirs.layers[twin].real(found)

    def _flatten(self, name: str, expected: Array, found: Array, finding: Finding) -> None:
        side = self._exact
        pair = [side.layers[name].stored(each) for each in (expected, found)]
        while len(self._readers[name]) == 1 and name not in self._outputs:
            segment = side.segments[reader := self._readers[name][0]]
            if len(segment.inputs) > 1 or not {*segment.operators} <= {*RESHAPES, *_FLATTENING}:
                return
            pair, name = [segment.run({name: each}) for each in pair], reader
            if not {*segment.operators} <= {*RESHAPES}:
                finding.flattened.add(*map((side.layers | self._outputs)[name].real, pair))
                if "softmax" in segment.operators:
                    finding.above_floor.add(np.maximum(expected, found.min()), found)
                return

    def _trace(
        self,
        name: str,
        expected: Array,
        found: Array,
        baseline: Values,
        effects: dict[str, ErrorSums],
    ) -> None:
        layer = self._exact.layers[name]
        with np.errstate(all="ignore"):
            disturbed = layer.stored(layer.real(baseline[name]) + (found - expected))
        values = self._run_on({**baseline, name: disturbed}, {name})
        for value, output in self._outputs.items():
            effects[value].add(output.real(baseline[value]), output.real(values[value]))

    def _run_on(self, values: dict[str, Array], changed: set[str]) -> Values:
        """Computes again all that follows from the values that have changed."""
        for name in self._order:
            segment = self._exact.segments[name]
            if name not in values or not changed.isdisjoint(segment.inputs):
                values[name] = segment.run(values)
                changed.add(name)
        return values


def _as(wanted: Layer, given: Layer, stored: Array) -> Array:
    return stored if wanted.form == given.form else wanted.stored(given.real(stored))


def _in_order(segments: Mapping[str, _Segment]) -> list[str]:
    order = TopologicalSorter({name: segment.inputs for name, segment in segments.items()})
    return [name for name in order.static_order() if name in segments]
