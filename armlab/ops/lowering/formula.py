"""Writes elementwise programs as ordinary arithmetic: `evaluate(abs(dx) + abs(dy), "int16")`.

A quantised term stands for its real values.
"""

from dataclasses import dataclass

import numpy as np

from armlab.errors import DTypeError, ShapeError
from armlab.graph.image_axes import has_channels_last, kernel_axes
from armlab.graph.parameters import FLOAT32_MAX
from armlab.memory import Quantization, TensorInfo
from armlab.ops.lowering.rules import common_span, convert, derive
from armlab.primitives import Copy, Elementwise, Reshape, Term
from armlab.primitives.tensor.elementwise import Affine, Instruction, Opcode

# Kernels round half to even. Between quantised tensors ties are common, and TFLite rounds them away
# from zero; so do the kernels, once the result is this much larger.
_PAST_A_TIE = 1 + 2**-20


@dataclass(frozen=True, eq=False)
class Formula:
    source: Opcode | Term
    operands: tuple["Formula", ...] = ()

    def __add__(self, other: "Formula") -> "Formula":
        return apply("add", self, other)

    def __sub__(self, other: "Formula") -> "Formula":
        return apply("subtract", self, other)

    def __mul__(self, other: "Formula") -> "Formula":
        return apply("multiply", self, other)

    def __truediv__(self, other: "Formula") -> "Formula":
        return apply("divide", self, other)

    def __gt__(self, other: "Formula") -> "Formula":
        return apply("greater", self, other)

    def __abs__(self) -> "Formula":
        return apply("abs", self)

    def sqrt(self) -> "Formula":
        return apply("sqrt", self)


def apply(opcode: Opcode, *operands: Formula) -> Formula:
    return Formula(opcode, operands)


def constant(values: float | tuple[float, ...], shape: tuple[int, ...] = ()) -> Formula:
    array = np.array(values, np.float32).reshape(shape)
    return Formula(Term(TensorInfo(shape, "float32"), constant=array))


def nearest_whole(value: Formula) -> Formula:
    """Ties go to even. From 2**23 on a float32 has no fraction, so adding that much rounds."""
    size, large = abs(value), constant(2.0**23)
    rounded = size + large - large
    signed = apply("select", constant(0) > value, apply("negate", rounded), rounded)
    return apply("select", large > size, signed, value)


def stored(formula: Formula) -> Formula:
    """Ends a program here, since one holds only 4 tensors and 16 instructions."""
    return Formula(evaluate(formula, "float32"))


def raw(x: Term) -> Term:
    """The integers of a quantised tensor, as plain ones."""
    if x.info.quantization is None:
        return x
    return Term(derive(x.info, dtype=x.dtype), Reshape(), (x,))


def real(x: Term) -> Formula:
    """Unlike `Formula(x)`, also takes wide integers and a scale for each channel."""
    given = x.info.quantization
    if given is None or (given.axis is None and x.info.dtype.itemsize <= 2):
        return Formula(x)
    rank = 0 if given.axis is None else len(x.shape) - given.axis
    shape = (np.size(given.scale), *[1] * rank)[:rank]
    integers = Formula(raw(x) if x.info.dtype.itemsize <= 2 else convert(raw(x), "float32"))
    if np.any(given.zero_point):
        integers -= constant(given.zero_point, shape)
    return integers * constant(given.scale, shape)


def evaluate(formula: Formula, dtype: str, quantization: Quantization | None = None) -> Term:
    """One elementwise primitive over the formula's terms, broadcast as in NumPy."""
    return _program(formula, dtype, quantization, integer=False)


def evaluate_integers(formula: Formula, dtype: str) -> Term:
    """The same on raw integers, in int32, or in int64 for such a result. The rest wraps round."""
    return _program(formula, dtype, None, integer=True)


def evaluate_wrapping(formula: Formula, dtype: str) -> Term:
    """Like `evaluate`, but an integer result keeps its low bits instead of saturating."""
    if np.dtype(dtype).kind == "f":
        return evaluate(formula, dtype)
    ordered: dict[Formula, None] = {}
    _operands_first(formula, ordered)
    if all(_is_whole(step.source) for step in ordered if isinstance(step.source, Term)):
        return evaluate_integers(formula, dtype)
    return evaluate_integers(Formula(evaluate(formula, "int32")), dtype)


def _is_whole(term: Term) -> bool:
    if term.info.dtype.kind != "f":
        return True
    given = term.constant
    with np.errstate(all="ignore"):  # a signalling NaN would warn
        return given is not None and bool(np.all((given == np.trunc(given)) & (abs(given) < 2**24)))


def _program(
    formula: Formula, dtype: str, quantization: Quantization | None, integer: bool
) -> Term:
    ordered: dict[Formula, None] = {}
    _operands_first(formula, ordered)
    leaves = {f: f.source for f in ordered if isinstance(f.source, Term)}
    if integer:
        leaves = {leaf: as_integers(term) for leaf, term in leaves.items()}
    info = broadcast_info([term.info for term in leaves.values()], dtype, quantization)

    read = [leaf for leaf, term in leaves.items() if not _fits_in_program(term, info)]
    read = read or [next(iter(leaves))]  # a program needs an input
    registers = {leaf: index for index, leaf in enumerate(read)}
    instructions: list[Instruction] = []
    constants: list[float] = []
    for step in ordered:
        if step in registers:
            continue
        if isinstance(step.source, Term):
            values = _values(leaves[step], integer)
            instructions.append(("constant", len(constants), len(values), 0))
            constants += values
        else:
            a, b, c, *_ = [registers[operand] for operand in step.operands] * 3
            instructions.append((step.source, a, b, c))
        registers[step] = len(registers)
    inputs = tuple(broadcast_planes(leaves[leaf], info) for leaf in read)
    reads = () if integer else tuple(_affine(term.info.quantization) for term in inputs)
    writes = _affine(quantization)
    if writes:
        factor = (_PAST_A_TIE if any(reads) else 1) / writes.factor
        writes = Affine(min(factor, FLOAT32_MAX), writes.zero_point)
    program = Elementwise(tuple(instructions), tuple(constants), integer, reads, writes)
    return Term(info, program, inputs)


def as_integers(term: Term) -> Term:
    """Numbers and lists arrive as float32 constants; this makes them int32 again."""
    if term.info.dtype.kind != "f":
        return term
    if term.constant is None:
        raise DTypeError(f"it needs integers here, not {term.dtype}; convert them with cast first")
    if not _is_whole(term):
        raise DTypeError(
            "it needs whole numbers here, under 2**24; give larger ones as an int32 array"
        )
    return Term(derive(term.info, dtype="int32"), constant=term.constant.astype(np.int32))


def _affine(quantization: Quantization | None) -> Affine | None:
    if quantization is None:
        return None
    return Affine(
        np.array(quantization.scale, np.float32).item(), np.array(quantization.zero_point).item()
    )


def _values(term: Term, integer: bool) -> list[float]:
    values = np.asarray(term.constant).ravel()
    if integer:
        values = values.astype(np.int32)
    elif affine := _affine(term.info.quantization):
        values = (values.astype(np.float32) - affine.zero_point) * np.float32(affine.factor)
    return list(values.tolist())


def _operands_first(formula: Formula, ordered: dict[Formula, None]) -> None:
    for operand in formula.operands:
        _operands_first(operand, ordered)
    ordered.setdefault(formula)


def broadcast_info(
    infos: list[TensorInfo], dtype: str, quantization: Quantization | None
) -> TensorInfo:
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
    return derive(TensorInfo(shape, dtype, layout=layout, quantization=quantization), valid=valid)


def _fits_in_program(term: Term, result: TensorInfo) -> bool:
    """Whether it is one constant, or one for each channel, and so need not be read as a tensor."""
    if term.constant is None:
        return False
    count = term.constant.size
    if term.dtype == "int64" and np.any(term.constant != term.constant.astype(np.int32)):
        return False
    return count == 1 or (has_channels_last(result) and count == term.shape[-1])


def broadcast_planes(term: Term, result: TensorInfo) -> Term:
    """Kernels repeat an input by themselves, unless it has some of the planes but not all."""
    missing, planes = len(result.shape) - len(term.shape), kernel_axes(result).planes
    shape = (1,) * missing + term.shape
    if shape[:planes] in (result.shape[:planes], (1,) * planes):
        return term
    shape = result.shape[:planes] + shape[planes:]
    valid = [slice(0, length) for length in shape]
    return Term(derive(term.info, shape=shape, layout=None, valid=valid), Copy(), (term,))
