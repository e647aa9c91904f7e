"""Graphs for the tests of exports."""

import numpy as np

import armlab as al
from armlab import ops

AWKWARD = 'a */ "b"??/ é \\'


class RunningTotal:
    c_flags = "-DSIGN=-1"
    c = """
    const char *invoke(const al_context *context, const al_tensor *in, const al_tensor *out) {
      const float *x = in[0].data, *more = in[1].data;
      float *y = out[0].data, *total = context->state;
      if (x[0] < -1e6f) return "too low";
      for (int64_t i = 0; i < in[0].count; i++)
        y[i] = total[i] += SIGN * context->parameters.gain * x[i] + more[i];
      return NULL;
    }
    """

    def __init__(self, gain: float = 1.0):
        self.gain = gain

    def prepare(self, context, x, more):
        context.state = np.full(x.shape, 3, np.float32)
        return x


def with_custom_operators():
    total = al.custom_op("running_total", dtypes=["float32"])(RunningTotal)
    graph = al.Graph()
    x, ramp = graph.input(AWKWARD, (4, 8), "float32"), np.arange(32, dtype="float32").reshape(4, 8)
    first = total(x, ramp, gain=0.5)
    graph.output("*/", total(first, x, gain=2))
    return graph


def chain(shape=(64, 64), length=3):
    graph = al.Graph()
    value = graph.input("image", shape)
    for _ in range(length):
        value = ops.equalize_histogram(value)
    graph.output("result", value)
    return graph
