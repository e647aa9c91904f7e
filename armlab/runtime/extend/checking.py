"""Holds a custom operator to the results of a NumPy function."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab.errors import MismatchError
from armlab.graph.constants import as_constant
from armlab.graph.graph import Graph, add_node
from armlab.graph.operator import Operator
from armlab.runtime.compile import compile


def check_operator(
    operator: Operator,
    operands: Sequence[Any],
    parameters: Mapping[str, Any],
    expected: Any,
    rtol: float,
    atol: float,
) -> dict[str, float]:
    graph, values, arrays = Graph(), [], []
    for index, operand in enumerate(operands, start=1):
        if operand is not None:
            given = as_constant(operand)
            arrays.append(given.array)
            info, name = given.info, f"input {index}"
            operand = graph.input(name, info.shape, info.dtype, quantization=info.quantization)
        values.append(operand)
    for value in add_node(operator, values, parameters, None):
        graph.output(value.name, value)
    wanted = expected if isinstance(expected, list | tuple) else [expected]
    if len(wanted) != len(graph.outputs):
        counts = f"{len(graph.outputs)} outputs, but the reference {len(wanted)}"
        raise MismatchError(f"{operator.name} gives {counts}")
    errors = {}
    for backend in ("reference", "cpu", "opencl"):
        language = operator.custom.language(backend)
        if language and language not in errors:
            with compile(graph, backends=[backend], debug=True) as plan:
                results = plan.run(*arrays).items()
            errors[language] = max(
                _largest_error(f"{name!r} in {language}", ours, np.asarray(theirs), rtol, atol)
                for (name, ours), theirs in zip(results, wanted, strict=True)
            )
    return errors


def _largest_error(
    subject: str, ours: NDArray[Any], theirs: NDArray[Any], rtol: float, atol: float
) -> float:
    if ours.shape != theirs.shape:
        raise MismatchError(f"{subject} has the shape {ours.shape}, the reference {theirs.shape}")
    exact = ours.dtype.kind in "biu"  # a share of a large integer is no rounding error
    wide = ours.astype(np.result_type(ours, np.float64))
    wrong = np.argwhere(~np.isclose(wide, theirs, 0 if exact else rtol, atol, equal_nan=True))
    if len(wrong):
        first = tuple(map(int, wrong[0]))
        raise MismatchError(
            f"{subject} differs in {len(wrong):,} of {ours.size:,} elements, first at {first}: "
            f"{ours[first]}, where the reference has {theirs[first]}"
        )
    finite = np.isfinite(wide)
    return float(np.abs(wide[finite] - theirs[finite]).max(initial=0))
