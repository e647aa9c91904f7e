"""Asks the core which rows a step reads, for the pass that streams."""

import numpy as np

from armlab._native import CData, ffi, lib, text
from armlab.compiler.backend import Read, Rows, RowUse
from armlab.compiler.program import Operation, Program
from armlab.graph.convolution import Convolution
from armlab.graph.external import External
from armlab.graph.features import Scan
from armlab.graph.irregular import Irregular
from armlab.memory.info import reach
from armlab.runtime.encode import encode

MOST_ROWS = 1 << 20  # each has a window and may have a turn


def use_of_rows(operation: Operation, program: Program, isa: int) -> RowUse | str:
    if isinstance(operation.primitive, External | Irregular | Scan):
        return f"{operation.operator} works on whole tensors"
    filters = operation.inputs[1:3] if isinstance(operation.primitive, Convolution) else ()
    if not all(name in program.constants for name in filters):
        return "its weights are not constant, so each turn would pack them again"
    step, error, pairs = ffi.new("al_step *"), ffi.new("al_error *"), ffi.new("bool *")
    _tables = encode(step, operation, program.infos, lambda name: (0, 0))
    planes, height = step.outputs[0].shape[0:2]
    if planes * height > MOST_ROWS:
        return f"it has over {MOST_ROWS:,} rows"
    windows = np.empty((step.input_count, height, 2), np.int32)
    if lib.al_row_windows(step, isa, ffi.from_buffer("int32_t[]", windows), pairs, error):
        return text(error.message)
    reads = (Read(_rows_of(step.inputs[i], planes), *each.T) for i, each in enumerate(windows))
    return RowUse(planes, height, _rows_of(step.outputs[0], planes), tuple(reads), pairs[0])


def _rows_of(operand: CData, planes: int) -> Rows | None:
    """None unless its rows and planes follow each other from the start of its storage."""
    shape, strides = list(operand.shape[0 : operand.rank]), list(operand.strides[0 : operand.rank])
    rows = Rows(shape[0], shape[1], strides[1])
    before, after = reach(shape[2:], strides[2:])
    fits = before <= operand.offset < rows.pitch - after
    follow = rows.planes == planes and (planes == 1 or strides[0] == rows.height * rows.pitch)
    return rows if fits and follow else None
