"""A tensor that says what its elements mean is never read as something else."""

import numpy as np
import pytest

import armlab as al
from armlab import ops
from armlab.errors import DTypeError, ShapeError

RAW = np.arange(27, dtype="uint8").reshape(1, 3, 3, 3)
HALVES = al.Quantization(0.5, 1)
WAYS = {
    "run": lambda plan, x: plan.run(x),
    "run_with": lambda plan, x: plan.run_with(lambda *_: None, x),
    "profile": lambda plan, x: plan.profile(x, runs=1),
    "stepper": lambda plan, x: plan.stepper(x),
}


def plan_for(array, **meaning):
    graph = al.Graph()
    x, is_frame = graph.input("x", array.shape, array.dtype), meaning.get("pixel_format") == "nv12"
    graph.output(
        "y", ops.convert_color(x, "nv12", "rgb") if is_frame else ops.flip(x, "horizontal")
    )
    return al.compile(graph, shapes={"x": al.TensorInfo(array.shape, array.dtype, **meaning)})


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    ("planned", "given", "error"),
    [
        ({"quantization": HALVES}, {"quantization": al.Quantization(0.1, 1)}, DTypeError),
        ({"quantization": HALVES}, {"quantization": al.Quantization(0.5, 0)}, DTypeError),
        ({}, {"quantization": HALVES}, DTypeError),
        ({"layout": "NHWC"}, {"layout": "NCHW"}, ShapeError),
        ({"layout": "NCHW"}, {"layout": "NHWC"}, ShapeError),
        ({}, {"layout": "NCHW"}, ShapeError),
        ({"pixel_format": "nv12"}, {"pixel_format": "nv21"}, DTypeError),
    ],
)
def test_another_meaning_is_refused(way, planned, given, error):
    raw = np.zeros((6, 4), "uint8") if "pixel_format" in given else RAW
    with pytest.raises(error, match=r"input 'x' .*, but this plan takes"):
        WAYS[way](plan_for(raw, **planned), al.Tensor.from_numpy(raw, **given))


@pytest.mark.parametrize(
    ("planned", "given"),
    [
        ({"quantization": HALVES}, {}),
        ({"quantization": HALVES}, {"quantization": HALVES}),
        (
            {"quantization": al.Quantization(np.float32(0.1))},
            {"quantization": al.Quantization(0.1)},
        ),
        ({}, {"quantization": al.Quantization(1)}),
        ({}, {"layout": "NHWC"}),
        ({"layout": "NCHW"}, {}),
    ],
)
def test_the_same_meaning_or_none_takes_the_fast_path(planned, given):
    plan = plan_for(RAW, **planned)
    result = plan._fast_path((al.Tensor.from_numpy(RAW, **given),), {})
    np.testing.assert_array_equal(result["y"], plan.run(RAW)["y"])
