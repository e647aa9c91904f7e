"""Writes elementwise programs as ordinary arithmetic: `evaluate(abs(dx) + abs(dy), "int16")`."""

from dataclasses import dataclass

import numpy as np

from armlab.errors import ShapeError
from armlab.graph.image_axes import has_channels_last
from armlab.graph.primitives import Copy, Elementwise, Opcode, Term
from armlab.memory import TensorInfo
from armlab.ops._rules import common_span, derive


@dataclass(frozen=True, eq=False)
class Formula:
    source: Opcode | Term
    operands: tuple["Formula", ...] = ()

    def __add__(self, other: "Formula") -> "Formula":
        return Formula("add", (self, other))

    def __sub__(self, other: "Formula") -> "Formula":
        return Formula("subtract", (self, other))

    def __mul__(self, other: "Formula") -> "Formula":
        return Formula("multiply", (self, other))

    def __truediv__(self, other: "Formula") -> "Formula":
        return Formula("divide", (self, other))

    def __gt__(self, other: "Formula") -> "Formula":
        return Formula("greater", (self, other))

    def __abs__(self) -> "Formula":
        return Formula("abs", (self,))

    def sqrt(self) -> "Formula":
        return Formula("sqrt", (self,))


def constant(values: float | tuple[float, ...], shape: tuple[int, ...] = ()) -> Formula:
    array = np.array(values, np.float32).reshape(shape)
    return Formula(Term(TensorInfo(shape, "float32"), constant=array))


def evaluate(formula: Formula, dtype: str) -> Term:
    """One elementwise primitive over the formula's terms, broadcast as in NumPy."""
    ordered: dict[Formula, None] = {}
    _operands_first(formula, ordered)
    leaves = {f: f.source for f in ordered if isinstance(f.source, Term)}
    info = _result_info([term.info for term in leaves.values()], dtype)

    read = [leaf for leaf, term in leaves.items() if not _fits_in_program(term, info)]
    read = read or [next(iter(leaves))]  # a program needs an input
    registers = {leaf: index for index, leaf in enumerate(read)}
    instructions: list[tuple[Opcode, int, int]] = []
    constants: list[float] = []
    for step in ordered:
        if step in registers:
            continue
        if isinstance(step.source, Term):
            values = np.asarray(step.source.constant).ravel().tolist()
            instructions.append(("constant", len(constants), len(values)))
            constants += values
        else:
            first, last = step.operands[0], step.operands[-1]
            instructions.append((step.source, registers[first], registers[last]))
        registers[step] = len(registers)
    inputs = tuple(_broadcast(leaves[leaf], info) for leaf in read)
    return Term(info, Elementwise(tuple(instructions), tuple(constants)), inputs)


def _operands_first(formula: Formula, ordered: dict[Formula, None]) -> None:
    for operand in formula.operands:
        _operands_first(operand, ordered)
    ordered.setdefault(formula)


def _result_info(infos: list[TensorInfo], dtype: str) -> TensorInfo:
    shapes = [info.shape for info in infos]
    try:
        shape = np.broadcast_shapes(*shapes)
    except ValueError:
        listed = " and ".join(str(shape) for shape in shapes if shape)
        raise ShapeError(f"the shapes {listed} do not match, and do not broadcast") from None
    layouts = {info.layout for info in infos if len(info.shape) == len(shape)} - {None}
    if len(layouts) > 1:
        raise ShapeError(f"the layouts {' and '.join(sorted(map(str, layouts)))} do not match")
    valid = [slice(0, length) for length in shape]
    for info in infos:
        for axis in range(-len(info.shape), 0):
            region = info.valid_region[axis]
            if region != slice(0, info.shape[axis]):
                valid[axis] = common_span([valid[axis], region])
    layout = layouts.pop() if layouts else None
    return derive(infos[0], shape=shape, dtype=dtype, layout=layout, valid=valid)


def _fits_in_program(term: Term, result: TensorInfo) -> bool:
    """Whether it is one constant, or one for each channel, and so need not be read as a tensor."""
    if term.constant is None:
        return False
    count = term.constant.size
    return count == 1 or (has_channels_last(result) and count == term.shape[-1])


def _broadcast(term: Term, result: TensorInfo) -> Term:
    if term.shape == result.shape:
        return term
    info = derive(term.info, shape=result.shape, layout=result.layout, valid=result.valid_region)
    return Term(info, Copy(), (term,))
