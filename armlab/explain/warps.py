"""The warp: where an output pixel looks in the input, and how the neighbours there are weighed."""

from typing import Any

import numpy as np

from armlab._native import lib
from armlab.explain.context import Rule, RuleContext, show
from armlab.primitives import Warp
from armlab.primitives.image.warp import Lens

_ONE: int = 1 << lib.AL_WARP_BITS


def _projected(context: RuleContext, name: str, factors: tuple[float, ...]) -> Any:
    across, down, shift = np.array(factors, np.float32)
    y, x = np.float32(context.place.y), np.float32(context.place.x)
    numbers = f"{show(across)} × {show(x)} + {show(down)} × {show(y)} + {show(shift)}"
    return context.line(name, numbers, across * x + (down * y + shift))


def _through_lens(context: RuleContext, lens: Lens, x: Any, y: Any) -> list[Any]:
    radial, tangential, prism, focus, centre = (np.array(part, np.float32) for part in lens)
    r = context.line("r²", f"{show(x)}² + {show(y)}²", x * x + y * y)
    top, bottom = (1 + r * (a + r * (b + r * c)) for a, b, c in radial)
    gain = context.line("radial gain", f"{show(top)} ÷ {show(bottom)}", top / bottom)
    position, steps = [], lib.AL_LENS_STEPS
    for axis, (name, own) in enumerate((("x", x), ("y", y))):
        bent = own * gain + 2 * tangential[axis] * (x * y)
        bent += tangential[1 - axis] * (r + 2 * (own * own))
        bent += r * (prism[axis, 0] + r * prism[axis, 1])
        context.line(f"distorted {name}", "", bent)
        numbers = f"{show(bent)} × {show(focus[axis])} + {show(centre[axis])}"
        exact = context.line(f"source {name}", numbers, bent * focus[axis] + centre[axis])
        position.append(context.line(f"round to 1/{steps}", "", np.rint(exact * steps) / steps))
    return position


def _position(context: RuleContext, warp: Warp) -> list[Any]:
    """x and y in the input."""
    if warp.matrix is None:
        given = [context.read_at(context.place._replace(channel=0), port) for port in (1, 2)]
        for element, name in zip(given, "xy", strict=True):
            context.row(element, working=f"is the source {name}")
        return [element.value for element in given]
    rows: Any = warp.matrix
    if len(context.term.inputs) == 2:
        given = [context.read((index,), 1) for index in range(6)]
        for name, row in (("x", given[:3]), ("y", given[3:])):
            context.row(*row, working=f"are the factors of the source {name}")
        rows = np.reshape([element.value for element in given], (2, 3))
    what = "ray" if warp.lens else "source"
    x, y = (_projected(context, f"{what} {n}", row) for n, row in zip("xy", rows, strict=False))
    if warp.lens:
        return _through_lens(context, warp.lens, x, y)
    if tuple(warp.matrix[2]) == (0, 0, 1):
        return [x, y]
    w = _projected(context, "w", warp.matrix[2])
    return [context.line(f"{name} ÷ w", "", value / w) for name, value in (("x", x), ("y", y))]


def _in_fixed_point(context: RuleContext, warp: Warp, name: str, position: Any, length: int) -> int:
    reach = lib.AL_WARP_REACH
    low, high = (0, length - 1) if warp.border.mode == "replicate" else (-reach, reach)
    held = np.float32(min(position, high) if position > low else low)
    if held != position:
        context.stage.lines.append((f"hold {name} in reach", f"{show(position)} → {show(held)}"))
    fixed = int(np.rint(held * _ONE))
    if fixed != held * _ONE:
        rounded = show(np.float32(fixed / _ONE))
        context.stage.lines.append((f"round {name} to 1/{_ONE}", f"{show(held)} → {rounded}"))
    return fixed


def _weights(context: RuleContext, across: int, down: int) -> Any:
    """Of the top left, top right, bottom left and bottom right neighbours."""
    a, b = np.float32(across / _ONE), np.float32(down / _ONE)
    if context.dtype != np.uint8:
        return (1 - a) * (1 - b), a * (1 - b), (1 - a) * b, a * b
    both = np.float32((across * down + _ONE // 2) // _ONE / _ONE)
    return 1 - a - b + both, a - both, b - both, both


def _warp(context: RuleContext, warp: Warp) -> Any:
    context.stage.title = f"Warp, {'bilinear' if warp.bilinear else 'nearest'}"
    extent = context.extent(context.term.inputs[0])
    axes = zip("xy", _position(context, warp), (extent.x, extent.y), strict=True)
    x, y = (_in_fixed_point(context, warp, *axis) for axis in axes)
    if not warp.bilinear:
        row, column = ((at + _ONE // 2) // _ONE for at in (y, x))
        context.stage.lines.append(("nearest, ties up", f"row {show(row)}, column {show(column)}"))
        context.row(source := context.pixel(warp.border, row, column), working="unchanged")
        return source.value
    (top, down), (left, across) = divmod(y, _ONE), divmod(x, _ONE)
    total = np.float32(0)
    for corner, weight in enumerate(_weights(context, across, down)):
        if weight:
            source = context.pixel(warp.border, top + corner // 2, left + corner % 2)
            part = weight * np.float32(source.value)
            context.row(source, working=f"× {show(weight)} = {show(part)}")
            total += part
    context.line("sum", "", total)
    return total if context.dtype == np.float32 else context.saturate(context.round(total, "up"))


RULES: dict[type, Rule] = {Warp: _warp}
