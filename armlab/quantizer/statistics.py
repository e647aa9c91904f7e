"""What the float model's values are like on the samples."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from armlab.errors import ArgumentError
from armlab.graph.graph import graph_of
from armlab.graph.structure import Structure
from armlab.progress import report_progress
from armlab.quantizer.spool import Spool
from armlab.runtime.compile import compile
from armlab.transforms.builder import Array, Builder

# Every sample counts towards the ranges. The weights are fitted on at most so many.
_MOST_KEPT, _MOST_KEPT_BYTES = 256, 1 << 29  # the bytes are those of the largest value


class Channels:
    """The extremes and the mean square of each index of a value's last axis."""

    def __init__(self, count: int) -> None:
        self.low, self.high = np.zeros(count, np.float32), np.zeros(count, np.float32)
        self._squares, self.rows = np.zeros(count), 0

    def add(self, array: Array) -> None:
        count = len(self.low)
        # NumPy reduces long rows far faster than short ones.
        rows = array.reshape(-1, count * math.gcd(array.size // count, 64))
        np.minimum(self.low, rows.min(axis=0).reshape(-1, count).min(axis=0), out=self.low)
        np.maximum(self.high, rows.max(axis=0).reshape(-1, count).max(axis=0), out=self.high)
        self._squares += np.einsum("ij,ij->j", rows, rows).reshape(-1, count).sum(axis=0)
        self.rows += array.size // count

    @property
    def mean_square(self) -> Array:
        return self._squares / self.rows

    @property
    def is_finite(self) -> bool:
        return bool(np.isfinite(self.low).all() and np.isfinite(self.high).all())


class Statistics:
    """`kept` has a fair choice of the samples: their inputs, and the state that each met."""

    def __init__(
        self, graph: Builder, samples: Iterable[Sequence[Array]], count: int | None
    ) -> None:
        model, infos = graph.old, graph.infos
        states = [node.outputs[0] for node in model.nodes.values() if node.operator == "state"]
        values = [v for v in (*model.inputs, *model.producers()) if graph.is_float(v)]
        self.channels = {v: Channels(infos[v].shape[-1] if infos[v].shape else 1) for v in values}
        self.kept = {value: Spool(infos[value]) for value in (*model.inputs, *states)}
        self._stateless = _with_inputs(graph, states)
        largest = max(infos[value].nbytes for value in values)
        room, random = (
            min(_MOST_KEPT, max(8, _MOST_KEPT_BYTES // largest)),
            np.random.default_rng(0),
        )
        watched = replace(model, outputs={value: value for value in (*values, *self.kept)})
        plan = compile(graph_of(watched), threads=1)
        varies = False
        for number, arrays in enumerate(samples):
            report_progress("Reading the samples", count and number / count)
            if not states:  # samples follow on from each other only for a model that streams
                plan.reset()
            seen = plan.run(*arrays)
            with np.errstate(all="ignore"):
                for value, channels in self.channels.items():
                    channels.add(seen[value])
            if (place := number if number < room else random.integers(number + 1)) < room:
                for value, spool in self.kept.items():
                    spool.put(int(place), seen[value])
            if not number:
                first = [array.flat[0] for array in arrays]
            varies = varies or any((a != b).any() for a, b in zip(arrays, first, strict=True))
        if not varies:
            raise ArgumentError(
                f"the samples are constant: every number in them is {first[0]:g}, so they show "
                "nothing of the model's ranges; give examples of its real inputs"
            )

    def again(self, values: Sequence[str], title: str) -> Iterator[dict[str, Array]]:
        """These values for each sample that was kept."""
        model = replace(self._stateless, outputs={value: value for value in values})
        plan, spools = compile(graph_of(model), threads=1), self.kept.values()
        for number, arrays in enumerate(zip(*spools, strict=True)):
            report_progress(title, number / len(next(iter(spools))))
            plan.reset()
            yield plan.run(*arrays)


def _with_inputs(graph: Builder, states: Sequence[str]) -> Structure:
    """The model with these values as further inputs."""
    model = graph.old
    nodes = {n.name: n for n in model.nodes.values() if n.operator not in ("state", "update_state")}
    inputs = model.inputs | {value: graph.infos[value] for value in states}
    return Structure(inputs, model.constants, nodes)
