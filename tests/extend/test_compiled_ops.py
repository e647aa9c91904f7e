import linecache
import sys

import numpy as np
import pytest
from helpers.backends import device_of, graph_of
from helpers.support import program

import armlab as al
from armlab import ops
from armlab.errors import CompileError, MismatchError

X = np.arange(-30, 33, dtype="float32").reshape(7, 9)


@pytest.fixture(autouse=True)
def compiler():
    program("cc", "gcc")


def test_c_with_intrinsics_runs_with_no_python():
    @al.custom_op("ramp")
    class Ramp:
        c = r"""
        #if defined(__ARM_NEON)
        #include <arm_neon.h>
        #define SCALE4(y, x, k) vst1q_f32(y, vmulq_n_f32(vld1q_f32(x), k))
        #else
        #include <immintrin.h>
        #define SCALE4(y, x, k) _mm_storeu_ps(y, _mm_mul_ps(_mm_loadu_ps(x), _mm_set1_ps(k)))
        #endif
        const char *invoke(const al_context *c, const al_tensor *in, const al_tensor *out) {
          const float *x = in[0].data, *ramp = c->state;
          float *y = out[0].data;
          if (c->parameters.fail || in[1].data) return "it was told to fail";
          int64_t i = 0;
          for (; i + 4 <= in[0].count; i += 4) SCALE4(y + i, x + i, c->parameters.gain);
          for (; i < in[0].count; i++) y[i] = x[i] * c->parameters.gain;
          for (i = 0; i < in[0].count; i++) y[i] += ramp[i % in[0].shape[1]] + c->parameters.shift;
          return NULL;
        }
        """

        def __init__(self, fail=False, gain=2.0, shift=0): ...

        def prepare(self, context, x, unused=None):
            context.state = np.arange(x.shape[1], dtype="float32")
            return x

    plan = al.compile(graph_of(lambda x: ops.abs(Ramp(ops.negative(x), gain=3, shift=-4)), X))
    assert plan.steps[1].kernel == "ramp_c"
    entered = []
    sys.setprofile(lambda frame, event, _: entered.append(frame.f_code.co_filename))
    try:
        result = plan.run(X)["0"]
    finally:
        sys.setprofile(None)
    assert entered and not [name for name in entered if name.endswith(("hooks.py", "instance.py"))]
    np.testing.assert_array_equal(result, np.abs(-3 * X + np.arange(9) - 4))
    assert (plan.profile(X, runs=2).step_seconds[:, 1] > 0).all()
    plan.resize({"in0": (9, 7)})
    np.testing.assert_array_equal(plan.run(X.T)["0"], np.abs(-3 * X.T + np.arange(7) - 4))
    with pytest.raises(al.ArmlabError, match=r"'ramp'.*it was told to fail"):
        Ramp(X, fail=True)
    with pytest.raises(TypeError, match="it takes float32, not uint8"):
        Ramp(X.astype("uint8"))


def test_checking_finds_a_write_past_the_end():
    @al.custom_op("spill")
    class Spill:
        c = """const char *invoke(const al_context *c, const al_tensor *in, const al_tensor *out) {
          memset(out[0].data, 0, 4 * out[0].count + 4);
          return NULL;
        }"""

        def prepare(self, context, x):
            return x

    with pytest.raises(al.ArmlabError, match="4 bytes outside its output"):
        Spill.check(np.zeros_like, X)


@pytest.mark.parametrize(
    ("language", "head"),
    [
        ("c", "const char *invoke(const al_context *c, const al_tensor *i, const al_tensor *o)"),
        ("opencl", "kernel void invoke(global const float *x, global float *y)"),
    ],
)
def test_a_compilers_error_has_the_line_of_the_cell(language, head, monkeypatch):
    if language == "opencl":
        device_of("opencl")
    cell = f"""# a cell
@al.custom_op("broken")
class Broken:
    def prepare(self, context, x): return x
    {language} = '''
    {head} {{
      int fine = 1;
      fine += mistyped;
    }}'''
"""
    monkeypatch.setitem(linecache.cache, "/in/1.py", (0, None, cell.splitlines(True), "/in/1.py"))
    with pytest.raises(CompileError, match=r"cell:8:\d+.*mistyped.*\n +8 \| +fine \+= mistyped;"):
        exec(compile(cell, "/in/1.py", "exec"), {"al": al})


@pytest.mark.devices
def test_opencl_c_is_queued_between_armlabs_own_kernels():
    device_of("opencl")

    @al.custom_op("rows", outputs=["scaled", "row"])
    class Rows:
        opencl = """
        kernel void invoke(global const float *x, global float *y, global int *row, float gain) {
          size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);
          y[i] = x[i] * gain;
          row[i] = get_global_id(1);
        }
        """

        def __init__(self, gain=2.0): ...

        def prepare(self, context, x):
            context.global_size = x.shape[::-1]
            return x, al.TensorInfo(x.shape, "int32")

    rows = np.indices(X.shape)[0]
    graph = graph_of(lambda x: (lambda y, row: (ops.abs(y), row))(*Rows(ops.abs(x), -3)), X)
    plan = al.compile(graph, backends=["opencl"], options={"opencl": {"import_memory": False}})
    np.testing.assert_equal(list(plan.run(X).values()), [3 * np.abs(X), rows])
    assert [s.kernel for s in plan.steps if s.operator == "transfer"].count("upload") == 1
    step = al.compile(graph).steps[1]
    assert (step.kernel, step.refusals) == ("rows_opencl", (("cpu", "rows has no code for it"),))
    np.testing.assert_array_equal(Rows(X)[0].numpy(), 2 * X)
    with pytest.raises(TypeError, match="'x' is uint8, so invoke needs a pointer to uchar"):
        Rows(X.astype("uint8"))


@pytest.mark.devices
def test_one_check_covers_every_language():
    device_of("opencl")

    class Twice:
        c = """const char *invoke(const al_context *c, const al_tensor *in, const al_tensor *out) {
          for (int i = 0; i < in->count; i++) ((float *)out->data)[i] = 2 * ((float *)in->data)[i];
          return NULL;
        }"""
        opencl = """kernel void invoke(global const float *x, global float *y) {
          y[get_global_id(0)] = 2 * fabs(x[get_global_id(0)]);
        }"""

        def prepare(self, context, x):
            return x

        def invoke(self, context, inputs, outputs):
            outputs[0][...] = 2 * inputs[0]

    twice = al.custom_op("twice")(Twice)
    assert twice.check(lambda x: 2 * x, np.abs(X)) == {"python": 0, "c": 0, "opencl": 0}
    with pytest.raises(MismatchError, match="in opencl differs in 30 of 63"):
        twice.check(lambda x: 2 * x, X)
