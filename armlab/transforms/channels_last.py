"""Turns the layers of an NCHW network into NHWC ones, with transposes only where they are needed.

Where the value "x" is computed with its channels last, that one is named "x/nhwc".
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from armlab.graph.constants import Constant
from armlab.graph.structure import Node, Structure
from armlab.transforms.builder import Builder, changed, giving

SUFFIX = "/nhwc"

_BY_ELEMENT = (
    *("abs", "negative", "exp", "log", "sqrt", "rsqrt", "erf", "sign", "round", "clip"),
    *("relu", "relu6", "leaky_relu", "prelu", "elu", "gelu", "softplus", "logistic", "tanh"),
    *("hard_swish", "hard_sigmoid", "quantize", "dequantize", "reinterpret", "cast"),
    *("add", "subtract", "multiply", "divide", "maximum", "minimum", "squared_difference", "power"),
)
_ALONG_AN_AXIS = ("concatenate", "split", "softmax", "log_softmax", "l2_normalize")
_REDUCTIONS = ("mean", "sum", "max", "min")
_SAMPLINGS = {
    "half_pixel": "center",
    "pytorch_half_pixel": "center",
    "asymmetric": "top_left",
    "align_corners": "align_corners",
}


def to_channels_last(frozen: Structure) -> Structure:
    graph = _Mover(frozen)
    for node in frozen.nodes.values():
        if not graph.move(node):
            for value in graph.variables(node):
                graph.first(value)
            graph.keep(node)
    for value in frozen.outputs.values():
        graph.first(value)
    return graph.finish()


def _to_last(rank: int) -> tuple[int, ...]:
    return (0, *range(2, rank), 1)


def _to_first(rank: int) -> tuple[int, ...]:
    return (0, rank - 1, *range(1, rank - 1))


class _Mover(Builder):
    def __init__(self, old: Structure) -> None:
        super().__init__(old)
        self._last: dict[str, str] = {}  # for a value, the same with its channels last
        self._missing: set[str] = set()  # the values that exist only in that form

    def first(self, value: str) -> None:
        """Makes sure that the value itself exists."""
        if value in self._missing:
            self._missing.remove(value)
            self._transpose(value, self._last[value], _to_first(self._rank(value)))

    def move(self, node: Node) -> bool:
        """Adds the node with its channels last, unless it is better left as it is."""
        variables, given = self.variables(node), node.parameters
        rank = self._rank(variables[0]) if variables else 0
        if given.get("channels_first") and node.operator != "group_norm":
            for weights in variables[1:]:
                self.first(weights)
            image = self._with_channels_last(str(node.inputs[0]), rank)
            return self._put(changed(node, (image, *node.inputs[1:]), channels_first=False))
        if node.operator == "transpose" and variables and rank > 2:
            return self._compose(node, variables[0], rank)
        if node.operator == "interpolate" and rank == 4:
            return self._resize(node, variables[0])
        if self._missing.isdisjoint(variables):
            return False
        if node.operator in _REDUCTIONS:
            return self._reduce(node, variables[0], rank)
        rank = self._rank(node.outputs[0])
        scales = [self.infos[value].quantization for value in filter(None, node.inputs)]
        if any(self._rank(v) != rank for v in variables) or any(s and s.axis for s in scales):
            return False
        if (parameters := self._reordered(node, rank)) is None:
            return False
        inputs = [value and self._with_channels_last(value, rank) for value in node.inputs]
        return self._put(changed(node, inputs, **parameters))

    def _reordered(self, node: Node, rank: int) -> dict[str, Any] | None:
        """The parameters that change, or None if the operator needs its axes as they are."""
        given, place = node.parameters, _to_first(rank)
        if node.operator in _ALONG_AN_AXIS:
            return {"axis": place[given["axis"]]}
        if node.operator == "pad" and len(widths := given["widths"]) == 2 * rank:
            return {"widths": tuple(widths[2 * a + end] for a in _to_last(rank) for end in (0, 1))}
        if node.operator == "strided_slice" and not given["drop"]:
            return {"axes": tuple(place[axis] for axis in given["axes"] or range(rank))}
        return {} if node.operator in _BY_ELEMENT else None

    def _compose(self, node: Node, x: str, rank: int) -> bool:
        axes = tuple(axis % rank for axis in node.parameters["axes"] or range(rank)[::-1])
        if x in self._missing:
            axes, x = tuple(_to_first(rank)[axis] for axis in axes), self._last[x]
        if axes == _to_first(rank):
            self._last[node.outputs[0]] = x
            self._missing.add(node.outputs[0])
        elif x == node.inputs[0]:
            return False
        else:
            self._transpose(node.outputs[0], x, axes)
        return True

    def _reduce(self, node: Node, x: str, rank: int) -> bool:
        given = node.parameters["axis"]
        axes = tuple(sorted(_to_first(rank)[a] for a in (range(rank) if given is None else given)))
        moved = changed(node, [self._last[x]], axis=axes)
        if node.parameters["keepdims"]:
            return self._put(moved)
        left = [axis for axis in _to_first(rank) if axis not in axes]
        return left == sorted(left) and bool(self.put(moved))

    def _resize(self, node: Node, x: str) -> bool:
        """ONNX's Resize becomes `scale`, where the two take the same pixels."""
        given, before, after = node.parameters, *(self.infos[v].shape for v in (x, *node.outputs))
        ratios = [new / old for old, new in zip(before, after, strict=True)]
        sampling = _SAMPLINGS.get(given["coordinates"])
        is_exact = all(any(np.isclose(f, ratios)) for f in given["factors"] or ())
        if given["mode"] == "nearest":
            rounds = given["rounding"].startswith("round")
            repeats = rounds and sampling == "center" and all(r.is_integer() for r in ratios)
            is_exact &= repeats or (sampling, given["rounding"]) == ("top_left", "floor")
        is_plain = given["mode"] != "cubic" and not given["antialias"] and min(after[2:]) > 1
        if not (sampling and is_exact and is_plain and ratios[:2] == [1, 1]):
            return False
        how = "nearest" if given["mode"] == "nearest" else "bilinear"
        image, name = self._with_channels_last(x, 4), self._declare(node.outputs[0])
        options = {"sampling": sampling, "float_positions": True}
        return bool(self.add(name, "scale", image, size=after[2:], interpolation=how, **options))

    def _put(self, node: Node) -> bool:
        return bool(self.put(giving(node, *map(self._declare, node.outputs))))

    def _declare(self, value: str) -> str:
        self._last[value] = self.free_name(value + SUFFIX)
        self._missing.add(value)
        return self._last[value]

    def _with_channels_last(self, value: str, rank: int) -> str:
        if constant := self.constants.get(value):
            if constant.array.size == 1:
                return value
            array = constant.array.reshape(
                (1,) * (rank - constant.array.ndim) + constant.info.shape
            )
            moved = Constant.of(array.transpose(_to_last(rank)).copy(), constant.info.quantization)
            return self.constant(value + SUFFIX, moved)
        if value not in self._last:
            name = self._last[value] = self.free_name(value + SUFFIX)
            self._transpose(name, value, _to_last(rank))
        return self._last[value]

    def _transpose(self, name: str, x: str, axes: Sequence[int]) -> None:
        """One that moves only axes of length 1 is a reshape."""
        shape = self.infos[x].shape
        if (moved := [axis for axis in axes if shape[axis] > 1]) == sorted(moved):
            self.add(name, "reshape", x, shape=[shape[axis] for axis in axes])
        else:
            self.add(name, "transpose", x, axes=axes)

    def _rank(self, value: str) -> int:
        return len(self.infos[value].shape)
