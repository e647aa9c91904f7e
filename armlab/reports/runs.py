"""The times of a plan's runs, and how they pair with those of another plan of the same graph."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from armlab.compiler.steps import Step
from armlab.reports.units import short_name
from armlab.runtime.plan import Plan
from armlab.runtime.profiling.profile import Profile
from armlab.runtime.profiling.roofline import StepRate, checked_step_rates

_SPREAD = (10, 50, 90)
Seconds = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Runs:
    """They may come from several profiles. `latest` is the last of those, and has the events.

    `title` names the pipeline and its input, and `not_run` its nodes that the plan lacks.
    """

    latest: Profile
    run_seconds: Seconds
    step_seconds: Seconds
    title: str = ""
    not_run: tuple[str, ...] = ()

    @classmethod
    def of(cls, profile: Profile) -> "Runs":
        return cls(profile, profile.run_seconds, profile.step_seconds)

    def followed_by(self, profile: Profile, most: int) -> "Runs":
        runs = np.concatenate([self.run_seconds, profile.run_seconds[-most:]])
        steps = np.concatenate([self.step_seconds, profile.step_seconds[-most:]])
        return replace(self, latest=profile, run_seconds=runs[-most:], step_seconds=steps[-most:])

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.latest.steps

    @cached_property
    def spread(self) -> list[float]:
        """The 10th, 50th and 90th percentile of a run."""
        return list(np.percentile(self.run_seconds, _SPREAD).tolist())

    @cached_property
    def step_spread(self) -> Seconds:
        """The same three, each for every step."""
        return np.percentile(self.step_seconds, _SPREAD, axis=0)

    def spread_of(self, groups: Sequence[Sequence[int]]) -> Seconds:
        """The same three, each for the time that every group of steps takes together."""
        sums = [self.step_seconds[:, list(group)].sum(axis=1) for group in groups]
        return np.percentile(np.reshape(sums, (-1, len(self.run_seconds))), _SPREAD, axis=1)

    @cached_property
    def rates(self) -> tuple[StepRate, ...]:
        return checked_step_rates(self.latest, self.step_spread[1].tolist())

    @property
    def setting(self) -> str:
        return setting_of(self.latest)

    @property
    def inputs(self) -> str:
        tensors = self.latest._footprint.tensors
        given = (t.info for n, t in tensors.items() if t.kind == "input" and t.storage == n)
        return ", ".join(f"{'×'.join(map(str, info.shape))} {info.dtype}" for info in given)

    @property
    def subject(self) -> str:
        """What ran, as well as it is known."""
        count = len(self.steps)
        return self.title or f"{count} step{'s' * (count != 1)} on {self.inputs or 'no input'}"

    def difference_from(self, other: "Runs") -> str:
        """Why a ratio of their times would mislead, if it would. An edit is no such reason."""
        if self.inputs != other.inputs:
            return "another input" if self.title == other.title else "another model or input"
        if self.title != other.title:
            return "another model or input"
        ours, theirs = _values(self.steps), _values(other.steps)
        if 2 * len(ours & theirs) < min(len(ours), len(theirs)):
            return "another model"
        return "other nodes ran" if self.not_run != other.not_run else ""


def _values(steps: Sequence[Step]) -> set[str]:
    return {value for step in steps for value in step.values}


def setting_of(source: Plan | Profile) -> str:
    """Such as "cpu (avx2), 2 threads". Both time and memory vary with it."""
    isa, threads = source.target.isa if isinstance(source, Plan) else source.isa, source.threads
    backends = dict.fromkeys(step.backend for step in source.steps) or {"cpu": None}
    names = " + ".join(f"cpu ({isa})" if name == "cpu" else name for name in backends)
    board = f"{source.target}: " if isinstance(source, Profile) and source._is_remote else ""
    return f"{board}{names}, {threads} thread{'s' * (threads != 1)}"


def describe_not_run(nodes: Sequence[str]) -> str:
    """Such as "3 nodes that did not run ('a', 'b', …)"."""
    names = [repr(short_name(name)) for name in nodes[:2]] + ["…"] * (len(nodes) > 2)
    return f"{len(nodes)} node{'s' * (len(nodes) != 1)} that did not run ({', '.join(names)})"


def step_names(steps: Sequence[Step]) -> list[str]:
    """A partition's step has its first node's name, which would blame that node for it all."""
    partitions = [step.index for step in steps if step.operator == "partition"]
    numbers = {index: number for number, index in enumerate(partitions, start=1)}
    return [
        f"{step.backend} partition {numbers[step.index]}" if step.index in numbers else step.node
        for step in steps
    ]


class Pair(NamedTuple):
    """Steps of two plans that compute the same nodes. The pinned plan may lack those."""

    steps: list[int]
    pinned: list[int]


def pair_by_node(steps: Sequence[Step], pinned: Sequence[Step]) -> list[Pair]:
    """Nodes that either plan folds into one step stay together, so that like meets like."""
    parents: dict[str, str] = {}

    def root(name: str) -> str:
        while (parent := parents.get(name, name)) != name:
            name = parent
        return name

    for step in (*steps, *pinned):
        for value in step.values:
            parents[root(value)] = root(step.node)
    pairs = {root(step.node): Pair([], []) for step in steps}
    for step in steps:
        pairs[root(step.node)].steps.append(step.index)
    for step in pinned:
        if pair := pairs.get(root(step.node)):
            pair.pinned.append(step.index)
    return list(pairs.values())
