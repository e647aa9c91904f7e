"""What the launches of the image kernels have in common."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab._native import CData, ffi, lib
from armlab.runtime.gpu.launch import Bindable, Launch, Operand, body, groups_of

Numbers = Mapping[str, int | float]
# Fixed shapes, so that another size of image is not another program.
TILE, LINE = (16, 4, 1), (64, 1, 1)
SHORT_NAMES = {"uint8": "u8", "float32": "f32"}


def image_launch(
    files: tuple[str, ...],
    reads: Mapping[str, Bindable],
    target: Operand,
    parameters: Numbers,
    constants: Mapping[str, int | str] | None = None,
    *,
    grid: tuple[int, ...] | None = None,
    group: tuple[int, int, int] = TILE,
    shared: Mapping[str, tuple[str, int]] | None = None,
    iterations: int = 0,
) -> Launch:
    """An image `x` gives x_PITCH, x_HEIGHT, x_WIDTH, x_CHANNELS, x_LENGTH and x_ROW(plane, y).

    With no `grid`, there is a point for each four elements of the target's rows.
    """
    planes, height, width, channels = target.shape
    sizes: dict[str, int] = {}
    macros = {}
    for name, image in {**reads, "target": target}.items():
        if isinstance(image, Operand):
            facts = ("PLANE", "PITCH", "HEIGHT", "WIDTH", "CHANNELS")
            values = (*image.strides[:2], *image.shape[1:])
            sizes |= {f"{name}_{fact}": n for fact, n in zip(facts, values, strict=True)}
            macros[f"{name}_LENGTH"] = f"({name}_WIDTH * {name}_CHANNELS)"
            macros[f"{name}_ROW(plane, y)"] = f"((plane) * {name}_PLANE + (y) * {name}_PITCH)"
    return Launch(
        body(*(f"images/{name}.cl" for name in ("image", *files))),
        grid or (groups_of(width * channels, 4), height, planes),
        reads,
        {"target": target},
        {**sizes, **parameters},
        {**macros, **(constants or {})},
        group=group,
        shared=shared or {},
        iterations=iterations,
    )


def pixel_launch(
    files: tuple[str, ...],
    reads: Mapping[str, Bindable],
    target: Operand,
    parameters: Numbers,
    constants: Mapping[str, int | str] | None = None,
    *,
    pixel_iterations: int = 0,
    element_iterations: int = 0,
) -> Launch:
    """For a body with `look_up` and `element`, which pixels.cl calls."""
    planes, height, width, channels = target.shape
    return image_launch(
        (*files, "pixels"),
        reads,
        target,
        parameters,
        constants,
        grid=(groups_of(width, 4), height, planes),
        iterations=4 * (4 + pixel_iterations + channels * (1 + element_iterations)),
    )


def border_numbers(border: CData, dtype: str, as_bits: bool = False) -> dict[str, int | float]:
    """For borders.cl. The two values differ only as the halves of a 64-bit element."""
    value = np.array([border.value if border.mode == lib.AL_BORDER_CONSTANT else 0]).astype(dtype)
    if as_bits:
        value = value.view(_bits_type(value.itemsize))
    return {
        "FILLS": border.mode == lib.AL_BORDER_CONSTANT,
        "REFLECTS": border.mode == lib.AL_BORDER_REFLECT,
        "OUTSIDE": value[0].item(),
        "ODD_OUTSIDE": value[-1].item(),
    }


def image_of_bits(image: Operand) -> Operand:
    """As integers. A 64-bit element becomes two channels."""
    parts = groups_of(image.itemsize, 4)
    shape = (*image.shape[:3], parts * image.shape[3])
    strides = (*(parts * stride for stride in image.strides[:3]), 1)
    dtype = _bits_type(image.itemsize)
    return replace(image, dtype=dtype, shape=shape, strides=strides, constant=None)


def copy_of(pointer: CData, dtype: str, *shape: int) -> NDArray[Any]:
    """An array in the step, which does not outlive the kernel's call."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    return np.frombuffer(ffi.buffer(pointer, size), dtype).reshape(shape).copy()


def _bits_type(itemsize: int) -> str:
    return {1: "uint8", 2: "uint16"}.get(itemsize, "int32")
