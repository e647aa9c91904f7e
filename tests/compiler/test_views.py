"""Seeded graphs with many views give NumPy's results, however their memory is shared."""

import random

import numpy as np
import pytest

import armlab as al
from armlab import ops

MOST_ELEMENTS = 3000


class RandomViews:
    """Each value of the graph has its NumPy twin. Small whole numbers keep every sum exact."""

    def __init__(self, seed):
        self.rng, self.numbers, self.graph = (
            random.Random(seed),
            np.random.default_rng(seed),
            al.Graph(),
        )
        self.dtype = self.rng.choice(["float32", "float32", "int32"])
        shape = [
            self.rng.choice([1, 1, 2, 3, 4, 6]) for _ in range(self.rng.choice([2, 3, 4, 4, 4, 5]))
        ]
        layout = self.rng.choice([None, None, "NHWC", "NCHW"]) if len(shape) == 4 else None
        self.input = self.array(shape)
        self.pairs = [(self.graph.input("x", shape, self.dtype, layout=layout), self.input)]
        views = [self.transpose] * 4 + [self.transpose_back, self.reshape, self.slice, self.turn]
        steps = [self.unary, self.unary, self.binary, self.binary, self.with_constant]
        steps += [self.concatenate, self.reduce, self.convolve, self.convolve]
        while len(self.pairs) < 14:
            pair = self.pairs[-1] if self.rng.random() < 0.8 else self.rng.choice(self.pairs)
            try:
                value, twin = self.rng.choice(views + steps)(*pair)
            except al.ArmlabError:  # the operator does not take this shape or layout
                continue
            if twin.size <= MOST_ELEMENTS and np.abs(twin).max() < 2**20:
                self.pairs.append((value, twin))
        chosen = [self.pairs[-1], *self.rng.sample(self.pairs[1:-1], self.rng.choice([0, 0, 1, 2]))]
        self.expected = {f"y{index}": twin for index, (_, twin) in enumerate(chosen)}
        for name, (value, _) in zip(self.expected, chosen, strict=True):
            self.graph.output(name, value)

    def array(self, shape):
        return self.numbers.integers(-3, 4, shape).astype(self.dtype)

    def like(self, a):
        """Another value that broadcasts to the shape of `a`."""
        fits = [
            (y, b)
            for y, b in self.pairs
            if b.ndim <= a.ndim
            and all(n in (1, m) for n, m in zip(b.shape[::-1], a.shape[::-1], strict=False))
        ]
        return self.rng.choice(fits)

    def transpose(self, x, a):
        axes = self.rng.sample(range(a.ndim), a.ndim)
        if a.ndim == 4 and self.rng.random() < 0.6:
            axes = self.rng.choice([(0, 3, 1, 2), (0, 2, 3, 1)])
        self.last_axes = axes
        return ops.transpose(x, axes), a.transpose(axes)

    def transpose_back(self, x, a):
        axes = np.argsort(getattr(self, "last_axes", ())).tolist()
        return ops.transpose(x, axes), a.transpose(axes)

    def reshape(self, x, a):
        shape = self.rng.sample([*a.shape, 1][: a.ndim + (a.ndim < 4)], a.ndim + (a.ndim < 4))
        return ops.reshape(x, shape), a.reshape(shape)

    def slice(self, x, a):
        steps = [self.rng.choice([1, 1, 1, 2, -1]) for _ in a.shape]
        starts = [
            -1 if s < 0 else self.rng.randrange(min(n, 2))
            for n, s in zip(a.shape, steps, strict=True)
        ]
        picks = tuple(slice(start, None, step) for start, step in zip(starts, steps, strict=True))
        return ops.strided_slice(x, starts, step=steps), a[picks]

    def turn(self, x, a):
        turned = ops.rotate90(x)
        rows = 0 if a.ndim < 4 else 2 if x.info.layout == "NCHW" else 1
        return turned, np.rot90(a, 1, (rows, rows + 1))

    def unary(self, x, a):
        pairs = [(ops.relu, a.clip(0)), (ops.negative, -a), (ops.relu6, a.clip(0, 6))]
        operator, result = self.rng.choice(pairs)
        return operator(x), result

    def binary(self, x, a):
        y, b = self.like(a)
        pairs = [(ops.add, a + b), (ops.subtract, a - b), (ops.maximum, np.maximum(a, b))]
        operator, result = self.rng.choice(pairs)
        return operator(x, y), result

    def with_constant(self, x, a):
        shape = [n if self.rng.random() < 0.4 else 1 for n in a.shape]
        b = self.array(shape[self.rng.randrange(a.ndim) :])
        operator, result = self.rng.choice([(ops.add, a + b), (ops.multiply, a * b)])
        return operator(x, b), result

    def concatenate(self, x, a):
        (y, b), axis = self.like(a), self.rng.randrange(a.ndim)
        return ops.concatenate([x, y], axis), np.concatenate([a, b], axis)

    def reduce(self, x, a):
        axis = self.rng.randrange(a.ndim)
        return ops.max(x, (axis,), keepdims=True), a.max(axis, keepdims=True)

    def convolve(self, x, a):
        weights = self.array((self.rng.choice([1, 3, a.shape[-1]]), 1, 1, a.shape[-1]))
        return ops.conv2d(x, weights), a @ weights[:, 0, 0].T


def check(seed):
    case = RandomViews(seed)
    watched = case.rng.choice(case.pairs)[0].name
    for options in (
        {},
        {"optimize": "memory", "debug": True},
        {"watch": [watched]},
        {"backends": ["reference"]},
    ):
        results = al.compile(case.graph, threads=1 + seed % 2, **options).run(case.input)
        for name, expected in case.expected.items():
            np.testing.assert_array_equal(results[name], expected, f"seed {seed}, {options}")


@pytest.mark.parametrize("first", range(0, 120, 40))
def test_graphs_with_many_views_give_numpys_results(first):
    for seed in range(first, first + 40):
        check(seed)


@pytest.mark.parametrize(
    "move", [lambda x: ops.transpose(x, (0, 3, 1, 2)), lambda x: ops.transpose(x, (3, 1, 2, 0))]
)
def test_a_step_computes_in_place_over_a_view_that_moves_axes_of_length_one(move):
    graph, image = al.Graph(), np.arange(-8, 8, dtype="f4").reshape(1, 4, 4, 1)
    blurred = ops.box_blur(graph.input("x", image.shape, "float32"), 1)
    graph.output("y", ops.sum(ops.relu(move(blurred), name="relu")))
    plan = al.compile(graph)
    assert plan.tensors["relu"].storage == blurred.name
    assert plan.run(image)["y"] == 28
