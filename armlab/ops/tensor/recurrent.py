"""Recurrent layers, which remember from one run to the next."""

import math
from dataclasses import replace
from typing import Annotated

import numpy as np

from armlab.errors import ArgumentError, ShapeError
from armlab.graph.definition import operator
from armlab.graph.example import Example, Operand
from armlab.graph.operator import OPERATORS
from armlab.graph.parameters import Number, Numbers
from armlab.memory import Quantization, TensorInfo
from armlab.ops.lowering.network import Result, real_values, requantize, result_quantization
from armlab.ops.lowering.views import reshaped, sliced, transposed, valid_if_whole
from armlab.primitives import Concatenate, Lstm, Term
from armlab.primitives.tensor.lstm import Levels, LstmActivation

Clip = Annotated[float, Number(0, slider=(0, 20), step=0.1)]
_GATE_SCALES = Numbers("one for each gate", suggested=(2**-12,) * 4)


@operator(
    "Network",
    example=Example(
        lambda h, w, c: {
            "x": (c, h, w),
            "weights": (8, w),
            "recurrent": (8, 2),
            "bias": Operand((8,), "float32"),
        },
        size=(4, 3),
    ),
)
def lstm(
    x: Term,
    weights: Term,
    recurrent: Term,
    bias: Term | None = None,
    peepholes: Term | None = None,
    gains: Term | None = None,
    projection: Term | None = None,
    projection_bias: Term | None = None,
    *,
    coupled: bool = False,
    activation: LstmActivation = "tanh",
    cell_clip: Clip = 0,
    projection_clip: Clip = 0,
    time_major: bool = False,
    quantization: Result = None,
    gate_scales: Annotated[tuple[float, ...] | None, _GATE_SCALES] = None,
    gated_quantization: Result = None,
) -> Term:
    """Long short-term memory over (batch, time, features), giving (batch, time, hidden).

    It starts from zeros. In a plan or a configured function, each run goes on from where the last
    one ended, until `reset()`.

    The gates are input, forget, cell and output, in that order; a `coupled` layer leaves the input
    gate out. `weights` is (gates * cells, features), `recurrent` (gates * cells, hidden), and
    `bias` (gates * cells,), as are the `gains` that turn on layer normalisation. `peepholes` has
    one weight a cell for each gate but the cell gate. Without a `projection` of (hidden, cells),
    hidden is cells. A clip of 0 is none.

    Quantised operands are computed with in float32. To round and saturate where an integer LSTM
    does, give the int16 scale of each gate's sums in `gate_scales`, and the int8 quantisation of
    what the output gate lets through, before any projection, in `gated_quantization`.
    """
    result, gates = result_quantization(x, quantization), 3 if coupled else 4
    if len(x.shape) != 3 or len(recurrent.shape) != 2 or recurrent.shape[0] % gates:
        raise ShapeError(
            f"it needs x of (batch, time, features) and recurrent weights of ({gates} * cells, "
            f"hidden), not {x.shape} and {recurrent.shape}"
        )
    rows, cells = recurrent.shape[0], recurrent.shape[0] // gates
    hidden = cells if projection is None else recurrent.shape[1]
    parts = [
        _flat("recurrent", recurrent, (rows, hidden)),
        _flat("bias", bias, (rows,)),
        peepholes and _flat("peepholes", peepholes, (rows - cells,)),
        gains and _flat("gains", gains, (rows,)),
        projection and _flat("projection", projection, (hidden, cells)),
        projection and _flat("projection_bias", projection_bias, (hidden,)),
    ]
    if weights.shape != (rows, x.shape[2]):
        raise ShapeError(f"weights must be {(rows, x.shape[2])}, not {weights.shape}")
    if projection is None and projection_bias is not None:
        raise ShapeError("a projection_bias needs a projection")
    present = (peepholes is not None, gains is not None, projection is not None)
    primitive = Lstm(cells, activation, coupled, *present, cell_clip, projection_clip)
    if gate_scales and (len(gate_scales) != gates or min(gate_scales) <= 0):
        raise ArgumentError(f"gate_scales must be {gates} positive numbers, not {gate_scales}")
    primitive = replace(
        primitive,
        gates=tuple(_levels(Quantization(scale), "int16") for scale in gate_scales or ()),
        gated=_levels(gated_quantization and Quantization(*gated_quantization), "int8"),
        hidden=_levels(result, x.dtype),
    )

    sequences = transposed(real_values(x), (1, 0, 2)) if time_major else real_values(x)
    batch, times, _ = sequences.shape
    (shares,) = OPERATORS["fully_connected"].lower([sequences, real_values(weights), None], {})
    before = Term(TensorInfo((batch, 1, 1, hidden + cells), "float32"))
    history = Term(
        TensorInfo((batch, 1, times, hidden + cells), "float32"),
        primitive,
        (reshaped(shares, (batch, 1, times, rows)), before, _joined([p for p in parts if p])),
    )
    after = sliced(
        history, [range(batch), range(1), range(times - 1, times), range(hidden + cells)]
    )
    y = sliced(history, [range(batch), 0, range(times), range(hidden)])
    y = transposed(y, (1, 0, 2)) if time_major else y
    y = y if result is None else requantize(y, x.dtype, result)
    return replace(valid_if_whole(y, x), remembers=(before, after))


def _levels(quantization: Quantization | None, dtype: str) -> Levels:
    if quantization is None:
        return Levels()
    limits = np.iinfo(dtype)
    zero, one, low, high = quantization.dequantize([0, 1, limits.min, limits.max]).tolist()
    return Levels(one - zero, low, high)


def _flat(name: str, given: Term | None, shape: tuple[int, ...]) -> Term:
    """One row, in the order that the primitive reads: a matrix by its inputs. Zeros for None."""
    if given is None:
        given = Term(TensorInfo(shape, "float32"), constant=np.zeros(shape, np.float32))
    if given.shape != shape:
        raise ShapeError(f"{name} must be {shape}, not {given.shape}")
    values = transposed(real_values(given), (1, 0)) if len(shape) == 2 else real_values(given)
    return reshaped(values, (1, 1, 1, math.prod(shape)))


def _joined(parts: list[Term]) -> Term:
    info = TensorInfo((1, 1, 1, sum(part.shape[3] for part in parts)), "float32")
    return Term(info, Concatenate(3), tuple(parts))
