"""Everything that the user has made, given and chosen in a Lab, as one immutable value."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from armlab.errors import ArmlabError, BackendError
from armlab.graph.constants import Constant
from armlab.graph.inference import Inference, WaitingError, infer
from armlab.graph.structure import Node, Structure
from armlab.lab.inputs.feed import Feed
from armlab.lab.inputs.files import File
from armlab.lab.inputs.source import Array
from armlab.lab.pieces import nodes_after
from armlab.lab.preprocessing import GUESS, AppliedRange, Preprocessing, applied_ranges
from armlab.memory.devices import HOST_BACKENDS
from armlab.runtime.backends import BACKENDS, find_backends
from armlab.runtime.extend.delegate import Delegate
from armlab.runtime.extend.extensions import Extensions
from armlab.targets.host import thread_count
from armlab.targets.target import Target


@dataclass(frozen=True)
class Settings:
    """How the pipeline is compiled."""

    backend: str = "cpu"
    threads: int = field(default_factory=thread_count)
    optimize: Literal["speed", "memory"] = "speed"
    delegates: tuple[Delegate, ...] = ()  # on offer as back ends
    definitions: int = 0  # counts those of custom operators, since each outdates all results
    target: Target = field(default_factory=Target)  # of the plan; pictures come from this machine

    def for_target(self, target: Target) -> "Settings":
        """With no more threads than it has cores, and with all the big cores of a real board."""
        if target == self.target:
            return self
        threads = target.cores if target.is_remote else min(self.threads, target.cores)
        return replace(self, target=target, threads=threads)

    @property
    def backends(self) -> tuple[str | Delegate, ...]:
        """The CPU takes what another back end refuses."""
        chosen = next((each for each in self.delegates if each.name == self.backend), self.backend)
        return (chosen,) if self.backend in HOST_BACKENDS else (chosen, "cpu")


@dataclass(frozen=True, eq=False)
class Origin:
    """Where a pipeline came from."""

    title: str = ""  # of the file or the sample that was opened
    path: Path = Path("pipeline.json")  # where Save offers to write it
    digest: bytes | None = None  # of the bytes there that it came from, which Save may replace
    model_nodes: frozenset[str] = frozenset()  # if a model was opened, and not a pipeline
    model_file: File | None = None  # to open another of its signatures
    guide: tuple[str, ...] = ()  # an example's, a sentence or two at a time
    identity: object = field(default_factory=object)  # shared by all edits of one pipeline


class WeightFile(NamedTuple):
    """A graph that a script can open again, for its constants."""

    expression: str
    names: Mapping[Constant, str]
    path: str | None = None  # None for a model that comes with armlab
    digest: bytes | None = None


class Labels(NamedTuple):
    file: str
    names: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class SampleFolder:
    """What the Quantise tab calibrates on."""

    title: str
    path: Path
    keeper: object = None  # an upload's files last as long as this does


@dataclass(frozen=True, eq=False)
class Rival:
    """What Compare holds the pipeline against: a back end of this name, or a model."""

    title: str
    model: Structure | None = None


@dataclass(frozen=True)
class Computation:
    """All that decides a document's results. Moving a node, for one, leaves it equal."""

    structure: Structure  # the part that can run
    feeds: Mapping[str, Feed]
    settings: Settings
    not_run: tuple[str, ...]  # the other nodes
    is_guess: bool  # it rests on a pixel range that nothing has confirmed
    inference: Inference = field(compare=False, repr=False)

    @property
    def inputs(self) -> dict[str, Array]:
        feeds = ((name, self.feeds[name].array) for name in self.structure.inputs)
        return {name: array for name, array in feeds if array is not None}

    @property
    def played_feed(self) -> Feed | None:
        """The first that has a clip. Those of other inputs keep in step with it."""
        return next((feed for feed in self.feeds.values() if feed.clip), None)

    def inputs_at(self, frame: int) -> dict[str, Array]:
        """As they would be at another frame of their clips."""
        feeds = ((name, self.feeds[name]) for name in self.structure.inputs)
        arrays = ((name, feed.at(frame, self.structure, name).array) for name, feed in feeds)
        return {name: array for name, array in arrays if array is not None}

    @cached_property
    def nodes(self) -> dict[str, Node]:
        """As they run: producers first, and with the parameters that others compute filled in."""
        return {node.name: node for node in self.inference.order}

    def continues(self, earlier: "Computation | None") -> bool:
        """Whether it is the same, or differs only by other frames of a stream or a clip."""
        if earlier is None or replace(earlier, feeds=self.feeds) != self:
            return False
        pairs = zip(self.feeds.values(), earlier.feeds.values(), strict=False)
        return all(
            a is b or a.shares_clip(b) or a.source.origin == b.source.origin == "stream"
            for a, b in pairs
        )

    @property
    def frames(self) -> tuple[int, ...]:
        """Where each input is in its clip."""
        return tuple(feed.source.frame for feed in self.feeds.values())


@dataclass(frozen=True)
class Document:
    """Nobody changes its structure: a command edits a copy.

    Its outputs are those that the structure names, and every value that nothing reads.
    """

    structure: Structure
    feeds: Mapping[str, Feed]  # one for each input
    settings: Settings
    origin: Origin
    unwanted: frozenset[str] = frozenset()  # no outputs, even if nothing reads them
    preprocessing: Preprocessing | None = None
    waiting_labels: Labels | None = None  # until a model has as many classes
    rival: Rival = field(default=Rival("reference"))
    weight_files: tuple[WeightFile, ...] = ()
    samples: SampleFolder | None = None
    keep_float: frozenset[str] = frozenset()  # the layers that are ticked in the Quantise tab

    def values(self) -> list[str]:
        structure = self.structure
        return [*structure.inputs, *structure.constants, *structure.producers()]

    @cached_property
    def inference(self) -> Inference:
        """Types and faults. All that follows an input with no data waits for it."""
        found = _infer(self.structure, self.settings)
        for name, feed in self.feeds.items():
            if feed.array is None:
                waiting = nodes_after(self.structure, name)
                found.faults |= dict.fromkeys(waiting, WaitingError(f"waiting for {name!r}"))
                found.faults[name] = ArmlabError(feed.problem)
                found.order = [node for node in found.order if node.name not in waiting]
                for value in (name, *(v for n in waiting for v in self.structure.nodes[n].outputs)):
                    found.infos.pop(value, None)
        return found

    @cached_property
    def complete(self) -> Structure:
        """The whole pipeline with all its outputs, faults and all: what is saved."""
        return self._with_outputs(self.structure.copy())

    @cached_property
    def computation(self) -> Computation:
        whole, found = self.structure, self.inference
        healthy = Structure(
            {name: info for name, info in whole.inputs.items() if name in found.infos},
            whole.constants,
            {node.name: whole.nodes[node.name] for node in found.order},
            {name: value for name, value in whole.outputs.items() if value in found.infos},
            metadata=whole.metadata,
        )
        not_run = tuple(name for name in whole.nodes if name not in healthy.nodes)
        is_guess = any(each.source == GUESS for each in self.pixel_ranges)
        healthy = self._with_outputs(healthy)
        return Computation(healthy, self.feeds, self.settings, not_run, is_guess, found)

    @cached_property
    def pixel_ranges(self) -> list[AppliedRange]:
        """Those that the results depend on. The user's own array is past any such choice."""
        return [
            each
            for each in applied_ranges(self.structure)
            if each.node or self.feeds[each.entry].source.origin == "sample"
        ]

    @property
    def title(self) -> str:
        return self.origin.title or self.structure.metadata.name or "Pipeline"

    @property
    def is_drawn(self) -> bool:
        """Whether it has nodes other than an opened model's and their preprocessing."""
        made = {node.name for node in self.preprocessing.nodes} if self.preprocessing else set()
        return bool(self.structure.nodes.keys() - self.origin.model_nodes - made)

    def _with_outputs(self, structure: Structure) -> Structure:
        named = set(structure.outputs.values())
        for value in unread_values(structure):
            if value not in self.unwanted and value not in named:
                name_output(structure, value)
        return structure


def name_output(structure: Structure, value: str, name: str = "") -> None:
    name = name or value
    while name in structure.outputs:
        name += "_"
    structure.outputs[name] = value


def unread_values(structure: Structure) -> list[str]:
    read = {value for node in structure.nodes.values() for value in node.inputs}
    return [value for value in structure.producers() if value not in read]


def _infer(structure: Structure, settings: Settings) -> Inference:
    """A node whose operator armlab does not support has no fault if a delegate takes it."""
    has_unsupported = any(node.unsupported for node in structure.nodes.values())
    if has_unsupported and any(each not in BACKENDS for each in settings.backends):
        with suppress(BackendError):  # compiling says why a delegate does not load
            return Extensions(find_backends(settings.backends), 1).infer(structure, {})
    return infer(structure)
