"""The times of a plan's runs, and how they pair with those of another plan of the same graph."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from armlab.compiler.steps import Step
from armlab.runtime.profiling.profile import Profile
from armlab.runtime.profiling.roofline import StepRate, checked_step_rates

_SPREAD = (10, 50, 90)
Seconds = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Runs:
    """They may come from several profiles. `latest` is the last of those, and has the events."""

    latest: Profile
    run_seconds: Seconds
    step_seconds: Seconds

    @classmethod
    def of(cls, profile: Profile) -> "Runs":
        return cls(profile, profile.run_seconds, profile.step_seconds)

    def followed_by(self, profile: Profile, most: int) -> "Runs":
        runs = np.concatenate([self.run_seconds, profile.run_seconds[-most:]])
        steps = np.concatenate([self.step_seconds, profile.step_seconds[-most:]])
        return Runs(profile, runs[-most:], steps[-most:])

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
        """Such as "cpu (avx2), 2 threads"."""
        threads, isa = self.latest.threads, self.latest.isa
        backends = dict.fromkeys(step.backend for step in self.steps)
        names = " + ".join(f"cpu ({isa})" if name == "cpu" else name for name in backends)
        return f"{names or 'no steps'}, {threads} thread{'s' * (threads != 1)}"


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
