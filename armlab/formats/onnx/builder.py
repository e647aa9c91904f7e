"""Collects the calls that translations make, and follows their types at one trial size.

Only ranks and element types may shape a translation, so the graph holds for every size. What
depends on the file's constants alone is computed here, and never becomes a node.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from armlab._native import lib
from armlab.errors import ArmlabError, FormatError, ShapeError
from armlab.graph.computed import bind_computed
from armlab.graph.constants import Constant
from armlab.graph.folding import Budget, fold
from armlab.graph.operator import OPERATORS
from armlab.graph.parameters import Integer, Number
from armlab.graph.structure import MAX_NODES, Node
from armlab.memory import Quantization
from armlab.primitives import Term

_MOST_TRIED = 1 << 16  # elements of a value that follows from shapes, if it is to be computed here
_RESULT_TYPES = {
    **dict.fromkeys(("equal", "greater", "greater_equal", "less", "less_equal"), ("bool",)),
    "not_equal": ("bool",),
    **dict.fromkeys(("dequantize", "integer_matmul"), ("float32",)),
    "dynamic_quantize": ("uint8", "float32", "uint8"),
    "top_k": (None, "int64"),
}
_CHANGE_RANK = (
    *("arange", "broadcast_to", "choose", "dynamic_quantize", "expand_dims", "flatten", "gather"),
    *("gather_nd", "gru_sequence", "lstm_sequence", "reshape", "shape", "squeeze", "stack"),
)


class UnsupportedError(Exception):
    """A form of an operator that armlab lacks. The message names it, as in "with 3 axes"."""


class TrialSizeError(Exception):
    """The model does not take the size that is being tried."""


@dataclass(eq=False)
class Value:
    dtype: str
    rank: int | None = None
    term: Term | None = None  # at the trial size, unless something before it cannot run
    array: NDArray[Any] | None = None  # of a constant
    name: str = ""
    stem: str = ""  # to name it after, if it gets no name
    call: "Call | None" = None
    dequantizes: "Value | None" = None  # the quantised tensor whose real values it holds
    as_real: "Value | None" = None  # the same whole numbers in float32, if they came from there
    file_type: str = ""  # of a constant, where the file's is not `dtype`
    # The lengths that a translation relied on, with -1 for the others.
    fixed_shape: tuple[int, ...] = ()

    @classmethod
    def of(cls, array: ArrayLike, quantization: Quantization | None = None) -> "Value":
        held = np.asarray(array)
        fits = held.size and held.ndim <= lib.AL_MAX_RANK
        term = Constant.of(held, quantization).term() if fits else None
        return cls(held.dtype.name, held.ndim, term, term.constant if term else held)

    @property
    def quantization(self) -> Quantization | None:
        return self.term.info.quantization if self.term else None

    @property
    def is_empty(self) -> bool:
        return self.array is not None and not self.array.size

    @property
    def tried(self) -> NDArray[Any] | None:
        """Its elements at the trial size, if they follow from constants and shapes."""
        return self.term.constant if self.term else self.array


@dataclass(eq=False)
class Call:
    operator: str
    inputs: Sequence[Value | None]
    parameters: dict[str, Any]
    computed: tuple[str, ...] = ()
    unsupported: str | None = None  # the reason, which is empty if the whole operator is missing
    outputs: list[Value] = field(default_factory=list)


class Builder:
    """If `is_strict`, shapes that do not fit raise TrialSizeError, so that another can be tried."""

    def __init__(self, file_bytes: int, is_strict: bool) -> None:
        self.calls: list[Call] = []
        self.stem, self.is_strict = "", is_strict
        self._budget = Budget(file_bytes)

    def emit(
        self,
        operator: str,
        operands: Sequence[Value | None],
        given: dict[str, Any],
        folds: bool = True,
    ) -> list[Value]:
        """A parameter may be a value, if constants and shapes decide it."""
        call = _call(operator, operands, given)
        try:
            terms = self._lower(call)
        except ShapeError as error:
            if self.is_strict:
                raise TrialSizeError from error
            terms = None  # compiling names the node, if it does not fit the user's size either
        except ArmlabError as error:
            raise UnsupportedError(str(error)) from None
        if terms is None:
            return self.add(call, _guessed_outputs(call))
        inputs = [each for each in call.inputs if each]
        is_constant = all(each.array is not None for each in inputs)
        # A constant that grows, such as a tensor of zeros, is smaller in a file as a node.
        sizes = [each.array.size for each in inputs if each.array is not None]
        room = _MOST_TRIED + (sum(sizes) if is_constant else 0)
        known: dict[Term, NDArray[Any]] = {}
        is_static = operator in ("shape", "choose") or all(v.tried is not None for v in inputs)
        if folds and is_static and all(math.prod(term.shape) <= room for term in terms):
            known = fold(terms, self._budget)
        if is_constant and all(term in known for term in terms):
            results = [Value.of(known[term], term.info.quantization) for term in terms]
            for result in results:
                result.stem = inputs[0].name or inputs[0].stem
            return results
        leaves = [Term(term.info, constant=known.get(term)) for term in terms]
        return self.add(call, [Value(leaf.dtype, len(leaf.shape), leaf) for leaf in leaves])

    def add(self, call: Call, outputs: list[Value]) -> list[Value]:
        if len(self.calls) >= MAX_NODES:
            raise FormatError(f"it needs more nodes than the limit of {MAX_NODES:,}")
        call.outputs = outputs
        for value in outputs:
            value.call, value.stem = call, f"{self.stem}/{call.operator}"
        self.calls.append(call)
        return outputs

    def _lower(self, call: Call) -> tuple[Term, ...] | None:
        defined = OPERATORS[call.operator]
        kinds = {parameter.name: parameter for parameter in defined.parameters}
        given = {name: call.parameters.get(name, each.default) for name, each in kinds.items()}
        call.parameters = {n: kinds[n].check(v) for n, v in given.items() if n not in call.computed}
        if any(each and each.term is None for each in call.inputs):
            return None
        unnamed = ("",) * len(call.inputs)
        node = Node("", call.operator, unnamed, (), call.parameters, computed=call.computed)
        node, terms = bind_computed(node, [each.term if each else None for each in call.inputs])
        return defined.lower(terms, node.parameters)


def _call(operator: str, operands: Sequence[Value | None], given: dict[str, Any]) -> Call:
    defined = OPERATORS[operator]
    for each in filter(None, operands):
        if each.array is not None and each.term is None:
            raise UnsupportedError(f"with a constant of shape {each.array.shape}")
    kinds = {parameter.name: parameter.kind for parameter in defined.parameters}
    parameters, computed = {}, {}
    for name, value in given.items():
        if not isinstance(value, Value):
            parameters[name] = value
        elif value.array is None:
            computed[name] = value
        elif value.array.size > _MOST_TRIED:
            raise UnsupportedError(f"with {value.array.size:,} numbers for its {name}")
        else:
            numbers = value.array.ravel().tolist()
            is_single = len(numbers) == 1 and isinstance(kinds[name], Integer | Number)
            parameters[name] = numbers[0] if is_single else numbers
    spare = [None] * (len(defined.ports) - len(operands))
    return Call(operator, [*operands, *spare, *computed.values()], parameters, tuple(computed))


def _guessed_outputs(call: Call) -> list[Value]:
    """The element types, and the ranks where they are plain, of a call that has no shapes."""
    parameters, defined = call.parameters, OPERATORS[call.operator]
    operands = [each for each in call.inputs[: len(call.inputs) - len(call.computed)] if each]
    dtype = parameters.get("dtype") or operands[call.operator == "where"].dtype
    ranks = [each.rank for each in operands]
    keeps = parameters.get("keepdims", True) and not parameters.get("drop")
    rank = max(ranks) if keeps and None not in ranks else None  # type: ignore[type-var]
    if call.operator in _CHANGE_RANK:
        listed = parameters.get("shape") if call.operator == "reshape" else None
        rank = {"flatten": 2, "shape": 1}.get(call.operator, listed and len(listed))
    count = len(defined.outputs(parameters) if callable(defined.outputs) else defined.outputs)
    types = _RESULT_TYPES.get(call.operator, (None,) * count)
    return [Value(each or dtype, rank) for each in types]
