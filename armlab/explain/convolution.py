"""A convolution or a matrix product: its taps, its sum and its requantisation."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np

from armlab.explain.context import Place, Rule, RuleContext, centred, reindexed, show
from armlab.explain.elementwise import add_zero_point
from armlab.explain.explanation import Element
from armlab.primitives import Convolution
from armlab.primitives.tensor.convolution import ConvolutionAxis, Scaling, scaling_of


def _convolution(context: RuleContext, convolution: Convolution) -> Any:
    image, weights, *biases = context.term.inputs
    scaling = scaling_of(convolution, image.info, weights.info, context.term.info)
    context.stage.title = "Matrix product" if convolution.of_matrices else "Convolution"
    bias = context.read((context.place.channel,), 2) if biases else None
    if bias is not None:
        context.row(bias, working="starts the sum")
    start = 0 if bias is None else bias.value
    pairs = _pairs(context, convolution, image.info.dtype.type(scaling.input_zero))
    if image.dtype == "float32":
        value = _real_sum(context, np.float32(start), pairs, scaling)
    else:
        value = _requantized_sum(context, int(start), pairs, scaling)
    if np.isfinite([scaling.low, scaling.high]).any():
        low, high = np.float32(scaling.low), np.float32(scaling.high)
        numbers = f"{show(value)} within [{show(low)}, {show(high)}]"
        value = context.line("clamp", numbers, np.clip(value, low, high))
    return context.dtype.type(value)


def _position(slide: ConvolutionAxis, output: int, tap: int) -> int | None:
    """None between two inputs of a transposed convolution."""
    position, rest = divmod(
        output * slide.stride + tap * slide.dilation - slide.before, slide.spacing
    )
    return None if rest else position


def _pairs(
    context: RuleContext, convolution: Convolution, zero: Any
) -> Iterator[tuple[Element, Element]]:
    """Each pixel with its weight, in the order of the reference kernel."""
    image, weights, *_ = context.term.inputs
    plane, y, x, output = context.place
    outputs, height, width, inputs = (convolution.length(weights.shape, axis) for axis in "OHWI")
    context.walk.check_limit(2 * height * width * inputs)
    first = output // (outputs // convolution.groups) * inputs
    batches = weights.shape[: -len(convolution.weight_axes)]
    batch = reindexed((plane,), (context.extent(context.term).plane,), batches)
    padding = Element("padding", (), zero)
    for i, j, channel in product(range(height), range(width), range(inputs)):
        row, column = _position(convolution.vertical, y, i), _position(convolution.horizontal, x, j)
        if row is None or column is None:
            continue
        place = Place(plane % context.extent(image).plane, row, column, first + channel)
        tap = (height - 1 - i, width - 1 - j) if convolution.flipped else (i, j)
        at = {"O": output, "H": tap[0], "W": tap[1], "I": channel, "1": 0}
        index = (*batch, *(at[axis] for axis in convolution.weight_axes))
        yield context.sample(place, "constant", padding), context.read(index, 1)


def _real_sum(
    context: RuleContext, total: Any, pairs: Iterator[tuple[Element, Element]], scaling: Scaling
) -> Any:
    context.sums_floats()
    for pixel, weight in pairs:
        factor = np.float32(weight.value)
        if weight.value.dtype.kind != "f":
            factor = scaling.scales[context.place.channel] * (factor - scaling.weight_zero)
        part = pixel.value * factor
        context.row(pixel, weight, working=f"{show(pixel.value)} × {show(factor)} = {show(part)}")
        total += part
    return context.line("sum", "", total)


def _requantized_sum(
    context: RuleContext, total: int, pairs: Iterator[tuple[Element, Element]], scaling: Scaling
) -> Any:
    for pixel, weight in pairs:
        part = (int(pixel.value) - scaling.input_zero) * (int(weight.value) - scaling.weight_zero)
        factors = (
            centred(pixel.value, scaling.input_zero),
            centred(weight.value, scaling.weight_zero),
        )
        context.row(pixel, weight, working=f"{' × '.join(factors)} = {show(part)}")
        total += part
    total = context.line("sum, in int32", "", (total + 2**31) % 2**32 - 2**31)
    scale = scaling.scales[context.place.channel]
    x, w, y = (show(context.scale_of(port) or 1) for port in (0, 1, None))
    context.line("factor", f"input scale {x} × weight scale {w} ÷ result scale {y}", scale)
    scaled = context.line("rescale", f"{show(total)} × {show(scale)}", np.float32(total) * scale)
    if context.dtype == np.float32:
        return scaled
    return add_zero_point(context, context.round(scaled, "to even"), scaling.output_zero)


RULES: dict[type, Rule] = {Convolution: _convolution}
