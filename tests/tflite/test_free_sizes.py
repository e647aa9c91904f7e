"""A model that takes any size gives LiteRT's results at each, also once it is saved or joined."""

import pickle

import numpy as np
import pytest
from helpers.litert_judge import assert_agrees, load, opinions, run
from helpers.support import data_folder

import armlab as al
from armlab import ops
from armlab.errors import ArgumentError, GraphError, ShapeError
from armlab.formats.tflite.writer import Writer
from armlab.graph.graph import structure_of

FREE = (1, -1, -1, 3)
SIZES = [(1, 12, 16, 3), (1, 9, 5, 3)]


class Model(Writer):
    """Its input "x" takes any size. Each method adds operators, and gives their result."""

    def __init__(self, dtype="float32", quantization=None):
        super().__init__()
        self.x = self.input(FREE, dtype, quantization, "x")

    def apply(self, kind, inputs, shape=FREE, dtype="float32", table=None, **options):
        """A list among the `inputs` is a constant."""
        given = [self.constant(each) if isinstance(each, list) else each for each in inputs]
        result = self.tensor(shape, dtype, options.pop("scales", None), options.pop("name", None))
        self.operator(kind, given, [result], table, **options)
        return result

    def weights(self):
        return self.constant(np.random.default_rng(0).normal(size=(3, 3, 3, 3)).astype("f4"))

    def convolution(self, x):
        given = [x, self.weights(), self.constant(np.zeros(3, "f4"))]
        window = {"padding": 1, "stride_h": 1, "stride_w": 1}
        return self.apply("CONV_2D", given, table="Conv2D", name="conv_1", **window)

    def shape(self, x):
        return self.apply("SHAPE", [x], [4], "int32", "Shape", out_type=2)

    def numbers(self, kind, *inputs, count=4, **options):
        return self.apply(kind, inputs, [count], "int32", **options)

    def pick(self, x, *axes):
        return self.numbers("GATHER", self.shape(x), list(axes), count=len(axes))


def valid_convolution(m):
    return m.convolution(m.x)


def reshape(m):
    y = m.convolution(m.x)
    return m.apply("RESHAPE", [y, m.pick(y, 0, 2, 1, 3)])


def reshape_as_keras_does(m):
    first = m.apply(
        "STRIDED_SLICE",
        [m.shape(m.x), [1], [2], [1]],
        [],
        "int32",
        "StridedSlice",
        shrink_axis_mask=1,
    )
    parts = [first, m.constant(-1), m.constant(3)]
    return m.apply(
        "RESHAPE",
        [m.x, m.numbers("PACK", *parts, count=3, table="Pack", values_count=3)],
        (-1, -1, 3),
    )


def resize(m):
    half = m.numbers("FLOOR_DIV", m.pick(m.x, 1, 2), [2], count=2)
    return m.apply("RESIZE_BILINEAR", [m.convolution(m.x), half], table="ResizeBilinear")


def transposed_convolution(m):
    doubled = m.numbers("MUL", m.shape(m.x), [1, 2, 2, 1], table="Mul")
    given = [doubled, m.weights(), m.x]
    return m.apply("TRANSPOSE_CONV", given, table="TransposeConv", stride_h=2, stride_w=2)


def crop(m):
    y = m.convolution(m.x)
    size = m.numbers("MINIMUM", m.shape(y), [-1, 99, 99, -1])
    return m.apply("SUB", [m.apply("SLICE", [m.x, [0, 1, 1, 0], size]), y], table="Sub")


def strided_slice(m):
    stop = m.numbers("SUB", m.shape(m.x), [0, 1, 2, 0], table="Sub")
    given = [m.x, [0, -7, 9, 0], stop, [1, 1, 2, 1]]
    return m.apply("STRIDED_SLICE", given, table="StridedSlice", begin_mask=4, end_mask=8)


def slice_by_offset(m):
    given = [m.x, [0, -7, -1, 0], [1, 3, -2, 3], [1, 1, -1, 1]]
    return m.apply("STRIDED_SLICE", given, table="StridedSlice", offset=True)


def pad_to_a_multiple(m):
    missing = m.numbers(
        "FLOOR_MOD", m.numbers("MUL", m.shape(m.x), [-1], table="Mul"), [1, 8, 8, 1]
    )
    widths = m.apply("PACK", [[0] * 4, missing], [4, 2], "int32", "Pack", values_count=2, axis=1)
    return m.apply("PAD", [m.x, widths])


def squeeze_every_axis_of_one(m):
    return m.apply("PAD", [m.apply("SQUEEZE", [m.x], (), table="Squeeze"), [[0, 1]] * 3], ())


def divide_by_the_height(m):
    height = m.apply("CAST", [m.pick(m.x, 1)], [1])
    return m.apply("DIV", [m.x, height], table="Div")


MODELS = [
    *(valid_convolution, reshape, reshape_as_keras_does, resize, transposed_convolution),
    *(
        crop,
        strided_slice,
        slice_by_offset,
        pad_to_a_multiple,
        squeeze_every_axis_of_one,
        divide_by_the_height,
    ),
]


def packed(build):
    model = Model()
    model.graph.outputs = [build(model)]
    return model.pack()


def noise(shape):
    return np.random.default_rng(0).random(shape, np.float32)


@pytest.mark.parametrize("build", MODELS)
def test_it_agrees_with_litert_at_each_size_and_after_saving(build, tmp_path):
    graph = load(data := packed(build))
    graph.save(tmp_path / "saved.json")
    again = al.load(tmp_path / "saved.json")
    assert structure_of(again).nodes == structure_of(graph).nodes
    assert again.metadata.tensor("x").free_axes == (1, 2)
    assert list(again.outputs) == list(structure_of(graph).outputs)
    plans = [al.compile(each, shapes={"x": SIZES[1]}) for each in (graph, again)]
    for x in map(noise, SIZES):
        (expected,) = opinions(data, [x])
        for plan in plans:
            plan.resize({"x": x.shape})
            assert_agrees(*plan.run(x).values(), expected, str(x.shape))


@pytest.mark.parametrize("build", [reshape, resize, transposed_convolution, pad_to_a_multiple])
def test_litert_as_a_back_end_gets_the_shapes_of_the_plan(build):
    model, graph = load(data := packed(build)), al.Graph()
    x = graph.input("x", SIZES[0], "float32")
    graph.output("y", model(x))
    graph.output("again", model(x))  # whose nodes get other names
    plan = al.compile(pickle.loads(pickle.dumps(graph)), backends=["litert"])
    for x in map(noise, SIZES):
        plan.resize({"x": x.shape})
        for result in plan.run(x).values():
            assert_agrees(result, *opinions(data, [x]), str(x.shape))


def test_a_pipeline_around_it_takes_any_size_too():
    data, graph = packed(resize), al.Graph()
    graph.output("y", load(data)(ops.cast(graph.input("photo", (8, 8, 3)), "float32")))
    photo = np.uint8(noise((20, 30, 3)) * 255)
    (ours,) = run(graph, photo, shapes={"photo": photo.shape})
    assert_agrees(ours, *opinions(data, [np.float32(photo[None])]), "the photo")


def test_shape_arithmetic_takes_no_step():
    plan = al.compile(load(packed(resize)), shapes={"x": SIZES[0]})
    assert [step.operator for step in plan.steps] == ["conv2d", "scale"]


@pytest.mark.parametrize("build", [valid_convolution, reshape, resize])
def test_without_a_size_the_error_asks_for_one(build):
    with pytest.raises(ShapeError) as raised:
        al.compile(load(packed(build)))
    assert str(raised.value) == (
        "conv_1 needs an input at least 3 rows high, not 1. "
        "This model takes any size: pass shapes={'x': (1, ?, ?, 3)}"
    )


def test_a_size_that_is_too_small_is_blamed_on_its_node():
    with pytest.raises(ShapeError, match=r"^node 'conv_1': it needs .* 3 columns wide, not 2"):
        al.compile(load(packed(reshape)), shapes={"x": (1, 5, 2, 3)})


def pooled(dtype, quantization):
    m = Model("int8", (0.5, 0))
    window = dict.fromkeys(["filter_height", "filter_width", "stride_h", "stride_w"], 2)
    y = m.apply(
        "MAX_POOL_2D", [m.x], FREE, dtype, "Pool2D", padding=1, scales=quantization, **window
    )
    m.graph.outputs = [m.apply("DEQUANTIZE", [y])]
    return load(m.pack())


def test_a_node_that_fits_only_later_still_gets_the_files_types():
    x = np.full((1, 2, 2, 3), 10, np.int8)
    assert run(pooled("int8", (2, 1)), x, shapes={"x": x.shape})[0].tolist() == [[[[18] * 3]]]
    with pytest.raises(GraphError, match=r"MAX_POOL_2D \(giving .*int16"):
        al.compile(pooled("int16", (2, 0)), shapes={"x": x.shape})


def test_a_computed_parameter_cannot_be_set_or_follow_the_data():
    structure = structure_of(graph := load(packed(reshape)))
    node = [*structure.nodes.values()][-1]
    with pytest.raises(ArgumentError, match="the graph computes 'shape'"):
        structure.set_parameter(node.name, "shape", (-1,))
    structure.connect("x", node.name, 1)
    with pytest.raises(GraphError, match="its shape must be a constant, or follow from shapes"):
        al.compile(graph, shapes={"x": SIZES[0]})


@pytest.mark.parametrize(
    ("name", "shapes"),
    [
        ("mel_spectrogram", [(1, 1760), (2, 4000)]),
        ("dilated_conv", [(1, 64, 64, 3), (1, 9, 14, 3)]),
    ],
)
def test_a_published_model_agrees_with_litert(name, shapes):
    data = (data_folder() / "zoo" / f"{name}.tflite").read_bytes()
    graph = load(data)
    for x in map(noise, shapes):
        (ours,) = run(graph, x, shapes=dict.fromkeys(graph.inputs, x.shape))
        assert_agrees(ours, *opinions(data, [x]), name, share=1e-3)
