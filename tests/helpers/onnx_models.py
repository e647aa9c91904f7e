"""Small ONNX models in text form, with seeded weights, and ONNX Runtime as their judge."""

import re
from dataclasses import dataclass, field

import numpy as np
import onnx
import onnxruntime

import armlab as al
from armlab.formats.registry import read_graph
from armlab.graph.graph import graph_of


@dataclass
class Model:
    """In `body`, a capital letter with brackets is a constant.

    Of a shape: W is weights, P small positive ones, Q int8 ones, B int32 ones and Z int8 zeros.
    Of their numbers: I is an int64 list and L a float32 one; F, S, U and C are one float32, int64,
    uint8 and int8.
    """

    inputs: str
    body: str
    outputs: str = "y"
    opset: int = 17
    sizes: tuple = field(default=({},))  # the free lengths to try
    steps: int = 0  # by which a quantised result may differ

    def proto(self):
        random, weights = np.random.default_rng(0), []

        def constant(match):
            kind, numbers = match[1], [float(n) for n in match[2].split(",") if n]
            shape = [int(n) for n in numbers]
            array = {
                "W": lambda: random.uniform(-1, 1, shape).astype("f4"),
                "P": lambda: random.uniform(0.005, 0.01, shape).astype("f4"),
                "Q": lambda: random.integers(-63, 64, shape, "i1"),
                "I": lambda: np.array(shape, "i8"),
                "L": lambda: np.array(numbers, "f4"),
                "Z": lambda: np.zeros(shape, "i1"),
                "B": lambda: random.integers(-999, 999, shape, "i4"),
            }.get(
                kind,
                lambda: np.array(numbers[0], {"F": "f4", "S": "i8", "U": "u1", "C": "i1"}[kind]),
            )()
            weights.append(onnx.numpy_helper.from_array(array, f"w{len(weights)}"))
            return weights[-1].name

        body = re.sub(r"\b([WPQILZBFSUC])\(([-\d., e]*)\)", constant, self.body).replace(";", "\n")
        header = f'<ir_version: 10, opset_import: ["": {self.opset}, "com.microsoft": 1]>'
        model = onnx.parser.parse_model(
            f"{header} g ({self.inputs}) => ({self.outputs}) {{{body}}}"
        )
        model.graph.initializer.extend(weights)
        return model

    def pack(self):
        return self.proto().SerializeToString()

    def load(self):
        return graph_of(read_graph(self.pack(), "model.onnx"))


def noise_for(proto, sizes):
    random, arrays = np.random.default_rng(1), {}
    for value in proto.graph.input:
        tensor = value.type.tensor_type
        shape = [each.dim_value or sizes[each.dim_param] for each in tensor.shape.dim]
        dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
        scale = {"f": 2, "b": 1}.get(dtype.kind, 2**40 if dtype.itemsize == 8 else 100)
        arrays[value.name] = np.asarray(random.uniform(-scale, scale, shape)).astype(dtype)
    return arrays


def judge(data, inputs):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(data, options).run(None, inputs)


def assert_agrees(model, graph=None, **options):
    """Returns the last plan."""
    graph = graph or model.load()
    for sizes in model.sizes:
        inputs = noise_for(model.proto(), sizes)
        shapes = {name: array.shape for name, array in inputs.items()}
        plan = al.compile(graph, shapes=shapes, threads=1, **options)
        results = plan.run(**inputs)
        assert list(results) == [each.name for each in model.proto().graph.output]
        for ours, theirs in zip(results.values(), judge(model.pack(), inputs), strict=True):
            assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
            if theirs.dtype.kind == "f":
                near = 20 * np.finfo(theirs.dtype).eps * max(1, abs(theirs).max())
                np.testing.assert_allclose(ours, theirs, 1e-5, near)
            else:
                assert abs(ours.astype(np.int64) - theirs).max() <= model.steps
    return plan


IMAGE = "float[1,4,7,6] x"
ANY_IMAGE, TWO_SIZES = "float[N,4,H,W] x", ({"N": 1, "H": 8, "W": 6}, {"N": 2, "H": 11, "W": 13})
ANY_TEXT, TWO_LENGTHS = "float[N,T,8] x", ({"N": 1, "T": 5}, {"N": 2, "T": 3})
_Q, _DQ = "QuantizeLinear", "DequantizeLinear"

MODELS = {
    "a block of any size": Model(
        ANY_IMAGE,
        """a = Conv<strides=[2,2], auto_pad="SAME_UPPER">(x, W(8,4,3,3));
        b = BatchNormalization(a, W(8), W(8), W(8), P(8)); c = Clip(b, F(0), F(6));
        d = Conv<group=8, pads=[1,1,1,1]>(c, W(8,1,3,3), W(8)); e = GlobalAveragePool(d);
        f = HardSigmoid(e); g = Mul(d, f);
        h = MaxPool<kernel_shape=[2,2], strides=[2,2], ceil_mode=1>(g);
        y = ConvTranspose<strides=[2,2], group=2, output_padding=[1,0]>(h, W(8,3,2,2))""",
        sizes=TWO_SIZES,
    ),
    "resizing to another's shape": Model(
        ANY_IMAGE,
        """a = AveragePool<kernel_shape=[3,3], strides=[2,2], pads=[1,1,1,1],
        count_include_pad=1>(x);
        s = Shape(x); b = Resize<mode="linear">(a, "", "", s); y = Resize(b, "", L(1,1,1.5,0.7))""",
        sizes=TWO_SIZES,
    ),
    "attention": Model(
        ANY_TEXT,
        """n = LayerNormalization(x, W(8), W(8)); s = Shape(x); t = Slice(s, I(0), I(2));
        heads = Concat<axis=0>(t, I(2,4)); p = MatMul(n, W(8,8)); r = Reshape(p, heads);
        q = Transpose<perm=[0,2,1,3]>(r); k = Transpose<perm=[0,2,3,1]>(r); a = MatMul(q, k);
        l = Trilu<upper=0>(a); w = Softmax(l); o = MatMul(w, q); b = Transpose<perm=[0,2,1,3]>(o);
        y = Reshape(b, I(0,0,-1))""",
        sizes=TWO_LENGTHS,
    ),
    "sequences": Model(
        "float[N,8,T] x",
        """a = Conv<pads=[2,0], dilations=[2]>(x, W(6,8,2), W(6)); b = Transpose<perm=[2,0,1]>(a);
        y, h, c = LSTM<hidden_size=3, direction="bidirectional">(b, W(2,12,6), W(2,12,3), W(2,24));
        g, k = GRU<hidden_size=3, linear_before_reset=1>(b, W(1,9,6), W(1,9,3), W(1,18));
        r = GRU<hidden_size=3, direction="reverse">(b, W(1,9,6), W(1,9,3), W(1,18), "", k)""",
        "y, h, c, g, r",
        sizes=TWO_LENGTHS,
    ),
    "shape arithmetic": Model(
        ANY_TEXT,
        """s = Shape(x); t = Gather(s, S(1)); r = Range(S(0), t, S(1)); f = Cast<to=1>(r);
        u = Unsqueeze(f, I(0,2)); e = Expand(u, s); c = Cos(e); z = ConstantOfShape(s);
        y = Sum(x, c, z); v, i = TopK(y, I(3)); p = Pad<mode="reflect">(y, I(0,1,0,0,2,-1))""",
        "y, v, i, p",
        sizes=TWO_LENGTHS,
    ),
    "64 bits": Model(
        "int64[3,4] x, int64[4] b",
        """a = Add(x, S(5e12)); m = Mul(a, S(3)); d = Div(m, S(7));
        y = Mod(d, b); s = ReduceSum(x, I(1));
        g = Greater(x, b); w = Where(g, x, b); t = ArgMax<axis=1>(x)""",
        "y, s, w, t",
    ),
    "a branch on a value": Model(
        "float[2,3] x",
        """m = ReduceMax<keepdims=0>(x); c = Greater(m, F(0));
        y = If(c) <then_branch = t () => (a) {a = Sin(x)},
        else_branch = e () => (b) {b = Neg(x)}>""",
    ),
    "a branch on a shape": Model(
        "float[N,1] x",
        """s = Shape<start=1>(x); c = Equal(s, I(1)); y = If(c) <
        then_branch = t () => (a) {a = Squeeze(x, I(1))},
        else_branch = e () => (b) {b = Identity(x)}>""",
        sizes=({"N": 3},),
    ),
    "operators that ONNX defines by others": Model(
        "float[2,5] x", "a = Selu(x); b = Softsign(a); y = ThresholdedRelu<alpha=0.1>(b)", opset=18
    ),
    "float16": Model(
        "float16[2,3] x", "w = Cast<to=10>(W(3,4)); m = MatMul(x, w); y = Tanh(m)", "float16[2,4] y"
    ),
    "an old opset": Model(
        IMAGE,
        """a = Slice<starts=[1], ends=[4], axes=[1]>(x); b = Clip<min=-1.0>(a); c = Softmax(b);
        d = Upsample(c, L(1,1,2,2)); e = Flatten(d); y = Gemm<transB=1>(e, W(5,504), W(5))""",
        opset=9,
    ),
    "QDQ": Model(
        IMAGE,
        f"""q = {_Q}(x, F(0.02), U(120)); r = {_DQ}(q, F(0.02), U(120));
        w = {_DQ}<axis=0>(Q(4,4,3,3), P(4), Z(4)); layer = Conv<pads=[1,1,1,1]>(r, w, W(4));
        a = {_Q}(layer, F(0.05), U(9)); b = {_DQ}(a, F(0.05), U(9)); total = Add(b, r);
        c = {_Q}(total, F(0.07), U(40)); d = {_DQ}(c, F(0.07), U(40));
        e = MaxPool<kernel_shape=[2,2]>(d); y = {_Q}(e, F(0.07), U(40))""",
        steps=1,
    ),
    "QLinear": Model(
        "uint8[1,4,7,6] x",
        """a = QLinearConv(x, F(0.02), U(7), Q(6,4,3,3), P(6), Z(6), F(0.2), U(128), B(6));
        b = com.microsoft.QLinearAdd(a, F(0.2), U(128), a, F(0.2), U(128), F(0.4), U(120));
        c = com.microsoft.QLinearGlobalAveragePool(b, F(0.4), U(120), F(0.3), U(120));
        d = Flatten(c);
        y = QLinearMatMul(d, F(0.3), U(120), Q(6,5), F(0.01), C(0), F(0.3), U(99))""",
        steps=1,
    ),
    "dynamic quantisation": Model(
        ANY_TEXT,
        """q, s, z = DynamicQuantizeLinear(x); m = MatMulInteger(q, Q(8,20), z, Z(20));
        f = Cast<to=1>(m); k = Mul(s, P(20)); y = Mul(f, k)""",
        "y, m",
        sizes=TWO_LENGTHS,
    ),
}
