"""Each exercise's check takes every right answer, and gives a true hint for a wrong one."""

from functools import cache

import numpy as np
import pytest
from helpers.lessons import read_lesson, solution, tagged

import armlab as al
from armlab import course, memory, ops

IMPORT = "driver[:] = [200] * 176; picture.import_memory(driver, offset={}, row_pitch={}); "
POSITION = "def position(info, index): "
SECONDS = "def least_seconds(s): a, b = s.multiply_adds / 20e9, (s.bytes_read + s.bytes_written) / 2e9; return "  # noqa: E501
SDOT = "def sdot(s, w, p, g): return "
RIGHT = "✓"

# Each is run after the lesson's solution, and its verdict must hold that text.
ANSWERS = {
    1: {
        "bold = ops.dilate(thin, shape='cross')": RIGHT,
        "bold = ops.dilate(ops.dilate(thin, 9), 9).numpy()": RIGHT,
        "bold = ops.threshold(ops.box_blur(thin), 0)": RIGHT,
        "bold = ops.dilate(thin).numpy() > 0": RIGHT,
        "bold = thin | np.roll(thin, 1, 0) | np.roll(thin, 1, 1)": RIGHT,
        "bold = ops.erode(thin)": "dimmer or gone",
        "bold = ops.gaussian_blur(thin)": "dimmer or gone",
        "bold = np.maximum(thin, ops.box_blur(thin))": "neither black nor white",
        "bold = np.full_like(thin, 255)": "far from any line",
        "bold = ops.erode(ops.dilate(thin, 5), 5)": "as thin as they were",
        "bold = None": "same shape",
    },
    2: {
        POSITION + "return info.offset + np.dot(index, info.strides)": RIGHT,
        POSITION + "return info.offset + np.dot(index, info.strides) * 1.0": RIGHT,
        POSITION + "return np.dot(index, info.strides)": "not at byte 0",
        POSITION + "row, column = index; return np.dot(index, info.strides)": "any number of axes",
        POSITION + "return np.dot(index[:2], info.strides[:2])": "first two axes",
        POSITION + "return np.ravel_multi_index(index, info.shape)": "counted elements",
        POSITION + "return np.ravel_multi_index(index, info.shape) * info.dtype.itemsize": "(8, 1)",
        POSITION + "return np.multiply(index, info.strides)": "whole number",
        POSITION + "pass": "returned None",
    },
    3: {
        "side = 236.0": RIGHT,
        "side = np.int64(236)": RIGHT,
        "side = 235": "Too few",
        "side = 237": "more than you need",
        "side = 236.5": "whole number",
        "side = '236'": "whole number",
        "side = float('nan')": "whole number",
        "side = 10**9": "a little over",
        "side = -1": "a little over",
    },
    4: {
        "sampling = 'center'": "symmetric",
        "sampling = 'align_corners'": "symmetric",
        "interpolation = 'nearest'": "only repeats",
        "sampling = 'corner'": "align_corners",
        "interpolation = None": "bilinear",
    },
    5: {
        IMPORT.format(32, 24) + "np.asarray(picture)[[2, 3], 5:12] = 0": RIGHT,
        IMPORT.format(33, 24) + "picture[2:4, 4:11] = 0": "byte 33, which is past",
        IMPORT.format(0, 24): "inside the header",
        IMPORT.format(32, 20): "pitch is 24",
        IMPORT.format(32, 24): "Now assign",
        IMPORT.format(32, 24) + "picture[2:3, 5:11] = 0": "missed 8",
        "picture[2, 12] = 0": "outside the plate",
        "picture[2:4, 5:12] = 1": "should be 0",
        "picture.free()": "no memory",
        "picture.free(); picture.allocate()": "other memory",
        "picture = picture.numpy()": "must be a Tensor",
    },
    6: {
        "offsets = {name: np.float32(at) for name, at in offsets.items()}": RIGHT,
        "offsets['c'] += 64": "close the last gap",
        "offsets['c'] = 640": "fullest step, 2",
        "offsets['a'] = 0": "overlaps",
        "offsets['a'] = 1": "multiple",
        "offsets['a'] = 'top'": "'a' needs an offset",
        "del offsets['a']": "'a' needs an offset",
        "offsets = [0, 64]": "dictionary",
    },
    7: {
        "places['enlarge'] = 'cpu'": "smallest",
        "places['shrink'] = 'cpu'": "smallest",
        "places['clean'] = device": "Leave",
        "places['shrink'] = 'gpu'": "goes on 'cpu' or",
        "places = None": "dictionary",
    },
    8: {
        "scale, zero_point = 0.022, -80": RIGHT,
        "scale, zero_point = np.float32(0.022), np.int8(-80)": RIGHT,
        "zero_point = -78.0": RIGHT,
        "scale, zero_point = 0.0221, -80": "too coarse",
        "scale = 0.01": "too narrow",
        "zero_point = 0": "4.1 saturates",
        "zero_point = -79": "-1.0 saturates",
        "zero_point = 200": "from -128 to 127",
        "zero_point = -77.5": "whole number",
        "scale = 0": "positive",
        "scale = float('nan')": "positive",
    },
    9: {
        SECONDS + "np.float32(max(a, b))": RIGHT,
        SECONDS + "np.where(a > b, a, b)": RIGHT,
        SECONDS + "a + b": "added both",
        SECONDS + "b": "do its multiply-adds",
        SECONDS + "min(a, b)": "It cannot",
        SECONDS + "1e3 * max(a, b)": "take less time",
        SECONDS + "float('nan')": "finite number",
        SECONDS + "None": "finite number",
        SECONDS + "s.bytes": "AttributeError",
    },
    10: {
        "units['relu'] = lambda x: x * (x > 0)": RIGHT,
        "units['relu'] = lambda x: ops.relu(x)": RIGHT,
        "units['relu'] = np.abs": "Your relu makes",
        "units['relu'] = lambda x: x.clip(0, 6)": "Your relu makes",
        "units['add'] = np.subtract": "Your add makes",
        "units['relu'] = np.maximum": "called with one array",
        "units['relu'] = lambda x: max(x, 0)": "ValueError",
        "units['relu'] = lambda x: None": "same shape",
        "del units['add']": "no unit for add",
    },
    11: {
        "core = 'cortex-a53'": "may be too slow",
        "optimize = 'speed'": "optimised for",
        "threads = 4": "own stack",
        "core = 'host'": "Choose the core",
        "threads = 0": "threads",
    },
    12: {
        "swap = swap.replace('val[1], planes.val[0]', 'val[0], planes.val[1]')": "should be",
        "swap = swap.replace('vld3q_u8(rgb', 'vld3q_u9(rgb')": "vld3q_u9",
        "swap = None": "as a string",
    },
    13: {"width = 129": RIGHT, "width = 132": "share a set", "width = 160": "from 128 to 144"},
    15: {
        "feed = 'whole'": "Must it be whole",
        "side = 176": "try a smaller one",
        "side = 32": "a larger picture can fit",
        "side = 100": "a multiple of 16",
    },
    14: {
        SDOT + "s + w.reshape(4, 4) @ p.reshape(4, 4)[g].astype(float)": RIGHT,
        SDOT + "s + w.reshape(4, 4) @ p.reshape(4, 4)[g]": "overflow",
        SDOT + "w.reshape(4, 4) @ p.reshape(4, 4)[g].astype(int)": "Add the products",
        SDOT + "s + (w.astype(int) * p).reshape(4, 4).sum(1)": "the same four bytes",
        SDOT + "s + w.reshape(4, 4) @ p[:4].astype(int)": "That is group 0",
        SDOT + "None": "Return four sums",
    },
}

# The cells that define what a check needs, known by a part of their source.
NEEDED = {1: ["al.Graph()"], 3: ["def clean"], 6: ["puzzle = "], 10: ["class Npu", "ops.relu("]}


@cache
def lesson_variables(number):
    variables = {"np": np, "al": al, "ops": ops, "memory": memory, "device": "reference"}
    for part in NEEDED.get(number, ()):
        (cell,) = (cell for cell in read_lesson(number).cells if part in cell.source)
        exec(cell.source.partition("lab = ")[0], variables)
    if number == 13:
        exec(read_lesson(13).cells[1].source.partition("plain = ")[0], variables)
    if number == 1:
        variables["plan"] = al.compile(variables["graph"])
    if number in (11, 15):
        variables["network"] = al.sample_model("mobilenet_v2_random_int8")
    if number == 9:
        variables["fast"] = al.compile(al.sample_model("mobilenet_v2_random_int8"), threads=1)
    return variables


def verdict(number, *sources):
    variables = dict(lesson_variables(number))
    for source in (tagged(read_lesson(number), "exercise").source, *sources):
        exec(source, variables)
    return course.check(number, variables)


@pytest.mark.parametrize(
    "number", [pytest.param(n, marks=[pytest.mark.platforms] * (11 <= n <= 13)) for n in ANSWERS]
)
def test_a_check_judges_answers_by_what_the_exercise_asks(number):
    solved = solution(read_lesson(number))
    assert not verdict(number).is_right
    assert verdict(number, solved).is_right
    for answer, hint in ANSWERS[number].items():
        said = verdict(number, solved, answer)
        assert hint in repr(said), answer
        assert said.is_right == (hint in (RIGHT, "close the last gap")), answer


@pytest.mark.parametrize("number", ANSWERS)
def test_a_check_before_the_other_cells_says_to_run_them(number):
    assert "Run the cells above" in course.check(number, {}).text


def test_an_error_stays_text():
    said = verdict(9, "def least_seconds(step): raise ValueError('<b>*x*</b> $y$')")
    assert "&lt;b&gt;*x*&lt;/b&gt; $y$" in said._repr_html_()


def test_the_check_of_a_quantisation_agrees_with_quantising():
    values = np.linspace(-1.0, 4.1, 20_001)
    for scale in (0.0199, 0.01995, 0.02, 0.021, 0.0219, 0.0222):
        for zero_point in range(-86, -56):
            chosen = al.Quantization(scale, zero_point)
            error = np.abs(chosen.dequantize(chosen.quantize(values, "int8")) - values).max()
            said = course.check(8, {"scale": scale, "zero_point": zero_point})
            assert said.is_right == (error <= 0.011), (scale, zero_point)
