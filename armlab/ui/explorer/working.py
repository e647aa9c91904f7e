"""An explanation as the browser draws it; see `Stage` in widgets/src/explorer/types.ts."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from armlab.explain.context import show
from armlab.explain.explanation import Element, Explanation, Index, Stage
from armlab.memory import TensorInfo
from armlab.ui.shared.colours import tensor_colour

_MOST_ROWS = 100
_MOST_LINES = 40


def describe_stages(
    explanation: Explanation, index: Index, operands: Mapping[str, TensorInfo]
) -> list[dict[str, Any]]:
    """One for each primitive. Of several elements that it gave, the one at `index` is shown."""
    by_tensor: defaultdict[str, list[tuple[Element, Stage]]] = defaultdict(list)
    for stage in explanation.stages:
        assert stage.result is not None
        by_tensor[stage.result.tensor].append((stage.result, stage))
    described = []
    for stages in by_tensor.values():
        result, stage = next((pair for pair in stages if pair[0].at == index), stages[0])
        rows = [
            {"elements": [_element(e, operands) for e in row.elements], "working": row.working}
            for row in stage.rows[:_MOST_ROWS]
        ]
        described.append(
            {
                "title": stage.title,
                "result": f"{result} = {show(result.value)}",
                "others": len(stages) - 1,
                "rows": rows,
                "moreRows": len(stage.rows) - len(rows),
                "lines": stage.lines[-_MOST_LINES:],
                "moreLines": max(0, len(stage.lines) - _MOST_LINES),
            }
        )
    return described


def _element(element: Element, operands: Mapping[str, TensorInfo]) -> dict[str, Any]:
    described = {"name": str(element), "value": show(element.value)}
    if element.address is None or element.offset is None:
        return described
    info = operands[element.tensor]
    steps = [f"{at}·{stride}" for at, stride in zip(element.at, info.strides, strict=True)]
    return described | {
        "colour": tensor_colour(element.tensor),
        "address": f"{element.address:#x}",
        "offset": f"{' + '.join([str(info.offset), *steps])} = {element.offset}",
    }
