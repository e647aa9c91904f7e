"""Between RGB and HSV, as elementwise programs over single channels, but for uint8 to HSV."""

from armlab.errors import DTypeError
from armlab.ops.image.channels import pick_channels, with_channels
from armlab.ops.lowering.formula import Formula, apply, constant, evaluate
from armlab.primitives import Hsv, Term


def to_hsv(x: Term, order: str) -> Term:
    """`order` names the channels of `x`, such as "bgra"."""
    turn, _ = _ranges(x)
    if x.dtype == "uint8":
        return Term(with_channels([x], 3), Hsv(blue_first=order[0] == "b"), (x,))
    r, g, b = (Formula(pick_channels([x], [order.index(name)])) for name in "rgb")
    highest = apply("maximum", apply("maximum", r, g), b)
    value = evaluate(highest, x.dtype)
    v = Formula(value)
    spread = Formula(evaluate(v - apply("minimum", apply("minimum", r, g), b), x.dtype))
    saturation = evaluate(apply("select", v, spread / v, v), x.dtype)

    twice = spread + spread
    past_green = apply("select", apply("equal", highest, g), b - r + twice, r - g + twice + twice)
    sixths = apply("select", apply("equal", highest, r), g - b, past_green)
    signed = Formula(evaluate(sixths * constant(turn / 6) / spread, x.dtype))
    wrapped = apply("select", constant(0) > signed, signed + constant(turn), signed)
    hue = evaluate(apply("select", spread, wrapped, spread), x.dtype)
    return pick_channels([hue, saturation, value], range(3))


def from_hsv(x: Term, order: str) -> Term:
    """`order` is "rgb" or "bgr"."""
    turn, full = _ranges(x)
    h, s, v = (Formula(pick_channels([x], [c], keep_axis=True)) for c in range(3))
    turns = h / constant(turn)
    sixths = Formula(evaluate((turns - apply("floor", turns)) * constant(6), "float32"))

    # A channel falls from v to v (1 - s) as the hue nears its opposite, or leaves its own.
    by_channel = {"r": (3, -1, 2), "g": (2, 1, -1), "b": (4, 1, -1)}
    centre, slope, offset = (
        constant(column, (3,)) for column in zip(*(by_channel[c] for c in order), strict=True)
    )
    fall = apply("clamp", abs(sixths - centre) * slope + offset, constant(0), constant(1))
    return evaluate(v - v * s * constant(1 / full) * fall, x.dtype)


def _ranges(x: Term) -> tuple[float, float]:
    """A whole turn of hue, and full saturation."""
    if x.dtype not in ("uint8", "float32"):
        raise DTypeError(f"HSV is uint8 or float32, not {x.dtype}; convert it with convert_depth")
    return (180, 255) if x.dtype == "uint8" else (360, 1)
