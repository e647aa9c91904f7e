"""What goes wrong with drivers and devices. A fault that lasts gets a process of its own."""

import os
import subprocess
import sys
import textwrap

import numpy as np
import pytest
from helpers.backends import device_of, graph_of, noise

import armlab as al
from armlab import ops
from armlab.errors import AllocationError, BackendError
from armlab.runtime.gpu.kernels import KERNELS
from armlab.runtime.gpu.launch import DeviceKernel, Launch, Scratch

IMAGE = noise((3, 5))
DOUBLE = graph_of(lambda x: ops.add(x, x), IMAGE)
PREAMBLE = """
import os, sys, numpy as np, armlab as al
graph = al.Graph()
x = graph.input("x", (3, 5))
graph.output("y", al.ops.add(x, x))
ones = np.ones((3, 5), "uint8")
backend = sys.argv[1]
"""


def python(code, backend, **environment):
    command = [sys.executable, "-c", PREAMBLE + textwrap.dedent(code), backend]
    done = subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_no_driver_is_loaded_until_it_is_asked_for():
    loaded = python("al.compile(graph).run(ones); print(open('/proc/self/maps').read())", "cpu")
    assert "_core" in loaded
    assert not [name for name in ("libOpenCL", "libEGL", "libGLES") if name in loaded]


@pytest.mark.parametrize(
    ("backend", "variable", "value", "cause"),
    [
        ("opencl", "ARMLAB_OPENCL_LIBRARY", "{}/none.so", "ARMLAB_OPENCL_LIBRARY names no library"),
        ("opencl", "OCL_ICD_VENDORS", "{}", "no OpenCL driver is installed. Install"),
        ("opencl", "POCL_DEVICES", "none", "the OpenCL driver finds no device"),
        ("gles", "ARMLAB_EGL_LIBRARY", "libm.so.6", "the EGL library has no egl"),
        ("gles", "__EGL_VENDOR_LIBRARY_DIRS", "{}", "EGL finds no device. Install"),
        ("gles", "MESA_GLES_VERSION_OVERRIDE", "3.0", "compute shaders need GLES 3.1"),
    ],
)
def test_without_a_device_the_plan_and_the_doctor_say_why(
    backend, variable, value, cause, tmp_path
):
    if device_of(backend).is_gpu:
        pytest.skip("hides a device in the ways of PoCL and Mesa")
    code = """
        plan = al.compile(graph, backends=[backend, "cpu"])
        assert (plan.run(ones)["y"] == 2).all() and plan.steps[0].backend == "cpu"
        print(plan.steps[0].reason)
        for fails in (
            lambda: al.compile(graph, backends=[backend]),
            lambda: al.Tensor(x.info, backend),
        ):
            try:
                fails()
            except al.errors.BackendError as error:
                print(error)
        from armlab.cli.doctor import doctor
        doctor([])
    """
    other = "ARMLAB_EGL_LIBRARY" if backend == "opencl" else "ARMLAB_OPENCL_LIBRARY"
    environment = {other: str(tmp_path), variable: value.format(tmp_path), "COLUMNS": "500"}
    assert python(code, backend, **environment).count(cause) == 4


def stand_in(monkeypatch, body, **fields):
    def build(request):
        launch = Launch(
            body, (1,), {}, {"result": request.output, **fields.pop("more", {})}, **fields
        )
        return DeviceKernel("broken", (launch,))

    monkeypatch.setitem(KERNELS, "elementwise", [build])


def test_a_failed_build_gives_its_log(backend, monkeypatch):
    stand_in(monkeypatch, "void compute(WITH int x, int y, int z) { result_store(0, misspelt); }")
    with pytest.raises(BackendError, match=r"(?s)node 'add'.*compiler says:.*misspelt"):
        al.compile(DOUBLE, backends=[backend, "cpu"])


@pytest.mark.parametrize(
    ("fields", "what"),
    [
        ({"group": (1024, 1024, 1)}, "invocations in a group"),
        ({"shared": {"tile": ("float4", 2**26)}}, "bytes of shared memory"),
        ({"iterations": 2**31}, "loop iterations"),
        ({"more": {"huge": Scratch("int32", 2**29)}}, "bytes in one tensor"),
    ],
)
def test_a_launch_past_a_limit_is_refused(backend, monkeypatch, fields, what):
    stand_in(monkeypatch, "", **fields)
    (step,) = al.compile(DOUBLE, backends=[backend, "cpu"]).steps
    assert step.backend == "cpu"
    assert f"{what}, and the device allows" in step.reason


def test_an_allocation_past_the_limit_is_refused(backend):
    rows = device_of(backend).limits.buffer_bytes // 2**20 + 1
    tensor = al.Tensor(al.TensorInfo((rows, 2**20), "uint8"), backend, name="huge")
    with pytest.raises(AllocationError, match=r"'huge'.*past the limit of \d+ for one buffer"):
        tensor.allocate()
    assert tensor.state == "declared"


def test_a_forked_child_gets_errors_and_the_parent_goes_on(backend):
    code = """
        plan = al.compile(graph, backends=[backend])
        plan.run(ones)
        tensor = al.Tensor(x.info, backend)
        tensor.allocate()
        mapping = tensor.map()
        if os.fork() == 0:
            mapping.unmap()
            for fails in (lambda: plan.run(ones), tensor.numpy, lambda: al.ops.abs(tensor)):
                try:
                    fails()
                except al.errors.BackendError as error:
                    print(error)
            del plan, tensor, mapping
            fallback = al.compile(graph, backends=[backend, "cpu"])
            assert (fallback.run(ones)["y"] == 2).all()
            print(fallback.steps[0].reason, flush=True)
            os._exit(0)
        assert os.wait()[1] == 0 and (plan.run(ones)["y"] == 2).all()
    """
    assert python(code, backend).count("cannot be used after a fork") == 4


def test_ctrl_c_still_reaches_python_after_the_driver_has_compiled(backend):
    code = """
        import signal, time
        plan = al.compile(graph, backends=[backend])
        for _ in range(2):
            plan.run(ones)
            try:
                os.kill(os.getpid(), signal.SIGINT)
                time.sleep(20)
            except KeyboardInterrupt:
                print("interrupted")
    """
    assert python(code, backend, POCL_KERNEL_CACHE="0").count("interrupted") == 2


def test_ctrl_c_ends_native_work_again_and_again_after_the_driver_has_compiled(backend):
    code = """
        import signal, threading
        al.compile(graph, backends=[backend]).run(ones)
        slow = al.Graph()
        x = slow.input("x", (1000, 1000))
        for _ in range(50):
            x = al.ops.gaussian_blur(x, 63, 20)
        slow.output("y", x)
        plan = al.compile(slow, backends=["reference"])
        for _ in range(3):
            try:
                threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
                plan.run(np.zeros((1000, 1000), "uint8"))
            except KeyboardInterrupt:
                print("interrupted")
    """
    assert python(code, backend, POCL_KERNEL_CACHE="0").count("interrupted") == 3


@pytest.mark.devices
def test_a_threads_own_gl_context_is_put_back():
    if device_of("gles").is_gpu:
        pytest.skip("makes a context in Mesa's way")
    code = """
        from ctypes import CDLL, c_int, c_void_p
        egl = CDLL("libEGL.so.1")
        for name in ("eglGetPlatformDisplay", "eglCreateContext", "eglGetCurrentContext"):
            getattr(egl, name).restype = c_void_p
        surfaceless, version_3 = 0x31DD, (c_int * 3)(0x3098, 3, 0x3038)
        display = c_void_p(egl.eglGetPlatformDisplay(surfaceless, None, None))
        assert egl.eglInitialize(display, None, None)
        own = egl.eglCreateContext(display, None, None, version_3)
        assert egl.eglMakeCurrent(display, None, None, c_void_p(own))
        assert (al.compile(graph, backends=[backend]).run(ones)["y"] == 2).all()
        print(egl.eglGetCurrentContext() == own)
    """
    assert python(code, "gles").split() == ["True"]


@pytest.mark.devices
def test_gles_without_timestamps_is_timed_by_the_host():
    if device_of("gles").is_gpu:
        pytest.skip("hides an extension in Mesa's way")
    code = """
        profile = al.compile(graph, backends=[backend]).profile(ones, runs=1)
        assert 0 < profile.step_seconds.sum() < profile.run_seconds[0]
        print(profile.devices[backend].has_timestamps, *profile.device_events["kind"])
    """
    printed = python(code, "gles", MESA_EXTENSION_OVERRIDE="-GL_EXT_disjoint_timer_query")
    assert printed.split() == ["False", "transfer", "kernel", "transfer", "wait"]


def test_an_input_that_is_barely_aligned_is_imported_safely(backend):
    floats = np.frombuffer(bytearray(4 + 4 * 64), "float32", offset=4)
    floats[:] = np.arange(64)
    plan = al.compile(graph_of(lambda x: ops.add(x, x), floats), backends=[backend])
    assert np.array_equal(plan.run(floats)["0"], 2 * floats)
