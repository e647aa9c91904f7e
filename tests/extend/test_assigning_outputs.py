"""`outputs[0] = result` in a custom operator or a delegate gives that result, or a clear error."""

from types import SimpleNamespace

import numpy as np
import pytest
from helpers.backends import graph_of

import armlab as al
from armlab import ops
from armlab.errors import CallbackError

X = np.float32([1, 2, 3])


def as_operator(body):
    @al.custom_op("assigning", outputs=["a", "b"])
    class Assigning:
        def prepare(self, context, x):
            return x, x

        def invoke(self, context, inputs, outputs):
            return body(inputs[0], outputs)

    return [np.asarray(each) for each in Assigning(X)]


def as_delegate(body, handles=False):
    class Taker(al.Delegate):
        def supports(self, node):
            return True

        def kernel(self, partition):
            for tensor in (*partition.inputs, *partition.outputs) if handles else ():
                tensor.buffer_handle = np.zeros_like(X)
            return SimpleNamespace(invoke=lambda _, inputs, outputs: body(inputs[0], outputs))

    if handles:
        Taker.copy_to_buffer_handle = lambda self, handle, view: np.copyto(handle, view)
    graph = graph_of(lambda x: (ops.add(x, x), ops.negative(x)), X)
    return list(al.compile(graph, backends=[Taker()]).run(X).values())


def one_by_one(x, outputs):
    outputs[0] = x.astype("float64") * 2
    outputs[1][...] = -x


def all_at_once(x, outputs):
    outputs[:] = x * 2, (-x).tolist()


def swapped(x, outputs):
    outputs[0][...], outputs[1][...] = -x, x * 2
    outputs.reverse()


@pytest.mark.parametrize("run", [as_operator, as_delegate])
@pytest.mark.parametrize("body", [one_by_one, all_at_once, swapped])
def test_an_assigned_output_is_the_result(run, body):
    np.testing.assert_array_equal(run(body), [[2, 4, 6], [-1, -2, -3]])


@pytest.mark.parametrize("run", [as_operator, as_delegate])
@pytest.mark.parametrize(
    ("body", "message"),
    [
        (lambda x, outputs: outputs.__setitem__(1, x[:1]), r"float32 \(1,\) to outputs\[1\]"),
        (lambda x, outputs: outputs.__setitem__(0, x * 1j), "assigned complex64"),
        (lambda x, outputs: outputs.append(x), "changed the length of outputs"),
        (lambda x, outputs: (x * 2, -x), "returned something, which nobody reads"),
    ],
)
def test_a_result_that_cannot_be_stored_is_refused(run, body, message):
    with pytest.raises(CallbackError, match=message):
        run(body)


def test_a_buffer_handle_cannot_be_assigned():
    with pytest.raises(CallbackError, match="holds buffer handles"):
        as_delegate(one_by_one, handles=True)
