"""A seeded model of one operator, with random operands and options."""

from functools import partial

import numpy as np

from armlab import Quantization
from armlab.formats.tflite.writer import Writer
from armlab.graph.quantizing import by_channel, covering, quantize_layer

REAL = ("float32",)
SIGNED = (*REAL, "int8")
USUAL = (*SIGNED, "uint8")
ANY = (*USUAL, "int32")
CASES = {}  # by name: the function that writes the model, and its element types


class Case(Writer):
    """8-bit tensors are quantised. Output shapes are left empty, for each runtime to derive."""

    def __init__(self, kind, dtype, seed):
        super().__init__()
        self.kind, self.dtype, self.quantised = kind, dtype, dtype in ("int8", "uint8")
        self.random = np.random.default_rng([seed, *kind.encode(), *dtype.encode()])
        self.arrays, self.tolerance, self.asks_xnnpack = [], {}, False

    def between(self, low, high, count=None):
        return self.random.integers(low, high + 1, count).tolist()

    def flag(self):
        return bool(self.between(0, 1))

    def shape(self, lowest_rank=1, highest_rank=4):
        return self.between(1, 6, self.between(lowest_rank, highest_rank))

    def axis(self, rank):
        return self.between(-rank, rank - 1)

    def covering(self, low, high):
        """A quantisation for about that range."""
        if not self.quantised:
            return None
        wider = self.random.uniform(0.9, 1.3)
        return covering(low * wider, high * wider, self.dtype)

    def values(self, shape, quantization, low, high):
        real = self.random.uniform(low, high, shape)
        if quantization is not None:  # rounded up, so that a divisor stays above zero
            return quantization.quantize(real + quantization.scale / 2, self.dtype)
        return np.asarray(real * (20 if self.dtype == "int32" else 1)).astype(self.dtype)

    def operand(self, shape, low=-4, high=6, quantization=None, constant=False):
        self.like = quantization or self.covering(min(low, 0), high)
        array = self.values(shape, self.like, low, high)
        if constant:
            return self.constant(array, self.like)
        self.arrays.append(array)
        return self.input(shape, self.dtype, self.like)

    def finish(self, inputs, quantization, table=None, count=1, dtype=None, **options):
        results = [self.output((), dtype or self.dtype, quantization) for _ in range(count)]
        self.operator(self.kind, inputs, results, table, **options)

    def by_xnnpack(self, inputs, shape, quantization, table=None, **options):
        """Lets XNNPACK judge too, which needs the result's shape."""
        self.asks_xnnpack = True
        result = self.output(shape, self.dtype, quantization)
        self.operator(self.kind, inputs, [result], table, **options)

    def move(self, inputs, table=None, **options):
        """For an operator that copies elements, and so must be exact."""
        self.tolerance = {"steps": 0, "share": 0}
        self.finish(inputs, self.like, table, **options)

    def weighted(self, x, shape, axis):
        """`x`, weights of `shape` whose `axis` counts the outputs, and a bias."""
        outputs, real = shape[axis], self.random.uniform(-1, 1, shape) / np.sqrt(np.prod(shape[1:]))
        bias = self.random.uniform(-1, 1, outputs)
        if not self.quantised:
            return [x, self.constant(real.astype("f4")), self.constant(bias.astype("f4"))]
        if self.dtype == "int8" and self.flag():
            scales = by_channel(real * self.random.uniform(1, 2, shape), axis)
        else:
            scales = Quantization(np.abs(real).max() / 100 * self.random.uniform(1, 2))
        weights, bias = quantize_layer(real, bias, self.like, scales)
        raw = weights.array
        if self.dtype == "uint8":
            scales = Quantization(scales.scale, self.between(110, 140))
            raw = scales.quantize(real, "uint8")
        return [x, self.constant(raw, scales), self.constant(bias.array, bias.info.quantization)]

    def window(self, dilated=False):
        options = dict(zip(("stride_h", "stride_w"), self.between(1, 3, 2), strict=True))
        if dilated:
            options |= {
                "dilation_h_factor": self.between(1, 2),
                "dilation_w_factor": self.between(1, 2),
            }
        return options | {"padding": self.between(0, 1)} | self.activation()

    def activation(self):
        return {"fused_activation_function": self.between(0, 3)}

    def image(self, channels=None):
        shape = [self.between(1, 2), *self.between(7, 12, 2), channels or self.between(1, 19)]
        return self.operand(shape), shape


def case(kinds, dtypes, **arguments):
    def register(write):
        for kind in kinds.split():
            CASES[kind] = partial(write, **arguments), dtypes
        return write

    return register
