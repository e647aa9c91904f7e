"""The operands that the Explorer offers: small numbers, the test scene, or the user's own."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from armlab.errors import ArgumentError, ArgumentTypeError
from armlab.explain.samples import Form, Sample, Values, make_sample
from armlab.formats.loading import imread
from armlab.formats.scene import draw_scene
from armlab.graph.operator import Operator
from armlab.memory import Tensor

SCENE_SIZE = (120, 160)


def on_scene(operator: Operator, form: Form, seed: int) -> Sample:
    """The scene takes the place of the noise in the operands that are images."""
    sample = make_sample(operator, form._replace(height=SCENE_SIZE[0], width=SCENE_SIZE[1]), seed)
    scene = draw_scene(*SCENE_SIZE).take(range(form.channels or 3), axis=2, mode="wrap") / 255
    scene = scene if form.channels else scene.mean(axis=2)
    hints, operands = operator.example.operands(*SCENE_SIZE, form.channels or 1), {}
    for port, (name, values) in enumerate(sample.operands.items()):
        hint = hints.get(name)
        if values and values.array.size == scene.size and getattr(hint, "dtype", None) is None:
            low, high = float(values.array.real.min()), float(values.array.real.max())
            shifted = np.roll(scene, 2 * port, axis=1).reshape(values.array.shape)
            operands[name] = values._replace(
                array=(low + shifted * (high - low)).astype(values.array.dtype)
            )
    return _for_a_picture(replace(sample, operands={**sample.operands, **operands}))


def on_given(operator: Operator, given: Sequence[Any]) -> Sample:
    """The ports that are left get examples to match the first, unless all of them are optional."""
    if operator.variadic and len(given) == 1 and isinstance(given[0], list | tuple) and given[0]:
        given = given[0]
    if len(given) > len(operator.ports) and not operator.variadic:
        raise ArgumentTypeError(
            f"{operator.name} takes {', '.join(operator.ports)}; give its parameters by name"
        )
    own = [_values(operand) for operand in given]
    shape, quantized = own[0].array.shape, own[0].quantization is not None
    height, width, *channels = shape[-3:] if len(shape) > 1 else (1, 1, *shape)[-2:]
    kind = "quantised " * quantized + own[0].array.dtype.name
    sample = make_sample(operator, Form(kind, height, width, channels[0] if channels else None))
    names = list(sample.operands)
    if operator.variadic and len(own) > 1:
        names = [f"{operator.ports[0]}{number}" for number in range(len(own))]
    is_whole = set(names[len(own) :]) <= operator.optional_ports
    operands = {name: None if is_whole else sample.operands.get(name) for name in names}
    return _for_a_picture(replace(sample, operands=operands | dict(zip(names, own, strict=False))))


def with_element(sample: Sample, name: str, index: tuple[int, ...], text: str) -> Sample:
    values = sample.operands[name]
    assert values is not None
    array, typed = values.array.copy(), text.strip().replace("−", "-")
    parsers: dict[str, Callable[[str], Any]] = {
        "f": float,
        "c": lambda text: complex(text.replace(" ", "")),
        "b": ["0", "1"].index,
    }
    try:
        with np.errstate(over="raise"):
            array[index] = parsers.get(array.dtype.kind, int)(typed)
    except (ValueError, OverflowError, FloatingPointError):
        raise ArgumentError(f"{name} is {array.dtype}, which cannot hold {text!r}") from None
    return replace(sample, operands={**sample.operands, name: values._replace(array=array)})


def _for_a_picture(sample: Sample) -> Sample:
    """An example's parameters suit its few pixels; those of a new node suit a picture."""
    initial = {parameter.name: parameter.initial() for parameter in sample.operator.parameters}
    usual = replace(sample, parameters=initial).with_result_scale()
    return usual if usual.fits() else sample.with_result_scale()


def _values(operand: Any) -> Values:
    if isinstance(operand, str | os.PathLike):
        operand = imread(operand)
    if isinstance(operand, np.ndarray):
        operand = Tensor.from_numpy(operand)
    if not isinstance(operand, Tensor):
        raise ArgumentTypeError(
            f"an operand is an array, a Tensor or a file's path, not {type(operand).__name__}"
        )
    return Values(operand.numpy(), operand.info.quantization, operand.info.layout)
