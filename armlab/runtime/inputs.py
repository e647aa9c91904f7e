"""Matches what a caller passes to a plan's inputs."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab.errors import ArgumentTypeError, ArmlabError, DTypeError, ShapeError
from armlab.graph.joining import conversion_advice
from armlab.memory import Quantization, Tensor, TensorInfo
from armlab.memory.meaning import Meaning, meaning_of
from armlab.memory.tensor import in_use

Input = NDArray[Any] | Tensor


def bind_inputs(
    infos: Mapping[str, TensorInfo], positional: Sequence[Input], named: Mapping[str, Input]
) -> Sequence[Input]:
    """The inputs in the plan's order, with their shapes, types and meanings checked."""
    if named or len(positional) != len(infos):
        positional = in_order(list(infos), positional, named)
    for (name, info), given in zip(infos.items(), positional, strict=True):
        if not isinstance(given, np.ndarray | Tensor):
            advice = "; read a file with armlab.imread" if isinstance(given, str) else ""
            raise ArgumentTypeError(
                f"input {name!r} needs an array or a Tensor, not a {type(given).__name__}{advice}"
            )
        if given.shape != info.shape:
            raise ShapeError(
                f"input {name!r} is {given.shape}, but this plan was compiled for {info.shape}; "
                f"compile it again with shapes={{{name!r}: {given.shape}}}"
            )
        if given.dtype != info.dtype:
            raise DTypeError(
                f"input {name!r} is {given.dtype}, but this plan takes {info.dtype}; "
                + conversion_advice(given.dtype, info, f"astype({info.dtype.name!r})")
            )
        if isinstance(given, Tensor) and (fault := misreading(meaning_of(given.info), info)):
            raise type(fault)(
                f"input {name!r} {fault}. To use its elements as they are, pass its .numpy()"
            )
    return positional


def misreading(given: Meaning, planned: TensorInfo) -> ArmlabError | None:
    """How the plan would misread a tensor. One that says nothing is taken as an array is."""
    if given.quantization and not _same_numbers(given.quantization, planned.quantization):
        return DTypeError(
            f"has {given.quantization}, but this plan takes "
            f"{planned.quantization or 'plain integers'}; dequantize it and convert it"
        )
    if given.layout and (given.layout == "NCHW") != (planned.layout == "NCHW"):
        return ShapeError(
            f"is {given.layout}, but this plan takes {planned.layout or 'channels last'}; permute "
            f"it, or declare the input with layout={given.layout!r}"
        )
    if given.pixel_format and planned.pixel_format not in (None, given.pixel_format):
        return DTypeError(
            f"is {given.pixel_format}, but this plan takes {planned.pixel_format}; convert it "
            "with ops.convert_color"
        )
    return None


def _same_numbers(given: Quantization, planned: Quantization | None) -> bool:
    """Kernels and model files hold scales as float32."""
    planned = planned or Quantization(1)
    if None not in (given.axis, planned.axis) and given.axis != planned.axis:
        return False
    scales = np.array(given.scale, np.float32) == np.array(planned.scale, np.float32)
    return bool(np.all(scales) and np.all(np.equal(given.zero_point, planned.zero_point)))


def in_order(
    names: list[str], positional: Sequence[Input], named: Mapping[str, Input]
) -> list[Input]:
    given = dict(zip(names, positional, strict=False))
    problems = [f"{len(positional)} were given"] if len(positional) > len(names) else []
    problems += [f"it has no input {name!r}" for name in named if name not in names]
    problems += [f"{name!r} was given twice" for name in named if name in given]
    given |= named
    problems += [f"{name!r} is missing" for name in names if name not in given]
    if problems:
        raise ArgumentTypeError(f"the plan's inputs are {names}, but {problems[0]}")
    return [given[name] for name in names]


def as_planned(name: str, given: Input, info: TensorInfo) -> Tensor:
    """`given` itself if it is on the host with the planned strides, or else a logged copy."""
    if isinstance(given, Tensor) and given.device is not None:
        with in_use(given, False):  # which refuses one that is mapped
            pass
    elif isinstance(given, Tensor) or given.flags.aligned:
        strides = given.info.strides if isinstance(given, Tensor) else given.strides
        axes = zip(info.shape, strides, info.strides, strict=True)
        if all(length == 1 or stride == planned for length, stride, planned in axes):
            return given if isinstance(given, Tensor) else Tensor.from_numpy(given, name=name)
    staged = Tensor(info, name=f"{name} (repacked)")
    staged.allocate()
    staged.copy_from(given)
    return staged
