"""Writes an operation into the core's `al_step`."""

from collections.abc import Callable, Mapping

import numpy as np

from armlab._native import CData, dtype_code, ffi, lib
from armlab.compiler.backend import Constants
from armlab.compiler.geometry import geometry, viewed
from armlab.compiler.program import Operation
from armlab.errors import PlanError
from armlab.graph.convolution import Convolution
from armlab.graph.features import FeaturePrimitive
from armlab.graph.irregular import Irregular
from armlab.graph.primitives import (
    Copy,
    Elementwise,
    Filter,
    Gather,
    Lookup,
    Mix,
    Pad,
    Primitive,
    Reduce,
    Resampling,
    Reshape,
    Resize,
    View,
)
from armlab.graph.vision import VisionPrimitive
from armlab.memory import TensorInfo
from armlab.runtime.encode_convolution import encode_convolution
from armlab.runtime.encode_features import encode_features
from armlab.runtime.encode_irregular import encode_irregular
from armlab.runtime.encode_vision import encode_border, encode_vision

# For a tensor's name: which buffer holds its storage, and where in that buffer the storage starts.
Locate = Callable[[str], tuple[int, int]]


def encode(
    step: CData, operation: Operation, infos: Mapping[str, TensorInfo], locate: Locate
) -> list[CData]:
    """Returns the tables that `step` points to, which must be kept for as long as it is."""

    def operand(name: str) -> dict[str, object]:
        info = infos[name]
        if isinstance(operation.primitive, View) and name != operation.output:
            info = viewed(operation.primitive, info, infos[operation.output])
        seen = geometry(operation.primitive, info, infos[operation.output])
        if seen is None:
            raise PlanError(f"node {operation.node!r}: no kernel takes the strides of {name!r}")
        buffer, start = locate(name)
        # A reshape may also read the same bytes as another type, such as a complex number's parts.
        dtype = (
            infos[operation.output] if isinstance(operation.primitive, Reshape) else info
        ).dtype
        return {
            "dtype": dtype_code(dtype.name),
            "rank": len(seen.shape),
            "shape": seen.shape,
            "strides": seen.strides,
            "buffer": buffer,
            "offset": start + info.offset,
        }

    step.input_count, step.output_count = len(operation.inputs), 1
    step.inputs = [operand(name) for name in operation.inputs]
    step.outputs = [operand(operation.output)]
    if isinstance(operation.primitive, Convolution):
        inputs = [infos[name] for name in operation.inputs]
        return encode_convolution(step, operation.primitive, inputs, infos[operation.output])
    if isinstance(operation.primitive, Irregular):
        encode_irregular(step, operation.primitive)
        return []
    if isinstance(operation.primitive, FeaturePrimitive):
        return encode_features(step, operation.primitive)
    if isinstance(operation.primitive, VisionPrimitive):
        return encode_vision(step, operation.primitive)
    return _encode_primitive(step, operation.primitive)


def point_to_constants(step: CData, constants: Constants) -> None:
    """Lets the kernel pack them once."""
    for operand, array in zip(step.inputs, constants, strict=False):
        if array is not None:
            operand.constant = ffi.cast("void *", array.ctypes.data + operand.offset)


def _encode_primitive(step: CData, primitive: Primitive) -> list[CData]:
    match primitive:
        case Copy() | Reshape() | View():
            step.primitive = lib.AL_PRIMITIVE_COPY
        case Elementwise():
            step.primitive = lib.AL_PRIMITIVE_ELEMENTWISE
            return [_program(step.elementwise, primitive)]
        case Lookup():
            step.primitive = lib.AL_PRIMITIVE_LOOKUP
        case Pad(mode, top, left, front, value):
            step.primitive = lib.AL_PRIMITIVE_PAD
            step.pad = (getattr(lib, f"AL_PAD_{mode.upper()}"), top, left, front, list(value))
        case Gather(lengths):
            step.primitive = lib.AL_PRIMITIVE_GATHER
            step.gather.lengths = lengths
        case Reduce(reduction, size, stride, before, factor, zero_points, squares):
            step.primitive = lib.AL_PRIMITIVE_REDUCE
            code = getattr(lib, f"AL_REDUCE_{reduction.upper()}")
            step.reduce = (code, *size, *stride, *before, factor, *zero_points, squares)
        case Mix(weights, offsets):
            step.primitive = lib.AL_PRIMITIVE_MIX
            step.mix = (weights, offsets)
        case Filter(vertical, horizontal, shift, border):
            step.primitive = lib.AL_PRIMITIVE_FILTER
            taps = [(len(weights), weights) for weights in (vertical, horizontal)]
            step.filter = (*taps, shift, encode_border(border))
        case Resize(down, across, border):
            step.primitive = lib.AL_PRIMITIVE_RESIZE
            tables = _resampling(down), _resampling(across)
            step.resize = (*tables, encode_border(border))
            return [tables]
    return []


def _program(native: CData, program: Elementwise) -> CData:
    """Returns the table of constants."""
    native.instructions = [
        (getattr(lib, f"AL_OP_{opcode.upper()}"), *registers)
        for opcode, *registers in program.instructions
    ]
    table = ffi.new("int32_t[]" if program.integer else "float[]", program.constants)
    native.instruction_count, native.constant_count = len(program.instructions), len(table)
    native.constants, native.is_integer = ffi.cast("float *", table), program.integer
    native.input_affines = [affine or (0, 0) for affine in program.reads]
    native.output_affine = program.writes or (0, 0)
    return table


def _resampling(axis: Resampling) -> tuple[int, CData, CData]:
    first = ffi.from_buffer("int32_t[]", np.ascontiguousarray(axis.first, np.int32))
    weights = ffi.from_buffer("float[]", np.ascontiguousarray(axis.weights, np.float32))
    return axis.weights.shape[1], first, weights
