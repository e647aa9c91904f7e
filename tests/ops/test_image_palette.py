import numpy as np
import pytest
from helpers.backends import assert_same, graph_of, noise

import armlab as al
from armlab import ops
from armlab.graph.operator import OPERATORS

FAMILIES = ("Geometry", "Colour", "Filters", "Pixels")
IMAGE = noise((40, 70, 3))
OTHER_OPERANDS = {
    "remap": (IMAGE, IMAGE[..., 0].copy(), IMAGE[..., 1].copy()),
    "unpack_raw": (noise((40, 70)),),
    "unletterbox": (noise((5, 4), "float32"), IMAGE),
}


@pytest.mark.parametrize("name", [n for n, op in OPERATORS.items() if op.family in FAMILIES])
def test_a_new_node_runs_and_survives_saving(name, tmp_path):
    operator, call = OPERATORS[name], getattr(ops, name)
    initial = {parameter.name: parameter.initial() for parameter in operator.parameters}
    operands = OTHER_OPERANDS.get(name, (IMAGE,) * len(operator.ports))

    def apply(*inputs):
        return call(*([list(inputs)] if operator.variadic else inputs), **initial)

    graph_of(apply, *operands).save(tmp_path / "graph.json")
    loaded = al.compile(al.load(tmp_path / "graph.json")).run(*operands)
    eager = apply(*operands)
    eager = eager if isinstance(eager, tuple) else (eager,)
    for ours, expected in zip(loaded.values(), eager, strict=True):
        assert_same(ours, np.asarray(expected))
