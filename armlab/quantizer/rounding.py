"""Fits a layer's int8 weights and bias to the inputs that it really gets.

Those inputs carry the errors of the layers before it. Least squares first moves the weights so that
the layer's outputs come nearest to the float model's. The weights are then rounded one column at a
time, and each rounding error is made up for in the columns that are still open. The bias takes up
the mean error that remains.
"""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from armlab.quantizer.patches import Patches
from armlab.transforms.builder import Array

_WIDEST_BLOCK = 1152  # inputs that are fitted together; the work grows with its cube
_PATCHES_AN_INPUT, _FEWEST_PATCHES, _PATCHES_AT_ONCE = 8, 4096, 512
_DAMPING, _SCARCE = 0.02, 2.0
_COLUMNS_AT_ONCE = 64
_LARGEST_BIAS = 2.0**30


class LayerFit:
    """Its arrays have the axes (groups, blocks, ...): a wide layer is cut into blocks of inputs."""

    def __init__(self, patches: Patches, weights: Array) -> None:
        self._patches = patches
        rows = patches.as_rows(weights)
        self._inputs = rows.shape[2]
        self._blocks = -(-self._inputs // _WIDEST_BLOCK)
        self._weights = self._in_blocks(rows)
        self._count = 0

    def observe(
        self, pairs: Iterable[tuple[Array, Array]], count: int, zero: int, scale: float
    ) -> None:
        """Takes `count` samples, each as the exact input and the raw int8 one."""
        sums: list[Array] = []
        for exact, rough in self._some_patches(pairs, count, zero):
            x = self._in_blocks(rough * np.float32(scale))
            missed = (self._in_blocks(exact) - x) @ self._weights.swapaxes(2, 3)
            if not sums:  # sums about a point near the mean keep their digits in float32
                centre = x.mean(axis=2, keepdims=True)
            x = x - centre
            parts = [x.swapaxes(2, 3) @ x, missed.swapaxes(2, 3) @ x]
            parts += [each.sum(axis=2, keepdims=True) for each in (x, missed)]
            sums = (
                [np.add(a, b, out=a) for a, b in zip(sums, parts, strict=True)] if sums else parts
            )
            self._count += x.shape[2]
        squares, products, offset, self._missed = (each / self._count for each in sums)
        self._covariance = squares - offset.swapaxes(2, 3) * offset
        self._with_errors = products - self._missed.swapaxes(2, 3) * offset
        self._mean, self._step = centre + offset, scale

    def solve(self, bias: Array, output_step: float) -> tuple[Array, Array, Array]:
        """The raw weights, their scale for each output, and the bias in real numbers."""
        width = self._weights.shape[3]
        spread = np.diagonal(self._covariance, axis1=2, axis2=3)
        # With few patches for its inputs, a layer trusts them less and stays nearer its weights.
        damping = _DAMPING + _SCARCE * width / self._count
        ridge = damping * spread.mean(axis=2, keepdims=True).clip(0) + self._step**2 / 100
        damped = self._covariance.astype(np.float64) + ridge[..., None] * np.eye(width)
        moved = np.linalg.solve(damped, self._with_errors.swapaxes(2, 3)).swapaxes(2, 3)
        target = self._weights + moved
        bias = bias.reshape(len(target), 1, -1, 1)
        # A dead channel's weights are tiny, but its bias and its rescaling must fit 32 bits.
        least = np.maximum(np.abs(bias), output_step) / (self._step * _LARGEST_BIAS) * 2
        scales = np.maximum(np.abs(target).max(axis=(1, 3), keepdims=True) / 127, least)
        scales = scales.astype(np.float32).astype(np.float64)
        raw = _rounded(target / scales, damped)
        left = self._missed.swapaxes(2, 3) + (self._weights - raw * scales) @ self._mean.swapaxes(
            2, 3
        )
        trust = self._count / (self._count + 2)
        corrected = bias + trust * left.sum(axis=1, keepdims=True)
        rows = raw.swapaxes(1, 2).reshape(len(raw), raw.shape[2], -1)[..., : self._inputs]
        return self._patches.as_weights(rows.astype(np.int8)), scales.ravel(), corrected.ravel()

    def _in_blocks(self, rows: Array) -> Array:
        if spare := -self._inputs % self._blocks:
            rows = np.pad(rows, ((0, 0), (0, 0), (0, spare)))
        return np.ascontiguousarray(rows.reshape(*rows.shape[:2], self._blocks, -1).swapaxes(1, 2))

    def _some_patches(
        self, pairs: Iterable[tuple[Array, Array]], count: int, zero: int
    ) -> Iterator[tuple[Array, Array]]:
        """A few hundred at a time, from places that are chosen at random."""
        patches, random = self._patches, np.random.default_rng(0)
        wanted = max(_FEWEST_PATCHES, _PATCHES_AN_INPUT * self._weights.shape[3])
        each = min(patches.count, -(-wanted // count))
        taken = (
            (patches.take(exact, chosen), patches.take(rough, chosen, zero))
            for exact, rough in pairs
            for chosen in [random.choice(patches.count, each, replace=False)]
        )
        while batch := list(islice(taken, -(-_PATCHES_AT_ONCE // each))):
            exact, rough = (np.concatenate(side, axis=1) for side in zip(*batch, strict=True))
            yield exact, rough


def _rounded(weights: Array, covariance: Array) -> Array:
    """Whole numbers q from -127 to 127 that make (w - q) C (w - q)' small, for each row w.

    With C = L L', that is the square of (w - q) L, whose element j involves only the columns from j
    on. So the columns are rounded from the last to the first, each to what keeps its element least.
    """
    order = np.argsort(np.diagonal(covariance, axis1=2, axis2=3), axis=2)  # the strongest go first
    covariance = np.take_along_axis(covariance, order[..., None], axis=2)
    lower = np.linalg.cholesky(np.take_along_axis(covariance, order[:, :, None], axis=3))
    feedback = (lower / np.diagonal(lower, axis1=2, axis2=3)[:, :, None]).swapaxes(2, 3)
    columns = np.take_along_axis(weights.swapaxes(2, 3), order[..., None], axis=2)
    errors = np.zeros(columns.shape)
    for stop in range(columns.shape[2], 0, -_COLUMNS_AT_ONCE):
        start = max(stop - _COLUMNS_AT_ONCE, 0)
        wanted = columns[:, :, start:stop] + feedback[:, :, start:stop, stop:] @ errors[:, :, stop:]
        for j in reversed(range(start, stop)):
            owed = feedback[:, :, j : j + 1, j + 1 : stop] @ errors[:, :, j + 1 : stop]
            whole = np.rint(wanted[:, :, j - start] + owed[:, :, 0]).clip(-127, 127)
            errors[:, :, j] = columns[:, :, j] - whole
    raw = np.empty_like(errors)
    np.put_along_axis(raw, order[..., None], np.rint(columns - errors), axis=2)
    return raw.swapaxes(2, 3)
