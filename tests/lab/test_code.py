"""The Code view's script and kernel sources."""

import ast
import re
from importlib.resources import files

import numpy as np
import pytest
from helpers import support
from helpers.lab_messages import add, drop, send

import armlab as al
from armlab import ops
from armlab.explain.samples import make_sample, usual_forms
from armlab.formats.images import encode
from armlab.formats.scene import draw_scene
from armlab.graph.graph import add_node
from armlab.graph.operator import OPERATORS
from armlab.lab.script import script_of_graph
from armlab.ui import CodeView
from armlab.ui.code import kernel_sources

PHOTO = draw_scene(61, 80)
AWKWARD = ["=1+1", "<img src=x onerror=alert(1)>", "\"'\\", "'); raise SystemExit('", "class", "al"]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    """A script saves its results."""
    monkeypatch.chdir(tmp_path)


def run(script):
    exec(script, names := {})
    return names


def run_on(script, *inputs):
    plan = run(script)["plan"]
    plan.reset()
    return plan.run(*inputs)


def gives_the_labs_result(lab):
    np.testing.assert_equal(run(lab.python)["outputs"], lab.outputs)


def test_the_script_of_every_operator_gives_its_result():
    for operator in [each for each in OPERATORS.values() if not each.custom]:
        sample = make_sample(operator, next(iter(usual_forms(operator).values())))
        first, *rest = sample.tensors()
        graph, info = al.Graph(), first.info
        x = graph.input("x", info.shape, info.dtype, quantization=info.quantization)
        parameters = operator.check_parameters(sample.parameters)
        for value in add_node(operator, [x, *rest], parameters, None):
            graph.output(value.name, value)
        got = run_on(script_of_graph(graph._structure), first.numpy())
        np.testing.assert_equal(got, al.compile(graph).run(first.numpy()), operator.name)


def test_names_stay_text_in_the_script_and_the_still(new_lab):
    graph = al.Graph()
    x = graph.input("import os", (4, 6))
    for name in AWKWARD:
        graph.output(name, x := ops.flip(x, name=name))
    lab = new_lab(graph)
    gives_the_labs_result(lab)
    assert list(run(lab.python)["graph"].values) == ["import os", *AWKWARD]
    calls = [n.func for n in ast.walk(ast.parse(lab.python)) if isinstance(n, ast.Call)]
    known = "Graph input flip output compile run print imwrite unpack_array"
    known += " frombuffer decompress b64decode reshape"
    assert {getattr(call, "attr", None) or call.id for call in calls} == set(known.split())
    for still in (lab._still(), CodeView(graph)._still()):
        assert "onerror=alert(1)>" in repr(still) and still.png()


@pytest.mark.parametrize("channels", [0, [0, 1, 2], [0, 1, 2, 0]], ids=["gray", "rgb", "rgba"])
def test_the_script_reads_the_labs_own_files_with_its_options(new_lab, channels):
    al.imwrite("it's.png", PHOTO[..., channels])
    lab = new_lab("it's.png")
    add(lab, "convert_color")
    lab.set_parameters("convert_color", source="nv12", target="rgb", standard="bt709")
    send(lab, "sample", name="digits_int8", role="follow")
    lab.optimize, lab.backend = "memory", "reference"
    assert "al.sample_model('digits_int8').constants" in lab.python
    assert "backends=['reference'], optimize='memory'" in lab.python
    np.testing.assert_equal(run(lab.python)["outputs"], lab.outputs)
    drop(lab, "elsewhere.png", encode(PHOTO[::-1], ".png"))
    assert "read_dropped('elsewhere.png'" in lab.python
    gives_the_labs_result(lab)


def test_weights_that_are_in_no_file_are_in_the_script_until_it_is_saved(new_lab):
    lab = new_lab(al.sample_model("digits_int8"))
    send(lab, "tab", tab="Code")
    gives_the_labs_result(lab)
    lab._panels.wait()
    assert lab._panels.code._script_shown["abridged"]
    assert lab._panels.code.python == lab.python
    lab._on_save("pipeline", "mine.json", False)
    assert "np.frombuffer(base64" not in lab.python
    gives_the_labs_result(lab)


@pytest.mark.parametrize("model", ["face_detect_short_f16", "mnist_lstm_f32"])
def test_the_script_of_a_public_model_gives_its_result(new_lab, model):
    gives_the_labs_result(new_lab(support.data_folder() / "models" / f"{model}.tflite"))


def test_every_kernel_of_the_core_has_its_run_function_shown():
    sources, count = kernel_sources.installed_sources(), 0
    assert (files("armlab") / "sources" / "simd/vector/neon.h").is_file()
    for name, text in sources.items():
        isa = "reference" if name.endswith("/reference.c") else "neondot"
        for kernel in re.findall(r'^\s*(?:\{|[A-Z_]+\()"(\w+)",', text, re.MULTILINE):
            first, *others = kernel_sources.core_listings(kernel, isa)
            start = " ".join(first.text.splitlines()[first.line - 1 :][:2])
            assert "const al_task" in start or "run" in start, (kernel, first.name, start)
            assert ("native/simd/vector/neon.h" in [each.name for each in others]) == (
                isa == "neondot"
            )
            count += 1
    assert count > 50


def test_the_view_follows_the_selection_to_a_kernel():
    graph = al.Graph()
    x = ops.convert_color(graph.input("x", (48, 64)), "nv12", "rgb")
    graph.output("y", ops.median_blur(x))
    view = CodeView(graph, al.compile(graph, backends=["reference"]))
    assert view._kernel["listing"].name == "native/primitives/image/yuv/reference.c"
    view.selection.tensor = "y"
    assert view._kernel["listing"].name == "native/primitives/image/rank/reference.c"
    send(view, "step", index=0)
    assert view.selection.tensor == "convert_color"
    view.close()
