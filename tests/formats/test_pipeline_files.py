import json
from pathlib import Path

import numpy as np
import pytest
from helpers.backends import assert_same, noise

import armlab as al
from armlab import ops
from armlab.graph.graph import structure_of

VERSION_1 = Path(__file__).parent.parent / "saved" / "version-1.json"
IMAGE = noise((12, 16, 3))


def edges(image):
    gray = ops.convert_color(ops.multiply(image, [1.1, 1, 0.9]), "rgb", "gray")
    small = ops.scale(ops.add(gray, np.arange(192, dtype="u1").reshape(12, 16)), factor=0.5)
    return ops.magnitude(*ops.sobel(ops.gaussian_blur(small, 5, 1.2), border="reflect"), "l1")


def edited(tmp_path, change):
    document = json.loads(VERSION_1.read_bytes())
    change(document)
    path = tmp_path / "edited.json"
    path.write_text(json.dumps(document))
    return path


def test_a_file_of_version_1_opens_whole():
    graph = al.load(VERSION_1)
    assert_same(al.compile(graph).run(IMAGE)["arêtes"], edges(IMAGE).numpy())
    assert structure_of(graph).positions["image"] == (10, -20.5)


def test_a_model_saved_as_version_1_keeps_its_weights_labels_and_hint():
    graph = al.load(VERSION_1.with_name("version-1-model.json"))
    seven = np.full((1, 28, 28, 1), -128, np.int8)
    seven[0, 5:7, 7:21] = 127
    for row in range(7, 24):
        seven[0, row, 22 - row // 2 : 24 - row // 2] = 127
    plan = al.compile(graph)
    assert graph.labels["probabilities"][plan.run(seven)["probabilities"].argmax()] == "7"
    assert {step.node for step in plan.steps if step.backend == "reference"} == {"conv2"}


def test_unsupported_operators_saved_as_version_1_keep_their_options():
    graph = al.load(VERSION_1.with_name("version-1-lacking.json"))
    nodes = structure_of(graph).nodes
    assert nodes["a"].parameters["exclusive"] is True
    assert nodes["y"].parameters["custom_options"] == "AQI="
    with pytest.raises(al.ArmlabError, match=r"CUMSUM, in 1 node\s+Mystery, in 1 node"):
        al.compile(graph)


def test_a_model_that_version_1_pinned_to_a_size_keeps_that_size():
    graph, x = (
        al.load(VERSION_1.with_name("version-1-fixed-shape.json")),
        noise((1, 2, 3, 3), "float32"),
    )
    assert_same(*al.compile(graph).run(x).values(), x.reshape(2, 3, 3))
    with pytest.raises(al.ArmlabError, match=r"must therefore be \(any, 2, 3, 3\)"):
        al.compile(graph, shapes={"x": (1, 4, 3, 3)})


def test_a_node_that_did_not_fit_in_version_1_keeps_its_options_and_weights():
    graph = al.load(VERSION_1.with_name("version-1-misfit.json"))
    node = structure_of(graph).nodes["conv_1"]
    assert (node.operator, node.parameters["padding"]) == ("CONV_2D", 1)
    assert graph.constants[node.inputs[1]].shape == (3, 3, 3, 3)
    assert graph.outputs["conv_1"].shape == (1, 1, 1, 3)


def test_a_model_saved_as_version_2_takes_any_size_and_keeps_its_signature():
    graph, x = al.load(VERSION_1.with_name("version-2-model.json")), noise((1, 8, 12, 3), "float32")
    convolved = ops.conv2d(x, graph.constants["t6"], padding="valid")
    expected = ops.scale(convolved, (4, 6), sampling="top_left", float_positions=True)
    half = al.compile(graph, shapes={"image": x.shape}).run(image=x)["half"]
    np.testing.assert_allclose(half, expected.numpy(), rtol=1e-5, atol=1e-3)
    assert graph.metadata.tensor("image").free_axes == (1, 2)
    assert graph.metadata.tensor("half").score_calibration == ((1, 2, -1), (), (1, 1, 0, 0.5))


@pytest.mark.parametrize("saved", sorted(VERSION_1.parent.glob("*.json")), ids=lambda p: p.name)
def test_saving_what_was_loaded_gives_the_same_file(tmp_path, saved):
    al.load(saved).save(tmp_path / "once.json")
    al.load(tmp_path / "once.json").save(tmp_path / "twice.json")
    assert (tmp_path / "once.json").read_bytes() == (tmp_path / "twice.json").read_bytes()


@pytest.mark.parametrize("count", [3, 200])
def test_constants_and_quantisation_survive(tmp_path, count):
    graph, quantization = al.Graph(), al.Quantization(0.1, -3)
    x = graph.input("x", (2,), "int8", quantization=quantization)
    weights = al.Tensor.from_numpy(noise(count, "int8"), quantization=quantization)
    graph.output("joined", ops.concatenate([x, weights]))
    floats = np.append(noise(count, "float32"), np.float32([1e-45, np.inf]))
    graph.output("floats", ops.concatenate([graph.input("y", (1,), "float32"), floats]))
    graph.save(tmp_path / "g.json")
    loaded = al.load(tmp_path / "g.json")
    results = al.compile(loaded).run(np.int8([1, 2]), np.float32([0]))
    assert loaded.outputs["joined"].info.quantization == quantization
    assert_same(results["joined"][2:], weights.numpy())
    assert_same(results["floats"][1:], floats)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it_reads_the_same(tmp_path, encoding):
    document = json.loads(VERSION_1.read_bytes())
    text = json.dumps(document, indent="\t", sort_keys=True, ensure_ascii=False)
    path = tmp_path / "Ma chaîne.JSON"
    path.write_text(text, encoding, newline="\r\n")
    assert_same(al.compile(al.load(path)).run(IMAGE)["arêtes"], edges(IMAGE).numpy())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.update(version=99), "a newer armlab wrote it"),
        (lambda d: d.pop("format"), "not a pipeline file"),
        (lambda d: d["nodes"][0].update(paramters={}), "'paramters' is unknown"),
        (lambda d: d["nodes"][1].update(name="image"), "already has something named 'image'"),
        (lambda d: d["inputs"][0].update(shape=[10**6] * 3), "past the limit"),
        (lambda d: d["inputs"][0].update(dtype="object"), "not an element type"),
        (lambda d: d["constants"][0].update(values=[1]), "does not hold a float32"),
        (lambda d: d["constants"][0].update(values=[1, 1, 1e300]), "does not hold a float32"),
        (lambda d: d["nodes"][0].update(operator="\ud800"), "holds half a character"),
        (lambda d: d.update(nodes=json.loads("[" * 40 + "]" * 40)), "nested past the limit"),
        (lambda d: d["outputs"][0].update(value="gone"), "nothing in the file gives"),
    ],
)
def test_a_malformed_file_is_refused_with_its_cause(tmp_path, change, message):
    with pytest.raises(al.ArmlabError, match=f"edited.json.*{message}"):
        al.load(edited(tmp_path, change))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"operator": "__import__('os')"}, "has no operator"),
        ({"inputs": [None, None]}, "not connected"),
        ({"parameters": {"scale": "much"}}, "scale must be a finite number"),
    ],
)
def test_a_faulty_graph_loads_and_is_kept_but_does_not_compile(tmp_path, fields, message):
    graph = al.load(edited(tmp_path, lambda document: document["nodes"][0].update(fields)))
    with pytest.raises(al.ArmlabError, match=f"node 'multiply': .*{message}"):
        al.compile(graph)
    graph.save(tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_bytes())["nodes"][0].items() >= fields.items()


def test_any_value_in_any_place_gives_a_result_or_an_armlab_error(tmp_path):
    def places(part):
        for key in part if isinstance(part, dict) else range(len(part)):
            yield part, key
            if isinstance(part[key], dict | list):
                yield from places(part[key])

    document, path, refused = json.loads(VERSION_1.read_bytes()), tmp_path / "g.json", 0
    for part, key in list(places(document)):
        kept = part[key]
        for part[key] in (None, True, -1, 10**400, 0.5, "x", [[1], 2], {"a": []}):
            path.write_text(json.dumps(document))
            try:
                al.compile(al.load(path))
            except al.ArmlabError:
                refused += 1
        part[key] = kept
    assert refused > 500


def test_a_number_that_could_not_be_saved_again_is_refused(tmp_path):
    (tmp_path / "a.json").write_bytes(VERSION_1.read_bytes().replace(b"1.2,", b"1e999,"))
    with pytest.raises(al.ArmlabError, match="too large for any float"):
        al.load(tmp_path / "a.json")


@pytest.mark.parametrize("options", [7, "é"])
def test_damaged_options_of_a_custom_operator_are_named(tmp_path, options):
    @al.custom_op("mine")
    class Mine:
        def prepare(self, context, x):
            return x

        def invoke(self, context, inputs, outputs):
            outputs[0][...] = inputs[0]

    fields = {"operator": "mine", "parameters": {"custom_options": options}}
    fields["declared"] = {"types": [{"shape": [1], "dtype": "uint8"}]}
    graph = al.load(edited(tmp_path, lambda document: document["nodes"][-1].update(fields)))
    with pytest.raises(al.ArmlabError, match="not base64"):
        al.compile(graph)


def test_missing_and_cut_files(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"nothing\.json"):
        al.load(tmp_path / "nothing.json")
    (tmp_path / "cut.json").write_bytes(VERSION_1.read_bytes()[:300])
    with pytest.raises(al.ArmlabError, match=r"cut\.json .*JSON is invalid"):
        al.load(tmp_path / "cut.json")
