"""Asks the core which rows and how much scratch a step needs, for the pass that streams."""

import numpy as np

from armlab._native import CData, ffi, lib, text
from armlab.compiler.backend import Constants, Read, Rows, RowUse
from armlab.compiler.program import Operation, Program
from armlab.memory.info import reach
from armlab.primitives import External
from armlab.primitives.encoding import encode, mark_constants

MOST_ROWS = 1 << 20  # each has a window and may have a turn


def needs_of(
    operation: Operation, program: Program, constants: Constants, isa: int
) -> tuple[int, RowUse | str]:
    if isinstance(operation.primitive, External):
        return 0, f"{operation.operator} works on whole tensors"
    step, error = ffi.new("al_step *"), ffi.new("al_error *")
    choice = ffi.new("al_kernel_choice *")
    _tables = encode(step, operation, program.infos, lambda name: (0, 0))
    mark_constants(step, constants)
    planes, height = step.outputs[0].shape[0:2]
    obstacle = _obstacle(operation, constants, planes * height)
    windows = np.empty((0 if obstacle else step.input_count, height, 2), np.int32)
    if lib.al_choose_kernel(step, isa, choice, error):
        return 0, text(error.message)
    needs = choice.needs
    scratch = needs.scratch_bytes + -needs.scratch_bytes % lib.AL_ALIGNMENT
    if needs.accumulates and not obstacle:
        return scratch, _accumulating(step, needs.slices)
    if not obstacle:
        lib.al_input_windows(step, ffi.from_buffer("int32_t[]", windows))
    reads = (Read(_rows_of(step.inputs[i], planes), *each.T) for i, each in enumerate(windows))
    use = RowUse(planes, height, _rows_of(step.outputs[0], planes), tuple(reads), needs.pairs_rows)
    return scratch, obstacle or use


def _accumulating(step: CData, height: int) -> RowUse:
    """Each of its turns reads its own rows of the first input. The others are packed."""
    rows, packed = np.arange(height, dtype=np.int32), step.input_count - 1
    reads = Read(_rows_of(step.inputs[0], 1), rows, rows + 1), *[Read(None, rows, rows)] * packed
    return RowUse(1, height, None, reads, pairs_rows=False, accumulates=True)


def _obstacle(operation: Operation, constants: Constants, rows: int) -> str:
    known = [constant is not None for constant in constants]
    if reason := operation.primitive.why_not_by_rows(operation.operator, known):
        return reason
    return f"it has over {MOST_ROWS:,} rows" if rows > MOST_ROWS else ""


def _rows_of(operand: CData, planes: int) -> Rows | None:
    """None unless its rows and planes follow each other from the start of its storage."""
    shape, strides = list(operand.shape[0 : operand.rank]), list(operand.strides[0 : operand.rank])
    rows = Rows(shape[0], shape[1], strides[1])
    before, after = reach(shape[2:], strides[2:])
    fits = before <= operand.offset < rows.pitch - after
    follow = rows.planes == planes and (planes == 1 or strides[0] == rows.height * rows.pitch)
    return rows if fits and follow else None
