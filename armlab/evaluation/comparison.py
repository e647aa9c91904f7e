"""`armlab.compare`: how far two plans are apart, layer by layer, and which layer is to blame."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np

from armlab.errors import ArgumentError, ArgumentTypeError
from armlab.evaluation.errors import ErrorSums
from armlab.evaluation.inputs import counterparts, inputs_for_both
from armlab.evaluation.isolation import Finding, Isolation, Side
from armlab.evaluation.layers import Array, Layer, layers_of, pair_up, record, structure_behind
from armlab.evaluation.samples import Given, Samples
from armlab.formats.tflite.exports.integer_forms import FIXED_SCALE
from armlab.graph.aliases import resolve_aliases
from armlab.memory import Tensor, TensorInfo
from armlab.runtime.inputs import Input, in_order
from armlab.runtime.plan import Plan, layer_by_layer

if TYPE_CHECKING:
    from armlab.ui import CompareView

# Two float32 kernels differ by their order of summing, and 8 bits cost a layer a few hundredths.
SAME_TYPE_TOLERANCE, MIXED_TYPE_TOLERANCE = 1e-3, 0.15
FLOAT16_TOLERANCE = 0.02  # between values of one type, if a plan computes in float16
_FEW_CLIPPED, _SMALL_EFFECT = 0.1, 0.1  # the first is of the values that are not zero
_LONGEST_NAME = 40


@dataclass(frozen=True)
class LayerDifference:
    """One value in two plans. Errors are in real values, so quantised ones are dequantised.

    `max_error`, `rms_error`, `relative_error` and `steps` include the errors of earlier layers.
    `own_error`, `clipped` and `effect` do not, and are None if the layer cannot be run alone.
    """

    name: str
    other_name: str  # in the second plan
    operator: str
    shape: tuple[int, ...]
    max_error: float
    rms_error: float
    relative_error: float  # max_error over the largest magnitude in the first plan's value
    steps: int | None  # the largest difference of raw integers, if both have the same type
    diverges: bool
    own_error: float | None = None  # on exact inputs: the error's rms over the values' rms
    clipped: float | None = None  # the share of its exact values that lie outside its range
    effect: float | None = None  # of its own error alone on an output: rms over rms, at most


@dataclass(frozen=True, repr=False)
class Comparison:
    """`unmatched` has the first plan's values that have no counterpart in the second.

    `caveats` are sentences about anything that makes the errors mean less than they seem to.
    """

    layers: tuple[LayerDifference, ...]
    unmatched: tuple[str, ...]
    caveats: tuple[str, ...] = ()
    samples: int = 1
    _signature_names: Mapping[str, str] = field(default_factory=dict)
    _reads: Mapping[str, Collection[str]] = field(default_factory=dict)  # each layer's inputs

    @property
    def first_divergence(self) -> LayerDifference | None:
        return next((layer for layer in self.layers if layer.diverges), None)

    @property
    def ranked(self) -> list[LayerDifference]:
        """The layers by their effect on the outputs, largest first."""
        return sorted(self.layers, key=lambda each: (-(each.effect or 0), -(each.own_error or 0)))

    @property
    def culprit(self) -> LayerDifference | None:
        """Of the layers that diverge, the one with the largest effect, or one that it reads.

        A wrong scale also spoils the layers that read it, whose biases are counted in that scale.
        """
        suspects, found = [layer for layer in self.ranked if layer.diverges], None
        candidates = suspects
        while candidates:
            found = candidates[0]
            candidates = [each for each in suspects if each.name in self._reads.get(found.name, ())]
        return found

    def show(self) -> "CompareView":
        """A widget that charts the error, layer by layer."""
        from armlab.ui import CompareView

        return CompareView(self)

    def _repr_html_(self) -> str:
        from armlab.ui.shared.display import comparison_html

        return comparison_html(self)

    def __repr__(self) -> str:
        def row(name: str, operator: str, *cells: str) -> str:
            name = name if len(name) <= _LONGEST_NAME else "…" + name[1 - _LONGEST_NAME :]
            return f"{name:<{_LONGEST_NAME}} {operator:<17}{''.join(f'{c:>11}' for c in cells)}"

        lines = [row("layer", "operator", *HEADINGS)]
        for layer in self.layers:
            lines.append(row(layer.name, layer.operator, *cells_of(layer)))
            lines[-1] += "  diverges" * layer.diverges
        lines.append(f"{(said := verdict_of(self))[0].upper()}{said[1:]}.")
        if self.unmatched:
            lines.append(f"Values with no counterpart in the second plan: {len(self.unmatched)}.")
        return "\n".join([*lines, *self.caveats])


HEADINGS = ("max error", "of range", "own error", "clipped", "effect")


def cells_of(layer: LayerDifference) -> list[str]:
    shares = layer.relative_error, layer.own_error, layer.clipped, layer.effect
    return [f"{layer.max_error:.3g}", *("" if each is None else f"{each:.2%}" for each in shares)]


def verdict_of(comparison: Comparison) -> str:
    first, culprit = comparison.first_divergence, comparison.culprit
    if first is None or culprit is None:
        return "no layer diverges"
    most = "" if culprit is first else f", and {culprit.name!r} is most to blame"
    return f"the first to diverge is {first.name!r}{most}"


def compare(
    a: Plan, b: Plan, /, *inputs: Input | Given, tolerance: float | None = None, **named: Input
) -> Comparison:
    """Runs both plans on the same inputs, and compares each value that both compute.

    Give the inputs of one run, or many samples as `quantize` takes them: a list or a folder.
    Values pair up by name, and otherwise by their order, operator and shape. An input is quantised
    or dequantised for the plan that needs it. Neither plan's state changes.

    A layer diverges if the error that it makes on exact inputs is above `tolerance`. Between values
    of one type that is its largest error over its range, by default 0.001, or 0.02 if a plan
    computes in float16. Between a float and a quantised value it is `own_error`, by default 0.15.
    """
    for plan in (a, b):
        if not isinstance(plan, Plan):
            raise ArgumentTypeError(f"compare takes plans, not a {type(plan).__name__}; compile it")
    if len(inputs) == 1 and not named and _is_many(inputs[0], a):
        models = [replace(structure_behind(p), inputs=dict(p._build.inputs)) for p in (a, b)]
        models.sort(key=lambda each: any(info.quantization for info in each.inputs.values()))
        samples = Samples(inputs[0], *models)
        found = compare_keeping(a, b, (sample.arrays for sample in samples), tolerance)[0]
        skipped = (f"Skipped a sample: {sentence}." for sentence in samples.skipped.values())
        return replace(found, caveats=(*found.caveats, *skipped))
    given: Sequence[Input] = inputs  # type: ignore[assignment]
    if named:
        given = in_order(list(a.inputs), given, resolve_aliases(named, a._input_aliases))
    return compare_keeping(a, b, [given], tolerance)[0]


def _is_many(given: object, plan: Plan) -> bool:
    if not isinstance(given, np.ndarray | Tensor):
        return True
    shapes = [info.shape for info in plan.inputs.values()]
    stacked = given.shape[1:], (1, *given.shape[1:])
    return len(shapes) == 1 and given.shape != shapes[0] and shapes[0] in stacked


def compare_keeping(
    a: Plan,
    b: Plan,
    samples: Iterable[Sequence[Input]],
    tolerance: float | None = None,
    advance: Callable[[float], None] = lambda _: None,
) -> tuple[Comparison, dict[str, tuple[Array, TensorInfo]]]:
    """Also gives the second plan's values for the last sample, under the first plan's names.

    `advance` hears how many samples are done, with the fraction of the present one.
    """
    if tolerance is not None and not (isinstance(tolerance, Real) and tolerance >= 0):
        raise ArgumentError(f"tolerance must be a number from 0 up, not {tolerance!r}")
    a, b, tally = layer_by_layer(a), layer_by_layer(b), None
    caveats: dict[str, str] = {}  # the first of each kind
    for number, inputs in enumerate(samples):
        if not len(inputs) == len(a.inputs) == len(b.inputs):
            takes = f"the plans take {list(a.inputs)} and {list(b.inputs)}"
            raise ArgumentTypeError(f"{takes}, but {len(inputs)} were given")
        for_a, for_b, remarks = inputs_for_both(a, b, inputs)
        caveats = {remark.partition(" ")[2]: remark for remark in remarks} | caveats
        steps, done = 2 * (len(a.steps) + len(b.steps)), count(1)
        ours, theirs = (
            record(plan, given, lambda: advance(number + next(done) / steps))  # noqa: B023
            for plan, given in ((a, for_a), (b, for_b))
        )
        tally = tally or _Tally(a, b, ours, theirs)
        tally.add(ours, theirs, lambda share: advance(number + (1 + share) / 2))  # noqa: B023
    assert tally is not None
    differences = tuple(tally.difference(pair, tolerance) for pair in tally.pairs)
    said = (*caveats.values(), *tally.caveats)
    comparison = Comparison(
        differences, tally.unmatched, said, number + 1, a._signature_names, tally.reads
    )
    return comparison, {x.name: _as_ours(x, y, theirs[y.name]) for x, y in tally.pairs}


def _as_ours(ours: Layer, theirs: Layer, stored: Array) -> tuple[Array, TensorInfo]:
    if (ours.gains, ours.is_moved) == (theirs.gains, theirs.is_moved):
        return stored, theirs.info
    real = np.ascontiguousarray(ours.unrounded(theirs.real(stored)), np.float32)
    return real, TensorInfo(real.shape, real.dtype)


class _Tally:
    """The sums of each pair of layers, over the samples so far."""

    def __init__(self, a: Plan, b: Plan, ours: dict[str, Array], theirs: dict[str, Array]) -> None:
        first, second = layers_of(a, ours), layers_of(b, theirs)
        if not (places := dict(sorted(pair_up(first, second)))):
            raise ArgumentError(
                "the plans have no value in common, by name or by operator and shape"
            )
        self.pairs = [(first[i], second[j]) for i, j in places.items()]
        self.unmatched = tuple(layer.name for i, layer in enumerate(first) if i not in places)
        self._sums = {x.name: ErrorSums() for x, _ in self.pairs}
        self._steps = dict.fromkeys(self._sums, 0)
        self._sides = [
            Side(plan, [*(_input(plan, name) for name in names), *(p[k] for p in self.pairs)])
            for k, (plan, names) in enumerate(((a, list(a.inputs)), (b, counterparts(a, b))))
        ]
        halved = [plan.precision == "float16" for plan in (a, b)]
        roughness = [(side.quantised, each) for side, each in zip(self._sides, halved, strict=True)]
        self.reads = {name: each.inputs for name, each in self._sides[0].segments.items()}
        self._is_swapped = roughness[0] > roughness[1]
        self._same_type_tolerance = FLOAT16_TOLERANCE if any(halved) else SAME_TYPE_TOLERANCE
        exact, rough = self._sides[:: -1 if self._is_swapped else 1]
        self._isolation = Isolation(exact, rough)
        self.caveats = []
        if not rough.can_run_alone and rough.quantised > exact.quantised:
            self.caveats.append(
                "The quantised plan cannot run here a layer at a time, so each layer's own error "
                "is on the inputs that it got in that plan."
            )

    def add(
        self, ours: dict[str, Array], theirs: dict[str, Array], advance: Callable[[float], None]
    ) -> None:
        for x, y in self.pairs:
            self._sums[x.name].add(x.real(ours[x.name]), y.real(theirs[y.name]))
            if _are_whole(x, y):
                self._steps[x.name] = max(self._steps[x.name], _steps(ours[x.name], theirs[y.name]))
        exact, rough = (theirs, ours) if self._is_swapped else (ours, theirs)
        self._isolation.add(exact, rough, advance)

    def difference(self, pair: tuple[Layer, Layer], tolerance: float | None) -> LayerDifference:
        x, y = pair
        finding = self._isolation.findings.get(pair[self._is_swapped].name, Finding())
        limit = self._same_type_tolerance if tolerance is None and x.form == y.form else tolerance
        whole = _difference(x, y, self._sums[x.name], self._steps[x.name], limit)
        operator = self._sides[0].main_operator(x.name) or x.operator
        if (own := finding.own_error) is None:
            return replace(whole, operator=operator)
        types = [side.types_in(layer.name) for side, layer in zip(self._sides, pair, strict=True)]
        if x.form == y.form and types[0] == types[1]:
            error, usual = finding.own.relative_largest, self._same_type_tolerance
        else:
            is_usual = _is_only_rounded(pair[not self._is_swapped], finding) or _clips_little(
                finding
            )
            error, usual = 0 if is_usual and tolerance is None else own, MIXED_TYPE_TOLERANCE
        return replace(
            whole,
            operator=operator,
            diverges=error > (usual if tolerance is None else tolerance),
            own_error=own,
            clipped=finding.clipped / finding.own.count,
            effect=finding.effect,
        )


def _is_only_rounded(layer: Layer, finding: Finding) -> bool:
    """TFLite fixes the steps of a softmax and its like, however small their results are."""
    scales = layer.info.quantization
    if layer.operator not in FIXED_SCALE or scales is None:
        return False
    return bool(finding.own.largest <= 1.5 * np.max(FIXED_SCALE[layer.operator].scale))


def _clips_little(finding: Finding) -> bool:
    """A sound range clips a few outliers, or values a little past it. In a sparse or a tiny layer,
    that is a large error."""
    is_few = finding.clipped < _FEW_CLIPPED * finding.nonzero
    return (
        finding.clipped > 0
        and (is_few or finding.own.relative_largest < 0.5)
        and finding.within_range.relative_rms <= MIXED_TYPE_TOLERANCE
        and (finding.effect or 0) < _SMALL_EFFECT
    )


def _input(plan: Plan, name: str) -> Layer:
    info = plan.inputs[name]
    return Layer(
        name,
        "input",
        TensorInfo(info.shape, info.dtype, layout=info.layout, quantization=info.quantization),
    )


def _are_whole(x: Layer, y: Layer) -> bool:
    return x.form == y.form and x.info.dtype.kind in "iu"


def _steps(ours: Array, theirs: Array) -> int:
    return int(np.abs(ours.astype(np.float64) - theirs).max())


def _difference(
    x: Layer, y: Layer, sums: ErrorSums, steps: int, tolerance: float | None
) -> LayerDifference:
    """By the whole error alone."""
    is_alike = x.form == y.form
    usual = SAME_TYPE_TOLERANCE if is_alike else MIXED_TYPE_TOLERANCE
    error = sums.relative_largest if is_alike else sums.relative_rms
    return LayerDifference(
        name=x.name,
        other_name=y.name,
        operator=x.operator,
        shape=x.info.shape,
        max_error=sums.largest,
        rms_error=sums.rms,
        relative_error=sums.relative_largest,
        steps=steps if _are_whole(x, y) else None,
        diverges=error > (usual if tolerance is None else tolerance),
    )


def compare_outputs(
    a: Plan, b: Plan, for_a: Sequence[Input], for_b: Sequence[Input]
) -> list[LayerDifference]:
    """Runs both. Outputs pair up by signature, then by name, and then by their order and shape."""
    ours, theirs = list(a.run(*for_a).values()), list(b.run(*for_b).values())
    return [
        _difference(
            *(x, y, ErrorSums().add(x.real(ours[i]), y.real(theirs[j]))),
            *(_steps(ours[i], theirs[j]) if _are_whole(x, y) else 0, None),
        )
        for (i, x), (j, y) in paired_outputs(a, b)
    ]


def paired_outputs(a: Plan, b: Plan) -> list[tuple[tuple[int, Layer], tuple[int, Layer]]]:
    """Each with its place among its plan's outputs."""
    ours, theirs = (
        [Layer(plan._signature_names.get(n, n), "output", info) for n, info in plan.outputs.items()]
        for plan in (a, b)
    )
    return [((i, ours[i]), (j, theirs[j])) for i, j in sorted(pair_up(ours, theirs))]
