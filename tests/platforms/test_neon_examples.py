"""The NEON in the course and the manual, built for aarch64 and run under qemu."""

import ast
import re
import subprocess
from importlib.resources import files

import numpy as np
import pytest
from helpers.backends import noise
from helpers.extending import tutorial
from helpers.lessons import read_lesson
from helpers.support import program

COUNT = 16 * 5 + 7

# Runs `invoke` from standard input to standard output. It fails if the byte after the end changes.
MAIN = """
#include <stdio.h>
int main(void) {
  static ELEMENT x[COUNT], y[COUNT + 1];
  if (fread(x, sizeof *x, COUNT, stdin) != COUNT) return 1;
  const al_context context = {.parameters = {0, PARAMETER}};
  if (invoke(&context, &(al_tensor){x, COUNT}, &(al_tensor){y, COUNT})) return 1;
  return fwrite(y, sizeof *y, COUNT, stdout) != COUNT || y[COUNT];
}
"""


def run_on_arm(python, given, member, value, folder):
    """The assembly of the one NEON kernel in `python`, and what it makes of `given`."""
    texts = (node.value for node in ast.walk(ast.parse(python)) if isinstance(node, ast.Constant))
    (kernel,) = (text for text in texts if "<arm_neon.h>" in str(text))
    prelude = (files("armlab.runtime.extend") / "custom_op.h").read_text("utf-8")
    (folder / "kernel.c").write_text(prelude + kernel + MAIN)
    macros = {
        "AL_PARAMETERS": f"{member};",
        **dict.fromkeys(("AL_MESSAGE_AT", "AL_MESSAGE_BYTES", "AL_FAILED"), 8),
        "ELEMENT": {"uint8": "uint8_t", "float32": "float"}[given.dtype.name],
        "COUNT": given.size,
        "PARAMETER": value,
    }
    # Nothing is vectorised at -O1, so any vector instruction is the example's own.
    gcc = program("aarch64-linux-gnu-gcc", "gcc-aarch64-linux-gnu")
    flags = ["-O1", "-Wall", "-Werror", "-static", "-save-temps"]
    flags += [f"-D{name}={text}" for name, text in macros.items()]
    subprocess.run([gcc, *flags, "kernel.c", "-o", "kernel"], cwd=folder, check=True)
    qemu = [program("qemu-aarch64", "qemu-user"), "-cpu", "cortex-a53", folder / "kernel"]
    done = subprocess.run(qemu, input=given.tobytes(), capture_output=True, check=True)
    return (folder / "kernel.s").read_text(), np.frombuffer(done.stdout, given.dtype)


@pytest.mark.parametrize("amount", [0, 100, 255])
def test_the_last_lessons_kernel(amount, tmp_path):
    code = "\n".join(cell.source for cell in read_lesson(10).cells if cell.cell_type == "code")
    pixels = noise(COUNT)
    assembly, result = run_on_arm(code, pixels, "int32_t amount", amount, tmp_path)
    assert re.search(r"uqadd\s+v\d+\.16b", assembly)
    assert result.tolist() == np.minimum(pixels.astype(int) + amount, 255).tolist()


def test_the_manuals_kernel(tmp_path):
    values = noise(COUNT, "float32")
    assembly, result = run_on_arm(tutorial("arm_neon.h"), values, "float gain", 3, tmp_path)
    assert re.search(r"fmul\s+v\d+\.4s", assembly)
    assert result.tolist() == (values * 3).tolist()
