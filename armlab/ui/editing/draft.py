"""A pipeline being edited, with the data that it is tried on."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np

from armlab.errors import BackendError, GraphError
from armlab.graph.custom import custom_of
from armlab.graph.inference import Inference, infer
from armlab.graph.operator import OPERATORS
from armlab.graph.structure import Structure
from armlab.memory import TensorInfo
from armlab.runtime.backends import BACKENDS, find_backends
from armlab.runtime.extend.delegate import Delegate
from armlab.runtime.extend.extensions import Extensions
from armlab.ui.editing.album import Album
from armlab.ui.editing.samples import sample_for
from armlab.ui.shared.pictures import Array

STREAM = "fed frames"


class Encoding(NamedTuple):
    """A YUV format, as `convert_color` names it."""

    pixel_format: str
    standard: str
    full_range: bool


@dataclass(frozen=True, eq=False)
class Feed:
    array: Array
    origin: str
    kind: Literal["image", "array", "sound", "sample"] = "image"  # a sample is not the user's own
    sample_rate: int = 0
    pixel_format: str = ""  # of a raw frame
    photo: "Feed | None" = None  # what the array was encoded from, to stand in for a camera's frame
    encoding: Encoding | None = None
    reading: tuple[str, Array] | None = None  # Python that reads its file, and what that gives
    album: Album | None = None


@dataclass(frozen=True, eq=False)
class Fronted:
    """A model, and the graph that the Lab made of it by putting a resize and the like in front."""

    model: Structure
    joined: Structure

    def is_unedited(self, structure: Structure) -> bool:
        return (structure.nodes, structure.outputs) == (self.joined.nodes, self.joined.outputs)


@dataclass(eq=False)
class Draft:
    """Its outputs are those that `structure` names, and every value that nothing reads."""

    structure: Structure
    feeds: dict[str, Feed]
    unwanted: set[str] = field(default_factory=set)  # no outputs, even if nothing reads them
    fronted: Fronted | None = None
    backends: tuple[str | Delegate, ...] = ("cpu",)  # those that it is tried on

    @classmethod
    def blank(cls) -> "Draft":
        return cls.of(Structure(inputs={"image": TensorInfo((480, 640, 3), "uint8")}))

    @classmethod
    def of(cls, structure: Structure) -> "Draft":
        """A draft with exactly the outputs of `structure`, if that has any."""
        named = set(structure.outputs.values())
        unwanted = set(_ends(structure)) - named if named else set()
        draft = cls(structure.copy(), {}, unwanted)
        draft.feed_samples()
        return draft

    @property
    def album(self) -> Album | None:
        return next((feed.album for feed in self.feeds.values() if feed.album), None)

    def feed_samples(self) -> None:
        """For the inputs that have no data yet."""
        for name, info in self.structure.inputs.items():
            if name not in self.feeds:
                sample = sample_for(info, self.structure.metadata.tensor(name))
                self.feeds[name] = Feed(*sample, "sample")

    def copy(self) -> "Draft":
        return replace(
            self,
            structure=self.structure.copy(),
            feeds=dict(self.feeds),
            unwanted=set(self.unwanted),
        )

    def become(self, other: "Draft") -> None:
        vars(self).update(vars(other))

    def same_as(self, other: "Draft") -> bool:
        same_data = (self.feeds, self.unwanted) == (other.feeds, other.unwanted)
        return same_data and self.structure == other.structure

    def values(self) -> list[str]:
        return [*self.structure.inputs, *self.structure.constants, *self.structure.producers()]

    def infer(self) -> Inference:
        """A node whose operator armlab lacks has no fault if a delegate takes it."""
        lacks = any(node.unsupported for node in self.structure.nodes.values())
        if lacks and any(each not in BACKENDS for each in self.backends):
            with suppress(BackendError):  # compiling says why a delegate does not load
                return Extensions(find_backends(self.backends), 1).infer(self.structure, {})
        return infer(self.structure)

    def follow_definitions(self) -> None:
        """Fits nodes to their custom operators, which may have other ports and parameters now."""
        for node in self.structure.nodes.values():
            if custom_of(node) and not node.unsupported:
                operator, inputs = OPERATORS[node.operator], node.inputs
                if not operator.variadic:
                    inputs = (inputs + (None,) * len(operator.ports))[: len(operator.ports)]
                kept = {p.name: p.initial() for p in operator.parameters}
                kept |= {name: value for name, value in node.parameters.items() if name in kept}
                self.structure.nodes[node.name] = replace(node, inputs=inputs, parameters=kept)

    def complete(self) -> Structure:
        """The whole pipeline with all its outputs, faults and all: what is saved."""
        return self._with_outputs(self.structure.copy())

    def runnable(self) -> Structure:
        """The part that has no fault, with its outputs: what is compiled."""
        found = self.infer()
        outputs = self.structure.outputs.items()
        healthy = replace(
            self.structure.copy(),
            nodes={node.name: node for node in found.order},
            outputs={name: value for name, value in outputs if value in found.infos},
            positions={},
        )
        return self._with_outputs(healthy)

    def feed(self, name: str | None, feed: Feed) -> str:
        """Gives data to the named input, or else the first, which takes its shape and type."""
        inputs = self.structure.inputs
        if name is None or name not in inputs:
            name = next(iter(inputs), None) or self.structure.free_name("image")
        array, declared = feed.array, inputs.get(name)
        if declared is not None and len(declared.shape) == 4 and array.ndim in (2, 3):
            array = np.atleast_3d(array)[np.newaxis]
            if declared.layout == "NCHW":
                array = np.ascontiguousarray(np.moveaxis(array, 3, 1))
        if declared is None or (declared.shape, declared.dtype) != (array.shape, array.dtype):
            inputs[name] = _refitted(declared, array)
        self.feeds[name] = replace(feed, array=array)
        return name

    def add(self, operator: str, after: str | None = None) -> str:
        """Adds a node, wired to the value `after` if given, and returns its first value."""
        node = self.structure.add(operator)
        if after is not None and after in self.values() and after not in node.outputs:
            producer = self.structure.producers().get(after)
            # All of a node's values go to one that takes as many, as sobel's do to magnitude.
            paired = producer is not None and len(producer.outputs) == len(node.inputs)
            for port, value in enumerate(producer.outputs if producer and paired else [after]):
                self.structure.connect(value, node.name, port)
        return node.outputs[0]

    def connect(self, value: str | None, name: str, port: int) -> None:
        """A list of inputs grows by its spare port, and shrinks again, down to two."""
        self.structure.connect(value, name, port)
        node = self.structure.nodes[name]
        operator = OPERATORS.get(node.operator)
        if value is None and operator and operator.variadic and len(node.inputs) > 2:
            inputs = node.inputs[:port] + node.inputs[port + 1 :]
            self.structure.nodes[name] = replace(node, inputs=inputs)

    def remove(self, name: str) -> None:
        """Also the constants that only this node read."""
        structure = self.structure
        held = structure.nodes[name].inputs if name in structure.nodes else ()
        structure.remove(name)
        needed = {value for node in structure.nodes.values() for value in node.inputs}
        for value in (structure.constants.keys() & held) - needed - set(structure.outputs.values()):
            structure.remove(value)
        self.feeds.pop(name, None)
        self.unwanted &= set(self.values())

    def set_output(self, value: str, keep: bool) -> None:
        if value not in self.values():
            raise GraphError(f"the pipeline has no tensor {value!r}")
        named = self.structure.outputs.items()
        self.structure.outputs = {name: other for name, other in named if other != value}
        if keep:
            self.unwanted.discard(value)
            _name_output(self.structure, value)
        else:
            self.unwanted.add(value)

    def name_output(self, value: str, name: str) -> None:
        _name_output(self.structure, value, name)

    def _with_outputs(self, structure: Structure) -> Structure:
        for value in _ends(structure):
            if value not in self.unwanted and value not in structure.outputs.values():
                _name_output(structure, value)
        return structure


def _name_output(structure: Structure, value: str, name: str = "") -> None:
    name = name or value
    while name in structure.outputs:
        name += "_"
    structure.outputs[name] = value


def _ends(structure: Structure) -> list[str]:
    read = {value for node in structure.nodes.values() for value in node.inputs}
    return [value for value in structure.producers() if value not in read]


def _refitted(declared: TensorInfo | None, array: Array) -> TensorInfo:
    """The array's type, with as much of the declared layout and quantisation as still holds."""
    if declared is None:
        return TensorInfo(array.shape, array.dtype)
    layout = declared.layout
    if layout and len(layout) != array.ndim:
        layout = {2: "HW", 3: "HWC"}.get(array.ndim)
    quantization = declared.quantization if declared.dtype == array.dtype else None
    if quantization and (axis := quantization.axis) is not None:
        same = array.shape[axis : axis + 1] == declared.shape[axis : axis + 1]
        quantization = quantization if same else None
    return TensorInfo(array.shape, array.dtype, layout=layout, quantization=quantization)
