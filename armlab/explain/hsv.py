"""HSV: a pixel's highest channel, its spread, and the two quotients of these."""

from typing import Any

from armlab.explain.work import Rule, Work
from armlab.primitives import Hsv

_SIXTH = 30  # of a turn of hue


def _hsv(work: Work, hsv: Hsv) -> Any:
    return work.saturate(_channel(work, hsv))


def _channel(work: Work, hsv: Hsv) -> Any:
    work.stage.title = ("Hue", "Saturation", "Value")[work.place.channel]
    levels = {}
    for channel, name in enumerate("BGR" if hsv.blue_first else "RGB"):
        work.row(source := work.read_at(work.place._replace(channel=channel)), working=name)
        levels[name] = int(source.value)
    r, g, b = (levels[name] for name in "RGB")
    value = work.line("highest", "", max(r, g, b))
    if work.place.channel == 2:
        return value
    spread = work.line("spread", f"{value} − {min(r, g, b)}", value - min(r, g, b))
    if not spread:
        return work.line("gray", "", 0)
    if work.place.channel == 1:
        share = work.line("divide", f"255 × {spread} ÷ {value}", 255 * spread / value)
        return int(work.round(share, "to even"))
    sixths, after, before = (0, g, b) if value == r else (2, b, r) if value == g else (4, r, g)
    numbers = f"{sixths * _SIXTH} + {_SIXTH} × ({after} − {before}) ÷ {spread}"
    hue = work.line("divide", numbers, sixths * _SIXTH + _SIXTH * (after - before) / spread)
    if (hue := int(work.round(hue, "to even"))) < 0:
        return work.line("wrap round", f"{6 * _SIXTH} − {-hue}", 6 * _SIXTH + hue)
    return hue


RULES: dict[type, Rule] = {Hsv: _hsv}
