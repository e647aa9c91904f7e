"""What small boards' GPUs do and PoCL and llvmpipe never do, played by troubled_driver.c."""

import subprocess
from pathlib import Path

import pytest
from gpu.test_faults import python
from helpers.backends import device_of
from helpers.support import program

pytestmark = pytest.mark.devices


def build_driver(source, backend, folder):
    """The environment in which the library of this source stands in front of the real one."""
    if device_of(backend).is_gpu:
        pytest.skip("stands in front of PoCL and Mesa")
    library, real = folder / "driver.so", "libOpenCL" if backend == "opencl" else "libEGL"
    command = [program("cc", "gcc"), "-shared", "-fPIC", Path(__file__).with_name(source)]
    command += ["-o", library, "-ldl", "-Wl,--no-as-needed", f"-l:{real}.so.1"]
    subprocess.run(command, check=True)
    return {"ARMLAB_OPENCL_LIBRARY" if backend == "opencl" else "ARMLAB_EGL_LIBRARY": str(library)}


@pytest.fixture
def gles(tmp_path):
    return build_driver("troubled_driver.c", "gles", tmp_path)


def test_opencl_uses_fma_only_where_the_device_has_it(tmp_path):
    driver = build_driver("troubled_driver.c", "opencl", tmp_path)
    code = """
        near_one = np.float32([[1 + 2**-12]])  # only a fused square keeps its 2^-24
        graph = al.Graph()
        x = graph.input("x", (1, 1), "float32")
        graph.output("y", al.ops.fully_connected(x, near_one, [-1 - 2**-11]))
        print(al.compile(graph, backends=[backend]).run(near_one)["y"].item() * 2**24)
    """
    assert float(python(code, "opencl", **driver)) == 1
    assert float(python(code, "opencl", **driver, NO_FMA="1")) == 0


def test_a_driver_that_copies_host_memory_allocates_its_own_and_copies_are_shown(tmp_path):
    code = """
        assert not al.devices(backend)[0].shares_memory
        tensor = al.Tensor(al.TensorInfo((3, 5), "uint8"), backend=backend)
        tensor.allocate()
        with tensor.map() as view:
            view[...] = 7
        doubled = al.ops.add(tensor, tensor)
        for _ in range(2):
            with doubled.map("read") as kept:
                pass
        events = al.memory.events()
        del doubled
        assert (kept == 14).all() and (view == 7).all()
        assert (al.compile(graph, backends=[backend]).run(ones)["y"] == 2).all()
        print(*(event.detail for event in events if event.kind == "copy"), sep=",")
    """
    driver = build_driver("troubled_driver.c", "opencl", tmp_path)
    probe, *buffers, copies = python(code, "opencl", **driver, MALI="1").strip().splitlines()
    assert (probe, set(buffers)) == ("USE", {"ALLOC"})
    assert copies == "to the device,from the device"


def test_a_reset_fails_the_run_and_all_later_use(gles):
    code = """
        plan = al.compile(graph, backends=[backend])
        assert (plan.run(ones)["y"] == 2).all()
        os.environ["RESET"] = "1"
        for _ in range(2):
            try:
                plan.run(ones + 1)
            except al.errors.BackendError as error:
                print(error)
            os.environ.pop("RESET", None)
    """
    assert python(code, "gles", **gles).count("the GPU was reset") == 2


def test_times_across_a_jump_of_the_clock_are_dropped(gles):
    code = """
        plan = al.compile(graph, backends=[backend])
        os.environ["DISJOINT"] = "1"
        spoiled = plan.profile(ones, runs=1)
        del os.environ["DISJOINT"]
        for profile in (spoiled, plan.profile(ones, runs=1)):
            print(profile.dropped > 0, profile.step_seconds[0, 1] > 0)
    """
    assert python(code, "gles", **gles).split() == ["True", "False", "False", "True"]


def test_a_long_launch_is_cut_and_submitted_in_pieces_for_panfrost(gles):
    code = """
        rng = np.random.default_rng(0)
        image = rng.integers(-2, 3, (2, 64, 64, 64)).astype("f4")
        weights = rng.integers(-2, 3, (64, 3, 3, 64)).astype("f4")
        graph = al.Graph()
        graph.output("y", al.ops.conv2d(graph.input("x", image.shape, "float32"), weights))
        ours = al.compile(graph, backends=[backend]).run(image)["y"]
        assert np.array_equal(ours, al.compile(graph).run(image)["y"])
    """
    submissions = [
        each.split() for each in python(code, "gles", **gles, PANFROST="1").split("flush")
    ]
    groups = [sum(int(word.removeprefix("groups=")) for word in each) for each in submissions]
    multiply_adds_in_a_group = 64 * 4 * 8 * (3 * 3 * 64)
    assert sum(groups) * multiply_adds_in_a_group == 2 * 64 * 64 * 64 * (3 * 3 * 64)
    assert max(groups) * multiply_adds_in_a_group <= 2**28
