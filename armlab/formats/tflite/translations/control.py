"""Comparisons and choices, and the records that inlining adds for branches and variables."""

from functools import partial

from armlab.errors import GraphError
from armlab.formats.tflite.calls import Call, ConstantTensor, Operand
from armlab.formats.tflite.context import TRANSLATIONS, OperatorContext, Translation, translates

_OF_TWO = {
    **{kind: kind.lower() for kind in ("EQUAL", "NOT_EQUAL", "GREATER", "GREATER_EQUAL")},
    **{kind: kind.lower() for kind in ("LESS", "LESS_EQUAL")},
    "LOGICAL_AND": "bitwise_and",
    "LOGICAL_OR": "bitwise_or",
}


def _of_two(operator: str, op: OperatorContext) -> Call:
    return Call(operator, op[0], op[1])


TRANSLATIONS.update({kind: partial(_of_two, name) for kind, name in _OF_TWO.items()})


@translates("LOGICAL_NOT")
def _logical_not(op: OperatorContext) -> Call:
    return Call("bitwise_not", op[0])


@translates("SELECT_V2")
def _select(op: OperatorContext) -> Call:
    return Call("where", op[0], op[1], op[2])


@translates("SELECT")
def _select_rows(op: OperatorContext) -> Call:
    """A condition of one axis picks whole rows."""
    if (rank := op.rank(1)) is None or op.rank(0) is None:
        raise GraphError("of tensors whose rank the file leaves out")
    if op.rank(0) != 1 or rank <= 1:
        return Call("where", op[0], op[1], op[2])
    return Call("where", Call("reshape", op[0], shape=(-1, *[1] * (rank - 1))), op[1], op[2])


def _as_result(op: OperatorContext, index: int) -> Operand:
    """A variable holds raw integers, whatever scale each of its users gives them."""
    given = op[index]
    if given.info.quantization == op.result.quantization:
        return given
    if isinstance(given, ConstantTensor) and given.info.dtype == op.result.dtype:
        return ConstantTensor.of(given.known, given.name, op.result.quantization)
    return Call("reinterpret", given, quantization=op.quantization)


INLINED: dict[str, Translation] = {
    "copy": lambda op: Call("strided_slice", op[0]),
    "choose": lambda op: Call("choose", op[0], op[1], op[2]),
    "state": lambda op: Call("state", _as_result(op, 0)),
    "update_state": lambda op: Call("update_state", op[0], _as_result(op, 1)),
}
