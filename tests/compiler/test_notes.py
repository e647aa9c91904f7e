"""A plan says why a value has no tensor of its own."""

import numpy as np

import armlab as al
from armlab import ops


def notes_of(graph, **options):
    return al.compile(graph, **options).value_notes


def test_fused_values_views_and_values_computed_in_place():
    graph = al.Graph()
    x = graph.input("x", (1, 4, 4, 8), "float32")
    total = ops.add(ops.conv2d(x, np.ones((8, 1, 1, 8), "f4"), [0] * 8, name="conv"), x, name="sum")
    flat = ops.reshape(total, (16, 8), name="flat")
    graph.output("y", ops.max(ops.exp(flat, name="exp"), 0))
    notes = notes_of(graph)
    kinds = {name: note.kind for name, note in notes.items()}
    assert kinds == {"conv": "fused", "flat": "view", "exp": "in place"}
    assert (notes["conv"].tensor, notes["conv"].step) == ("sum", 0)
    assert notes["conv"].text == (
        "'conv' is never stored: it is fused into step 0, which writes only 'sum'."
    )
    assert notes["flat"].text == "'flat' has no bytes of its own: it is a view of 'sum'."
    assert not notes_of(graph, watch="all")


def test_a_streamed_value():
    graph = al.Graph()
    blurred = ops.gaussian_blur(graph.input("x", (200, 300)), name="blurred")
    graph.output("y", ops.erode(blurred))
    note = notes_of(graph, optimize="memory", threads=1)["blurred"]
    assert note.kind == "streamed"
    assert note.text.endswith("of its 200 rows.")
