"""Computes one primitive on arrays, with no compiler and no plan. Constants are folded with it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from armlab._native import CData, call, ffi, lib
from armlab.memory.info import dense
from armlab.primitives.encoding import encode, mark_constants
from armlab.primitives.primitive import Primitive
from armlab.primitives.tensor.copy import Concatenate
from armlab.primitives.term import Term


class _Operation(NamedTuple):
    primitive: Primitive
    node: str
    inputs: tuple[str, ...]
    output: str


def evaluate(term: Term, operands: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """The term's value, read-only, given that of each of its inputs.

    It uses the portable kernels, so that the result does not depend on the instruction set.
    """
    assert term.primitive is not None
    arrays = [
        np.require(array, source.dtype, ["C", "ALIGNED"]).reshape(source.shape)
        for source, array in zip(term.inputs, operands, strict=True)
    ]
    result = np.empty(term.shape, term.dtype)
    if isinstance(term.primitive, Concatenate):  # only the compiler can make steps of it
        np.concatenate(arrays, term.primitive.axis, out=result)
    else:
        # Each operand is named after the index of its buffer.
        infos = {str(k): dense(each.info) for k, each in enumerate((*term.inputs, term))}
        *inputs, output = infos
        step, operation = (
            ffi.new("al_step *"),
            _Operation(term.primitive, "fold", (*inputs,), output),
        )
        _tables = encode(step, operation, infos, lambda name: (int(name), 0))
        _run(step, arrays, result)
    result.flags.writeable = False
    return result


def _run(step: CData, inputs: Sequence[NDArray[Any]], result: NDArray[Any]) -> None:
    mark_constants(step, inputs)
    buffers = [ffi.cast("char *", array.ctypes.data) for array in (*inputs, result)]
    firsts = [buffers[index] + step.inputs[index].offset for index in range(len(inputs))]
    choice = ffi.new("al_kernel_choice *")
    call(lib.al_choose_kernel, step, lib.AL_ISA_PORTABLE, choice)
    state, scratch = _aligned(choice.needs.state_bytes), _aligned(choice.needs.scratch_bytes)
    lib.al_prepare_state(step, choice, firsts, state)
    lib.al_run_step(step, choice, state, scratch, buffers)


def _aligned(size: int) -> CData:
    room = np.empty(size + lib.AL_ALIGNMENT, np.uint8)
    return ffi.from_buffer(room[-room.ctypes.data % lib.AL_ALIGNMENT :])
