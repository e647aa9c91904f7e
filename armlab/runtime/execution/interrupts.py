"""Ctrl-C may come between the borrowing of a tensor and the code that gives it back."""

import functools
import traceback
from collections.abc import Callable
from typing import ParamSpec

Arguments = ParamSpec("Arguments")


def ends_loans_if_interrupted(run: Callable[Arguments, None]) -> Callable[Arguments, None]:
    """Only the traceback then holds the loan, and a notebook keeps its last traceback."""

    @functools.wraps(run)
    def guarded(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> None:
        try:
            run(*arguments, **keywords)
        except KeyboardInterrupt as interrupt:
            traceback.clear_frames(interrupt.__traceback__)
            raise

    return guarded
