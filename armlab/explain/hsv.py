"""HSV: a pixel's highest channel, its spread, and the two quotients of these."""

from typing import Any

from armlab.explain.context import Rule, RuleContext
from armlab.primitives import Hsv

_SIXTH = 30  # of a turn of hue


def _hsv(context: RuleContext, hsv: Hsv) -> Any:
    return context.saturate(_channel(context, hsv))


def _channel(context: RuleContext, hsv: Hsv) -> Any:
    context.stage.title = ("Hue", "Saturation", "Value")[context.place.channel]
    levels = {}
    for channel, name in enumerate("BGR" if hsv.blue_first else "RGB"):
        context.row(
            source := context.read_at(context.place._replace(channel=channel)), working=name
        )
        levels[name] = int(source.value)
    r, g, b = (levels[name] for name in "RGB")
    value = context.line("highest", "", max(r, g, b))
    if context.place.channel == 2:
        return value
    spread = context.line("spread", f"{value} − {min(r, g, b)}", value - min(r, g, b))
    if not spread:
        return context.line("gray", "", 0)
    if context.place.channel == 1:
        share = context.line("divide", f"255 × {spread} ÷ {value}", 255 * spread / value)
        return int(context.round(share, "to even"))
    sixths, after, before = (0, g, b) if value == r else (2, b, r) if value == g else (4, r, g)
    numbers = f"{sixths * _SIXTH} + {_SIXTH} × ({after} − {before}) ÷ {spread}"
    hue = context.line("divide", numbers, sixths * _SIXTH + _SIXTH * (after - before) / spread)
    if (hue := int(context.round(hue, "to even"))) < 0:
        return context.line("wrap round", f"{6 * _SIXTH} − {-hue}", 6 * _SIXTH + hue)
    return hue


RULES: dict[type, Rule] = {Hsv: _hsv}
