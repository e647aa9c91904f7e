"""Computes whatever depends on constants alone, such as dequantised weights, once."""

import weakref
from collections.abc import Hashable, Iterable
from typing import Any

from numpy.typing import NDArray

from armlab.primitives import (
    External,
    Term,
)

_LEAST_WORK, _WORK_FOR_A_BYTE = 1 << 26, 16
_REMEMBERED = 16  # results for each constant

# By the id of a primitive's first operand, for as long as that lives. An entry holds the other
# operands too, so that their ids stay theirs.
_results: dict[int, dict[Hashable, tuple[NDArray[Any], list[NDArray[Any]]]]] = {}


class Budget:
    """The work that folding a graph's constants may still do. The rest is left to the run.

    Without it, a tiny file could take any time and memory just to open.
    """

    def __init__(self, constant_bytes: int) -> None:
        self._left = _LEAST_WORK + _WORK_FOR_A_BYTE * constant_bytes

    def pays_for(self, *terms: Term) -> bool:
        work = sum(map(_work, terms))
        if affordable := work <= self._left:
            self._left -= work
        return affordable


def _work(term: Term) -> int:
    """The bytes that its primitive writes, and the elements that it reads for them."""
    if term.primitive is None:
        return 0
    cost = term.primitive.cost([source.info for source in term.inputs], term.info)
    return term.info.nbytes + cost.reads


def fold(terms: Iterable[Term], budget: Budget) -> dict[Term, NDArray[Any]]:
    """The value of each of these terms, and of those that they read, that is a constant."""
    values: dict[Term, NDArray[Any]] = {}
    seen: set[Term] = set()

    def visit(term: Term) -> None:
        if term in seen:
            return
        seen.add(term)
        for source in term.inputs:
            visit(source)
        if term.constant is not None:
            values[term] = term.constant
        elif isinstance(term.primitive, External):
            return  # users' code may give other results in each run
        elif term.inputs and all(s in values for s in term.inputs) and budget.pays_for(term):
            values[term] = _remembered(term, [values[source] for source in term.inputs])

    for term in terms:
        visit(term)
    return values


def _remembered(term: Term, operands: list[NDArray[Any]]) -> NDArray[Any]:
    from armlab.runtime.folding import compute

    first = id(operands[0])
    if first not in _results:
        weakref.finalize(operands[0], _results.pop, first, None)
    known = _results.setdefault(first, {})
    key = term.primitive, term.info, tuple(s.info for s in term.inputs), tuple(map(id, operands))
    if (entry := known.get(key)) is None:
        for oldest in list(known)[:-_REMEMBERED]:
            known.pop(oldest, None)
        entry = known[key] = compute(term, operands), [a for a in operands if a is not operands[0]]
    return entry[0]
