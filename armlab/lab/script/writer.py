"""A pipeline as a Python script. Every name and path goes into it as a quoted string."""

import base64
import keyword
import re
from collections.abc import Iterable, Mapping

import numpy as np

from armlab.graph.constants import Constant
from armlab.graph.inference import infer
from armlab.graph.operator import OPERATORS
from armlab.graph.structure import Node, Structure
from armlab.lab.document import Document, Settings, WeightFile
from armlab.lab.inputs.files import has_digest
from armlab.lab.results.state import carries_state
from armlab.lab.script.expressions import literal, numbers, statement
from armlab.lab.script.running import HELPERS, reading, reading_earlier, reporting
from armlab.memory import TensorInfo
from armlab.targets.board import Board
from armlab.targets.target import Target

_READABLE_ELEMENTS = 64
_LONGEST_NAME = 40
_MODULES = ("base64", "itertools", "pathlib", "tempfile", "zlib")
_OWN_NAMES = (*_MODULES, *HELPERS, "al", "ops", "np", "graph", "plan", "here", "earlier", "outputs")
_BUILTINS = ("float", "getattr", "next", "print")
_LONG_TEXT = re.compile(
    r"('[\w+/]{12})[\w+/=]{100,}'|(^    labels=\(.{70}).{30,}\),$", re.MULTILINE
)


def abridged(script: str) -> str:
    """For reading: without most of the weights, files and labels that are written into it."""
    return _LONG_TEXT.sub(lambda cut: f"{cut[1]}…'" if cut[1] else f"{cut[2]}…),", script)


def script_of(document: Document) -> str:
    """Gives the document's results from its data, then prints and saves them."""
    computation = document.computation
    writer = _Writer(computation.structure, document.weight_files)
    notes = [f"# Left out, since they cannot run: {len(computation.not_run)} of the nodes"]
    notes = notes * bool(computation.not_run)
    if computation.is_guess:
        notes.append("# The pixel range is a guess: the model does not say what it expects.")
    data = {name: reading(document.feeds[name]) for name in computation.structure.inputs}
    earlier = None
    if (feed := computation.played_feed) and feed.source.frame and carries_state(computation):
        earlier = reading_earlier(feed) if len(data) == 1 else None
        notes += ["# Its state starts from zeros here, and not from the earlier frames."] * (
            not earlier
        )
    return writer.script(notes, computation.settings, data, earlier)


def script_of_graph(structure: Structure) -> str:
    """Builds the nodes that have no fault, and runs them on zeros."""
    data = {
        name: f"np.zeros({info.shape}, {info.dtype.name!r})  # put your own data here"
        for name, info in structure.inputs.items()
    }
    return _Writer(structure, ()).script([], Settings(), data)


def _settings(settings: Settings) -> list[str]:
    """Those that are not the default. A delegate is made by calling its class."""
    named = (repr(b) if isinstance(b, str) else f"{type(b).__name__}()" for b in settings.backends)
    said = {
        "target": f"target={_target(settings.target)}",
        "backend": f"backends=[{', '.join(named)}]",
        "threads": f"threads={settings.threads}",
        "optimize": f"optimize={settings.optimize!r}",
    }
    usual = Settings(threads=settings.target.cores)
    return [text for key, text in said.items() if getattr(settings, key) != getattr(usual, key)]


def _target(target: Target) -> str:
    if isinstance(target, Board):
        given = {"ram": target.ram != target.memory_bytes and target.ram, "flash": target.flash}
        words = [f"{key}={x!r}" for key, x in (given | {"folder": target.folder}).items() if x]
        return f"al.Board({', '.join([repr(target.name), *words])})"
    usual = Target(target.name)
    sizes = {name: getattr(target, name) for name in ("ram", "flash", "clock")}
    own = [f"{name}={size:_}" for name, size in sizes.items() if size != getattr(usual, name)]
    return f"al.Target({target.name!r}, {', '.join(own)})" if own else repr(target.name)


def _running(settings: Settings, arrays: list[str], earlier: str | None) -> list[str]:
    compiling = statement("plan", "al.compile", ["graph", *_settings(settings)])
    lines, plan = [compiling], "plan"
    if settings.target.is_estimated:
        plan = "here"
        lines = [
            "# plan.footprint has its RAM and flash, and plan.export(folder) writes it as C.",
            compiling,
            "# As in the Lab, the results come from a plan for this machine.",
            statement(plan, "al.compile", ["graph", *_settings(Settings(settings.backend))]),
        ]
    if earlier:
        lines.append(f"for earlier in {earlier}:\n    {plan}.run(earlier)  # for its state")
    return [*lines, statement("outputs", f"{plan}.run", arrays)]


class _Writer:
    def __init__(self, structure: Structure, weight_files: Iterable[WeightFile]) -> None:
        self._structure, self._found = structure, infer(structure)
        self._in_files: dict[Constant, tuple[str, str]] = {}
        for expression, names, path, digest in weight_files:
            if names and (path is None or has_digest(path, digest)):
                self._in_files = {c: (expression, n) for c, n in names.items()} | self._in_files
        self._taken = {*_OWN_NAMES, *_BUILTINS}
        self._variables: dict[str, str] = {}
        self._rebuilt = Structure(dict(structure.inputs))  # to foresee the names that it will give
        self._outputs: dict[str, str] = {}
        self._files: dict[str, str] = {}

    def script(
        self,
        notes: list[str],
        settings: Settings,
        data: Mapping[str, str],
        earlier: str | None = None,
    ) -> str:
        parts = [self._build() + notes]
        if self._outputs:
            arrays = [self._variable(f"{self._variables[name]}_data") for name in data]
            run = [f"{array} = {text}" for array, text in zip(arrays, data.values(), strict=True)]
            run += _running(settings, arrays, earlier)
            parts += [run, reporting(self._structure, self._outputs, self._found.infos)]
        parts.insert(0, [f"{name} = {each}.constants" for each, name in self._files.items()])
        body = "\n\n".join("\n".join(part) for part in parts if part)
        helpers = [f"\n{text}\n\n" for name, text in HELPERS.items() if f"{name}(" in body]
        code = "".join([*helpers, "\n" * bool(helpers), body])
        modules = [f"import {name}\n" for name in _MODULES if f"{name}." in code]
        numpy = ["import numpy as np\n"] * ("np." in code)
        imports = [
            "".join(modules),
            "".join(numpy),
            "import armlab as al\nfrom armlab import ops\n",
        ]
        return "\n".join([*filter(None, imports), code]) + "\n"

    def _build(self) -> list[str]:
        lines = ["graph = al.Graph()"]
        for name, info in self._structure.inputs.items():
            self._variables[name] = variable = self._variable(name)
            lines.append(statement(variable, "graph.input", [repr(name), *_type(info)]))
        live = set(self._structure.inputs)  # an operator on constants alone runs at once
        for node in self._found.order:
            lines.append(self._node(node, is_added := not live.isdisjoint(node.inputs)))
            live.update(node.outputs if is_added else ())
        for name, value in self._structure.outputs.items():
            if value in live:
                self._outputs[name] = value
                lines.append(f"graph.output({name!r}, {self._variables[value]})")
        if left := len(self._structure.nodes) - len(self._found.order):
            lines.append(
                f"# Left out, since they need a delegate or have faults: {left} of the nodes"
            )
        return lines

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
                operands.append(f"{parameter.name}={literal(values[parameter.name])}")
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
        is_plain = operator.name.isidentifier() and not keyword.iskeyword(operator.name)
        function = f"ops.{operator.name}" if is_plain else f"getattr(ops, {operator.name!r})"
        line = statement(targets, function, operands)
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
        if constant in self._in_files and (array.size > 4 or quantization):
            loading, name = self._in_files[constant]
            if loading not in self._files:
                self._files[loading] = self._variable("weights")
            return f"{self._files[loading]}[{name!r}]"
        is_readable = 0 < array.size <= _READABLE_ELEMENTS and array.dtype.kind != "c"
        if is_readable and array.dtype == np.float32 and not quantization:
            return numbers(array)
        if is_readable:
            text = f"np.array({numbers(array)}, {array.dtype.name!r})"
        else:
            digits = base64.b64encode(array.tobytes()).decode()
            text = f"np.frombuffer(base64.b64decode({digits!r}), {array.dtype.name!r})"
            text += f".reshape({array.shape})"
        if quantization:
            return f"al.Tensor.from_numpy({text}, quantization={literal(quantization)})"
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


def _type(info: TensorInfo) -> list[str]:
    told = {"layout": info.layout, "quantization": info.quantization}
    said = [f"{name}={literal(value)}" for name, value in told.items() if value]
    return [str(info.shape), repr(info.dtype.name), *said]
