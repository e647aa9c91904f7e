"""A view's still shows its real data, follows it, and is a small PNG."""

import base64
import io

import numpy as np
import pytest
from PIL import Image

import armlab as al
from armlab import memory, ops, ui
from armlab.ui.still import Panel, Still, Table, output
from armlab.ui.still.canvas import shortened, text_width


def body(view, title):
    (panel,) = (each for each in view._still().panels if each.title.startswith(title))
    return panel.body


def texts(grid):
    return [[cell.text for cell in row] for row in grid.cells]


@pytest.fixture
def published(monkeypatch):
    outputs = []
    monkeypatch.setattr(output, "publish", lambda data, *_, **__: outputs.append(data))
    return outputs


def test_bytes_have_the_colours_of_their_rows_wherever_the_strides_put_them():
    view = al.Tensor.from_numpy(np.arange(6, dtype="int16").reshape(2, 3).T).show()
    grid, (buffer,) = body(view, "Elements"), body(view, "Buffer").cells
    assert texts(grid) == [["0", "3"], ["1", "4"], ["2", "5"]]
    assert "".join(cell.text for cell in buffer) == "000001000200030004000500"
    assert [cell.colour for cell in buffer[::2]] == 2 * [row[0].colour for row in grid.cells]
    view.close()


@pytest.mark.parametrize("dtype", ["bool", "float32", "complex64", "uint64"])
@pytest.mark.parametrize("shape", [(), (5000,), (1, 40, 50, 3), (2, 2, 2, 2, 2)])
def test_any_tensor_has_a_small_still_and_a_repr(shape, dtype):
    tensor = al.Tensor.from_numpy(np.full(shape, 2**63 + 1, "uint64").astype(dtype))
    view = tensor.show()
    png, size = view._still().png()
    assert Image.open(io.BytesIO(png)).width // 2 == size["width"] < 770
    assert len(png) < 60_000
    assert (tensor._repr_html_() is None) != (tensor._repr_png_() is None)
    view.close()


def test_the_planners_still_has_every_layout_that_the_view_has():
    spans = {"a": (192, 0, 1), "b": (128, 0, 2), "c": (128, 1, 3), "d": (192, 2, 3)}
    blocks = [memory.Block(name, *span) for name, span in spans.items()]
    view = memory.plan(blocks, "first_fit").show()
    view.compare("separate", "search")
    for planner in ("first_fit", "separate", "search"):
        offsets = tuple(box.y[0] for box in body(view, planner).boxes)
        assert offsets == memory.plan(blocks, planner).offsets
    view.close()


def test_the_profiles_still_has_a_dot_for_each_step_with_multiply_adds():
    plan = al.compile(al.sample_model("digits"))
    view = plan.profile(np.zeros((1, 28, 28, 1), "float32"), runs=2).show()
    assert len(body(view, "Roofline").dots) == sum(s.multiply_adds > 0 for s in plan.steps)
    assert {box.name for box in body(view, "The last run").boxes} == {s.node for s in plan.steps}
    view.close()


def test_views_with_nothing_to_show_say_so():
    for kind in (ui.BytesView, ui.MemoryView, ui.ProfileView, ui.CompareView, ui.PreviewView):
        view = kind()
        assert view._still().png()[0].startswith(b"\x89PNG")
        view.close()


def test_errors_that_are_not_finite_can_be_drawn():
    plans = []
    for divisor in (1.0, 0.0):
        graph = al.Graph()
        graph.output("y", ops.divide(graph.input("x", (2,), "float32"), divisor, name="y"))
        plans.append(al.compile(graph))
    view = al.compare(*plans, np.ones(2, "float32")).show()
    assert [box.value for box in body(view, "Error").boxes] == ["inf%"]
    assert view._still().png()
    view.close()


def test_a_still_is_published_again_only_after_a_change(published):
    tensor = al.Tensor.from_numpy(np.zeros((2, 2), "uint8"))
    view = tensor.show()
    view._ipython_display_()
    view._still_output.update()
    assert ["image/png" in data for data in published] == [False, False, True]
    tensor[0, 0] = 7
    view._still_output.update()
    assert base64.b64decode(published[3]["image/png"]) == view._still().png()[0]
    assert view._latest_still.png == published[3]["image/png"] != published[2]["image/png"]
    view.close()


def test_long_and_odd_names_are_cut_to_fit():
    name = "model/" + "block\n\0" * 5000 + "/conv_7"
    short = shortened(name, 150)
    assert short.startswith("model") and short.endswith("conv_7") and text_width(short) <= 150
    still = Still(name, [Panel(name, Table([(name, name)]), name[:50], "red")], name[:50])
    assert still.draw().width < 745
