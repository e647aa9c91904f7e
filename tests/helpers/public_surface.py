"""Lists the names, signatures and flags that programs may rely on. Run it to print them."""

import inspect
import re

import click

import armlab
from armlab import cli, errors, litert, memory, ops, ui
from armlab.compiler.connect import Edge
from armlab.compiler.memory.lifetimes import Placement
from armlab.compiler.steps import Step
from armlab.compiler.streaming.rings import Ring, Stream
from armlab.deploy.footprint import ExportFootprint, Part
from armlab.evaluation.accuracy import Case, Evaluation
from armlab.evaluation.comparison import Comparison, LayerDifference
from armlab.graph.definition import OperatorCall
from armlab.graph.graph import Value
from armlab.runtime.extend.opaque import Context, OpaqueNode, OpaqueTensor, Partition
from armlab.runtime.function import Function
from armlab.runtime.profiling.instructions import InstructionProfile, TimeEstimate
from armlab.runtime.profiling.roofline import StepRate
from armlab.runtime.stepping.stepper import Stepper

# Users get these from armlab and never make one, so their constructors are not promised.
HANDED_OUT = [
    *(Comparison, Context, Edge, Function, LayerDifference, OpaqueNode, OpaqueTensor, OperatorCall),
    *(Partition, Placement, Ring, Step, StepRate, Stepper, Stream, Value),
    *(ExportFootprint, InstructionProfile, Part, TimeEstimate),
    *(Case, Evaluation),
    *(armlab.Plan, armlab.Profile, litert.InterpreterDelegate),
    *(memory.Device, memory.Event, memory.Mapping, memory.MemoryGroup),
]
PROTOCOLS = re.compile(r"__(array|call|dlpack|enter|float|getitem|int|iter|len)__")


def public_surface():
    lines, classes = set(_command_line()), set(HANDED_OUT)
    lines |= {
        f"armlab.errors.{name}: {', '.join(base.__name__ for base in kind.__bases__)}"
        for name, kind in inspect.getmembers(errors, inspect.isclass)
    }
    for module in (armlab, memory, ops, litert, ui):
        for name in module.__all__:
            thing = getattr(module, name)
            is_class = inspect.isclass(thing)
            if is_class:
                classes.add(thing)
            never_made = is_class and (thing in HANDED_OUT or issubclass(thing, Exception))
            lines.add(f"{module.__name__}.{name}{'' if never_made else _signature(thing)}")
    for kind in classes:
        lines |= {f"{kind.__name__}.{n}{_signature(m)}" for n, m in _members(kind).items()}
    return sorted(lines)


def _members(kind):
    """Its own methods, properties, fields and attributes, without those of ipywidgets."""
    members = {}
    for base in reversed(kind.__mro__):
        if base.__module__.startswith("armlab."):
            attributes = re.findall(r"\bself\.(\w+)(?=[:,].* = | = )", inspect.getsource(base))
            members |= dict.fromkeys([*attributes, *inspect.get_annotations(base)])
            members |= {name: getattr(base, name) for name in vars(base) if hasattr(base, name)}
    return {n: m for n, m in members.items() if n[0] != "_" or PROTOCOLS.fullmatch(n)}


def _signature(thing):
    if not callable(thing):
        return ""
    made = thing.__init__ if inspect.isclass(thing) and "__init__" in vars(thing) else thing
    parameters = inspect.signature(made).parameters.values()
    plain = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return str(inspect.Signature(plain))


def _command_line():
    for name, command in cli._armlab.commands.items():
        for parameter in command.params:
            is_option = isinstance(parameter, click.Option)
            for word in parameter.opts if is_option else [parameter.human_readable_name]:
                yield f"$ armlab {name} {word}"


if __name__ == "__main__":
    print(*public_surface(), sep="\n")
