"""The Fourier transform, the top k, and the detector's last step."""

import math

from armlab.errors import FormatError, GraphError
from armlab.formats.tflite.calls import Call
from armlab.formats.tflite.context import OperatorContext, translates
from armlab.formats.tflite.reader import decoding


@translates("RFFT2D")
def _rfft2(op: OperatorContext) -> Call:
    return Call("rfft2", op[0], size=op.lengths(1, 2))


@translates("COMPLEX_ABS")
def _complex_abs(op: OperatorContext) -> Call:
    return Call("complex_abs", op[0])


@translates("TOPK_V2")
def _top_k(op: OperatorContext) -> Call:
    return Call("top_k", op[0], k=op.lengths(1, 1)[0], dtype=op.results[-1].dtype.name)


@translates("NON_MAX_SUPPRESSION_V4")
@translates("NON_MAX_SUPPRESSION_V5")
def _suppress_boxes(op: OperatorContext) -> Call:
    def number(index: int) -> float:
        if (array := op.array(index)).size != 1 or array.dtype != "float32":
            raise FormatError(f"its input {index} is not one float32")
        return float(array.item())

    if len(op) > 5 and number(5):
        raise GraphError("with soft suppression")
    return Call(
        "suppress_boxes",
        op[0],
        op[1],
        most=op.lengths(2, 1)[0],
        iou_threshold=number(3),
        score_threshold=None if number(4) == -math.inf else number(4),
        gives_scores=len(op) > 5,
    )


@translates("TFLite_Detection_PostProcess", custom=True)
def _detect_boxes(op: OperatorContext) -> Call:
    from flatbuffers import flexbuffers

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
