"""What the specifications forbid or leave out, and PoCL and llvmpipe let pass."""

import subprocess

import pytest
from gpu import cases, image_cases
from gpu.test_faults import python
from gpu.test_troubled_drivers import build_driver
from helpers.backends import device_of, graph_of
from helpers.support import program

from armlab.compiler.driver import compile_graph
from armlab.graph.graph import structure_of
from armlab.graph.inference import infer
from armlab.runtime.backends import find_backends
from armlab.runtime.gpu.launch import DeviceKernel
from armlab.runtime.gpu.source import group_shape, program_source

# Each command checks many files. The first is Khronos's own front end.
STRICT_COMPILERS = {
    "gles": ("glslangValidator", "glslang-tools", ".comp", ""),
    "opencl": (
        "clang",
        "clang",
        ".cl",
        "-cl-std=CL1.2 -target spir -fsyntax-only -pedantic-errors",
    ),
}


def launches_on(backend):
    """Each launch of each case, with how many of its step's inputs are not constant."""
    backends = find_backends([device_of(backend).backend, "cpu"], None, [])
    of_images = [case for listed in image_cases.IMAGE_CASES.values() for case in listed()]
    for build, *arrays in [*cases.CASES.values(), *of_images]:
        structure = structure_of(graph_of(build, *arrays))
        wanted = dict.fromkeys(structure.outputs.values())
        compiled = compile_graph(structure, infer(structure), wanted, backends)
        for step, kernel in zip(compiled.steps, compiled.kernels, strict=True):
            computed = sum(compiled.tensors[name].kind != "constant" for name in step.inputs)
            for launch in kernel.code.launches if isinstance(kernel.code, DeviceKernel) else ():
                yield launch, computed


@pytest.mark.parametrize("backend", STRICT_COMPILERS)
def test_every_kernel_passes_a_strict_compiler_within_the_least_limits(backend, tmp_path):
    name, package, suffix, flags = STRICT_COMPILERS[backend]
    device, sources = device_of(backend), set()
    for launch, computed_inputs in launches_on(backend):
        sources.add(program_source(launch, device))
        x, y, z = group_shape(launch, device)
        assert x * y * z <= 128 and z <= 64
        assert launch.shared_bytes <= 16384
        most = 4 + (backend == "opencl" and "residual" in launch.bindings)  # GLES promises four
        assert len(launch.bindings) <= most or computed_inputs > 2, list(launch.bindings)
    for number, source in enumerate(sources):
        (tmp_path / f"{number}{suffix}").write_text(source)
    command = [program(name, package), *flags.split(), *tmp_path.iterdir()]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert len(sources) > 50


@pytest.mark.parametrize("backend", ["opencl", "gles"])
def test_a_driver_that_gives_only_what_is_promised_runs_a_plan(backend, tmp_path):
    code = """
        graph.output("z", al.ops.abs(al.ops.add(al.ops.erode(x), x)))
        results = al.compile(graph, backends=[backend]).run(ones)
        print(results["y"].sum(), results["z"].sum())
    """
    driver = build_driver("strict_driver.c", backend, tmp_path)
    assert python(code, backend, **driver).split() == ["30", "30"]
