import gc
import weakref

import numpy as np
import pytest
from registry.cases import NAMES, assert_close, usual_sample
from registry.test_matrix import as_graph, run

import armlab as al
from armlab import ops
from armlab.graph.constants import Constant
from armlab.graph.folding import Budget, fold
from armlab.graph.graph import graph_of, structure_of
from armlab.graph.inference import infer
from armlab.primitives import Term

WEIGHTS = np.linspace(-1, 1, 12).astype("f2").reshape(3, 4)


def scaled_by_half_floats():
    """A graph whose second input has become a constant, as a model's weights are."""
    graph = al.Graph()
    x, weights = graph.input("x", (4, 3), "f4"), graph.input("weights", (3, 4), "f2")
    turned = ops.transpose(ops.dequantize(weights, name="wide"), name="turned")
    graph.output("y", ops.multiply(x, turned, name="y"))
    structure = structure_of(graph)
    del structure.inputs["weights"]
    structure.constants["weights"] = Constant.of(WEIGHTS.copy())
    return structure


def test_constants_are_folded_and_can_be_watched():
    graph, x = graph_of(scaled_by_half_floats()), np.ones((4, 3), "f4")
    assert [step.node for step in al.compile(graph).steps] == ["y"]
    plan = al.compile(graph, watch="all")
    np.testing.assert_array_equal(plan.run(x)["y"], WEIGHTS.T)
    np.testing.assert_array_equal(plan.watched["wide"], WEIGHTS.astype("f4"), strict=True)


def test_definitions_see_a_value_that_is_folded_once_and_freed_with_its_graph():
    structure = scaled_by_half_floats()
    first, second = (infer(structure).lowered["y"][0][1].constant for _ in range(2))
    assert first is second
    np.testing.assert_array_equal(first, WEIGHTS.T)
    folded = weakref.ref(first)
    del structure, first, second
    gc.collect()
    assert folded() is None


def test_shape_arithmetic_follows_the_compiled_shape():
    graph = al.Graph()
    x = graph.input("x", (4, 3), "i4")
    graph.output("y", ops.add(x, ops.sum(ops.multiply(ops.shape(x), [10, 1])), name="y"))
    plan = al.compile(graph, shapes={"x": (2, 5)})
    assert [step.node for step in plan.steps] == ["y"]
    assert (plan.run(np.zeros((2, 5), "i4"))["y"] == 25).all()


def test_a_function_of_quantised_bytes_is_one_lookup():
    graph = al.Graph()
    x = graph.input("x", (5, 5), "int8", quantization=al.Quantization(0.1))
    graph.output("y", ops.gelu(x))
    (step,) = al.compile(graph).steps
    assert step.kernel.startswith("lookup")


@pytest.mark.parametrize("name", NAMES)
def test_every_operator_folds_to_what_a_plan_computes(name):
    sample = usual_sample(name)
    given = [each and Term(each.info, constant=each.array) for each in sample.operands.values()]
    results = sample.operator.lower(given, sample.parameters)
    folded = fold(results, Budget(0))
    for term, expected in zip(results, run(as_graph(sample), sample), strict=True):
        if term in folded:
            assert_close(folded[term], expected, sample, levels=0)
        else:
            assert any(reads_state(each) for each in results)


def reads_state(term):
    return term.remembers is not None or any(map(reads_state, term.inputs))
