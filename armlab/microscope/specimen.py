"""A plan with its inputs, from which recordings are made, and the variants to set beside it."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from armlab.compiler.steps import Step
from armlab.errors import ArgumentError, BackendError
from armlab.microscope.recorder import Recorder, check_target
from armlab.microscope.recording import Recording
from armlab.runtime.inputs import Input
from armlab.runtime.plan import Plan

StepChoice = int | str | range | None
_RIVAL_CORES = {"cortex-a76": "neondot", "cortex-a72": "neon", "cortex-a7": "32-bit neon"}


class Specimen:
    """`inputs` are in the plan's order, with the state last. They are copied."""

    def __init__(self, plan: Plan, inputs: Sequence[Input]) -> None:
        self._arguments, self.build = plan._arguments, plan._build
        self._inputs = [np.array(x if isinstance(x, np.ndarray) else x.numpy()) for x in inputs]
        self._lock = threading.Lock()
        self._recorder: Recorder | None = None

    @classmethod
    def of(cls, plan: Plan, inputs: Sequence[Input]) -> "Specimen":
        """With the plan's present state."""
        return cls(plan, plan._bind(plan._build, inputs, {}))

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.build.executable.compiled.steps

    def examine(
        self, step: StepChoice, rows: range | None, check_cancelled: Callable[[], None]
    ) -> Recording:
        """Raises if the kernel faults."""
        check_target(self.build)
        recording = self.record(chosen_steps(self.steps, step), rows, check_cancelled)
        if recording.fault:
            raise BackendError(recording.fault)
        return recording

    def record(
        self, steps: tuple[Step, ...], rows: range | None, check_cancelled: Callable[[], None]
    ) -> Recording:
        with self._lock:
            self._recorder = self._recorder or Recorder(self.build, self._inputs, check_cancelled)
            recording = self._recorder.record(steps, rows, check_cancelled)
        recording._specimen = self
        return recording

    def variant(self, **changes: Any) -> "Specimen":
        """The same graph and inputs, compiled with other arguments, for a core's own kernels."""
        keywords = dict(self._arguments.keywords)
        if tuple(keywords["backends"]) != ("reference",):
            keywords["backends"] = ("cpu",)
        keywords |= {"options": {}, "pool": None, "debug": False, **changes}
        plan = replace(self._arguments, keywords=keywords).compile(self.build.inputs)
        return Specimen(plan, self._inputs)

    def rivals(self, steps: Sequence[Step]) -> dict[str, dict[str, Any]]:
        """By title, the changes that make a variant worth comparing with."""
        tensors = self.build.executable.compiled.tensors
        has_rings = any(tensors[name].ring for s in steps for name in (*s.inputs, *s.outputs))
        rivals: dict[str, dict[str, Any]] = {}
        if not any(step.kernel.endswith("reference") for step in steps):
            rivals["reference kernel"] = {"backends": ("reference",)}
        for core, isa in _RIVAL_CORES.items():
            if core != self.build.target.core:
                rivals[f"{core} ({isa})"] = {
                    "target": core,
                    "threads": self.build.executable.threads,
                }
        if has_rings:
            rivals["whole tensors"] = {"watch": "all"}
        elif len(with_code(self.steps)) > 1:
            rivals["rings, for least memory"] = {"optimize": "memory", "watch": None}
        return rivals

    def counterpart(self, steps: Sequence[Step], among: Sequence[Step]) -> tuple[Step, ...]:
        """Its own steps that do the work of `steps`, which are `among` those of another plan."""
        nodes, values = {s.node for s in steps}, {v for s in steps for v in s.values}
        own = [s for s in with_code(self.steps) if s.node in nodes or values.intersection(s.values)]
        theirs = [step for step in with_code(among) if step.node in nodes]
        if len(own) == len(theirs):
            return tuple(a for a, b in zip(own, theirs, strict=True) if b in steps)
        return with_code(self.steps[own[0].index : own[-1].index + 1]) if own else ()


def record_both(
    ours: Recording, rival: Specimen, check_cancelled: Callable[[], None]
) -> tuple[Recording, Recording]:
    """Over the same rows, where the two steps have the same."""
    assert ours._specimen is not None
    steps = rival.counterpart(ours.steps, ours._specimen.steps)
    if not steps:
        raise ArgumentError(f"the other plan has no kernel for {ours.steps[0].node!r}")
    theirs = rival.record(steps, None, check_cancelled)
    if theirs.row_count != ours.row_count or theirs.rows == ours.rows:
        return ours, theirs
    rows = ours.rows[: len(theirs.rows)]
    if rows != ours.rows:
        ours = ours._specimen.record(ours.steps, rows, check_cancelled)
    return ours, theirs if rows == theirs.rows else rival.record(steps, rows, check_cancelled)


def with_code(steps: Sequence[Step]) -> tuple[Step, ...]:
    return tuple(step for step in steps if step.kernel != "alias")


def busiest_step_of(steps: Sequence[Step], name: str | None) -> Step | None:
    """Of those that belong to the node of that name, or to the node that computes that value."""
    nodes = {step.node for step in steps if name in (*step.values, *step.outputs)} or {name or ""}
    own = with_code([step for step in steps if step.node in nodes])
    return max(own, key=lambda step: (step.multiply_adds, step.bytes_read), default=None)


def chosen_steps(steps: Sequence[Step], choice: StepChoice) -> tuple[Step, ...]:
    if choice is None:
        chosen = with_code(steps)[:1]
    elif isinstance(choice, str) and (named := busiest_step_of(steps, choice)):
        chosen = (named,)
    elif isinstance(choice, int | np.integer) and -len(steps) <= choice < len(steps):
        chosen = (steps[choice],)
    elif isinstance(choice, range) and choice == range(len(steps))[choice.start : choice.stop]:
        chosen = tuple(steps[choice.start : choice.stop])
    else:
        some = ", ".join(f"{each.index} ({each.node!r})" for each in with_code(steps)[:8])
        raise ArgumentError(
            f"step must be an index of plan.steps, a range of them or the name of a node that has "
            f"a kernel, not {choice!r}; the plan has {some}{', …' * (len(with_code(steps)) > 8)}"
        )
    if not with_code(chosen):
        raise ArgumentError(
            "no instructions run there: a step such as a reshape only gives another view of the "
            "same bytes"
        )
    return with_code(chosen)
