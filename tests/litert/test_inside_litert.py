"""armlab as the stock interpreter's delegate."""

import gc
import subprocess
import sys

import numpy as np
import pytest
import tflite
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from helpers.support import data_folder

import armlab as al
from armlab import litert
from armlab.errors import ArgumentError, BackendError, CallbackError, FormatError
from armlab.formats.tflite.writer import Writer

X = np.float32([[1, -2, 3], [-4, 5, -6]])
RESOLVERS = [OpResolverType.AUTO, OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES]


def expected(x):
    return (np.cumsum(abs(x), 1) + abs(x)) * x


def opened(path, resolver=OpResolverType.AUTO, **options):
    delegate = litert.delegate(path, **options)
    interpreter = Interpreter(
        str(path), experimental_delegates=[delegate], experimental_op_resolver_type=resolver
    )
    interpreter.allocate_tensors()
    return interpreter, delegate


def run(interpreter, *arrays):
    for detail, array in zip(interpreter.get_input_details(), arrays, strict=True):
        if tuple(detail["shape"]) != array.shape:
            interpreter.resize_tensor_input(detail["index"], array.shape)
            interpreter.allocate_tensors()
        interpreter.set_tensor(detail["index"], array)
    interpreter.invoke()
    return [interpreter.get_tensor(each["index"]) for each in interpreter.get_output_details()]


def noise(plan):
    pixels = (np.random.default_rng(0).integers(0, 256, i.shape) for i in plan.inputs.values())
    return [
        (each / 255 if info.dtype.kind == "f" else each).astype(info.dtype)
        for each, info in zip(pixels, plan.inputs.values(), strict=True)
    ]


def test_every_published_model_gives_armlabs_own_results():
    paths, refused = sorted((data_folder() / "models").glob("*.tflite")), []
    for path in paths:
        try:
            Interpreter(str(path))
        except ValueError:
            refused.append(path.stem)
            continue
        plan, (interpreter, delegate) = al.compile(al.load(path), threads=1), opened(path)
        assert (len(delegate.plans), dict(delegate.kept)) == (1, {}), path.stem
        for _ in range(2):  # a recurrent model's second run differs
            wanted = plan.run(*noise(plan)).values()
            for ours, own in zip(run(interpreter, *noise(plan)), wanted, strict=True):
                np.testing.assert_array_equal(ours, own, path.stem, strict=True)
    assert paths
    assert set(refused) <= {"person_detect_i8"}


def test_resetting_the_variables_resets_a_recurrent_layer():
    interpreter, delegate = opened(data_folder() / "models" / "mnist_lstm_f32.tflite")
    inputs = noise(delegate.plans[0])
    first, second = run(interpreter, *inputs), run(interpreter, *inputs)
    interpreter.reset_all_variables()
    assert not np.array_equal(first, second)
    np.testing.assert_array_equal(run(interpreter, *inputs), first)


@pytest.mark.parametrize("resolver", RESOLVERS)
def test_an_unsupported_node_splits_the_model_in_two_at_any_size(write, split_model, resolver):
    interpreter, delegate = opened(write(split_model()), resolver, backends=["reference"])
    assert delegate.kept == {1: "armlab lacks the operator CUMSUM"}
    for x in (X, np.tile(X, (3, 50)), -X):
        np.testing.assert_array_equal(run(interpreter, x)[0], expected(x), strict=True)
        assert [plan.inputs["x"].shape for plan in delegate.plans] == [x.shape] * 2
    assert {step.backend for plan in delegate.plans for step in plan.steps} == {"reference"}


@pytest.mark.parametrize("resolver", RESOLVERS)
def test_weights_and_shapes_reach_a_later_partition(write, resolver):
    m = Writer()
    x, y = m.input((2, 3), "float32"), m.output((2, 3), "float32")
    a, b, c, d, e = (m.tensor(s, "float32") for s in [(2, 3), (6,), (6,), (2, 3), (6,)])
    shape, weights, scale = m.tensor((2,), "int32"), *(m.tensor((1,), "float32") for _ in "ws")
    m.operator("DEQUANTIZE", [m.constant(np.float16([3]))], [weights])
    m.operator("DEQUANTIZE", [m.constant(np.float16([2]))], [scale])
    m.operator("ABS", [x], [a])
    m.operator("SHAPE", [a], [shape], "Shape", out_type=tflite.TensorType.INT32)
    m.operator("RESHAPE", [a, m.constant([-1])], [b])
    m.operator("CUMSUM", [b, m.constant(0)], [c], "Cumsum")
    m.operator("MUL", [c, scale], [e], "Mul", fused_activation_function=4)  # only LiteRT ignores it
    m.operator("RESHAPE", [e, shape], [d])
    m.operator("MUL", [d, weights], [y], "Mul")
    interpreter, delegate = opened(write(m), resolver)
    assert list(delegate.kept) == [5, 6]
    for x in (X, np.tile(X, (2, 3))):
        wanted = np.cumsum(abs(x)).reshape(x.shape) * 2 * 3
        np.testing.assert_array_equal(run(interpreter, x)[0], wanted, strict=True)


def test_a_partition_follows_a_shape_that_depends_on_the_data(write):
    m = Writer()
    x, y, unique = (make((4,), "float32") for make in (m.input, m.output, m.tensor))
    results = [unique, m.tensor((4,), "int32")]
    m.operator("UNIQUE", [x], results, "Unique", idx_out_type=tflite.TensorType.INT32)
    m.operator("NEG", [unique], [y])
    interpreter, delegate = opened(write(m))
    for x in np.float32([[1, 1, 2, 2], [1, 2, 3, 4], [5, 5, 5, 5]]):
        np.testing.assert_array_equal(run(interpreter, x)[0], -np.unique(x), strict=True)
        assert len(delegate.plans) == 1


def test_a_result_leaves_its_handle_only_when_litert_reads_it(write, split_model, monkeypatch):
    m = split_model()
    m.graph.operators[1].inputs[0] = 0  # now only the second partition reads `a`
    m.operator("NEG", [0], [negated := m.tensor((2, 3), "float32", name="negated")])
    m.graph.operators.insert(0, m.graph.operators.pop())
    m.graph.operators[2].inputs[0] = negated
    interpreter, delegate = opened(write(m))
    handler, copied = delegate._handler, []
    copy = handler.copy_from_handle
    monkeypatch.setattr(handler, "copy_from_handle", lambda *a: copied.append(a[0]) or copy(*a))
    np.testing.assert_array_equal(run(interpreter, X)[0], (np.cumsum(-X, 1) + abs(X)) * X)
    assert (len(handler.buffers), len(copied)) == (3, 2)
    del interpreter
    assert (handler.buffers, delegate.plans) == ({}, ())


@pytest.mark.parametrize("named", [True, False])
def test_an_interpreter_of_another_model_is_refused(write, split_model, named):
    same, other_option, longer = split_model(), split_model(exclusive=True), split_model()
    longer.model.description = "x" * 100_000
    for tensor in (t for m in (same, other_option, longer) for t in m.graph.tensors if not named):
        tensor.name = None
    for ours, theirs in [(same, other_option), (same, longer), (longer, same)]:
        delegate = litert.delegate(write(ours))
        with pytest.raises(RuntimeError, match=r"model\.tflite', but the .* holds another model"):
            Interpreter(str(write(theirs, "other.tflite")), experimental_delegates=[delegate])
        interpreter = Interpreter(model_content=ours.pack(), experimental_delegates=[delegate])
        interpreter.allocate_tensors()
        np.testing.assert_array_equal(run(interpreter, X)[0], expected(X))


def test_other_subgraphs_stay_with_litert(write):
    m = Writer()
    x, y, a = (make((2, 3), "float32") for make in (m.input, m.output, m.tensor))
    m.operator("ABS", [x], [a])
    flag = m.constant(np.array([True]))
    m.operator("IF", [flag, a], [y], "If", then_subgraph_index=1, else_subgraph_index=1)
    m.start_subgraph()
    m.operator("NEG", [m.input((2, 3), "float32")], [m.output((2, 3), "float32")])
    interpreter, delegate = opened(write(m))
    np.testing.assert_array_equal(run(interpreter, X)[0], -abs(X))
    assert len(delegate.plans) == 1


class Failing(al.Delegate):
    def __init__(self, error):
        self.error = error

    def supports(self, node):
        return True

    def kernel(self, partition):
        return self

    def prepare(self, context, *infos):
        if infos[0].shape != X.shape:
            raise self.error

    def invoke(self, context, inputs, outputs):
        raise self.error


@pytest.mark.parametrize("resolver", RESOLVERS)
@pytest.mark.parametrize("error", [ValueError("100%s wrong"), KeyboardInterrupt("100%s wrong")])
def test_an_exception_fails_the_interpreters_call(write, split_model, resolver, error):
    interpreter, delegate = opened(write(split_model()), resolver, backends=[Failing(error)])
    for x in (X, X[:1]):  # in invoke, and in prepare
        with pytest.raises(RuntimeError, match=r"armlab: .*100%s wrong"):
            run(interpreter, x)
        is_wrapped = isinstance(delegate.error, CallbackError)
        assert (delegate.error.__cause__ if is_wrapped else delegate.error) is error
    with pytest.raises(RuntimeError):
        interpreter.invoke()


def test_the_interpreters_own_runs_are_profiled(write, split_model):
    interpreter, delegate = opened(write(split_model()))
    run(interpreter, X)
    profiles = delegate.profile(interpreter.invoke, runs=3)
    assert [each.steps for each in profiles] == [plan.steps for plan in delegate.plans]
    assert all(len(each.run_seconds) == 3 and each.run_seconds.all() for each in profiles)
    assert type(profiles[0].show()).__name__ == "ProfileView"


def test_one_delegate_serves_two_interpreters(write, split_model):
    first, delegate = opened(path := write(split_model()))
    second = Interpreter(str(path), experimental_delegates=[delegate], num_threads=1)
    for interpreter, x in [(second, X[:1]), (first, X), (second, -X[:1])]:
        np.testing.assert_array_equal(run(interpreter, x)[0], expected(x))


def test_an_interpreter_may_outlive_its_delegate_and_python(write, split_model):
    interpreter, delegate = opened(path := write(split_model()))
    run(interpreter, X)
    view = interpreter.tensor(1)()
    del interpreter, delegate
    gc.collect()
    np.testing.assert_array_equal(view, expected(X))
    del view
    script = (
        "import sys\nfrom armlab import litert\nfrom ai_edge_litert.interpreter import *\n"
        "kept = Interpreter(sys.argv[1], experimental_delegates=[litert.delegate(sys.argv[1])])\n"
        "kept.allocate_tensors()\nkept.invoke()\nsys.kept = kept"
    )
    done = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True)
    assert (done.returncode, "Exception" in done.stderr) == (0, False), done.stderr


def test_wrong_arguments_are_refused_at_once(write, split_model, tmp_path):
    path = write(split_model())
    with pytest.raises(BackendError, match="no back end 'gpu'"):
        litert.delegate(path, backends=["gpu"])
    with pytest.raises(ArgumentError, match="threads"):
        litert.delegate(path, threads=0)
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(FormatError, match=r"cannot open '.*model\.tflite'"):
        litert.delegate(path)
