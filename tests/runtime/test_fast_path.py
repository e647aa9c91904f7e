"""The fast path of `Plan.run` must answer exactly as the long way does."""

import numpy as np
import pytest
from helpers.backends import noise
from helpers.counters import no_leak  # noqa: F401

import armlab as al
from armlab import ops

A = noise((4, 6)).astype("float32")


def padded(array):
    tensor = al.Tensor(al.TensorInfo(array.shape, array.dtype).extend_padding(1, 1, 1, 1))
    tensor.allocate()
    tensor.copy_from(array)
    return tensor


def unaligned(array):
    return np.frombuffer(b"x" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


OF = al.Tensor.from_numpy
INPUTS = {
    "packed": lambda: A,
    "read-only": lambda: np.broadcast_to(A, A.shape),
    "by columns": lambda: np.asfortranarray(A),
    "upside down": lambda: A[::-1],
    "one row": lambda: np.broadcast_to(A[0], A.shape),
    "unaligned": lambda: unaligned(A),
    "subclass": lambda: A.view(np.recarray),
    "swapped bytes": lambda: A.astype(">f4"),
    "other type": lambda: A.view("int32"),
    "other shape": lambda: A.reshape(6, 4),
    "other rank": lambda: A[None],
    "list": A.tolist,
    "buffer": lambda: memoryview(A),
    "tensor": lambda: OF(A),
    "rows of a tensor": lambda: OF(np.vstack([A + 1, A]))[4:],
    "padded tensor": lambda: padded(A),
    "tensor by columns": lambda: OF(np.asfortranarray(A)),
    "tensor of another type": lambda: OF(A.view("int32")),
    "tensor of another shape": lambda: OF(A[:3]),
    "tensor without memory": lambda: al.Tensor(al.TensorInfo(A.shape, "float32"), name="bare"),
}


def outcomes(*inputs, **named):
    graph = al.Graph()
    a, b = (graph.input(name, A.shape, "float32") for name in "ab")
    graph.output("less", ops.subtract(a, b))
    graph.output("more", ops.add(a, b))
    short, long = al.compile(graph), al.compile(graph)
    assert short._fast_path
    long._fast_path = None
    for plan in (short, long):
        try:
            yield [(name, r.tolist()) for name, r in plan.run(*inputs, **named).items()]
        except al.ArmlabError as error:
            yield repr(error)


@pytest.mark.parametrize("kind", INPUTS)
def test_each_kind_of_input(kind):
    short, long = outcomes(OF(A * 3), b=INPUTS[kind]())
    assert short == long


@pytest.mark.parametrize(
    ("count", "names"), [(0, "ba"), (1, "a"), (1, "c"), (1, ""), (3, ""), (2, "b"), (0, "abc")]
)
def test_each_way_to_name_the_inputs(count, names):
    short, long = outcomes(*[A] * count, **{name: A * ord(name) for name in names})
    assert short == long
