import gc
import traceback
from typing import Annotated, Literal

import numpy as np
import pytest
from flatbuffers import flexbuffers
from helpers.extending import Keeper, model_around
from helpers.support import data_folder

import armlab as al
from armlab import ops
from armlab.errors import CallbackError, GraphError, MismatchError

X = np.arange(-3, 3, dtype="float32").reshape(2, 3)


def define_gain(calls, fail_in=None):
    def note(call):
        calls.append(call)
        if call == fail_in:
            raise ValueError(f"no luck in {call}")

    @al.custom_op("gain")
    class Gain:
        def __init__(self, gain: float = 2.0):
            note("init")
            self.gain = gain

        def prepare(self, context, x):
            note(f"prepare {x.shape[0]}")
            return x

        def invoke(self, context, inputs, outputs):
            note("invoke")
            np.multiply(inputs[0], self.gain, out=outputs[0])

        def free(self):
            note("free")

    return Gain


def graph_with(operator, **parameters):
    graph = al.Graph()
    x = ops.abs(graph.input("x", X.shape, "float32"))
    graph.output("y", ops.negative(operator(x, name="louder", **parameters)))
    return graph


def test_callbacks_through_a_resize():
    graph = graph_with(define_gain(calls := []), gain=3)
    assert calls == ["init", "prepare 2", "free"]  # adding the node asks for its types
    calls.clear()
    plan = al.compile(graph)
    plan.run(X)
    np.testing.assert_array_equal(plan.run(X)["y"], -3 * np.abs(X))
    plan.resize({"x": (1, 3)})
    np.testing.assert_array_equal(plan.run(X[:1])["y"], -3 * np.abs(X[:1]))
    assert [call.name for call in plan.callbacks] == ["init", "prepare", "prepare", "invoke"]
    del plan
    assert calls == ["init", "prepare 2", "invoke", "invoke", "prepare 1", "invoke", "free"]


@pytest.mark.parametrize(
    ("failing", "then"),
    [
        ("init", ["init"]),
        ("prepare 2", ["init", "prepare 2", "free"]),
        ("invoke", ["init", "prepare 2", "invoke", "free"]),
        ("free", ["init", "prepare 2", "invoke", "free"]),
    ],
)
def test_a_failure_has_its_node_and_traceback_and_frees_once(failing, then):
    graph = graph_with(define_gain([]))
    define_gain(calls := [], failing)
    with (
        pytest.raises(CallbackError, match=f"^node 'louder': .*no luck in {failing}") as raised,
        al.compile(graph) as plan,
    ):
        plan.run(X)
    assert 'raise ValueError(f"no luck' in "".join(traceback.format_exception(raised.value))
    gc.collect()
    assert calls == then


def test_a_call_on_arrays_has_an_object_of_its_own():
    gain = define_gain(calls := [])
    np.testing.assert_array_equal(gain(X.T, 4).numpy(), 4 * X.T)
    assert calls == ["init", "prepare 3", "invoke", "free"]
    np.testing.assert_array_equal(ops.gain(X).numpy(), 2 * X)
    with pytest.raises(CallbackError) as raised:
        define_gain(calls := [], "prepare 2")(X)
    assert isinstance(raised.value.__cause__, ValueError) and calls[-1] == "free"


def test_many_inputs_and_outputs_in_a_debug_plan():
    @al.custom_op("spread", outputs=["low", "high", "unread"])
    class Spread:
        def prepare(self, context, *parts):
            return parts[0], parts[0], al.TensorInfo((7,), "uint8")

        def invoke(self, context, inputs, outputs):
            outputs[0][...], outputs[1][...] = np.min(inputs, 0), np.max(inputs, 0)
            outputs[2][...] = 1

    graph = al.Graph()
    x = graph.input("x", X.shape, "float32")
    low, high, _ = Spread([ops.add(x, float(k)) for k in range(11)] + [X])
    graph.output("y", ops.concatenate([high, low], axis=1))
    for backends in (["cpu"], [Keeper("add"), "cpu"], [Keeper("add", "spread", "concatenate")]):
        plan = al.compile(graph, backends=backends, debug=True)
        np.testing.assert_array_equal(plan.run(X)["y"], np.hstack([X + 10, X]))
    target = np.zeros((2, 6), "float32")
    Spread.configure([X, -X], out=[target[:, ::2], target[:, 1::2], np.zeros(7, "uint8")]).run()
    np.testing.assert_array_equal(target[:, 1::2], np.abs(X))


def test_a_delegate_is_asked_about_it_too():
    plan = al.compile(graph_with(define_gain([])), backends=[Keeper(), "cpu"])
    assert plan.steps[1].refusals == (("keeper", "it has no gain"),)
    with pytest.raises(al.ArmlabError, match="'louder': keeper refused: it has no gain"):
        al.compile(graph_with(ops.gain), backends=[Keeper("abs", "negative")])


def test_what_prepare_sees():
    seen = []

    @al.custom_op("look", user_data="mine")
    class Look:
        def __init__(self, mode: Literal["a", "b"] = "a", level: Annotated[int, (1, 9)] = 2): ...

        def prepare(self, context, x, table, mask=None):
            seen[:] = context.node.name, context.user_data, context.inputs[1].constant[0], mask
            return x

        def invoke(self, context, inputs, outputs):
            seen[:] = [view is not None and view.flags.writeable for view in (*inputs, *outputs)]

    plan = al.compile(graph_with(Look, table=[5, 6]))
    assert seen == ["louder", "mine", 5, None]
    plan.run(X)
    assert seen == [False, False, False, True]
    with pytest.raises(ValueError, match="level must be a whole number from 1 to 9"):
        Look(X, X, level=10)


def test_a_view_that_is_kept_does_not_dangle():
    kept = []

    @al.custom_op("hoard")
    class Hoard:
        def prepare(self, context, x):
            return x

        def invoke(self, context, inputs, outputs):
            outputs[0][...] = 7
            kept.extend([inputs[0][1:], outputs[0]])

    large = np.ones((4096, 2304), "float32")  # goes back to the system when it is freed
    al.compile(graph_with(Hoard), shapes={"x": large.shape}).run(large)
    gc.collect()
    assert (kept[0][-1, -1], kept[1][-1, -1], kept[1].flags.writeable) == (1, 7, False)


def test_defining_it_again_replaces_it_for_new_plans():
    graph = graph_with(define_gain([]))
    before = al.compile(graph)

    @al.custom_op("gain")
    class Offset:
        def __init__(self, gain=2.0):
            self.gain = gain

        def prepare(self, context, x):
            return x

        def invoke(self, context, inputs, outputs):
            outputs[0][...] = inputs[0] + self.gain

    np.testing.assert_array_equal(al.compile(graph).run(X)["y"], -(np.abs(X) + 2))
    np.testing.assert_array_equal(before.run(X)["y"], -2 * np.abs(X))
    with pytest.raises(ValueError, match="armlab has an operator 'scale'"):
        al.custom_op("scale")(Offset._operator.custom.made_by)


def test_a_saved_pipeline_names_it_and_holds_no_code(tmp_path):
    graph_with(define_gain([]), gain=5).save(path := tmp_path / "saved.json")
    assert '"operator": "gain"' in (text := path.read_text()) and "invoke" not in text
    del al.graph.operator.OPERATORS["gain"]
    graph = al.load(path)
    with pytest.raises(GraphError, match=r"'louder'.*no operator 'gain'.*custom"):
        al.compile(graph)
    graph.save(path)
    assert path.read_text() == text
    define_gain([])
    np.testing.assert_array_equal(al.compile(graph).run(X)["y"], -5 * np.abs(X))


def test_it_resolves_a_models_custom_operator_with_values():
    model = model_around("gain", custom=bytes(flexbuffers.Dumps({"gain": 2.5, "T": 0})))
    with pytest.raises(GraphError, match="gain, in 1 node"):
        al.compile(model)
    define_gain([])
    plan = al.compile(model, shapes={"x": (1, 3)})
    np.testing.assert_array_equal(plan.run(X[:1])["y"], -2.5 * np.abs(X[:1]))
    with pytest.raises(al.ArmlabError, match="a parameter of the type bytes"):
        al.compile(model_around("gain", custom=b"\x07raw"))


def test_it_resolves_a_models_custom_operator_with_bytes():
    @al.custom_op("vendor-op")
    class Vendor:
        def __init__(self, options: bytes):
            self.options = options

        def prepare(self, context, x):
            return x

        def invoke(self, context, inputs, outputs):
            outputs[0][...] = list(self.options)

    result = al.compile(model_around("vendor-op", custom=b"\x00\xff\x07")).run(X)["y"]
    assert result.tolist() == [[0, -255, -7]] * 2


def test_it_resolves_a_vendors_operator_that_has_scratch_tensors():
    graph = al.load(data_folder() / "unsupported" / "ethosu.tflite")
    ((name, result),) = graph.outputs.items()

    @al.custom_op("ethos-u")
    class Counts:
        def prepare(self, context, *inputs):
            return result.info

        def invoke(self, context, inputs, outputs):
            outputs[0][...] = len(inputs)

    plan = al.compile(graph)
    given = [np.zeros(info.shape, info.dtype) for info in plan.inputs.values()]
    assert (plan.run(*given)[name] == 3).all()  # its commands, its weights and the image


def test_each_plan_has_a_state_of_its_own_to_reset():
    @al.custom_op("total")
    class Total:
        def prepare(self, context, x):
            self.reset()
            return x

        def reset(self):
            self.total = 0

        def invoke(self, context, inputs, outputs):
            outputs[0][...] = self.total = self.total + inputs[0]

    plan, other = al.compile(graph := graph_with(Total)), al.compile(graph)
    assert [each.run(X)["y"][0, 0] for each in (plan, plan, other)] == [-3, -6, -3]
    plan.reset()
    assert [each.run(X)["y"][0, 0] for each in (plan, other)] == [-3, -6]
    function = Total.configure(X, out=(out := np.zeros_like(X)))
    function.run()
    function.reset()
    function.run()
    np.testing.assert_array_equal(out, X)


def test_checking_against_numpy():
    gain = define_gain([])
    assert gain.check(lambda x, gain: x * gain, X, gain=3) == {"python": 0}
    with pytest.raises(MismatchError, match=r"5 of 6 elements, first at \(0, 0\): -6.0, where"):
        gain.check(lambda x: x * 3, X)


def test_mistakes_are_named():
    class Returns:
        def prepare(self, context, x):
            return x

        def invoke(self, context, inputs, outputs):
            return inputs[0] * 2

    class Shapes(Returns):
        def prepare(self, context, x):
            return x.shape

    class Vague(Returns):
        def __init__(self, what): ...

    with pytest.raises(CallbackError, match="write into the outputs"):
        al.custom_op("mine")(Returns)(X)
    with pytest.raises(CallbackError, match="must return a TensorInfo"):
        al.custom_op("mine")(Shapes)(X)
    with pytest.raises(TypeError, match="annotate the parameter 'what'"):
        al.custom_op("mine")(Vague)
    with pytest.raises(TypeError, match="give it a name"):
        al.custom_op(Returns)
