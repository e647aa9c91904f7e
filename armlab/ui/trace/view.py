"""The Trace tab: one element's arithmetic, from which any input can be followed further back."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import traitlets

from armlab.errors import ArgumentError, ArmlabError
from armlab.explain.context import show
from armlab.explain.explanation import Element, Explanation, Index, NoTraceError
from armlab.explain.walk import Explainer
from armlab.graph.operator import OPERATORS
from armlab.graph.structure import Node, Structure
from armlab.lab.worker import Worker
from armlab.memory import Tensor
from armlab.ui.shared.colours import tensor_colour
from armlab.ui.shared.contents import Contents
from armlab.ui.shared.selection import Selection
from armlab.ui.shared.view import View

_MOST_ROWS, _MOST_LINES = 1200, 12
Place = tuple[str, Index]


class TraceView(View):
    """Follows the selection while it is open. `on_bytes` shows an element in the arena."""

    _shown = traitlets.Any(None).tag(sync=True)

    def __init__(self, selection: Selection, on_bytes: Callable[[str, Index], None]) -> None:
        self._selection, self._show_bytes = selection, on_bytes
        self._structure = Structure()
        self._tensors: Mapping[str, Contents] = {}
        self._rival: tuple[str, Mapping[str, Contents]] = "", {}
        self._trail: list[Place] = []
        self._is_open = False
        self._worker = Worker(self.guarded(self._draw), "trace")
        super().__init__("trace")
        selection.observe(self._follow, "tensor")

    def close(self) -> None:
        if self.comm is not None:
            self._selection.unobserve(self._follow, "tensor")
            self._worker.close()
            self._tensors, self._rival = {}, ("", {})
        super().close()

    def set_open(self, is_open: bool) -> None:
        self._is_open = is_open
        self._follow()

    def set_tensors(self, structure: Structure, tensors: Mapping[str, Contents]) -> None:
        """The rival's values were of the earlier tensors, so they go."""
        if tensors.keys() != self._tensors.keys() or any(
            contents is not self._tensors[name] for name, contents in tensors.items()
        ):
            self._rival = "", {}
        self._structure, self._tensors = structure, tensors
        self._follow()

    def set_rival(self, name: str, tensors: Mapping[str, Contents]) -> None:
        self._rival = name, tensors
        self._follow()

    def start_at(self, name: str, index: Index | None = None) -> None:
        """With no index, at the largest error against the rival, or else the largest value."""
        with self._lock:
            self._trail = [] if index is None else [(name, index)]
            self._selection.tensor = name
        self._follow()

    def _follow(self, _change: object = None) -> None:
        if self._is_open:
            self._worker.request()

    def _on_follow(self, name: str, index: list[int]) -> None:
        with self._lock:
            self._trail.append((name, tuple(index)))
            self._selection.tensor = name
        self._follow()

    def _on_back(self, length: int) -> None:
        with self._lock:
            del self._trail[max(1, length) :]
            if self._trail:
                self._selection.tensor = self._trail[-1][0]
        self._follow()

    def _on_bytes(self) -> None:
        if self._trail:
            self._show_bytes(*self._trail[-1])

    def _draw(self) -> None:
        tensors, (rival, theirs) = self._tensors, self._rival
        with self._lock:
            name = self._selection.tensor or ""
            if name not in tensors or not tensors[name].array.size:
                self._shown = None
                return
            fits = all(_holds(tensors.get(each), index) for each, index in self._trail)
            if not (fits and self._trail and self._trail[-1][0] == name):
                self._trail = [(name, _most_telling(tensors[name], theirs.get(name)))]
            trail = list(self._trail)
        index, node = trail[-1][1], self._structure.producers().get(name)
        other = theirs.get(name)
        shown = {
            "trail": [_element(each, at, tensors[each]) for each, at in trail],
            "operator": node and node.operator,
            "ports": _constant_ports(node, tensors),
            "rival": other and {"name": rival, "real": _brief(_reals(other, tensors[name])[index])},
            "stages": [],
            "worked": None,
            "remark": "",
        }
        try:
            explanation = _explain(node, name, index, tensors)
        except (NoTraceError, ArmlabError) as reason:
            self._shown = shown | {"remark": str(reason)}
        else:
            stages = _stages(explanation, tensors)
            self._shown = shown | {"stages": stages, "worked": show(explanation.value)}


def _constant_ports(node: Node | None, tensors: Mapping[str, Contents]) -> list[tuple[str, str]]:
    """A constant is better known by its port, such as "bias", than by its name."""
    operator = node and OPERATORS.get(node.operator)
    pairs = zip(node.inputs, operator.ports, strict=False) if node and operator else ()
    return [(v, port) for v, port in pairs if v and v in tensors and tensors[v].is_constant]


def _holds(contents: Contents | None, index: Index) -> bool:
    if contents is None or contents.array.ndim != len(index):
        return False
    return all(0 <= at < length for at, length in zip(index, contents.array.shape, strict=True))


def _reals(theirs: Contents, ours: Contents) -> Any:
    return theirs.real.reshape(ours.array.shape)


def _most_telling(ours: Contents, theirs: Contents | None) -> Index:
    wide = ours.real.astype(np.result_type(ours.real.dtype, np.float32))
    with np.errstate(invalid="ignore"):
        sizes = np.abs(wide - _reals(theirs, ours) if theirs else wide)
    if theirs and not sizes.any():
        return _most_telling(ours, None)
    return tuple(map(int, np.unravel_index(sizes.argmax(), sizes.shape)))


def _explain(
    node: Node | None, name: str, index: Index, tensors: Mapping[str, Contents]
) -> Explanation:
    if node is None:
        kind = "a constant" if tensors[name].is_constant else "an input"
        raise NoTraceError(f"this is {kind} of the pipeline, so the trail ends here")
    if node.unsupported or not tensors.keys() >= set(filter(None, node.inputs)):
        raise ArgumentError(f"armlab does not know the arithmetic of {node.operator}")
    operands = [_tensor(value, tensors[value]) if value else None for value in node.inputs]
    explainer = Explainer(OPERATORS[node.operator], operands, node.parameters)
    return explainer.explain(node.outputs.index(name), index)


def _tensor(name: str, contents: Contents) -> Tensor:
    info, array = contents.info, np.require(contents.array, requirements="C")
    return Tensor.from_numpy(array, layout=info.layout, quantization=info.quantization, name=name)


def _stages(explanation: Explanation, tensors: Mapping[str, Contents]) -> list[dict[str, Any]]:
    """Every element that was worked out on the way, and the asked one first."""
    room, stages = _MOST_ROWS, []
    for stage in reversed(explanation.stages):
        assert stage.result is not None
        rows = [
            {"reads": [_read(each, tensors) for each in row.elements], "working": row.working}
            for row in stage.rows[:room]
        ]
        stages.append(
            {
                "title": stage.title,
                "result": f"{stage.result} = {show(stage.result.value)}",
                "rows": rows,
                "moreRows": len(stage.rows) - len(rows),
                "lines": stage.lines[-_MOST_LINES:],
            }
        )
        if (room := room - max(len(rows), _MOST_LINES)) <= 0:
            break
    return stages


def _read(element: Element, tensors: Mapping[str, Contents]) -> dict[str, Any]:
    if element.address is None:  # the padding, or a value between two primitives
        return {"name": element.tensor, "index": element.at, "value": show(element.value)}
    return _element(element.tensor, element.at, tensors[element.tensor])


def _element(name: str, index: Index, contents: Contents) -> dict[str, Any]:
    """`offset` counts bytes from the tensor's first, with its elements packed."""
    array, affine = contents.array, contents.info.quantization
    value, real = array[index], None
    if affine:
        pick = () if affine.axis is None else index[affine.axis]
        scale, zero = (np.asarray(each)[pick] for each in (affine.scale, affine.zero_point))
        real = _brief(scale * (int(value) - int(zero)))
    return {
        "name": name,
        "index": [int(at) for at in index],
        "colour": tensor_colour(name),
        "value": show(value),
        "real": real,
        "bytes": value.tobytes().hex(" "),
        "offset": int(np.ravel_multi_index(index, array.shape)) * array.itemsize if index else 0,
    }


def _brief(value: Any) -> str:
    return show(f"{value:.5g}")
