"""What Python's arithmetic and square brackets mean on graph values, as calls of operators."""

from collections.abc import Callable
from numbers import Integral
from typing import Any

from armlab.errors import ArgumentTypeError, ShapeError

Call = tuple[str, dict[str, Any]]  # an operator of one input, and its parameters
_FAR = 2**31  # past the end of any axis


class Arithmetic:
    """Each sign adds the node that the operator of that name would, such as `ops.add` for +."""

    __array_ufunc__ = None  # so that array + value comes here too

    def _apply(self, operator: str, *operands: Any, **parameters: Any) -> Any:
        raise NotImplementedError

    @staticmethod
    def _sign(operator: str) -> tuple[Callable[[Any, Any], Any], Callable[[Any, Any], Any]]:
        return (
            lambda self, other: self._apply(operator, self, other),
            lambda self, other: self._apply(operator, other, self),
        )

    __add__, __radd__ = _sign("add")
    __sub__, __rsub__ = _sign("subtract")
    __mul__, __rmul__ = _sign("multiply")
    __truediv__, __rtruediv__ = _sign("divide")
    __floordiv__, __rfloordiv__ = _sign("floor_divide")
    __mod__, __rmod__ = _sign("remainder")
    __pow__, __rpow__ = _sign("power")
    __matmul__, __rmatmul__ = _sign("batch_matmul")
    __and__, __rand__ = _sign("bitwise_and")
    __or__, __ror__ = _sign("bitwise_or")
    __xor__, __rxor__ = _sign("bitwise_xor")

    def __neg__(self) -> Any:
        return self._apply("negative", self)

    def __abs__(self) -> Any:
        return self._apply("abs", self)

    def __invert__(self) -> Any:
        return self._apply("bitwise_not", self)


def indexing(key: Any, rank: int) -> list[Call]:
    """NumPy's basic indexing, in a form that holds for any lengths of the axes."""
    items = list(key) if isinstance(key, tuple) else [key]
    for item in items:
        parts = (item.start, item.stop, item.step) if isinstance(item, slice) else (item,)
        is_plain = all(
            p is None or (isinstance(p, Integral) and not isinstance(p, bool)) for p in parts
        )
        if not is_plain and item is not ...:
            raise ArgumentTypeError(
                f"a value takes whole numbers, slices, None and ... as indices, not {item!r}; "
                "see ops.gather and ops.where"
            )
    spare = rank - sum(item is not None and item is not ... for item in items)
    if spare < 0 or items.count(...) > 1:
        raise ShapeError(f"the index {key!r} does not fit a value of {rank} axes")
    if ... in items:
        items[items.index(...) : items.index(...) + 1] = [slice(None)] * spare
    picks = [item for item in items if item is not None]
    bounds = [_bounds(pick) for pick in picks]
    start, stop, step = zip(*bounds, strict=True) if bounds else ((), (), ())
    drop = [axis for axis, pick in enumerate(picks) if not isinstance(pick, slice)]
    kept = [item for item in items if item is None or isinstance(item, slice)]
    added: list[Call] = [
        ("expand_dims", {"axis": a}) for a, item in enumerate(kept) if item is None
    ]
    if added and all(pick == slice(None) for pick in picks):
        return added
    return [("strided_slice", {"start": start, "stop": stop, "step": step, "drop": drop}), *added]


def _bounds(pick: slice | int) -> tuple[int, int, int]:
    if not isinstance(pick, slice):
        return pick, _FAR, 1
    step = 1 if pick.step is None else pick.step
    first, last = (0, _FAR) if step > 0 else (-1, -_FAR)
    return (
        (first if pick.start is None else pick.start),
        (last if pick.stop is None else pick.stop),
        step,
    )
