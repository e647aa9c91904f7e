"""A classifier's scores, and which of its classes a user's label means."""

import math
import re
from collections.abc import Collection, Sequence
from unicodedata import normalize

from armlab.errors import ArgumentError
from armlab.graph.structure import Structure
from armlab.runtime.plan import Plan

_NUMBER = re.compile(r"\d{1,9}([.,]0+)?|\d([.,]\d{1,8})?[eE]\+?0?\d")
_SHOWN = 5


def scores_output(model: Structure, plan: Plan) -> tuple[str, int] | None:
    """The output that is one score a class, and the count of classes.

    A single number from a logistic is the chance of the second of two classes.
    """
    sizes = {name: math.prod(info.shape) for name, info in plan.outputs.items()}
    vectors = [n for n, info in plan.outputs.items() if sizes[n] == max(info.shape, default=1)]
    labelled = [name for name in vectors if model.metadata.tensor(model.outputs[name]).labels]
    if not (labelled or (vectors and len(sizes) == 1)):
        return None
    name = (labelled or vectors)[0]
    info, producers = plan.outputs[name], model.producers()
    if info.dtype.kind != "f" and not info.quantization:
        return None
    if sizes[name] > 1:
        return name, sizes[name]
    node = producers.get(model.outputs[name])
    while node and node.operator in ("reshape", "squeeze", "dequantize"):
        node = producers.get(str(node.inputs[0]))
    return (name, 2) if node and node.operator == "logistic" else None


def class_numbers(
    labels: Collection[str], names: Sequence[str], count: int
) -> tuple[dict[str, int], str]:
    """The class of each label, and a sentence if that rests on a convention.

    `names` are the model's own for its `count` classes, if it has any.
    """
    known: dict[str, list[int]] = {}
    for spellings in (lambda name: [name], lambda name: name.split(",")):
        found: dict[str, list[int]] = {}
        for number, name in enumerate(names):
            for key in set(map(_plain, spellings(name))):
                found.setdefault(key, []).append(number)
        known = found | known
    matches = {label: known.get(_plain(label), []) for label in labels}
    if all(len(each) == 1 for each in matches.values()):
        return {label: each[0] for label, each in matches.items()}, ""
    if all(map(_NUMBER.fullmatch, labels)):
        numbers = {label: int(_plain(label)) for label in labels}
        if (last := max(numbers.values())) >= count:
            raise ArgumentError(
                f"the label {last} is no class: the model has {count:,}, numbered from 0"
            )
        return numbers, ""
    words = sorted(label for label in labels if not _NUMBER.fullmatch(label))
    if 2 * len(words) < len(labels) and not matches[words[0]]:
        raise ArgumentError(f"the label {words[0]!r} is no number, as the other labels are")
    if not names and len(ordered := sorted(set(labels))) == count:
        note = (
            "The model does not name its classes, so they were taken in the order of the alphabet."
        )
        return {label: number for number, label in enumerate(ordered)}, note
    if not names:
        raise ArgumentError(
            f"the model does not name its {count:,} classes, and the samples have "
            f"{len(ordered):,} labels, such as {ordered[0]!r}; give the classes' names, or label "
            "the samples with the classes' numbers"
        )
    label = min(label for label, each in matches.items() if len(each) != 1)
    if matches[label]:
        raise ArgumentError(
            f"the label {label!r} may be any of the classes {matches[label]}; "
            "label the samples with the classes' numbers"
        )
    some = ", ".join(map(repr, names[:_SHOWN])) + ", …" * (len(names) > _SHOWN)
    raise ArgumentError(f"the label {label!r} is none of the model's classes, which are {some}")


def _plain(label: str) -> str:
    label = " ".join(normalize("NFKC", label).replace("_", " ").split()).casefold()
    return str(int(float(label.replace(",", ".")))) if _NUMBER.fullmatch(label) else label
