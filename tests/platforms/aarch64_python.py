"""Debian's aarch64 Python with armlab and its packages, unpacked into a folder for qemu."""

import os
import shutil
import sys
import sysconfig
from pathlib import Path

from helpers.native_builds import BUILDS, CHECKOUT, aarch64_compiler, build_for_aarch64, run
from helpers.support import program

SYSROOT = BUILDS / "aarch64-python"
PACKAGES = SYSROOT / "packages"
WHEELS = [
    *("cffi", "click", "flatbuffers", "jinja2", "numpy", "pillow", "rich", "tflite"),
    *("ai-edge-litert", "hypothesis", "opencv-python-headless", "pytest"),
]
# LiteRT reads this file. qemu looks for every path in the sysroot first.
CPU_INFO = """processor\t: {number}
Features\t: fp asimd evtstrm aes pmull sha1 sha2 crc32 atomics fphp asimdhp asimdrdm asimddp
CPU implementer\t: 0x41
CPU architecture: 8
CPU variant\t: 0x4
CPU part\t: 0xd0b
CPU revision\t: 1

"""


def python(*arguments, cpu="cortex-a76"):
    """Runs that Python on an emulated processor, and returns what it printed."""
    qemu = [program("qemu-aarch64", "qemu-user"), "-cpu", cpu, "-L", SYSROOT]
    return run(
        *qemu,
        SYSROOT / "usr/bin/python3",
        *arguments,
        cwd=SYSROOT,
        PYTHONPATH=str(PACKAGES),
        PYTHONHOME=str(SYSROOT / "usr"),
    )


def set_up():
    ready = SYSROOT / "ready"
    pins = (CHECKOUT / "constraints.txt").read_text()
    if not ready.exists() or ready.read_text() != pins:
        shutil.rmtree(SYSROOT, ignore_errors=True)
        _unpack_debian()
        _install_wheels()
        ready.write_text(pins)
    _install_armlab()


def _version():
    return (SYSROOT / "usr/bin/python3").resolve().name.removeprefix("python")


def _unpack_debian():
    """apt works on lists of its own here, so it needs no root and changes nothing."""
    state = SYSROOT / "apt"
    for folder in ("lists/partial", "archives/partial"):
        (state / folder).mkdir(parents=True)
    (state / "status").touch()
    settings = {
        "APT::Architecture": "arm64",
        "APT::Architectures": "arm64",
        "Dir::State::Lists": state / "lists",
        "Dir::State::status": state / "status",
        "Dir::Cache": state,
    }
    apt = [program("apt-get", "apt"), *(f"-o{name}={value}" for name, value in settings.items())]
    run(*apt, "update")
    wanted = ["python3", "libpython3-dev", "libstdc++6"]
    run(*apt, "install", "--yes", "--download-only", "--no-install-recommends", *wanted)
    for package in state.glob("archives/*.deb"):
        run("dpkg", "--extract", package, SYSROOT)
    shutil.rmtree(state)
    for link in SYSROOT.rglob("*"):
        if link.is_symlink() and (target := link.readlink()).is_absolute():
            link.unlink()
            link.symlink_to(SYSROOT / target.relative_to("/"))
    (SYSROOT / "proc").mkdir(exist_ok=True)
    processors = (CPU_INFO.format(number=number) for number in range(os.cpu_count()))
    (SYSROOT / "proc/cpuinfo").write_text("".join(processors))


def _install_wheels():
    platforms = [f"--platform=manylinux_2_{glibc}_aarch64" for glibc in range(17, 37)]
    run(
        *(sys.executable, "-m", "pip", "install", "--only-binary=:all:", "--no-compile"),
        *("--python-version", _version(), "--platform=manylinux2014_aarch64", *platforms),
        *("--target", PACKAGES, "--constraint", CHECKOUT / "constraints.txt", *WHEELS),
    )
    # Compiling here is many times faster than under qemu.
    run(sys.executable, "-m", "compileall", "-q", SYSROOT / f"usr/lib/python{_version()}")
    for name in ("_pytest", "hypothesis", "numpy", "PIL", "tflite"):
        run(sys.executable, "-m", "compileall", "-q", "-x", "/tests/", PACKAGES / name)


def _install_armlab():
    package, bindings = PACKAGES / "armlab", SYSROOT / "_core.c"
    shutil.rmtree(package, ignore_errors=True)
    shutil.copytree(CHECKOUT / "armlab", package)
    (metadata,) = Path(sysconfig.get_path("purelib")).glob("armlab-*.dist-info")
    shutil.copytree(metadata, PACKAGES / metadata.name, dirs_exist_ok=True)
    run(sys.executable, "-m", "compileall", "-q", package)
    run(sys.executable, CHECKOUT / "native/generate_bindings.py", bindings)
    headers = SYSROOT / "usr/include"
    run(
        *(aarch64_compiler(), "-shared", "-fPIC", "-o", package / "_native/_core.abi3.so"),
        *(f"-I{CHECKOUT}/native", f"-I{CHECKOUT}/native/include"),
        *(f"-I{headers}/python{_version()}", "-idirafter", headers),
        *("-DPy_LIMITED_API=0x030B0000", bindings, build_for_aarch64() / "libarmlab.a", "-lm"),
    )
