"""Operators that work element by element, and changes of type."""

import numpy as np
from helpers.operator_cases.case import ANY, REAL, SIGNED, USUAL, case


def broadcasting(m):
    shape = m.shape()
    other = [length if m.between(0, 2) else 1 for length in shape][m.between(0, len(shape)) :]
    return (shape, other) if m.flag() else (other, shape)


@case("ADD", ANY, table="Add")
@case("SUB", ANY, table="Sub")
@case("MUL", ANY, table="Mul")
@case("DIV", (*REAL, "uint8", "int32"), table="Div")
@case("FLOOR_DIV", (*REAL, "int32"), table=None)
@case("FLOOR_MOD", (*REAL, "int32"), table=None)
@case("SQUARED_DIFFERENCE", (*SIGNED, "int32"), table=None)
def arithmetic(m, table):
    first, second = broadcasting(m)
    # LiteRT's uint8 division gives the raw value 0 for a numerator within a few steps of zero.
    a = m.operand(first, 1 if m.kind == "DIV" and m.quantised else -4)
    b = m.operand(second, 0.5 if m.kind[-3:] in ("DIV", "MOD") else -3, 3, constant=m.flag())
    m.finish([a, b], m.covering(-12, 16), table, **(m.activation() if table else {}))


@case("MAXIMUM MINIMUM", ANY)
def bound(m):
    first, second = broadcasting(m)
    m.move([m.operand(first), m.operand(second, quantization=m.like, constant=m.flag())])


@case("ABS EXP", SIGNED)
@case("NEG", (*REAL, "int32"))
@case("RELU RELU6 RELU_N1_TO_1 HARD_SWISH", USUAL)
@case("LOG RSQRT", SIGNED, low=0.2)
@case("SQRT", REAL, low=0)
@case("SQUARE FLOOR ROUND ELU SIN COS", REAL)
def function(m, low=-4):
    m.finish([m.operand(m.shape(), low, 7)], m.covering(-2, 9))


@case("LOGISTIC", USUAL, scale=1 / 256, zero=0)
@case("TANH L2_NORMALIZATION", USUAL, scale=1 / 128, zero=128)
@case("SOFTMAX", USUAL, scale=1 / 256, zero=0)
def bounded_function(m, scale, zero):
    result = (scale, zero + int(np.iinfo(m.dtype).min)) if m.quantised else None
    options = {
        "SOFTMAX": {"table": "Softmax", "beta": m.random.uniform(0.3, 2)},
        "L2_NORMALIZATION": {"table": "L2Norm"},
    }
    m.finish([m.operand([*m.shape(0, 3), m.between(1, 40)])], result, **options.get(m.kind, {}))


@case("LEAKY_RELU", USUAL)
def leaky(m):
    m.finish([m.operand(m.shape())], m.covering(-5, 6), "LeakyRelu", alpha=m.random.uniform(0, 1.5))


@case("GELU", USUAL)
def gelu(m):
    m.finish([m.operand(m.shape())], m.covering(-1, 6), "Gelu", approximate=m.flag())


@case("PRELU", USUAL)
def prelu(m):
    x, shape = m.image()
    slopes = m.operand([[1, 1, shape[3]], shape[1:], [1]][m.between(0, 2)], -1, 1, constant=True)
    m.finish([x, slopes], m.covering(-5, 6))


@case("QUANTIZE", USUAL)
def quantize(m):
    x, m.dtype, m.quantised = m.operand(m.shape()), "int8" if m.flag() else "uint8", True
    m.finish([x], m.covering(-3, 5))


@case("DEQUANTIZE", ("int8", "uint8", "float16"))
def dequantize(m):
    m.finish([m.operand(m.shape())], None, dtype="float32")


@case("CAST", ("float32", "int32", "int64", "uint8", "int8", "bool"))
def cast(m):
    m.quantised, targets = False, ("float32", "int32", "int64", "uint8", "int8", "int16", "bool")
    target = targets[m.between(0, len(targets) - 1)]
    # Integers wrap around; what a float outside the target's range gives is not defined.
    unsigned = m.dtype == "uint8" or (m.dtype, target) == ("float32", "uint8")
    m.tolerance = {"steps": 0, "share": 0}
    m.finish([m.operand(m.shape(), 0 if unsigned else -100, 100)], None, dtype=target)


@case("POW", REAL)
def power(m):
    first, second = broadcasting(m)
    m.finish([m.operand(first, 0.1, 3), m.operand(second, -2, 2, constant=m.flag())], None)


@case("LOG_SOFTMAX", SIGNED)
def log_softmax(m):
    m.finish([m.operand(m.shape(2, 2))], (1 / 16, 127) if m.quantised else None)


@case("EQUAL NOT_EQUAL GREATER GREATER_EQUAL LESS LESS_EQUAL", ("int32",))
@case("LOGICAL_AND LOGICAL_OR LOGICAL_NOT", ("bool",))
def comparison(m):
    operands = [
        m.operand(shape, 0, 0.15) for shape in broadcasting(m)[: 1 + (m.kind[-3:] != "NOT")]
    ]
    if m.dtype == "bool":
        m.arrays = [np.asarray(m.random.random(each.shape) < 0.5) for each in m.arrays]
    m.tolerance = {"steps": 0, "share": 0}
    m.finish(operands, None, dtype="bool")


@case("SELECT SELECT_V2", SIGNED)
def select(m):
    shape = m.shape(2, 4)
    chosen = shape if m.flag() else shape[:1] if m.kind == "SELECT" else shape[-1:]
    m.arrays.append(m.random.random(chosen) < 0.5)
    mask = m.input(chosen, "bool")
    m.move([mask, m.operand(shape), m.operand(shape, quantization=m.like)])
