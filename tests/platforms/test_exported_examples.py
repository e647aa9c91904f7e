"""The Lab's camera examples, exported for an Arm core, give this machine's answers."""

import numpy as np
import pytest
from helpers.native_builds import aarch64_compiler, run
from helpers.support import program
from platforms.test_exported_programs import build_example

import armlab as al
from armlab.graph.graph import graph_of
from armlab.lab.commands.opening import new_document, open_example
from armlab.lab.examples import EXAMPLES


@pytest.mark.parametrize("name", ["doorbell", "inspection"])
def test_an_example_runs_as_c(name, tmp_path):
    computation = open_example(new_document(), EXAMPLES[name].opened(name)).computation
    graph, (frame,) = graph_of(computation.structure), computation.inputs.values()
    al.compile(graph, target="cortex-a53", threads=1).export(tmp_path)
    with (tmp_path / "compile_flags.txt").open("a") as flags:
        flags.write("\n-O0\n")  # which builds several times sooner
    example = build_example(tmp_path, aarch64_compiler())
    frame.tofile(tmp_path / "in")
    qemu = program("qemu-aarch64", "qemu-user")
    run(qemu, "-cpu", "cortex-a53", example, tmp_path / "in", tmp_path / "out")
    results = al.compile(graph).run(frame)
    assert results["count"] > 1
    with (tmp_path / "out").open("rb") as written:
        for expected in results.values():
            found = np.fromfile(written, expected.dtype, expected.size)
            np.testing.assert_allclose(found, expected.ravel(), atol=0.01)
