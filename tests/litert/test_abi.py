"""The structs that armlab copies from LiteRT have each field where the installed LiteRT has it.

A delegate reads them, and they must say what the interpreter's public methods say. The functions
and the buffer handles in them are used by test_inside_litert.py. Pass both before adding a release.
"""

import tomllib
from importlib import metadata
from pathlib import Path

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter
from packaging.requirements import Requirement

from armlab import litert
from armlab._native import litert_abi as abi
from armlab.errors import BackendError
from armlab.formats.tflite.writer import Writer
from armlab.litert import callbacks

TYPES = {"float32": 1, "int8": 9}  # TfLiteType
MAPPED, IN_THE_ARENA = 1, 2  # TfLiteAllocationType


def model():
    m = Writer()
    x = m.input((2, 3), "int8", (0.5, -7), "x")
    y, z = m.tensor((2, 3), "float32", name="y"), m.output((2, 3), "float32", name="z")
    m.operator("DEQUANTIZE", [x], [y])
    m.operator("ADD", [y, m.constant(np.float32([1, 2, 3]), name="offsets")], [z], "Add")
    m.tensor((5,), "float32", name="state", is_variable=True)
    return m


def test_each_field_says_what_the_interpreter_says(write, monkeypatch):
    path, seen = write(model()), {}
    delegate = litert.delegate(path)
    prepare, add_kernel = delegate._handler.prepare, delegate._handler.add_kernel

    def read_subset(key, context, subset):
        seen["subset"] = [
            abi.integers(each) for each in (subset.nodes, subset.inputs, subset.outputs)
        ]
        add_kernel(key, context, subset)

    def read_context(key, context):
        seen["threads"], seen["tensors"] = (
            context.recommended_num_threads,
            [
                (
                    abi.ffi.string(t.name).decode(),
                    t.type,
                    abi.integers(t.dims),
                    (t.scale, t.zero_point),
                    t.bytes,
                )
                for t in (context.tensors[index] for index in range(context.tensors_size))
            ],
        )
        x, _, _, offsets, state = (context.tensors[index] for index in range(5))
        seen["offsets"] = np.frombuffer(abi.ffi.buffer(offsets.data, offsets.bytes), "f4").tolist()
        seen["places"] = x.allocation_type, offsets.allocation_type
        seen["flags"] = x.buffer_handle, x.data_is_stale, x.is_variable, state.is_variable
        prepare(key, context)

    monkeypatch.setattr(delegate._handler, "add_kernel", read_subset)
    monkeypatch.setattr(delegate._handler, "prepare", read_context)
    interpreter = Interpreter(str(path), experimental_delegates=[delegate], num_threads=3)
    interpreter.allocate_tensors()
    assert seen == {
        "subset": [(0, 1), (0, 3), (2,)],
        "threads": 3,
        "tensors": [
            (
                d["name"],
                TYPES[dtype.name],
                tuple(d["shape"]),
                d["quantization"],
                d["shape"].prod() * dtype.itemsize,
            )
            for d in interpreter.get_tensor_details()
            for dtype in [np.dtype(d["dtype"])]
        ],
        "offsets": [1, 2, 3],
        "places": (IN_THE_ARENA, MAPPED),
        "flags": (abi.NO_HANDLE, False, False, True),
    }


@pytest.mark.parametrize("version", ["2.3.9", "2.5.0", "2.40.0", "3.4.0"])
def test_another_version_is_refused_before_any_struct_is_shared(version, write, monkeypatch):
    path = write(model())
    monkeypatch.setattr(metadata, "version", lambda name: version)
    monkeypatch.delattr(callbacks, "new_delegate")
    with pytest.raises(BackendError, match=f"LiteRT {version}: pip install"):
        litert.delegate(path)


def test_the_extra_installs_only_the_releases_that_are_known():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))
    (wanted,) = map(Requirement, project["project"]["optional-dependencies"]["litert"])
    releases = [f"{major}.{minor}" for major in range(1, 5) for minor in range(30)]
    assert tuple(wanted.specifier.filter(releases)) == abi.RELEASES
