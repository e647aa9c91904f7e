"""The device kernels against the reference, and under Oclgrind."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from gpu import cases, image_cases
from helpers.backends import device_of, graph_of
from helpers.support import missing

import armlab as al
from armlab.runtime.gpu.kernels import KERNELS
from armlab.runtime.gpu.launch import DeviceKernel


@pytest.mark.parametrize("name", cases.CASES)
def test_kernel_matches_the_reference(name, backend):
    cases.check(name, backend)


@pytest.mark.devices
def test_every_kernel_has_a_case_for_oclgrind(monkeypatch):
    unused = {kernel for kernels in KERNELS.values() for kernel in kernels}

    def watched(kernel):
        def answer(request):
            if isinstance(made := kernel(request), DeviceKernel):
                unused.discard(kernel)
            return made

        return answer

    for primitive, kernels in KERNELS.items():
        monkeypatch.setitem(KERNELS, primitive, [watched(kernel) for kernel in kernels])
    of_images = [next(listed()) for listed in image_cases.IMAGE_CASES.values()]
    for build, *arrays in [*cases.CASES.values(), *of_images]:
        al.compile(graph_of(build, *arrays), backends=[device_of("opencl").backend, "cpu"])
    assert not unused


@pytest.mark.devices
def test_opencl_kernels_are_clean_under_oclgrind(tmp_path):
    driver = next(Path("/usr/lib").glob("oclgrind/liboclgrind-rt-icd.so"), None)
    if driver is None:
        missing("needs Oclgrind (Debian package oclgrind)")
    (tmp_path / "oclgrind.icd").write_text(f"{driver}\n")
    log = tmp_path / "faults.log"
    environment = os.environ | {
        "OCL_ICD_VENDORS": str(tmp_path),
        "OCLGRIND_LOG": str(log),
        "OCLGRIND_CHECK_API": "1",
        "OCLGRIND_DATA_RACES": "1",
        "PYTHONPATH": str(Path(cases.__file__).parents[1]),
    }
    command = [sys.executable, cases.__file__]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    assert (result.returncode, result.stderr) == (0, "")
    assert "Oclgrind" in result.stdout
    assert log.read_text() == ""  # it exits with 0 after a fault
