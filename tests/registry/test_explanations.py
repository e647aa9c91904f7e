"""The arithmetic that the Explorer shows gives the value that the kernels give."""

import ctypes
from dataclasses import replace

import numpy as np
import pytest
from registry.cases import COMMON_TYPES, NAMES, assert_close, label, usual_sample, variations

from armlab import Quantization
from armlab.explain.explanation import NoTraceError
from armlab.explain.samples import Form, Values, make_sample, usual_forms
from armlab.explain.trial import Trial
from armlab.graph.operator import OPERATORS
from armlab.ops._yuv import YUV_FORMATS

TRACED_FAMILIES = {"Arithmetic", "Filters", "Pixels", "Reductions", "Shapes"}
TRACED = {"scale", "letterbox", "conv2d", "depthwise_conv2d", "transpose_conv2d", "batch_matmul"}
TRACED |= {"fully_connected", "average_pool", "max_pool", "softmax", "quantize", "logistic"}
TRACED |= {"warp_affine", "warp_perspective", "remap", "convert_color", "histogram"}
TRACED |= {"equalize_histogram", "integral_image"}


def check(sample, generator):
    """Explains the corners and a random element of each result."""
    padding = (1, 2, 0, 1) if next(iter(sample.operands.values())).array.ndim > 1 else ()
    fast, plain = Trial(sample, "cpu", padding), Trial(sample, "reference")
    for output, name in enumerate(fast.results):
        kernel, reference = fast.results[name].numpy(), plain.results[name].numpy()
        worked, any_order = kernel.copy(), False
        for flat in {0, kernel.size - 1, generator.integers(kernel.size)}:
            index = tuple(map(int, np.unravel_index(flat, kernel.shape)))
            found = fast.explain(output, index)
            assert found.value.dtype == kernel.dtype, label(sample)
            np.testing.assert_array_equal(found.value, reference[index], label(sample))
            worked[index], any_order = found.value, any_order or found.any_order
            for read in found.reads:
                held = sample.operands[read.tensor].array[read.at].tobytes()
                assert ctypes.string_at(read.address, len(held)) == held == read.value.tobytes()
        if any_order:
            assert_close(worked, kernel, sample)
        else:
            np.testing.assert_array_equal(worked, kernel, label(sample))


@pytest.mark.parametrize("name", NAMES)
def test_the_arithmetic_gives_the_kernels_value(name):
    operator, generator = OPERATORS[name], np.random.default_rng(list(name.encode()))
    forms = usual_forms(operator)
    tried = [make_sample(operator, form) for form in forms.values()]
    for kind in filter(forms.get, COMMON_TYPES):
        tried.append(make_sample(operator, forms[kind]._replace(channels=3), seed=1))
        tried += variations(make_sample(operator, forms[kind]), np.random.default_rng(0))
    for sample in filter(lambda sample: sample.fits(), tried):
        try:
            check(sample, generator)
        except NoTraceError:
            assert operator.family not in TRACED_FAMILIES and name not in TRACED, label(sample)


@pytest.mark.parametrize("kind", ["float32", "quantised int8"])
def test_grouped_weights_with_a_scale_for_each_channel(kind):
    sample = make_sample(OPERATORS["conv2d"], Form(kind, 5, 6, 4))
    weights = np.random.default_rng(0).integers(-127, 128, (2, 3, 2, 2), np.int8)
    scaled = Values(weights, Quantization((0.01, 0.003), (0, 0), axis=0))
    check(
        replace(sample, operands={**sample.operands, "weights": scaled}), np.random.default_rng(0)
    )


@pytest.mark.parametrize("source", ["rgb", *YUV_FORMATS])
def test_every_byte_of_every_yuv_packing(source):
    shape = {"rgb": (6, 4, 3), "yuyv": (6, 4, 2), "uyvy": (6, 4, 2)}.get(source, (9, 4))
    sample = usual_sample("convert_color")
    operands = {"x": Values(np.random.default_rng(0).integers(0, 256, shape, np.uint8))}
    for target in ["bgra", "hsv", *YUV_FORMATS]:
        formats = {**sample.parameters, "source": source, "target": target}
        trial = Trial(replace(sample, operands=operands, parameters=formats))
        (result,) = (tensor.numpy() for tensor in trial.results.values())
        worked = [trial.explain(0, index).value for index in np.ndindex(result.shape)]
        assert worked == result.ravel().tolist(), target


def test_a_convolution_reads_its_window_and_pads_with_no_memory():
    found = Trial(usual_sample("conv2d"), padding=(1, 1, 1, 1)).explain(0, (0, 0, 1))
    pixels = {read.at[:2] for read in found.reads if read.tensor == "x"}
    assert pixels == {(0, 0), (0, 1), (1, 0), (1, 1)}
    assert {place.at[:2] for place in found.outside} == {
        (-1, -1),
        (-1, 0),
        (-1, 1),
        (0, -1),
        (1, -1),
    }


def test_an_element_of_very_many_inputs_is_refused():
    sample = make_sample(OPERATORS["sum"], Form("uint8", 480, 640, None))
    with pytest.raises(NoTraceError, match="smaller input"):
        Trial(replace(sample, parameters={})).explain(0, ())
