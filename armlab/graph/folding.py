"""Computes whatever depends on constants alone, such as dequantised weights, once."""

import weakref
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

from numpy.typing import NDArray

from armlab.primitives import External, Term
from armlab.primitives.evaluation import evaluate

_LEAST_WORK, _WORK_FOR_A_BYTE = 1 << 26, 16
_REMEMBERED = 16  # results for each constant

Array = NDArray[Any]


class _Memo(NamedTuple):
    """The results of one constant. Each holds its other operands, so that their ids stay theirs."""

    owner: weakref.ref[Array]
    results: dict[Hashable, tuple[Array, list[Array]]]


_memos: dict[int, _Memo] = {}  # by the id of the first operand, for as long as that lives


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


def fold(terms: Iterable[Term], budget: Budget) -> dict[Term, Array]:
    """The value of each of these terms, and of those that they read, that is a constant."""
    values: dict[Term, Array] = {}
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
            values[term] = _value_of(term, [values[source] for source in term.inputs])

    for term in terms:
        visit(term)
    return values


def _value_of(term: Term, operands: list[Array]) -> Array:
    key = term.primitive, term.info, tuple(source.info for source in term.inputs)
    return remembered(operands, key, lambda: evaluate(term, operands))


def remembered(operands: Sequence[Array], recipe: Hashable, compute: Callable[[], Array]) -> Array:
    """The same array each time, so that the plans of one graph share it and its packed form."""
    first = operands[0]
    if (memo := _memos.get(id(first))) is None:
        owner = weakref.ref(first, partial(_memos.pop, id(first)))
        memo = _memos.setdefault(id(first), _Memo(owner, {}))
    key, known = (recipe, tuple(map(id, operands))), memo.results
    if (entry := known.get(key)) is None:
        for oldest in list(known)[:-_REMEMBERED]:
            known.pop(oldest, None)
        entry = known[key] = compute(), [each for each in operands if each is not first]
    return entry[0]
