"""A pipeline as a Python script. Every name and path goes into it as a quoted string."""

import base64
import keyword
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from armlab.formats.raw import RawLayout
from armlab.graph.constants import Constant
from armlab.graph.inference import infer
from armlab.graph.operator import OPERATORS
from armlab.graph.structure import Node, Structure
from armlab.memory import Quantization, TensorInfo
from armlab.runtime.backends import BACKENDS
from armlab.ui.editing.draft import Feed

_WIDTH = 100
_READABLE_ELEMENTS = 64
_LONGEST_NAME = 40
_OWN_NAMES = ("al", "ops", "np", "base64", "graph", "plan", "outputs", "float")
_ENCODED = re.compile(r"(b64decode\(\s*'[\w+/]{12})[\w+/=]+'")


class WeightFiles:
    """The Python that reads each constant again, for those that are in a file."""

    def __init__(self) -> None:
        self.known: WeakKeyDictionary[Constant, tuple[str, str]] = WeakKeyDictionary()

    def note(self, structure: Structure, loading: str) -> None:
        """The expression `loading` gives this structure's graph, and no longer an earlier one."""
        for constant, (earlier, _) in list(self.known.items()):
            if earlier == loading and loading.startswith("al.load"):
                del self.known[constant]
        for name, constant in structure.constants.items():
            self.known.setdefault(constant, (loading, name))


def reading_of(path: str, layout: RawLayout) -> str:
    told = {name: value for name, value in vars(layout).items() if value is not None}
    return _call("al.imread", [repr(path)], told)


def abridged(script: str) -> str:
    """For reading: without the digits of the weights that are written into it."""
    return _ENCODED.sub(r"\1…'", script)


def write_script(
    structure: Structure,
    options: Mapping[str, Any] | None = None,
    feeds: Mapping[str, Feed] | None = None,
    weight_files: WeightFiles | None = None,
) -> str:
    """Builds the nodes that have no fault, compiles them with `options`, and runs them."""
    writer = _Writer(structure, weight_files or WeightFiles())
    body = writer.build()
    run = writer.run(options or {}, feeds or {})
    imports = [
        *(["import base64", ""] if writer.encodes else []),
        *(["import numpy as np", ""] if writer.uses_numpy else []),
        "import armlab as al",
        "from armlab import ops",
    ]
    loads = [f"{name} = {loading}.constants" for loading, name in writer.files.items()]
    return "\n\n".join("\n".join(part) for part in (imports, loads, body, run) if part) + "\n"


class _Writer:
    def __init__(self, structure: Structure, weight_files: WeightFiles) -> None:
        self._structure, self._known = structure, dict(weight_files.known)
        self._found = infer(structure)
        customs = (OPERATORS[node.operator].custom for node in self._found.order)
        self._taken = {*_OWN_NAMES, *(each.made_by.__name__ for each in customs if each)}
        self._variables: dict[str, str] = {}
        self._rebuilt = Structure(dict(structure.inputs))  # to foresee the names that it will give
        self._outputs: list[str] = []
        self.files: dict[str, str] = {}
        self.uses_numpy = self.encodes = False

    def build(self) -> list[str]:
        lines = ["graph = al.Graph()"]
        for name, info in self._structure.inputs.items():
            self._variables[name] = variable = self._variable(name)
            lines.append(_statement(variable, "graph.input", [repr(name), *_type(info)]))
        live = set(self._structure.inputs)  # an operator on constants alone runs at once
        for node in self._found.order:
            lines.append(self._node(node, is_added := not live.isdisjoint(node.inputs)))
            live.update(node.outputs if is_added else ())
        for name, value in self._structure.outputs.items():
            if value in live:
                self._outputs.append(name)
                lines.append(f"graph.output({name!r}, {self._variables[value]})")
        if left := len(self._structure.nodes) - len(self._found.order):
            lines.append(f"# Nodes that are left out, since they cannot run: {left}")
        return lines

    def run(self, options: Mapping[str, Any], feeds: Mapping[str, Feed]) -> list[str]:
        if not self._outputs:
            return []
        settings = [f"{name}={_setting(value)}" for name, value in options.items()]
        lines, arrays = [_statement("plan", "al.compile", ["graph", *settings])], []
        for name, info in self._structure.inputs.items():
            arrays.append(self._variable(f"{self._variables[name]}_data"))
            if (data := name in feeds and _reading(feeds[name])) and name in feeds:
                lines.append(f"{arrays[-1]} = {data}")
            else:
                self.uses_numpy = True
                zeros = f"np.zeros({info.shape}, {info.dtype.name!r})"
                lines.append(f"{arrays[-1]} = {zeros}  # put your own data here")
        return [*lines, _statement("outputs", "plan.run", arrays)]

    def _node(self, node: Node, is_added: bool) -> str:
        operator = OPERATORS[node.operator]
        operands = [self._operand(value) for value in node.inputs]
        if operator.variadic:
            operands = [f"[{', '.join(operands)}]"]
        while operands[-1] == "None":
            operands.pop()
        values = operator.check_parameters(node.parameters)
        for parameter in operator.parameters:
            if values[parameter.name] != parameter.default:
                operands.append(f"{parameter.name}={_literal(values[parameter.name])}")
        name = self._name(node) if is_added else None
        operands += [f"name={name!r}"] if name else []
        is_short = len(node.name) <= _LONGEST_NAME // 2
        several = len(node.outputs) > 1 or callable(operator.outputs)
        labels = operator.output_names(node.parameters) if several else [""]
        for value, label in zip(node.outputs, labels, strict=True):
            stem = node.name if is_short else node.operator
            self._variables[value] = self._variable(f"{stem}_{label}")
        targets = ", ".join(self._variables[value] for value in node.outputs)
        targets = f"({targets},)" if several and len(node.outputs) == 1 else targets
        function = operator.custom.made_by.__name__ if operator.custom else f"ops.{operator.name}"
        line = _statement(targets, function, operands)
        if node.backend and is_added:
            line += f"\ngraph.hint({self._variables[node.outputs[0]]}, {node.backend!r})"
        return line

    def _name(self, node: Node) -> str | None:
        """The node's name, if the script must say it, and can."""
        rebuilt, usual = self._rebuilt, self._rebuilt.free_name(node.operator)
        is_said = node.name != usual and len(node.name) <= _LONGEST_NAME
        is_said = is_said and not any(map(rebuilt.is_taken, (node.name, *node.outputs)))
        rebuilt.add(node.operator, node.name if is_said else usual, node.parameters)
        for value in node.inputs:
            if value in self._found.constants or value in self._structure.constants:
                rebuilt.inputs[rebuilt.free_name("constant")] = self._found.infos[value]
        return node.name if is_said else None

    def _operand(self, value: str | None) -> str:
        if value is None:
            return "None"
        if (constant := self._structure.constants.get(value)) is None:
            return self._variables[value]
        array, quantization = constant.array, constant.info.quantization
        if constant in self._known and (array.size > 4 or quantization):
            loading, name = self._known[constant]
            if loading not in self.files:
                self.files[loading] = self._variable("weights")
            return f"{self.files[loading]}[{name!r}]"
        is_readable = 0 < array.size <= _READABLE_ELEMENTS and array.dtype.kind != "c"
        if is_readable and array.dtype == np.float32 and not quantization:
            return _numbers(array)
        self.uses_numpy = True
        if is_readable:
            text = f"np.array({_numbers(array)}, {array.dtype.name!r})"
        else:
            self.encodes, digits = True, base64.b64encode(array.tobytes()).decode()
            text = f"np.frombuffer(base64.b64decode({digits!r}), {array.dtype.name!r})"
            text += f".reshape({array.shape})"
        if quantization:
            return f"al.Tensor.from_numpy({text}, quantization={_literal(quantization)})"
        return text

    def _variable(self, name: str) -> str:
        stem = re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")[:_LONGEST_NAME]
        if not stem or stem[0].isdigit() or keyword.iskeyword(stem):
            stem = f"x_{stem}".rstrip("_")
        variable, number = stem, 1
        while variable in self._taken:
            number += 1
            variable = f"{stem}_{number}"
        self._taken.add(variable)
        return variable


def _reading(feed: Feed) -> str | None:
    """Python that gives the very array that the input has, if its file is at hand."""
    if feed.reading is None:
        return None
    text, read = feed.reading
    if feed.encoding:
        if read.dtype != np.uint8:
            return None
        if colours := {(): "gray", (4,): "rgba"}.get(read.shape[2:]):
            text = f"ops.convert_color({text}, {colours!r}, 'rgb')"
        even = tuple(length // 2 * 2 for length in read.shape[:2])
        text = text if even == read.shape[:2] else f"ops.crop({text}, size={even})"
        source, standard, full_range = feed.encoding
        told = {"standard": standard, "full_range": full_range}
        told = {} if (standard, full_range) == ("bt601", False) else told
        return _call("ops.convert_color", [text, "'rgb'", repr(source)], told)
    if read.dtype != feed.array.dtype or read.tobytes() != feed.array.tobytes():
        return None
    return text if read.shape == feed.array.shape else f"{text}.numpy().reshape({feed.array.shape})"


def _type(info: TensorInfo) -> list[str]:
    told = {"layout": info.layout, "quantization": info.quantization}
    said = [f"{name}={_literal(value)}" for name, value in told.items() if value]
    return [str(info.shape), repr(info.dtype.name), *said]


def _setting(value: Any) -> str:
    if not isinstance(value, tuple):
        return _literal(value)
    named = (
        repr(b) if isinstance(b, str) or b in BACKENDS else f"{type(b).__name__}()" for b in value
    )
    return f"[{', '.join(named)}]"


def _numbers(array: Any) -> str:
    if array.ndim:
        return f"[{', '.join(map(_numbers, array))}]"
    number = array[()]
    return _literal(float(str(number)) if number.dtype.kind == "f" else number.item())


def _literal(value: Any) -> str:
    if isinstance(value, Quantization):
        axis = {} if value.axis is None else {"axis": value.axis}
        return _call("al.Quantization", map(_literal, (value.scale, value.zero_point)), axis)
    if isinstance(value, tuple | list):
        return f"({', '.join(map(_literal, value))}{',' * (len(value) == 1)})"
    if isinstance(value, float) and not math.isfinite(value):
        return f"float('{value}')"
    return repr(value)


def _call(function: str, arguments: Iterable[str], named: Mapping[str, Any]) -> str:
    said = (f"{name}={_literal(value)}" for name, value in named.items())
    return f"{function}({', '.join([*arguments, *said])})"


def _statement(target: str, function: str, arguments: Sequence[str]) -> str:
    line = f"{target} = {function}({', '.join(arguments)})"
    if len(line) <= _WIDTH:
        return line
    return "\n".join([f"{target} = {function}(", *(f"    {each}," for each in arguments), ")"])
