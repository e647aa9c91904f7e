"""What a check says, and how it reads the numbers in an answer."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from numbers import Real

import numpy as np

from armlab.errors import ArmlabError


@dataclass(frozen=True, repr=False)
class Verdict:
    """`illustration` is anything that a notebook can display above the text."""

    is_right: bool
    text: str
    illustration: object = None

    def __repr__(self) -> str:
        return f"{'✓' if self.is_right else 'Not yet.'} {self.text}"

    def _repr_html_(self) -> str:
        # The classes keep text between dollar signs from being typeset.
        text = escape(repr(self))
        return f'<div class="tex2jax_ignore mathjax_ignore"><strong>{text}</strong></div>'

    def _ipython_display_(self) -> None:
        from IPython import display

        show: Callable[..., object] = display.display
        if self.illustration is not None:
            show(self.illustration)
        show({"text/html": self._repr_html_(), "text/plain": repr(self)}, raw=True)


Check = Callable[..., Verdict]


def right(text: str, illustration: object = None) -> Verdict:
    return Verdict(True, text, illustration)


def not_yet(text: str, illustration: object = None) -> Verdict:
    return Verdict(False, text, illustration)


def raised(error: Exception) -> str:
    """The end of a sentence about what raised the error."""
    kind = "an error" if isinstance(error, ArmlabError) else type(error).__name__
    return f"raised {kind}: {str(error).rstrip('.')}."


def finite_number(value: object) -> float | None:
    """The value of any kind of finite number, Python's or NumPy's."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        return None
    return float(value)


def whole_number(value: object) -> int | None:
    """The value of a number with no fraction, such as 3 or 3.0."""
    number = finite_number(value)
    return int(number) if number is not None and number.is_integer() else None
