"""LiteRT as the judge of results. Its kernel sets round differently, so any one may agree."""

import warnings

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

import armlab as al
from armlab.formats.registry import read_graph
from armlab.graph.graph import graph_of

PLAIN = (OpResolverType.BUILTIN_REF, OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES)
EVERY = (*PLAIN, OpResolverType.AUTO)


def load(data):
    return graph_of(read_graph(data, "model.tflite"))


def litert(data, kernels=PLAIN[1], shapes=()):
    """A function that runs the model, whose variables persist between calls."""
    with warnings.catch_warnings(action="ignore"):
        interpreter = Interpreter(model_content=data, experimental_op_resolver_type=kernels)
    for given, shape in zip(interpreter.get_input_details(), shapes, strict=False):
        interpreter.resize_tensor_input(given["index"], shape)
    interpreter.allocate_tensors()

    def run(*arrays):
        for given, array in zip(interpreter.get_input_details(), arrays, strict=True):
            interpreter.set_tensor(given["index"], np.array(array, order="C"))
        interpreter.invoke()
        return [interpreter.get_tensor(each["index"]) for each in interpreter.get_output_details()]

    return run


def opinions(data, inputs, kernel_sets=PLAIN):
    """For each output, its value from each kernel set that can run the model."""
    found, refusal = [], None
    for kernels in kernel_sets:
        try:
            found.append(litert(data, kernels, [x.shape for x in inputs])(*inputs))
        except RuntimeError as error:
            refusal = error
    assert found, refusal
    return list(zip(*found, strict=True))


def assert_agrees(ours, theirs, what, steps=1, share=1e-4):
    """Within `steps` for 8 and 16 bits, exactly for wider integers, and within a share of the
    largest magnitude for floats."""
    assert (ours.dtype, ours.shape) == (theirs[0].dtype, theirs[0].shape), what
    wide = ours.astype(np.result_type(ours.dtype, float))
    gap = min(np.nan_to_num(np.abs(wide - each), nan=np.inf).max() for each in theirs)
    if ours.dtype.kind in "fc":
        allowed = share * max(np.abs(theirs[0]).max(), 1e-3)
    else:
        allowed = steps if ours.dtype.itemsize <= 2 else 0
        if ours.size >= 2000:
            assert min(abs((wide - each).mean()) for each in theirs) <= 0.2, f"{what} is biased"
    assert gap <= allowed, f"{what} is off by {gap:.3g}; {allowed:.3g} is allowed"


def run(graph, *inputs, **options):
    return list(al.compile(graph, **options).run(*inputs).values())
