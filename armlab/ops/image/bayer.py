"""Bayer mosaics, in which each pixel has one colour."""

import numpy as np

from armlab.errors import ShapeError
from armlab.ops.image.channels import pick_channels, with_channels
from armlab.ops.lowering.batches import as_batch, like_one_channel
from armlab.ops.lowering.formula import Formula, apply, constant, evaluate
from armlab.ops.lowering.rules import derive, require_numbers
from armlab.ops.lowering.windows import windowed
from armlab.primitives import Demosaic, Term

BAYER_FORMATS = ("bayer_rggb", "bayer_grbg", "bayer_gbrg", "bayer_bggr")


def _place_of(colour: str, pattern: str) -> tuple[int, int]:
    return divmod(pattern[-4:].index(colour), 2)


def from_bayer(x: Term, pattern: str, order: str) -> Term:
    """`order` is "rgb" or "bgr"."""
    require_numbers(x, ("uint8", "uint16"))
    if min(as_batch(x).shape[1:3]) < 3:
        raise ShapeError(f"a Bayer mosaic must be at least 3 by 3 pixels, not {x.shape}")
    colours = Term(with_channels([x], 3))
    info = derive(windowed(colours, (5, 5), x.dtype, "replicate"))  # an edge reads two pixels in
    return Term(info, Demosaic(*_place_of(order[0], pattern)), (x,))


def to_bayer(rgb: Term, pattern: str) -> Term:
    """What a sensor with that pattern would keep of the picture."""
    batch, (row, column) = as_batch(rgb), _place_of("r", pattern)
    _, height, width, _ = batch.shape
    red, green, blue = (Formula(pick_channels([batch], [channel])) for channel in range(3))
    past_red_row = constant(tuple((np.arange(height) + row) % 2), (1, height, 1, 1))
    past_red = constant(tuple((np.arange(width) + column) % 2), (1, 1, width, 1))
    rows = (
        Formula(evaluate(apply("select", past_red, *pair), rgb.dtype))
        for pair in ((blue, green), (green, red))
    )
    return like_one_channel(evaluate(apply("select", past_red_row, *rows), rgb.dtype), rgb)
