"""Chooses each value's range by the error that it causes.

A narrow range clips the rare large values, and a wide one rounds all the others coarsely. Where an
activation or a softmax reads the value, it is the error after that which counts.
"""

from collections.abc import Callable, Collection, Mapping
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from armlab import ops
from armlab.formats.tflite.exports.integer_forms import FIXED_SCALE, MOVES, SAME_SCALE
from armlab.graph.quantizing import covering
from armlab.graph.structure import Node
from armlab.memory import Quantization
from armlab.quantizer.groups import connected
from armlab.quantizer.precisions import data_inputs
from armlab.quantizer.statistics import Statistics
from armlab.transforms.builder import RESHAPES, Array, Builder

_BINS, _MOST_COUNTED = 2048, 1 << 17  # the second is of one sample's elements
_MOST_LOGITS = 1 << 17
# Rounding errors cancel in the next layer's sums, whereas clipped values all err the same way.
_CLIPPING_WEIGHT = 8
_SHARES = np.concatenate([np.linspace(1, 0.2, 41), np.geomspace(0.18, 0.002, 14)])
# Other inputs will go past the samples' extremes, the more so the fewer pixels those were of.
_MARGIN, _ENOUGH_ROWS = 0.5, 5000
_NO_RANGE = 1e-20
_ACTIVATIONS = ("logistic", "tanh", "hard_swish", "relu", "relu6")

Function = Callable[[Array], Array]


class _Histogram:
    """Zeros are left out, since every range holds them exactly."""

    def __init__(self, low: float, high: float, function: Function | None) -> None:
        self.low, self.high, self._function = low, high, function
        self._counts = np.zeros(_BINS)

    def add(self, array: Array, gains: ArrayLike) -> None:
        rows = array.reshape(-1, *array.shape[-1:])
        some = rows[:: -(-rows.size // _MOST_COUNTED) | 1] * gains  # an odd step, for no one column
        values, share = some[some != 0], len(some) / len(rows)
        bins = ((values - self.low) * (_BINS / (self.high - self.low))).astype(np.intp)
        self._counts += np.bincount(bins.clip(0, _BINS - 1), minlength=_BINS) / share

    def best(self) -> tuple[float, float]:
        edges = np.linspace(self.low, self.high, _BINS + 1)
        centres, function = (edges[1:] + edges[:-1]) / 2, self._function or (lambda x: x)
        slopes = np.diff(function(edges)) / np.diff(edges)
        lows, highs, results = self.low * _SHARES, self.high * _SHARES, function(centres)
        below, above = (
            (np.square(results - function(ends)[:, None]) * is_past(centres, ends[:, None]))
            @ self._counts
            for ends, is_past in ((lows, np.less), (highs, np.greater))
        )
        steps = (highs - lows[:, None]) / 255
        errors = steps**2 / 12 * (np.square(slopes) @ self._counts)
        errors += _CLIPPING_WEIGHT * (below[:, None] + above)
        i, j = np.unravel_index(errors.argmin(), errors.shape)
        return float(lows[i]), float(highs[j])


class _Logits:
    """What a softmax reads. Scores far below the best one can be clipped at no cost."""

    def __init__(self, low: float, high: float, beta: float, count: int, samples: int) -> None:
        self.low, self.high, self._beta, self._count = low, high, beta, count
        self._rows: list[Array] = []
        self._most = max(1, _MOST_LOGITS // (count * samples))

    def add(self, array: Array, gains: ArrayLike) -> None:
        """No gain reaches a softmax."""
        rows = array.reshape(-1, self._count)
        self._rows.append(rows[:: -(-len(rows) // self._most)].copy())

    def best(self) -> tuple[float, float]:
        rows = np.concatenate(self._rows)
        exact = self._softmax(rows)
        # How far an error of 1 in each logit moves the chances, squared.
        power = np.square(exact).sum(axis=1, keepdims=True)
        gain = (np.square(exact) * (1 - 2 * exact + power)).sum() * self._beta**2

        def error(ends: tuple[float, float]) -> float:
            clipping = np.square(self._softmax(rows.clip(*ends)) - exact).sum()
            return float(_CLIPPING_WEIGHT * clipping + ((ends[1] - ends[0]) / 255) ** 2 / 12 * gain)

        # The best scores stay apart, so that the order of the classes holds.
        return min(product(self.low * _SHARES[::3], [self.high]), key=error)

    def _softmax(self, rows: Array) -> Array:
        powers = np.exp((rows - rows.max(axis=1, keepdims=True)) * self._beta)
        return np.asarray(powers / powers.sum(axis=1, keepdims=True))


def choose_ranges(
    graph: Builder,
    int8: Collection[str],
    statistics: Statistics,
    gains: Mapping[str, Array],
    known: Mapping[str, tuple[float, float]],
) -> dict[str, Quantization]:
    """For each value that an int8 node reads or writes. `known` has ranges that must be held."""
    nodes = [node for node in graph.old.nodes.values() if node.name in int8]
    touched = [v for n in nodes for v in (*data_inputs(graph, n), *n.outputs)]
    values = [value for value in dict.fromkeys(touched) if value in statistics.channels]
    scales = {n.outputs[0]: FIXED_SCALE[n.operator] for n in nodes if n.operator in FIXED_SCALE}
    links = []
    for node in (node for node in nodes if node.operator in SAME_SCALE):
        inputs = data_inputs(graph, node)
        fixed = {scales.get(value) for value in inputs}
        if len(fixed) == 1 and (shared := fixed.pop()):
            scales |= dict.fromkeys(node.outputs, shared)
        else:
            links.append(
                [*node.outputs, *(v for v in inputs if v not in (*scales, *graph.constants))]
            )
    moved = {value for node in nodes if node.operator in MOVES for value in node.outputs}
    moved |= {n.outputs[0] for n in nodes if n.operator in ("max_pool", "average_pool", "scale")}
    ends, producers = {*graph.inputs, *graph.old.outputs.values()}, graph.old.producers()
    groups = connected((value for value in values if value not in scales), links)
    extremes, observers = {}, dict[str, _Histogram | _Logits]()
    for group in groups:
        seen = [(statistics.channels[value], gains.get(value, 1)) for value in group]
        limits = [known[value] for value in group if value in known]
        limits += [((c.low * gain).min(), (c.high * gain).max()) for c, gain in seen]
        low, high = extremes[group[0]] = float(np.min(limits)), float(np.max(limits))
        if high - low > _NO_RANGE and ends.isdisjoint(group):  # a user's numbers are never clipped
            observer = _observer(graph, group, low, high, len(next(iter(statistics.kept.values()))))
            observers |= {value: observer for value in group if value not in moved}
    for sample in statistics.again(list(observers), "Choosing ranges") if observers else ():
        for value, observer in observers.items():
            observer.add(sample[value], np.float32(gains.get(value, 1)))
    for group in groups:
        found = next((observers[value] for value in group if value in observers), None)
        low, high = found.best() if found else extremes[group[0]]
        if set(graph.inputs).isdisjoint(group):
            margin = 1 + _MARGIN / (1 + statistics.channels[group[0]].rows / _ENOUGH_ROWS)
            least, most = extremes[group[0]]
            # An end that was brought far in is where it stops mattering, and needs no margin.
            low *= margin if low < least / 2 else 1
            high = min(high * (margin if high > most / 2 else 1), _ceiling(producers, group, high))
        scales |= dict.fromkeys(group, stored_covering(low, high))
    return scales


def _ceiling(producers: Mapping[str, Node], group: list[str], high: float) -> float:
    node = producers.get(group[0])
    is_clamped = node and "relu6" in (node.operator, node.parameters.get("activation"))
    return max(high, 6) if is_clamped else np.inf


def stored_covering(low: float, high: float) -> Quantization:
    """With the scale that a file holds. A value that is all but zero gets any that kernels take."""
    found = covering(low, high) if high - low > _NO_RANGE else covering(0, 1)
    return Quantization(np.asarray(found.scale, np.float32).item(), found.zero_point)


def _observer(
    graph: Builder, group: list[str], low: float, high: float, samples: int
) -> _Histogram | _Logits:
    readers = [n for v in group for n in graph.readers[v] if not set(n.outputs) <= set(group)]
    moves = [n for v in group for n in graph.readers[v] if n not in readers]
    if len(readers) == 1 and readers[0].operator == "softmax":
        shape, given = graph.infos[readers[0].outputs[0]].shape, readers[0].parameters
        is_last = given["axis"] in (-1, len(shape) - 1)
        if is_last and all(node.operator in RESHAPES for node in moves):
            return _Logits(low, high, given["beta"], shape[-1], samples)
    return _Histogram(low, high, _activation(readers))


def _activation(readers: list[Node]) -> Function | None:
    """The function of one element that is all that these nodes take from a value."""

    def run(operator: str, x: Array) -> Array:
        return np.asarray(getattr(ops, operator)(x.astype(np.float32)).numpy(), np.float64)

    operators = [node.operator for node in readers]
    if len(readers) == 1 and operators[0] in _ACTIVATIONS:
        return lambda x: run(operators[0], x)
    if operators == ["logistic", "multiply"] and readers[0].outputs[0] in readers[1].inputs:
        return lambda x: x * run("logistic", x)
    return None
