"""Variables, branches and composites, which span subgraphs, and the wide integers."""

import numpy as np
import pytest
from helpers.litert_judge import assert_agrees, load, opinions, run

import armlab as al
from armlab.errors import FormatError
from armlab.formats.tflite.writer import Writer

ROW = np.float32([1, -2, 3])


def handle(writer):
    writer.operator(
        "VAR_HANDLE", [], [index := writer.tensor((), "resource")], "VarHandle", shared_name="v"
    )
    return index


def unary(writer, kind):
    writer.start_subgraph()
    writer.operator(kind, [writer.input((3,), "float32")], [writer.output((3,), "float32")])


def test_a_variable_is_state_that_starts_from_its_first_value(tmp_path):
    writer = Writer()
    x, y, old = (
        writer.input((3,), "float32"),
        writer.output((3,), "float32"),
        writer.tensor((3,), "float32"),
    )
    writer.operator("CALL_ONCE", [], [], "CallOnce", init_subgraph_index=1)
    writer.operator("READ_VARIABLE", [variable := handle(writer)], [old])
    writer.operator("ADD", [x, old], [y], "Add")
    writer.operator("ASSIGN_VARIABLE", [variable, y], [])
    writer.start_subgraph()
    writer.operator("ASSIGN_VARIABLE", [handle(writer), writer.constant(ROW * 10)], [])
    load(writer.pack()).save(tmp_path / "a.json")
    plan = al.compile(al.load(tmp_path / "a.json"))
    for _ in range(2):
        assert [plan.run(ROW)["t1"].tolist() for _ in range(3)] == [
            (ROW * n).tolist() for n in (11, 12, 13)
        ]
        plan.reset()


@pytest.mark.parametrize("condition", [False, True])
def test_a_branch_is_chosen_in_each_run(condition):
    writer = Writer()
    given = [writer.input((1,), "bool"), writer.input((3,), "float32")]
    writer.operator(
        "IF",
        given,
        [writer.output((3,), "float32")],
        "If",
        then_subgraph_index=1,
        else_subgraph_index=2,
    )
    unary(writer, "RELU")
    unary(writer, "NEG")
    inputs = [np.array([condition]), ROW]
    assert_agrees(*run(load(writer.pack()), *inputs), *opinions(writer.pack(), inputs), "IF")


def composite(index):
    writer = Writer()
    ends = [writer.input((3,), "float32")], [writer.output((3,), "float32")]
    writer.operator(
        "STABLEHLO_COMPOSITE",
        *ends,
        "StableHLOComposite",
        name="odml.any",
        decomposition_subgraph_index=index,
    )
    unary(writer, "NEG")
    return load(writer.pack())


def test_a_composite_is_its_decomposition():
    assert [(node.name, node.operator) for node in composite(1).nodes] == [("t1", "negative")]
    with pytest.raises(FormatError, match="past the limit of 32 deep"):
        composite(0)
    with pytest.raises(FormatError, match="names subgraph 2, but there are 2"):
        composite(2)


def test_int64_arithmetic_is_exact():
    writer, big = Writer(), np.int64([2**40 + 1, -(2**61), 7])
    writer.operator(
        "ADD",
        [writer.input((3,), "int64"), writer.constant(big)],
        [writer.output((3,), "int64")],
        "Add",
    )
    assert run(load(writer.pack()), big)[0].tolist() == (2 * big).tolist()


def test_int16_activations_take_int8_weights():
    writer, random = Writer(), np.random.default_rng(0)
    x, scales = random.integers(-30000, 30000, (1, 5, 5, 3), "i2"), random.uniform(0.01, 0.02, 4)
    given = [
        writer.input(x.shape, "int16", (1e-4, 0)),
        writer.constant(
            random.integers(-127, 128, (4, 3, 3, 3), "i1"), (scales.tolist(), [0] * 4, 0)
        ),
        writer.constant(
            random.integers(-(10**6), 10**6, 4), ((scales * 1e-4).tolist(), [0] * 4, 0)
        ),
    ]
    y = writer.output((1, 5, 5, 4), "int16", (1e-3, 0))
    writer.operator("CONV_2D", given, [y], "Conv2D", version=3, stride_h=1, stride_w=1)
    assert_agrees(*run(load(writer.pack()), x), *opinions(writer.pack(), [x]), "int16")
