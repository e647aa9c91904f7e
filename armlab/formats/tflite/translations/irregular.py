"""The LSTM, the Fourier transform and the detector's last step."""

import numpy as np
from flatbuffers import flexbuffers

from armlab.errors import FormatError, GraphError
from armlab.formats.tflite.calls import Call, ConstantTensor
from armlab.formats.tflite.context import CLAMPS, OperatorContext, translates
from armlab.formats.tflite.reader import decoding

# The LSTM's inputs, in the order of the ports of `ops.lstm`. Each range has one tensor for a gate.
_LSTM_PORTS = {
    "weights": range(1, 5),
    "recurrent": range(5, 9),
    "bias": range(12, 16),
    "peepholes": range(9, 12),
    "gains": range(20, 24),
    "projection": range(16, 17),
    "projection_bias": range(17, 18),
}
_LSTM_STATE = (18, 19)


@translates("UNIDIRECTIONAL_SEQUENCE_LSTM")
def _lstm(op: OperatorContext) -> Call:
    if op.option("diagonal_recurrent_tensors"):
        raise GraphError("with diagonal recurrent weights")
    op.option("asymmetric_quantize_inputs")  # armlab never quantises a float input
    for place in _LSTM_STATE:
        op.variable(place)
    return Call(
        "lstm",
        op[0],
        *(_gates_together(op, port, places) for port, places in _LSTM_PORTS.items()),
        coupled=op.optional(1) is None,
        activation=op.activation([*CLAMPS, "tanh"]),
        cell_clip=op.option("cell_clip"),
        projection_clip=op.option("proj_clip"),
        time_major=op.option("time_major", False),
        quantization=op.quantization,
    )


def _gates_together(op: OperatorContext, port: str, places: range) -> ConstantTensor | None:
    given = [each for place in places if (each := op.optional(place)) is not None]
    parts = [each.real_weights.known for each in given if isinstance(each, ConstantTensor)]
    if len(parts) < len(given):
        raise GraphError(f"with {port} that are not constants")
    if not parts:
        return None
    if any(part.shape != parts[0].shape or not part.ndim for part in parts):
        raise FormatError(f"the shapes of its {port} differ from gate to gate")
    return ConstantTensor.of(np.concatenate(parts), given[0].name)


@translates("RFFT2D")
def _rfft2(op: OperatorContext) -> Call:
    return Call("rfft2", op[0], size=op.lengths(1, 2))


@translates("COMPLEX_ABS")
def _complex_abs(op: OperatorContext) -> Call:
    return Call("complex_abs", op[0])


@translates("TFLite_Detection_PostProcess", custom=True)
def _detect_boxes(op: OperatorContext) -> Call:
    def option(name: str, default: float | None = None) -> float:
        with decoding(f"its option {name}"):
            options = flexbuffers.GetRoot(op.custom_options).AsMap
            try:
                return float(options[name].AsFloat)
            except KeyError:
                if default is None:
                    raise FormatError("it is missing") from None
                return default

    columns, classes = op[1].info.shape[-1:], option("num_classes")
    if columns not in ((classes,), (classes + 1,)):
        raise FormatError(f"scores of shape {op[1].info.shape} do not fit {classes:g} classes")
    return Call(
        "detect_boxes",
        *(op[index] for index in range(3)),
        detections=option("max_detections"),
        score_threshold=option("nms_score_threshold"),
        iou_threshold=option("nms_iou_threshold"),
        background=columns != (classes,),
        classes_per_box=option("max_classes_per_detection"),
        per_class=option("detections_per_class", 100) if option("use_regular_nms", 0) else None,
        scales=[option(f"{side}_scale") for side in "yxhw"],
    )
