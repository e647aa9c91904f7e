"""The course: each lesson runs, shows what its prose says, and judges answers rightly."""

import ast
import re
from contextlib import contextmanager

import nbformat
import pytest
from helpers.lessons import LESSONS, read_lesson, solution, tagged
from helpers.support import missing
from nbclient import NotebookClient
from nbconvert import HTMLExporter

NUMBERS = range(1, len(LESSONS) + 1)
SUITES = {7: pytest.mark.devices} | dict.fromkeys(range(10, 16), pytest.mark.platforms)
WIDGET = "application/vnd.jupyter.widget-view+json"

# What the prose says that the cells print.
PRINTED = {
    1: ["844,800 bytes in 6 tensors"],
    2: ["(12, 2)", "(2, 12)", "the same bytes: True", "(72, 18, 3, 1)", "(72, 24, 6, 1)"],
    3: ["strides (8, 1), offset 9", "without padding: True", "(3, 9, None), slice(3, 13, None)"],
    4: ["921,600 bytes", "Cannot run", "5.00 5.00 5.00 4.20", "5.00 4.20 3.40", "5.00 4.56"],
    5: ["(16, 1), offset 21", "allocate → copy → map → unmap → map → unmap"],
    6: ["2,048 bytes, and a[0] is 3"],
    7: [],
    8: [
        "[0.0, 0.0, 1.25, -1.0, 33.75]",
        ">> 4 =  54, which means 3.375",
        "float32 reads 7",
        "int8 reads 7",
    ],
    9: ["The same result: True", " 1.0\n"],
    10: ["100 200  44", "'python': 0.0"],
    12: ["every third element", "widening", "narrowing", "The same bytes: True"],
    13: ["misses L1 2048 times"],
    14: ["saturating", "The same bytes: True"],
    15: ["(1,204,224 bytes)", "holds the input 'image'", "It fits: True", "The same bytes: True"],
    11: [
        "raspberry-pi-5: convolution_q8_neondot,",
        "instructions, an estimate of",
        "an allowance",
        "digits_run",
    ],
}

# An Explorer shows a refusal in place of its results, and raises nothing.
EXPLORED = "next(v for v in Out.values() if type(v).__name__ == 'ExplorerView').outputs['result']"

# What the prose says that the widgets show, in the names that the cells leave behind.
SHOWN = {
    1: ["plan.memory.arena_bytes < 844_800"],
    2: ["numbers.tobytes()[30:32] == bytes([0x17, 0])"],
    3: [
        "int(scrambled[0, 0]) == 10 and np.count_nonzero(scrambled) == 12",
        f"{EXPLORED}[0, 0] == 3",
    ],
    4: [f"{EXPLORED}.shape == (10, 10)"],
    5: ["frame.numpy()[2, 3] == 255 and 99 not in frame and camera[21] == 7"],
    6: [
        "memory.plan(blocks, 'first_fit').offsets == (0, 192, 320, 0)",
        "memory.plan(blocks).arena_bytes == memory.plan(blocks).peak_live_bytes == 320",
        "{memory.plan(puzzle, p).arena_bytes for p in ('pool', 'first_fit', 'best_fit')} == {704}",
        "[block.name for block in memory.plan(puzzle).peak_blocks] == ['c', 'd', 'e']",
    ],
    7: [
        "sum('cpu' in (edge.source, edge.target) for edge in plan.edges) == 2",
        "device == 'reference' or len(plan.edges) == 4",
    ],
    8: [
        "max(layer.relative_error for layer in al.compare(exact, small, seven).layers) < 0.01",
        f"{EXPLORED}.tolist() == [[6, -3]]",
        "blame.first_divergence.name == 'conv1' and blame.first_divergence.clipped > 0.05",
        "al.evaluate(good, pictures[1::2]).snr > found.snr + 20",
    ],
    9: [
        "lean.working_bytes <= 512_000 and lean.streams",
        "round(100 * sum(s.multiply_adds for s in fast.steps if 'depthwise' in s.operator)"
        " / work.sum()) == 7",
    ],
    10: [
        "best is Saturating or not wrong.any() and view.position == run.find('uqadd')",
        "len(lab.plan.partitions) == 2",
        "sum(step.kernel in ('upload', 'download') for step in lab.plan.steps) == 4",
    ],
    12: ["len(run.instructions) < min(3 * 48 * 64, len(plain.instructions) / 10)"],
    13: [
        "transposed(128, 'cpu').cache().misses_by_tensor['x'][0] < 2048",
        "plain.cache(sizes=['64KiB']).misses_by_tensor['x'][0] < 1024",
        "nchw.cache().misses[0] > 2 * nhwc.cache().misses[0]",
        "len(nchw.instructions) < 1.5 * len(nhwc.instructions)",
    ],
    15: [
        "plans[-1].instructions < 1.02 * plans[0].instructions and fitted.footprint.ram <= 300_000",
        "counts['cortex-m7'] / 8 < counts['cortex-m55'] < counts['cortex-m7']",
    ],
    14: [
        "numbers[:4, 0, 0, :4].ravel().tolist() in run.registers(run.find('sdot')).tolist()",
        "all(older.mix.counts[kind] > count for kind, count in run.mix.counts.items())",
        "1_262_485_504 in run.registers(run.find('sdot') - 1).view('int32')",
        "'fadd' in first_of_each and 'scvtf' not in first_of_each",
    ],
    11: ["lab.plan.footprint.ram <= lab.target.ram and lab.plan.footprint.flash <= 256_000"],
}


def text_of(*cells):
    return "".join(output.get("text", "") for cell in cells for output in cell.get("outputs", ()))


def verdict_of(cell):
    return cell.outputs[-1].data["text/plain"]


EXPORTERS = [HTMLExporter(sanitize_html=each, exclude_input=True) for each in (True, False)]


@contextmanager
def new_kernel():
    client = NotebookClient(nbformat.v4.new_notebook(), timeout=120, store_widget_state=False)
    with client.setup_kernel():
        yield client


@pytest.fixture(scope="module")
def kernel():
    """Starting one takes longer than most lessons do, so they share it, emptied each time."""
    with new_kernel() as client:
        yield client


def check_export(cells):
    """JupyterLab's export sanitises by default, and then prints most tags as text."""
    code = nbformat.v4.new_notebook(cells=[cell for cell in cells if cell.cell_type == "code"])
    data = [output.get("data", {}) for cell in code.cells for output in cell.outputs]
    pictures = sum("image/png" in each for each in data)
    assert pictures >= sum(WIDGET in each for each in data)
    for exporter in EXPORTERS:
        html, _ = exporter.from_notebook_node(code)
        assert len(re.findall(r'<img [^>]*src="data:image/png', html)) == pictures
        assert not re.search(r"&lt;/?(img|style|div|t[a-z]*)\b", html)
    assert len(nbformat.writes(code)) < 200_000


def take_lesson(kernel, number, folder):
    """Runs all its cells, and then its solution. Returns what was printed."""
    notebook = read_lesson(number)
    own, check = list(notebook.cells), tagged(notebook, "check")
    answer = nbformat.v4.new_code_cell(f"{solution(notebook)}\n{check.source}")
    claims = [nbformat.v4.new_code_cell(f"assert {claim}") for claim in SHOWN[number]]
    start = nbformat.v4.new_code_cell(f"__import__('os').chdir({str(folder)!r})\n%reset -f")
    notebook.cells = [start, *own, *claims, answer]
    kernel.nb = notebook
    kernel.reset_execution_trackers()
    for index, cell in enumerate(notebook.cells):
        kernel.execute_cell(cell, index)

    outputs = [output for cell in own for output in cell.get("outputs", ())]
    warnings = [output.text for output in outputs if output.get("name") == "stderr"]
    assert [text for text in warnings if not text.startswith("armlab is building")] == []
    assert any(WIDGET in output.get("data", {}) for output in outputs)
    check_export(own)
    printed = text_of(*own)
    assert [text for text in PRINTED[number] if text not in printed] == []
    assert verdict_of(check).startswith("Not yet. ")
    assert verdict_of(answer).startswith("✓ ")
    return printed


@pytest.mark.parametrize("number", [pytest.param(n, marks=SUITES.get(n, ())) for n in NUMBERS])
def test_a_lesson_shows_what_it_says_and_checks_its_exercise(kernel, number, tmp_path):
    if "Going on without" in take_lesson(kernel, number, tmp_path):
        missing("needs a C compiler, and an OpenCL or GLES driver, to run all of this lesson")


@pytest.mark.parametrize(
    ("number", "lacking"),
    [
        (7, ["a device"]),
        (10, ["C: ", "OpenCL: "]),
        pytest.param(11, ["a C compiler"], marks=pytest.mark.platforms),
    ],
    ids=["7", "10", "11"],
)
def test_a_lesson_goes_on_without_a_driver_or_a_compiler(number, lacking, tmp_path, monkeypatch):
    for variable in ("ARMLAB_OPENCL_LIBRARY", "ARMLAB_EGL_LIBRARY", "CC"):
        monkeypatch.setenv(variable, str(tmp_path / "absent"))
    with new_kernel() as kernel:
        printed = take_lesson(kernel, number, tmp_path)
    assert [what for what in lacking if f"Going on without {what}" not in printed] == []


@pytest.mark.parametrize("number", NUMBERS)
def test_a_lesson_is_stored_clean_and_leads_on(number):
    notebook = read_lesson(number)
    nbformat.validate(notebook)
    assert "widgets" not in notebook.metadata
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)
    assert tagged(notebook, "check").source.endswith(f"course.check({number}, globals())")
    assert tagged(notebook, "solution").source.startswith("<details>")

    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    assert prose.startswith(f"# {number}. ") and "**Predict.**" in prose
    links = re.findall(r"\]\((.+?)\)", prose)
    assert set(links) <= {path.name for path in LESSONS}
    assert links[-1] == LESSONS[number % len(LESSONS)].name


@pytest.mark.parametrize("number", NUMBERS)
def test_a_lesson_uses_public_names_only(number):
    cells = read_lesson(number).cells
    code = ast.parse("\n".join(cell.source for cell in cells if cell.cell_type == "code"))
    for node in ast.walk(code):
        assert not (isinstance(node, ast.Attribute) and node.attr.startswith("_"))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("armlab"):
            assert node.module == "armlab"
            assert {alias.name for alias in node.names} <= {"course", "memory", "ops", "ui"}
