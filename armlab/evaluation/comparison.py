"""`armlab.compare`: how far two plans are apart, layer by layer."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from armlab.errors import ArgumentError, ArgumentTypeError
from armlab.graph.aliases import resolve_aliases
from armlab.memory import Tensor, TensorInfo
from armlab.runtime.inputs import Input, in_order
from armlab.runtime.plan import Plan, layer_by_layer
from armlab.runtime.stepping.stepper import values_of

if TYPE_CHECKING:
    from armlab.ui import CompareView

# Shares of a layer's range. Two float32 kernels differ by their order of summing, and a quantised
# network drifts from its float original by a few hundredths.
_SAME_TYPE_TOLERANCE, _MIXED_TYPE_TOLERANCE = 1e-3, 0.1
_NOTABLE_CLIPPING = 0.01


@dataclass(frozen=True)
class LayerDifference:
    """One value in two plans. Errors are in real values, so quantised ones are dequantised."""

    name: str
    other_name: str  # in the second plan
    operator: str
    shape: tuple[int, ...]
    max_error: float
    rms_error: float
    relative_error: float  # max_error over the largest magnitude in the first plan's value
    steps: int | None  # the largest difference of raw integers, if both have the same type
    diverges: bool


@dataclass(frozen=True, repr=False)
class Comparison:
    """`unmatched` has the first plan's values that have no counterpart in the second.

    `caveats` are sentences about anything that makes the errors mean less than they seem to.
    """

    layers: tuple[LayerDifference, ...]
    unmatched: tuple[str, ...]
    caveats: tuple[str, ...] = ()
    _signature_names: Mapping[str, str] = field(default_factory=dict)

    @property
    def first_divergence(self) -> LayerDifference | None:
        return next((layer for layer in self.layers if layer.diverges), None)

    def show(self) -> "CompareView":
        """A widget that charts the error, layer by layer."""
        from armlab.ui import CompareView

        return CompareView(self)

    def _repr_html_(self) -> str:
        from armlab.ui.shared.display import comparison_html

        return comparison_html(self)

    def __repr__(self) -> str:
        lines = [f"{'layer':<40} {'operator':<18} {'max error':>10} {'rms':>10} {'of range':>9}"]
        for layer in self.layers:
            name = layer.name if len(layer.name) <= 40 else "…" + layer.name[-39:]
            errors = f"{layer.max_error:10.3g} {layer.rms_error:10.3g} {layer.relative_error:9.2%}"
            lines.append(f"{name:<40} {layer.operator:<18} {errors}{'  diverges' * layer.diverges}")
        first = self.first_divergence
        lines.append(f"The first to diverge is {first.name!r}." if first else "No layer diverges.")
        if self.unmatched:
            lines.append(f"Values with no counterpart in the second plan: {len(self.unmatched)}.")
        return "\n".join([*lines, *self.caveats])


class _Layer(NamedTuple):
    name: str
    operator: str
    info: TensorInfo
    array: NDArray[Any]


def compare(
    a: Plan, b: Plan, /, *inputs: Input, tolerance: float | None = None, **named: Input
) -> Comparison:
    """Runs both plans on the same inputs, and compares each value that both compute.

    Values pair up by name, and otherwise by their order, operator and shape. An input is quantised
    or dequantised for the plan that needs it. A layer diverges if its `relative_error` is above
    `tolerance`: by default 0.001 between values of one type, and 0.1 between a float and a
    quantised one. Neither plan's state changes.
    """
    if named and isinstance(a, Plan):
        inputs = tuple(in_order(list(a.inputs), inputs, resolve_aliases(named, a._input_aliases)))
    return compare_keeping(a, b, inputs, tolerance)[0]


def compare_keeping(
    a: Plan,
    b: Plan,
    inputs: Sequence[Input],
    tolerance: float | None = None,
    after_step: Callable[[], None] = lambda: None,
) -> tuple[Comparison, dict[str, tuple[NDArray[Any], TensorInfo]]]:
    """Also gives the second plan's values, under the first plan's names."""
    for plan in (a, b):
        if not isinstance(plan, Plan):
            raise ArgumentTypeError(f"compare takes plans, not a {type(plan).__name__}; compile it")
    if tolerance is not None and not (isinstance(tolerance, Real) and tolerance >= 0):
        raise ArgumentError(f"tolerance must be a number from 0 up, not {tolerance!r}")
    if not len(inputs) == len(a.inputs) == len(b.inputs):
        raise ArgumentTypeError(
            f"the plans take {list(a.inputs)} and {list(b.inputs)}, but {len(inputs)} were given"
        )
    for_a, for_b, caveats = inputs_for_both(a, b, inputs)
    ours, theirs = _layers(a, for_a, after_step), _layers(b, for_b, after_step)
    pairs = dict(_pairs(ours, theirs))
    if not pairs:
        raise ArgumentError("the plans have no value in common, by name or by operator and shape")
    comparison = Comparison(
        tuple(_difference(ours[i], theirs[pairs[i]], tolerance) for i in sorted(pairs)),
        tuple(layer.name for index, layer in enumerate(ours) if index not in pairs),
        caveats,
        a._signature_names,
    )
    return comparison, {ours[i].name: (theirs[j].array, theirs[j].info) for i, j in pairs.items()}


def inputs_for_both(
    a: Plan, b: Plan, inputs: Sequence[Input]
) -> tuple[list[Input], list[Input], tuple[str, ...]]:
    """`inputs` are in the order of `a`. Gives them as each plan takes them, and any caveats."""
    twins = {name: b.inputs[name] for name in _counterparts(a, b)}
    types = list(zip(inputs, a.inputs.values(), twins.values(), strict=True))
    for_b = dict(zip(twins, (_converted(given, (x, y), y) for given, x, y in types), strict=True))
    return (
        [_converted(given, (x, y), x) for given, x, y in types],
        [for_b[name] for name in b.inputs],
        tuple(filter(None, map(_clipping, inputs, a.inputs.items(), twins.items()))),
    )


def compare_outputs(
    a: Plan, b: Plan, for_a: Sequence[Input], for_b: Sequence[Input]
) -> list[LayerDifference]:
    """Runs both. Outputs pair up by signature, then by name, and then by their order and shape."""
    ours, theirs = (
        [
            _Layer(plan._signature_names.get(name, name), "output", plan.outputs[name], array)
            for name, array in plan.run(*inputs).items()
        ]
        for plan, inputs in ((a, for_a), (b, for_b))
    )
    return [_difference(ours[i], theirs[j], None) for i, j in sorted(_pairs(ours, theirs))]


def _counterparts(a: Plan, b: Plan) -> list[str]:
    """The input of `b` for each of `a`. A converter may reorder them, but keeps the signature."""
    by_signature = {name: b._input_aliases.get(alias) for alias, name in a._input_aliases.items()}
    found = [by_signature.get(name) or "" for name in a.inputs]
    return found if set(found) == set(b.inputs) else list(b.inputs)


def _as_real(given: Input, takers: Sequence[TensorInfo]) -> tuple[NDArray[Any] | None, object]:
    """`given` is of the first taker that has its element type. Also gives that one's scaling."""
    if not isinstance(given, np.ndarray | Tensor):
        return None, None  # the plan says what is wrong with it
    meant = next((info.quantization for info in takers if info.dtype == given.dtype), None)
    if meant is not None:
        return meant.dequantize(np.asarray(given)), meant
    return np.asarray(given) if given.dtype.kind == "f" else None, None


def _converted(given: Input, takers: Sequence[TensorInfo], wanted: TensorInfo) -> Input:
    real, meant = _as_real(given, takers)
    if real is None or (given.dtype, meant) == (wanted.dtype, wanted.quantization):
        return given
    if wanted.quantization is not None:
        return wanted.quantization.quantize(real, wanted.dtype)
    return real.astype(wanted.dtype) if wanted.dtype.kind == "f" else given


def _clipping(given: Input, *takers: tuple[str, TensorInfo]) -> str:
    """Says so if a quantised plan cannot hold the input, which would pass for its layers' error."""
    infos = [info for _, info in takers]
    real, _ = _as_real(given, infos)
    for ordinal, (name, info) in zip(("first", "second"), takers, strict=True):
        if real is None or info.quantization is None:
            continue
        held = info.quantization.dequantize(info.quantization.quantize(real, info.dtype))
        share = float(np.mean(np.abs(held - real) > np.max(info.quantization.scale)))
        if share > _NOTABLE_CLIPPING:
            return (
                f"{share:.0%} of the input lies outside the range of the {ordinal} plan's "
                f"{name!r} and was clipped, so the plans did not see the same values."
            )
    return ""


def _layers(plan: Plan, inputs: Sequence[Input], after_step: Callable[[], None]) -> list[_Layer]:
    plan = layer_by_layer(plan)
    stepper, layers = plan.stepper(*inputs), []
    for step in plan.steps:
        stepper.step()
        after_step()
        for name, tensor in values_of(stepper, step).items():
            layers.append(_Layer(name, step.operator, tensor.info, tensor.numpy()))
    return layers


def _pairs(ours: list[_Layer], theirs: list[_Layer]) -> Iterator[tuple[int, int]]:
    """Converters number their names afresh, so names count only if most of them agree."""
    places = {(layer.name, layer.info.shape): index for index, layer in enumerate(theirs)}
    keys = [(layer.name, layer.info.shape) for layer in ours]
    named = {index: places[key] for index, key in enumerate(keys) if key in places}
    if 2 * len(named) <= min(len(ours), len(theirs)):
        named = {}
    yield from named.items()
    left = [index for index in range(len(ours)) if index not in named]
    right = sorted(set(range(len(theirs))) - set(named.values()))
    kinds = [
        [(layers[index].operator, layers[index].info.shape) for index in indices]
        for layers, indices in ((ours, left), (theirs, right))
    ]
    for i, j, count in SequenceMatcher(None, kinds[0], kinds[1], False).get_matching_blocks():
        yield from zip(left[i : i + count], right[j : j + count], strict=True)


def _real(layer: _Layer) -> NDArray[Any]:
    quantization = layer.info.quantization
    values = layer.array if quantization is None else quantization.dequantize(layer.array)
    return values.astype(np.result_type(values.dtype, np.float64)).reshape(-1)


def _difference(ours: _Layer, theirs: _Layer, tolerance: float | None) -> LayerDifference:
    x, y = _real(ours), _real(theirs)
    with np.errstate(invalid="ignore"):
        errors = np.where(np.isnan(x - y), np.inf, np.abs(x - y))
    errors[(x == y) | (np.isnan(x) & np.isnan(y))] = 0
    largest, reach = float(errors.max()), float(np.abs(x[np.isfinite(x)]).max(initial=0))
    relative = largest / reach if reach else float("inf") if largest else 0.0
    alike = (ours.info.dtype, ours.info.quantization) == (
        theirs.info.dtype,
        theirs.info.quantization,
    )
    steps = None
    if alike and ours.info.dtype.kind in "iu":
        steps = int(np.abs(ours.array.astype(np.float64) - theirs.array).max())
    if tolerance is None:
        tolerance = _SAME_TYPE_TOLERANCE if alike else _MIXED_TYPE_TOLERANCE
    return LayerDifference(
        name=ours.name,
        other_name=theirs.name,
        operator=ours.operator,
        shape=ours.info.shape,
        max_error=largest,
        rms_error=float(np.sqrt(np.mean(errors**2))),
        relative_error=relative,
        steps=steps,
        diverges=relative > tolerance,
    )
