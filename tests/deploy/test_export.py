"""What an export writes. tests/platforms builds and runs it."""

import re

import pytest
from helpers.backends import device_of, edges, graph_of, noise
from helpers.exports import AWKWARD, chain, with_custom_operators
from helpers.extending import Recorder

import armlab as al
from armlab.deploy.c_text import c_string
from armlab.deploy.sources import Kernel, installed_sources, run_functions, units_for
from armlab.errors import ArgumentError, BackendError, FileError


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


@pytest.fixture(scope="module")
def plan():
    return al.compile(graph_of(edges, noise((48, 64, 3))), target="cortex-a72", threads=1)


def test_the_footprint_is_that_of_the_header_and_the_image(tmp_path):
    plan = al.compile(al.sample_model("digits_int8"), target="cortex-a76", threads=1)
    header = (plan.export(tmp_path) / "model.h").read_text()
    footprint = plan.footprint
    exact_ram, exact_flash = (
        sum(part.bytes for part in parts if part.basis == "exact")
        for parts in (footprint.ram_parts, footprint.flash_parts)
    )
    assert f"#define MODEL_MEMORY_BYTES {exact_ram}\n" in header
    assert (tmp_path / "model_image.c").read_text().count("\\") == exact_flash
    assert exact_ram < footprint.ram and exact_flash < footprint.flash
    assert re.search(r"code +[\d,]+  an estimate", str(footprint))
    (given,) = plan.inputs.values()
    assert f"#define MODEL_INPUT_0_RANK {len(given.shape)}\n" in header


def test_the_code_and_the_stack_are_those_of_the_plans_kernels():
    def parts(build):
        graph = graph_of(build, noise((48, 64, 3)))
        footprint = al.compile(graph, target="cortex-m4").footprint
        return {part.name: part.bytes for part in (*footprint.ram_parts, *footprint.flash_parts)}

    once, more = parts(al.ops.gaussian_blur), parts(edges)
    twice = parts(lambda x: al.ops.gaussian_blur(al.ops.gaussian_blur(x)))
    assert once["code"] == twice["code"] < more["code"]
    assert parts(al.ops.histogram)["stack"] < once["stack"] == twice["stack"]


def test_the_arena_reuses_the_input_and_the_output():
    plan = al.compile(chain((256, 256)), threads=1)
    assert plan.working_bytes >= 3 * 256 * 256
    assert plan.footprint.ram_parts[0].bytes < 2.1 * 256 * 256


def test_a_footprint_says_what_it_leaves_out():
    footprint = al.compile(with_custom_operators()).footprint
    assert len(footprint.left_out) == 1
    assert "RAM, of what can be counted" in str(footprint)
    assert "operator running_total" in str(footprint)


def test_only_the_plans_kernels_are_there(plan, tmp_path):
    files = contents(plan.export(tmp_path))
    sources = b"".join(text for path, text in files.items() if path.endswith(".c")).decode()
    defined = re.findall(r"^const model_al_kernel model_al_kernel_(\w+) =", sources, re.MULTILINE)
    assert sorted(defined) == sorted({step.kernel for step in plan.steps} - {"alias"})
    assert not [path for path in files if "convolution" in path and path.endswith(".c")]


def test_every_kernel_can_be_taken_from_its_table():
    for file in ("kernels.c", "reference.c"):
        tables = {path: text for path, text in installed_sources().items() if path.endswith(file)}
        tables = {path: text for path, text in tables.items() if path.startswith("primitives/")}
        names = [name for path in tables for name in run_functions(path)]
        assert len(names) == len(set(names)) > 20
        for path, text in tables.items():
            table = text[text.index("\nconst al_kernel ") :]
            assert list(run_functions(path)) == re.findall(r'"(\w+)"', table)


def test_each_kernel_comes_with_the_sources_that_it_calls():
    sources = installed_sources()
    defined = re.compile(r"^(?!static|AL_INLINE)\w[\w *]* \*?(al_\w+)\(", re.MULTILINE)
    paths = [path for path in sources if re.fullmatch(r"primitives/.*\.c", path)]
    homes = {name: path for path in paths for name in defined.findall(sources[path])}
    assert homes["al_write_element"] == "primitives/element.c"
    for path in paths:
        isa, primitive = "reference" if "reference" in path else "neon", path.split("/")[-2]
        for name in run_functions(path):
            copied = {unit.path for unit in units_for([Kernel(primitive, isa, name)], 1)}
            text = "".join(sources[each] for each in copied if each in paths)
            assert {homes.get(call, path) for call in re.findall(r"al_\w+", text)} <= copied


def test_names_stay_text(tmp_path):
    assert c_string(AWKWARD + "\n") == r'"a */ \042b\042\077\077/ \303\251 \134\012"'
    for path, data in contents(al.compile(with_custom_operators()).export(tmp_path)).items():
        assert AWKWARD.encode() not in data, path


@pytest.mark.parametrize("name", ["", "my model", "../up", "1st", "é", "string", "al_x", None])
def test_a_name_that_c_cannot_take_is_refused(plan, tmp_path, name):
    with pytest.raises(ArgumentError, match="name"):
        plan.export(tmp_path, name)
    assert contents(tmp_path) == {}


def test_an_operator_in_python_is_refused_by_its_node(tmp_path):
    @al.custom_op("copy_in_python")
    class Copy:
        def prepare(self, context, x):
            return x

        def invoke(self, context, inputs, outputs):
            outputs[0][...] = inputs[0]

    plan = al.compile(graph_of(Copy, noise((4, 4))))
    for attempt in (lambda: plan.export(tmp_path), lambda: plan.footprint):
        with pytest.raises(BackendError, match=f"node '{plan.steps[0].node}'.*in Python"):
            attempt()


def test_a_delegates_step_is_refused_by_its_node(tmp_path):
    plan = al.compile(chain(length=1), backends=[Recorder("equalize_histogram", name="npu"), "cpu"])
    for use in (lambda: plan.export(tmp_path / "out"), lambda: plan.footprint):
        with pytest.raises(BackendError, match=r"node 'equalize_histogram'.* it runs on npu"):
            use()
    assert not (tmp_path / "out").exists()


@pytest.mark.devices
def test_a_step_on_a_gpu_is_refused_by_its_node(tmp_path):
    device_of("opencl")
    plan = al.compile(graph_of(al.ops.gaussian_blur, noise((16, 16))), backends=["opencl"])
    with pytest.raises(BackendError, match=r"node 'gaussian_blur.*on opencl"):
        plan.export(tmp_path)


def test_exporting_again_replaces_the_export_and_nothing_else(plan, tmp_path):
    (tmp_path / "used").mkdir()
    (tmp_path / "used/main.c").write_text("mine")
    al.compile(chain()).export(tmp_path / "used")
    again, fresh = (contents(plan.export(tmp_path / each)) for each in ("used", "new/folder"))
    assert again == fresh | {"main.c": b"mine"}


@pytest.mark.parametrize("exported_before", [False, True])
@pytest.mark.parametrize("file", ["README.md", "model.h"])
def test_a_users_file_is_never_overwritten(plan, tmp_path, file, exported_before):
    if exported_before:
        al.compile(chain()).export(tmp_path)
    (tmp_path / file).write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(FileError, match=file):
        plan.export(tmp_path)
    assert contents(tmp_path) == before


def test_a_folder_holds_one_export_and_a_file_holds_none(plan, tmp_path):
    plan.export(tmp_path, "first")
    with pytest.raises(FileError, match="holds the export 'first'"):
        plan.export(tmp_path, "second")
    with pytest.raises(FileError, match="cannot export"):
        plan.export(tmp_path / "first.h")
