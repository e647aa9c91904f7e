"""A convolution or a matrix product: its taps, its sum and its requantisation."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np

from armlab.explain.elementwise import add_zero_point
from armlab.explain.explanation import Element
from armlab.explain.work import Place, Rule, Work, reindexed, show
from armlab.primitives import Convolution
from armlab.primitives.tensor.convolution import ConvolutionAxis, Scaling, scaling_of


def _convolution(work: Work, convolution: Convolution) -> Any:
    image, weights, *biases = work.term.inputs
    scaling = scaling_of(convolution, image.info, weights.info, work.term.info)
    work.stage.title = "Matrix product" if convolution.of_matrices else "Convolution"
    bias = work.read((work.place.channel,), 2) if biases else None
    if bias is not None:
        work.row(bias, working="starts the sum")
    start = 0 if bias is None else bias.value
    pairs = _pairs(work, convolution, image.info.dtype.type(scaling.input_zero))
    if work.dtype == np.float32:
        value = _real_sum(work, np.float32(start), pairs, scaling)
    else:
        value = _requantized_sum(work, int(start), pairs, scaling)
    if np.isfinite([scaling.low, scaling.high]).any():
        low, high = np.float32(scaling.low), np.float32(scaling.high)
        numbers = f"{show(value)} within [{show(low)}, {show(high)}]"
        value = work.line("clamp", numbers, np.clip(value, low, high))
    return work.dtype.type(value)


def _position(slide: ConvolutionAxis, output: int, tap: int) -> int | None:
    """None between two inputs of a transposed convolution."""
    position, rest = divmod(
        output * slide.stride + tap * slide.dilation - slide.before, slide.spacing
    )
    return None if rest else position


def _pairs(work: Work, convolution: Convolution, zero: Any) -> Iterator[tuple[Element, Element]]:
    """Each pixel with its weight, in the order of the reference kernel."""
    image, weights, *_ = work.term.inputs
    plane, y, x, output = work.place
    outputs, height, width, inputs = (convolution.length(weights.shape, axis) for axis in "OHWI")
    work.walk.foresee(2 * height * width * inputs)
    first = output // (outputs // convolution.groups) * inputs
    batches = weights.shape[: -len(convolution.weight_axes)]
    batch = reindexed((plane,), (work.extent(work.term).plane,), batches)
    padding = Element("padding", (), zero)
    for i, j, channel in product(range(height), range(width), range(inputs)):
        row, column = _position(convolution.vertical, y, i), _position(convolution.horizontal, x, j)
        if row is None or column is None:
            continue
        place = Place(plane % work.extent(image).plane, row, column, first + channel)
        tap = (height - 1 - i, width - 1 - j) if convolution.flipped else (i, j)
        at = {"O": output, "H": tap[0], "W": tap[1], "I": channel, "1": 0}
        index = (*batch, *(at[axis] for axis in convolution.weight_axes))
        yield work.sample(place, "constant", padding), work.read(index, 1)


def _real_sum(
    work: Work, total: Any, pairs: Iterator[tuple[Element, Element]], scaling: Scaling
) -> Any:
    work.sums_floats()
    for pixel, weight in pairs:
        factor = np.float32(weight.value)
        if weight.value.dtype.kind != "f":
            factor = scaling.scales[work.place.channel] * (factor - scaling.weight_zero)
        part = pixel.value * factor
        work.row(pixel, weight, working=f"{show(pixel.value)} × {show(factor)} = {show(part)}")
        total += part
    return work.line("sum", "", total)


def _requantized_sum(
    work: Work, total: int, pairs: Iterator[tuple[Element, Element]], scaling: Scaling
) -> Any:
    for pixel, weight in pairs:
        part = (int(pixel.value) - scaling.input_zero) * (int(weight.value) - scaling.weight_zero)
        factors = _less(pixel, scaling.input_zero), _less(weight, scaling.weight_zero)
        work.row(pixel, weight, working=f"{' × '.join(factors)} = {show(part)}")
        total += part
    total = work.line("sum, in int32", "", (total + 2**31) % 2**32 - 2**31)
    scale = scaling.scales[work.place.channel]
    scaled = work.line("rescale", f"{show(total)} × {show(scale)}", np.float32(total) * scale)
    return add_zero_point(work, work.round(scaled, "to even"), scaling.output_zero)


def _less(element: Element, zero_point: int) -> str:
    return f"({show(element.value)} − {show(zero_point)})" if zero_point else show(element.value)


RULES: dict[type, Rule] = {Convolution: _convolution}
