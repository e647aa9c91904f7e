"""YUV: which bytes of a packing make one sample, and their sum in fixed point."""

from typing import Any

from armlab.explain.context import Place, Rule, RuleContext, show
from armlab.primitives import Yuv
from armlab.primitives.image.yuv import Packing

_INTERLEAVED = ("yuyv", "uyvy")
_Pixel = tuple[int, int]


def _place_of(packing: Packing, extent: Place, channel: int, y: int, x: int) -> tuple[int, ...]:
    """The row, column and channel of the operand that hold one channel of a pixel."""
    if packing == "pixels":
        return y, x, channel
    if packing in _INTERLEAVED:
        luma = int(packing == "uyvy")
        return (y, x - x % 2 + channel - 1, 1 - luma) if channel else (y, x, luma)
    height = extent.y // 3 * 2
    if channel == 0:
        return y, x, 0
    if packing == "i420":
        row, half = divmod((channel - 1) * (height // 2) + y // 2, 2)
        return height + row, half * (extent.x // 2) + x // 2, 0
    return height + y // 2, x - x % 2 + ((channel == 2) == (packing == "nv12")), 0


def _served(packing: Packing, extent: Place, place: Place) -> tuple[int, list[_Pixel]]:
    """The channel that an element holds, and the pixels that share it."""
    _, y, x, channel = place
    height, left = extent.y // 3 * 2, x - x % 2
    if packing == "pixels":
        return channel, [(y, x)]
    if packing in _INTERLEAVED:
        is_luma = channel == (packing == "uyvy")
        return (0, [(y, x)]) if is_luma else (1 + x % 2, [(y, left), (y, left + 1)])
    if y < height:
        return 0, [(y, x)]
    if packing == "i420":
        half, column = divmod(x, extent.x // 2)
        plane, row = divmod(2 * (y - height) + half, height // 2)
        channel, top, left = 1 + plane, 2 * row, 2 * column
    else:
        channel, top = 1 + (x % 2 == (packing == "nv12")), 2 * (y - height)
    return channel, [(top + down, left + across) for down in (0, 1) for across in (0, 1)]


def _term(context: RuleContext, yuv: Yuv, channel: int, pixels: list[_Pixel], weight: int) -> int:
    extent, is_yuv = context.extent(context.term.inputs[0]), yuv.source != "pixels"
    name = "YUV"[channel] if is_yuv else f"channel {channel}"
    lowest = yuv.lowest_luma if is_yuv and channel == 0 else 0
    # Pixels that share a sample of the input read it once, which leaves the mean as it is.
    places = dict.fromkeys(_place_of(yuv.source, extent, channel, *pixel) for pixel in pixels)
    values = []
    for place in places:
        source = context.read_at(Place(context.place.plane, *place))
        values.append(max(int(source.value), lowest))
        context.row(source, working=name + f", read as {lowest}" * (int(source.value) < lowest))
    mean = sum(values) / len(values)
    if len(values) > 1:
        context.line(f"mean of {name}", f"{sum(values)} ÷ {len(values)}", mean)
    exact = (mean - 128) * weight / 128
    term = int((exact + 0.5) // 1)
    numbers = f"({show(mean)} − 128) × {show(weight)} ÷ 128 → {show(term)}"
    context.stage.lines.append((f"{name} × {show(round(weight / 8192, 3))}", numbers))
    return term


def _yuv(context: RuleContext, yuv: Yuv) -> Any:
    context.stage.title = "YUV, in 64ths of a level"
    channel, pixels = _served(yuv.target, context.extent(context.term), context.place)
    present = context.extent(context.term.inputs[0]).channel if yuv.source == "pixels" else 3
    weights = enumerate(yuv.weights[channel][:present])
    terms = [_term(context, yuv, source, pixels, weight) for source, weight in weights if weight]
    terms.append(yuv.offsets[channel])
    total = context.line("sum, with the offset", " + ".join(map(show, terms)), sum(terms))
    context.stage.lines.append(("divide, round down", f"{show(total)} ÷ 64 → {show(total // 64)}"))
    return context.saturate(total // 64)


RULES: dict[type, Rule] = {Yuv: _yuv}
