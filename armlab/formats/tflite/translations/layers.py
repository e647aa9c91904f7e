"""Convolutions, matrix products, pooling and reductions."""

import struct
from functools import partial
from typing import Any

from armlab.errors import FormatError, GraphError
from armlab.formats.tflite.site import TRANSLATIONS, Call, Held, Live, Site, translates

_C_PADDINGS = {1: "same", 2: "valid"}  # the C API's numbers, which are not the schema's


def _weighted(site: Site, x: int, weights: int, bias: int) -> list[Live | Held | None]:
    """The operands at these places. Weights for float32 become float32, once."""
    given = [site[weights], site.optional(bias)]
    if site[x].info.dtype == "float32":
        given = [each.real if isinstance(each, Held) else each for each in given]
    return [site[x], *given]


def _result(site: Site) -> dict[str, Any]:
    return {"activation": site.activation, "quantization": site.quantization}


def _window(site: Site) -> dict[str, Any]:
    return {"stride": site.stride, "padding": site.padding, **_result(site)}


def _convolution(operator: str, site: Site) -> Call:
    dilation = site.option("dilation_h_factor", 1), site.option("dilation_w_factor", 1)
    return Call(operator, *_weighted(site, 0, 1, 2), dilation=dilation, **_window(site))


@translates("TRANSPOSE_CONV")
def _transposed(site: Site) -> Call:
    size = site.integers(0, 4)[1:3]
    return Call("transpose_conv2d", *_weighted(site, 2, 1, 3), size=size, **_window(site))


@translates("Convolution2DTransposeBias", custom=True)
def _transposed_with_bias(site: Site) -> Call:
    if len(site.custom_options) < struct.calcsize("<3i"):
        raise FormatError("its options are cut short")
    code, across, down = struct.unpack_from("<3i", site.custom_options)
    operands = _weighted(site, 0, 1, 2)
    return Call("transpose_conv2d", *operands, stride=(down, across), padding=_C_PADDINGS.get(code))


@translates("FULLY_CONNECTED")
def _fully_connected(site: Site) -> Call:
    if site.option("weights_format"):
        raise GraphError("with shuffled weights")
    if site.option("quant_spec"):
        raise GraphError("with a quantisation spec of its own")
    keep = site.option("keep_num_dims", False)
    return Call("fully_connected", *_weighted(site, 0, 1, 2), keep_dims=keep, **_result(site))


@translates("BATCH_MATMUL")
def _batch_matmul(site: Site) -> Call:
    return Call(
        "batch_matmul",
        *_weighted(site, 0, 1, 2)[:2],
        adjoint_a=site.option("adj_x", False),
        adjoint_b=site.option("adj_y", False),
        quantization=site.quantization,
    )


def _pool(operator: str, site: Site) -> Call:
    size = site.option("filter_height"), site.option("filter_width")
    # TFLite pools raw integers, whatever scale the result is given.
    return Call(operator, site[0], size=size, **_window(site) | {"quantization": None})


def _reduction(operator: str, site: Site) -> Call:
    keep = site.option("keep_dims", False)
    axes = site.integers(1)
    return Call(operator, site[0], axis=axes, keepdims=keep, quantization=site.quantization)


def _extreme(operator: str, site: Site) -> Call:
    return Call(operator, site[0], axis=site.integers(1, 1)[0], dtype=site.result.dtype.name)


@translates("SOFTMAX")
def _softmax(site: Site) -> Call:
    return Call("softmax", site[0], beta=site.option("beta"), quantization=site.quantization)


def _resize(interpolation: str, site: Site) -> Call:
    sampling = "center" if site.option("half_pixel_centers") else "top_left"
    if site.option("align_corners"):
        if sampling == "center":
            raise GraphError("with both aligned corners and half-pixel centres")
        sampling = "align_corners"
    options = {"interpolation": interpolation, "sampling": sampling, "float_positions": True}
    return Call("scale", site[0], size=site.integers(1, 2), **options)


TRANSLATIONS.update(
    CONV_2D=partial(_convolution, "conv2d"),
    DEPTHWISE_CONV_2D=partial(_convolution, "depthwise_conv2d"),
    AVERAGE_POOL_2D=partial(_pool, "average_pool"),
    MAX_POOL_2D=partial(_pool, "max_pool"),
    MEAN=partial(_reduction, "mean"),
    SUM=partial(_reduction, "sum"),
    REDUCE_MAX=partial(_reduction, "max"),
    REDUCE_MIN=partial(_reduction, "min"),
    ARG_MAX=partial(_extreme, "argmax"),
    ARG_MIN=partial(_extreme, "argmin"),
    RESIZE_BILINEAR=partial(_resize, "bilinear"),
    RESIZE_NEAREST_NEIGHBOR=partial(_resize, "nearest"),
)
