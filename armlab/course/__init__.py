"""The checks of the course's exercises."""

from collections.abc import Mapping
from inspect import signature
from typing import Any

from armlab.course import kernel_lessons, microcontroller_lessons, pipeline_lessons, tensor_lessons
from armlab.course.verdict import Check, Verdict, not_yet, raised
from armlab.errors import ArgumentError

__all__ = ["check"]

_PARTS = (tensor_lessons, pipeline_lessons, kernel_lessons, microcontroller_lessons)
_CHECKS: dict[int, Check] = dict(enumerate((c for part in _PARTS for c in part.CHECKS), start=1))


def check(lesson: int, variables: Mapping[str, Any]) -> Verdict:
    """Judges the answer to a lesson's exercise, which it finds among the notebook's `globals()`."""
    if lesson not in _CHECKS:
        raise ArgumentError(f"the lessons are numbered 1 to {len(_CHECKS)}, not {lesson!r}")
    # Each check's parameters are named after the variables that it needs.
    names = signature(_CHECKS[lesson]).parameters
    if missing := [name for name in names if name not in variables]:
        return not_yet(f"There is no variable named {missing[0]}. Run the cells above first.")
    try:
        return _CHECKS[lesson](*(variables[name] for name in names))
    except Exception as error:  # an answer is the learner's code, and may raise anything
        return not_yet(f"Trying your answer {raised(error)}")
