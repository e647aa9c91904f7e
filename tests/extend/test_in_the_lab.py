import numpy as np
import pytest
from flatbuffers import flexbuffers
from helpers.extending import Keeper, Signum, model_around
from helpers.lab_messages import add, node, send, set_parameter, tensors

import armlab as al
from armlab import ops


@pytest.fixture
def opened():
    views = []
    yield lambda view: views.append(view) or view
    for view in views:
        view.close()


class Shift:
    """Adds a number."""

    def __init__(self, amount: int = 1, label: str = "a", raw: bytes = b"\x01"):
        self.amount = amount

    def prepare(self, context, x):
        return x

    def invoke(self, context, inputs, outputs):
        outputs[0][...] = inputs[0] + self.amount


class Fill(Shift):
    def __init__(self, amount: int = 1, other: float = 0.5):
        self.amount = amount

    def prepare(self, context, x, mask=None):
        return x

    def invoke(self, context, inputs, outputs):
        outputs[0][...] = self.amount


def test_an_open_lab_follows_a_custom_operators_definitions(opened):
    lab = opened(al.Lab())
    al.custom_op("shift")(Shift)
    listed = next(each for each in lab._operators if each["name"] == "shift")
    assert (listed["family"], listed["summary"]) == ("Custom", "Adds a number.")
    add(lab, "shift")
    set_parameter(lab, "shift", "amount", 7)
    image = tensors(lab)["image"].array
    np.testing.assert_array_equal(lab.outputs["shift"], image + 7)
    assert [step.kernel for step in lab.plan.steps] == ["shift_python"]
    assert [step["kernel"] for step in lab._panels.memory._arena["steps"]] == ["shift_python"]
    assert dict(lab._node_seconds)["shift"] > 0

    al.custom_op("shift")(Fill)
    assert node(lab, "shift")["parameters"] == {"amount": 7, "other": 0.5}
    assert (lab.outputs["shift"] == 7).all() and (lab.plan.run(image)["shift"] == 7).all()


def test_a_models_node_runs_once_its_operator_is_defined(opened):
    lab = opened(al.Lab(model_around("shift", custom=bytes(flexbuffers.Dumps({"amount": 3})))))
    assert "lacks the operator shift" in node(lab, "middle")["fault"]
    al.custom_op("shift")(Fill)
    assert node(lab, "middle")["parameters"]["amount"] == 3 and (lab.outputs["y"] == -3).all()
    set_parameter(lab, "middle", "amount", 4)
    assert (lab.outputs["y"] == -4).all()


def test_the_explorer_opens_a_custom_operator(opened):
    view = opened(al.explore(al.custom_op("shift")(Shift), np.zeros((2, 2), "uint8"), amount=4))
    assert view.outputs["result"].tolist() == [[4, 4]] * 2
    assert "its own code" in view._shown["trace"]["reason"]

    class Picky(Shift):
        def prepare(self, context, x):
            raise ValueError("it needs five axes")

    assert "five axes" in opened(al.explore(al.custom_op("picky")(Picky)))._controls["fault"]


def test_the_lab_shows_a_delegates_partitions_refusals_and_callbacks(opened):
    graph = al.Graph()
    first = ops.abs(graph.input("x", (4, 4), "float32"), name="first")
    graph.output("y", ops.abs(ops.add(first, 1.0, name="middle"), name="last"))
    lab = opened(al.Lab(graph, delegates=[Keeper("abs")]))
    send(lab, "options", backend="keeper")
    assert len(lab.plan.partitions) == 2 and lab._tab == "Delegate"
    shown = lab._panels.delegate._shown
    there_and_back = ["upload", "partition", "download"]
    assert [s["kind"] for s in shown["stretches"]] == [*there_and_back, "own", *there_and_back]
    parts = [(each["name"], each["partition"]) for each in lab._placement["nodes"]]
    assert [each for each in parts if each[1]] == [("first", "keeper 1"), ("last", "keeper 2")]
    (refusal,) = shown["refusals"]
    assert (refusal["reason"], refusal["nodes"][0]["name"]) == ("it has no add", "middle")
    run = ["copy_to_buffer_handle", "invoke", "copy_from_buffer_handle"] * 2
    assert [call["name"] for call in shown["callbacks"]] == [
        "supports",
        *["init", "prepare"] * 2,
        *run,
    ]

    send(lab, "options", backend="cpu")
    assert not lab.plan.partitions and lab._tab == "Memory"


def test_the_lab_runs_a_lacking_operator_on_a_delegate(opened):
    lab = opened(al.Lab(model_around("SIGN"), delegates=[Signum()]))
    assert node(lab, "middle")["fault"]
    send(lab, "options", backend="signum")
    x = tensors(lab)["x"].array
    np.testing.assert_array_equal(lab.outputs["y"], -np.sign(np.abs(x)))
    assert node(lab, "middle")["fault"] is None and len(lab.plan.partitions) == 1
