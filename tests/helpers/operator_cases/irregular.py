"""The Fourier transform, the LSTM and the detector's last step."""

import numpy as np
from flatbuffers import flexbuffers
from helpers.operator_cases.case import REAL, case

from armlab import Quantization


@case("RFFT2D", REAL)
def fourier(m):
    lengths = [2 ** m.between(0, 4), 2 ** m.between(1, 7)]
    x = m.operand([*m.shape(0, 2), m.between(1, 10), m.between(1, 100)])
    m.finish([x, m.constant(lengths)], None, dtype="complex64")


@case("COMPLEX_ABS", ("complex64",))
def magnitude(m):
    x = m.operand(m.shape(0))
    m.arrays[0] += 1j * m.random.normal(size=m.arrays[0].shape)
    m.finish([x], None, dtype="float32")


@case("UNIDIRECTIONAL_SEQUENCE_LSTM", REAL)
def lstm(m):
    batch, times, features, cells = m.between(1, 3), *m.between(2, 9, 3)
    coupled, peepholes, projected, normalized, time_major = (m.flag() for _ in range(5))
    hidden = m.between(1, 9) if projected else cells

    def weights(*shape, present=True):
        return m.operand(shape, -0.5, 0.5, constant=True) if present else -1

    def gates(*shape, count=4, present=True):
        return [weights(*shape, present=present and (g > 0 or not coupled)) for g in range(count)]

    inputs = [
        m.operand((times, batch, features) if time_major else (batch, times, features), -2, 2),
        *gates(cells, features),
        *gates(cells, hidden),
        *gates(cells, count=3, present=peepholes),
        *gates(cells),
        weights(hidden, cells, present=projected),
        weights(hidden, present=projected and m.flag()),
        m.tensor((batch, hidden), "float32", is_variable=True),
        m.tensor((batch, cells), "float32", is_variable=True),
        *(gates(cells, present=normalized) if normalized or m.flag() else []),
    ]
    options = {
        # With no activation, LiteRT reads a scratch vector that it has not written.
        "fused_activation_function": 4 if m.flag() else m.between(1, 3),
        "cell_clip": 0.7 * m.flag(),
        "proj_clip": 0.3 * m.flag(),
        "time_major": time_major,
    }
    m.finish(inputs, None, "UnidirectionalSequenceLSTM", **options)


@case("TFLite_Detection_PostProcess", (*REAL, "uint8"))
def detection(m):
    boxes, classes, regular = m.between(30, 60), m.between(1, 3), m.flag()
    encodings = m.operand([1, boxes, 4], -3, 3)
    scores = m.operand(
        [1, boxes, classes + m.flag()], 0, 1, Quantization(1 / 255) if m.quantised else None
    )
    if m.quantised:  # LiteRT's order of equal scores is not defined
        distinct = m.random.permutation(256)[: m.arrays[1].size]
        m.arrays[1][...] = distinct.reshape(m.arrays[1].shape)
    options = {
        "max_detections": m.between(1, 6),
        "max_classes_per_detection": 1 if regular else m.between(1, classes),
        "use_regular_nms": regular,
        "detections_per_class": m.between(1, 8),
        "nms_score_threshold": 0.97 if regular and m.flag() else 0.1,
        "nms_iou_threshold": m.random.uniform(0.3, 0.7),
        "num_classes": classes,
        **{f"{side}_scale": m.random.uniform(4, 11) for side in "yxhw"},
    }
    inputs = [encodings, scores, m.operand([boxes, 4], 0.2, 0.8, constant=True)]
    m.finish(inputs, None, count=4, dtype="float32", custom=flexbuffers.Dumps(options))


@case("TOPK_V2", ("float32", "int8"))
def top_k(m):
    x, m.tolerance = m.operand([*m.shape(0, 2), 30]), {"steps": 0, "share": 0}
    results = [m.output((), m.dtype, m.like), m.output((), "int32")]
    m.operator(m.kind, [x, m.constant(m.between(1, 30))], results)


@case("NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5", ("float32",))
def suppress(m):
    is_newer, m.tolerance = m.kind.endswith("5"), {"steps": 0, "share": 0}
    numbers = [m.constant(np.array(n, "f4")) for n in (0.2, 0.3, 0)[: 2 + is_newer]]
    given = [
        m.operand((20, 4), 0, 1),
        m.operand((20,), 0, 1),
        m.constant(m.between(1, 20)),
        *numbers,
    ]
    types = ["int32", *["float32"] * is_newer, "int32"]
    m.operator(m.kind, given, [m.output((), dtype) for dtype in types])
