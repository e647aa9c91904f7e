"""What is past a limit is refused at once, and what is below one but too large for the machine
gets an AllocationError. Both are tried with 256 MiB to spare, so neither can fill the memory first.
"""

import json
import os
import re
import resource
import struct
import subprocess
import sys
import zlib
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest

import armlab as al
from armlab import ops
from armlab.errors import AllocationError, GraphError
from armlab.formats.tflite.tables import Table
from armlab.formats.tflite.writer import Writer
from armlab.graph.structure import MAX_NODES

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="caps the memory in Linux's way")

HEAD = '{"format": "armlab-pipeline", "version": 1, "nodes": '


def cap_memory():
    used = int(re.search(r"VmSize:\s*(\d+)", Path("/proc/self/status").read_text())[1]) << 10
    limits = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (used + (256 << 20), limits[1]))
    return limits


@pytest.fixture(autouse=True)
def capped(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    limits = cap_memory()
    yield
    resource.setrlimit(resource.RLIMIT_AS, limits)


def written(name, data, size=0):
    with Path(name).open("wb") as file:
        file.write(data if isinstance(data, bytes) else data.encode())
        file.truncate(size or None)
    return name


def png_that_claims(side):
    def chunk(text):
        return struct.pack(">I", len(text) - 4) + text + struct.pack(">I", zlib.crc32(text))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 6, 0, 0, 0))
    return written("a.png", b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT" + zlib.compress(b"\0")))


def scaled(shape, size):
    graph = al.Graph()
    graph.output("y", ops.scale(graph.input("x", shape), size, "area"))
    return al.compile(graph, threads=1)


def allocated(mebibytes):
    tensor = al.Tensor(al.TensorInfo((mebibytes, 1 << 20), "uint8"))
    tensor.allocate()
    return tensor


def with_nodes(nodes):
    return al.load(written("a.json", f"{HEAD}{json.dumps(nodes)}}}"))


def splits(count):
    fields = {"operator": "split", "inputs": [None], "parameters": {"count": 4096}}
    return with_nodes([{"name": str(number), **fields} for number in range(count)])


PAST_A_LIMIT = {
    "values": lambda: splits(5000),
    "tensor bytes": lambda: allocated(16 * 1024 + 1),
    "pixels": lambda: al.imread(png_that_claims(12_300)),
    "image side": lambda: scaled((1, 2**31 - 1), (1, 4)),
    "file bytes": lambda: al.load(written("a.json", "", 2**31 + 1)),
    "nodes": lambda: al.load(written("a.json", f"{HEAD}[{'{},' * MAX_NODES}{{}}]}}")),
    "nesting": lambda: al.load(written("a.json", HEAD + "[" * 10**6)),
}
TOO_LARGE_HERE = {
    "tensor": lambda: allocated(1024),
    "copy": lambda: allocated(200).numpy(),
    "image": lambda: al.imread(png_that_claims(12_000)),
    "file": lambda: al.load(written("a.tflite", "", 2**30)),
    "text of a file": lambda: al.load(written("a.json", "{{{{", 200 << 20)),
    "tables": lambda: scaled((1, 2**24), (1, 4)),
    "result": lambda: scaled((8, 8), (30_000, 30_000)).run(np.zeros((8, 8), "uint8")),
    "saved image": lambda: al.imwrite("a.png", np.broadcast_to(np.uint8(0), (30_000, 30_000))),
}


def test_a_tiny_model_cannot_make_opening_it_costly():
    """Its constants alone ask for 10**11 additions, which are left to the run."""
    writer = Writer()
    large, pooled = writer.tensor((), "float32"), writer.output((), "float32")
    given = [writer.constant(np.ones((1, 1, 1, 1), "f4")), writer.constant([600, 600])]
    writer.operator("RESIZE_BILINEAR", given, [large], "ResizeBilinear")
    window = {"filter_height": 600, "filter_width": 600, "stride_h": 1, "stride_w": 1}
    writer.operator("AVERAGE_POOL_2D", [large], [pooled], "Pool2D", **window)
    plan = al.compile(al.load(written("a.tflite", writer.pack())))
    assert [step.operator for step in plan.steps] == ["average_pool"]


def test_thousands_of_cycles_take_no_quadratic_work(monkeypatch):
    nodes = [{"name": str(k), "operator": "add", "inputs": ["0", str(k + 1)]} for k in range(2000)]
    graph, made = with_nodes(nodes), Mock(wraps=GraphError)
    monkeypatch.setattr("armlab.graph.inference.GraphError", made)
    with pytest.raises(GraphError, match="in a cycle"):
        al.compile(graph)
    assert made.call_count < 2 * len(nodes)


def test_sparse_weights_cannot_claim_more_nodes_than_the_file_has_bytes():
    writer, level = Writer(), Table("DimensionMetadata", dense_size=10**8)
    sparsity = Table("SparsityParameters", traversal_order=[0], dim_metadata=[level])
    writer.constant(np.ones(1, "int8"), shape=(10**8,), sparsity=sparsity)
    with pytest.raises(al.ArmlabError, match="sparse indices do not fit"):
        al.load(written("a.tflite", writer.pack()))


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_past_a_limit(name):
    with pytest.raises(al.ArmlabError, match=r"the limit (of|is) \d"):
        PAST_A_LIMIT[name]()


@pytest.mark.parametrize("name", TOO_LARGE_HERE)
def test_too_large_for_the_machine(name):
    """In a new process, since the heap that earlier tests freed would be room beyond the cap."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(
        [sys.executable, __file__, name], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


if __name__ == "__main__":
    cap_memory()
    with pytest.raises(AllocationError, match=r"enough memory|no memory|no room"):
        TOO_LARGE_HERE[sys.argv[1]]()
    assert ops.abs(np.int8([-1])).numpy() == 1
